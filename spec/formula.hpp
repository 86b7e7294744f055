// The formulas of `ltl`, `leads_to` and `claim`, as they are written.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace riffle::spec {

struct Formula {
  enum class Op : std::uint8_t {
    True,
    False,
    Name,
    Not,
    And,
    Or,
    Implies,
    Iff,
    Next,
    Always,
    Eventually,
    Until,
    WeakUntil,
    Release,
  };

  Op op = Op::True;
  std::vector<Formula> operands;
  std::string name;        // "busy", or "busy(2)" for one of a family
  std::size_t offset = 0;  // in the text

  template <class Visit>
  void for_each_name(Visit visit) const {
    if (op == Op::Name) visit(*this);
    for (const Formula& operand : operands) operand.for_each_name(visit);
  }
};

/// In a propositional formula, `X`, `F`, `G`, `U`, `W` and `R` are names like any other.
enum class Logic : std::uint8_t { Propositional, Temporal };

/// Throws InputError, as `fault_in` words it.
Formula parse_formula(std::string_view text, Logic logic);

/// The complaint with its column, and then the text with a mark under that column.
std::string fault_in(std::string_view text, std::size_t offset, std::string_view complaint);

}  // namespace riffle::spec
