#include "interleave/model/domain.hpp"

#include <algorithm>
#include <limits>
#include <optional>

namespace riffle::model {
namespace {

constexpr std::int64_t kLowest = std::numeric_limits<std::int64_t>::min();
constexpr std::int64_t kHighest = std::numeric_limits<std::int64_t>::max();

/// The least and the greatest result, of an operation that has both at the ends of its operands, unless it may wrap.
std::optional<Domain> monotone_range(Arithmetic operation, const Domain& left, const Domain& right, int width) {
  using enum Arithmetic;
  const bool divides_evenly = operation == Divide && (right.low() > 0 || right.high() < 0);
  if (operation != Add && operation != Subtract && operation != Multiply && !divides_evenly) return std::nullopt;
  std::vector<std::int64_t> corners;
  for (const std::int64_t one : {left.low(), left.high()}) {
    for (const std::int64_t other : {right.low(), right.high()}) {
      if (is_undefined(operation, one, other, width)) return std::nullopt;
      corners.push_back(compute(operation, one, other, width));
    }
  }
  return Domain::between(std::ranges::min(corners), std::ranges::max(corners));
}

}  // namespace

Domain Domain::between(std::int64_t low, std::int64_t high) {
  Domain domain;
  if (low <= high) domain.intervals_.push_back({low, high});
  return domain;
}

Domain Domain::of_intervals(std::vector<Interval> intervals) {
  Domain domain;
  domain.intervals_ = std::move(intervals);
  return domain;
}

Domain Domain::of_width(int width) {
  return width == 1 ? between(0, 1) : between(kLowest >> (64 - width), kHighest >> (64 - width));
}

Domain Domain::of_values(std::vector<std::int64_t> values) {
  std::ranges::sort(values);
  Domain domain;
  for (const std::int64_t value : values) {
    if (!domain.empty() && (value == domain.high() || value - 1 == domain.high())) {
      domain.intervals_.back().high = value;
    } else {
      domain.intervals_.push_back({value, value});
    }
  }
  return domain;
}

Domain Domain::satisfying(Relation relation, std::int64_t constant, bool swapped, int width) {
  if (relation == Relation::Equal) return only(constant);
  const Domain all = of_width(width);
  // Read as unsigned, the negative values come after all the others.
  Domain up_to = between(kLowest, constant);
  if (relation == Relation::LessUnsigned) {
    up_to = constant >= 0 ? between(0, constant) : all.without(between(constant + 1, -1));
  }
  return swapped ? all.without(up_to) : up_to.without(only(constant));
}

Domain Domain::between_unsigned(std::uint64_t low, std::uint64_t high, int width) {
  const std::int64_t first = wrap(static_cast<std::int64_t>(low), width);
  const std::int64_t last = wrap(static_cast<std::int64_t>(high), width);
  return first <= last ? between(first, last) : of_width(width).without(between(last + 1, first - 1));
}

Domain Domain::unite(const Domain& other) const {
  const Domain all = of_width(64);
  return all.without(all.without(*this).without(other));
}

Domain Domain::intersect(const Domain& other) const {
  Domain both;
  for (const Interval& mine : intervals_) {
    for (const Interval& theirs : other.intervals_) {
      const Interval common{std::max(mine.low, theirs.low), std::min(mine.high, theirs.high)};
      if (common.low <= common.high) both.intervals_.push_back(common);
    }
  }
  return both;
}

Domain Domain::without(const Domain& other) const {
  Domain rest;
  std::int64_t next = kLowest;
  for (const Interval& taken : other.intervals_) {
    if (taken.low > next) rest.intervals_.push_back({next, taken.low - 1});
    if (taken.high == kHighest) return intersect(rest);
    next = taken.high + 1;
  }
  rest.intervals_.push_back({next, kHighest});
  return intersect(rest);
}

bool Domain::contains(std::int64_t value) const {
  return std::ranges::any_of(intervals_, [&](const Interval& one) { return one.low <= value && value <= one.high; });
}

bool Domain::few(std::uint64_t most) const {
  std::uint64_t count = 0;
  for (const Interval& one : intervals_) {
    count += std::min(static_cast<std::uint64_t>(one.high) - static_cast<std::uint64_t>(one.low), most) + 1;
  }
  return count <= most;
}

std::vector<std::int64_t> Domain::values() const {
  std::vector<std::int64_t> all;
  for (const Interval& one : intervals_) {
    for (std::int64_t step = 0; step <= one.high - one.low; ++step) all.push_back(one.low + step);
  }
  return all;
}

Domain range_of(Arithmetic operation, const Domain& left, const Domain& right, int width) {
  const std::int64_t constant = right.single() ? right.low() : 0;
  if (operation == Arithmetic::And && constant > 0)
    return (constant & (constant - 1)) == 0 ? Domain::of_values({0, constant}) : Domain::between(0, constant);
  if ((operation == Arithmetic::RemainderUnsigned || operation == Arithmetic::Remainder) && constant > 0) {
    const bool negative = operation == Arithmetic::Remainder && left.low() < 0;
    return Domain::between(negative ? 1 - constant : 0, constant - 1);
  }
  return monotone_range(operation, left, right, width).value_or(Domain::of_width(width));
}

bool may_be_undefined(Arithmetic operation, const Domain& left, const Domain& right, int width) {
  if (!divides(operation)) return !monotone_range(operation, left, right, width);
  return right.contains(0) || (right.contains(-1) && is_undefined(operation, left.low(), -1, width));
}

}  // namespace riffle::model
