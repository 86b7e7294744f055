#include <bit>

#include "interleave/solver/encoding.hpp"

namespace riffle::solver {
namespace {

using model::Arithmetic;
using model::Conversion;
using z3::expr;

class IntegerEncoding final : public Encoding {
 public:
  using Encoding::Encoding;

  z3::solver make_solver() override { return {context_, z3::solver::simple()}; }
  expr number(std::int64_t value) override { return context_.int_val(value); }
  std::int64_t value_of(const expr& numeral) override { return numeral.get_numeral_int64(); }
  expr free_constant(TermId name, const model::Domain&) override {
    return context_.constant(context_.int_symbol(static_cast<int>(name)), context_.int_sort());
  }

  std::optional<expr> compute(const Term& term, const Inputs& inputs) override {
    const auto operation = term.as<Arithmetic>();
    const auto& [left, right, unused] = inputs;
    if (const std::optional<expr> exact = unwrapped(term, inputs)) {
      if (!model::may_be_undefined(operation, terms_.range(term.inputs[0]), terms_.range(term.inputs[1]), term.width))
        return exact;
      if (operation != Arithmetic::Multiply) return wrap_once(*exact, term.width);
      // A checksum wraps around too often for integers to follow, and bit vectors of its width are quick.
      const std::int64_t factor = (left.is_numeral() ? left : right).get_numeral_int64();
      if (term.width <= 32 && !model::Domain::of_width(16).contains(factor)) return std::nullopt;
      return wrap(*exact, term.width);
    }
    switch (operation) {
      case Arithmetic::Min: return z3::ite(left < right, left, right);
      case Arithmetic::Max: return z3::ite(left < right, right, left);
      case Arithmetic::MinUnsigned: return z3::ite(less_unsigned(term, inputs), left, right);
      case Arithmetic::MaxUnsigned: return z3::ite(less_unsigned(term, inputs), right, left);
      default: return right.is_numeral() ? with_constant(term, left, right.get_numeral_int64()) : std::nullopt;
    }
  }

  std::optional<expr> overflows(const Term& term, const Inputs& inputs) override {
    const std::optional<expr> exact = unwrapped(term, inputs);
    if (!exact) return std::nullopt;
    return *exact < -power(term.width - 1) || *exact >= power(term.width - 1);
  }

  std::optional<expr> convert(const Term& term, const expr& input) override {
    const auto from = static_cast<int>(term.number);
    const model::Domain& values = terms_.range(term.inputs[0]);
    switch (term.as<Conversion>()) {
      case Conversion::Truncate:
        return term.width > 1 && values.fits(term.width + 1) ? wrap_once(input, term.width) : wrap(input, term.width);
      case Conversion::ZeroExtend:
        return values.fits(from) ? as_unsigned(term.inputs[0], input, from) : z3::mod(input, power(from));
      case Conversion::SignExtend: return from == 1 ? -input : input;
      default: return std::nullopt;
    }
  }

  expr less_unsigned(const Term& term, const Inputs& inputs) override {
    return as_unsigned(term.inputs[0], inputs[0], term.width) < as_unsigned(term.inputs[1], inputs[1], term.width);
  }

 private:
  expr power(int exponent) {
    return exponent < 64 ? context_.int_val(std::uint64_t{1} << exponent) : context_.int_val("18446744073709551616");
  }

  expr wrap(const expr& value, int width) {
    return width == 1 ? z3::mod(value, 2) : z3::mod(value + power(width - 1), power(width)) - power(width - 1);
  }

  /// For a value that is less than one period out.
  expr wrap_once(const expr& value, int width) {
    if (width == 1) return wrap(value, width);
    return z3::ite(value >= power(width - 1), value - power(width),
                   z3::ite(value < -power(width - 1), value + power(width), value));
  }

  expr as_unsigned(TermId term, const expr& value, int width) {
    return terms_.range(term).low() >= 0 ? value : z3::ite(value < 0, value + power(width), value);
  }

  static std::optional<expr> unwrapped(const Term& term, const Inputs& inputs) {
    const auto& [left, right, unused] = inputs;
    switch (term.as<Arithmetic>()) {
      case Arithmetic::Add: return left + right;
      case Arithmetic::Subtract: return left - right;
      case Arithmetic::Multiply:
        return left.is_numeral() || right.is_numeral() ? std::optional(left * right) : std::nullopt;
      default: return std::nullopt;
    }
  }

  std::optional<expr> with_constant(const Term& term, const expr& value, std::int64_t constant) {
    const int width = term.width;
    const auto operation = term.as<Arithmetic>();
    if (operation == Arithmetic::Xor && constant == -1) return -value - 1;
    if (constant <= 0) return std::nullopt;
    const expr natural = as_unsigned(term.inputs[0], value, width);
    const expr divisor = number(constant);
    // Z3 rounds down, and C++ toward zero.
    const expr quotient = z3::ite(value >= 0, value / divisor, -(-value / divisor));
    const auto shift = static_cast<int>(constant % 64);
    switch (operation) {
      case Arithmetic::Divide: return quotient;
      case Arithmetic::Remainder: return value - quotient * divisor;
      case Arithmetic::DivideUnsigned: return wrap_once(natural / divisor, width);
      case Arithmetic::RemainderUnsigned: return z3::mod(natural, divisor);
      case Arithmetic::ShiftLeft: return wrap(value * power(shift), width);
      case Arithmetic::ShiftRight: return value / power(shift);
      case Arithmetic::ShiftRightUnsigned: return wrap_once(natural / power(shift), width);
      case Arithmetic::And: {
        const auto mask = static_cast<std::uint64_t>(constant);
        return std::has_single_bit(mask + 1) ? std::optional(z3::mod(value, power(std::popcount(mask)))) : std::nullopt;
      }
      default: return std::nullopt;
    }
  }
};

}  // namespace

std::unique_ptr<Encoding> integer_encoding(z3::context& context, const Terms& terms) {
  return std::make_unique<IntegerEncoding>(context, terms);
}

}  // namespace riffle::solver
