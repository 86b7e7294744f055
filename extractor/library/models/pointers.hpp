// shared_ptr and weak_ptr. A pointer with no Owner is to an object that unseen code keeps alive.
#pragma once
#pragma clang system_header

#include "threads.hpp"

namespace __riffle {

struct Owner {
  long uses;
  void (*dispose)(Owner*);
};

template <class Pointer, class Deleter>
struct OwnerOf : Owner {
  OwnerOf(Pointer owned, Deleter&& how) : Owner{1, &end}, pointer(owned), deleter(RIFFLE_PASS(how)) {}
  static void end(Owner* owner) {
    OwnerOf& self = *static_cast<OwnerOf*>(owner);
    self.deleter(self.pointer);
    __riffle::unmake(__builtin_addressof(self.deleter));
  }

  Pointer pointer;
  Deleter deleter;
};

struct Shared {
  void* object;
  Owner* owner;

  Shared retained() const {
    const Shared copy{object, owner};
    if (copy.owner) __atomic_fetch_add(&copy.owner->uses, 1, __ATOMIC_SEQ_CST);
    return copy;
  }
  Shared moved() { return {take(object), owner ? take(owner) : nullptr}; }
  void release() const {
    if (owner && __atomic_fetch_sub(&owner->uses, 1, __ATOMIC_SEQ_CST) == 1) owner->dispose(owner);
  }
  Shared locked() const {
    const Shared copy{object, owner};
    if (!copy.owner) return copy.object && unknown<bool>() ? copy : Shared();
    long uses = __atomic_load_n(&copy.owner->uses, __ATOMIC_SEQ_CST);
    while (uses != 0) {
      if (__atomic_compare_exchange_n(&copy.owner->uses, &uses, uses + 1, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST))
        return copy;
    }
    return Shared();
  }
  /// Gives back the old value. The owner is written only if it changes, which for pre-existing objects it never does.
  Shared replace(Shared next) {
    const Shared old{object, owner};
    object = next.object;
    if (old.owner != next.owner) owner = next.owner;
    return old;
  }
};

RIFFLE_DETECT(kWeak, decltype(some<T>().expired()));
RIFFLE_DETECT(kCounted, decltype(some<T>().use_count()));
RIFFLE_DETECT(kUnique, decltype(some<T>().get_deleter()));

RIFFLE_DETECT(kSharesItself, decltype(static_cast<typename T::enable_shared_from_this*>(some<T*>())));

RIFFLE_DETECT(kOfBoost, decltype(&T::owner_hash_value));

template <class S>
[[noreturn]] void throw_expired() {
  if constexpr (kOfBoost<S>) __riffle_throw_named("N5boost12bad_weak_ptrE St9exception");
  __riffle_throw_named("St12bad_weak_ptr");
}

template <class S, class U>
void* converted(U* pointer) {
  return const_cast<void*>(static_cast<const volatile void*>(static_cast<typename S::element_type*>(pointer)));
}

template <class S, class Other>
Shared converted(const Other&, Shared shared) {
  return {converted<S>(static_cast<typename Other::element_type*>(shared.object)), shared.owner};
}

/// In an enable_shared_from_this, `owner` is null for a pre-existing object, and has no uses until the object is owned.
template <class S, class Pointer, class Deleter>
Shared own(Pointer pointer, Deleter deleter) {
  Owner* owner = make<OwnerOf<Pointer, Deleter>>(pointer, RIFFLE_PASS(deleter));
  using U = Bare<__remove_pointer(Pointer)>;
  if constexpr (kSharesItself<U> && !__is_array(typename ValueOf<S>::Type)) {
    if (pointer) {
      Owner*& known = as<Shared>(static_cast<const typename U::enable_shared_from_this*>(pointer)).owner;
      if (!known || __atomic_load_n(&known->uses, __ATOMIC_SEQ_CST) == 0) known = owner;
    }
  }
  return {converted<S>(static_cast<typename S::element_type*>(pointer)), owner};
}

template <bool Array>
struct Delete {
  template <class T>
  void operator()(T* object) const {
    if constexpr (Array) delete[] object;
    if constexpr (!Array) delete object;
  }
};

/// A unique_ptr's deleter, which may be a reference.
template <class Deleter>
struct Adopted {
  template <class Pointer>
  void operator()(Pointer pointer) {
    deleter(pointer);
  }
  Deleter deleter;
};

struct Unmake {
  template <class T>
  void operator()(T* object) const {
    if (object) __riffle::dispose(object);
  }
};

namespace shared_ptr {
template <class S>
Shared value() {
  return Shared();
}
template <class S, class A>
Shared value(A&& from) {
  using T = Bare<A>;
  if constexpr (__is_pointer(T)) {
    return own<S>(from, Delete<__is_array(typename ValueOf<S>::Type)>());
  } else if constexpr (kUnique<T>) {
    using Deleter = Adopted<typename T::deleter_type>;
    if (!from) return Shared();
    return own<S>(from.release(), Deleter{static_cast<typename T::deleter_type&&>(from.get_deleter())});
  } else if constexpr (kWeak<T>) {
    const Shared locked = as<Shared>(&from).locked();
    if (!locked.object && !locked.owner) throw_expired<S>();
    return converted<S>(from, locked);
  } else if constexpr (kCounted<T>) {
    return converted<S>(from, __is_lvalue_reference(A) ? as<Shared>(&from).retained() : as<Shared>(&from).moved());
  } else {
    return Shared();
  }
}
template <class S, class A, class B>
Shared value(A&& first, B&& second) {
  if constexpr (kCounted<Bare<A>>) {
    return {converted<S>(second), value<Bare<A>>(RIFFLE_PASS(first)).owner};
  } else {
    return own<S>(first, RIFFLE_PASS(second));
  }
}

/// Constructors that take an allocator have no model.
template <class... A>
using WithoutAllocator = char[sizeof...(A) < 3 ? 1 : -1];

struct construct {
  RIFFLE_MODEL(class S, class... A, class = WithoutAllocator<A...>)(Result<R>, S* self, A&&... from) {
    const Shared made = value<S>(RIFFLE_PASS(from)...);
    as<Shared>(self).object = made.object;
    as<Shared>(self).owner = made.owner;
  }
};
struct destroy {
  RIFFLE_MODEL(class S)(Result<R>, S* self) { as<Shared>(self).release(), __riffle::vacate(self); }
};
struct reset {
  RIFFLE_MODEL(class S, class... A, class = WithoutAllocator<A...>)(Result<R>, S* self, A&&... from) {
    as<Shared>(self).replace(value<S>(RIFFLE_PASS(from)...)).release();
  }
};
struct assign {
  RIFFLE_MODEL(class S, class A)(Result<R>, S* self, A&& from) {
    reset::run(Result<void>(), self, RIFFLE_PASS(from));
    return *self;
  }
};
struct swap {
  RIFFLE_MODEL(class S)(Result<R>, S* self, S& other) {
    Shared& theirs = as<Shared>(&other);
    theirs.replace(as<Shared>(self).replace({theirs.object, theirs.owner}));
  }
};
struct get {
  RIFFLE_MODEL(class S)(Result<R>, S* self) { return static_cast<R>(as<Shared>(self).object); }
};
struct deref {
  RIFFLE_MODEL(class S)(Result<R>, S* self) { return *static_cast<Referred<R>*>(as<Shared>(self).object); }
};
struct index {
  RIFFLE_MODEL(class S, class N)(Result<R>, S* self, N at) {
    return static_cast<Referred<R>*>(as<Shared>(self).object)[at];
  }
};
struct use_count {
  RIFFLE_MODEL(class S)(Result<R>, S* self) {
    reads(self);
    const Shared& shared = as<Shared>(self);
    if (shared.owner) return __atomic_load_n(&shared.owner->uses, __ATOMIC_RELAXED);
    const long uses = shared.object ? unknown_length() : 0;
    if (shared.object && uses == 0) __builtin_unreachable();
    return uses;
  }
};
struct unique {
  RIFFLE_MODEL(class S)(Result<R>, S* self) { return use_count::run(Result<long>(), self) == 1; }
};
struct owner_before {
  static const void* owner_of(const Shared& shared) { return shared.owner ? shared.owner : shared.object; }
  RIFFLE_MODEL(class S, class Other)(Result<R>, S* self, const Other& other) {
    __riffle_assume("Pointers to different objects that were there before the handlers have different owners.");
    reads(self), reads(&other);
    return owner_of(as<Shared>(self)) < owner_of(as<Shared>(&other));
  }
};
using arrow = get;
using to_bool = OneWord<void*>::is_set;
}  // namespace shared_ptr

namespace weak_ptr {
template <class S>
Shared value() {
  return Shared();
}
template <class S, class A>
Shared value(A&& from) {
  const Shared copy = converted<S>(from, {as<Shared>(&from).object, as<Shared>(&from).owner});
  if constexpr (!__is_lvalue_reference(A) && kWeak<Bare<A>>) as<Shared>(&from).moved();
  return copy;
}

struct construct {
  RIFFLE_MODEL(class S, class... A)(Result<R>, S* self, A&&... from) {
    const Shared made = value<S>(RIFFLE_PASS(from)...);
    as<Shared>(self).object = made.object;
    as<Shared>(self).owner = made.owner;
  }
};
struct reset {
  RIFFLE_MODEL(class S)(Result<R>, S* self) { as<Shared>(self).replace(Shared()); }
};
struct assign {
  RIFFLE_MODEL(class S, class A)(Result<R>, S* self, A&& from) {
    as<Shared>(self).replace(value<S>(RIFFLE_PASS(from)));
    return *self;
  }
};
struct lock {
  RIFFLE_MODEL(class S)(Result<R>, S* self) { return holding<R>(as<Shared>(self).locked()); }
};
struct expired {
  RIFFLE_MODEL(class S)(Result<R>, S* self) {
    reads(self);
    const Shared& weak = as<Shared>(self);
    return weak.owner ? __atomic_load_n(&weak.owner->uses, __ATOMIC_SEQ_CST) == 0 : !weak.object || unknown<bool>();
  }
};
struct use_count {
  RIFFLE_MODEL(class S)(Result<R> result, S* self) {
    return !as<Shared>(self).owner && expired::run(Result<bool>(), self) ? 0 : shared_ptr::use_count::run(result, self);
  }
};
using destroy = end_life;
using shared_ptr::owner_before;
using shared_ptr::swap;
}  // namespace weak_ptr

namespace shares_itself {
template <class R, class S>
Shared self_of(S* self) {
  return {converted<R>(static_cast<typename R::element_type*>(const_cast<Bare<S>*>(self))), as<Shared>(self).owner};
}

struct construct {
  RIFFLE_MODEL(class S, class... A)(Result<R>, S* self, A&&...) {
    as<Shared>(self).owner = __riffle_in_setup() ? nullptr : make<Owner>();
  }
};
struct shared_from_this {
  RIFFLE_MODEL(class S)(Result<R>, S* self) {
    const Shared shared = self_of<R>(self);
    if (!shared.owner) {
      __riffle_assume("An object that was there before the handlers is owned by a shared_ptr.");
      return holding<R>(shared);
    }
    if (!shared.locked().owner) throw_expired<R>();
    return holding<R>(shared);
  }
};
struct weak_from_this {
  RIFFLE_MODEL(class S)(Result<R>, S* self) { return holding<R>(self_of<R>(self)); }
};
using destroy = nothing;
}  // namespace shares_itself

namespace shared_ptr::non_members {

struct make_shared {
  RIFFLE_MODEL(class... A, class = char[__is_array(typename ValueOf<R>::Type) ? -1 : 1])(Result<R>, A&&... arguments) {
    return holding<R>(own<R>(make<Bare<typename R::element_type>>(RIFFLE_PASS(arguments)...), Unmake()));
  }
};
struct allocate_shared {
  template <class R, class Allocator, class... A>
  static auto run(Result<R> result, Allocator&&, A&&... arguments)
      -> decltype(make_shared::run(result, RIFFLE_PASS(arguments)...)) {
    __riffle_assume("The allocator that is given to allocate_shared is not called.");
    return make_shared::run(result, RIFFLE_PASS(arguments)...);
  }
};

}  // namespace shared_ptr::non_members

namespace shared_ptr::inexact {
// The libraries keep a deleter until the last weak_ptr has gone.
struct construct {
  RIFFLE_MODEL(class S, class A, class Deleter, class = If<!__is_trivially_destructible(Bare<Deleter>)>)
  (Result<R>, S*, A&&, Deleter&&);
};
using reset = construct;
using non_members::allocate_shared;
}  // namespace shared_ptr::inexact

// The atomic functions on a shared_ptr, which both libraries write with a lock.
namespace functions {

template <class S>
struct Locked {
  explicit Locked(S* pointer) : address(pointer) { __riffle_lock(address, kExclusive); }
  ~Locked() { __riffle_unlock(address, kExclusive); }
  S* address;
};
template <class S>
using IfShared = decltype(some<S&>().use_count());

struct atomic_load {
  RIFFLE_MODEL(class S, class... Order, class = IfShared<S>)(Result<R>, S* pointer, Order...) {
    const Locked<S> lock(pointer);
    return *pointer;
  }
};
struct atomic_exchange {
  RIFFLE_MODEL(class S, class... Order, class = IfShared<S>)(Result<R>, S* pointer, S&& value, Order...) {
    const Locked<S> lock(pointer);
    pointer->swap(value);
    if constexpr (!__is_void(R)) return static_cast<S&&>(value);
  }
};
struct atomic_compare_exchange_strong {
  RIFFLE_MODEL(class S, class... Order, class = IfShared<S>)(Result<R>, S* pointer, S* expected, S&& value, Order...) {
    S old;
    const Locked<S> lock(pointer);
    if (*pointer == *expected && !pointer->owner_before(*expected) && !expected->owner_before(*pointer))
      return pointer->swap(value), true;
    old.swap(*expected);
    *expected = *pointer;
    return false;
  }
};
using atomic_store = atomic_exchange;
using atomic_load_explicit = atomic_load;
using atomic_store_explicit = atomic_store;
using atomic_exchange_explicit = atomic_exchange;
using atomic_compare_exchange_strong_explicit = atomic_compare_exchange_strong;
using atomic_compare_exchange_weak = atomic_compare_exchange_strong;
using atomic_compare_exchange_weak_explicit = atomic_compare_exchange_strong;

}  // namespace functions

}  // namespace __riffle
