// What the models of parsers have in common. They parse nothing, so only an unknown input that no parser has seen gives
// a free result. Any other gives a guess.
#pragma once
#pragma clang system_header

#include "text.hpp"

namespace __riffle {

RIFFLE_DETECT(kStream, decltype(some<T&>().rdbuf()));
RIFFLE_DETECT(kHoldsText, decltype(some<T&>().str()));
RIFFLE_DETECT(kSized, decltype(some<const T&>().size()));

/// Buffers cannot be told apart, so all of a thread's count as one.
inline bool is_first_buffer() {
  static thread_local long seen;
  if (seen) return false;
  return __riffle_set_quietly(&seen, 1), true;
}

template <class Text>
const char* start_of(const Text& text) {
  if constexpr (kStringView<Text>) return text.data();
  if constexpr (!kStringView<Text>) return text;
}

template <class Input>
bool is_new_input(const Input& input) {
  if constexpr (kString<Input>) {
    return is_first_reading(token_of(input));
  } else if constexpr (kText<Input>) {
    // Letters in memory get a new token at each use.
    return is_first_reading(token_of(input)) && (!__riffle_is_object(start_of(input)) || is_first_buffer());
  } else if constexpr (kStream<Input>) {
    return !kHoldsText<Input>;
  } else if constexpr (kSized<Input>) {
    return !__riffle_is_known(input.size()) && is_first_buffer();
  } else {
    return is_first_buffer();
  }
}

/// For bytes whose length or end is given apart.
inline bool is_new_buffer(const void* bytes) {
  const char* letters = static_cast<const char*>(bytes);
  if (__riffle_is_object(bytes)) return !__riffle_is_known(letters[0]) && is_first_buffer();
  return !__riffle_is_known(reinterpret_cast<long>(bytes)) && is_first_buffer() &&
         is_first_reading(reinterpret_cast<long>(bytes));
}

template <class Input>
bool is_empty_text(const Input& input) {
  if constexpr (kText<Input>) return token_of(input) == 0;
  return false;
}

template <class T>
T unparsed() {
  return guess<T>("riffle does not parse a text that is known, that the program has made, or that was parsed before.");
}

/// Whether the parser accepts its input.
inline bool verdict_on(bool is_new) { return is_new ? unknown<bool>() : unparsed<bool>(); }

}  // namespace __riffle
