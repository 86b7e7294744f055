#include "interleave/temporal/terms.hpp"

#include <algorithm>
#include <array>

namespace riffle::temporal {

using Op = spec::Formula::Op;

Terms::Terms() {
  terms_.intern({Kind::True});
  terms_.intern({Kind::False});
}

// Each rule is written for And and Until, and holds for Or and Release with true and false exchanged.
TermId Terms::junction(Kind kind, TermId left, TermId right) {
  const TermId neutral = kind == Kind::And ? kTrue : kFalse;
  const TermId absorbing = kind == Kind::And ? kFalse : kTrue;
  if (left > right) std::swap(left, right);
  if (left == absorbing || right == absorbing) return absorbing;
  if (left == neutral || left == right) return right;
  const Term one = terms_[left];
  const Term other = terms_[right];
  if (is(left, Kind::Holds, other.left) && other.kind == Kind::Fails) return absorbing;
  if (one.kind == Kind::Next && other.kind == Kind::Next) return next(junction(kind, one.left, other.left));
  // (a R b) && (a R c) is a R (b && c), and (a U c) && (b U c) is (a && b) U c.
  const Kind spreading = kind == Kind::And ? Kind::Release : Kind::Until;
  if (one.kind == other.kind && one.is_until_or_release()) {
    if (one.kind == spreading && one.left == other.left)
      return temporal(one.kind, one.left, junction(kind, one.right, other.right));
    if (one.kind != spreading && one.right == other.right)
      return temporal(one.kind, junction(kind, one.left, other.left), one.right);
  }
  return terms_.intern({kind, left, right});
}

TermId Terms::temporal(Kind kind, TermId left, TermId right) {
  const TermId never_waits = kind == Kind::Until ? kFalse : kTrue;
  if (right <= kFalse || left == never_waits || left == right || is(right, kind, left) || ignores_prefixes(right))
    return right;
  return terms_.intern({kind, left, right});
}

TermId Terms::next(TermId operand) {
  return operand <= kFalse || ignores_prefixes(operand) ? operand : terms_.intern({Kind::Next, operand});
}

// `[] <> a` and `<> [] a` are true at every position of a word or at none.
bool Terms::ignores_prefixes(TermId id) const {
  return (is(id, Kind::Release, kFalse) && is(terms_[id].right, Kind::Until, kTrue)) ||
         (is(id, Kind::Until, kTrue) && is(terms_[id].right, Kind::Release, kFalse));
}

std::pair<TermId, TermId> Terms::translate(const spec::Formula& formula, const Alphabet& alphabet) {
  const auto operand = [&](std::size_t index) {
    return index < formula.operands.size() ? translate(formula.operands[index], alphabet) : std::pair(kTrue, kFalse);
  };
  const auto [a, not_a] = operand(0);
  const auto [b, not_b] = operand(1);
  const auto both = [&](TermId left, TermId right) { return junction(Kind::And, left, right); };
  const auto either = [&](TermId left, TermId right) { return junction(Kind::Or, left, right); };
  const auto until = [&](TermId left, TermId right) { return temporal(Kind::Until, left, right); };
  const auto release = [&](TermId left, TermId right) { return temporal(Kind::Release, left, right); };
  switch (formula.op) {
    case Op::True: break;
    case Op::False: return {kFalse, kTrue};
    case Op::Name: {
      const auto bit = static_cast<TermId>(alphabet(formula.name));
      return {terms_.intern({Kind::Holds, bit}), terms_.intern({Kind::Fails, bit})};
    }
    case Op::Not: return {not_a, a};
    case Op::And: return {both(a, b), either(not_a, not_b)};
    case Op::Or: return {either(a, b), both(not_a, not_b)};
    case Op::Implies: return {either(not_a, b), both(a, not_b)};
    case Op::Iff: {
      const std::array cases{both(a, b), both(not_a, not_b), both(a, not_b), both(not_a, b)};
      return {either(cases[0], cases[1]), either(cases[2], cases[3])};
    }
    case Op::Next: return {next(a), next(not_a)};
    case Op::Always: return {release(kFalse, a), until(kTrue, not_a)};
    case Op::Eventually: return {until(kTrue, a), release(kFalse, not_a)};
    case Op::Until: return {until(a, b), release(not_a, not_b)};
    case Op::WeakUntil: return {release(b, either(a, b)), until(not_b, both(not_a, not_b))};
    case Op::Release: return {release(a, b), until(not_a, not_b)};
  }
  return {kTrue, kFalse};
}

}  // namespace riffle::temporal
