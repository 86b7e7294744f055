#include "interleave/temporal/evaluator.hpp"

#include <vector>

namespace riffle::temporal {
namespace {

using Op = spec::Formula::Op;

/// At each position.
std::vector<bool> truth(const spec::Formula& formula, const Alphabet& alphabet, std::span<const Letter> letters,
                        std::size_t loop_start) {
  std::vector<std::vector<bool>> of;
  for (const spec::Formula& operand : formula.operands) of.push_back(truth(operand, alphabet, letters, loop_start));
  // `U` and `<>` are least fixed points, so they start out false; the others are greatest ones. On a lasso, two
  // backward passes reach the fixed point.
  std::vector<bool> here(letters.size(), formula.op != Op::Until && formula.op != Op::Eventually);
  const int bit = formula.op == Op::Name ? alphabet(formula.name) : 0;
  for (int pass = 0; pass < 2; ++pass) {
    for (std::size_t at = letters.size(); at-- > 0;) {
      const std::size_t next = at + 1 < letters.size() ? at + 1 : loop_start;
      switch (formula.op) {
        case Op::True: break;
        case Op::False: here[at] = false; break;
        case Op::Name: here[at] = (letters[at] >> bit & 1) != 0; break;
        case Op::Not: here[at] = !of[0][at]; break;
        case Op::And: here[at] = of[0][at] && of[1][at]; break;
        case Op::Or: here[at] = of[0][at] || of[1][at]; break;
        case Op::Implies: here[at] = !of[0][at] || of[1][at]; break;
        case Op::Iff: here[at] = of[0][at] == of[1][at]; break;
        case Op::Next: here[at] = of[0][next]; break;
        case Op::Always: here[at] = of[0][at] && here[next]; break;
        case Op::Eventually: here[at] = of[0][at] || here[next]; break;
        case Op::Until:
        case Op::WeakUntil: here[at] = of[1][at] || (of[0][at] && here[next]); break;
        case Op::Release: here[at] = of[1][at] && (of[0][at] || here[next]); break;
      }
    }
  }
  return here;
}

}  // namespace

bool is_true_of(const spec::Formula& formula, const Alphabet& alphabet, std::span<const Letter> letters,
                std::size_t loop_start) {
  return truth(formula, alphabet, letters, loop_start)[0];
}

}  // namespace riffle::temporal
