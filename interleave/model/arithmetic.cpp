#include "interleave/model/arithmetic.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

namespace riffle::model {
namespace {

std::uint64_t compute_integer(Arithmetic operation, std::int64_t left, std::int64_t right, int width) {
  const std::uint64_t a = as_unsigned(left, width);
  const std::uint64_t b = as_unsigned(right, width);
  if (divides(operation) && right == 0) return 0;
  switch (operation) {
    case Arithmetic::Add: return a + b;
    case Arithmetic::Subtract: return a - b;
    case Arithmetic::Multiply: return a * b;
    case Arithmetic::Divide: return right == -1 ? 0 - a : left / right;
    case Arithmetic::DivideUnsigned: return a / b;
    case Arithmetic::Remainder: return right == -1 ? 0 : left % right;
    case Arithmetic::RemainderUnsigned: return a % b;
    case Arithmetic::ShiftLeft: return a << (b % 64);
    case Arithmetic::ShiftRight: return left >> (b % 64);
    case Arithmetic::ShiftRightUnsigned: return a >> (b % 64);
    case Arithmetic::And: return a & b;
    case Arithmetic::Or: return a | b;
    case Arithmetic::Xor: return a ^ b;
    case Arithmetic::Nand: return ~(a & b);
    case Arithmetic::Min: return std::min(left, right);
    case Arithmetic::Max: return std::max(left, right);
    case Arithmetic::MinUnsigned: return std::min(a, b);
    case Arithmetic::MaxUnsigned: return std::max(a, b);
    default: return b;
  }
}

double compute_real(Arithmetic operation, double left, double right) {
  switch (operation) {
    case Arithmetic::AddReal: return left + right;
    case Arithmetic::SubtractReal: return left - right;
    case Arithmetic::MultiplyReal: return left * right;
    case Arithmetic::DivideReal: return left / right;
    case Arithmetic::RemainderReal: return std::fmod(left, right);
    case Arithmetic::MinReal: return std::fmin(left, right);
    default: return std::fmax(left, right);
  }
}

// Out of range, C++ leaves the result undefined; riffle itself must not rely on that.
std::int64_t to_integer(double value) {
  if (!(value >= -0x1p63 && value < 0x1p64)) return 0;
  return value < 0 ? static_cast<std::int64_t>(value) : static_cast<std::int64_t>(static_cast<std::uint64_t>(value));
}

}  // namespace

double as_real(std::int64_t bits, int width) {
  return width == 32 ? std::bit_cast<float>(static_cast<std::int32_t>(bits)) : std::bit_cast<double>(bits);
}

std::int64_t real_bits(double value, int width) {
  return width == 32 ? std::bit_cast<std::int32_t>(static_cast<float>(value)) : std::bit_cast<std::int64_t>(value);
}

bool divides(Arithmetic operation) {
  using enum Arithmetic;
  return operation == Divide || operation == DivideUnsigned || operation == Remainder || operation == RemainderUnsigned;
}

bool is_real(Arithmetic operation) {
  using enum Arithmetic;
  return operation == AddReal || operation == SubtractReal || operation == MultiplyReal || operation == DivideReal ||
         operation == RemainderReal || operation == MinReal || operation == MaxReal;
}

bool is_real(Conversion conversion) {
  using enum Conversion;
  return conversion != Truncate && conversion != ZeroExtend && conversion != SignExtend && conversion != CountOnes &&
         conversion != LeadingZeros && conversion != TrailingZeros && conversion != SwapBytes;
}

std::int64_t compute(Arithmetic operation, std::int64_t left, std::int64_t right, int width) {
  if (is_real(operation)) {
    return real_bits(compute_real(operation, as_real(left, width), as_real(right, width)), width);
  }
  return wrap(static_cast<std::int64_t>(compute_integer(operation, left, right, width)), width);
}

bool is_undefined(Arithmetic operation, std::int64_t left, std::int64_t right, int width) {
  std::int64_t result = 0;
  bool beyond_words = false;
  switch (operation) {
    case Arithmetic::Add: beyond_words = __builtin_add_overflow(left, right, &result); break;
    case Arithmetic::Subtract: beyond_words = __builtin_sub_overflow(left, right, &result); break;
    case Arithmetic::Multiply: beyond_words = __builtin_mul_overflow(left, right, &result); break;
    case Arithmetic::Divide:
    case Arithmetic::Remainder:
      return right == 0 || (right == -1 && is_undefined(Arithmetic::Subtract, 0, left, width));
    default: return divides(operation) && right == 0;
  }
  return beyond_words || wrap(result, width) != result;
}

bool holds(Relation relation, std::int64_t left, std::int64_t right, int width) {
  if (relation == Relation::Equal) return left == right;
  return relation == Relation::Less ? left < right : as_unsigned(left, width) < as_unsigned(right, width);
}

bool compare_reals(RealOutcomes outcomes, std::int64_t left, std::int64_t right, int width) {
  const std::partial_ordering order = as_real(left, width) <=> as_real(right, width);
  using enum RealOutcomes;
  const RealOutcomes outcome = std::is_eq(order)   ? Equal
                               : std::is_gt(order) ? Greater
                               : std::is_lt(order) ? Less
                                                   : Unordered;
  return (static_cast<unsigned>(outcomes) & static_cast<unsigned>(outcome)) != 0;
}

std::int64_t convert(Conversion conversion, std::int64_t bits, int from, int to) {
  const std::uint64_t raw = as_unsigned(bits, from);
  switch (conversion) {
    case Conversion::Truncate: return wrap(bits, to);
    case Conversion::ZeroExtend: return static_cast<std::int64_t>(raw);
    case Conversion::SignExtend: return from == 1 ? -bits : bits;
    case Conversion::RealToReal: return real_bits(as_real(bits, from), to);
    case Conversion::RealToSigned:
    case Conversion::RealToUnsigned: return wrap(to_integer(as_real(bits, from)), to);
    case Conversion::SignedToReal: return real_bits(static_cast<double>(bits), to);
    case Conversion::UnsignedToReal: return real_bits(static_cast<double>(raw), to);
    case Conversion::CountOnes: return std::popcount(raw);
    case Conversion::LeadingZeros: return std::countl_zero(raw) - (64 - from);
    case Conversion::TrailingZeros: return std::min(std::countr_zero(raw), from);
    case Conversion::SwapBytes: return static_cast<std::int64_t>(__builtin_bswap64(raw)) >> (64 - from);
    case Conversion::Floor: return real_bits(std::floor(as_real(bits, from)), to);
    case Conversion::Ceiling: return real_bits(std::ceil(as_real(bits, from)), to);
    case Conversion::Round: return real_bits(std::round(as_real(bits, from)), to);
  }
  return 0;
}

}  // namespace riffle::model
