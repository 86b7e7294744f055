// The members of map, set and their unordered forms, and of their iterators.
#pragma once
#pragma clang system_header

#include "map_operations.hpp"

namespace __riffle {

namespace map {

template <class S>
Map<Shape<S>> of(S* self) {
  return Map<Shape<S>>(self);
}

/// For a member that only reads the structure.
template <class S>
Map<Shape<S>> observed(S* self) {
  return reads(self), of(self);
}

template <class Iterator>
int slot_of(const Iterator& at) {
  if (!__riffle_is_object(as<Cursor*>(&at))) __riffle_unsupported(nullptr, "an iterator that riffle did not see made");
  return as<Cursor*>(&at)->slot;
}

/// Members that take a hint give a bare iterator, and the hint changes nothing else.
template <class Model>
struct Hinted {
  RIFFLE_MODEL(class S, class First, class... A)(Result<R>, S* self, First&& first, A&&... rest) {
    if constexpr (!kPair<R>) __riffle::redeem(as<Cursor*>(&first));
    if constexpr (kPair<R>)
      return of(self).template result<R>(Model::in(of(self), RIFFLE_PASS(first), RIFFLE_PASS(rest)...));
    if constexpr (!kPair<R>) return of(self).template result<R>(Model::in(of(self), RIFFLE_PASS(rest)...));
  }
};
template <bool LooksFirst, bool ByKey = kLibcxx>
struct Emplace {
  template <class M, class... A>
  static Insertion in(M map, A&&... arguments) {
    return map.template emplace<LooksFirst, ByKey>(RIFFLE_PASS(arguments)...);
  }
};
struct TryEmplace {
  template <class M, class... A>
  static Insertion in(M map, A&&... arguments) {
    return map.try_emplace(RIFFLE_PASS(arguments)...);
  }
};
struct InsertOrAssign {
  template <class M, class K, class V>
  static Insertion in(M map, K&& key, V&& value) {
    const auto insertion = map.try_emplace(RIFFLE_PASS(key), RIFFLE_PASS(value));
    if (!insertion.added) map.table.item(insertion.slot).second = RIFFLE_PASS(value);
    return insertion;
  }
};

struct construct {
  RIFFLE_MODEL(class S, class... A)(Result<R>, S* self, A&&... from) {
    Slots& slots = of(self).table;
    happens<kBegin>(self, sizeof(S));
    __builtin_memset(slots.present, 0, kMapCapacity);
    slots.known = 0;
    slots.open = false;
    slots.room = 0;
    skip_allocator<S>(from...);
    of(self).keep_comparator(from...);
    of(self).fill(RIFFLE_PASS(from)...);
  }
};
struct destroy {
  RIFFLE_MODEL(class S)(Result<R>, S* self) {
    if (__is_trivially_destructible(typename S::value_type) && !__riffle_checks_memory()) return;
    auto& table = of(self).table;
    for (int slot = 0; slot < table.limit(); ++slot) {
      if (table.holds(slot)) of(self).destroy(slot);
    }
    __riffle::vacate(self);
  }
};
struct clear {
  RIFFLE_MODEL(class S)(Result<R>, S* self) { of(self).clear(); }
};
struct assign {
  RIFFLE_MODEL(class S, class A)(Result<R>, S* self, A&& from) {
    if (static_cast<const void*>(__builtin_addressof(from)) == self) {
      // A tree that is moved to itself is emptied.
      if constexpr (!__is_lvalue_reference(A) && !kHashed<Shape<S>>) of(self).clear();
      return *self;
    }
    of(self).clear();
    of(self).fill(RIFFLE_PASS(from));
    return *self;
  }
};
struct swap {
  RIFFLE_MODEL(class S)(Result<R>, S* self, S& other) {
    auto spare = of(static_cast<S*>(__riffle_allocate()));
    spare.template take_from<false>(of(self));
    of(self).template take_from<false>(of(&other));
    of(&other).template take_from<false>(spare);
  }
};
struct size {
  RIFFLE_MODEL(class S)(Result<R>, S* self) { return observed(self).table.size(); }
};
struct empty {
  RIFFLE_MODEL(class S)(Result<R>, S* self) { return observed(self).table.size() == 0; }
};
struct reserve {
  RIFFLE_MODEL(class S, class N)(Result<R>, S* self, N count) {
    writes(self);
    happens<kInvalidate>(of(self).table.iterators(0), kMapCapacity);
    of(self).rank(kNoSlot);
    of(self).table.room = !__riffle_is_known(count) ? -1 : count < kMapCapacity ? count : kMapCapacity;
  }
};
struct begin {
  RIFFLE_MODEL(class S)(Result<R>, S* self) {
    return of(self).template iterator<R>(of(self).step(&observed(self).table, kNoSlot, true));
  }
};
struct end {
  RIFFLE_MODEL(class S)(Result<R>, S* self) { return observed(self).template iterator<R>(kNoSlot); }
};
struct find {
  RIFFLE_MODEL(class S, class K)(Result<R>, S* self, const K& key) {
    return of(self).template iterator<R>(observed(self).find(key));
  }
};
struct count {
  RIFFLE_MODEL(class S, class K)(Result<R>, S* self, const K& key) { return observed(self).count(key); }
};
template <bool Past>
struct Boundary {
  RIFFLE_MODEL(class S, class K)(Result<R>, S* self, const K& key) {
    return of(self).template iterator<R>(observed(self).bound(key, Past));
  }
};
template <class Model>
struct Reversed {
  RIFFLE_MODEL(class S)(Result<R>, S* self) { return R(Model::run(Result<typename R::iterator_type>(), self)); }
};
struct equal_range {
  RIFFLE_MODEL(class S, class K)(Result<R>, S* self, const K& key) {
    const Result<typename R::first_type> half;
    return R(Boundary<false>::run(half, self, key), Boundary<true>::run(half, self, key));
  }
};
struct at {
  RIFFLE_MODEL(class S, class K)(Result<R>, S* self, const K& key) {
    const int slot = observed(self).find(key);
    if (slot == kNoSlot) __riffle_throw_named("St12out_of_range");
    return of(self).table.lent(slot).second;
  }
};
struct index {
  RIFFLE_MODEL(class S, class K)(Result<R>, S* self, K&& key) {
    return of(self).table.lent(of(self).try_emplace(RIFFLE_PASS(key)).slot).second;
  }
};
struct emplace {
  RIFFLE_MODEL(class S, class... A)(Result<R>, S* self, A&&... arguments) {
    return of(self).template result<R>(of(self).template emplace<kLibcxx, true>(RIFFLE_PASS(arguments)...));
  }
};
RIFFLE_DETECT(kNodeHandle, decltype(some<T>().get_allocator(), some<T>().empty(), !some<T>()));
struct insert {
  template <class R, class S, class... A, class = char[(kNodeHandle<Bare<A>> || ...) ? -1 : 1]>
  static R run(Result<R> result, S* self, A&&... arguments) {
    if constexpr (__is_void(R)) {
      of(self).fill(arguments...);
    } else {
      return Hinted<Emplace<true, kLibcxx || kPair<R>>>::run(result, self, RIFFLE_PASS(arguments)...);
    }
  }
};
struct erase {
  RIFFLE_MODEL(class S, class K)(Result<R>, S* self, const K& which) {
    of(self).count_as_write();
    if constexpr (__is_integral(R)) {
      const int slot = of(self).find(which);
      if (slot != kNoSlot) of(self).erase(slot);
      return slot != kNoSlot;
    } else {
      const int slot = slot_of(which);
      refuse_end(slot == kNoSlot);
      const int next = of(self).step(&of(self).table, slot, true);
      of(self).erase(slot);
      return of(self).template iterator<R>(next);
    }
  }
  RIFFLE_MODEL(class S, class Iterator)(Result<R> result, S* self, const Iterator& first, const Iterator& last) {
    R at = of(self).template iterator<R>(slot_of(first));
    while (slot_of(at) != slot_of(last)) at = run(result, self, at);
    return at;
  }
};
using emplace_hint = Hinted<Emplace<kLibcxx>>;
using try_emplace = Hinted<TryEmplace>;
using insert_or_assign = Hinted<InsertOrAssign>;
using lower_bound = Boundary<false>;
using upper_bound = Boundary<true>;
using contains = count;
using cbegin = begin;
using cend = end;
using rehash = reserve;
using rbegin = Reversed<end>;
using rend = Reversed<begin>;
using crbegin = rbegin;
using crend = rend;

namespace inexact {
using map::swap;
}  // namespace inexact

}  // namespace map

/// An iterator that is no Cursor came from a container whose contents are not known.
namespace map_iterator {

template <class Item>
Item& element(Cursor* cursor) {
  if (!__riffle_is_object(cursor)) return derived<Item&>();
  const int slot = cursor->slot;
  // Asking the table too lets the slice see that the answer depends on shared state.
  if (__riffle_checks_memory()) refuse_end((slot == kNoSlot) | !cursor->slots->present[slot % kMapCapacity]);
  return static_cast<Table<Bare<Item>>*>(cursor->slots)->lent(slot);
}

struct deref {
  RIFFLE_MODEL(class S)(Result<R>, S* self) { return element<Referred<R>>(as<Cursor*>(self)); }
};
struct arrow {
  RIFFLE_MODEL(class S)(Result<R>, S* self) {
    return __builtin_addressof(element<__remove_pointer(R)>(as<Cursor*>(self)));
  }
};
template <bool Forward>
struct Step {
  RIFFLE_MODEL(class S)(Result<R>, S* self) {
    Cursor*& at = as<Cursor*>(self);
    if (!__riffle_is_object(at)) return at = reinterpret_cast<Cursor*>(derived<long>()), *self;
    const Cursor& from = *__riffle::redeem(at);
    // As in `element`.
    if (Forward && __riffle_checks_memory())
      refuse_step_past_end((from.slot == kNoSlot) | !from.slots->present[from.slot % kMapCapacity]);
    at = Cursor{from.slots, from.step(from.slots, from.slot, Forward), from.step}.lent();
    return *self;
  }
  RIFFLE_MODEL(class S)(Result<R>, S* self, int) {
    Cursor* before = as<Cursor*>(self);
    run(Result<S&>(), self);
    return holding<R>(before);
  }
};
template <bool Equal>
struct Compare {
  RIFFLE_MODEL(class A, class B)(Result<R>, A&& left, B&& right) {
    const Cursor* a = OneWord<Cursor*>::word(left);
    const Cursor* b = OneWord<Cursor*>::word(right);
    if (__riffle_is_object(a) && __riffle_is_object(b)) return (a->slot == b->slot) == Equal;
    return (__riffle_is_object(a) || __riffle_is_object(b) ? a && b && derived<bool>() : a == b) == Equal;
  }
};
using increment = Step<true>;
using decrement = Step<false>;
using equal = Compare<true>;
using unequal = Compare<false>;
using construct = OneWord<Cursor*>::construct;
using assign = OneWord<Cursor*>::assign;

}  // namespace map_iterator

}  // namespace __riffle
