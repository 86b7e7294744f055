#include "tests/support.hpp"

#include <fmt/format.h>
#include <llvm/Support/Program.h>

#include <algorithm>
#include <fstream>
#include <valijson/adapters/nlohmann_json_adapter.hpp>
#include <valijson/schema_parser.hpp>
#include <valijson/validator.hpp>

#include "support/progress_log.hpp"

namespace riffle::testing {

fs::path source_root() { return RIFFLE_SOURCE_DIR; }

std::string read_file(const fs::path& path) { return riffle::read_file(path).value_or(""); }

std::string shell_word(std::string_view text) {
  std::string word = "'";
  for (const char letter : text) word += letter == '\'' ? "'\\''" : std::string(1, letter);
  return word + "'";
}

std::string test_name(std::string text) {
  std::ranges::replace_if(text, [](unsigned char letter) { return std::isalnum(letter) == 0; }, '_');
  return text;
}

Result run(const fs::path& folder, const std::string& script) {
  static const Scratch cache;
  const Scratch streams;
  const std::string out = streams.path() / "out";
  const std::string err = streams.path() / "err";
  const std::string whole =
      fmt::format("cd {} || exit\nPATH={}:$PATH\nexport XDG_CACHE_HOME={}\n{}", shell_word(folder.string()),
                  shell_word(RIFFLE_BINARY_DIR), shell_word(cache.path().string()), script);
  const int exit = llvm::sys::ExecuteAndWait("/bin/bash", {"bash", "-c", whole}, std::nullopt, {{""}, {out}, {err}});
  // Whether a run lasts long enough to print its progress depends on the machine.
  return {exit, without_progress(read_file(out)), without_progress(read_file(err))};
}

std::string Scratch::write(const fs::path& name, std::string_view text) const {
  fs::create_directories((path() / name).parent_path());
  std::ofstream(path() / name) << text;
  return path() / name;
}

const Json* find_card(const Json& artifact, const std::string& name) {
  for (const Json& card : artifact.at("cards")) {
    if (card["name"] == name) return &card;
  }
  return nullptr;
}

std::string verdict_of(const Json& artifact, const std::string& card) {
  const Json* found = find_card(artifact, card);
  if (!found) return "missing";
  const std::string verdict = found->at("verdict");
  if (verdict == "inconclusive") return verdict + ":" + found->at("reason").at("code").get<std::string>();
  return verdict == "holds" && find_card(artifact, "stale-read:" + card) ? "stale" : verdict;
}

std::map<std::string, std::string> verdicts_of(const Json& artifact) {
  std::map<std::string, std::string> verdicts;
  for (const Json& card : artifact.at("cards")) verdicts[card["name"]] = verdict_of(artifact, card["name"]);
  return verdicts;
}

std::string schema_faults(const Json& document, const std::string& kind) {
  using Adapter = valijson::adapters::NlohmannJsonAdapter;
  const Json rules = Json::parse(read_file(source_root() / "docs" / (kind + ".schema.json")));
  valijson::Schema schema;
  valijson::SchemaParser().populateSchema(Adapter(rules), schema);
  valijson::ValidationResults results;
  if (valijson::Validator().validate(schema, Adapter(document), &results)) return {};
  std::string faults;
  for (const auto& error : results) faults += fmt::format("{}: {}\n", fmt::join(error.context, ""), error.description);
  return faults;
}

}  // namespace riffle::testing
