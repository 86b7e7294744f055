#include "verdicts/sarif.hpp"

#include <fmt/core.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/xxhash.h>

#include <algorithm>
#include <span>

#include "verdicts/story.hpp"
#include "verdicts/terminal.hpp"

namespace riffle::verdicts {
namespace {

// GitHub shows no more of a result's steps than this, and takes no longer names and descriptions.
constexpr std::size_t kMaxSteps = 1000;
constexpr std::size_t kMaxName = 255;
constexpr std::size_t kMaxDescription = 1024;

/// Escapes what SARIF reads as markup: braces are placeholders, and `[text](...)` is a link.
Json message(std::string_view text, std::size_t limit = std::string::npos) {
  std::string escaped;
  for (const char letter : text) {
    if (letter == '(' && escaped.ends_with(']')) escaped += ' ';
    escaped.append(letter == '{' || letter == '}' ? 2 : 1, letter);
  }
  return {{"text", escaped.substr(0, limit)}};
}

std::string uri_of(std::string_view path) {
  std::string uri;
  for (const char byte : path) {
    const bool safe = llvm::isAlnum(byte) || std::string_view("-._~/").find(byte) != std::string_view::npos;
    uri += safe ? std::string(1, byte) : fmt::format("%{:02X}", static_cast<unsigned char>(byte));
  }
  return uri;
}

class Writer {
 public:
  explicit Writer(const Report& report) : report_(report) {}

  Json run() && {
    Json rules = Json::array();
    Json results = Json::array();
    for (const Card& card : report_.cards) {
      if (card.verdict != Verdict::Holds) results.push_back(result(card, rules.size()));
      rules.push_back(rule(card));
    }
    const Json run{{"tool", {{"driver", {{"name", "riffle"}, {"semanticVersion", RIFFLE_VERSION}, {"rules", rules}}}}},
                   {"automationDetails", {{"id", fmt::format("riffle/{}/", report_.spec)}}},
                   {"columnKind", "unicodeCodePoints"},
                   {"results", results}};
    return {{"$schema", "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"},
            {"version", "2.1.0"},
            {"runs", Json::array({run})}};
  }

 private:
  std::string id_of(const Card& card) const {
    return fmt::format("{}/{}", report_.spec, card.name).substr(0, kMaxName);
  }

  Json rule(const Card& card) const {
    const std::string full =
        card.name == spec::kMemorySafe ? "No thread may use an object outside its life, a null pointer from shared "
                                         "state, or an invalid iterator or reference."
        : card.name == spec::kDataRaceFree
            ? "Happens-before must order any two accesses to one plain location of which one writes."
            : fmt::format(
                  "The card {} of the spec {}, declared at {}, must hold in every interleaving of the handlers.",
                  card.name, report_.spec, card.declared_at.str());
    return {{"id", id_of(card)},
            {"name", card.name.substr(0, kMaxName)},
            {"shortDescription", message(card.name + " must hold", kMaxDescription)},
            {"fullDescription", message(full, kMaxDescription)},
            {"help", message("A violation comes with an interleaving that shows it. An inconclusive card proves "
                             "nothing, and says why.")},
            {"defaultConfiguration", {{"level", card.gates ? "error" : "warning"}}},
            {"properties", {{"tags", {"concurrency"}}}}};
  }

  Json location(const Location& at) {
    const std::string_view line = sources_.line(at);
    const auto column = [&](std::size_t bytes) {
      return 1 + std::ranges::count_if(line.substr(0, bytes), [](char byte) { return (byte & 0xc0) != 0x80; });
    };
    const Json region{{"startLine", std::max(at.line, 1)},
                      {"startColumn", column(std::max(at.column, 1) - 1)},
                      {"endLine", std::max(at.line, 1)},
                      {"endColumn", column(line.size())}};
    return {{"physicalLocation",
             {{"artifactLocation", {{"uri", uri_of(at.file)}, {"uriBaseId", "%SRCROOT%"}}}, {"region", region}}}};
  }

  Json thread_flows(const Card& card) {
    Json flows = Json::array();
    const std::vector<Step>& steps = *card.trace;
    const std::vector<std::size_t> shown = shown_steps(steps);
    for (const std::size_t index : std::span(shown).last(std::min(shown.size(), kMaxSteps))) {
      const Step& step = steps[index];
      const std::string actor = report_.label(step);
      auto flow = std::find_if(flows.begin(), flows.end(), [&](const Json& one) { return one["id"] == actor; });
      if (flow == flows.end()) flow = flows.insert(flows.end(), Json{{"id", actor}, {"message", message(actor)}});
      Json place = location(step.at.known() ? step.at : card.declared_at);
      place["message"] =
          message(fmt::format("{}. {}: {}{}", index + 1, actor, action_of(step), step.in_cycle ? ", for ever" : ""));
      (*flow)["locations"].push_back({{"location", place}, {"executionOrder", index + 1}});
    }
    return flows;
  }

  Json result(const Card& card, std::size_t rule_index) {
    const bool violated = card.verdict == Verdict::Violated;
    const Location& at = card.at.known() ? card.at : card.declared_at;
    // By the line's text, so that an alert stays the same one while code moves.
    const std::uint64_t fingerprint = llvm::xxh3_64bits(id_of(card) + '\n' + sources_.at(at));
    Json json{{"ruleId", id_of(card)},
              {"ruleIndex", rule_index},
              {"level", !violated    ? "note"
                        : card.gates ? "error"
                                     : "warning"},
              {"message", message(fmt::format("{} is {}{}. {}{}", card.name, word(card.verdict),
                                              violated ? "" : " (" + card.code + ")", card.message,
                                              card.hint ? " " + tell_hint(card) : ""))},
              {"locations", Json::array({location(at)})},
              {"partialFingerprints", {{"primaryLocationLineHash", fmt::format("{:016x}:1", fingerprint)}}}};
    if (card.trace && !card.trace->empty()) json["codeFlows"].push_back({{"threadFlows", thread_flows(card)}});
    return json;
  }

  const Report& report_;
  SourceLines sources_;
};

}  // namespace

Json sarif(const Report& report) { return Writer(report).run(); }

}  // namespace riffle::verdicts
