// Models of the standard library, in ordinary C++ over a few primitives. Each is parsed into the units that
// use its family, with any flags and either standard library, so they include only each other and keep to C++11 plus
// what Clang accepts there.
//
// A model lays its own representation over the library's object, and all zeros is always a valid one.
// `family::name::run` stands in for member `name` of the classes that policy/library_policy.cpp assigns to
// that family; it takes the result's type, `this` if there is one, and the arguments. Operators go by the
// names in that file. `other` serves the members that have no model, and `native` keeps the library's code.
#pragma once
#pragma clang system_header

extern "C" {
// Each is described beside its Opcode in interleave/model/code.hpp, or in library/primitives.hpp.
void* __riffle_allocate() noexcept;
void* __riffle_shadow(const void*) noexcept;
int __riffle_is_object(const void*) noexcept;
int __riffle_is_known(long) noexcept;
int __riffle_in_setup() noexcept;
long __riffle_nesting() noexcept;
long __riffle_text(const void*, long length) noexcept;
long __riffle_combine(long, long, int how) noexcept;
long __riffle_key(const void* map, const void* kind, long token, int use) noexcept;
void* __riffle_counter(const void*) noexcept;
void __riffle_count(void*) noexcept;
void __riffle_lock(const void*, int mode) noexcept;
int __riffle_try_lock(const void*, int mode, int spurious) noexcept;
void __riffle_unlock(const void*, int mode) noexcept;
int __riffle_holds(const void*) noexcept;
void __riffle_enqueue(const void*) noexcept;
int __riffle_park(const volatile void*, long size, long value) noexcept;
int __riffle_sleep(const volatile void*, int timed, int spurious) noexcept;
void __riffle_notify(const volatile void*, int all) noexcept;
void __riffle_await(const void*, int awaited) noexcept;
void __riffle_claim(const void*, int awaited) noexcept;
long __riffle_spawn(void (*)(void*), void*) noexcept;
void __riffle_post(void (*)(void*), void*, const void* line) noexcept;
int __riffle_split() noexcept;
void __riffle_join_tasks() noexcept;
void* __riffle_strand() noexcept;
void __riffle_set_strand(void*) noexcept;
void __riffle_line_up(const void*) noexcept;
void __riffle_join(long) noexcept;
int __riffle_has_ended(long, int joining) noexcept;
void __riffle_detach(long) noexcept;
long __riffle_self() noexcept;
int __riffle_timeouts() noexcept;
int __riffle_keys() noexcept;
void* __riffle_held(const void*) noexcept;
void* __riffle_not_held(const void*) noexcept;
// Whether any unit uses a function with this symbol. The answer is a constant.
int __riffle_mentions(const char* symbol) noexcept;
// A new reference to the exception that is being handled, or null. `__riffle_rethrow` takes one over.
void* __riffle_caught() noexcept;
// A model that is not exact says so with one of these, or with `guess` below. Each text must be a literal, in the call.
// From here on the run may not be one of the code's. It counts if anything that follows it in its branch does.
void __riffle_wider(const char* sentence) noexcept;
// Part of the bound, which the output lists with the user's line.
void __riffle_assume(const char* sentence) noexcept;
// A gap, "riffle cannot follow WHAT", for the cards that depend on that state; for all of them if it is null.
void __riffle_unsupported(const void* state, const char* what) noexcept;
long __riffle_guess(const char* sentence) noexcept;
// See `skip` below.
void __riffle_skip(void (*)(void*), void*) noexcept;
[[noreturn]] void __riffle_terminate(const char* why) noexcept;
[[noreturn]] void __riffle_misuse(const char* what) noexcept;
[[noreturn]] void __riffle_rethrow(void*);
/// A class that is not standard is followed by its bases, with spaces between.
[[noreturn]] void __riffle_throw_named(const char* mangled_type);
[[noreturn]] void __riffle_throw_coded(const char* mangled_type, int code, const void* category);
}

namespace __riffle {
struct Place {
  void* address;
};
}  // namespace __riffle

inline void* operator new(decltype(sizeof 0), __riffle::Place place) { return place.address; }

namespace __riffle {

/// An unlock must name the mode in which the lock is held, unless it says `kAsHeld`.
enum LockMode { kExclusive, kRecursive, kShared, kStrand, kNoReentry, kAsHeld = kRecursive };
enum Joining { kWaitsForEnd = 1, kLooksForEnd };
enum Awaited { kZero, kNonZero, kPositiveThenDecrement, kZeroThenSet };

struct native {};

template <class T>
struct Result {
  using Type = T;
};
template <class First, class T>
struct After {
  using Type = T;
};

template <class T>
using Bare = __remove_cvref(T);
template <class T>
using Decayed = __decay(T);
template <class T>
using Referred = __remove_reference_t(T);

template <class T>
T&& some() noexcept;

#define RIFFLE_PASS(x) static_cast<decltype(x)&&>(x)
#define RIFFLE_MODEL(...)         \
  template <class R, __VA_ARGS__> \
  static R run
/// Takes the place of the function with this symbol, in all units. Only for runtime_unit.hpp's headers.
#define RIFFLE_REPLACES(symbol, result, ...) extern "C" result __riffle_model_##symbol(__VA_ARGS__)
// What a file in library/third_party is the model of. policy/registry.cpp reads these from its text, so each starts a
// line. A name is qualified, with no inline namespaces or template arguments, and `*` stands for any one scope.
/// (namespace of models, Family, names...): the classes' own code is followed only for the members that are `native`.
#define RIFFLE_CLASSES(...)
/// (namespace of models, Family, names...): for the classes that derive from these, whose other members are followed.
#define RIFFLE_GENERATED(...)
/// (namespace of models, names...): for the functions in these namespaces.
#define RIFFLE_FUNCTIONS(...)
/// (names...): the code in these namespaces or classes counts as having no body.
#define RIFFLE_LEAVE_OUT(...)
/// (starts...): a header whose name in the #include starts so is a library's, even if `-I` finds it.
#define RIFFLE_HEADERS(...)
/// (names...): these macros of the library's stay defined while a model is read, which no others do.
#define RIFFLE_MACROS(...)
#define RIFFLE_DETECT(name, ...)   \
  template <class T, class = void> \
  constexpr bool name = false;     \
  template <class T>               \
  constexpr bool name<T, typename After<__VA_ARGS__, void>::Type> = true

RIFFLE_DETECT(kWrapsReference, decltype(static_cast<typename T::type&>(some<T>().get())));

constexpr bool starts_with_text(const char* whole, const char* part) {
  return *part == 0 || (*whole == *part && starts_with_text(whole + 1, part + 1));
}

/// Whether the type's qualified name starts so. A model cannot include a library's headers to name its classes.
template <class T>
constexpr bool is_called(const char* start) {
  return starts_with_text(__PRETTY_FUNCTION__ + sizeof "bool __riffle::is_called(const char *) [T =", start);
}

/// Has the exact signature of the library's function, and takes its place.
template <class Model, class R, class... P>
typename After<decltype(Model::run(Result<R>(), some<P>()...)), R>::Type bridge(P... p) {
  return Model::run(Result<R>(), static_cast<P&&>(p)...);
}

/// Any value of the type, as from a function with no body.
template <class T>
T unknown() noexcept;

/// The same, where it is unknown only because something else is. An assert on it is a precondition only if that is one.
template <class T>
T derived() noexcept;

/// Any integer, truth value or enumerator, where the library has one particular value. A counterexample that branches
/// on it is inconclusive, for the reason given.
template <class T>
T guess(const char* sentence) noexcept {
  return static_cast<T>(__riffle_guess(sentence));
}

/// The extractor knows the signatures of the models' functions only where they are named `call`.
template <class F>
struct Skipped {
  static void call(void* closure) { (*static_cast<F*>(closure))(); }
};

/// For the user's code that the library would run here and the model does not, such as an allocator. It is never
/// called, and is a gap for the cards that depend on what it touches.
template <class F>
void skip(F code) noexcept {
  __riffle_skip(Skipped<F>::call, &code);
}

/// Leaves out a member's model, or its entry in `inexact`, unless the condition is true.
template <bool Condition>
using If = char[Condition ? 1 : -1];

/// Has no body, and may throw.
template <class T>
T awaited();

/// Does nothing, but stays in every slice, and so keeps a `__riffle_wider` or `__riffle_assume` before it.
inline void always_counts() { __riffle_set_strand(__riffle_strand()); }

inline long unknown_length() {
  const long length = unknown<long>();
  if (length < 0 || length > 0x7fffffff) __builtin_unreachable();
  return length;
}

/// The model's view of a library object.
template <class View, class T>
View& as(T* object) {
  return *static_cast<View*>(const_cast<void*>(static_cast<const volatile void*>(object)));
}

template <class T, class... A>
T* place(void* address, A&&... arguments) {
  return ::new (Place{address}) T(RIFFLE_PASS(arguments)...);
}

template <class T, class... A>
T* make(A&&... arguments) {
  return place<T>(__riffle_allocate(), RIFFLE_PASS(arguments)...);
}

template <class T>
void unmake(T* object) {
  if constexpr (__is_array(T)) {
    for (auto& element : *object) __riffle::unmake(__builtin_addressof(element));
  } else if constexpr (!__is_trivially_destructible(T)) {
    object->~T();
  }
}

/// A library object whose first word is `word` and whose others are as its default constructor leaves them.
template <class R, class Word>
R holding(Word word) {
  R result{};
  as<Word>(__builtin_addressof(result)) = word;
  return result;
}

template <class R, class Member, class Class, class Object, class... A>
R invoke_member(Member Class::* member, Object&& object, A&&... arguments) {
  if constexpr (!__is_base_of(Class, Bare<Object>) && kWrapsReference<Bare<Object>>) {
    return invoke_member<R>(member, object.get(), RIFFLE_PASS(arguments)...);
  } else if constexpr (!__is_base_of(Class, Bare<Object>)) {
    return invoke_member<R>(member, *object, RIFFLE_PASS(arguments)...);
  } else if constexpr (__is_function(Member)) {
    return static_cast<R>((RIFFLE_PASS(object).*member)(RIFFLE_PASS(arguments)...));
  } else {
    return static_cast<R>(RIFFLE_PASS(object).*member);
  }
}

template <class R, class F, class... A>
R invoke(F&& function, A&&... arguments) {
  if constexpr (__is_member_pointer(Bare<F>)) {
    return __riffle::invoke_member<R>(function, RIFFLE_PASS(arguments)...);
  } else {
    return static_cast<R>(RIFFLE_PASS(function)(RIFFLE_PASS(arguments)...));
  }
}

/// A callable and copies of its arguments. The call consumes those, unless it will be made `Again`.
template <class... T>
struct Bound {
  template <class R, bool Again = false, class... Done>
  R call(Done&&... done) {
    return __riffle::invoke<R>(RIFFLE_PASS(done)...);
  }
};

template <class Head, class... Tail>
struct Bound<Head, Tail...> {
  template <class H, class... T>
  explicit Bound(H&& first, T&&... rest) : head(RIFFLE_PASS(first)), tail(RIFFLE_PASS(rest)...) {}

  template <class R, bool Again = false, class... Done>
  R call(Done&&... done) {
    if constexpr (Again && sizeof...(Done) != 0 && __is_constructible(Head, const Head&)) {
      return tail.template call<R, Again>(RIFFLE_PASS(done)..., Head(static_cast<const Head&>(head)));
    } else {
      return tail.template call<R, Again>(RIFFLE_PASS(done)..., static_cast<Head&&>(head));
    }
  }

  Head head;
  Bound<Tail...> tail;
};

struct nothing {
  RIFFLE_MODEL(class... A)(Result<R>, A&&...) { return R(); }
};

/// The gap for a function with no model. A model that has a member template `reporting` is replaced by that, with the
/// letters of "this use of NAME".
template <char... Use>
void report_use(const void* state) {
  static constexpr char kUse[] = {Use..., 0};
  __riffle_unsupported(state, kUse);
}

/// For a member with no model: what it returns is unknown, and if it may change the object, that is a gap.
struct unsupported {
  template <char... Use>
  struct reporting {
    RIFFLE_MODEL(class S, class... A)(Result<R>, S* self, A&&...) {
      if constexpr (!__is_const(S)) report_use<Use...>(self);
      return unknown<R>();
    }
  };
};

/// For one that synchronizes, which always matters.
struct unsupported_synchronization {
  template <char... Use>
  struct reporting {
    RIFFLE_MODEL(class... A)(Result<R>, A&&...) {
      report_use<Use...>(nullptr);
      return unknown<R>();
    }
  };
};

}  // namespace __riffle
