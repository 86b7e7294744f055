// The elements of a points-to set. An object with a set of offsets, given by a first one and a stride, is what Wilson
// and Lam call a location set ("Efficient Context-Sensitive Pointer Analysis for C Programs", 1995). A stride covers
// one field in all the elements of an array, so fields stay apart although elements do not.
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

  /// By a fixed number of bytes, as to a field.
  Place moved(std::int64_t distance) const;
  /// At any of `count` steps from here.
  Place indexed(std::int64_t step, std::int64_t count) const;
  /// After arithmetic on the pointer, which stays within its array if that is known.
  Place stepped(std::int64_t step) const;
  /// Where a library model keeps what does not fit into the object itself, such as the table of a map.
  Place shadow() const;
  /// The size to assume for an access of unknown length: one stride, since the place covers all the others already, or
  /// else the rest of the object.
  std::int64_t open_size() const;

  auto operator<=>(const Place&) const = default;
};

/// Whether accesses of these sizes, at some offset of each, can share a byte.
bool overlap(const model::Offsets& a, std::int64_t a_size, const model::Offsets& b, std::int64_t b_size);

}  // namespace riffle::extractor
