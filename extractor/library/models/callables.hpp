// std::function: one word that points to an unchanging Target, so that a stored callback is one tracked value.
#pragma once
#pragma clang system_header

#include "threads.hpp"

extern "C" void __riffle_misuse_unless_caught(const char* what);

namespace __riffle {

template <class Signature>
struct Target;

/// The extractor reads `invoke` as the first word, to see what a callable handed to outside code can do.
template <class R, class... A>
struct Target<R(A...)> {
  R (*invoke)(Target*, A&&...);
  Target* (*clone)(Target*);
  void (*destroy)(Target*);
  /// For a target that stands for whatever unseen code installed: nothing may have been.
  bool absent;

  template <class F>
  struct Of;
  struct Unknown;
};

/// One of the `candidate`s with this result type, or null if there is none. The extractor defines it.
template <class T>
T* fitting() noexcept;

template <class R, class... A>
template <class F>
struct Target<R(A...)>::Of : Target {
  template <class G>
  explicit Of(G&& given) : Target{&call, &copy, &end, false}, function(RIFFLE_PASS(given)) {}

  static R call(Target* self, A&&... arguments) {
    return __riffle::invoke<R>(static_cast<Of*>(self)->function, RIFFLE_PASS(arguments)...);
  }
  static Target* copy(Target* self) {
    if constexpr (__is_constructible(F, const F&))
      return make<Of>(static_cast<const F&>(static_cast<Of*>(self)->function));
    return self;
  }
  static void end(Target* self) {
    __riffle::unmake(__builtin_addressof(static_cast<Of*>(self)->function));
    happens<kFree>(self);
  }

  F function;
};

/// A target with unknown captures, for a call whose real target is not known.
template <class F, class T>
__attribute__((used)) T* candidate() {
  using Holder = typename T::template Of<F>;
  Holder* holder = static_cast<Holder*>(__riffle_allocate());
  holder->invoke = &Holder::call;
  ::new (Place{__builtin_addressof(holder->function)}) F(unknown<F>());
  return holder;
}

// These two have no body. The first counts as the user's, so it may write their globals.
template <class R, class... A>
R callback(A&&...);
template <class R, class... A>
R counted_callback(A&&...);

template <class R, class... A>
struct Target<R(A...)>::Unknown {
  template <bool Counted>
  static R call(Target*, A&&... arguments) {
    // A callback that wraps another fits its own capture, without end.
    if (Target* target = __riffle_nesting() <= 2 ? fitting<Target>() : nullptr)
      return target->invoke(target, RIFFLE_PASS(arguments)...);
    if constexpr (Counted) {
      return counted_callback<R, A...>(RIFFLE_PASS(arguments)...);
    } else {
      return callback<R, A...>(RIFFLE_PASS(arguments)...);
    }
  }
  static Target* copy(Target* self) { return self; }
  static void end(Target*) {}
};

template <class A, class B>
constexpr bool kSameTemplate = false;
template <template <class> class Of, class A, class B>
constexpr bool kSameTemplate<Of<A>, Of<B>> = true;

RIFFLE_DETECT(kAllocatesItself, decltype(T::operator new(sizeof(T))));

template <class S>
struct Callable {
  using Held = Target<typename ValueOf<S>::Type>;

  Held* target;
  void* counter;  // of the counted member that this is a copy of

  void* counted_as() const {
    void* own = __riffle_counter(this);
    return own ? own : counter;
  }

  template <class F>
  static Callable from(F&& function) {
    using T = Decayed<F>;
    if constexpr (__is_same(T, decltype(nullptr))) {
      return Callable();
    } else if constexpr (__is_same(T, S)) {
      constexpr bool kCopies = __is_lvalue_reference(F) || __is_const(F);
      Callable& other = as<Callable>(__builtin_addressof(function));
      Held* held = kCopies ? other.target : take(other.target);
      return {kCopies && held ? held->clone(held) : held, other.counted_as()};
    } else {
      if constexpr (__is_pointer(T) || __is_member_pointer(T) || kSameTemplate<T, S>) {
        if (!function) return Callable();
      }
      if constexpr (kAllocatesItself<T>) skip([] { static_cast<void>(T::operator new(sizeof(T))); });
      static_cast<void>(&candidate<T, Held>);
      return {make<typename Held::template Of<T>>(RIFFLE_PASS(function)), nullptr};
    }
  }

  Callable replace(Callable next) {
    const Callable old{target, counted_as()};
    target = next.target;
    if (counter != next.counter && !__riffle_counter(this)) counter = next.counter;
    return old;
  }
  void release() const {
    if (target) target->destroy(target);
  }
};

namespace function {
struct construct {
  RIFFLE_MODEL(class S)(Result<R> result, S* self) { run(result, self, nullptr); }
  RIFFLE_MODEL(class S, class F)(Result<R>, S* self, F&& function) {
    const Callable<S> made = Callable<S>::from(RIFFLE_PASS(function));
    as<Callable<S>>(self).target = made.target;
    as<Callable<S>>(self).counter = made.counter;
  }
};
struct destroy {
  RIFFLE_MODEL(class S)(Result<R>, S* self) { as<Callable<S>>(self).release(), __riffle::vacate(self); }
};
struct assign {
  RIFFLE_MODEL(class S, class F)(Result<R>, S* self, F&& function) {
    as<Callable<S>>(self).replace(Callable<S>::from(RIFFLE_PASS(function))).release();
    return *self;
  }
};
struct swap {
  RIFFLE_MODEL(class S)(Result<R>, S* self, S& other) {
    Callable<S>& theirs = as<Callable<S>>(&other);
    theirs.replace(as<Callable<S>>(self).replace({theirs.target, theirs.counted_as()}));
  }
};
struct to_bool {
  RIFFLE_MODEL(class S)(Result<R>, S* self) {
    const auto* target = as<Callable<Bare<S>>>(self).target;
    return target && !target->absent;
  }
};
struct call {
  RIFFLE_MODEL(class S, class... A)(Result<R>, S* self, A&&... arguments) {
    const Callable<Bare<S>>& callable = as<Callable<Bare<S>>>(self);
    auto* target = callable.target;
    if (!target) {
      __riffle_misuse_unless_caught("an empty callback is called");
      __riffle_throw_named("St17bad_function_call");
    }
    __riffle_count(callable.counted_as());
    return target->invoke(target, RIFFLE_PASS(arguments)...);
  }
};

/// Not a member: the extractor calls it to give the object any value.
struct havoc {
  RIFFLE_MODEL(class S)(Result<R>, S* self) {
    using Held = typename Callable<S>::Held;
    using Unknown = typename Held::Unknown;
    Held* target = static_cast<Held*>(__riffle_allocate());
    target->clone = &Unknown::copy;
    target->destroy = &Unknown::end;
    if (__riffle_counter(self)) {
      target->invoke = &Unknown::template call<true>;
    } else {
      target->invoke = &Unknown::template call<false>;
      target->absent = unknown<bool>();
    }
    as<Callable<S>>(self).target = target;
    as<Callable<S>>(self).counter = nullptr;
  }
};
}  // namespace function

}  // namespace __riffle
