#pragma once

#include <cstdint>

#include "interleave/model/model.hpp"

namespace riffle::extractor {

using AbstractObjectId = std::uint32_t;

/// Where a pointer may point: some offsets in the objects that one global, local or allocation stands for.
struct Place {
  AbstractObjectId object = 0;
  model::Offsets offsets;

  /// Any offset at all.
  static Place anywhere_in(AbstractObjectId object);

  Place moved(std::int64_t distance) const;
  /// At any of `count` steps from here.
  Place indexed(std::int64_t step, std::int64_t count) const;
  /// After arithmetic on the pointer, which stays within its array if that is known.
  Place stepped(std::int64_t step) const;
  Place shadow() const;
  /// An access size for "as far as it goes".
  std::int64_t open_size() const;

  auto operator<=>(const Place&) const = default;
};

bool overlap(const model::Offsets& a, std::int64_t a_size, const model::Offsets& b, std::int64_t b_size);

}  // namespace riffle::extractor
