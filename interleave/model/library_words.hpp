// Numbers that the library models pass to the machine. extractor/library/models/ repeats them.
#pragma once

#include <cstdint>

namespace riffle::model {

/// What Opcode::Joined makes of two words.
enum class Combination : std::uint8_t {
  Concatenation,  // of two texts
  Letter,         // a text with one more letter
  Decimal,        // the digits of the first
  Size,           // of the first
  Order,          // -1 or 1, for two texts that differ
  Tuple,          // a word that stands for both
  Hash,           // of the first; the second is that hash, if it is known
};

/// In place of a Combination: a question about an unknown, which library/models/readings.hpp describes.
enum Inquiry : std::uint8_t { kMayBe = 16, kRuleOut, kDoubt };
/// The answer to kMayBe.
enum Possibility : std::uint8_t { kRuledOut, kPossible, kNotFree, kDoubted };

/// The clocks that never go back. They count nanoseconds, but for that of `time`, which counts seconds.
enum class Clock : std::uint8_t { Steady, Wall, WallSeconds, Raw, Boot, CoarseSteady, CoarseWall };

constexpr bool can_be_set(Clock clock) {
  return clock == Clock::Wall || clock == Clock::WallSeconds || clock == Clock::CoarseWall;
}

/// Where Opcode::Key looks a key up. An open map started with unknown contents, and a closed one empty.
enum class KeyUse : std::int8_t { InStore = -1, InOpenMap, InClosedMap };

/// Lengths for Opcode::Text, and what it gives for letters in memory that may change.
inline constexpr std::int64_t kUpToNull = -1;
inline constexpr std::int64_t kAnyLength = -2;
inline constexpr std::int64_t kInMemory = 1;

/// A text's token is a hash with its low bits clear, so that it also serves as the address of its letters.
inline constexpr std::int64_t kMaxTextSize = 0xfff;

}  // namespace riffle::model
