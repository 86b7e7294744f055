#include "suite/suite.hpp"

#include <algorithm>
#include <filesystem>
#include <set>

#include "spec/names.hpp"
#include "verdicts/json_file.hpp"

namespace riffle::suite {
namespace {

namespace fs = std::filesystem;
using verdicts::Field;
using verdicts::Verdict;

constexpr int kSchemaVersion = 1;
constexpr std::string_view kStale = "stale-read:";

void allow_only(const Field& object, std::vector<std::string> keys, bool settings) {
  if (settings) keys.insert(keys.end(), {"buildDirectory", "flags", "maxOps", "maxStates", "timeoutSeconds"});
  for (const auto& [key, member] : object.members()) {
    if (std::ranges::count(keys, key) == 0) member.fail("is not a field of a suite." + spec::suggestion(key, keys));
  }
}

std::string name_in(const Field& object, std::set<std::string>& taken) {
  const Field field = object["name"];
  const std::string name = field.text();
  if (name.empty() || name.starts_with('.') || name.find_first_of(std::string_view("/\0", 2)) != std::string::npos)
    field.fail("must be a name that could be a file's");
  if (!taken.insert(name).second) field.fail(fmt::format("is a duplicate: '{}'", name));
  return name;
}

Expectation expectation(const std::string& card, const Field& field) {
  const std::string text = field.text();
  const auto impossible = [&](std::string_view why) { field.fail(fmt::format("can never be \"{}\": {}", text, why)); };
  if (card.starts_with(kStale) && text != "violated") impossible("such a card is only there when it is violated");
  if (card == "causal-consistency" && text != "holds") impossible("that would be a fault in riffle");
  if (text == "inconclusive:budget") impossible("a budget is no result");
  for (const Verdict verdict : {Verdict::Holds, Verdict::Violated, Verdict::Inconclusive}) {
    if (text == word(verdict)) return {verdict};
  }
  for (int reason = 0; reason <= static_cast<int>(model::Reason::Vacuous); ++reason) {
    const std::string code(model::code_of(static_cast<model::Reason>(reason)));
    if (text == "inconclusive:" + code) return {Verdict::Inconclusive, code};
  }
  field.fail(fmt::format(R"(must be "holds", "violated", "inconclusive" or "inconclusive:REASON", not "{}")", text));
}

void read_expectations(const Field& field, Case& one) {
  for (const auto& [card, wanted] : field.members()) one.expected[card] = expectation(card, wanted);
  for (const auto& [card, wanted] : field.members()) {
    if (!card.starts_with(kStale)) continue;
    const std::string property = card.substr(kStale.size());
    if (property == "deadlock-free" || property == "assertions" || property.starts_with("race-free:") ||
        property.starts_with("binding:"))
      wanted.fail("can never be there: only a property of the spec has a stale-read card");
    if (one.expected.contains(property) && one.expected[property].verdict == Verdict::Violated)
      wanted.fail(fmt::format("can never be there when {} is itself violated", property));
  }
}

class Reader {
 public:
  explicit Reader(const std::string& path) : folder_(fs::path(path).parent_path()) {}

  Case read_case(const Field& spec, const Field& field) const {
    allow_only(field, {"name", "sources", "expect"}, true);
    Case one{.spec = spec["name"].text(),
             .arguments = {existing(spec["file"]), "--spec=" + spec["name"].text()},
             .flags = spec.texts("flags")};
    for (const Field& source : field.items("sources")) one.arguments.push_back(existing(source));
    std::ranges::copy(field.texts("flags"), std::back_inserter(one.flags));
    const auto setting = [&](const std::string& key) { return field.find(key) ? field.find(key) : spec.find(key); };
    if (const auto build = setting("buildDirectory"))
      one.arguments.insert(one.arguments.end(), {"-p", existing(*build)});
    if (const auto limit = setting("maxOps")) one.arguments.push_back(fmt::format("--max-ops={}", limit->count()));
    if (const auto limit = setting("maxStates"))
      one.arguments.push_back(fmt::format("--max-states={}", limit->count()));
    if (const auto limit = setting("timeoutSeconds"))
      one.arguments.push_back(fmt::format("--timeout={}", limit->number()));
    if (const auto expected = field.find("expect")) read_expectations(*expected, one);
    return one;
  }

 private:
  std::string existing(const Field& field) const {
    const std::string path = field.text();
    if (std::error_code error; path.empty() || !fs::exists(folder_ / path, error))
      field.fail(fmt::format("names '{}', which does not exist", path));
    return path.starts_with('-') ? "./" + path : path;
  }

  fs::path folder_;
};

}  // namespace

std::vector<Case> read_suite(const std::string& path) {
  const nlohmann::json document = verdicts::read_json(path, "a suite", kSchemaVersion);
  const Field root(document, path);
  allow_only(root, {"$schema", "schemaVersion", "specs"}, false);
  std::vector<Case> cases;
  std::set<std::string> specs;
  for (const Field& spec : root["specs"].items()) {
    allow_only(spec, {"name", "file", "cases"}, true);
    name_in(spec, specs);
    std::set<std::string> names;
    for (const Field& field : spec["cases"].items()) {
      cases.push_back(Reader(path).read_case(spec, field));
      cases.back().cited = names.empty();
      cases.back().name = name_in(field, names);
    }
    if (names.empty()) spec["cases"].fail("is empty");
  }
  if (cases.empty()) root["specs"].fail("is empty");
  return cases;
}

std::vector<std::string> departures(const Case& expecting, const verdicts::Report& report) {
  std::vector<std::string> faults;
  if (is_budget(report.exploration.bounded_by))
    return {fmt::format("the search was stopped by {}", verdicts::word(report.exploration.bounded_by))};
  for (const auto& [name, expected] : expecting.expected) {
    if (!report.card(name))
      faults.push_back(fmt::format("there is no card {}.{}", name, spec::suggestion(name, report.card_names())));
  }
  for (const verdicts::Card& card : report.cards) {
    const auto listed = expecting.expected.find(card.name);
    if (listed == expecting.expected.end() && !card.gates) continue;
    const Expectation expected = listed == expecting.expected.end() ? Expectation{} : listed->second;
    if (card.verdict == expected.verdict &&
        (expected.code.empty() ? card.code != model::code_of(model::Reason::Budget) : card.code == expected.code))
      continue;
    faults.push_back(fmt::format("{}: expected {}{}, got {}{}. {}", card.name, word(expected.verdict),
                                 expected.code.empty() ? "" : ":" + expected.code, word(card.verdict),
                                 card.verdict == Verdict::Inconclusive ? ":" + card.code : "", card.message));
  }
  return faults;
}

}  // namespace riffle::suite
