// What gives a loop finitely many states where unknown values decide when it ends.
#include <algorithm>

#include "interleave/machine/interpreter.hpp"

namespace riffle::machine {

using model::Arithmetic;
using model::Domain;
using model::Value;
using Source = Symbol::Source;

namespace {

// A loop with an unknown bound is followed exactly for this many rounds; then its counter is unknown too.
constexpr std::int64_t kExactRounds = 3;
constexpr int kBoundedWidth = 31;
constexpr std::int64_t kUnbounded = std::int64_t{1} << (kBoundedWidth - 1);
// The same for its other accumulators. The solver can tell when a loop over the digits or bits of a word ends.
constexpr std::int64_t kRoundsWithIntervals = 8;
constexpr std::int64_t kRoundsWithSolver = 64;

const model::Assumed kRoundsInScan{"Scans",
                                   "Where unknown values decide it, this loop goes round at most {limit} times.", 2};

bool is_symbol(const Value& value) { return value.is(Value::Kind::Symbol); }

}  // namespace

// Tells the liveness check about a counted loop, which must end. While its counter is known no state repeats, so only
// the start and the iterations with an unknown counter need to be told.
bool Interpreter::round() {
  if (now().operands.size() > 1) return widen_accumulators();
  const auto& [loop, first] = now().as<payload::Round>();
  const bool exact = !get(0).symbolic() && !get(0).offset_unknown();
  if (local_.handler < 0 || (exact && !first)) return next();
  return ask(op::Round{loop, first}) && next();
}

bool Interpreter::count_exit_test() {
  if (!model_.spec.scan_rules) {
    // A small unknown that is tested in round after round runs out of values by itself.
    const auto is_endless = [&](const Value& side) {
      return is_symbol(side) &&
             !(domain(side).fits(kBoundedWidth) && (symbol(side).decided_at != 0 || symbol(side).anchor));
    };
    const bool counts = local_.handler != Local::kCallable && (is_endless(get(1)) || is_endless(get(2)));
    return yield(counts ? Value::of(1) : get(0));
  }
  const auto is_unknown = [](const Value& side) { return side.symbolic() || side.offset_unknown(); };
  const std::int64_t count = get(0).bits + (is_unknown(get(1)) || is_unknown(get(2)) ? 1 : 0);
  if (count <= kRoundsInScan.limit + 1) return yield(Value::of(count));
  return abandon(kRoundsInScan.gap_at(model_.sites[here().at].at, model::kEverything));
}

// Widening (Cousot and Cousot, 1977) for a loop that counts up to an unknown bound. After a few exact iterations the
// counter becomes an unknown that stands for all later values, so the loop has finitely many states. That only adds
// runs.
void Interpreter::widen_counter() {
  const model::Operand counter = *now().as<payload::Compare>().counter;
  // A counter that starts from an unknown would have a new term in each round.
  if (Value& start = frame().registers[counter]; machine_.exact() && is_symbol(start) && !symbol(start).doubtful &&
                                                 symbol(start).depth > kExactRounds &&
                                                 local_.handler != Local::kCallable) {
    start = fresh(Domain::of_width(now().width));
    symbol(start).doubtful = symbol(start).unshareable = true;
  }
  const std::size_t side = get(0).known() ? 0 : 1;
  const Value count = get(side);
  Value bound = get(1 - side);
  if (!count.known() || count.bits < kExactRounds || now().operands[side] < 0 || !is_symbol(bound)) return;
  if (!frame().registers[counter].known() && counter != now().operands[side]) return;
  if (const model::Piece* narrower = extended_part(bound)) bound = narrower->value;
  if (domain(bound).fits(kBoundedWidth)) return;
  const Domain any = Domain::of_width(now().width);
  const Value widened = derive({.source = Source::Widened, .left = bound}, any);
  // A bound that cannot stop the loop in every later round, or that another loop has counted up to, may disagree.
  if (symbol(bound).guessed || !Domain::between(count.bits, kUnbounded).without(domain(bound)).empty())
    symbol(widened).doubtful = true;
  frame().registers[counter] = frame().registers[now().operands[side]] = widened;
}

// Widens the other counters that rise in such a loop: past the exact iterations, each is any value that it can still
// reach. Each has four operands: itself, its width, the most that it gets to or 0 if it wraps, and whether only an
// overflow stops it there.
bool Interpreter::widen_tallies() {
  const auto unbounded = [&](const Value& side) { return is_symbol(side) && !domain(side).few(); };
  if (now().operands.size() == 2 || (!unbounded(get(0)) && !unbounded(get(1)))) return true;
  for (std::size_t index = 2; index < now().operands.size(); index += 4) {
    const auto width = static_cast<int>(get(index + 1).bits);
    const auto most = static_cast<std::uint64_t>(get(index + 2).bits);
    const Domain many =
        most >= kExactRounds ? Domain::between_unsigned(kExactRounds, most, width) : Domain::of_width(width);
    // Intervals let a sum wrap, so it is what the last round began with that tells whether it has grown.
    Value before = get(index);
    while (is_symbol(before) && symbol(before).expression.applies(Arithmetic::Add) &&
           symbol(before).expression.right.known())
      before = symbol(before).expression.left;
    const Value tally = get(index);
    const bool was_widened = is_symbol(before) && symbol(before).doubtful && domain(before).without(many).empty();
    const bool grown = tally.known() ? tally.bits >= kExactRounds
                                     : is_symbol(tally) && symbol(tally).guess() &&
                                           (was_widened || domain(tally).low() >= kExactRounds);
    if (!grown || now().operands[index] < 0) continue;
    if (get(index + 3).bits != 0 && !gap(kNoOverflow.gap())) return false;
    const Value widened = fresh(many);
    symbol(widened).doubtful = true;
    frame().registers[now().operands[index]] = widened;
  }
  return true;
}

// Widens the known numbers that a loop keeps changing while unknown values decide whether it goes on. After the first
// come two operands: whether an ExitTest has met such a value in this round, and how many such rounds there have been.
// Then each accumulator has four: itself, its value a round ago, its width, and the sign of all its steps or 0.
bool Interpreter::widen_accumulators() {
  const auto set = [&](std::size_t operand, const Value& value) { frame().registers[now().operands[operand]] = value; };
  const auto is_widened = [&](const Value& value) {
    return is_symbol(value) && symbol(value).expression == Symbol::Expression{.source = Source::Widened};
  };
  std::int64_t rounds = 0;
  bool counts = false;
  std::vector<std::size_t> widened;
  const std::int64_t limit = machine_.exact() ? kRoundsWithSolver : kRoundsWithIntervals;
  for (std::size_t index = 3; index < now().operands.size(); index += 4) {
    if (get(index).known()) rounds = get(2).bits;
    if (get(index).same(get(index + 1))) continue;
    const bool is_open = get(index).known() && get(1).bits != 0;
    counts = counts || is_open;
    // Intervals would let one that is widened already wrap around in the next round.
    if ((is_open && rounds == limit) || (!get(index).known() && is_widened(get(index + 1)))) widened.push_back(index);
  }
  const auto is_monotone = [&](std::size_t index) { return get(index + 3).bits != 0; };
  if (std::ranges::any_of(widened, is_monotone) && !gap(kNoOverflow.gap())) return false;
  for (const std::size_t index : widened) {
    const auto width = static_cast<int>(get(index + 2).bits);
    const std::int64_t sign = get(index + 3).bits;
    const Domain any = Domain::of_width(width);
    const Domain reached = values_of(get(get(index).known() ? index : index + 1), width);
    set(index, derive({.source = Source::Widened},
                      Domain::between((sign > 0 ? reached : any).low(), (sign < 0 ? reached : any).high())));
  }
  set(1, Value::of(0));
  set(2, Value::of(std::min(counts ? rounds + 1 : rounds, limit)));
  return next();
}

// A free bound can be met after any number of rounds, so it takes no solver to tell that the test can go each way.
bool Interpreter::tests_free_bound(const Value& test) {
  const Symbol::Expression& asked = symbol(test).expression;
  const auto counts_to = [&](Value count, Value bound) {
    if (const model::Piece* narrower = is_symbol(bound) ? extended_part(bound) : nullptr) bound = narrower->value;
    while (is_symbol(count) && symbol(count).expression.source == Source::Compute &&
           symbol(count).expression.right.known())
      count = symbol(count).expression.left;
    return is_symbol(count) && is_symbol(bound) && !symbol(bound).guess() && !symbol(count).doubtful &&
           symbol(count).expression.source == Source::Widened && symbol(count).expression.left == bound;
  };
  return now().tests_count() && asked.source == Source::Compare &&
         (counts_to(asked.left, asked.right) || counts_to(asked.right, asked.left));
}

}  // namespace riffle::machine
