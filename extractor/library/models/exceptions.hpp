// Exception pointers, error codes and type information. prepare/exceptions.cpp does the throwing and catching.
#pragma once
#pragma clang system_header

#include "handles.hpp"

extern "C" {
// The standard's error categories. They are defined nowhere, so their virtual functions are outside calls.
extern const long __riffle_generic_category;
extern const long __riffle_system_category;
extern const long __riffle_future_category;
}

namespace __riffle {

/// What comes before a thrown object. An exception from a function with no body has none.
struct Thrown {
  long uses;
  const void* type;
  void (*destroy)(void*);
  long padding;

  static void* retain(void* exception) noexcept {
    Thrown* thrown = held<Thrown>(exception);
    if (thrown && thrown->destroy) __atomic_fetch_add(&thrown->uses, 1, __ATOMIC_SEQ_CST);
    return exception;
  }
  static void release(void* exception) noexcept {
    Thrown* thrown = held<Thrown>(exception);
    if (thrown && thrown->destroy && __atomic_fetch_sub(&thrown->uses, 1, __ATOMIC_SEQ_CST) == 1)
      thrown->destroy(reinterpret_cast<char*>(thrown) + sizeof(Thrown));
  }
};

[[noreturn]] inline void throw_system_error(int code) {
  __riffle_throw_coded("St12system_error", code, kLibcxx ? &__riffle_system_category : &__riffle_generic_category);
}

[[noreturn]] inline void throw_future_error(int code) {
  __riffle_throw_coded("St12future_error", code, &__riffle_future_category);
}

namespace exception {
struct construct {
  RIFFLE_MODEL(class S)(Result<R>, S* self, decltype(nullptr) = nullptr) { as<void*>(self) = nullptr; }
  RIFFLE_MODEL(class S)(Result<R>, S* self, const S& other) { as<void*>(self) = Thrown::retain(as<void*>(&other)); }
  RIFFLE_MODEL(class S)(Result<R>, S* self, S&& other) { as<void*>(self) = take(as<void*>(&other)); }
};
struct destroy {
  RIFFLE_MODEL(class S)(Result<R>, S* self) { Thrown::release(as<void*>(self)); }
};
struct assign {
  RIFFLE_MODEL(class S, class Other)(Result<R>, S* self, Other&& other) {
    void* next = __is_lvalue_reference(Other) ? Thrown::retain(as<void*>(&other)) : take(as<void*>(&other));
    void* old = as<void*>(self);
    as<void*>(self) = next;
    Thrown::release(old);
    return *self;
  }
};
using swap = OneWord<void*>::swap;
using to_bool = OneWord<void*>::is_set;
using equal = OneWord<void*>::Compare<true>;
using unequal = OneWord<void*>::Compare<false>;
}  // namespace exception

/// For a class with one object for each value.
template <bool Equal>
struct SameObject {
  RIFFLE_MODEL(class S)(Result<R>, const S* self, const S& other) {
    if (__riffle_is_object(self) && __riffle_is_object(&other)) return (self == &other) == Equal;
    return unknown<bool>();
  }
};

namespace type_info {
using equal = SameObject<true>;
using unequal = SameObject<false>;
struct before {
  RIFFLE_MODEL(class S)(Result<R>, const S* self, const S& other) { return self < &other; }
};
struct hash_code {
  RIFFLE_MODEL(class S)(Result<R>, S* self) { return reinterpret_cast<R>(self); }
};
}  // namespace type_info

namespace error_category {
using type_info::equal;
using type_info::unequal;
}  // namespace error_category

/// An error_code or an error_condition.
struct ErrorCode {
  int value;
  const void* category;

  bool is_errno() const { return category == &__riffle_generic_category || category == &__riffle_system_category; }

  /// Whether std::errc names the number, or it is zero. Each library maps other system errors in its own way.
  bool is_portable() const {
    const unsigned long named = value < 64 ? 0xf0000dffffff7fffUL : value < 128 ? 0x200ecffebf100c88UL : 0xcUL;
    return value >= 0 && value < 192 && (named >> value % 64 & 1) != 0;
  }
};

namespace error_code {
RIFFLE_DETECT(kCode, decltype(some<T>().default_error_condition()));

struct equal {
  template <class Code, class Condition>
  static bool matches(const Code& code, const Condition& condition) {
    const ErrorCode& mine = as<ErrorCode>(&code);
    const ErrorCode& wanted = as<ErrorCode>(&condition);
    if (!__riffle_is_object(mine.category)) return unknown<bool>();
    if (__riffle_is_known(wanted.value) && !wanted.is_portable() && wanted.category == &__riffle_generic_category &&
        mine.category == &__riffle_system_category)
      __riffle_unsupported(nullptr, "comparing a system error with a generic one that std::errc does not name");
    if (wanted.category == &__riffle_generic_category &&
        (mine.is_errno() || mine.category == &__riffle_future_category))
      return mine.is_errno() && mine.value == wanted.value;
    return code.category().equivalent(mine.value, condition) || condition.category().equivalent(code, wanted.value);
  }

  RIFFLE_MODEL(class A, class B)(Result<R>, const A& left, const B& right) {
    if constexpr (!__is_same(A, B) && kCode<A>) {
      return matches(left, right);
    } else if constexpr (!__is_same(A, B)) {
      return matches(right, left);
    } else if (__riffle_is_object(as<ErrorCode>(&left).category) &&
               __riffle_is_object(as<ErrorCode>(&right).category)) {
      return left.category() == right.category() && left.value() == right.value();
    }
    return unknown<bool>();
  }
};
struct message {
  RIFFLE_MODEL(class S)(Result<R>, S* self) {
    skip([self] { static_cast<void>(self->category().message(self->value())); });
    return unknown<R>();
  }
};
}  // namespace error_code

namespace coded_error {
struct Error {
  void* table;
  void* message;
  ErrorCode code;
};

struct construct {
  RIFFLE_MODEL(class S, class First, class... Rest)(Result<R>, S* self, const First& first, const Rest&... rest) {
    Error& error = as<Error>(self);
    error.table = unknown<void*>();
    if constexpr (__is_same(First, S)) {
      error.code = as<Error>(&first).code;
    } else if constexpr (__is_class(First)) {
      error.code = as<ErrorCode>(&first);
    } else if constexpr (__is_enum(First)) {
      error.code = {static_cast<int>(first), &__riffle_future_category};
    } else {
      const void* const others[] = {&rest...};
      error.code = {first, others[0]};
    }
  }
};
struct code {
  RIFFLE_MODEL(class S)(Result<R>, S* self) { return as<Bare<R>>(&as<Error>(self).code); }
};
}  // namespace coded_error

namespace functions {
template <const long* Category>
struct CategoryAt {
  template <class R>
  static R run(Result<R>) {
    return as<Bare<R>>(Category);
  }
};
using generic_category = CategoryAt<&__riffle_generic_category>;
using system_category = CategoryAt<&__riffle_system_category>;
using future_category = CategoryAt<&__riffle_future_category>;

struct current_exception {
  template <class R>
  static R run(Result<R>) {
    return holding<R>(__riffle_caught());
  }
};
struct rethrow_exception {
  RIFFLE_MODEL(class E)(Result<R>, const E& error) {
    void* exception = as<void*>(&error);
    if (!exception) __riffle_misuse("a null std::exception_ptr is rethrown");
    __riffle_rethrow(Thrown::retain(exception));
  }
};
struct make_exception_ptr {
  RIFFLE_MODEL(class E)(Result<R>, E&& error) {
#if __cpp_exceptions
    try {
      throw static_cast<const E&>(error);
    } catch (...) {
      return holding<R>(__riffle_caught());
    }
#else
    __riffle_unsupported(nullptr, "std::make_exception_ptr with exceptions turned off");
    return R();
#endif
  }
};
}  // namespace functions

}  // namespace __riffle
