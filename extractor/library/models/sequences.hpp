// The members of vector, deque and list, and of their iterators.
#pragma once
#pragma clang system_header

#include "sequence_operations.hpp"

namespace __riffle {

namespace sequence {

template <class S>
Sequence<Bare<S>>& of(S* self) {
  return as<Sequence<Bare<S>>>(self);
}

template <class S, class Iterator>
typename Sequence<S>::Position position(S* self, const Iterator& at) {
  const auto held = __riffle::redeem(as<typename Sequence<S>::Position>(&at));
  of(self).check_inside(held);
  if (!__riffle_checks_memory() || __riffle_is_object(held) || !is_no_element(held)) return held;
  if (held && reinterpret_cast<long>(held) != kNoStorage) refuse_position();
  return nullptr;
}

template <class S>
void note_assignments() {
  if constexpr (kNoticesMoves<typename S::value_type>)
    __riffle_assume("To assign to an element here has the same effect as to destroy it and make it again.");
}

struct construct {
  RIFFLE_MODEL(class S, class... A)(Result<R>, S* self, A&&... from) {
    skip_allocator<S>(from...);
    of(self).length = of(self).capacity = 0;
    of(self).cells = nullptr;
    of(self).reset();
    of(self).fill(RIFFLE_PASS(from)...);
  }
};
struct destroy {
  RIFFLE_MODEL(class S)(Result<R>, S* self) {
    if (__is_trivially_destructible(typename S::value_type) && !__riffle_checks_memory()) return;
    if (of(self).hidden()) {
      skip_destructor<typename S::value_type>();
      of(self).template spoil_hidden<kInvalidate>();
    } else {
      of(self).destroy();
    }
    __riffle::vacate(self);
  }
};
struct assign {
  RIFFLE_MODEL(class S, class... A)(Result<R>, S* self, A&&... from) {
    if constexpr (!(__is_same(A, S) && ...)) note_assignments<S>();
    if constexpr (!(__is_same(Bare<A>, S) && ...)) of(self).clear();
    of(self).fill(RIFFLE_PASS(from)...);
    return static_cast<R>(*self);
  }
};
struct size {
  RIFFLE_MODEL(class S)(Result<R>, S* self) { return of(self).length; }
};
struct empty {
  RIFFLE_MODEL(class S)(Result<R>, S* self) { return of(self).length == 0; }
};
struct clear {
  RIFFLE_MODEL(class S)(Result<R>, S* self) { of(self).clear(); }
};
struct resize {
  RIFFLE_MODEL(class S, class... A)(Result<R>, S* self, const A&... arguments) {
    writes(self), of(self).resize(arguments...);
  }
};
struct reserve {
  RIFFLE_MODEL(class S, class N)(Result<R>, S* self, N count) {
    check_count(count);
    writes(self);
    if (!of(self).hidden()) return of(self).reserve(count);
    of(self).template spoil_hidden<kMayInvalidate>();
    if (__riffle_checks_memory()) of(self).capacity = 1;
  }
};
struct shrink_to_fit {
  RIFFLE_MODEL(class S)(Result<R>, S* self) {
    if (!__riffle_checks_memory()) return;
    writes(self);
    if (of(self).hidden()) {
      of(self).template spoil_hidden<kInvalidate>();
      of(self).capacity = 0;
    } else if constexpr (kContiguous<S>) {
      of(self).invalidate_from(0);
      of(self).capacity = of(self).length;
    } else {
      of(self).invalidate_all();
    }
  }
};
struct swap {
  RIFFLE_MODEL(class S)(Result<R>, S* self, S& other) { of(self).exchange(of(&other)); }
};
struct push_back {
  RIFFLE_MODEL(class S, class... A)(Result<R>, S* self, A&&... value) {
    return static_cast<R>(of(self).push_back(RIFFLE_PASS(value)...));
  }
};
struct push_front {
  RIFFLE_MODEL(class S, class... A)(Result<R>, S* self, A&&... value) {
    if (of(self).hidden()) return static_cast<R>(of(self).add_hidden(RIFFLE_PASS(value)...));
    return static_cast<R>(of(self).lent_element(of(self).insert(of(self).begin(), RIFFLE_PASS(value)...)));
  }
};
struct pop_back {
  RIFFLE_MODEL(class S)(Result<R>, S* self) { of(self).truncate(1, of(self).filled_length()); }
};
struct pop_front {
  RIFFLE_MODEL(class S)(Result<R>, S* self) {
    const long length = of(self).filled_length();
    of(self).erase(of(self).hidden() ? nullptr : of(self).first(), 1, length);
  }
};
struct front {
  RIFFLE_MODEL(class S)(Result<R>, S* self) { return of(self).front(); }
};
struct back {
  RIFFLE_MODEL(class S)(Result<R>, S* self) { return of(self).back(); }
};
struct index {
  RIFFLE_MODEL(class S, class N)(Result<R>, S* self, N at) {
    of(self).check_index(at);
    return of(self).at(at);
  }
};
struct at {
  RIFFLE_MODEL(class S, class N)(Result<R>, S* self, N at) {
    if (at >= static_cast<N>(of(self).length)) __riffle_throw_named("St12out_of_range");
    return of(self).at(at);
  }
};
struct data {
  RIFFLE_MODEL(class S)(Result<R>, S* self) {
    reads(self);
    if (of(self).hidden()) return __riffle::lend<kHidden>(derived<R>(), of(self).hidden_references());
    return __riffle::lend(of(self).begin(), of(self).cells);
  }
};
struct begin {
  RIFFLE_MODEL(class S)(Result<R>, S* self) { return reads(self), of(self).template iterator<R>(of(self).begin()); }
};
struct end {
  RIFFLE_MODEL(class S)(Result<R>, S* self) { return reads(self), of(self).template iterator<R>(of(self).end()); }
};
struct emplace {
  RIFFLE_MODEL(class S, class Iterator, class... A)(Result<R>, S* self, Iterator&& at, A&&... value) {
    if constexpr (kIsDeque<S>) note_assignments<S>();
    const auto before = position(self, at);
    const auto added = of(self).insert(before, RIFFLE_PASS(value)...);
    of(self).shift_if_inside(added, before);
    return of(self).template iterator<R>(added);
  }
};
struct insert {
  RIFFLE_MODEL(class S, class Iterator, class V)(Result<R> result, S* self, Iterator&& at, V&& value) {
    if constexpr (__is_same(Bare<V>, typename S::value_type)) {
      return emplace::run(result, self, at, RIFFLE_PASS(value));
    } else {
      return run(result, self, at, value.begin(), value.end());
    }
  }
  RIFFLE_MODEL(class S, class Iterator, class A, class B)(Result<R>, S* self, Iterator&& at, A&& first, B&& second) {
    const auto before = position(self, at);
    auto added = before;
    writes(self);
    if constexpr (kIterator<Bare<A>>) {
      added = of(self).template insert_range<true>(before, first, second);
    } else if constexpr (kContiguous<S>) {
      const typename S::value_type value = second;
      added = of(self).template insert_copies<true>(before, first, value);
    } else {
      added = of(self).template insert_copies<true>(before, first, second);
    }
    if (added != before) of(self).shift_if_inside(added, before);
    return of(self).template iterator<R>(added);
  }
};
struct erase {
  RIFFLE_MODEL(class S, class Iterator)(Result<R>, S* self, Iterator&& at) {
    if constexpr (kIsDeque<S>) note_assignments<S>();
    const auto erased = position(self, at);
    const long length = of(self).filled_length();
    if (__riffle_checks_memory()) refuse_end(!of(self).hidden() && erased == of(self).end());
    if (__riffle_checks_memory() && kIsDeque<S>) of(self).shift_if_inside(erased, of(self).moved(erased, 1));
    return of(self).template iterator<R>(of(self).erase(erased, 1, length));
  }
  RIFFLE_MODEL(class S, class Iterator)(Result<R>, S* self, Iterator&& first, Iterator&& last) {
    if constexpr (kIsDeque<S>) note_assignments<S>();
    const auto from = position(self, first);
    const auto to = position(self, last);
    const long count = of(self).distance(from, to);
    writes(self);
    if (count != 0) of(self).shift_if_inside(from, to);
    return of(self).template iterator<R>(of(self).erase(from, count, of(self).length));
  }
};
struct splice {
  RIFFLE_MODEL(class S, class Iterator, class Other)(Result<R>, S* self, Iterator&& at, Other&& other) {
    writes(self), writes(&other);
    of(self).splice(position(self, at), of(&other), of(&other).begin(), of(&other).end());
  }
  RIFFLE_MODEL(class S, class Iterator, class Other)(Result<R>, S* self, Iterator&& at, Other&& other, Iterator&& one) {
    writes(self), writes(&other);
    const auto taken = position(&other, one);
    of(&other).filled_length();
    if (__riffle_checks_memory()) refuse_end(!of(&other).hidden() && taken == of(&other).end());
    of(self).splice(position(self, at), of(&other), taken, of(self).moved(taken, 1));
  }
  RIFFLE_MODEL(class S, class Iterator, class Other)
  (Result<R>, S* self, Iterator&& at, Other&& other, Iterator&& first, Iterator&& last) {
    writes(self), writes(&other);
    of(self).splice(position(self, at), of(&other), position(self, first), position(self, last));
  }
};
struct remove_if {
  RIFFLE_MODEL(class S, class Test)(Result<R>, S* self, Test&& test) {
    return writes(self), static_cast<R>(of(self).remove_if(test));
  }
};
struct remove {
  RIFFLE_MODEL(class S, class T)(Result<R>, S* self, const T& value) {
    return writes(self), static_cast<R>(of(self).remove_if([&](const T& other) { return other == value; }));
  }
};
using emplace_back = push_back;
using emplace_front = push_front;
using cbegin = begin;
using cend = end;
using rbegin = native;
using rend = native;
using crbegin = native;
using crend = native;

/// Runs before the library's own code, which does not check this.
namespace guards {
struct front {
  RIFFLE_MODEL(class S)(Result<R>, const S* self) {
    if (self->empty()) __riffle_misuse_of_memory("an empty container is popped or read");
  }
};
using back = front;
using pop_front = front;
using pop_back = front;
using index = front;
}  // namespace guards

namespace inexact {
// The libraries make, assign and destroy elements in an order of their own, which only some elements can tell.
struct assign {
  RIFFLE_MODEL(class S, class... A, class = If < kNoticesMoves<typename S::value_type> && !(__is_same(A, S) && ...) >)
  (Result<R>, S*, A&&...);
};
struct insert {
  RIFFLE_MODEL(class S, class... A,
               class = If < kNoticesMoves<typename S::value_type> && kRandomAccess < typename S::iterator >>)
  (Result<R>, S*, A&&...);
};
struct erase {
  RIFFLE_MODEL(class S, class... A, class = If < kNoticesMoves<typename S::value_type> && kIsDeque < S >>)(Result<R>,
                                                                                                           S*, A&&...);
};
using emplace = insert;
using resize = insert;
using sequence::shrink_to_fit;
}  // namespace inexact

}  // namespace sequence

/// For iterators that are a pointer already. The models add what they point to, and that they must be valid.
namespace pointer_iterator {

template <class S>
using PointerIn = Bare<decltype(some<S>().base())>;
template <class S>
using IfPlain = If<__is_pointer(PointerIn<S>)>;

template <class S>
PointerIn<S>& valid(S* self) {
  __riffle::redeem(as<PointerIn<S>>(self));
  return as<PointerIn<S>>(self);
}

/// Both libraries compare and subtract iterators by this.
struct base {
  RIFFLE_MODEL(class S, class = IfPlain<S>)(Result<R>, S* self) { return valid(self); }
};
template <int Sign>
struct Advance {
  RIFFLE_MODEL(class S, class N, class = IfPlain<S>)(Result<R>, S* self, N count) {
    valid(self) += Sign * count;
    return *self;
  }
};
template <int Sign>
struct Step {
  RIFFLE_MODEL(class S, class = IfPlain<S>)(Result<R>, S* self) {
    valid(self) += Sign;
    return *self;
  }
  RIFFLE_MODEL(class S, class = IfPlain<S>)(Result<R>, S* self, int) {
    const S before = *self;
    valid(self) += Sign;
    return before;
  }
};
template <int Sign>
struct Offset {
  RIFFLE_MODEL(class S, class N, class = IfPlain<S>)(Result<R>, S* self, N count) {
    R moved = *self;
    valid(&moved) += Sign * count;
    return moved;
  }
};
using increment = Step<1>;
using decrement = Step<-1>;
using advance = Advance<1>;
using retreat = Advance<-1>;
using plus = Offset<1>;
using minus = Offset<-1>;

struct deref {
  RIFFLE_MODEL(class S)(Result<R>, S* self) { return Contiguous<Bare<R>>::element(as<Bare<R>*>(self)); }
};
struct arrow {
  RIFFLE_MODEL(class S)(Result<R>, S* self) {
    return __builtin_addressof(deref::run(Result<__remove_pointer(R)&>(), self));
  }
};
struct index {
  RIFFLE_MODEL(class S, class N)(Result<R>, S* self, N at) {
    return Contiguous<Bare<R>>::element(as<Bare<R>*>(self) + at);
  }
};

}  // namespace pointer_iterator

namespace sequence_iterator {

template <class S>
using Ring = Linked<typename S::value_type, !kRandomAccess<S>>;

template <class S>
Node<typename S::value_type>*& at(const S* self) {
  return as<Node<typename S::value_type>*>(self);
}
template <class S>
Node<typename S::value_type>*& at(const S& self) {
  return at(&self);
}

template <class S>
Node<typename S::value_type>* valid(const S& self) {
  return __riffle::redeem(at(self));
}

template <int Sign>
struct Advance {
  RIFFLE_MODEL(class S, class N)(Result<R>, S* self, N count) {
    at(self) = Ring<S>::advanced(at(self), Sign * count);
    return *self;
  }
};
template <int Sign>
struct Step {
  RIFFLE_MODEL(class S)(Result<R> result, S* self) {
    if (Sign > 0 && __riffle_checks_memory()) refuse_step_past_end(Ring<S>::is_end(valid(*self)));
    return Advance<Sign>::run(result, self, 1);
  }
  RIFFLE_MODEL(class S)(Result<R>, S* self, int) {
    auto* before = at(self);
    run(Result<S&>(), self);
    return holding<R>(before);
  }
};
template <int Sign>
struct Offset {
  RIFFLE_MODEL(class A, class B)(Result<R>, A&& a, B&& b) {
    if constexpr (__is_integral(Bare<B>)) {
      return holding<R>(Ring<R>::advanced(at(a), Sign * b));
    } else if constexpr (__is_integral(Bare<A>)) {
      return holding<R>(Ring<R>::advanced(at(b), a));
    } else {
      return Ring<Bare<A>>::distance(valid(b), valid(a));
    }
  }
};
struct Order {
  template <class A, class B>
  static long of(const A& a, const B& b) {
    return Ring<A>::distance(valid(b), valid(a));
  }
};
template <bool Equal>
struct Compare {
  RIFFLE_MODEL(class A, class B)(Result<R>, A&& a, B&& b) {
    return (__riffle::redeem(OneWord<void*>::word(a)) == __riffle::redeem(OneWord<void*>::word(b))) == Equal;
  }
};
struct deref {
  RIFFLE_MODEL(class S)(Result<R>, S* self) { return Ring<Bare<S>>::element(at(self)); }
};
struct arrow {
  RIFFLE_MODEL(class S)(Result<R>, S* self) { return __builtin_addressof(Ring<Bare<S>>::element(at(self))); }
};
struct index {
  RIFFLE_MODEL(class S, class N)(Result<R>, S* self, N steps) {
    return Ring<Bare<S>>::element(Ring<Bare<S>>::advanced(at(self), steps));
  }
};

using construct = OneWord<void*>::construct;
using assign = OneWord<void*>::assign;
using equal = Compare<true>;
using unequal = Compare<false>;
using increment = Step<1>;
using decrement = Step<-1>;
using advance = Advance<1>;
using retreat = Advance<-1>;
using plus = Offset<1>;
using minus = Offset<-1>;
RIFFLE_ORDERED_BY(Order);

namespace non_members {
struct distance {
  RIFFLE_MODEL(class S)(Result<R>, S&& first, S&& last) { return Ring<S>::distance(valid(first), valid(last)); }
};
}  // namespace non_members

}  // namespace sequence_iterator

}  // namespace __riffle
