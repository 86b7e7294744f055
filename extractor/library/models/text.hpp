// A string is one word, a *token* for its contents: copies of it agree, and literals can be told apart. The machine
// knows the letters of a known token, and its value is their address. See interleave/machine/texts.cpp.
#pragma once
#pragma clang system_header

#include "readings.hpp"
#include "threads.hpp"

extern "C" void __riffle_may_throw(int even_outside_a_try, int whether);

namespace __riffle {

RIFFLE_DETECT(kString, decltype(some<T>().c_str(), some<T>().shrink_to_fit()));
RIFFLE_DETECT(kStringView, decltype(some<T>().remove_prefix(0)));
template <class T>
constexpr bool kText =
    kString<T> || kStringView<T> || __is_same(Decayed<T>, const char*) || __is_same(Decayed<T>, char*);

/// As model::Combination.
enum Combination { kConcatenation, kLetter, kDecimal, kSize, kOrder, kTuple, kHash };
// Lengths for __riffle_text, and what it gives for letters that the machine cannot read by itself.
constexpr long kUpToNull = -1;
constexpr long kAnyLength = -2;
constexpr long kInMemory = 1;

inline long spell(const char* letters, long length) {
  long token = 0;
  for (long at = 0; __riffle_is_known(length); ++at) {
    if (at == length) return token;
    const char letter = letters[at];
    // Given the letter in place of the address, the machine passes any doubt about it on to the text.
    if (!__riffle_is_known(letter))
      return __riffle_text(reinterpret_cast<const char*>(static_cast<long>(letter)), kAnyLength);
    if (!__riffle_is_known(token)) break;
    if (letter == 0 && length == kUpToNull) return token;
    token = __riffle_combine(token, letter, kLetter);
  }
  return __riffle_text(letters, kAnyLength);
}

inline long text_at(const char* letters, long length) {
  __riffle_touch(letters, length != 0, 0);
  __riffle_touch(letters, length, kMayNotRace | kMayNotUse);
  const long token = __riffle_text(letters, length);
  if (!__riffle_is_known(token) || token != kInMemory) return token;
  [[clang::noinline]] return spell(letters, length);
}

inline long uncomputed_text() { return guess<long>("The letters of a string that is made in this way are not known."); }

/// Whether a string or a view compares its letters as the default one does.
template <class T>
constexpr bool kPlainTraits = true;
template <template <class...> class Of, class Traits, class... Allocator>
constexpr bool kPlainTraits<Of<char, Traits, Allocator...>> = __is_same(Traits, typename Of<char>::traits_type);

RIFFLE_DETECT(kHasLetters, decltype(some<T>().begin()));
RIFFLE_DETECT(kStepsOverLetters, decltype(static_cast<char>(*some<T&>()), ++some<T&>()));

/// Many members take any class that converts to a view, and no model can name the view's type.
template <class T>
void check_conversion(const T&) {
  if constexpr (__is_class(T) && !kHasLetters<T> && !kStepsOverLetters<T>)
    __riffle_unsupported(nullptr, "converting this class to a string");
}

template <class T>
long token_of(const T& text) {
  if constexpr (kString<T> || kStringView<T>) {
    if constexpr (!kPlainTraits<T>) __riffle_unsupported(nullptr, "a string with traits of its own");
  }
  if constexpr (kString<T>) {
    return as<long>(&text);
  } else if constexpr (kStringView<T>) {
    return text_at(text.data(), text.size());
  } else if constexpr (kText<T>) {
    __riffle_touch(text, 0, 0);
    return text_at(text, kUpToNull);
  } else if constexpr (__is_same(T, char)) {
    return __riffle_combine(0, text, kLetter);
  } else {
    return check_conversion(text), uncomputed_text();
  }
}

inline long size_of_text(long token) { return __riffle_combine(token, 0, kSize); }

inline const char* letters_of(long token) {
  return __riffle_is_known(token) && token == 0 ? "" : reinterpret_cast<const char*>(token);
}

/// Whether its letters are known. To ask for its size settles one that the spec picks from a list.
inline bool is_spelled(long token) { return __riffle_is_known(size_of_text(token)) && __riffle_is_known(token); }

/// Of a known text. The position must lie in it.
inline long part_of(long token, unsigned long position, unsigned long count = -1) {
  const unsigned long rest = size_of_text(token) - position;
  return __riffle_text(letters_of(token) + position, count < rest ? count : rest);
}

/// A long run is not spelled out.
inline long repeated(char letter, unsigned long count) {
  if (count == 0) return 0;
  long token = token_of(letter);
  if (!__riffle_is_known(count) || !__riffle_is_known(letter) || count > 256)
    return __riffle_combine(token, uncomputed_text(), kConcatenation);
  while (--count != 0) token = __riffle_combine(token, letter, kLetter);
  return token;
}

template <class T>
long decimal_text(T number) {
  const long word = static_cast<long>(number);
  const bool exact = !__is_floating_point(T) && (!__is_unsigned(T) || !__riffle_is_known(word) || word >= 0);
  return exact ? __riffle_combine(word, 0, kDecimal) : uncomputed_text();
}

/// A string, where memory is checked.
struct Letters {
  long token;
  long room;  // that `reserve` has made, or -1 if it is not known

  const volatile void* lender() const { return byte_of(this, 1); }
  void invalidate() const { reads(this), happens<kInvalidate>(lender()); }
  void set(long now) {
    invalidate();
    token = now;
  }
  long taken() {
    invalidate();
    if (__riffle_checks_memory()) room = 0;
    return take(token);
  }
  void grow_to(long now) {
    if (!__riffle_checks_memory() || !__riffle_is_known(room) || room == 0) return set(now);
    if (room < 0 || !__riffle_is_known(now)) {
      happens<kMayInvalidate>(lender());
    } else if (size_of_text(now) > room) {
      invalidate();
    }
    token = now;
  }
};

/// A pointer to the letters of a string or a view, valid for as long as those are.
template <Lending How = kApart, class S, class Letter>
Letter* borrowed(S* text, Letter* letters) {
  if constexpr (kString<Bare<S>>) return __riffle::lend<How>(letters, as<Letters>(text).lender());
  if constexpr (!kString<Bare<S>>) return __riffle_checks_memory() ? __riffle::relend(letters, text->data()) : letters;
}

template <class R>
R holding_text(long token) {
  R text;
  as<long>(&text) = token;
  return text;
}

template <bool Equal>
struct CompareText {
  RIFFLE_MODEL(class A, class B)(Result<R>, const A& a, const B& b) { return (token_of(a) == token_of(b)) == Equal; }
};

/// The comparison operators, from a function `Order::of(a, b)` whose sign says which comes first.
template <class Order, bool IfLess, bool IfEqual, bool IfGreater>
struct Relation {
  RIFFLE_MODEL(class A, class B)(Result<R>, const A& a, const B& b) {
    const long sign = Order::of(a, b);
    if constexpr (__is_same(R, bool)) {
      return sign < 0 ? IfLess : sign == 0 ? IfEqual : IfGreater;
    } else {
      return sign < 0 ? R::less : sign == 0 ? R::equivalent : R::greater;
    }
  }
};
#define RIFFLE_ORDERED_BY(Order)                            \
  using less = Relation<Order, true, false, false>;         \
  using less_equal = Relation<Order, true, true, false>;    \
  using greater = Relation<Order, false, false, true>;      \
  using greater_equal = Relation<Order, false, true, true>; \
  using three_way = less

struct TextOrder {
  template <class A, class B>
  static long of(const A& a, const B& b) {
    const long left = token_of(a);
    const long right = token_of(b);
    return left == right ? 0 : __riffle_combine(left, right, kOrder);
  }
};

RIFFLE_DETECT(kPointsToLetters, decltype(static_cast<char&>(*some<T>())));
template <class T>
constexpr bool kWritesLetters = __is_same(T, char&) || kPointsToLetters<T>;

/// Has no body, so it may write what it is handed.
void write_letters(char*) noexcept;

/// Members that throw if a position is past the end.
inline void check_position(long token, unsigned long position, unsigned long past) {
  if (past != 0 && __riffle_is_known(position) && position == 0) return;
  if (!__riffle_is_known(position)) {
    if (possibility(position, kRead) != kDoubted) return __riffle_may_throw(0, derived<bool>());
    if (derived<bool>()) return;
    __riffle_wider("A position that a search has given may well lie in the text.");
    return __riffle_may_throw(0, 1);
  }
  if (!__riffle_is_known(token))
    return __riffle_may_throw(
        0, static_cast<long>(position) < 0 || size_of_text(token) <= static_cast<long>(position - past));
  if (position >= size_of_text(token) + past) __riffle_throw_named("St12out_of_range");
}

/// Checks the arguments that say which letters a member takes. A number after a string is a position in it.
inline void check_source() {}
template <class Last>
void check_source(const Last&) {}
template <class First, class Second, class... Rest>
void check_source(const First& first, const Second& second, const Rest&... rest) {
  constexpr bool kCountFollows = (__is_integral(Rest) || ...);
  if constexpr ((kString<First> || kStringView<First> || (kText<First> && kCountFollows)) && __is_integral(Second)) {
    check_position(token_of(first), second, 1);
  } else if constexpr (__is_class(First) && __is_same(First, Second) && kStepsOverLetters<First>) {
    skip([&] {
      First at = first;
      static_cast<void>(static_cast<char>(*at));
      ++at;
    });
  }
  check_source(second, rest...);
}

/// A count that is negative as a signed number is past every max_size().
inline void check_count(long count) {
  if (count < 0) __riffle_may_throw(0, 1);
}

RIFFLE_DETECT(kAllocator, decltype(some<T>().allocate(0)));

namespace string {

inline unsigned long count_in() { return -1; }
template <class First, class... Rest>
unsigned long count_in(const First& first, const Rest&...) {
  if constexpr (__is_integral(First)) return first;
  return -1;
}

/// The token of the text that a constructor makes of these arguments.
inline long value() { return 0; }
template <class A>
long value(A&& from) {
  if constexpr (kAllocator<Bare<A>>) {
    return 0;
  } else if constexpr (kString<Bare<A>> && !__is_lvalue_reference(A) && !__is_const(Referred<A>)) {
    return as<Letters>(&from).taken();
  } else {
    return token_of(from);
  }
}
template <class A, class B, class... Rest>
long value(A&& first, B&& second, Rest&&... rest) {
  check_source(first, second, rest...);
  if constexpr (kAllocator<Bare<B>>) {
    return value(RIFFLE_PASS(first));
  } else if constexpr (kText<Bare<A>> && __is_integral(Bare<B>) &&
                       (kString<Bare<A>> || (__is_integral(Bare<Rest>) || ...))) {
    const long token = token_of(first);
    const unsigned long count = count_in(rest...);
    if (is_spelled(token) && __riffle_is_known(second) && __riffle_is_known(count))
      return part_of(token, second, count);
    return __riffle_is_known(token) ? uncomputed_text() : derived<long>();
  } else if constexpr (!kString<Bare<A>> && (__is_integral(Bare<Rest>) || ...)) {
    return check_conversion(first), uncomputed_text();
  } else if constexpr (__is_pointer(Bare<A>) && kText<Bare<A>> && __is_integral(Bare<B>)) {
    return text_at(first, second);
  } else if constexpr (__is_pointer(Bare<A>) && kText<Bare<A>> && __is_pointer(Bare<B>)) {
    return text_at(first, second - first);
  } else if constexpr (__is_integral(Bare<A>)) {
    return check_count(first), repeated(second, first);
  } else {
    return uncomputed_text();
  }
}

}  // namespace string

namespace text {

struct empty {
  RIFFLE_MODEL(class S)(Result<R>, S* self) { return token_of(*self) == 0; }
};

/// A member with no model. Its result is free where the text is unknown, since that may be any text.
struct other {
  RIFFLE_MODEL(class S, class... A)(Result<R>, S* self, A&&... arguments) {
    (check_conversion(arguments), ...);
    (overwrite(arguments), ...);
    if (!__riffle_is_known(token_of(*self))) return any<R>(self);
    // Only what depends on the new letters is in doubt.
    if constexpr (kString<S> && !__is_const(S) && (__is_void(R) || __is_same(R, S&))) {
      if (__riffle_checks_memory()) return as<Letters>(self).set(uncomputed_text()), static_cast<R>(*self);
    }
    __riffle_wider("riffle does not compute this member of a string, though the string is known.");
    return any<R>(self);
  }
  template <class A>
  static void overwrite(const A& argument) {
    if constexpr (__is_same(A, char*)) write_letters(argument);
  }
  /// To hand out letters does not write the string, though its token is no longer known.
  static void hand_out(const void* self, long token) {
    __riffle_assume(
        "The letters that a string hands out here are written before its next use, and no earlier view of it is "
        "used after that.");
    __riffle_set_quietly(&as<long>(self), token);
  }
  static void hand_out_letter(const void* self) {
    hand_out(self, guess<long>("A letter of a string that is not const is handed out, and may have been changed."));
  }
  template <class R, class S>
  static R any(S* self) {
    if constexpr (kString<S> && __is_same(R, char&)) {
      hand_out_letter(self);
    } else if constexpr (kString<S> && kWritesLetters<R>) {
      hand_out(self, derived<long>());
    } else if constexpr (!__is_const(S) && kString<S>) {
      as<Letters>(self).set(derived<long>());
    }
    if constexpr (!__is_const(S) && !kString<S>) *self = derived<S>();
    constexpr Lending kHow = kWritesLetters<R> ? kHidden : kApart;
    if constexpr (__is_same(R, S&)) {
      return *self;
    } else if constexpr (__is_reference(R)) {
      return *borrowed<kHow>(self, &derived<R>());
    } else if constexpr (kStepsOverLetters<R>) {
      R at = derived<R>();
      if (sizeof at == sizeof(char*)) as<char*>(&at) = borrowed<kHow>(self, as<char*>(&at));
      return at;
    } else {
      return derived<R>();
    }
  }
};

struct compare {
  static int of(long left, long right) {
    if (left == right) return 0;
    // Only the sign is promised.
    const int distance = derived<unsigned short>();
    return __riffle_combine(left, right, kOrder) < 0 ? distance - 0x10000 : distance + 1;
  }
  RIFFLE_MODEL(class S, class T)(Result<R>, S* self, const T& other) { return of(token_of(*self), token_of(other)); }
  RIFFLE_MODEL(class S, class... A)(Result<R> result, S* self, unsigned long position, unsigned long count,
                                    const A&... source) {
    const long token = token_of(*self);
    check_position(token, position, 1);
    const long second = string::value(source...);
    if (!is_spelled(token) || !__riffle_is_known(position) || !__riffle_is_known(count))
      return other::run(result, self);
    return of(part_of(token, position, count), second);
  }
};
/// Whether the code has not yet been given what an unknown text has at that position.
inline bool is_unread(long token, Mark what, unsigned long position) {
  return !__riffle_is_known(position) || position >= kPartAt - kLetterAt || is_first_reading(token, what + position);
}
template <class T>
T doubtful_part() {
  return guess<T>("This part of an unknown string may disagree with what else is known of that string.");
}

/// One letter. Where it is known or memory is checked, only what depends on its value is in doubt.
struct AnyLetter {
  RIFFLE_MODEL(class S)(Result<R> result, S* self, unsigned long position) {
    const long token = token_of(*self);
    if constexpr (__is_const(S)) {
      if (is_spelled(token) && __riffle_is_known(position)) return borrowed(self, letters_of(token))[position];
    }
    if constexpr (__is_const(S)) {
      if (!__riffle_is_known(token) && !is_unread(token, kLetterAt, position))
        return *borrowed(self, make<char>(doubtful_part<char>()));
    }
    if constexpr (kString<S>) {
      if (__riffle_checks_memory() || (is_spelled(token) && __riffle_is_known(position))) {
        // To branch on the token passes on any doubt about it.
        const char letter = __riffle_is_known(token) && __riffle_is_known(position) ? letters_of(token)[position]
                            : __riffle_is_known(token)
                                ? guess<char>("Which letter of the string this is, is not known.")
                            : token == 0 ? 0
                                         : derived<char>();
        if constexpr (!__is_const(S)) other::hand_out_letter(self);
        return *borrowed<__is_const(S) ? kApart : kHidden>(self, make<char>(letter));
      }
    }
    return other::run(result, self);
  }
};
struct at {
  RIFFLE_MODEL(class S)(Result<R> result, S* self, unsigned long position) {
    check_position(token_of(*self), position, 0);
    return AnyLetter::run(result, self, position);
  }
};
/// A member with no model whose first argument is a position or an iterator.
struct Positioned {
  RIFFLE_MODEL(class S, class First, class... A)(Result<R> result, S* self, First&& first, A&&... rest) {
    if constexpr (__is_integral(Bare<First>)) check_position(token_of(*self), first, 1);
    check_source(rest...);
    (check_conversion(rest), ...);
    if constexpr (kWritesLetters<R>) writes(self), as<Letters>(self).invalidate();
    return other::run(result, self);
  }
};
struct copy {
  RIFFLE_MODEL(class S)(Result<R> result, S* self, char* to, unsigned long, unsigned long position) {
    check_position(token_of(*self), position, 1);
    return other::run(result, self, to);
  }
};
struct substr {
  RIFFLE_MODEL(class S)(Result<R>, S* self, unsigned long position, unsigned long count) {
    const long token = token_of(*self);
    check_position(token, position, 1);
    if (!__riffle_is_known(token)) {
      if (is_unread(token, kPartAt, position)) {
        R any = derived<R>();
        if (!__riffle_is_known(count) || count >= 0x7fffffff || any.size() <= count) return any;
      }
      const long part = doubtful_part<long>();
      if constexpr (kString<R>) return holding_text<R>(part);
      if constexpr (!kString<R>) return R(letters_of(part), size_of_text(part));
    }
    const unsigned long rest = size_of_text(token) - position;
    return R(borrowed(self, letters_of(token) + position), count < rest ? count : rest);
  }
};

}  // namespace text

template <class T>
constexpr bool kOwnAllocator = false;
template <template <class...> class Of, class Traits, class Allocator>
constexpr bool kOwnAllocator<Of<char, Traits, Allocator>> = !__is_same(Of<char, Traits, Allocator>, Of<char, Traits>);

template <class Allocator, class A>
void skip_if_allocator(const A& argument) {
  if constexpr (__is_same(A, Allocator)) skip([&] { static_cast<void>(A(argument).allocate(1)); });
}

/// For a constructor with these arguments: no model takes its memory from an allocator.
template <class S, class... A>
void skip_allocator(const A&... arguments) {
  using Allocator = typename S::allocator_type;
  if constexpr (!__is_empty(Allocator)) {
    (skip_if_allocator<Allocator>(arguments), ...);
  } else if constexpr (kString<S> && __is_constructible(Allocator)) {
    if constexpr (kOwnAllocator<S>) skip_if_allocator<Allocator>(Allocator());
  }
}

namespace string {

struct construct {
  RIFFLE_MODEL(class S, class... A)(Result<R>, S* self, A&&... from) {
    skip_allocator<S>(from...);
    as<long>(self) = value(RIFFLE_PASS(from)...);
    if (__riffle_checks_memory()) as<Letters>(self).room = 0;
  }
};
struct destroy {
  RIFFLE_MODEL(class S)(Result<R>, S* self) {
    as<Letters>(self).invalidate();
    __riffle::vacate(self);
  }
};
struct clear {
  RIFFLE_MODEL(class S)(Result<R>, S* self) { as<Letters>(self).set(0); }
};
struct swap {
  RIFFLE_MODEL(class S)(Result<R>, S* self, S& other) {
    const long mine = as<long>(self);
    as<Letters>(self).set(as<long>(&other));
    as<Letters>(&other).set(mine);
    if (!__riffle_checks_memory()) return;
    const long room = as<Letters>(self).room;
    as<Letters>(self).room = as<Letters>(&other).room;
    as<Letters>(&other).room = room;
  }
};
struct assign {
  RIFFLE_MODEL(class S, class... A)(Result<R>, S* self, A&&... from) {
    if constexpr ((__is_same(A, S) && ...)) {
      // Moving a string to itself leaves it in a state that is not specified.
      if (((&from == self) && ...)) return as<Letters>(self).set(uncomputed_text()), *self;
      if (__riffle_checks_memory()) as<Letters>(self).room = 0;
    }
    as<Letters>(self).set(value(RIFFLE_PASS(from)...));
    return *self;
  }
};
struct plus {
  RIFFLE_MODEL(class A, class B)(Result<R>, A&& a, B&& b) {
    // The result takes the letters of the first operand that may be moved from.
    const long right = __is_same(A, R) ? token_of(b) : value(RIFFLE_PASS(b));
    return holding_text<R>(__riffle_combine(value(RIFFLE_PASS(a)), right, kConcatenation));
  }
};
struct append {
  RIFFLE_MODEL(class S, class... A)(Result<R>, S* self, const A&... more) {
    as<Letters>(self).grow_to(__riffle_combine(token_of(*self), value(more...), kConcatenation));
    return static_cast<R>(*self);
  }
};
struct resize {
  RIFFLE_MODEL(class S)(Result<R>, S* self, long count, char letter = 0) {
    check_count(count);
    const long token = token_of(*self);
    if (!is_spelled(token) || !__riffle_is_known(count)) return as<Letters>(self).grow_to(uncomputed_text());
    const long more = count - size_of_text(token);
    as<Letters>(self).grow_to(more <= 0 ? part_of(token, 0, count)
                                        : __riffle_combine(token, repeated(letter, more), kConcatenation));
  }
};
/// Puts the text that the last arguments make in place of so many letters, at a position that is a number.
struct replace {
  RIFFLE_MODEL(class S, class First, class Count, class... A)
  (Result<R> result, S* self, First&& position, Count&& count, A&&... source) {
    if constexpr (__is_integral(Bare<First>)) {
      const long token = token_of(*self);
      if (is_spelled(token) && __riffle_is_known(position) && __riffle_is_known(count)) {
        check_position(token, position, 1);
        const unsigned long after = position + size_of_text(part_of(token, position, count));
        const long start = __riffle_combine(part_of(token, 0, position), value(source...), kConcatenation);
        return as<Letters>(self).set(__riffle_combine(start, part_of(token, after), kConcatenation)), *self;
      }
    }
    return text::Positioned::run(result, self, position, count, source...);
  }
};
struct insert {
  RIFFLE_MODEL(class S, class First, class... A)(Result<R> result, S* self, First&& position, A&&... source) {
    if constexpr (__is_integral(Bare<First>)) return replace::run(result, self, position, 0UL, source...);
    if constexpr (!__is_integral(Bare<First>)) return text::Positioned::run(result, self, position, source...);
  }
};
struct erase {
  RIFFLE_MODEL(class S, class First, class... A)(Result<R> result, S* self, First&& position, A&&... count) {
    if constexpr (__is_integral(Bare<First>)) return replace::run(result, self, position, count...);
    if constexpr (!__is_integral(Bare<First>)) return text::Positioned::run(result, self, position, count...);
  }
};
struct reserve {
  RIFFLE_MODEL(class S)(Result<R>, S* self, long count = 0) {
    check_count(count);
    if (!__riffle_checks_memory()) return;
    writes(self);
    as<Letters>(self).invalidate();
    as<Letters>(self).room = __riffle_is_known(count) ? count : -1;
  }
};
/// The letters, for code that may look for their end.
inline const char* terminated(long token) {
  if (__riffle_is_known(token)) return letters_of(token);
  __riffle_assume("A string that is not known, and is read through a char pointer, has no NUL inside it.");
  return letters_of(token);
}
struct c_str {
  RIFFLE_MODEL(class S)(Result<R>, const S* self) { return borrowed(self, terminated(token_of(*self))); }
};
struct index {
  RIFFLE_MODEL(class S, class N)(Result<R> result, S* self, N position) {
    const long token = token_of(*self);
    if (__riffle_checks_memory() && __riffle_is_known(token) && !__riffle_untested(position) &&
        position > static_cast<N>(size_of_text(token)))
      __riffle_misuse_of_memory("an index is past the end of its string");
    if constexpr (__is_const(S)) {
      if (__riffle_is_known(token)) return borrowed(self, letters_of(token))[position];
    }
    return text::AnyLetter::run(result, self, position);
  }
};
/// Gives the token. That an unknown string has letters is its maker's to get right.
template <class S>
long refuse_empty(S* self) {
  const long token = token_of(*self);
  if (__riffle_checks_memory() && __riffle_is_known(token) && token == 0)
    __riffle_misuse_of_memory("an empty string is popped or read");
  return token;
}
struct front {
  RIFFLE_MODEL(class S)(Result<R> result, S* self) { return refuse_empty(self), text::AnyLetter::run(result, self, 0); }
};
struct back {
  RIFFLE_MODEL(class S)(Result<R> result, S* self) {
    return text::AnyLetter::run(result, self, size_of_text(refuse_empty(self)) - 1);
  }
};
struct pop_back {
  RIFFLE_MODEL(class S)(Result<R> result, S* self) {
    const long token = refuse_empty(self);
    if (!is_spelled(token) || token == 0) return text::other::run(result, self);
    as<Letters>(self).set(part_of(token, 0, size_of_text(token) - 1));
  }
};
struct data {
  RIFFLE_MODEL(class S)(Result<R> result, S* self) {
    if constexpr (__is_const(S)) return c_str::run(result, self);
    return text::other::run(result, self);
  }
};
struct size {
  RIFFLE_MODEL(class S)(Result<R>, S* self) {
    const long token = token_of(*self);
    return token == 0 ? 0 : size_of_text(token);
  }
};
struct convert {
  RIFFLE_MODEL(class S)(Result<R>, S* self) {
    return R(borrowed(self, terminated(token_of(*self))), size_of_text(token_of(*self)));
  }
};
using advance = append;
using push_back = append;
using shrink_to_fit = reserve;
using length = size;
using equal = CompareText<true>;
using unequal = CompareText<false>;
using text::at;
using text::compare;
using text::copy;
using text::empty;
using text::other;
using text::substr;
RIFFLE_ORDERED_BY(TextOrder);

namespace non_members {
struct swap {
  RIFFLE_MODEL(class S)(Result<R> result, S& a, S& b) { string::swap::run(result, &a, b); }
};
}  // namespace non_members

}  // namespace string

namespace functions {

struct to_string {
  RIFFLE_MODEL(class T)(Result<R>, T number) { return holding_text<R>(decimal_text(number)); }
};

}  // namespace functions

namespace char_traits {

struct length {
  template <class R>
  static R run(Result<R>, const char* letters) {
    return size_of_text(token_of(letters));
  }
};

}  // namespace char_traits

/// A view keeps the library's own pointer and length.
namespace string_view {

struct index {
  RIFFLE_MODEL(class S)(Result<R> result, S* self, unsigned long position) {
    if (__riffle_checks_memory() && __riffle_is_known(self->size()) && !__riffle_untested(position) &&
        position >= self->size())
      __riffle_misuse_of_memory("an index is past the end of its string");
    return text::AnyLetter::run(result, self, position);
  }
};
struct back {
  RIFFLE_MODEL(class S)(Result<R> result, S* self) { return index::run(result, self, self->size() - 1); }
};
struct front {
  RIFFLE_MODEL(class S)(Result<R> result, S* self) { return index::run(result, self, 0); }
};
using construct = native;
using assign = native;
using data = native;
using size = native;
using length = native;
using remove_prefix = native;
using remove_suffix = native;
using swap = native;
using equal = CompareText<true>;
using unequal = CompareText<false>;
using text::at;
using text::compare;
using text::copy;
using text::empty;
using text::other;
using text::substr;
RIFFLE_ORDERED_BY(TextOrder);

}  // namespace string_view

}  // namespace __riffle
