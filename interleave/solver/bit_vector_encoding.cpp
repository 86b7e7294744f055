// Every term is a vector of 64 bits in canonical form. An operation takes the low bits of its inputs, and Z3's
// simplifier cancels that against the extension that made them.
#include "interleave/solver/encoding.hpp"

namespace riffle::solver {
namespace {

using model::Arithmetic;
using model::Conversion;
using z3::expr;

expr low(const expr& value, int width) { return value.extract(width - 1, 0); }

expr canonical(const expr& value) {
  const unsigned width = value.get_sort().bv_size();
  return width == 1 ? z3::zext(value, 63) : z3::sext(value, 64 - width);
}

class BitVectorEncoding final : public Encoding {
 public:
  using Encoding::Encoding;

  z3::solver make_solver() override { return z3::tactic(context_, "qfbv").mk_solver(); }
  expr number(std::int64_t value) override { return context_.bv_val(value, 64); }
  std::int64_t value_of(const expr& numeral) override {
    return static_cast<std::int64_t>(numeral.get_numeral_uint64());
  }
  expr free_constant(TermId name, const model::Domain& values) override {
    int width = 8;
    while (!values.fits(width)) width *= 2;
    return canonical(context_.constant(context_.int_symbol(static_cast<int>(name)), context_.bv_sort(width)));
  }

  std::optional<expr> compute(const Term& term, const Inputs& inputs) override {
    const auto operation = term.as<Arithmetic>();
    const expr left = low(inputs[0], term.width);
    const expr right = low(inputs[1], term.width);
    const expr shift = low(inputs[1] & 63, term.width);
    const auto unless_zero = [&](const expr& quotient) { return z3::ite(right == 0, right, quotient); };
    switch (operation) {
      case Arithmetic::Add: return canonical(left + right);
      case Arithmetic::Subtract: return canonical(left - right);
      case Arithmetic::Multiply: return canonical(left * right);
      case Arithmetic::Divide: return canonical(unless_zero(left / right));
      case Arithmetic::DivideUnsigned: return canonical(unless_zero(z3::udiv(left, right)));
      case Arithmetic::Remainder: return canonical(unless_zero(z3::srem(left, right)));
      case Arithmetic::RemainderUnsigned: return canonical(unless_zero(z3::urem(left, right)));
      case Arithmetic::ShiftLeft: return canonical(z3::shl(left, shift));
      case Arithmetic::ShiftRight: return canonical(z3::ashr(left, shift));
      case Arithmetic::ShiftRightUnsigned: return canonical(z3::lshr(left, shift));
      case Arithmetic::And: return canonical(left & right);
      case Arithmetic::Or: return canonical(left | right);
      case Arithmetic::Xor: return canonical(left ^ right);
      case Arithmetic::Nand: return canonical(~(left & right));
      case Arithmetic::Min: return z3::ite(inputs[0] < inputs[1], inputs[0], inputs[1]);
      case Arithmetic::Max: return z3::ite(inputs[0] < inputs[1], inputs[1], inputs[0]);
      case Arithmetic::MinUnsigned: return z3::ite(z3::ult(left, right), inputs[0], inputs[1]);
      case Arithmetic::MaxUnsigned: return z3::ite(z3::ult(left, right), inputs[1], inputs[0]);
      default: return std::nullopt;
    }
  }

  std::optional<expr> overflows(const Term& term, const Inputs& inputs) override {
    const auto operation = term.as<Arithmetic>();
    const int more = operation == Arithmetic::Multiply ? term.width : 1;
    const expr left = z3::sext(low(inputs[0], term.width), more);
    const expr right = z3::sext(low(inputs[1], term.width), more);
    const expr exact = operation == Arithmetic::Add        ? left + right
                       : operation == Arithmetic::Subtract ? left - right
                                                           : left * right;
    return exact != z3::sext(low(exact, term.width), more);
  }

  std::optional<expr> convert(const Term& term, const expr& input) override {
    const auto from = static_cast<int>(term.number);
    const auto is_set = [&](int bit) { return input.extract(bit, bit) == 1; };
    expr result = number(term.as<Conversion>() == Conversion::CountOnes ? 0 : from);
    switch (term.as<Conversion>()) {
      case Conversion::Truncate: return canonical(low(input, term.width));
      case Conversion::ZeroExtend: return z3::zext(low(input, from), 64 - from);
      case Conversion::SignExtend: return from == 1 ? -input : input;
      case Conversion::CountOnes:
        for (int bit = 0; bit < from; ++bit) result = result + z3::zext(input.extract(bit, bit), 63);
        return result;
      case Conversion::LeadingZeros:
        for (int bit = 0; bit < from; ++bit) result = z3::ite(is_set(bit), number(from - 1 - bit), result);
        return result;
      case Conversion::TrailingZeros:
        for (int bit = from; bit-- > 0;) result = z3::ite(is_set(bit), number(bit), result);
        return result;
      case Conversion::SwapBytes:
        result = low(input, 8);
        for (int bit = 8; bit < from; bit += 8) result = z3::concat(result, input.extract(bit + 7, bit));
        return canonical(result);
      default: return std::nullopt;
    }
  }

  expr less_unsigned(const Term& term, const Inputs& inputs) override {
    return z3::ult(low(inputs[0], term.width), low(inputs[1], term.width));
  }
};

}  // namespace

std::unique_ptr<Encoding> bit_vector_encoding(z3::context& context, const Terms& terms) {
  return std::make_unique<BitVectorEncoding>(context, terms);
}

}  // namespace riffle::solver
