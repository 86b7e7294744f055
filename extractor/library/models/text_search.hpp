// The members of a string or a view that search it. They are exact where both texts are known.
#pragma once
#pragma clang system_header

#include "text.hpp"

namespace __riffle {

/// The letters of a known text.
struct Spelling {
  explicit Spelling(long token) : letters(letters_of(token)), size(size_of_text(token)) {}

  bool has_at(long at, const Spelling& part) const {
    if (at < 0 || at > size - part.size) return false;
    long same = 0;
    while (same < part.size && letters[at + same] == part.letters[same]) ++same;
    return same == part.size;
  }
  bool has_letter(char letter) const {
    long at = 0;
    while (at < size && letters[at] != letter) ++at;
    return at < size;
  }

  const char* letters;
  long size;
};

enum Match { kWhole, kOneOf, kNoneOf, kAtStart, kAtEnd };

/// A position, or -1. Backwards, `from` is the last position that counts.
inline long search_known(const Spelling& text, const Spelling& part, unsigned long from, Match match, bool backwards) {
  if (match == kAtStart || match == kAtEnd) return text.has_at(match == kAtEnd ? text.size - part.size : 0, part) - 1;
  const long last = match == kWhole ? text.size : text.size - 1;
  long at = last >= 0 && from <= static_cast<unsigned long>(last) ? from : backwards ? last : last + 1;
  for (; at >= 0 && at <= last; at += backwards ? -1 : 1) {
    if (match == kWhole ? text.has_at(at, part) : part.has_letter(text.letters[at]) == (match == kOneOf)) return at;
  }
  return -1;
}

/// Nothing ties a position in an unknown text to its size, so only the start and "nowhere" are free choices.
inline long position_in(long text, long part, long answer, bool may_be_first, bool only_whether) {
  if (answer == -1) return -1;
  // A text in which a letter is found is not empty.
  const bool has_letters = __riffle_is_known(part) && part != 0;
  if (has_letters && __riffle_combine(text, 0, kRuleOut) + __riffle_combine(size_of_text(text), 0, kRuleOut) == 0)
    return -1;
  return only_whether || (may_be_first && answer == 0) ? 0 : __riffle_combine(answer, 0, kDoubt);
}

/// The same search of a text that is not known has one result.
inline long search(long text, long part, unsigned long from, Match match, bool backwards, bool only_whether) {
  if (is_spelled(text) && is_spelled(part) && __riffle_is_known(from))
    return search_known(Spelling(text), Spelling(part), from, match, backwards);
  if (__riffle_is_known(text)) return guess<long>("riffle does not search a known string for what is not known.");
  const long question = __riffle_combine(__riffle_combine(part, from, kTuple), 2 * match + backwards, kTuple);
  const bool from_start = __riffle_is_known(from) && from == 0;
  return position_in(text, part, __riffle_combine(text, question, kTuple), backwards || from_start,
                     only_whether || (backwards && from_start));
}

namespace text {
template <Match How, bool Backwards>
struct Search {
  RIFFLE_MODEL(class S, class Part)(Result<R>, S* self, const Part& part, unsigned long from = 0) {
    const long found = search(token_of(*self), token_of(part), from, How, Backwards, __is_same(R, bool));
    if constexpr (__is_same(R, bool)) return found != -1;
    if constexpr (!__is_same(R, bool)) return found;
  }
  RIFFLE_MODEL(class S)(Result<R>, S* self, const char* part, unsigned long from, unsigned long count) {
    return search(token_of(*self), text_at(part, count), from, How, Backwards, false);
  }
};
using starts_with = Search<kAtStart, false>;
using ends_with = Search<kAtEnd, false>;
using contains = Search<kWhole, false>;
}  // namespace text

namespace searches {
using text::contains;
using text::ends_with;
using text::starts_with;
using find = text::Search<kWhole, false>;
using rfind = text::Search<kWhole, true>;
using find_first_of = text::Search<kOneOf, false>;
using find_last_of = text::Search<kOneOf, true>;
using find_first_not_of = text::Search<kNoneOf, false>;
using find_last_not_of = text::Search<kNoneOf, true>;
}  // namespace searches

namespace string {
using namespace searches;
}  // namespace string

namespace string_view {
using namespace searches;
}  // namespace string_view

}  // namespace __riffle
