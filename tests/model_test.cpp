// Domain, Bytes and Interner against the obvious, slow way of doing their jobs.
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <map>
#include <random>
#include <set>

#include "interleave/model/bytes.hpp"
#include "interleave/model/domain.hpp"
#include "interleave/model/interner.hpp"

namespace riffle::model {
namespace {

std::vector<std::int64_t> random_values(std::mt19937& random) {
  std::set<std::int64_t> values;
  for (unsigned left = random() % 20; left > 0; --left) values.insert(static_cast<int>(random() % 24) - 12);
  return {values.begin(), values.end()};
}

TEST(Domain, IntersectsAndSubtractsAsSetsDo) {
  std::mt19937 random(1);
  for (int round = 0; round < 2000; ++round) {
    const std::vector<std::int64_t> left = random_values(random);
    const std::vector<std::int64_t> right = random_values(random);
    std::vector<std::int64_t> both;
    std::vector<std::int64_t> only_left;
    std::ranges::set_intersection(left, right, std::back_inserter(both));
    std::ranges::set_difference(left, right, std::back_inserter(only_left));
    ASSERT_EQ(Domain::of_values(left).intersect(Domain::of_values(right)), Domain::of_values(both));
    ASSERT_EQ(Domain::of_values(left).without(Domain::of_values(right)).values(), only_left);
  }
}

TEST(Domain, ReachesTheEndsOfSixtyFourBits) {
  const Domain all = Domain::of_width(64);
  EXPECT_FALSE(all.few());
  EXPECT_EQ(all.without(Domain::between(INT64_MIN + 1, INT64_MAX - 1)).values(), (std::vector{INT64_MIN, INT64_MAX}));
}

TEST(Bytes, ReadsBackAsAnArrayDoes) {
  std::mt19937_64 random(2);
  Bytes memory;
  std::array<std::uint8_t, 40> plain{};
  for (int round = 0; round < 5000; ++round) {
    const auto offset = static_cast<std::int64_t>(random() % 32);
    const std::int64_t size = std::int64_t{1} << (random() % 4);
    const int width = static_cast<int>(8 * size);
    auto bits = static_cast<std::int64_t>(random());
    if (round % 2 == 0) {
      memory.write(offset, size, Bytes::of(Value::of(wrap(bits, width)), size));
      std::memcpy(&plain[offset], &bits, size);
    } else {
      std::memcpy(&bits, &plain[offset], size);
      ASSERT_EQ(wrap(memory.slice(offset, size).whole(size).value().bits, width), wrap(bits, width));
    }
  }
}

TEST(Bytes, HalfAPointerIsNoValue) {
  const Bytes pointer = Bytes::of(Value::shared(3), 8);
  EXPECT_EQ(pointer.whole(8), Value::shared(3));
  EXPECT_EQ(pointer.slice(4, 4).whole(4), std::nullopt);
}

TEST(Interner, NumbersValuesAsAMapDoes) {
  std::mt19937 random(3);
  Interner<std::vector<std::int64_t>> interner;
  std::map<std::vector<std::int64_t>, std::uint32_t> numbers;
  for (int round = 0; round < 20'000; ++round) {
    const std::vector<std::int64_t> values = random_values(random);
    const std::uint32_t number = numbers.try_emplace(values, numbers.size()).first->second;
    ASSERT_EQ(interner.intern(values), number);
    ASSERT_EQ(interner[number], values);
  }
}

}  // namespace
}  // namespace riffle::model
