#include <algorithm>
#include <limits>

#include "interleave/machine/interpreter.hpp"
#include "interleave/model/approximation.hpp"

namespace riffle::machine {

using model::Bytes;
using model::Domain;
using model::Piece;
using model::Value;

namespace {

// Longer recipes are blurred, so that a loop over an unknown has finitely many states.
const model::Wider kBlurred{"Unknown values",
                            "It branches on a value that is more than {limit} steps of arithmetic from an unknown one, "
                            "or that counts the rounds of a loop with an unknown bound.",
                            4};

const Domain kManyRounds = Domain::between(Domain::kFew, std::numeric_limits<std::int64_t>::max());

// An unknown that was computed from a pointer stays known as such, when it is blurred and as an anchor's flag.
constexpr Value kSomePointer = Value::shared(0);
constexpr std::uint8_t kFromPointer = Value::kAnywhere;

Value symbol_value(std::size_t id) { return {.kind = Value::Kind::Symbol, .id = static_cast<std::uint32_t>(id)}; }

}  // namespace

Value Interpreter::settled(const Value& value) {
  return value.is(Value::Kind::Symbol) && domain(value).single() ? Value::of(domain(value).low()) : value;
}

Value Interpreter::fresh(const Domain& values) {
  local_.symbols.push_back({.domain = machine_.domains().intern(values)});
  return symbol_value(local_.symbols.size() - 1);
}

void Interpreter::roots(const Value& value, std::vector<Value>& out) {
  if (!value.is(Value::Kind::Symbol)) return;
  if (!symbol(value).guess()) {
    if (std::ranges::count(out, value) == 0) out.push_back(value);
    return;
  }
  const Symbol::Recipe& recipe = symbol(value).recipe;
  roots(recipe.left, out);
  roots(recipe.right, out);
  for (const Piece& part : recipe.parts.pieces()) roots(part.value, out);
}

Value Interpreter::derive(Symbol::Recipe recipe, const Domain& values) {
  const auto known = std::ranges::find(local_.symbols, recipe, &Symbol::recipe);
  if (known != local_.symbols.end() && recipe.source != Symbol::Source::Blurred) {
    return settled(symbol_value(known - local_.symbols.begin()));
  }
  const auto depth = [&](const Value& input) { return input.is(Value::Kind::Symbol) ? symbol(input).depth : 0; };
  int deepest = std::max(depth(recipe.left), depth(recipe.right));
  for (const Piece& part : recipe.parts.pieces()) deepest = std::max(deepest, depth(part.value));
  const Value made = fresh(values);
  symbol(made).recipe = std::move(recipe);
  if (!symbol(made).guess()) return settled(made);
  symbol(made).depth = deepest + 1;

  // A comparison is settled at once, and must be found again by the instruction that asked.
  const Symbol::Source source = symbol(made).recipe.source;
  if (deepest >= kBlurred.limit && (source == Symbol::Source::Compute || source == Symbol::Source::Convert)) {
    std::vector<Value> inputs;
    roots(made, inputs);
    if (comes_from_pointer(made)) inputs.insert(inputs.begin(), kSomePointer);
    const bool too_many = inputs.size() > 2;
    inputs.resize(2);
    symbol(made) = {.recipe = {.source = Symbol::Source::Blurred, .left = inputs[0], .right = inputs[1]},
                    .domain = machine_.domains().intern(Domain::of_width(symbol(made).recipe.width)),
                    .depth = 1,
                    .doubtful = too_many};
  }
  return settled(made);
}

// A choice is doubtful unless it is sure to agree with all earlier ones. Narrowing a free unknown is exact.
// One guess about it can be made to come true, and so can the same guess again, as a loop's exit is.
bool Interpreter::choose(const Value& unknown, const std::vector<Domain>& options) {
  Operation wanted = operation(Kind::Choose);
  const Symbol& chosen = symbol(unknown);
  std::vector<Value> inputs;
  roots(unknown, inputs);
  // With no free unknown behind it, it comes from an address, which has one value that riffle does not know.
  wanted.flag = chosen.doubtful || inputs.empty() || std::ranges::any_of(inputs, [&](const Value& input) {
                  const Symbol& root = symbol(input);
                  const bool decided_elsewhere = root.decided_at != 0 && root.decided_at != wanted.site + 1;
                  if (!chosen.guess()) return root.guessed && decided_elsewhere;
                  return root.doubtful || root.anchor >= 0 || (decided_elsewhere && chosen.decided_at == 0);
                });
  if (wanted.flag && chosen.recipe.source == Symbol::Source::Blurred) wanted.gap = kBlurred.gap();
  inputs.push_back(unknown);
  for (const Value& input : inputs) {
    if (const int name = symbol(input).name; name >= 0 && !model_.unknowns[name].doubt.empty())
      wanted.gap.message = model_.unknowns[name].doubt;
  }
  wanted.address = unknown;
  wanted.operand = exported(unknown);
  wanted.subject = chosen.name;
  wanted.tests_count = now().tests_count();
  wanted.variant = static_cast<std::uint8_t>(now().opcode);
  for (const Domain& option : options) wanted.options.push_back(machine_.domains().intern(option));
  asked_ = std::move(wanted);
  return false;
}

void Interpreter::narrow(const Value& unknown, model::DomainId left) {
  const std::uint32_t site = now().site + 1;
  symbol(unknown).domain = left;
  symbol(unknown).decided_at = site;
  if (now().tests_count() && !symbol(unknown).guess())
    symbol(unknown).bounds_loop = !domain(unknown).intersect(kManyRounds).empty();
  if (!symbol(unknown).guess()) return;
  std::vector<Value> inputs;
  roots(unknown, inputs);
  for (const Value& input : inputs) {
    symbol(input).decided_at = site;
    symbol(input).guessed = true;
  }
}

std::optional<bool> Interpreter::within(const Value& value, const Domain& values) {
  Domain inside = domain(value).intersect(values);
  Domain beyond = domain(value).without(values);
  if (inside.empty() || beyond.empty()) return beyond.empty();
  choose(value, {std::move(inside), std::move(beyond)});
  return std::nullopt;
}

std::optional<bool> Interpreter::truth(const Value& value) {
  if (!value.is(Value::Kind::Symbol)) return !value.known() || value.bits != 0;
  const std::optional<bool> zero = within(value, Domain::only(0));
  return zero ? std::optional(!*zero) : std::nullopt;
}

bool Interpreter::settle_if_few(Value& value) {
  value = settled(value);
  if (!value.is(Value::Kind::Symbol) || !domain(value).few()) return true;
  std::vector<Domain> options;
  for (const std::int64_t one : domain(value).values()) options.push_back(Domain::only(one));
  return choose(value, options);
}

Bytes Interpreter::spread(const Value& value, std::int64_t size) {
  if (!value.is(Value::Kind::Symbol)) return Bytes::of(value, size);
  const Symbol& unknown = symbol(value);
  if (unknown.recipe.source == Symbol::Source::Pack && unknown.decided_at == 0 && unknown.recipe.width >= 8 * size) {
    return unknown.recipe.parts.slice(0, size);
  }
  // The high bytes of a small value are known, so other fields can be packed beside it.
  while (size > 1 && domain(value).low() >= 0 && domain(value).fits(model::bits_in(size / 2))) size /= 2;
  return Bytes::of(value, size);
}

Value Interpreter::gather(Bytes bytes, std::int64_t size) {
  for (const Piece& piece : std::vector(bytes.pieces())) {
    const Value now_known = settled(piece.value);
    if (now_known == piece.value) continue;
    bytes.write(piece.offset, piece.size, Bytes::of(now_known, 8).slice(piece.from, piece.size));
  }
  if (const std::optional<Value> whole = bytes.whole(size)) return *whole;
  const Piece& first = bytes.pieces().front();
  if (bytes.pieces().size() == 1 && first.offset == 0 && first.from == 0 && first.value.is(Value::Kind::Symbol)) {
    const Domain& values = domain(first.value);
    if (values.fits(model::bits_in(first.size)) && (first.size == size || values.low() >= 0)) return first.value;
  }
  const int width = model::bits_in(size);
  const std::int64_t used = bytes.pieces().back().end();
  const Domain values = used < size ? Domain::between(0, (std::int64_t{1} << (8 * used)) - 1) : Domain::of_width(width);
  return derive({.source = Symbol::Source::Pack, .width = static_cast<std::uint8_t>(width), .parts = std::move(bytes)},
                values);
}

Bytes Interpreter::imported(Bytes bytes) {
  for (Piece& piece : bytes.pieces()) {
    const Value shared = piece.value;
    if (shared.is(Value::Kind::Unknown) && piece.size <= 8) {
      piece.value = fresh(Domain::of_width(model::bits_in(piece.size)));
      symbol(piece.value).doubtful = true;
    } else if (shared.is(Value::Kind::Anchor)) {
      const auto anchor = static_cast<std::int32_t>(shared.id);
      const auto known = std::ranges::find(local_.symbols, anchor, &Symbol::anchor);
      piece.value = symbol_value(known - local_.symbols.begin());
      if (known != local_.symbols.end()) continue;
      local_.symbols.push_back({.domain = static_cast<model::DomainId>(shared.bits),
                                .name = shared.tag - 1,
                                .anchor = anchor,
                                .doubtful = (shared.flags & Value::kDoubtful) != 0});
      if ((shared.flags & kFromPointer) != 0)
        local_.symbols.back().recipe = {.source = Symbol::Source::Blurred, .left = kSomePointer};
    }
  }
  return bytes;
}

bool Interpreter::anchor(const Value& unknown) {
  if (!settled(unknown).is(Value::Kind::Symbol) || symbol(unknown).anchor >= 0 || symbol(unknown).unshareable)
    return true;
  asked_ = operation(Kind::Anchor);
  asked_->address = unknown;
  asked_->subject = symbol(unknown).name;
  return false;
}

Value Interpreter::exported(const Value& value) {
  const Value known = settled(value);
  if (!known.is(Value::Kind::Symbol)) return known;
  const Symbol& unknown = symbol(value);
  if (unknown.anchor < 0) return Value::unknown();
  const bool doubtful = unknown.doubtful || unknown.guessed || unknown.guess();
  return {.kind = Value::Kind::Anchor,
          .flags = static_cast<std::uint8_t>((doubtful ? Value::kDoubtful : 0) |
                                             (comes_from_pointer(value) ? kFromPointer : 0)),
          .tag = static_cast<std::uint16_t>(unknown.name < 0xffff ? unknown.name + 1 : 0),
          .id = static_cast<std::uint32_t>(unknown.anchor),
          .bits = unknown.domain};
}

}  // namespace riffle::machine
