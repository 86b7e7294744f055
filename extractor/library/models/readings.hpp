// Lets a model answer freely about an unknown value once, and know when it is asked again.
//
// A *mark* is a number that no token is. Ruling it out of an unknown's values changes nothing that the program sees,
// and every copy of the unknown shows it, in any thread. See interleave/machine/texts.cpp.
#pragma once
#pragma clang system_header

#include "base.hpp"

namespace __riffle {

/// Further operations of `__riffle_combine`. Each counts only if its result is used.
enum Inquiry {
  kMayBe = 16,  // gives a Possibility
  kRuleOut,     // gives 1
  kDoubt,       // gives the first, which a counterexample can no longer rest on
};
enum Possibility { kRuledOut, kPossible, kNotFree, kDoubted };

enum Mark : long {
  kRead,
  kWellFormed,
  kMalformed,
  kLetterAt = 0x100,  // plus the position
  kPartAt = 0x10000,  // the same
};

inline long number_of(long mark) { return -1000000001 - 4 * mark; }
inline long possibility(long value, long mark) { return __riffle_combine(value, number_of(mark), kMayBe); }
inline bool has_mark(long value, long mark) { return possibility(value, mark) == kRuledOut; }
inline bool set_mark(long value, long mark) { return __riffle_combine(value, number_of(mark), kRuleOut) != 0; }

/// False for a value that is known or a guess, and for one that has been read in this way before.
inline bool is_first_reading(long value, long mark = kRead) {
  return possibility(value, mark) == kPossible && set_mark(value, mark);
}

}  // namespace __riffle
