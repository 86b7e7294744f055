#include "verdicts/artifact_reader.hpp"

#include <algorithm>
#include <limits>
#include <span>

#include "verdicts/artifact.hpp"
#include "verdicts/json_file.hpp"

namespace riffle::verdicts {
namespace {

template <class Enum>
Enum choice(const Field& field, Enum last) {
  for (int value = 0; value <= static_cast<int>(last); ++value) {
    if (word(static_cast<Enum>(value)) == field.text()) return static_cast<Enum>(value);
  }
  field.fail(fmt::format("cannot be \"{}\"", field.text()));
}

int small(const Field& field) {
  if (field.count() > std::numeric_limits<int>::max()) field.fail("is too large");
  return static_cast<int>(field.count());
}

Location location(const std::optional<Field>& field) {
  return field ? Location{(*field)["file"].text(), small((*field)["line"]), small((*field)["column"])} : Location{};
}

Counts counts(const Field& field) {
  return {field["enabled"].count(), field["ran"].count(), field["successors"].count()};
}

model::Raised raised(const std::optional<Field>& field) {
  if (!field) return {};
  const auto count = [](const Field& one) {
    if (one.count() < 1 || one.count() > model::kMaxRaised) one.fail("is no count that riffle raises to");
    return small(one);
  };
  model::Raised read{.keys = count((*field)["keys"])};
  for (const auto& [name, objects] : (*field)["objects"].members()) read.objects[name] = count(objects);
  return read;
}

Step step(const Field& field, Report& report) {
  const std::string handler = field["handler"].text();
  const auto known = std::ranges::find(report.handlers, handler) - report.handlers.begin();
  if (known == std::ssize(report.handlers)) report.handlers.push_back(handler);
  const std::optional<Field> declared = field.find("declared");
  const std::optional<Field> minor = field.find("minor");
  const std::optional<Field> lags = field.find("lags");
  return {.primitive = choice(field["primitive"], Primitive::End),
          .op = small(field["op"]),
          .handler = static_cast<int>(known),
          .instance = small(field["instance"]),
          .task = field.text("thread"),
          .at = location(field.find("at")),
          .cell = field.text("cell"),
          .before = field.text("before"),
          .after = field.text("after"),
          .note = field.text("note"),
          .minor = minor && minor->flag(),
          .lags = lags && lags->flag(),
          .declared = declared && declared->flag()};
}

void read_trace(const Field& field, Card& card, Report& report) {
  std::vector<Step>& steps = card.trace.emplace();
  for (const Field& one : field["steps"].items()) {
    if (const auto inside = one.find("inside"); inside && inside->flag()) card.inside.insert(steps.size());
    steps.push_back(step(one, report));
  }
  const auto place = [&](const Field& index) {
    if (index.count() >= steps.size()) index.fail("is past the last step");
    return index.count();
  };
  for (std::size_t index = 0; const Field& one : field["steps"].items()) {
    if (const auto missed = one.find("missed")) steps[index].missed = place(*missed);
    ++index;
  }
  if (const auto start = field.find("loopStart")) {
    for (Step& one : std::span(steps).subspan(place(*start))) one.in_cycle = true;
  }
  if (const auto stale = field.find("staleRead"))
    card.stale_read = {place((*stale)["read"]), place((*stale)["overtakenBy"]), place((*stale)["usedBy"])};
  card.seal = field.text("seal");
  card.raised = raised(field.find("raised"));
}

void read_trace_and_hint(const Field& field, Card& card, Report& report) {
  if (const auto trace = field.find("trace")) read_trace(*trace, card, report);
  if (const auto hint = field.find("hint")) {
    card.hint = {(*hint)["message"].text(), (*hint)["checked"].flag()};
    for (const Field& one : hint->items("stretches"))
      card.hint->stretches.emplace_back(location(one["from"]), location(one["to"]));
  }
}

Card card(const Field& field, Report& report) {
  Card read{.name = field["name"].text(),
            .verdict = choice(field["verdict"], Verdict::Inconclusive),
            .gates = field["gates"].flag(),
            .declared_at = location(field["declaredAt"]),
            .code = field["reason"]["code"].text(),
            .message = field["reason"]["message"].text(),
            .at = location(field["reason"].find("at")),
            .assumed = field.texts("assumed")};
  if (const auto subject = field["reason"].find("subject"))
    read.subject = {model::subject_kind_called((*subject)["kind"].text()), (*subject)["name"].text()};
  read.declared = read.must_be_decided() && read.name != "deadlock-free" && read.name != "assertions" &&
                  !read.name.starts_with("stale-read:") && !read.name.starts_with("binding:");
  for (const Field& one : field.items("blockers"))
    read.blockers.push_back(
        {one["code"].text(), one["message"].text(), location(one.find("at")), one.text("specLine")});
  if (const auto claim = field.find("claim")) read.claim = claim->text();
  read_trace_and_hint(field, read, report);
  return read;
}

Coverage coverage(const Field& field) {
  Coverage read{.vacuous = field.texts("vacuous")};
  for (const Field& one : field["neverRun"].items())
    read.never_run.push_back({one.text("handler"), one.text("cell"), location(one["at"])});
  for (const Field& one : field.items("warnings"))
    read.warnings.push_back({one["kind"].text(), one["message"].text(), location(one["at"])});
  for (const Field& one : field.items("properties"))
    read.properties.push_back({one["name"].text(), one["writes"].count()});
  for (const Field& one : field.items("handlers")) {
    read.handlers.push_back({one["name"].text(), counts(one)});
    for (const Field& op : one.items("operations"))
      read.handlers.back().operations.push_back(
          {small(op["op"]), op["action"].text(), location(op.find("at")), counts(op)});
  }
  for (const Field& one : field.items("cells")) {
    read.cells.push_back({one["name"].text(), one.texts("values"), one.texts("initial"), one.texts("neverReached")});
    for (const Field& edge : one.items("transitions"))
      read.cells.back().transitions.push_back({edge["from"].text(), edge["to"].text(), edge["legal"].flag()});
  }
  return read;
}

Mutant mutant(const Field& field) {
  const std::optional<Field> undecided = field.find("undecided");
  Mutant read{field["change"].text(), location(field["at"]), field.texts("by"), undecided && undecided->flag()};
  if (field["caught"].flag() != read.caught() || (read.caught() && read.undecided))
    field["caught"].fail("does not agree with the rest of the mutant");
  return read;
}

void read_bound(const Field& bound, Report& report) {
  for (const auto& [handler, count] : bound["instances"].members())
    report.instances.emplace_back(handler, small(count));
  for (const auto& [name, count] : bound["objects"].members()) report.objects[name] = small(count);
  report.raised = raised(bound.find("raised"));
  for (const Field& one : bound.items("constraints")) report.constraints.insert(one.text());
  if (const auto count = bound.find("requests")) report.requests = small(*count);
  if (const auto count = bound.find("workers")) report.workers = small(*count);
  if (const auto count = bound.find("maxOps")) report.limits.max_ops = count->count();
  if (const auto count = bound.find("maxStates")) report.limits.max_states = count->count();
  if (const auto count = bound.find("maxMemory")) report.limits.max_memory = count->count();
  report.limits.timeout_seconds = bound["timeoutSeconds"].number();
}

Exploration exploration(const Field& field) {
  const std::optional<Field> schedules = field.find("interleavings");
  const std::optional<Field> held_back = field.find("heldBack");
  return {.states = field["states"].count(),
          .transitions = field["transitions"].count(),
          .truncated = field["truncated"].count(),
          .interleavings = schedules ? std::optional(schedules->number()) : std::nullopt,
          .bounded_by = choice(field["boundedBy"], Bound::Interrupt),
          .held_back = held_back ? held_back->count() : 0};
}

template <class Result>
void read_files(const Field& root, Result& result) {
  for (const Field& one : root["inputs"].items()) result.inputs[one["path"].text()] = one["sha256"].text();
  for (const Field& one : root.items("buildInputs")) result.build_inputs[one["path"].text()] = one["sha256"].text();
  for (const Field& one : root.items("absent")) result.absent.insert(one.text());
}

Command command(const Field& field) {
  return {field["spec"].text(), field.texts("sources"), field.text("buildDirectory"), field.texts("flags"),
          field.texts("withheld")};
}

Scan::Subject subject(const Field& field) {
  Scan::Subject read{field["name"].text(),
                     location(field["at"]),
                     field.texts("entries"),
                     field["spec"]["text"].text(),
                     {.spec = field["spec"]["name"].text(), .assumptions = field.texts("assumptions")}};
  for (const auto& [name, count] : field["objects"].members()) read.report.objects[name] = small(count);
  read.report.raised = raised(field.find("raised"));
  for (const Field& one : field["cards"].items()) read.report.cards.push_back(card(one, read.report));
  return read;
}

Scan::Finding finding(const Field& field, const Scan& scan) {
  const Scan::Subject* subject = scan.subject(field["subject"].text());
  const Card* whole = subject ? subject->report.card(field["card"].text()) : nullptr;
  // A finding that rests on guesses leaves its card inconclusive.
  if (!whole || whole->verdict == Verdict::Holds) field.fail("is of no violated card of a subject");
  Scan::Finding read{field["id"].text(),
                     subject->name,
                     field.text("doubt"),
                     field["known"].flag(),
                     {.name = whole->name,
                      .verdict = Verdict::Violated,
                      .declared = whole->declared,
                      .declared_at = whole->declared_at,
                      .code = "counterexample",
                      .message = field["message"].text(),
                      .at = location(field["at"]),
                      .assumed = field.texts("assumed")}};
  if (field["confidence"].text() != read.confidence()) field["confidence"].fail("does not agree with the doubt");
  Report numbering;
  read_trace_and_hint(field, read.card, numbering);
  if (!read.card.trace) field.fail("has no trace");
  read.handlers = std::move(numbering.handlers);
  return read;
}

Scan::Shard shard(const Field& field) {
  const Scan::Shard read{field["index"].count(), field["count"].count()};
  if (read.index < 1 || read.index > read.count) field["index"].fail("must be from 1 to the count");
  return read;
}

Report report_in(const Field& root) {
  Report report{.spec = root["spec"].text(),
                .assumptions = root.texts("assumptions"),
                .binding = root["modelBinding"].text(),
                .exploration = exploration(root["exploration"]),
                .coverage = coverage(root["coverage"]),
                .backend = root["backend"].text()};
  report.coverage.lower_bounds = report.exploration.bounded_by != Bound::None;
  read_bound(root["bound"], report);
  for (const Field& one : root["cards"].items()) report.cards.push_back(card(one, report));
  read_files(root, report);
  if (const auto gate = root.find("gate")) {
    report.gate_failures = gate->texts("reasons");
    if ((*gate)["passed"].flag() != report.gate_failures->empty()) gate->fail("does not agree with its reasons");
  }
  if (const auto mutants = root.find("mutants"))
    std::ranges::transform(mutants->items(), std::back_inserter(report.mutants.emplace()), mutant);
  if (const auto given = root.find("command")) report.command = command(*given);
  if (const auto timing = root.find("timing")) {
    report.stats = {(*timing)["extractSeconds"].number(), (*timing)["searchSeconds"].number()};
    for (const Field& one : root.items("automata"))
      report.stats->automata.push_back({one["property"].text(), one["states"].count(), one["productStates"].count()});
  }
  if (!report.card("deadlock-free") || report.inputs.empty())
    root.fail("lacks cards or inputs that every artifact has");
  if (root["outcome"].text() != report.outcome()) root["outcome"].fail("does not agree with the cards");
  if (report.outcome() == "counterexample" && report.gate_failures && report.gate_failures->empty())
    root["gate"].fail("does not agree with the cards");
  return report;
}

nlohmann::json document_at(const std::string& path) { return read_json(path, "an artifact", kSchemaVersion); }

}  // namespace

bool is_of_scan(const Field& root) { return root.text("kind") == "scan"; }

Scan scan_in(const Field& root) {
  Scan read{.command = command(root["command"]),
            .only = root["bound"].text("only"),
            .require_all = root["gate"]["requireAll"].flag(),
            .limits = {.timeout_seconds = root["bound"]["timeoutSeconds"].number()}};
  if (const auto count = root["bound"].find("maxStates")) read.limits.max_states = count->count();
  if (const auto given = root.find("shard")) read.shard = shard(*given);
  for (const Field& one : root["subjects"].items()) read.subjects.push_back(subject(one));
  for (const Field& one : root["findings"].items()) read.findings.push_back(finding(one, read));
  for (const Field& one : root["skipped"].items()) read.skipped.push_back({one["path"].text(), one["message"].text()});
  read_files(root, read);
  if (root["gate"].texts("reasons") != read.failures() || root["gate"]["passed"].flag() != read.failures().empty())
    root["gate"].fail("does not agree with the findings");
  return read;
}

Report read_artifact(const std::string& path) { return report_in({document_at(path), path}); }

Scan read_scan(const std::string& path) {
  const nlohmann::json document = document_at(path);
  if (!is_of_scan({document, path}))
    throw InputError("{}: is not the artifact of a scan. Give what riffle scan --output wrote.", path);
  return scan_in({document, path});
}

std::variant<Report, Scan> read_any_artifact(const std::string& path) {
  const nlohmann::json document = document_at(path);
  const Field root(document, path);
  if (is_of_scan(root)) return scan_in(root);
  return report_in(root);
}

Scan parse_scan(const std::string& text) { return scan_in({nlohmann::json::parse(text), "a subject's result"}); }

}  // namespace riffle::verdicts
