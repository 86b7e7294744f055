// A string is one word that stands for its contents, so copies of it agree and literals can be told apart.
// Joining the same parts gives the same unknown word, and whatever changes it in any other way leaves a new one.
#pragma once
#pragma clang system_header

#include "threads.hpp"

namespace __riffle {

RIFFLE_DETECT(kString, decltype(some<T>().c_str(), some<T>().shrink_to_fit()));
RIFFLE_DETECT(kStringView, decltype(some<T>().remove_prefix(0)));

template <class T>
constexpr bool kText =
    kString<T> || kStringView<T> || __is_same(Decayed<T>, const char*) || __is_same(Decayed<T>, char*);

template <class T>
long token_of(const T& text) {
  if constexpr (kString<T>) {
    return __riffle_text(as<void*>(&text));
  } else if constexpr (kStringView<T>) {
    return __riffle_text(text.data());
  } else if constexpr (kText<T>) {
    return __riffle_text(text);
  } else {
    return unknown<long>();
  }
}

template <class T>
long token_to_join(const T& part) {
  if constexpr (__is_same(T, char)) {
    return __riffle_joined(part, 2);
  } else {
    return token_of(part);
  }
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

struct text_is_empty {
  RIFFLE_MODEL(class S)(Result<R>, S* self) { return token_of(*self) == 0; }
};

namespace string {
RIFFLE_DETECT(kAllocator, decltype(some<T>().allocate(0)));

struct construct {
  RIFFLE_MODEL(class S, class... A)(Result<R>, S* self, const A&... from) {
    long token = 0;
    if constexpr ((0 + ... + (kAllocator<A> ? 0 : 1)) > 1) {
      token = unknown<long>();
    } else {
      ((token = kAllocator<A> ? token : token_of(from)), ...);
    }
    as<long>(self) = token;
  }
};
struct assign {
  RIFFLE_MODEL(class S, class... A)(Result<R>, S* self, const A&... from) {
    construct::run(Result<void>(), self, from...);
    return *self;
  }
};
struct plus {
  RIFFLE_MODEL(class A, class B)(Result<R>, const A& a, const B& b) {
    return holding_text<R>(__riffle_joined(token_to_join(a), token_to_join(b)));
  }
};
struct append {
  RIFFLE_MODEL(class S, class T)(Result<R>, S* self, const T& more) {
    as<long>(self) = __riffle_joined(token_of(*self), token_to_join(more));
    return static_cast<R>(*self);
  }
};
struct c_str {
  RIFFLE_MODEL(class S)(Result<R>, const S* self) {
    const long token = token_of(*self);
    return __riffle_is_known(token) && token == 0 ? "" : reinterpret_cast<R>(token);
  }
};
struct size {
  RIFFLE_MODEL(class S)(Result<R>, S* self) {
    const long length = unknown_length();
    if (__riffle_is_known(token_of(*self)) && (token_of(*self) == 0) != (length == 0)) __builtin_unreachable();
    return length;
  }
};
struct convert {
  RIFFLE_MODEL(class S)(Result<R>, S* self) { return R(self->c_str(), self->size()); }
};
using advance = append;
using push_back = append;
using clear = construct;
using destroy = nothing;
using reserve = nothing;
using length = size;
using empty = text_is_empty;
using equal = CompareText<true>;
using unequal = CompareText<false>;
}  // namespace string

namespace functions {
struct to_string {
  RIFFLE_MODEL(class T)(Result<R>, T number) {
    return holding_text<R>(__is_integral(T) ? __riffle_joined(static_cast<long>(number), 1) : unknown<long>());
  }
};
}  // namespace functions

namespace string_view {
using construct = native;
using data = native;
using size = native;
using length = native;
using empty = text_is_empty;
using equal = CompareText<true>;
using unequal = CompareText<false>;
}  // namespace string_view

}  // namespace __riffle
