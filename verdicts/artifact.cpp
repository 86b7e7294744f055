#include "verdicts/artifact.hpp"

#include <algorithm>

#include "support/digest.hpp"
#include "support/utf8.hpp"

namespace riffle::verdicts {
namespace {

template <class T>
Json or_null(const std::optional<T>& value) {
  return value ? Json(*value) : Json();
}

template <class T, class Convert>
Json list_of(const std::vector<T>& items, Convert convert) {
  Json list = Json::array();
  for (const T& item : items) list.push_back(convert(item));
  return list;
}

Json with_counts(Json json, const Counts& counts) {
  json.update({{"enabled", counts.enabled}, {"ran", counts.ran}, {"successors", counts.successors}});
  return json;
}

Json to_json(const Coverage& coverage) {
  const auto never_run = [](const Coverage::NeverRun& one) {
    return Json{{one.cell.empty() ? "handler" : "cell", one.cell.empty() ? one.handler : one.cell},
                {"at", verdicts::to_json(one.at)}};
  };
  const auto operation = [](const Coverage::Operation& one) {
    Json json = with_counts({{"op", one.op}, {"action", one.action}}, one.counts);
    if (one.at.known()) json["at"] = verdicts::to_json(one.at);
    return json;
  };
  const auto handler = [&](const Coverage::Handler& one) {
    Json json = with_counts({{"name", one.name}}, one.counts);
    json["operations"] = list_of(one.operations, operation);
    return json;
  };
  const auto property = [](const Coverage::Property& one) { return Json{{"name", one.name}, {"writes", one.writes}}; };
  const auto transition = [](const Coverage::Transition& one) {
    return Json{{"from", one.from}, {"to", one.to}, {"legal", one.legal}};
  };
  const auto cell = [&](const Coverage::Cell& one) {
    return Json{{"name", one.name},
                {"values", one.values},
                {"initial", one.initial},
                {"neverReached", one.never_reached},
                {"transitions", list_of(one.transitions, transition)}};
  };
  const auto warning = [](const Coverage::Warning& one) {
    return Json{{"kind", one.kind}, {"message", one.message}, {"at", verdicts::to_json(one.at)}};
  };
  return {{"neverRun", list_of(coverage.never_run, never_run)},
          {"vacuous", coverage.vacuous},
          {"warnings", list_of(coverage.warnings, warning)},
          {"lowerBounds", coverage.lower_bounds},
          {"handlers", list_of(coverage.handlers, handler)},
          {"properties", list_of(coverage.properties, property)},
          {"cells", list_of(coverage.cells, cell)}};
}

Json to_json(const Step& step, const Report& report) {
  Json json{{"op", step.op},
            {"handler", report.handlers[step.handler]},
            {"instance", step.instance},
            {"primitive", word(step.primitive)}};
  if (!step.task.empty()) json["thread"] = step.task;
  if (!step.cell.empty()) json["cell"] = step.cell;
  if (step.at.known()) json["at"] = verdicts::to_json(step.at);
  if (!step.before.empty()) json["before"] = step.before;
  if (!step.after.empty()) json["after"] = step.after;
  if (!step.note.empty()) json["note"] = step.note;
  if (step.declared) json["declared"] = true;
  if (step.minor) json["minor"] = true;
  if (step.lags) json["lags"] = true;
  if (step.missed) json["missed"] = *step.missed;
  return json;
}

Json to_json(const model::Raised& raised) { return {{"objects", raised.objects}, {"keys", raised.keys}}; }

Json to_json(const Blocker& blocker) {
  Json json{{"code", blocker.code}, {"message", blocker.message}};
  if (blocker.at.known()) json["at"] = verdicts::to_json(blocker.at);
  if (!blocker.spec_line.empty()) json["specLine"] = blocker.spec_line;
  return json;
}

Json trace_of(const Card& card, const Report& report) {
  const auto cycle = std::ranges::find_if(*card.trace, &Step::in_cycle);
  Json steps = list_of(*card.trace, [&](const Step& step) { return to_json(step, report); });
  for (const std::size_t index : card.inside) steps[index]["inside"] = true;
  return {{"loopStart", cycle == card.trace->end() ? Json() : Json(cycle - card.trace->begin())},
          {"steps", std::move(steps)}};
}

Json to_json(const Card& card, const Report& report) {
  Json json{{"name", card.name},
            {"verdict", word(card.verdict)},
            {"gates", card.gates},
            {"declaredAt", verdicts::to_json(card.declared_at)},
            {"reason", {{"code", card.code}, {"message", card.message}}}};
  if (card.at.known()) json["reason"]["at"] = verdicts::to_json(card.at);
  if (card.subject.kind != model::GapSubject::Kind::None)
    json["reason"]["subject"] = {{"kind", model::word_for(card.subject.kind)}, {"name", card.subject.name}};
  if (!card.blockers.empty())
    json["blockers"] = list_of(card.blockers, [](const Blocker& one) { return to_json(one); });
  if (card.hint) {
    const auto stretch = [](const auto& ends) {
      return Json{{"from", verdicts::to_json(ends.first)}, {"to", verdicts::to_json(ends.second)}};
    };
    json["hint"] = {{"message", card.hint->message},
                    {"checked", card.hint->checked},
                    {"stretches", list_of(card.hint->stretches, stretch)}};
  }
  if (card.claim) json["claim"] = *card.claim;
  if (!card.assumed.empty()) json["assumed"] = card.assumed;
  if (card.trace) {
    json["trace"] = trace_of(card, report);
    json["trace"]["seal"] = seal_of(card, report);
    if (card.raised.any()) json["trace"]["raised"] = to_json(card.raised);
    if (const auto& stale = card.stale_read)
      json["trace"]["staleRead"] = {
          {"read", stale->read}, {"overtakenBy", stale->overtaken_by}, {"usedBy", stale->used_by}};
  }
  return json;
}

Json to_json(const Mutant& mutant) {
  Json json{
      {"change", mutant.change}, {"at", verdicts::to_json(mutant.at)}, {"caught", mutant.caught()}, {"by", mutant.by}};
  if (mutant.undecided) json["undecided"] = true;
  return json;
}

Json bound(const Report& report) {
  Json instances = Json::object();
  for (const auto& [handler, count] : report.instances) instances[handler] = instances.value(handler, 0) + count;
  Json json{{"maxOps", or_null(report.limits.max_ops)},
            {"instances", instances},
            {"requests", or_null(report.requests)},
            {"workers", or_null(report.workers)},
            {"objects", report.objects},
            {"maxStates", or_null(report.limits.max_states)},
            {"maxMemory", or_null(report.limits.max_memory)},
            {"timeoutSeconds", report.limits.timeout_seconds}};
  if (report.raised.any()) json["raised"] = to_json(report.raised);
  if (!report.constraints.empty()) json["constraints"] = report.constraints;
  return json;
}

Json exploration(const Exploration& explored) {
  const std::optional<double> count = explored.interleavings;
  constexpr double kExactBelow = 0x1p53;
  return {{"states", explored.states},
          {"transitions", explored.transitions},
          {"truncated", explored.truncated},
          {"heldBack", explored.held_back},
          {"interleavings", count && *count < kExactBelow ? Json(static_cast<std::uint64_t>(*count)) : or_null(count)},
          {"boundedBy", word(explored.bounded_by)}};
}

Json files(const std::map<std::string, std::string>& digests) {
  Json list = Json::array();
  for (const auto& [path, digest] : digests) list.push_back({{"path", path}, {"sha256", digest}});
  return list;
}

template <class Result>
void add_files(const Result& result, Json& json) {
  json["inputs"] = files(result.inputs);
  if (!result.build_inputs.empty()) json["buildInputs"] = files(result.build_inputs);
  if (!result.absent.empty()) json["absent"] = result.absent;
}

Json to_json(const Command& command) {
  Json json{
      {"spec", command.spec}, {"sources", command.sources}, {"flags", command.flags}, {"withheld", command.withheld}};
  if (!command.build_directory.empty()) json["buildDirectory"] = command.build_directory;
  return json;
}

Json to_json(const Scan::Subject& subject) {
  return {{"name", subject.name},
          {"at", verdicts::to_json(subject.at)},
          {"standing", standing_of(subject)},
          {"entries", subject.entries},
          {"spec", {{"name", subject.report.spec}, {"text", subject.spec}}},
          {"objects", subject.report.objects},
          {"raised", to_json(subject.report.raised)},
          {"assumptions", subject.report.assumptions},
          {"cards", list_of(subject.report.cards, [&](const Card& card) { return to_json(card, subject.report); })}};
}

Json to_json(const Scan::Finding& finding) {
  Json json{{"id", finding.id},
            {"subject", finding.subject},
            {"card", finding.card.name},
            {"confidence", finding.confidence()},
            {"known", finding.known},
            {"message", finding.card.message},
            {"at", verdicts::to_json(finding.card.at)}};
  if (!finding.is_likely()) json["doubt"] = finding.doubt;
  const Json card = to_json(finding.card, {.handlers = finding.handlers});
  for (const char* key : {"hint", "assumed", "trace"}) {
    if (card.contains(key)) json[key] = card[key];
  }
  return json;
}

void make_utf8(Json& json) {
  if (json.is_string()) json = to_utf8(json.get_ref<const std::string&>());
  if (json.is_structured()) std::for_each(json.begin(), json.end(), make_utf8);
}

}  // namespace

Json to_json(const Location& location) {
  return {{"file", location.file}, {"line", location.line}, {"column", location.column}};
}

std::string dump(Json json) {
  make_utf8(json);
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

std::string seal_of(const Card& card, const Report& report) {
  return digest_of(dump({card.name, trace_of(card, report)}));
}

Json artifact(const Report& report) {
  Json json{{"schemaVersion", kSchemaVersion},
            {"tool", {{"name", "riffle"}, {"version", RIFFLE_VERSION}}},
            {"spec", report.spec},
            {"outcome", report.outcome()},
            {"backend", report.backend},
            {"modelBinding", report.binding},
            {"bound", bound(report)},
            {"exploration", exploration(report.exploration)}};
  if (const auto& failures = report.gate_failures)
    json["gate"] = {{"passed", failures->empty()}, {"reasons", *failures}};
  if (report.stats) {
    json["timing"] = {{"extractSeconds", report.stats->extract_seconds},
                      {"searchSeconds", report.stats->search_seconds}};
    json["automata"] = list_of(report.stats->automata, [](const Stats::Automaton& one) {
      return Json{{"property", one.property}, {"states", one.states}, {"productStates", one.product_states}};
    });
  }
  if (report.command) json["command"] = to_json(*report.command);
  add_files(report, json);
  json["assumptions"] = report.assumptions;
  for (const Card& card : report.cards) json["cards"].push_back(to_json(card, report));
  json["coverage"] = to_json(report.coverage);
  if (report.mutants) json["mutants"] = list_of(*report.mutants, [](const Mutant& one) { return to_json(one); });
  return json;
}

Json artifact(const Scan& scan) {
  const std::vector<std::string> failures = scan.failures();
  Json json{{"schemaVersion", kSchemaVersion},
            {"tool", {{"name", "riffle"}, {"version", RIFFLE_VERSION}}},
            {"kind", "scan"},
            {"gate", {{"passed", failures.empty()}, {"reasons", failures}, {"requireAll", scan.require_all}}},
            {"bound",
             {{"only", scan.only},
              {"maxStates", or_null(scan.limits.max_states)},
              {"timeoutSeconds", scan.limits.timeout_seconds}}},
            {"command", to_json(scan.command)}};
  if (scan.shard) json["shard"] = {{"index", scan.shard->index}, {"count", scan.shard->count}};
  json["findings"] = list_of(scan.findings, [](const Scan::Finding& one) { return to_json(one); });
  json["subjects"] = list_of(scan.subjects, [](const Scan::Subject& one) { return to_json(one); });
  json["skipped"] = list_of(
      scan.skipped, [](const Scan::Skipped& one) { return Json{{"path", one.path}, {"message", one.message}}; });
  add_files(scan, json);
  return json;
}

}  // namespace riffle::verdicts
