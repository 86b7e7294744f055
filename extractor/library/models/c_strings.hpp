// The C library's searches and comparisons, which the standard containers and algorithms call. Once one meets a value
// that is not known, so is its result.
#pragma once
#pragma clang system_header

#include "text.hpp"

namespace __riffle {

/// For a search that has met an unknown value, so that it is not known how far it goes.
inline void may_read(const void* bytes, long size) { __riffle_touch(bytes, size, kMayNotRace | kMayNotUse); }

/// For a string that is compared with an unknown one, which may agree with it up to its end.
template <class Letter>
void read_on(const Letter* letters, unsigned long at, unsigned long count) {
  for (; __riffle_is_known(count); ++at) {
    if (at == count) return;
    const Letter letter = letters[at];
    if (!__riffle_is_known(letter)) break;
    if (letter == 0) return;
  }
  may_read(letters, count * sizeof(Letter));
}

template <class Letter>
int compare_letters(const Letter* a, const Letter* b, unsigned long count, bool stops_at_null) {
  // Unlike a string, a block may be read whole whatever is in it.
  const long surely_read = stops_at_null ? count != 0 : count * sizeof(Letter);
  __riffle_touch(a, surely_read, 0);
  __riffle_touch(b, surely_read, 0);
  unsigned long at = 0;
  for (; __riffle_is_known(count); ++at) {
    if (at == count) return 0;
    const Letter left = a[at];
    const Letter right = b[at];
    if (!__riffle_is_known(left) || !__riffle_is_known(right)) break;
    if (left != right) return sizeof(Letter) == 1 ? left - right : left < right ? -1 : 1;
    if (stops_at_null && left == 0) return 0;
  }
  if (stops_at_null && __riffle_checks_memory()) read_on(a, at, count), read_on(b, at, count);
  return derived<int>();
}

template <class Letter>
const Letter* find_letter(const Letter* letters, Letter wanted, unsigned long count) {
  for (unsigned long at = 0; __riffle_is_known(count); ++at) {
    if (at == count) return nullptr;
    if (!__riffle_is_known(letters[at])) break;
    if (letters[at] == wanted) return letters + at;
  }
  __riffle_touch(letters, count != 0, 0);
  may_read(letters, count * sizeof(Letter));
  return derived<bool>() ? letters + (derived<unsigned>() >> 1) : nullptr;
}

/// Reads nothing past the limit, since the buffer need not hold a null.
inline unsigned long count_letters(const char* letters, unsigned long limit) {
  for (unsigned long at = 0; at != limit; ++at) {
    const char letter = letters[at];
    if (!__riffle_is_known(letter)) {
      may_read(letters, limit);
      const unsigned long length = derived<unsigned long>();
      return length < at ? at : length < limit ? length : limit;
    }
    if (letter == 0) return at;
  }
  return limit;
}

using Byte = unsigned char;

// clang-format off
RIFFLE_REPLACES(memcmp, int, const Byte* a, const Byte* b, unsigned long count) { return compare_letters(a, b, count, false); }
RIFFLE_REPLACES(wmemcmp, int, const wchar_t* a, const wchar_t* b, unsigned long count) { return compare_letters(a, b, count, false); }
RIFFLE_REPLACES(strncmp, int, const Byte* a, const Byte* b, unsigned long count) { return compare_letters(a, b, count, true); }
RIFFLE_REPLACES(strcmp, int, const Byte* a, const Byte* b) { return compare_letters(a, b, -1, true); }
RIFFLE_REPLACES(memchr, const Byte*, const Byte* bytes, int wanted, unsigned long count) { return find_letter<Byte>(bytes, wanted, count); }
RIFFLE_REPLACES(wmemchr, const wchar_t*, const wchar_t* letters, wchar_t wanted, unsigned long count) { return find_letter(letters, wanted, count); }
RIFFLE_REPLACES(strlen, unsigned long, const char* letters) { return size_of_text(token_of(letters)); }
RIFFLE_REPLACES(strnlen, unsigned long, const char* letters, unsigned long limit) { return count_letters(letters, limit); }
// clang-format on

}  // namespace __riffle
