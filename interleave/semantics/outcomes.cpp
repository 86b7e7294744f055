#include "interleave/semantics/outcomes.hpp"

#include <algorithm>

#include "interleave/semantics/semantics.hpp"
#include "interleave/semantics/slot_contents.hpp"

namespace riffle::semantics {

using model::Arithmetic;
using model::Bytes;
using model::Value;
using SlotKind = SlotKey::Kind;

namespace {

const model::Assumed kUnfollowed{
    "Outcomes", "`serializable` leaves out the values that riffle does not follow, such as a library's own state."};
const model::Assumed kTimes{"Outcomes",
                            "`serializable` leaves out clock readings, and lets a serial run read any time."};

bool is_address(const Value& value) { return value.pointer() || value.is(Value::Kind::Code); }

}  // namespace

/// Of one run's outcome with serial ones.
class Outcomes::Comparison {
 public:
  /// The term is true where the two agree.
  using Visit = std::function<void(const Value& agree, const std::function<std::string()>& name)>;

  Comparison(Outcomes& outcomes, const Outcome& own)
      : outcomes_(outcomes),
        model_(outcomes.semantics_.model()),
        terms_(outcomes.semantics_.machine().terms()),
        own_(own) {
    for (const solver::Fact& fact : own.facts) know(fact.term);
    know(own.state);
    for (const Result& result : own.results) know(result.value);
  }

  /// True for the inputs that lead to that serial run.
  Value leads_to(const Outcome& serial) {
    Value all = Value::of(1);
    for (const solver::Fact& fact : serial.facts) {
      const auto own = std::ranges::find(own_.facts, fact.term, &solver::Fact::term);
      const model::Domain& possible = own == own_.facts.end() ? terms_.range(fact.term) : terms_.domain(own->values);
      if (possible.without(terms_.domain(fact.values)).empty() || is_free(fact.term)) continue;
      const model::Anchor anchor{.term = fact.term, .domain = terms_.intern(possible)};
      all = both(all, terms_.within(Value::of(anchor), terms_.domain(fact.values)));
    }
    return all;
  }

  void visit_parts(const Outcome& serial, const Visit& visit) {
    visit(Value::of(own_.threads == serial.threads ? 1 : 0), [] { return "the number of threads"; });
    visit_objects(own_.state, serial.state, {}, visit);
    for (std::size_t call = 0; call < own_.results.size(); ++call) {
      const Result& result = own_.results[call];
      if (!result.counts) continue;
      visit_objects(result.value, serial.results[call].value,
                    "the result of " + model_.spec.handlers[result.handler].name(), visit);
    }
  }

  Value both(const Value& one, const Value& other) {
    if (one.known() || other.known())
      return (one.known() ? one : other).bits == 0 ? Value() : one.known() ? other : one;
    return terms_.compute(Arithmetic::And, one, other, 64);
  }

 private:
  void know(model::TermId term) { inputs_.insert(terms_.leaves(term).begin(), terms_.leaves(term).end()); }
  void know(const Graph& graph) {
    for (const Object& object : graph) {
      for (const model::Piece& piece : object.bytes.pieces()) {
        if (piece.value.is(Value::Kind::Anchor)) know(piece.value.id);
      }
    }
  }

  /// Whether a serial run may give it any value: it is a time, or the result of a call that only that run makes.
  bool is_free(model::TermId term) {
    return std::ranges::any_of(terms_.leaves(term), [&](model::TermId leaf) {
      if (terms_[leaf].kind != solver::Term::Kind::Variable) return false;
      const solver::Variable& variable = terms_.variable_of(leaf);
      if (variable.is_time) assume(kTimes);
      return variable.is_time || (variable.provenance == model::Provenance::Outside && !inputs_.contains(leaf));
    });
  }

  void assume(const model::Assumed& assumed) {
    if (assumed_.insert(&assumed).second) outcomes_.semantics_.observed().assumptions.insert(assumed.sentence());
  }

  Value agree(const Bytes& own, const Bytes& serial, std::int64_t size) {
    if (own == serial) return Value::of(1);
    bool has_address = false;
    for (const Bytes* bytes : {&own, &serial}) {
      for (const model::Piece& piece : bytes->pieces()) {
        const bool is_anchor = piece.value.is(Value::Kind::Anchor);
        if (piece.value.is(Value::Kind::Unknown) || (is_anchor && piece.value.as_anchor().doubtful)) {
          assume(kUnfollowed);
          return Value::of(1);
        }
        if (is_anchor && is_free(piece.value.id)) return Value::of(1);
        has_address = has_address || is_address(piece.value);
      }
    }
    if (has_address) return {};
    const auto number = [&](const Bytes& bytes) {
      return terms_.convert(model::Conversion::Truncate, terms_.join(bytes, size), 64, model::bits_in(size));
    };
    const Value one = number(own);
    const Value other = number(serial);
    return one.kind == other.kind && !one.known() && one.id == other.id
               ? Value::of(1)
               : terms_.compare(model::Relation::Equal, one, other);
  }

  std::string name_of(model::ObjectId origin, std::int64_t offset) const {
    for (const model::CellSite& site : model_.objects[origin].cells) {
      if (site.offset == offset) return model_.spec.cells[site.cell].name;
    }
    return model::name_in_source(model_, origin, offset);
  }

  // Graphs of different sizes differ in a pointer too.
  void visit_objects(const Graph& own, const Graph& serial, const std::string& name, const Visit& visit) {
    for (std::size_t index = 0; index < std::min(own.size(), serial.size()); ++index) {
      const Object& one = own[index];
      const Object& other = serial[index];
      if (one.bytes == other.bytes) continue;
      for (const Object* side : {&one, &other}) {
        for (const model::Piece& piece : side->bytes.pieces()) {
          if (piece.value.is(Value::Kind::Unknown) || outcomes_.left_out_.contains({side->origin, piece.offset}))
            continue;
          visit(
              agree(one.bytes.slice(piece.offset, piece.size), other.bytes.slice(piece.offset, piece.size), piece.size),
              [&] { return name.empty() ? name_of(side->origin, piece.offset) : name; });
        }
      }
    }
  }

  Outcomes& outcomes_;
  const model::Model& model_;
  solver::Terms& terms_;
  const Outcome& own_;
  std::set<model::TermId> inputs_;
  std::set<const model::Assumed*> assumed_;
};

void Outcomes::leave_out(const Slot& slot) {
  left_out_.emplace(semantics_.machine().origin(slot.address().first), slot.address().second);
}

Outcomes::Graph Outcomes::graph_from(Graph roots, Numbers& numbers, Reader& state) {
  const machine::Machine& machine = semantics_.machine();
  const std::vector<model::Object>& objects = semantics_.model().objects;
  for (std::size_t next = 0; next < roots.size(); ++next) {
    Bytes bytes = std::move(roots[next].bytes);
    for (model::Piece& piece : bytes.pieces()) {
      Value& value = piece.value;
      if (value.symbolic()) continue;
      value = Value(value.kind, value.id, value.bits);  // however it was reached
      if (!value.pointer() || objects[machine.origin(value.id)].is_static()) continue;
      const auto [number, is_new] = numbers.try_emplace(value.id, objects.size() + numbers.size());
      if (is_new) roots.push_back({machine.origin(value.id), semantics_.slots().contents_of(value.id, state)});
      value.id = number->second;
    }
    roots[next].bytes = std::move(bytes);
  }
  return roots;
}

Outcomes::Outcome Outcomes::outcome_of(Reader& state) {
  const model::Model& model = semantics_.model();
  Slots& slots = semantics_.slots();
  const auto value_in = [&](SlotKind kind, ThreadId thread) { return slots.value(state.get(slots.of(kind, thread))); };
  Graph globals;
  for (model::ObjectId object = 0; object < model.objects.size(); ++object) {
    if (model.objects[object].kind == model::Object::Kind::Global && std::ranges::count(model.results, object) == 0 &&
        std::ranges::count(model.idle_pointers, object) == 0)
      globals.push_back({object, slots.contents_of(object, state)});
  }
  Numbers numbers;
  Outcome outcome{.state = graph_from(std::move(globals), numbers, state), .facts = semantics_.paths().all(state)};
  for (ThreadId thread = 0; thread < semantics_.threads(); ++thread) {
    if (semantics_.identity(thread).parent >= 0 && semantics_.record(thread, state).phase != Record::Phase::Absent)
      ++outcome.threads;
    if (!semantics_.makes_call(thread)) continue;
    Result& result = outcome.results.emplace_back(
        Result{Call::unpack(value_in(SlotKind::Call, thread)).handler, value_in(SlotKind::Wrote, thread).bits != 0});
    if (result.handler < 0 || !model.results[result.handler]) continue;
    const model::ObjectId holder = *model.results[result.handler];
    const Bytes pointer = slots.contents_of(holder, state).slice(8L * semantics_.identity(thread).instance, 8);
    Numbers more = numbers;
    result.value = graph_from({{holder, pointer}}, more, state);
  }
  return outcome;
}

std::vector<int> Outcomes::calls_of(Reader& state) {
  std::vector<int> handlers;
  for (ThreadId thread = 0; thread < semantics_.threads(); ++thread) {
    if (!semantics_.makes_call(thread) || semantics_.makes_first_call(thread)) continue;
    Slots& slots = semantics_.slots();
    handlers.push_back(Call::unpack(slots.value(state.get(slots.of(SlotKind::Call, thread)))).handler);
  }
  return handlers;
}

void Outcomes::add_serial(Reader& state) {
  Outcome outcome = outcome_of(state);
  std::vector<int> handlers;
  for (const Result& result : outcome.results) handlers.push_back(result.handler);
  serial_[handlers].insert(std::move(outcome));
}

std::vector<const Outcomes::Outcome*> Outcomes::rivals_of(const Outcome& outcome) const {
  std::vector<const Outcome*> rivals;
  const auto fits = [](const Result& own, int handler) {
    return handler == own.handler || (handler == Call::kLeftOut && !own.counts);
  };
  for (const auto& [handlers, all] : serial_) {
    if (!std::ranges::equal(outcome.results, handlers, fits)) continue;
    for (const Outcome& one : all) rivals.push_back(&one);
  }
  return rivals;
}

std::optional<Case> Outcomes::fault_of(Reader& state) {
  const Outcome own = outcome_of(state);
  const std::vector<const Outcome*> rivals = rivals_of(own);
  if (std::ranges::any_of(rivals, [&](const Outcome* serial) { return *serial == own; })) return std::nullopt;
  Comparison comparison(*this, own);
  Value any;
  for (const Outcome* serial : rivals) {
    Value same = comparison.leads_to(*serial);
    if (same == Value()) continue;
    comparison.visit_parts(*serial, [&](const Value& agree, const auto&) { same = comparison.both(same, agree); });
    if (same.known() && same.bits != 0) return std::nullopt;
    any = semantics_.machine().terms().compute(Arithmetic::Or, any, same, 64);
  }
  if (any.known()) return semantics_.paths().case_of(any, false, state);
  // What a function with no body gives is an input here like any other.
  const model::Domain none = PathConditions::values_meaning(false);
  const solver::Feasible feasible = semantics_.paths().allows(any.as_anchor(), none, state);
  if (feasible == solver::Feasible::No) return std::nullopt;
  return Case{solver::Fact{any.id, semantics_.machine().terms().intern(none)}, PathConditions::doubt_of(feasible)};
}

std::vector<std::string> Outcomes::differences(Reader& state) {
  const Outcome own = outcome_of(state);
  Comparison comparison(*this, own);
  const auto is_false = [&](const Value& truth) { return semantics_.paths().shown(truth) == Value(); };
  std::optional<std::set<std::string>> fewest;
  for (const Outcome* serial : rivals_of(own)) {
    if (is_false(comparison.leads_to(*serial))) continue;
    std::set<std::string> names;
    comparison.visit_parts(*serial, [&](const Value& agree, const auto& name) {
      if (is_false(agree)) names.insert(name());
    });
    if (!fewest || names.size() < fewest->size()) fewest = std::move(names);
  }
  return fewest ? std::vector(fewest->begin(), fewest->end()) : std::vector<std::string>();
}

}  // namespace riffle::semantics
