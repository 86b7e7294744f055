// What the models of classes that are a handle to something else have in common.
#pragma once
#pragma clang system_header

#include "lifetimes.hpp"

namespace __riffle {

// A unit may have included none of the library's headers, so the models cannot ask its macros.
#if __has_include(<__config>)
constexpr bool kLibcxx = true;
#else
constexpr bool kLibcxx = false;
#endif

/// Null unless the model holds what it points to.
template <class T>
T* held(const void* pointer) {
  return __riffle_is_object(pointer) ? static_cast<T*>(__riffle_held(pointer)) : nullptr;
}

/// Calls it as the scope ends, however that is.
template <class F>
struct Finally {
  ~Finally() { action(); }
  F& action;
};

template <class T>
T take(T& from) {
  const T value = from;
  from = T();
  return value;
}

/// For an object that is one word of state.
template <class Word>
struct OneWord {
  struct construct {
    RIFFLE_MODEL(class S)(Result<R>, S* self) { as<Word>(self) = Word(); }
    RIFFLE_MODEL(class S)(Result<R>, S* self, decltype(nullptr)) { as<Word>(self) = Word(); }
    RIFFLE_MODEL(class S, class Other)(Result<R>, S* self, const Other& other) { as<Word>(self) = as<Word>(&other); }
  };
  struct assign {
    RIFFLE_MODEL(class S, class Other)(Result<R>, S* self, const Other& other) {
      construct::run(Result<void>(), self, other);
      return *self;
    }
  };
  struct swap {
    RIFFLE_MODEL(class S)(Result<R>, S* self, S& other) {
      const Word mine = as<Word>(self);
      as<Word>(self) = as<Word>(&other);
      as<Word>(&other) = mine;
    }
  };
  struct is_set {
    RIFFLE_MODEL(class S)(Result<R>, S* self) { return as<Word>(self) != Word(); }
  };
  struct copy {
    RIFFLE_MODEL(class S)(Result<R>, S* self) { return holding<R>(as<Word>(self)); }
  };
  static Word word(decltype(nullptr)) { return Word(); }
  template <class S>
  static Word word(S* self) {
    return as<Word>(self);
  }
  template <class S>
  static Word word(const S& self) {
    return as<Word>(&self);
  }
  template <bool Equal>
  struct Compare {
    RIFFLE_MODEL(class A, class B)(Result<R>, A&& a, B&& b) { return (word(a) == word(b)) == Equal; }
  };
};

template <class S>
struct ValueOf;
template <template <class> class Future, class T>
struct ValueOf<Future<T>> {
  using Type = T;
};

}  // namespace __riffle
