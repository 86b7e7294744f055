// shared_ptr and weak_ptr. A pointer with no Owner is to a pre-existing object, which is never destroyed.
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
  static void end(Owner* owner) { static_cast<OwnerOf*>(owner)->deleter(static_cast<OwnerOf*>(owner)->pointer); }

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

template <class Result, class Base>
Base* sharing_base(Result (Base::*)());
RIFFLE_DETECT(kSharesItself, decltype(sharing_base(&T::shared_from_this)));

template <class S, class U>
void* converted(U* pointer) {
  return const_cast<void*>(static_cast<const volatile void*>(static_cast<typename S::element_type*>(pointer)));
}

template <class S, class Other>
Shared converted(const Other&, Shared shared) {
  return {converted<S>(static_cast<typename Other::element_type*>(shared.object)), shared.owner};
}

template <class S, class U, class Deleter>
Shared own(U* pointer, Deleter deleter) {
  Owner* owner = __riffle_in_setup() ? nullptr : make<OwnerOf<U*, Deleter>>(pointer, RIFFLE_PASS(deleter));
  if constexpr (kSharesItself<Bare<U>>) {
    using Base = decltype(sharing_base(&Bare<U>::shared_from_this));
    if (pointer) as<Shared>(static_cast<Base>(const_cast<Bare<U>*>(pointer))).owner = owner;
  }
  return {converted<S>(pointer), owner};
}

struct Unmake {
  template <class T>
  void operator()(T* object) const {
    if (object) unmake(object);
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
    return own<S>(from, Unmake());
  } else if constexpr (kUnique<T>) {
    return from ? own<S>(from.release(), static_cast<typename T::deleter_type&&>(from.get_deleter())) : Shared();
  } else if constexpr (kWeak<T>) {
    const Shared locked = as<Shared>(&from).locked();
    if (!locked.object) __riffle_throw_named("St12bad_weak_ptr");
    return converted<S>(from, locked);
  } else if constexpr (kCounted<T>) {
    return converted<S>(from, __is_lvalue_reference(A) ? as<Shared>(&from).retained() : as<Shared>(&from).moved());
  } else {
    return Shared();
  }
}
template <class S, class A, class B, class... Allocator>
Shared value(A&& first, B&& second, Allocator&&...) {
  if constexpr (kCounted<Bare<A>>) {
    return {converted<S>(second), value<Bare<A>>(RIFFLE_PASS(first)).owner};
  } else if constexpr (__is_pointer(Bare<A>)) {
    return own<S>(first, RIFFLE_PASS(second));
  } else {
    return own<S>(static_cast<typename S::element_type*>(nullptr), RIFFLE_PASS(second));
  }
}

struct construct {
  RIFFLE_MODEL(class S, class... A)(Result<R>, S* self, A&&... from) {
    const Shared made = value<S>(RIFFLE_PASS(from)...);
    as<Shared>(self).object = made.object;
    as<Shared>(self).owner = made.owner;
  }
};
struct destroy {
  RIFFLE_MODEL(class S)(Result<R>, S* self) { as<Shared>(self).release(); }
};
struct reset {
  RIFFLE_MODEL(class S, class... A)(Result<R>, S* self, A&&... from) {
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
    const Shared& shared = as<Shared>(self);
    if (shared.owner) return __atomic_load_n(&shared.owner->uses, __ATOMIC_SEQ_CST);
    const long uses = shared.object ? unknown_length() : 0;
    if (shared.object && uses == 0) __builtin_unreachable();
    return uses;
  }
};
using arrow = get;
using to_bool = OneWord<void*>::is_set;
using other = unsupported;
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
    const Shared& weak = as<Shared>(self);
    return weak.owner ? __atomic_load_n(&weak.owner->uses, __ATOMIC_SEQ_CST) == 0 : !weak.object || unknown<bool>();
  }
};
using destroy = nothing;
using shared_ptr::other;
using shared_ptr::swap;
}  // namespace weak_ptr

namespace shares_itself {
template <class R, class S>
Shared self_of(S* self) {
  return {converted<R>(static_cast<typename R::element_type*>(const_cast<Bare<S>*>(self))), as<Shared>(self).owner};
}

struct construct {
  RIFFLE_MODEL(class S, class... A)(Result<R>, S* self, A&&...) { as<Shared>(self).owner = nullptr; }
};
struct shared_from_this {
  RIFFLE_MODEL(class S)(Result<R>, S* self) { return holding<R>(self_of<R>(self).retained()); }
};
struct weak_from_this {
  RIFFLE_MODEL(class S)(Result<R>, S* self) { return holding<R>(self_of<R>(self)); }
};
using destroy = nothing;
}  // namespace shares_itself

namespace functions {
struct make_shared {
  RIFFLE_MODEL(class... A)(Result<R>, A&&... arguments) {
    using T = Bare<typename R::element_type>;
    if constexpr (__is_array(typename ValueOf<R>::Type)) {
      return holding<R>(Shared{__riffle_allocate(), nullptr});
    } else {
      return holding<R>(own<R>(make<T>(RIFFLE_PASS(arguments)...), Unmake()));
    }
  }
};
struct allocate_shared {
  RIFFLE_MODEL(class Allocator, class... A)(Result<R> result, Allocator&&, A&&... arguments) {
    return make_shared::run(result, RIFFLE_PASS(arguments)...);
  }
};
}  // namespace functions

}  // namespace __riffle
