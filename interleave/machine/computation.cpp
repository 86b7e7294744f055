#include <algorithm>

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

// A loop with an unknown bound is followed exactly for this many rounds; then its counter is unknown too.
constexpr std::int64_t kExactRounds = 3;
constexpr std::int64_t kUnbounded = std::int64_t{1} << 30;
constexpr std::int64_t kMaxGuessedIndex = 64;

const model::Assumed kInRange{"Preconditions", "The unknown index here is within its array."};

bool is_symbol(const Value& value) { return value.is(Value::Kind::Symbol); }

const model::Assumed kAddressOrder{"Addresses", "Separate objects lie in memory in one fixed order."};

// Objects are aligned, so the low bits of an address are those of its offset. That is where tagged pointers keep flags.
std::optional<Value> with_low_bits(Arithmetic operation, Value pointer, Value mask) {
  constexpr std::int64_t kAlignment = 16;
  if (mask.pointer() && operation != Arithmetic::RemainderUnsigned) std::swap(pointer, mask);
  if (!pointer.pointer() || !mask.known() || (pointer.flags & Value::kAnywhere) != 0) return std::nullopt;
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

Symbol::Recipe recipe(Source source, auto variant, int width, const Value& left, const Value& right = {}) {
  return {source, static_cast<std::uint8_t>(variant), static_cast<std::uint8_t>(width), left, right, {}};
}

}  // namespace

std::optional<Value> Interpreter::offset(Value pointer, Value distance, bool backwards) {
  if (!settle_if_few(distance)) return std::nullopt;
  if (distance.known() && (pointer.flags & Value::kAnywhere) == 0) {
    pointer.bits = model::compute(backwards ? Arithmetic::Subtract : Arithmetic::Add, pointer.bits, distance.bits, 64);
    pointer.flags |= distance.flags;
  } else {
    pointer.flags |= Value::kAnywhere;
  }
  return pointer;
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
    out.write(up ? moved : 0, size - moved, spread(left, size).slice(up ? 0 : moved, size - moved));
    return gather(out, size);
  }
  if (operation != Arithmetic::And && operation != Arithmetic::Or) return std::nullopt;
  const Bytes lefts = spread(left, size);
  const Bytes rights = spread(right, size);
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
  return gather(out, size);
}

Domain Interpreter::range(Arithmetic operation, const Value& left, const Value& right, int width) {
  const Domain all = Domain::of_width(width);
  if (!right.known() || !is_symbol(left)) return all;
  const Domain& input = domain(left);
  if (operation == Arithmetic::And && right.bits > 0) {
    return (right.bits & (right.bits - 1)) == 0 ? Domain::of_values({0, right.bits}) : Domain::between(0, right.bits);
  }
  if ((operation == Arithmetic::RemainderUnsigned || operation == Arithmetic::Remainder) && right.bits > 0) {
    const bool negative = operation == Arithmetic::Remainder && input.low() < 0;
    return Domain::between(negative ? 1 - right.bits : 0, right.bits - 1);
  }
  const bool monotone = operation == Arithmetic::Add || operation == Arithmetic::Subtract ||
                        operation == Arithmetic::Multiply || operation == Arithmetic::Divide;
  if (!monotone || !input.fits(32) || model::wrap(right.bits, 32) != right.bits) return all;
  const auto [low, high] = std::minmax({model::compute(operation, input.low(), right.bits, 64),
                                        model::compute(operation, input.high(), right.bits, 64)});
  return Domain::between(low, high).fits(width) ? Domain::between(low, high) : all;
}

std::optional<Value> Interpreter::compute(Arithmetic operation, Value left, Value right, int width) {
  if (operation == Arithmetic::Exchange) return right;
  if (left.known() && right.known()) {
    Value result = Value::of(model::compute(operation, left.bits, right.bits, width));
    result.flags = left.flags | right.flags;
    result.tag = operation == Arithmetic::Add ? left.tag : 0;
    return result;
  }
  if (operation == Arithmetic::Add && right.pointer()) std::swap(left, right);
  if (left.pointer() && !right.pointer() && (operation == Arithmetic::Add || operation == Arithmetic::Subtract)) {
    return offset(left, right, operation == Arithmetic::Subtract);
  }
  if (operation == Arithmetic::Subtract && left.pointer() && left.kind == right.kind && left.id == right.id &&
      ((left.flags | right.flags) & Value::kAnywhere) == 0) {
    return Value::of(left.bits - right.bits);
  }
  if (const std::optional<Value> masked = width == 64 ? with_low_bits(operation, left, right) : std::nullopt)
    return masked;
  // A pointer to member tells a function from an index by the lowest bit.
  if (operation == Arithmetic::And && left.is(Value::Kind::Code) && right == Value::of(1)) return Value::of(0);
  if (right == Value::of(0) && (operation == Arithmetic::Add || operation == Arithmetic::Subtract)) return left;
  if (const std::optional<Value> packed = bytewise(operation, left, right, width)) return packed;
  if (!settle_if_few(left) || !settle_if_few(right)) return std::nullopt;
  return derive(recipe(Source::Compute, operation, width, left, right), range(operation, left, right, width));
}

bool Interpreter::execute_compute() {
  const auto operation = static_cast<Arithmetic>(now().variant);
  const Value right = get(1);
  if (model::divides(operation) && right.known() && right.bits == 0) return fail("division by zero");
  return yield(compute(operation, get(0), right, now().width));
}

// The order must last, though private objects are renumbered and may become shared. Where they were made does.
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
  if (((left.flags | right.flags) & Value::kAnywhere) != 0) {
    const auto outcome = truth(derive(recipe(Source::Compare, relation, 64, left, right), Domain::between(0, 1)));
    // That is how a loop over an array of unknown length counts, such as the one of `new T[n]`.
    if (!outcome) asked_->tests_count = asked_->in_loop;
    return outcome;
  }
  if (left.is(Value::Kind::Shared) && left.tag != 0 && right.tag != 0 && left.tag != right.tag) {
    const model::Object& object = model_.objects[machine_.origin(left.id)];
    if (object.kind == model::Object::Kind::Assumed &&
        !gap(model::Reason::SeveralObjects,
             "This compares two pointers to " + object.name + ", of which only one is modelled. Give their number " +
                 "with .objects<N>() or riffle::objects.",
             false)) {
      return std::nullopt;
    }
  }
  return model::holds(relation == Relation::Equal ? relation : Relation::Less, left.bits, right.bits, 64);
}

std::optional<bool> Interpreter::compare_unknowns(Relation relation, Value left, Value right, int width) {
  if (left == right) return relation == Relation::Equal;
  if (!settle_if_few(left) || !settle_if_few(right)) return std::nullopt;
  if (is_symbol(left) && is_symbol(right)) {
    const Domain& a = domain(left);
    const Domain& b = domain(right);
    if (relation == Relation::Equal && a.intersect(b).empty()) return false;
    if (relation == Relation::Less || (relation == Relation::LessUnsigned && a.low() >= 0 && b.low() >= 0)) {
      if (a.high() < b.low() || a.low() >= b.high()) return a.high() < b.low();
    }
  }
  if (relation == Relation::Equal && right < left) std::swap(left, right);
  return truth(derive(recipe(Source::Compare, relation, width, left, right), Domain::between(0, 1)));
}

// A position in a container of unknown length is a multiple of that length and a constant. To ask whether it is at the
// end is to ask for the length, which takes no guess. A large factor is a hash's, whose product wraps.
std::optional<std::pair<Value, Domain>> Interpreter::solve(Value position, std::int64_t constant) {
  for (;; position = symbol(position).recipe.left) {
    const Symbol::Recipe& made = symbol(position).recipe;
    if (made.source != Source::Compute || made.width != 64 || !is_symbol(made.left) || !made.right.known() ||
        symbol(position).decided_at != 0)
      return std::nullopt;
    const std::int64_t other = made.right.bits;
    if (made.variant == static_cast<int>(Arithmetic::Add)) {
      constant = model::compute(Arithmetic::Subtract, constant, other, 64);
      continue;
    }
    if (made.variant != static_cast<int>(Arithmetic::Multiply) || other >= -1) return std::nullopt;
    if (model::wrap(other, 32) != other) return std::nullopt;
    return std::pair(made.left, constant % other == 0 ? Domain::only(constant / other) : Domain());
  }
}

std::optional<bool> Interpreter::compare(Relation relation, Value left, Value right, int width) {
  if (left.known() && right.known()) return model::holds(relation, left.bits, right.bits, width);
  if (!is_symbol(left) && !is_symbol(right)) return compare_pointers(relation, left, right);
  if (!left.known() && !right.known()) return compare_unknowns(relation, left, right, width);

  const bool swapped = left.known();
  Value unknown = swapped ? right : left;
  std::int64_t constant = swapped ? left.bits : right.bits;
  if (const auto solved = relation == Relation::Equal ? solve(unknown, constant) : std::nullopt)
    return within(solved->first, solved->second);
  // A widened unsigned value is compared at its own width, where narrowing it is exact.
  const auto& parts = symbol(unknown).recipe.parts.pieces();
  if (parts.size() == 1 && parts[0].offset == 0 && parts[0].from == 0 && is_symbol(parts[0].value)) {
    const int narrow_width = model::bits_in(parts[0].size);
    if (narrow_width < width && constant >= 0 && constant >> narrow_width == 0 &&
        domain(parts[0].value).fits(narrow_width)) {
      unknown = parts[0].value;
      width = narrow_width;
      constant = model::wrap(constant, width);
      if (relation == Relation::Less) relation = Relation::LessUnsigned;
    }
  }
  return within(unknown, Domain::satisfying(relation, constant, swapped, width));
}

void Interpreter::widen_counter() {
  const auto counter = static_cast<model::Operand>(now().immediate);
  const std::size_t side = get(0).known() ? 0 : 1;
  const Value count = get(side);
  const Value bound = get(1 - side);
  if (!count.known() || count.bits < kExactRounds || now().operands[side] < 0 || !is_symbol(bound)) return;
  if (!frame().registers[counter].known() && counter != now().operands[side]) return;
  if (domain(bound).high() < kUnbounded) return;
  const Value blurred = derive(recipe(Source::Blurred, 0, now().width, bound), Domain::of_width(now().width));
  frame().registers[counter] = frame().registers[now().operands[side]] = blurred;
}

// A count of the rounds of such a loop is only known to have reached where it has.
void Interpreter::widen_tallies() {
  const auto unbounded = [&](const Value& side) { return is_symbol(side) && !domain(side).few(); };
  if (now().operands.size() == 2 || (!unbounded(get(0)) && !unbounded(get(1)))) return;
  const Domain many = Domain::between(kExactRounds, kUnbounded);
  for (std::size_t index = 2; index < now().operands.size(); ++index) {
    const Value tally = get(index);
    const bool grown = tally.known() ? tally.bits >= kExactRounds
                                     : is_symbol(tally) && symbol(tally).guess() && domain(tally).low() >= kExactRounds;
    if (!grown || now().operands[index] < 0) continue;
    const Value widened = fresh(many);
    symbol(widened).doubtful = true;
    frame().registers[now().operands[index]] = widened;
  }
}

bool Interpreter::execute_compare() {
  if (now().immediate >= 0) widen_counter();
  widen_tallies();
  const std::optional<bool> outcome = compare(static_cast<Relation>(now().variant), get(0), get(1), now().width);
  return outcome && yield(Value::of(*outcome != now().flag ? 1 : 0));
}

bool Interpreter::execute_compare_reals() {
  Value left = get(0);
  Value right = get(1);
  if (!settle_if_few(left) || !settle_if_few(right)) return false;
  const int width = now().width;
  const std::optional<bool> outcome =
      left.known() && right.known()
          ? model::compare_reals(now().variant, left.bits, right.bits, width)
          : truth(derive(recipe(Source::CompareReals, now().variant, width, left, right), Domain::between(0, 1)));
  return outcome && yield(Value::of(*outcome ? 1 : 0));
}

std::optional<Value> Interpreter::convert(Conversion conversion, Value value, int from, int to) {
  const bool resizes = conversion <= Conversion::SignExtend;
  if (is_symbol(value) && resizes) {
    const bool keeps = conversion == Conversion::Truncate     ? domain(value).fits(to)
                       : conversion == Conversion::ZeroExtend ? domain(value).low() >= 0
                                                              : from != 1;
    if (keeps) return value;
  }
  if (!value.known() && resizes && from % 8 == 0 && to % 8 == 0) {
    return gather(spread(value, from / 8).slice(0, std::min(from, to) / 8), to / 8);
  }
  if (is_symbol(value) && conversion == Conversion::Truncate && to == 1 && from > 8) {
    const Value byte = gather(spread(value, from / 8).slice(0, 1), 1);
    return convert(conversion, byte, 8, 1);
  }
  if (!settle_if_few(value)) return std::nullopt;
  if (!value.known()) return derive(recipe(Source::Convert, conversion, to, value), Domain::of_width(to));
  value.bits = model::convert(conversion, value.bits, from, to);
  return value;
}

bool Interpreter::execute_index() {
  Value index = raw(0);
  const std::int64_t length = now().immediate;
  if (!is_symbol(index) || length > kMaxGuessedIndex) return yield(index);
  const Domain valid = domain(index).intersect(Domain::between(0, length - 1));
  if (valid.empty()) return yield(index);
  if (valid != domain(index) && !gap(kInRange.gap())) return false;
  if (!domain(index).single()) {
    std::vector<Domain> options;
    for (const std::int64_t one : valid.values()) options.push_back(Domain::only(one));
    return choose(index, options);
  }
  const Symbol& chosen = symbol(index);
  const bool picked = chosen.guess() || chosen.name < 0 || !model_.unknowns[chosen.name].domain.few();
  index = settled(index);
  index.flags = picked ? Value::kPicked : 0;
  return yield(index);
}

}  // namespace riffle::machine
