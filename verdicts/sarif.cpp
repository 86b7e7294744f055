#include "verdicts/sarif.hpp"

#include <fmt/core.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/xxhash.h>

#include <algorithm>
#include <filesystem>
#include <span>

#include "verdicts/internals.hpp"
#include "verdicts/scan_text.hpp"
#include "verdicts/story.hpp"
#include "verdicts/terminal.hpp"

namespace riffle::verdicts {
namespace {

// GitHub shows no more of a result's steps than this, and takes no longer names and descriptions.
constexpr std::size_t kMaxSteps = 1000;
constexpr std::size_t kMaxName = 255;
constexpr std::size_t kMaxDescription = 1024;
// Nor does it show more results of a run, or take a file of over 10 MB when compressed.
constexpr std::size_t kMaxResults = 5000;
constexpr std::size_t kMaxStepsOfScan = 100'000;

/// Escapes what SARIF reads as markup: braces are placeholders, and `[text](...)` is a link.
Json message(std::string_view text, std::size_t limit = std::string::npos) {
  std::string escaped;
  for (const char letter : text) {
    if (letter == '(' && escaped.ends_with(']')) escaped += ' ';
    escaped.append(letter == '{' || letter == '}' ? 2 : 1, letter);
  }
  return {{"text", escaped.substr(0, limit)}};
}

std::string hint_after_message(const Card& card) { return card.hint ? fmt::format(" {}", tell_hint(card)) : ""; }

std::string uri_of(std::string_view path) {
  std::string uri;
  for (const char byte : path) {
    const bool safe = llvm::isAlnum(byte) || std::string_view("-._~/").find(byte) != std::string_view::npos;
    uri += safe ? std::string(1, byte) : fmt::format("%{:02X}", static_cast<unsigned char>(byte));
  }
  return uri;
}

/// SARIF forbids `..` in a URI, so a file outside the working directory goes by its whole path.
Json artifact_location(const std::string& file) {
  const std::filesystem::path path = std::filesystem::path(file).lexically_normal();
  if (path.is_relative() && (path.empty() || *path.begin() != ".."))
    return {{"uri", uri_of(path.string())}, {"uriBaseId", "%SRCROOT%"}};
  return {{"uri", "file://" + uri_of(std::filesystem::absolute(path).lexically_normal().string())}};
}

Json document(const std::string& category, Json rules, Json results) {
  const Json run{
      {"tool", {{"driver", {{"name", "riffle"}, {"semanticVersion", RIFFLE_VERSION}, {"rules", std::move(rules)}}}}},
      {"automationDetails", {{"id", fmt::format("riffle/{}/", category)}}},
      {"columnKind", "unicodeCodePoints"},
      {"results", std::move(results)}};
  return {{"$schema", "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"},
          {"version", "2.1.0"},
          {"runs", Json::array({run})}};
}

/// Empty for a card that is not about memory.
std::string_view demand_on_memory(const Card& card) {
  if (card.name == spec::kMemorySafe)
    return "No thread may use an object outside its life, a null pointer from shared state, or an invalid iterator or "
           "reference.";
  if (card.name == spec::kDataRaceFree)
    return "Happens-before must order any two accesses to one plain location of which one writes.";
  return {};
}

Json rule(const std::string& id, const Card& card, std::string_view demand, std::string_view help) {
  return {{"id", id},
          {"name", card.name.substr(0, kMaxName)},
          {"shortDescription", message(card.name + " must hold", kMaxDescription)},
          {"fullDescription", message(card.is_about_memory() ? demand_on_memory(card) : demand, kMaxDescription)},
          {"help", message(help)},
          {"defaultConfiguration", {{"level", card.gates ? "error" : "warning"}}},
          {"properties", {{"tags", {"concurrency"}}}}};
}

/// Places and traces. It reads the sources, since columns count characters.
class Places {
 public:
  Json location(const Location& at) {
    const std::string_view line = sources_.line(at);
    const auto column = [&](std::size_t bytes) {
      return 1 + std::ranges::count_if(line.substr(0, bytes), [](char byte) { return (byte & 0xc0) != 0x80; });
    };
    const Json region{{"startLine", std::max(at.line, 1)},
                      {"startColumn", column(std::max(at.column, 1) - 1)},
                      {"endLine", std::max(at.line, 1)},
                      {"endColumn", column(line.size())}};
    return {{"physicalLocation", {{"artifactLocation", artifact_location(at.file)}, {"region", region}}}};
  }

  void add_trace(const Report& report, const Card& card, Json& result) {
    if (!card.trace || card.trace->empty()) return;
    Json flows = Json::array();
    const std::vector<Step>& steps = *card.trace;
    const std::vector<std::size_t> shown = shown_steps(steps);
    for (const std::size_t index : std::span(shown).last(std::min(shown.size(), kMaxSteps))) {
      const Step step = told_step(card, index);
      const std::string actor = report.label(step);
      auto flow = std::find_if(flows.begin(), flows.end(), [&](const Json& one) { return one["id"] == actor; });
      if (flow == flows.end()) flow = flows.insert(flows.end(), Json{{"id", actor}, {"message", message(actor)}});
      Json place = location(step.at.known() ? step.at : card.declared_at);
      place["message"] =
          message(fmt::format("{}. {}: {}{}", index + 1, actor, action_of(step), step.in_cycle ? ", for ever" : ""));
      (*flow)["locations"].push_back({{"location", place}, {"executionOrder", index + 1}});
      ++steps_;
    }
    result["codeFlows"].push_back({{"threadFlows", std::move(flows)}});
  }

  std::string text_at(const Location& at) { return sources_.at(at); }
  std::size_t steps_so_far() const { return steps_; }

 private:
  SourceLines sources_;
  std::size_t steps_ = 0;
};

class CheckWriter {
 public:
  explicit CheckWriter(const Report& report) : report_(report) {}

  Json run() && {
    Json rules = Json::array();
    Json results = Json::array();
    for (const Card& card : report_.cards) {
      if (card.verdict != Verdict::Holds) results.push_back(result(card, rules.size()));
      rules.push_back(rule(
          id_of(card), card,
          fmt::format("The card {} of the spec {}, declared at {}, must hold in every interleaving of the handlers.",
                      card.name, report_.spec, card.declared_at.str()),
          "A violation comes with an interleaving that shows it. An inconclusive card proves nothing, and says why."));
    }
    return document(report_.spec, std::move(rules), std::move(results));
  }

 private:
  std::string id_of(const Card& card) const {
    return fmt::format("{}/{}", report_.spec, card.name).substr(0, kMaxName);
  }

  Json result(const Card& card, std::size_t rule_index) {
    const bool violated = card.verdict == Verdict::Violated;
    const Location& at = card.at.known() ? card.at : card.declared_at;
    // By the line's text, so that an alert stays the same one while code moves.
    const std::uint64_t fingerprint = llvm::xxh3_64bits(id_of(card) + '\n' + places_.text_at(at));
    Json json{{"ruleId", id_of(card)},
              {"ruleIndex", rule_index},
              {"level", !violated    ? "note"
                        : card.gates ? "error"
                                     : "warning"},
              {"message",
               message(fmt::format("{} is {}{}. {}{}", card.name, word(card.verdict),
                                   violated ? "" : " (" + card.code + ")", card.message, hint_after_message(card)))},
              {"locations", Json::array({places_.location(at)})},
              {"partialFingerprints", {{"primaryLocationLineHash", fmt::format("{:016x}:1", fingerprint)}}}};
    places_.add_trace(report_, card, json);
    return json;
  }

  const Report& report_;
  Places places_;
};

class ScanWriter {
 public:
  explicit ScanWriter(const Scan& scan) : scan_(scan) {}

  Json run() && {
    Json results = Json::array();
    for (const Scan::Finding* finding : scan_.new_findings_first()) {
      if (results.size() < kMaxResults) results.push_back(result(*finding));
    }
    // An upload replaces the last one of its category, so each shard has its own.
    Json json = document(scan_.shard ? fmt::format("scan-{}-of-{}", scan_.shard->index, scan_.shard->count) : "scan",
                         std::move(rules_), std::move(results));
    json["runs"][0]["invocations"].push_back(
        {{"executionSuccessful", true}, {"toolExecutionNotifications", notifications()}});
    return json;
  }

 private:
  static std::string_view demand_of(const Card& card) {
    if (card.name == spec::kSerializable)
      return "Calls that run at once must have the outcome of the same calls made one after another.";
    return card.name == "deadlock-free" ? "No call, thread or destructor may wait for what can never come."
                                        : "No interleaving may fail an assertion, or reach std::terminate or abort.";
  }

  std::size_t rule_index(const std::string& id, const Card& card) {
    const auto [known, added] = rule_indexes_.try_emplace(id, rules_.size());
    if (added) {
      rules_.push_back(rule(id, card, demand_of(card),
                            "Each finding comes with an interleaving that shows it. An error is a likely finding: the "
                            "code shows that both sides are meant to run at once. A warning is a possible one."));
    }
    return known->second;
  }

  Json result(const Scan::Finding& finding) {
    const Card& card = finding.card;
    const std::string id = ("scan/" + card.name).substr(0, kMaxName);
    Json json{
        {"ruleId", id},
        {"ruleIndex", rule_index(id, card)},
        {"level", finding.is_likely() ? "error" : "warning"},
        {"baselineState", finding.known ? "unchanged" : "new"},
        {"message",
         message(fmt::format("{} violates {}. {}{}{}", finding.subject, card.name, card.message,
                             finding.is_likely() ? "" : " Only possible: " + finding.doubt, hint_after_message(card)))},
        {"locations", Json::array({places_.location(card.at)})},
        {"partialFingerprints", {{"primaryLocationLineHash", finding.id + ":1"}, {"riffleFinding/v1", finding.id}}},
        {"properties", {{"confidence", finding.confidence()}, {"subject", finding.subject}}}};
    if (places_.steps_so_far() < kMaxStepsOfScan) places_.add_trace({.handlers = finding.handlers}, card, json);
    return json;
  }

  Json notifications() const {
    Json all = Json::array();
    const auto add = [&](const char* level, const std::string& text) {
      all.push_back({{"level", level}, {"message", message(text)}});
    };
    if (scan_.findings.size() > kMaxResults)
      add("warning", fmt::format("Only {} of {} findings are listed.", kMaxResults, scan_.findings.size()));
    if (places_.steps_so_far() >= kMaxStepsOfScan) add("note", "Later results have their traces only in the artifact.");
    for (const Scan::Skipped& unit : scan_.skipped)
      add("warning", fmt::format("{} is skipped: {}", unit.path, tell_skipped(unit)));
    for (const Scan::Subject& subject : scan_.subjects) {
      if (standing_of(subject) == "not covered")
        add("note", fmt::format("{} is not covered. {}", subject.name, tell_subject(scan_, subject)));
    }
    return all;
  }

  const Scan& scan_;
  Places places_;
  Json rules_ = Json::array();
  std::map<std::string, std::size_t> rule_indexes_;
};

}  // namespace

Json sarif(const Report& report) { return CheckWriter(report).run(); }

Json sarif(const Scan& scan) { return ScanWriter(scan).run(); }

}  // namespace riffle::verdicts
