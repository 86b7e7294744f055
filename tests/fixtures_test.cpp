// Every fixtures/**/case.json, through the command. fixtures/README.md gives the format.
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <set>

#include "tests/support.hpp"

namespace riffle::testing {
namespace {

using ::testing::Contains;
using ::testing::HasSubstr;

// What `enumerate` finishes in about a second.
constexpr double kEnumerable = 50'000;
// A fixture starts with an empty cache, which its runs share, so that a source is not compiled again for each spec.
constexpr const char* kCheck = "XDG_CACHE_HOME=$PWD/.cache riffle check --output -";
constexpr const char* kScan = "riffle scan --no-cache --output -";
constexpr const char* kCache = ".cache/riffle";
constexpr const char* kAside = ".cache/preambles";

std::vector<std::string> case_folders() {
  const fs::path root = source_root() / "fixtures";
  std::vector<std::string> folders;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(root)) {
    if (entry.path().filename() == "case.json") folders.push_back(entry.path().parent_path().lexically_relative(root));
  }
  std::ranges::sort(folders);
  return folders;
}

bool meets(const Json& artifact, const std::string& card, llvm::StringRef wanted) {
  const std::string verdict = verdict_of(artifact, card);
  const bool broken = verdict == "violated" || verdict_of(artifact, "stale-read:" + card) == "violated";
  return std::ranges::any_of(llvm::SmallVector<llvm::StringRef>(llvm::split(wanted, '|')), [&](llvm::StringRef one) {
    return one == verdict || (one == "broken" && broken) || (one == "inconclusive" && verdict.starts_with(one));
  });
}

/// Of a card or a finding.
std::set<std::string> traced_lines(const Json& card) {
  std::set<std::string> lines;
  for (const Json& step : card.value("/trace/steps"_json_pointer, Json::array())) {
    if (step.contains("at"))
      lines.insert(fs::path(step["at"]["file"]).filename().string() + ":" + step["at"]["line"].dump());
  }
  return lines;
}

std::set<std::string> traced_lines(const Json& artifact, const std::string& name) {
  const Json* stale = find_card(artifact, "stale-read:" + name);
  const Json* card = stale ? stale : find_card(artifact, name);
  return card ? traced_lines(*card) : std::set<std::string>();
}

bool is_likely_as_wanted(const Json& finding, const Json& wanted) {
  const std::string cards = wanted["card"];
  const std::set<std::string> lines = traced_lines(finding);
  return finding["confidence"] == "likely" &&
         llvm::is_contained(llvm::split(cards, '|'), finding["card"].get<std::string>()) &&
         std::ranges::any_of(wanted["lines"], [&](const Json& line) { return lines.contains(line); });
}

void expect_scan(const Json& expected, const Json& scan) {
  EXPECT_EQ(schema_faults(scan), "");
  for (const Json& wanted : expected["findings"]) {
    EXPECT_TRUE(
        std::ranges::any_of(scan["findings"], [&](const Json& one) { return is_likely_as_wanted(one, wanted); }))
        << "nothing likely is like " << wanted;
  }
  for (const Json& finding : expected["findings"].empty() ? scan["findings"] : Json::array())
    EXPECT_EQ(finding["confidence"], "possible") << finding["message"];
  std::set<std::string> decided;
  for (const Json& subject : scan["subjects"]) {
    if (std::ranges::none_of(subject["cards"], [](const Json& card) { return card["verdict"] == "inconclusive"; }))
      decided.insert(subject["name"]);
  }
  for (const Json& name : expected.value("decided", Json::array()))
    EXPECT_THAT(decided, Contains(name.get<std::string>()));
}

void expect_artifact(const Json& expected, const Json& artifact) {
  EXPECT_EQ(schema_faults(artifact), "");
  EXPECT_NE(verdict_of(artifact, "causal-consistency"), "violated");
  const auto each = [&](const char* key) { return expected.value(key, Json::object()).get<Json::object_t>(); };
  for (const auto& [card, wanted] : each("cards"))
    EXPECT_TRUE(meets(artifact, card, wanted.get<std::string>())) << card << " is " << verdict_of(artifact, card);
  for (const auto& [card, text] : each("messages")) {
    const Json* found = find_card(artifact, card);
    EXPECT_THAT(found ? found->value("/reason/message"_json_pointer, "") : "", HasSubstr(text.get<std::string>()));
  }
  for (const auto& [card, lines] : each("lines")) {
    for (const Json& line : lines) EXPECT_THAT(traced_lines(artifact, card), Contains(line.get<std::string>()));
  }
  for (const auto& [path, wanted] : each("artifact")) {
    const Json& value = artifact.at(Json::json_pointer("/" + llvm::join(llvm::split(path, '.'), "/")));
    EXPECT_TRUE(wanted == "nonempty" ? !value.empty() && value != 0 : value == wanted) << path << " is " << value;
  }
}

void expect_traces_to_replay(const Scratch& copy, const Json& artifact) {
  const Scratch scratch;
  const std::string saved = shell_word(scratch.write("verdicts.json", artifact.dump()));
  for (const Json& card : artifact["cards"]) {
    if (!card.contains("trace") || !artifact["command"]["withheld"].empty()) continue;
    const Result result = copy.run("XDG_CACHE_HOME=$PWD/.cache riffle replay " + saved + " " +
                                   shell_word(card["name"].get<std::string>()));
    EXPECT_EQ(result.exit, 0) << result.out << result.err;
  }
}

/// The artifact without the digests of its inputs.
Json apart_from_digests(Json artifact) {
  for (const char* list : {"inputs", "buildInputs"}) {
    if (!artifact.contains(list)) continue;
    for (Json& file : artifact[list]) file.erase("sha256");
  }
  return artifact;
}

/// With these out of the cache, each unit that is in it or that is compiled comes from a parse of its whole source.
void set_preambles_aside(const Scratch& copy) {
  fs::create_directories(copy.path() / kCache);
  fs::create_directories(copy.path() / kAside);
  for (const fs::path& entry : std::vector<fs::path>(fs::directory_iterator(copy.path() / kCache), {})) {
    std::string magic(4, 0);
    std::ifstream(entry).read(magic.data(), std::ssize(magic));
    if (magic == "CPCH") fs::rename(entry, copy.path() / kAside / entry.filename());
  }
}

/// An edit at the end of each source misses the cached units and models, and hits the cached preambles.
void edit_and_restore_preambles(const Scratch& copy) {
  ASSERT_EQ(copy.run("find . -name '*.c' -o -name '*.cpp' | xargs sed -i '$a // edited'").exit, 0);
  for (const fs::path& entry : std::vector<fs::path>(fs::directory_iterator(copy.path() / kAside), {}))
    fs::rename(entry, copy.path() / kCache / entry.filename());
}

/// Runs that differ only in this parse the same sources in the same way.
std::string without_spec_name(const std::string& arguments) {
  const auto [before, rest] = llvm::StringRef(arguments).split(" '--spec' ");
  return (before + " " + rest.split(' ').second).str();
}

bool is_about_memory(const std::string& card) { return card == "memory-safe" || card == "data-race-free"; }

// With all of the code, the search may run out of states. Any other reason not to decide must be named in the fixture,
// except for the cards about memory, which the slice often decides with no search.
void expect_the_same_without_the_slice(const Scratch& copy, const std::string& arguments, const Json& sliced,
                                       const std::string& excuse) {
  const std::string budget = sliced["bound"]["maxStates"].is_null() ? " --max-states 20000" : "";
  const Result result = copy.run(std::string(kCheck) + " --no-slice" + budget + arguments);
  ASSERT_NE(result.exit, 2) << result.err;
  const Json whole = Json::parse(result.out);
  for (const auto& [card, verdict] : verdicts_of(sliced)) {
    const std::string other = verdict_of(whole, card);
    if (verdict.starts_with("inconclusive") || card.starts_with("stale-read:") || other == "inconclusive:budget" ||
        other == "inconclusive:" + excuse || (is_about_memory(card) && other.starts_with("inconclusive")))
      continue;
    // A null callback is a failed assertion only where it is tracked.
    if (card == "assertions" && other == "violated" && verdict_of(sliced, "memory-safe") == "violated") continue;
    EXPECT_EQ(other, verdict) << card << ", with --no-slice";
  }
}

void expect_the_same_from_enumerate(const Scratch& copy, const std::string& arguments, const Json& artifact) {
  const Json& schedules = artifact["exploration"]["interleavings"];
  if (schedules.is_null() || schedules > kEnumerable || arguments.find("--backend") != std::string::npos ||
      !artifact["bound"]["maxStates"].is_null())
    return;
  // To require one of these cards takes the limit off its search.
  if (arguments.ends_with("'memory-safe'") || arguments.ends_with("'data-race-free'")) return;
  const Json enumerated = Json::parse(copy.run(kCheck + (" --backend enumerate" + arguments)).out);
  auto verdicts = verdicts_of(enumerated);
  // The schedules that were counted are those of the declared properties. The other models may have many more.
  for (auto& [card, verdict] : verdicts) {
    const bool has_own_model = is_about_memory(card) || card == "serializable";
    if (has_own_model && verdict == "inconclusive:budget") verdict = verdict_of(artifact, card);
  }
  EXPECT_EQ(verdicts, verdicts_of(artifact));
}

/// Whether the run is checked in the other ways too, which costs several times the run. `left` runs come after it.
bool is_repeated(std::size_t left) { return left % 4 == 0 || std::getenv("RIFFLE_TEST_ALL") != nullptr; }

class Fixture : public ::testing::TestWithParam<std::string> {};

TEST_P(Fixture, GetsItsVerdictsInEveryWay) {
  const fs::path folder = source_root() / "fixtures" / GetParam();
  const Json runs = Json::parse(read_file(folder / "case.json")).at("runs");
  const Scratch copy;
  fs::copy(folder, copy.path(), fs::copy_options::recursive);
  std::map<std::string, std::pair<std::string, Json>> finished;  // the last arguments and artifact of each compilation
  for (std::size_t left = runs.size(); const Json& expected : runs) {
    const bool repeated = is_repeated(--left);
    std::string arguments;
    for (const Json& word : expected["args"]) arguments += " " + shell_word(word.get<std::string>());
    SCOPED_TRACE(arguments);
    set_preambles_aside(copy);
    const bool scans = expected.contains("findings");
    const Result result = copy.run((scans ? kScan : kCheck) + arguments);
    const Json exits = expected["exit"].is_array() ? expected["exit"] : Json::array({expected["exit"]});
    EXPECT_THAT(exits.get<std::vector<int>>(), Contains(result.exit)) << result.err;
    for (const Json& text : expected.value("stderr", Json::array()))
      EXPECT_THAT(result.err, HasSubstr(text.get<std::string>()));
    if (result.exit == 2) continue;

    const Json artifact = Json::parse(result.out);
    if (scans) {
      expect_scan(expected, artifact);
      continue;
    }
    expect_artifact(expected, artifact);
    expect_traces_to_replay(copy, artifact);
    if (!repeated) continue;
    expect_the_same_from_enumerate(copy, arguments, artifact);
    if (artifact["outcome"] == "timed-out") continue;
    expect_the_same_without_the_slice(copy, arguments, artifact, expected.value("unsliced", ""));
    finished[without_spec_name(arguments)] = {arguments, artifact};
  }

  edit_and_restore_preambles(copy);
  for (const auto& [compilation, run] : finished) {
    const auto& [arguments, first] = run;
    SCOPED_TRACE(arguments + ", from cached preambles");
    const Result again = copy.run(kCheck + arguments);
    ASSERT_NE(again.exit, 2) << again.err;
    EXPECT_EQ(Json::diff(apart_from_digests(first), apart_from_digests(Json::parse(again.out))), Json::array());
  }
}

// Otherwise the comparison above would be of preambles with preambles.
TEST(FixtureCache, HasAPreambleOfEachSourceToSetAside) {
  const Scratch copy;
  fs::copy(source_root() / "fixtures/till", copy.path());
  ASSERT_NE(copy.run(kCheck + std::string(" spec.cpp till.cpp")).exit, 2);
  set_preambles_aside(copy);
  EXPECT_EQ(std::distance(fs::directory_iterator(copy.path() / kAside), {}), 2);
}

INSTANTIATE_TEST_SUITE_P(All, Fixture, ::testing::ValuesIn(case_folders()),
                         [](const auto& info) { return test_name(info.param); });

}  // namespace
}  // namespace riffle::testing
