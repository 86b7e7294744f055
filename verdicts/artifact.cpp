#include "verdicts/artifact.hpp"

namespace riffle::verdicts {
namespace {

constexpr int kSchemaVersion = 1;

template <class T>
Json or_null(const std::optional<T>& value) {
  return value ? Json(*value) : Json();
}

Json to_json(const Step& step, const Report& report) {
  Json json{{"op", step.op},
            {"handler", report.spec.handlers[step.handler].name()},
            {"instance", step.instance},
            {"primitive", word(step.primitive)}};
  if (!step.task.empty()) json["thread"] = step.task;
  if (!step.cell.empty()) json["cell"] = step.cell;
  if (step.at.known()) json["at"] = verdicts::to_json(step.at);
  if (!step.before.empty()) json["before"] = step.before;
  if (!step.after.empty()) json["after"] = step.after;
  if (!step.note.empty()) json["note"] = step.note;
  return json;
}

Json to_json(const Card& card, const Report& report) {
  Json json{{"name", card.name},
            {"verdict", word(card.verdict)},
            {"gates", card.gates},
            {"declaredAt", verdicts::to_json(card.declared_at)},
            {"reason", {{"code", card.code}, {"message", card.message}}}};
  if (card.at.known()) json["reason"]["at"] = verdicts::to_json(card.at);
  if (!card.assumed.empty()) json["assumed"] = card.assumed;
  if (card.trace) {
    json["trace"] = {{"loopStart", nullptr}, {"steps", Json::array()}};
    for (const Step& step : *card.trace) json["trace"]["steps"].push_back(to_json(step, report));
  }
  return json;
}

Json bound(const Report& report) {
  Json instances = Json::object();
  for (const spec::Handler& handler : report.spec.handlers) {
    if (!report.spec.pooled(handler))
      instances[handler.name()] = instances.value(handler.name(), 0) + report.spec.instances(handler);
  }
  const auto pool = [&](bool repeating) {
    return report.spec.pool != 0 && report.spec.pool_repeats == repeating ? Json(report.spec.pool) : Json();
  };
  return {{"maxOps", or_null(report.limits.max_ops)},
          {"instances", instances},
          {"requests", pool(false)},
          {"workers", pool(true)},
          {"objects", report.objects},
          {"maxStates", or_null(report.limits.max_states)},
          {"maxMemory", or_null(report.limits.max_memory)},
          {"timeoutSeconds", report.limits.timeout_seconds}};
}

Json exploration(const Exploration& explored) {
  const std::optional<double> count = explored.interleavings;
  constexpr double kExactBelow = 0x1p53;
  return {{"states", explored.states},
          {"transitions", explored.transitions},
          {"truncated", explored.truncated},
          {"interleavings", count && *count < kExactBelow ? Json(static_cast<std::uint64_t>(*count)) : or_null(count)},
          {"boundedBy", word(explored.bounded_by)}};
}

}  // namespace

Json to_json(const Location& location) {
  return {{"file", location.file}, {"line", location.line}, {"column", location.column}};
}

std::string dump(const Json& json) { return json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n'; }

Json artifact(const Report& report) {
  Json json{{"schemaVersion", kSchemaVersion}, {"tool", {{"name", "riffle"}, {"version", RIFFLE_VERSION}}},
            {"spec", report.spec.name},        {"outcome", report.outcome()},
            {"backend", report.backend},       {"modelBinding", report.binding},
            {"bound", bound(report)},          {"exploration", exploration(report.exploration)}};
  if (report.timing)
    json["timing"] = {{"extractSeconds", report.timing->extract_seconds},
                      {"searchSeconds", report.timing->search_seconds}};
  json["inputs"] = Json::array();
  for (const auto& [path, digest] : report.inputs) json["inputs"].push_back({{"path", path}, {"sha256", digest}});
  json["assumptions"] = report.assumptions;
  for (const Card& card : report.cards) json["cards"].push_back(to_json(card, report));
  json["coverage"] = {{"neverRun", Json::array()}, {"vacuous", report.vacuous}};
  for (const NeverRun& missed : report.never_run) {
    json["coverage"]["neverRun"].push_back(
        {{missed.cell.empty() ? "handler" : "cell", missed.cell.empty() ? missed.handler : missed.cell},
         {"at", to_json(missed.at)}});
  }
  return json;
}

}  // namespace riffle::verdicts
