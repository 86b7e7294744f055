// Arithmetic on known values. Integers are kept sign-extended, and floating values as their bits.
#pragma once

#include <cstdint>

namespace riffle::model {

enum class Arithmetic : std::uint8_t {
  Add,
  Subtract,
  Multiply,
  Divide,
  DivideUnsigned,
  Remainder,
  RemainderUnsigned,
  ShiftLeft,
  ShiftRight,
  ShiftRightUnsigned,
  And,
  Or,
  Xor,
  Nand,
  Min,
  Max,
  MinUnsigned,
  MaxUnsigned,
  Exchange,
  AddReal,
  SubtractReal,
  MultiplyReal,
  DivideReal,
  RemainderReal,
  MinReal,
  MaxReal,
};

/// Every other comparison is one of these, swapped or negated.
enum class Relation : std::uint8_t { Equal, Less, LessUnsigned };

/// For which outcomes a comparison of floating values is true: any union of these, as in LLVM's `fcmp`.
enum class RealOutcomes : std::uint8_t { Equal = 1, Greater = 2, Less = 4, Unordered = 8 };

enum class Conversion : std::uint8_t {
  Truncate,
  ZeroExtend,
  SignExtend,
  RealToReal,
  RealToSigned,
  RealToUnsigned,
  SignedToReal,
  UnsignedToReal,
  CountOnes,
  LeadingZeros,
  TrailingZeros,
  SwapBytes,
  Floor,
  Ceiling,
  Round,
};

constexpr int bits_in(std::int64_t bytes) { return bytes >= 8 ? 64 : static_cast<int>(8 * bytes); }

constexpr std::uint64_t as_unsigned(std::int64_t bits, int width) {
  return static_cast<std::uint64_t>(bits) << (64 - width) >> (64 - width);
}

/// The canonical form of the low `width` bits.
constexpr std::int64_t wrap(std::int64_t bits, int width) {
  return width == 1 ? bits & 1 : bits << (64 - width) >> (64 - width);
}

double as_real(std::int64_t bits, int width);
std::int64_t real_bits(double value, int width);

bool divides(Arithmetic operation);
bool is_real(Arithmetic operation);
bool is_real(Conversion conversion);
/// Division by zero gives zero.
std::int64_t compute(Arithmetic operation, std::int64_t left, std::int64_t right, int width);
/// Whether C++ leaves the result undefined for signed operands: it overflows, or divides by zero.
bool is_undefined(Arithmetic operation, std::int64_t left, std::int64_t right, int width);
bool holds(Relation relation, std::int64_t left, std::int64_t right, int width);
bool compare_reals(RealOutcomes outcomes, std::int64_t left, std::int64_t right, int width);
std::int64_t convert(Conversion conversion, std::int64_t bits, int from, int to);

}  // namespace riffle::model
