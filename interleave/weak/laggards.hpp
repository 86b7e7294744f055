#pragma once

#include <cstdint>
#include <set>

namespace riffle::weak {

/// The threads that come to a location while they have not seen its latest write. Older writes are kept only for them.
/// It is a guess that the search refines.
struct Laggards {
  /// Read-modify-writes alone always take the latest write, so they need no history at all.
  enum class Use : std::uint8_t { None, OnlyUpdates, Any };

  Use use = Use::None;
  std::set<int> readers;
  std::set<int> writers;
};

}  // namespace riffle::weak
