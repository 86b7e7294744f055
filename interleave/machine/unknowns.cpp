// Each symbol has a set of possible values, and a branch on it splits that set. This is exact for a free choice that is
// compared with constants. Any other test is a guess, unless the symbol has a term for the solver (formulas.cpp): both
// outcomes are explored, which can only add runs, and a run whose guesses may contradict each other is marked doubtful.
#include <algorithm>
#include <limits>

#include "interleave/machine/interpreter.hpp"
#include "interleave/model/approximation.hpp"
#include "interleave/model/ranged_unknown.hpp"

namespace riffle::machine {

using model::Bytes;
using model::Domain;
using model::Piece;
using model::Value;

namespace {

const Domain kManyRounds = Domain::between(Domain::kFew, std::numeric_limits<std::int64_t>::max());

}  // namespace

Value Interpreter::simplified(const Value& value) {
  return value.is(Value::Kind::Symbol) && domain(value).single() ? Value::of(domain(value).low()) : value;
}

Domain Interpreter::values_of(const Value& value, int width) {
  return value.known()                   ? Domain::only(value.bits)
         : value.is(Value::Kind::Symbol) ? domain(value)
                                         : Domain::of_width(width);
}

bool Interpreter::execute_unknown() {
  const model::UnknownId name = now().as<payload::Unknown>().unknown;
  if (model_.unknowns[name].clock && machine_.exact()) return execute_clock();
  if (model_.checks_outcomes() && !model_.unknowns[name].domain.single()) {
    const Answer* drawn = ask(op::Draw{name});
    if (!drawn || drawn->number != 0) return drawn && yield(from_bytes(imported(drawn->data), 8));
  }
  const Value unknown = fresh(model_.unknowns[name].domain);
  symbol(unknown).name = name;
  symbol(unknown).doubtful = !model_.unknowns[name].doubt.empty();
  return yield(unknown);
}

Value Interpreter::fresh(const Domain& values) {
  local_.symbols.push_back({.domain = machine_.domains().intern(values)});
  return Value::symbol(local_.symbols.size() - 1);
}

void Interpreter::roots(const Value& value, std::vector<Value>& out) {
  if (!value.is(Value::Kind::Symbol)) return;
  if (!symbol(value).guess()) {
    if (std::ranges::count(out, value) == 0) out.push_back(value);
    return;
  }
  const Symbol::Expression& expression = symbol(value).expression;
  roots(expression.left, out);
  roots(expression.right, out);
  for (const Piece& part : expression.parts.pieces()) roots(part.value, out);
}

const Piece* Interpreter::extended_part(const Value& value) {
  const Symbol::Expression& made = symbol(value).expression;
  if (made.parts.pieces().size() != 1) return nullptr;
  const Piece& part = made.parts.pieces()[0];
  const int width = model::bits_in(part.size);
  const bool extends = part.offset == 0 && part.from == 0 && width < made.width;
  return extends && part.value.is(Value::Kind::Symbol) && domain(part.value).fits(width) ? &part : nullptr;
}

Value Interpreter::derive(Symbol::Expression expression, const Domain& values) {
  const auto known = std::ranges::find(local_.symbols, expression, &Symbol::expression);
  if (known != local_.symbols.end() && expression.source != Symbol::Source::Widened) {
    return simplified(Value::symbol(known - local_.symbols.begin()));
  }
  const auto depth = [&](const Value& input) { return input.is(Value::Kind::Symbol) ? symbol(input).depth : 0; };
  int deepest = std::max(depth(expression.left), depth(expression.right));
  for (const Piece& part : expression.parts.pieces()) deepest = std::max(deepest, depth(part.value));
  const Value made = fresh(values);
  symbol(made).expression = std::move(expression);
  if (!symbol(made).guess()) return simplified(made);
  symbol(made).depth = deepest + 1;

  // Comparisons are not widened: the instruction that splits on one runs again, and must find the same symbol.
  const Symbol::Source source = symbol(made).expression.source;
  if (deepest >= Symbol::kMaxDepth && (source == Symbol::Source::Compute || source == Symbol::Source::Convert)) {
    std::vector<Value> inputs;
    roots(made, inputs);
    if (comes_from_pointer(made)) inputs.insert(inputs.begin(), kSomePointer);
    const bool too_many = inputs.size() > 2;
    inputs.resize(2);
    symbol(made) = {.expression = {.source = Symbol::Source::Widened, .left = inputs[0], .right = inputs[1]},
                    .domain = machine_.domains().intern(Domain::of_width(symbol(made).expression.width)),
                    .depth = 1,
                    .doubtful = too_many};
  }
  return simplified(made);
}

// Asks for a case split, which is doubtful unless some input agrees with it and all earlier ones. Narrowing a free
// symbol is exact. One guess about a free symbol is taken to be satisfiable, and so is the same guess at the same site
// again, as at a loop's exit. Guesses at two sites may contradict each other.
bool Interpreter::choose(const Value& unknown, const std::vector<Domain>& options) {
  const bool tests_key = tells_of_used_key(unknown);
  if (!express(unknown) || (tests_key && machine_.exact() && !allow_keys_to_part())) return false;
  op::Choose wanted{.symbol = unknown, .name = symbol(unknown).name, .tests_count = now().tests_count()};
  const Symbol& chosen = symbol(unknown);
  std::vector<Value> inputs;
  roots(unknown, inputs);
  // With no free unknown behind it, it comes from an address, which has one value that riffle does not know.
  wanted.doubtful = chosen.doubtful || inputs.empty() || std::ranges::any_of(inputs, [&](const Value& input) {
                      const Symbol& root = symbol(input);
                      const bool decided_elsewhere = root.decided_at != 0 && root.decided_at != now().site + 1;
                      if (!chosen.guess()) return root.guessed && decided_elsewhere;
                      return root.doubtful || root.anchor || (decided_elsewhere && chosen.decided_at == 0);
                    });
  if (machine_.exact()) {
    wanted.doubtful = chosen.doubtful || (chosen.guess() && !chosen.anchor);
  } else {
    // Only its term ties the size of a text to that of an equal one.
    const Value& text = chosen.expression.left;
    const bool tests_size = chosen.expression.applies(model::Combination::Size) && text.is(Value::Kind::Symbol) &&
                            (symbol(text).anchor || symbol(text).guessed);
    wanted.guesses = (chosen.guess() && (wanted.doubtful || !tests_free_bound(unknown))) || tests_key || tests_size ||
                     chosen.expression.applies(model::Combination::Hash) ||
                     (chosen.name && model_.unknowns[*chosen.name].clock);
  }
  if (wanted.doubtful && chosen.expression.source == Symbol::Source::Widened) wanted.why_wider = kWidened.sentence();
  inputs.push_back(unknown);
  for (const Value& input : inputs) {
    if (const auto name = symbol(input).name; name && !model_.unknowns[*name].doubt.empty())
      wanted.why_wider = model_.unknowns[*name].doubt;
  }
  if (chosen.anchor) wanted.anchor = anchor_of(unknown);
  if (now().opcode == model::Opcode::Key) wanted.topic = op::Choose::Topic::Key;
  if (now().opcode == model::Opcode::Land) wanted.topic = op::Choose::Topic::CatchClause;
  for (const Domain& option : options) wanted.options.push_back(machine_.domains().intern(option));
  return stop_at(std::move(wanted));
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

bool Interpreter::split_if_few(Value& value) {
  value = simplified(value);
  if (!value.is(Value::Kind::Symbol) || !domain(value).few()) return true;
  std::vector<Domain> options;
  for (const std::int64_t one : domain(value).values()) options.push_back(Domain::only(one));
  return choose(value, options);
}

bool Interpreter::split_if_very_few(Value& value) {
  value = simplified(value);
  if (!value.is(Value::Kind::Symbol)) return true;
  const std::optional<model::UnknownId> name = symbol(value).name;
  const bool is_label = name && model_.unknowns[*name].type.is_label();
  return (!is_label && !domain(value).few(Domain::kVeryFew)) || split_if_few(value);
}

bool Interpreter::split_if_listed(Value& value) {
  const std::optional<model::UnknownId> name = value.is(Value::Kind::Symbol) ? symbol(value).name : std::nullopt;
  return !name || model_.unknowns[*name].argument_of < 0 || split_if_few(value);
}

Bytes Interpreter::to_bytes(const Value& value, std::int64_t size) {
  if (!value.is(Value::Kind::Symbol)) return Bytes::of(value, size);
  const Symbol& unknown = symbol(value);
  if (unknown.expression.source == Symbol::Source::Pack && unknown.decided_at == 0 &&
      unknown.expression.width >= 8 * size) {
    return unknown.expression.parts.slice(0, size);
  }
  // The high bytes of a small value are known, so other fields can be packed beside it.
  while (size > 1 && domain(value).low() >= 0 && domain(value).fits(model::bits_in(size / 2))) size /= 2;
  return Bytes::of(value, size);
}

Value Interpreter::from_bytes(Bytes bytes, std::int64_t size) {
  for (const Piece& piece : std::vector(bytes.pieces())) {
    const Value now_known = simplified(piece.value);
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
      const int width = model::bits_in(piece.size);
      const bool whole =
          model::range_of(shared) && piece.from == 0 && machine_.domains()[*model::range_of(shared)].fits(width);
      piece.value = fresh(whole ? machine_.domains()[*model::range_of(shared)] : Domain::of_width(width));
      piece.from = 0;
      symbol(piece.value).doubtful = true;
    } else if (shared.is(Value::Kind::Anchor)) {
      const model::Anchor anchor = shared.as_anchor();
      const auto known = std::ranges::find(local_.symbols, std::optional(anchor.term), &Symbol::anchor);
      piece.value = Value::symbol(known - local_.symbols.begin());
      if (known != local_.symbols.end()) continue;
      local_.symbols.push_back(
          {.domain = anchor.domain, .name = anchor.name, .anchor = anchor.term, .doubtful = anchor.doubtful});
      if (anchor.from_pointer)
        local_.symbols.back().expression = {.source = Symbol::Source::Widened, .left = kSomePointer};
    }
  }
  return bytes;
}

bool Interpreter::anchor(const Value& unknown) {
  const bool stores =
      now().as_if<payload::Write>() || now().as_if<payload::Update>() || now().as_if<payload::CompareExchange>();
  if ((stores && !list_cap_if_used(unknown)) || !express(unknown)) return false;
  if (!simplified(unknown).is(Value::Kind::Symbol) || symbol(unknown).anchor || symbol(unknown).unshareable)
    return true;
  const Symbol& own = symbol(unknown);
  // The size of a text may be anything if the text may.
  const Value& text = own.expression.left;
  const auto origin =
      own.expression.applies(model::Combination::Size) && text.is(Value::Kind::Symbol) ? symbol(text).name : own.name;
  return stop_at(op::Share{unknown, own.name, own.domain,
                           origin ? model_.unknowns[*origin].provenance : model::Provenance::Outside,
                           own.doubtful || own.guess()});
}

model::Anchor Interpreter::anchor_of(const Value& unknown) {
  const Symbol& own = symbol(unknown);
  return {.term = *own.anchor,
          .domain = own.domain,
          .name = own.name,
          .doubtful = own.doubtful || (!machine_.exact() && (own.guessed || own.guess())),
          .from_pointer = comes_from_pointer(unknown)};
}

Value Interpreter::exported(const Value& value) {
  const Value known = simplified(value);
  if (!known.is(Value::Kind::Symbol)) return known;
  const Symbol& unknown = symbol(value);
  if (unknown.anchor) return Value::of(anchor_of(value));
  // A computed value loses its range, which a loop could otherwise shift without end.
  return unknown.guess() ? Value::unknown() : model::unknown_among(unknown.domain);
}

}  // namespace riffle::machine
