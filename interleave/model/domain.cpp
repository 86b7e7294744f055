#include "interleave/model/domain.hpp"

#include <algorithm>
#include <limits>

namespace riffle::model {
namespace {

constexpr std::int64_t kLowest = std::numeric_limits<std::int64_t>::min();
constexpr std::int64_t kHighest = std::numeric_limits<std::int64_t>::max();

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

bool Domain::few() const {
  std::uint64_t count = 0;
  for (const Interval& one : intervals_) {
    count += std::min(static_cast<std::uint64_t>(one.high) - static_cast<std::uint64_t>(one.low), kFew) + 1;
  }
  return count <= kFew;
}

std::vector<std::int64_t> Domain::values() const {
  std::vector<std::int64_t> all;
  for (const Interval& one : intervals_) {
    for (std::int64_t step = 0; step <= one.high - one.low; ++step) all.push_back(one.low + step);
  }
  return all;
}

}  // namespace riffle::model
