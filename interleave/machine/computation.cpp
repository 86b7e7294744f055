#include <algorithm>
#include <limits>

#include "interleave/machine/distinct_uses.hpp"
#include "interleave/machine/interpreter.hpp"
#include "interleave/model/approximation.hpp"

namespace riffle::machine {

using model::Arithmetic;
using model::Bytes;
using model::Conversion;
using model::Domain;
using model::Relation;
using model::Value;
using Source = Symbol::Source;

namespace {

constexpr std::int64_t kMaxGuessedIndex = 64;

const model::Assumed kInRange{"Preconditions", "The unknown index here is within its array."};
// Shards and buckets are alike, and each one more multiplies the runs of every call.
const model::Assumed kIndicesInScan{
    "Scans",
    "Of the more than {limit} elements that the unknown index here may pick, it picks the first two or the last.", 8};

const model::Assumed kNonZeroDivisor{"Unknown values", "The unknown divisor here is not zero, and the quotient fits."};

const model::Assumed kShiftFits{"Unknown values", "The shift here is by less than the width of its type."};

const model::Narrower kComparedObjects{
    "Objects", model::Reason::SeveralObjects,
    "This handler compares more pointers to {class} than there are objects in the model, and riffle itself goes up to "
    "{limit}. Give their number with .objects<N>() or riffle::objects.",
    model::kMaxRaised};

bool is_symbol(const Value& value) { return value.is(Value::Kind::Symbol); }

bool shifts(Arithmetic operation) {
  using enum Arithmetic;
  return operation == ShiftLeft || operation == ShiftRight || operation == ShiftRightUnsigned;
}

const model::Assumed kAddressOrder{"Addresses", "Separate objects lie in memory in one fixed order."};

// Objects are aligned, so the low bits of an address are those of its offset. That is where tagged pointers keep flags.
std::optional<Value> with_low_bits(Arithmetic operation, Value pointer, Value mask) {
  constexpr std::int64_t kAlignment = 16;
  if (mask.pointer() && operation != Arithmetic::RemainderUnsigned) std::swap(pointer, mask);
  if (!pointer.pointer() || !mask.known() || pointer.offset_unknown()) return std::nullopt;
  const bool low = mask.bits >= 0 && mask.bits < kAlignment;
  const std::int64_t bits = model::compute(operation, pointer.bits, mask.bits, 64);
  if (operation == Arithmetic::And && low) return Value::of(bits);
  if (operation == Arithmetic::RemainderUnsigned && mask.bits > 0 && kAlignment % mask.bits == 0)
    return Value::of(bits);
  const bool keeps_high = operation == Arithmetic::And
                              ? mask.bits < 0 && mask.bits >= -kAlignment
                              : low && (operation == Arithmetic::Or || operation == Arithmetic::Xor);
  pointer.bits = bits;
  return keeps_high ? std::optional(pointer) : std::nullopt;
}

Symbol::Expression expression(Source source, Symbol::Expression::Operator op, int width, const Value& left,
                              const Value& right = {}) {
  return {source, op, static_cast<std::uint8_t>(width), left, right, {}};
}

}  // namespace

std::optional<Value> Interpreter::offset(Value pointer, Value distance, bool backwards) {
  if (!split_if_few(distance)) return std::nullopt;
  if (!distance.known() || pointer.offset_unknown()) return pointer.with_offset_unknown();
  pointer.bits = model::compute(backwards ? Arithmetic::Subtract : Arithmetic::Add, pointer.bits, distance.bits, 64);
  return pointer.as_picked(pointer.picked() || distance.picked());
}

// Compilers pack small structs into integers with shifts and masks. Following that byte by byte keeps
// an unknown field apart from a known one, such as the value of an optional from its flag.
std::optional<Value> Interpreter::bytewise(Arithmetic operation, const Value& left, const Value& right, int width) {
  const std::int64_t size = width / 8;
  if (width % 8 != 0 || size < 2) return std::nullopt;
  Bytes out;
  if (operation == Arithmetic::ShiftLeft || operation == Arithmetic::ShiftRightUnsigned) {
    if (!right.known() || right.bits % 8 != 0 || right.bits < 0 || right.bits >= width) return std::nullopt;
    const std::int64_t moved = right.bits / 8;
    const bool up = operation == Arithmetic::ShiftLeft;
    out.write(up ? moved : 0, size - moved, to_bytes(left, size).slice(up ? 0 : moved, size - moved));
    return from_bytes(out, size);
  }
  if (operation != Arithmetic::And && operation != Arithmetic::Or) return std::nullopt;
  const Bytes lefts = to_bytes(left, size);
  const Bytes rights = to_bytes(right, size);
  const Value neutral = Value::of(operation == Arithmetic::And ? -1 : 0);
  const Value absorbing = Value::of(~neutral.bits);
  const Bytes* run = nullptr;
  for (std::int64_t byte = 0, start = 0; byte < size; ++byte) {
    const std::optional<Value> a = lefts.slice(byte, 1).whole(1);
    const std::optional<Value> b = rights.slice(byte, 1).whole(1);
    const Bytes* source = b == neutral || a == absorbing ? &lefts : a == neutral || b == absorbing ? &rights : nullptr;
    if (!source && !(a && b)) return std::nullopt;
    if (!source) out.write(byte, 1, Bytes::of(Value::of(model::compute(operation, a->bits, b->bits, 8)), 1));
    if (source != std::exchange(run, source)) start = byte;
    if (source) out.write(start, byte + 1 - start, source->slice(start, byte + 1 - start));
  }
  return from_bytes(out, size);
}

std::optional<Value> Interpreter::compute(Arithmetic operation, Value left, Value right, int width) {
  if (operation == Arithmetic::Exchange) return right;
  if (left.known() && right.known()) {
    const Value result =
        Value::of(model::compute(operation, left.bits, right.bits, width)).as_picked(left.picked() || right.picked());
    return operation == Arithmetic::Add && left.from_chosen_null() ? result.as_from_chosen_null() : result;
  }
  if (operation == Arithmetic::Add && right.pointer()) std::swap(left, right);
  if (left.pointer() && !right.pointer() && (operation == Arithmetic::Add || operation == Arithmetic::Subtract)) {
    return offset(left, right, operation == Arithmetic::Subtract);
  }
  if (operation == Arithmetic::Subtract && left.pointer() && left.kind == right.kind && left.id == right.id &&
      !left.offset_unknown() && !right.offset_unknown()) {
    return Value::of(left.bits - right.bits);
  }
  if (const std::optional<Value> masked = width == 64 ? with_low_bits(operation, left, right) : std::nullopt)
    return masked;
  // A pointer to member tells a function from an index by the lowest bit.
  if (operation == Arithmetic::And && left.is(Value::Kind::Code) && right == Value::of(1)) return Value::of(0);
  if (right == Value::of(0) && (operation == Arithmetic::Add || operation == Arithmetic::Subtract)) return left;
  if (const std::optional<Value> packed = bytewise(operation, left, right, width)) return packed;
  // Library models and addresses need known numbers.
  const bool scales_index = operation == Arithmetic::Multiply && width == 64 && right.known();
  const auto split =
      scales_index || !model_.sites[now().site].user ? &Interpreter::split_if_few : &Interpreter::split_if_very_few;
  if (!(this->*split)(left) || !(this->*split)(right)) return std::nullopt;
  if (!shorten(left) || !shorten(right)) return std::nullopt;
  return derive(expression(Source::Compute, operation, width, left, right),
                model::range_of(operation, values_of(left, width), values_of(right, width), width));
}

// Without the solver, overflow wraps, which only adds runs.
bool Interpreter::rule_out_undefined(const Value& left, const Value& right) {
  const auto [operation, is_signed] = now().as<payload::Compute>();
  const int width = now().width;
  const bool divides = model::divides(operation);
  if ((!is_signed && !divides) || (!is_symbol(left) && !is_symbol(right))) return true;
  const Domain divisors = values_of(right, width);
  if (!model::may_be_undefined(operation, values_of(left, width), divisors, width)) return true;
  const bool by_zero = divides && divisors.contains(0);
  if (!machine_.exact()) return !by_zero || local_.handler == Local::kCallable || gap(kNonZeroDivisor.gap());
  if (!anchor(left) || !anchor(right)) return false;
  return exclude(machine_.terms().undefined(operation, exported(left), exported(right), width),
                 (by_zero ? kNonZeroDivisor : kNoOverflow).gap());
}

bool Interpreter::rule_out_wide_shift(const Value& distance) {
  const Domain too_far = Domain::of_width(64).without(Domain::between(0, now().width - 1));
  if (values_of(distance, now().width).intersect(too_far).empty()) return true;
  if (distance.known()) return local_.handler < 0 || abandon(kShiftFits.gap());
  return !machine_.exact() || !is_symbol(distance) ||
         (anchor(distance) && exclude(machine_.terms().within(exported(distance), too_far), kShiftFits.gap()));
}

bool Interpreter::execute_compute() {
  const Arithmetic operation = now().as<payload::Compute>().operation;
  const Value right = get(1);
  if (model::divides(operation) && right.known() && right.bits == 0) return fail("division by zero");
  const std::optional<Value> result = compute(operation, get(0), right, now().width);
  if (result && is_symbol(*result) && !rule_out_undefined(get(0), right)) return false;
  if (result && shifts(operation) && !rule_out_wide_shift(right)) return false;
  // A loan that moves stays a loan. The distance between two pointers is none.
  const bool adds = operation == Arithmetic::Add;
  const bool moves = adds || (operation == Arithmetic::Subtract && !right.pointer() && !is_loan(raw(1)));
  return yield(result && moves ? relend(*result, raw(adds && is_loan(raw(1)) ? 1 : 0)) : result);
}

// Orders pointers into different objects. The answer must stay the same when private objects are renumbered or become
// shared, so it goes by allocation site; two objects from one site are first made shared, which fixes their numbers.
std::optional<bool> Interpreter::comes_first(const Value& left, const Value& right) {
  if (!left.pointer() || !right.pointer()) return std::tie(left.kind, left.id) < std::tie(right.kind, right.id);
  const auto origin = [&](const Value& pointer) {
    return pointer.is(Value::Kind::Shared) ? machine_.origin(pointer.id) : local_.objects[pointer.id].origin;
  };
  for (const Value& side : {left, right}) {
    if (origin(left) == origin(right) && side.is(Value::Kind::Private) && !publish({side})) return std::nullopt;
  }
  if (!gap(kAddressOrder.gap())) return std::nullopt;
  return std::pair(origin(left), left.id) < std::pair(origin(right), right.id);
}

std::optional<bool> Interpreter::compare_pointers(Relation relation, const Value& left, const Value& right) {
  if (left.kind != right.kind || left.id != right.id) {
    return relation != Relation::Equal ? comes_first(left, right) : false;
  }
  if (left.offset_unknown() || right.offset_unknown()) {
    const auto outcome = truth(derive(expression(Source::Compare, relation, 64, left, right), Domain::between(0, 1)));
    // That is how a loop over an array of unknown length counts, such as the one of `new T[n]`.
    if (!outcome) std::get<op::Choose>(asked_->request).tests_count = asked_->in_loop;
    return outcome;
  }
  if (left.is(Value::Kind::Shared) && left.path() != 0 && right.path() != 0 && left.path() != right.path()) {
    const model::ObjectId origin = machine_.origin(left.id);
    if (const model::Object& object = model_.objects[origin]; object.kind == model::Object::Kind::Assumed) {
      const auto paths = {Value::of(left.path()), Value::of(right.path())};
      const int used = count_with(local_.keys, origin, paths);
      if (used > object.peers && !gap(kComparedObjects.gap(object.name).needing({.objects = used})))
        return std::nullopt;
      for (const Value& path : paths) add_use(local_.keys, origin, path);
    }
  }
  return model::holds(relation == Relation::Equal ? relation : Relation::Less, left.bits, right.bits, 64);
}

std::optional<bool> Interpreter::compare_unknowns(Relation relation, Value left, Value right, int width) {
  if (left == right) return relation == Relation::Equal;
  if (const auto same = relation == Relation::Equal ? are_one_key(left, right) : std::nullopt) return same;
  if (!split_if_very_few(left) || !split_if_very_few(right)) return std::nullopt;
  if (is_symbol(left) && is_symbol(right)) {
    const Domain& a = domain(left);
    const Domain& b = domain(right);
    if (relation == Relation::Equal && a.intersect(b).empty()) return false;
    if (relation == Relation::Less || (relation == Relation::LessUnsigned && a.low() >= 0 && b.low() >= 0)) {
      if (a.high() < b.low() || a.low() >= b.high()) return a.high() < b.low();
    }
  }
  if (relation == Relation::Equal && right < left) std::swap(left, right);
  return truth(derive(expression(Source::Compare, relation, width, left, right), Domain::between(0, 1)));
}

// Solves `length * factor + offset == constant` for `length`. That is the form of a position in a container of unknown
// length, so testing for its end becomes an exact test of the length. Division only finds every solution if the
// product cannot wrap, so the lengths for which it can are split off first, and left to a guess.
std::optional<std::pair<Value, Domain>> Interpreter::solve(Value position, std::int64_t constant) {
  for (;; position = symbol(position).expression.left) {
    const Symbol::Expression& made = symbol(position).expression;
    if (made.source != Source::Compute || made.width != 64 || !is_symbol(made.left) || !made.right.known() ||
        symbol(position).decided_at != 0)
      return std::nullopt;
    const std::int64_t other = made.right.bits;
    if (made.applies(Arithmetic::Add)) {
      constant = model::compute(Arithmetic::Subtract, constant, other, 64);
      continue;
    }
    if (!made.applies(Arithmetic::Multiply) || other >= -1) return std::nullopt;
    const Value length = made.left;
    const std::int64_t lowest = std::numeric_limits<std::int64_t>::max() / other;
    if (within(length, Domain::between(lowest, -lowest)) != true) return std::nullopt;
    return std::pair(length, constant % other == 0 ? Domain::only(constant / other) : Domain());
  }
}

std::optional<bool> Interpreter::compare(Relation relation, Value left, Value right, int width) {
  if (left.known() && right.known()) return model::holds(relation, left.bits, right.bits, width);
  if (!is_symbol(left) && !is_symbol(right)) return compare_pointers(relation, left, right);
  return relation == Relation::Equal && (has_text_parts(left) || has_text_parts(right))
             ? compare_texts(left, right)
             : compare_symbol(relation, left, right, width);
}

std::optional<bool> Interpreter::compare_symbol(Relation relation, const Value& left, const Value& right, int width) {
  if (!left.known() && !right.known()) return compare_unknowns(relation, left, right, width);

  const bool swapped = left.known();
  Value unknown = swapped ? right : left;
  std::int64_t constant = swapped ? left.bits : right.bits;
  if (const auto solved = relation == Relation::Equal ? solve(unknown, constant) : std::nullopt)
    return within(solved->first, solved->second);
  if (asked_) return std::nullopt;
  // A zero-extended value is compared at its own width, where narrowing it is exact.
  if (const model::Piece* part = extended_part(unknown)) {
    const int narrow_width = model::bits_in(part->size);
    if (narrow_width < width && constant >= 0 && constant >> narrow_width == 0) {
      unknown = part->value;
      width = narrow_width;
      constant = model::wrap(constant, width);
      if (relation == Relation::Less) relation = Relation::LessUnsigned;
    }
  }
  return within(unknown, Domain::satisfying(relation, constant, swapped, width));
}

bool Interpreter::execute_compare() {
  const auto& test = now().as<payload::Compare>();
  if (test.counter) widen_counter();
  if (!widen_tallies() || !list_cap_if_tested(get(0), get(1)) || !list_cap_if_tested(get(1), get(0))) return false;
  const std::optional<bool> outcome = compare(test.relation, get(0), get(1), now().width);
  return outcome && yield(Value::of(*outcome != test.negated ? 1 : 0));
}

bool Interpreter::execute_compare_reals() {
  Value left = get(0);
  Value right = get(1);
  if (!list_cap_if_used(left) || !list_cap_if_used(right) || !split_if_few(left) || !split_if_few(right)) return false;
  const int width = now().width;
  const model::RealOutcomes outcomes = now().as<payload::CompareReals>().outcomes;
  const std::optional<bool> outcome =
      left.known() && right.known()
          ? model::compare_reals(outcomes, left.bits, right.bits, width)
          : truth(derive(expression(Source::CompareReals, outcomes, width, left, right), Domain::between(0, 1)));
  return outcome && yield(Value::of(*outcome ? 1 : 0));
}

std::optional<Value> Interpreter::convert(Conversion conversion, Value value, int from, int to) {
  const bool resizes = conversion == Conversion::Truncate || conversion == Conversion::ZeroExtend ||
                       conversion == Conversion::SignExtend;
  if (conversion == Conversion::Truncate && to == 32 && !list_cap_if_cut(value)) return std::nullopt;
  if (is_symbol(value) && resizes) {
    const bool keeps = conversion == Conversion::Truncate     ? domain(value).fits(to)
                       : conversion == Conversion::ZeroExtend ? domain(value).low() >= 0
                                                              : from != 1;
    if (keeps) return value;
  }
  if (!value.known() && resizes && from % 8 == 0 && to % 8 == 0) {
    return from_bytes(to_bytes(value, from / 8).slice(0, std::min(from, to) / 8), to / 8);
  }
  if (is_symbol(value) && conversion == Conversion::Truncate && to == 1 && from > 8) {
    const Value byte = from_bytes(to_bytes(value, from / 8).slice(0, 1), 1);
    return convert(conversion, byte, 8, 1);
  }
  if (!split_if_few(value) || !shorten(value)) return std::nullopt;
  if (!value.known())
    return derive(expression(Source::Convert, conversion, to, value, Value::of(from)), Domain::of_width(to));
  value.bits = model::convert(conversion, value.bits, from, to);
  return value;
}

bool Interpreter::execute_index() {
  const Value index = raw(0);
  const std::int64_t length = now().as<payload::Index>().length;
  if (!is_symbol(index) || length > kMaxGuessedIndex) return yield(index);
  const Domain valid = domain(index).intersect(Domain::between(0, length - 1));
  if (valid.empty()) return yield(index);
  std::vector<std::int64_t> values = valid.values();
  if (model_.spec.scan_rules && std::ssize(values) > kIndicesInScan.limit) {
    if (!gap(kIndicesInScan.gap())) return false;
    values.erase(values.begin() + 2, values.end() - 1);
  } else if (valid != domain(index) && !gap(kInRange.gap())) {
    return false;
  }
  if (!domain(index).single()) {
    std::vector<Domain> options;
    for (const std::int64_t one : values) options.push_back(Domain::only(one));
    return choose(index, options);
  }
  const Symbol& chosen = symbol(index);
  const bool picked = chosen.guess() || !chosen.name || !model_.unknowns[*chosen.name].domain.few();
  return yield(simplified(index).as_picked(picked));
}

}  // namespace riffle::machine
