#pragma once

#include <compare>
#include <cstdint>
#include <span>
#include <vector>

#include "interleave/model/arithmetic.hpp"

namespace riffle::model {

/// The values that an unknown may still have: ordered, disjoint intervals of sign-extended integers.
class Domain {
 public:
  struct Interval {
    std::int64_t low = 0;
    std::int64_t high = 0;
    auto operator<=>(const Interval&) const = default;
  };

  /// Up to this many values are tried one by one: any bool or enum, but no whole integer type.
  static constexpr std::uint64_t kFew = 200;
  /// For a number that needs no known value: its cases multiply the states, where one term serves them all.
  static constexpr std::uint64_t kVeryFew = 16;

  static Domain between(std::int64_t low, std::int64_t high);
  static Domain only(std::int64_t value) { return between(value, value); }
  static Domain of_width(int width);
  /// They must be ordered and disjoint.
  static Domain of_intervals(std::vector<Interval> intervals);
  static Domain of_values(std::vector<std::int64_t> values);
  /// The values x for which `x relation constant` holds, or `constant relation x` if `swapped`.
  static Domain satisfying(Relation relation, std::int64_t constant, bool swapped, int width);
  /// The integers from `low` to `high`, read as unsigned, in their canonical form.
  static Domain between_unsigned(std::uint64_t low, std::uint64_t high, int width);

  Domain intersect(const Domain& other) const;
  Domain unite(const Domain& other) const;
  Domain without(const Domain& other) const;

  bool empty() const { return intervals_.empty(); }
  std::int64_t low() const { return intervals_.front().low; }
  std::int64_t high() const { return intervals_.back().high; }
  bool single() const { return !empty() && low() == high(); }
  bool fits(int width) const { return wrap(low(), width) == low() && wrap(high(), width) == high(); }
  bool contains(std::int64_t value) const;
  bool few(std::uint64_t most = kFew) const;
  /// Only where `few()`.
  std::vector<std::int64_t> values() const;
  std::span<const Interval> intervals() const { return intervals_; }

  auto operator<=>(const Domain&) const = default;

 private:
  std::vector<Interval> intervals_;
};

/// Interval arithmetic: a superset of the results of `compute`.
Domain range_of(Arithmetic operation, const Domain& left, const Domain& right, int width);
/// False if no values of the two make the signed operation overflow, or divide by zero.
bool may_be_undefined(Arithmetic operation, const Domain& left, const Domain& right, int width);

}  // namespace riffle::model
