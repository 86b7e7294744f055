#include "interleave/solver/terms.hpp"

#include <algorithm>
#include <set>

namespace riffle::solver {

using model::Arithmetic;
using model::Conversion;
using model::Domain;
using model::Relation;
using model::Value;
using Kind = Term::Kind;

namespace {

Term term_of(Kind kind, auto op, int width, std::int64_t number = 0) {
  return {kind, static_cast<std::uint8_t>(op), width, number};
}

Domain truth_values(bool may_be_false, bool may_be_true) {
  return Domain::between(may_be_false ? 0 : 1, may_be_true ? 1 : 0);
}

Domain naturals_of(int width) { return Domain::between(0, static_cast<std::int64_t>(model::as_unsigned(-1, width))); }

}  // namespace

bool Term::is_real() const {
  return kind == Kind::CompareReals || (kind == Kind::Compute && model::is_real(as<Arithmetic>())) ||
         (kind == Kind::Convert && model::is_real(as<Conversion>()));
}

Terms::Terms(model::Interner<Domain>& domains, bool exact) : domains_(domains), exact_(exact) { add({}); }

Domain Terms::values_of(const Value& value) const {
  return value.known() ? Domain::only(value.bits) : domains_[value.as_anchor().domain];
}

Domain Terms::range_of(const Term& term, const std::array<Domain, 3>& inputs) const {
  const auto& [first, second, third] = inputs;
  switch (term.kind) {
    case Kind::Constant: return Domain::only(term.number);
    case Kind::Variable: return domains_[variables_[term.number].domain];
    case Kind::Hash: return Domain::of_width(64);
    case Kind::Compute: return model::range_of(term.as<Arithmetic>(), first, second, term.width);
    case Kind::Undefined:
      return truth_values(true, model::may_be_undefined(term.as<Arithmetic>(), first, second, term.width));
    case Kind::Compare:
      if (term.as<Relation>() == Relation::Equal)
        return truth_values(term.inputs[0] != term.inputs[1], !first.intersect(second).empty());
      if (term.inputs[0] == term.inputs[1]) return Domain::only(0);
      if (term.as<Relation>() == Relation::LessUnsigned && (first.low() < 0 || second.low() < 0)) break;
      return truth_values(first.high() >= second.low(), first.low() < second.high());
    case Kind::CompareReals: break;
    case Kind::Convert:
      return term.as<Conversion>() == Conversion::ZeroExtend ? naturals_of(static_cast<int>(term.number))
                                                             : Domain::of_width(term.width);
    case Kind::Select: return second.unite(third);
    case Kind::Within:
      return truth_values(!first.without(domains_[term.number]).empty(),
                          !first.intersect(domains_[term.number]).empty());
  }
  return truth_values(true, true);
}

TermId Terms::add(const Term& term) {
  const TermId id = terms_.intern(term);
  if (id < facts_.size()) return id;
  Facts facts;
  std::array<Domain, 3> ranges;
  std::set<TermId> leaves;
  for (std::size_t index = 0; id != kZero && index < ranges.size(); ++index) {
    const Facts& input = facts_[term.inputs[index]];
    ranges[index] = domains_[input.range];
    facts.depth = std::max(facts.depth, input.leaves.empty() ? 0 : input.depth + 1);
    leaves.insert(input.leaves.begin(), input.leaves.end());
  }
  if (term.is_leaf()) leaves.insert(id);
  if (term.kind == Kind::Hash) leaves.insert(kZero);
  facts.leaves.assign(leaves.begin(), leaves.end());
  facts.range = domains_.intern(range_of(term, ranges));
  facts_.push_back(std::move(facts));
  return id;
}

// The result's domain comes from those that the inputs carry, which may be narrower than their terms' ranges.
Value Terms::make(Term term, const std::array<Value, 3>& inputs) {
  if (!term.is_leaf() && std::ranges::all_of(inputs, &Value::known))
    return Value::of(apply(term, {inputs[0].bits, inputs[1].bits, inputs[2].bits}));
  const auto is_term = [](const Value& input) { return input.known() || input.is(Value::Kind::Anchor); };
  if (!exact_ || !std::ranges::all_of(inputs, is_term)) return Value::unknown();
  model::Anchor made;
  std::array<Domain, 3> domains;
  for (std::size_t index = 0; const Value& input : inputs) {
    domains[index] = values_of(input);
    term.inputs[index++] = input.known() ? constant(input.bits) : input.id;
    made.doubtful = made.doubtful || (!input.known() && input.as_anchor().doubtful);
    made.from_pointer = made.from_pointer || (!input.known() && input.as_anchor().from_pointer);
  }
  const Domain values = range_of(term, domains);
  if (values.single()) return Value::of(values.low());
  made.term = add(term);
  made.domain = domains_.intern(values);
  return Value::of(made);
}

Value Terms::variable(const Variable& variable) {
  const TermId term = add({.kind = Kind::Variable, .number = variables_.intern(variable)});
  return Value::of(model::Anchor{.term = term, .domain = variable.domain, .name = variable.name});
}

Value Terms::hash(const Value& input) { return make({Kind::Hash}, {input}); }

Value Terms::compute(Arithmetic operation, const Value& left, const Value& right, int width) {
  const bool adds = operation == Arithmetic::Add || operation == Arithmetic::Or;
  const bool keeps_at_zero = adds || operation == Arithmetic::Subtract || operation == Arithmetic::ShiftLeft ||
                             operation == Arithmetic::ShiftRight;
  if (keeps_at_zero && right.same(Value::of(0))) return left;
  if (operation == Arithmetic::Exchange || (adds && left.same(Value::of(0)))) return right;
  return make(term_of(Kind::Compute, operation, width), {left, right});
}

Value Terms::undefined(Arithmetic operation, const Value& left, const Value& right, int width) {
  return make(term_of(Kind::Undefined, operation, width), {left, right});
}

Value Terms::compare(Relation relation, const Value& left, const Value& right, int width) {
  if (relation != Relation::Equal) return make(term_of(Kind::Compare, relation, width), {left, right});
  const bool ordered = std::pair(left.known(), left.id) <= std::pair(right.known(), right.id);
  return make(term_of(Kind::Compare, relation, 64), {ordered ? left : right, ordered ? right : left});
}

Value Terms::compare_reals(model::RealOutcomes outcomes, const Value& left, const Value& right, int width) {
  return make(term_of(Kind::CompareReals, outcomes, width), {left, right});
}

Value Terms::convert(Conversion conversion, const Value& value, int from, int to) {
  if (value.is(Value::Kind::Anchor)) {
    const Domain values = values_of(value);
    const bool keeps = conversion == Conversion::Truncate     ? values.fits(to)
                       : conversion == Conversion::ZeroExtend ? from == 64 || values.without(naturals_of(from)).empty()
                       : conversion == Conversion::SignExtend ? from != 1
                                                              : conversion == Conversion::RealToReal && from == to;
    if (keeps) return value;
    const Term& inner = terms_[value.id];
    if (conversion == Conversion::Truncate && inner.kind == Kind::Convert &&
        inner.as<Conversion>() == Conversion::ZeroExtend && inner.number >= to) {
      model::Anchor narrow = value.as_anchor();
      narrow.term = inner.inputs[0];
      narrow.domain = facts_[narrow.term].range;
      return convert(conversion, Value::of(narrow), 64, to);
    }
  }
  // Neither depends on its other width, and leaving that out gives equal values one term.
  if (conversion == Conversion::Truncate) from = 64;
  if (conversion == Conversion::ZeroExtend) to = 64;
  return make(term_of(Kind::Convert, conversion, to, from), {value});
}

Value Terms::select(const Value& condition, const Value& if_true, const Value& if_false) {
  if (condition.known()) return condition.bits != 0 ? if_true : if_false;
  return if_true == if_false ? if_true : make({Kind::Select}, {condition, if_true, if_false});
}

Value Terms::within(const Value& value, const Domain& values) {
  return make({.kind = Kind::Within, .number = domains_.intern(values)}, {value});
}

Value Terms::join(const model::Bytes& bytes, std::int64_t size) {
  if (const std::optional<Value> whole = bytes.whole(size)) return *whole;
  std::vector<model::Piece> parts;
  for (const model::Piece& piece : bytes.pieces()) {
    if (!piece.value.known() && !piece.value.is(Value::Kind::Anchor)) return Value::unknown();
    const bool continues = !parts.empty() && !piece.value.known() && parts.back().value == piece.value &&
                           parts.back().end() == piece.offset && parts.back().from + parts.back().size == piece.from;
    continues ? static_cast<void>(parts.back().size += piece.size) : parts.push_back(piece);
  }
  Value sum;
  for (const model::Piece& part : parts) {
    Value bits = compute(Arithmetic::ShiftRight, part.value, Value::of(8 * part.from), 64);
    if (part.size < size) bits = convert(Conversion::ZeroExtend, bits, model::bits_in(part.size), 64);
    sum = compute(Arithmetic::Add, sum, compute(Arithmetic::ShiftLeft, bits, Value::of(8 * part.offset), 64), 64);
  }
  return convert(Conversion::Truncate, sum, 64, model::bits_in(size));
}

bool Terms::depends_on(const Value& value, model::Provenance provenance) const {
  return value.is(Value::Kind::Anchor) && std::ranges::any_of(leaves(value.id), [&](TermId leaf) {
           return terms_[leaf].kind == Kind::Variable && variable_of(leaf).provenance == provenance;
         });
}

std::int64_t Terms::apply(const Term& term, std::array<std::int64_t, 3> inputs) const {
  const auto [first, second, third] = inputs;
  switch (term.kind) {
    case Kind::Compute: return model::compute(term.as<Arithmetic>(), first, second, term.width);
    case Kind::Undefined: return model::is_undefined(term.as<Arithmetic>(), first, second, term.width) ? 1 : 0;
    case Kind::Compare: return model::holds(term.as<Relation>(), first, second, term.width) ? 1 : 0;
    case Kind::CompareReals:
      return model::compare_reals(term.as<model::RealOutcomes>(), first, second, term.width) ? 1 : 0;
    case Kind::Convert: return model::convert(term.as<Conversion>(), first, static_cast<int>(term.number), term.width);
    case Kind::Select: return first != 0 ? second : third;
    case Kind::Within: return domains_[term.number].contains(first) ? 1 : 0;
    default: return term.number;
  }
}

std::vector<TermId> Terms::closure(std::vector<TermId> roots) const {
  std::set<TermId> all;
  while (!roots.empty()) {
    const TermId next = roots.back();
    roots.pop_back();
    if (all.insert(next).second) roots.insert(roots.end(), terms_[next].inputs.begin(), terms_[next].inputs.end());
  }
  return {all.begin(), all.end()};
}

std::int64_t Terms::evaluate(TermId term, const Assignment& values) const {
  Assignment known;
  for (const TermId id : closure({term})) {
    const Term& part = terms_[id];
    known[id] = part.is_leaf() ? values.at(id)
                               : apply(part, {known[part.inputs[0]], known[part.inputs[1]], known[part.inputs[2]]});
  }
  return known[term];
}

}  // namespace riffle::solver
