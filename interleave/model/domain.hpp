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

  static Domain between(std::int64_t low, std::int64_t high);
  static Domain only(std::int64_t value) { return between(value, value); }
  static Domain of_width(int width);
  /// They must be ordered and disjoint.
  static Domain of_intervals(std::vector<Interval> intervals);
  static Domain of_values(std::vector<std::int64_t> values);
  /// The values x for which `x relation constant` holds, or `constant relation x` if `swapped`.
  static Domain satisfying(Relation relation, std::int64_t constant, bool swapped, int width);

  Domain intersect(const Domain& other) const;
  Domain without(const Domain& other) const;

  bool empty() const { return intervals_.empty(); }
  std::int64_t low() const { return intervals_.front().low; }
  std::int64_t high() const { return intervals_.back().high; }
  bool single() const { return !empty() && low() == high(); }
  bool fits(int width) const { return wrap(low(), width) == low() && wrap(high(), width) == high(); }
  bool few() const;
  /// Only where `few()`.
  std::vector<std::int64_t> values() const;
  std::span<const Interval> intervals() const { return intervals_; }

  auto operator<=>(const Domain&) const = default;

 private:
  std::vector<Interval> intervals_;
};

}  // namespace riffle::model
