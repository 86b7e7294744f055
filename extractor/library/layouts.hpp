// Where the library models keep things, for the code that the extractor generates around them.
#pragma once

#include <cstdint>

#include "interleave/model/model.hpp"

namespace riffle::extractor::layout {

/// In a map's shadow; see models/map_table.hpp.
inline constexpr std::int64_t kPresent = 0;
inline constexpr std::int64_t kOpen = 52;
inline constexpr std::int64_t kAliases = 64;
inline constexpr std::int64_t kItems = kAliases + std::int64_t{8} * model::kMapCapacity;
inline constexpr std::int64_t kTableSize = kItems + std::int64_t{256} * model::kMapCapacity;

/// In a sequence, after its length; see models/sequence_storage.hpp.
inline constexpr std::int64_t kStorage = 8;
inline constexpr std::int64_t kHidden = -1;
inline constexpr std::int64_t kMaxLength = 0x7fffffff;

/// See models/tasks.hpp.
inline constexpr std::int64_t kAnything = model::kAbsentWord + 1;
inline constexpr std::int64_t kOutsideAwaitable = model::kAbsentWord + 2;
inline constexpr std::int64_t kJobRun = 0;
inline constexpr std::int64_t kJobCaptures = 16;
inline constexpr std::int64_t kJobDiscard = 24;

/// In a shared pointer, after its object; see models/pointers.hpp.
inline constexpr std::int64_t kOwner = 8;
/// In that owner, after its count.
inline constexpr std::int64_t kDispose = 8;
inline constexpr std::int64_t kOwned = 16;

}  // namespace riffle::extractor::layout
