// vector, deque and list. A pre-existing sequence is only a length, and its elements are unknown; its
// iterators are negative numbers that count up to an end of 0. One that a handler makes keeps its elements.
#pragma once
#pragma clang system_header

#include "threads.hpp"

namespace __riffle {

RIFFLE_DETECT(kJoins, decltype(some<T>().join()));
RIFFLE_DETECT(kWaits, decltype(some<T>().valid(), some<T>().wait()));
RIFFLE_DETECT(kSplices, decltype(some<T>().splice(some<T>().end(), some<T>())));
RIFFLE_DETECT(kIterator, decltype(*some<T>(), ++some<T&>()));
RIFFLE_DETECT(kRange, decltype(some<T>().begin()));
RIFFLE_DETECT(kRandomAccess, decltype(some<T>() - some<T>()));

template <class S>
struct Sequence {
  using T = typename S::value_type;
  static constexpr long kMaxKept = 64;

  long length;  // first: a `size` cell lies here
  T* kept;
  long head;

  // Threads must be kept to be joined. A list's iterators outlive erasures, which these do not.
  static T* storage(bool literal = false) {
    const bool keeps = kJoins<T> || kWaits<T> || (!kSplices<S> && (literal || !__riffle_in_setup()));
    return keeps ? static_cast<T*>(__riffle_allocate()) : nullptr;
  }

  void start(T* elements) {
    length = 0;
    kept = elements;
    head = 0;
  }
  T* begin() const { return kept ? kept + head : reinterpret_cast<T*>(length * -static_cast<long>(sizeof(T))); }
  T* end() const { return kept ? kept + head + length : nullptr; }

  T& at(long index) const {
    if (!kept) return unknown<T&>();
    if (__riffle_is_known(index)) return kept[head + index];
    long found = 0;
    while (found + 1 < length && found != index) ++found;
    return kept[head + found];
  }
  long filled_length() const {
    const long now = length;
    if (now == 0) __riffle_misuse("an empty container is popped or read");
    return now;
  }

  template <class... A>
  T* insert(T* position, A&&... arguments) {
    const long before = length;
    T* slot = kept ? position : static_cast<T*>(__riffle_allocate());
    if (kept && position != kept + head + before) {
      __builtin_memmove(position + 1, position, (kept + head + before - position) * sizeof(T));
    }
    place<T>(slot, RIFFLE_PASS(arguments)...);
    length = before + 1;
    return slot;
  }

  /// Gives what followed the erased elements.
  T* erase(T* first, long count, long before) {
    length = before - count;
    if (!kept) return first + count;
    for (long index = 0; index < count; ++index) unmake(first + index);
    if (before == count) {
      if (head != 0) head = 0;
      return kept;
    }
    if (first == kept + head) return kept + (head += count);
    __builtin_memmove(first, first + count, (kept + head + before - first - count) * sizeof(T));
    return first;
  }

  void clear() {
    if (kept) {
      erase(kept + head, length, length);
    } else {
      length = 0;
    }
  }

  void forget_elements() {
    if (kept) kept = nullptr;
  }

  template <class... Value>
  void resize(long wanted, const Value&... value) {
    if (!__riffle_is_known(wanted) || wanted > kMaxKept) forget_elements();
    if (!kept) {
      length = wanted;
      return;
    }
    if (wanted < length) erase(kept + head + wanted, length - wanted, length);
    while (length < wanted) insert(end(), value...);
  }

  template <class Iterator>
  void append(Iterator first, Iterator last) {
    if constexpr (kRandomAccess<Iterator>) {
      const long count = last - first;
      if (!__riffle_is_known(count) || count > kMaxKept) forget_elements();
      if (!kept) {
        length = length + count;
        return;
      }
    }
    for (; first != last; ++first) insert(end(), *first);
  }

  template <class Other>
  void take_from(Other&& source) {
    Sequence& other = as<Sequence>(&source);
    if (!kept || !other.kept) {
      forget_elements();
      length = other.length;
      if constexpr (!__is_lvalue_reference(Other)) other.clear();
      return;
    }
    clear();
    if constexpr (__is_lvalue_reference(Other)) {
      append(static_cast<const T*>(other.begin()), static_cast<const T*>(other.end()));
    } else {
      exchange(other);
    }
  }

  void exchange(Sequence& other) {
    const Sequence mine{length, kept, head};
    length = other.length;
    other.length = mine.length;
    if (kept && other.kept) {
      kept = other.kept;
      head = other.head;
      other.kept = mine.kept;
      other.head = mine.head;
    } else {
      forget_elements();
      other.forget_elements();
    }
  }

  // The arguments of a constructor or of `assign`. An allocator comes last, and is of no interest.
  void fill() {}
  template <class First>
  void fill(First&& first) {
    if constexpr (__is_same(Bare<First>, S)) {
      take_from(RIFFLE_PASS(first));
    } else if constexpr (kRange<Bare<First>>) {
      append(first.begin(), first.end());
    } else if constexpr (__is_integral(Bare<First>)) {
      resize(first);
    }
  }
  template <class First, class Second, class... Allocator>
  void fill(First&& first, Second&& second, Allocator&&...) {
    if constexpr (__is_same(Bare<Second>, typename S::allocator_type)) {
      fill(RIFFLE_PASS(first));
    } else if constexpr (kIterator<Bare<First>>) {
      append(first, second);
    } else {
      resize(first, second);
    }
  }
};

namespace sequence {
template <class S>
Sequence<Bare<S>>& of(S* self) {
  return as<Sequence<Bare<S>>>(self);
}
template <class S, class Iterator>
typename S::value_type* position(const Iterator& at) {
  return as<typename S::value_type*>(&at);
}

struct construct {
  RIFFLE_MODEL(class S, class... A)(Result<R>, S* self, A&&... from) {
    of(self).start(Sequence<S>::storage((kRange<Bare<A>> || ...)));
    of(self).fill(RIFFLE_PASS(from)...);
  }
};
struct destroy {
  RIFFLE_MODEL(class S)(Result<R>, S* self) {
    if constexpr (!__is_trivially_destructible(typename S::value_type)) {
      for (long index = 0; of(self).kept && index < of(self).length; ++index) unmake(of(self).begin() + index);
    }
  }
};
struct assign {
  RIFFLE_MODEL(class S, class... A)(Result<R>, S* self, A&&... from) {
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
  RIFFLE_MODEL(class S, class... A)(Result<R>, S* self, const A&... arguments) { of(self).resize(arguments...); }
};
struct swap {
  RIFFLE_MODEL(class S)(Result<R>, S* self, S& other) { of(self).exchange(of(&other)); }
};
struct push_back {
  RIFFLE_MODEL(class S, class... A)(Result<R>, S* self, A&&... value) {
    return static_cast<R>(*of(self).insert(of(self).end(), RIFFLE_PASS(value)...));
  }
};
struct push_front {
  RIFFLE_MODEL(class S, class... A)(Result<R>, S* self, A&&... value) {
    return static_cast<R>(*of(self).insert(of(self).kept ? of(self).begin() : nullptr, RIFFLE_PASS(value)...));
  }
};
struct pop_back {
  RIFFLE_MODEL(class S)(Result<R>, S* self) {
    const long length = of(self).filled_length();
    of(self).erase(of(self).end() - 1, 1, length);
  }
};
struct pop_front {
  RIFFLE_MODEL(class S)(Result<R>, S* self) {
    const long length = of(self).filled_length();
    of(self).erase(of(self).kept ? of(self).begin() : nullptr, 1, length);
  }
};
struct front {
  RIFFLE_MODEL(class S)(Result<R>, S* self) {
    of(self).filled_length();
    return of(self).at(0);
  }
};
struct back {
  RIFFLE_MODEL(class S)(Result<R>, S* self) { return of(self).at(of(self).filled_length() - 1); }
};
struct index {
  RIFFLE_MODEL(class S, class N)(Result<R>, S* self, N at) {
    of(self).filled_length();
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
  RIFFLE_MODEL(class S)(Result<R>, S* self) { return of(self).kept ? of(self).begin() : unknown<R>(); }
};
struct begin {
  RIFFLE_MODEL(class S)(Result<R>, S* self) { return holding<R>(of(self).begin()); }
};
struct end {
  RIFFLE_MODEL(class S)(Result<R>, S* self) { return holding<R>(of(self).end()); }
};
struct emplace {
  RIFFLE_MODEL(class S, class Iterator, class... A)(Result<R>, S* self, Iterator&& at, A&&... value) {
    auto* slot = of(self).insert(position<S>(at), RIFFLE_PASS(value)...);
    return holding<R>(of(self).kept ? slot : position<S>(at) - 1);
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
    if (position<S>(at) != of(self).end()) of(self).forget_elements();
    if constexpr (kIterator<Bare<A>>) {
      of(self).append(first, second);
    } else {
      of(self).resize(of(self).length + first, second);
    }
    return unknown<R>();
  }
};
struct erase {
  RIFFLE_MODEL(class S, class Iterator)(Result<R>, S* self, Iterator&& at) {
    return holding<R>(of(self).erase(position<S>(at), 1, of(self).filled_length()));
  }
  RIFFLE_MODEL(class S, class Iterator)(Result<R>, S* self, Iterator&& first, Iterator&& last) {
    return holding<R>(of(self).erase(position<S>(first), position<S>(last) - position<S>(first), of(self).length));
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
using reserve = nothing;
using shrink_to_fit = nothing;
using other = unsupported;
}  // namespace sequence

/// For iterators that are a pointer already: only what they point to needs a model.
namespace pointer_iterator {
template <class T>
T& element(T* at) {
  return __riffle_is_object(at) ? *at : unknown<T&>();
}
struct deref {
  RIFFLE_MODEL(class S)(Result<R>, S* self) { return element(as<Referred<R>*>(self)); }
};
struct arrow {
  RIFFLE_MODEL(class S)(Result<R>, S* self) { return __builtin_addressof(element(as<R>(self))); }
};
struct index {
  RIFFLE_MODEL(class S, class N)(Result<R>, S* self, N at) { return element(as<Referred<R>*>(self) + at); }
};
}  // namespace pointer_iterator

namespace sequence_iterator {
template <class S>
typename S::value_type*& at(const S* self) {
  return as<typename S::value_type*>(self);
}
template <class S>
typename S::value_type*& at(const S& self) {
  return at(&self);
}

template <int Sign>
struct Step {
  RIFFLE_MODEL(class S)(Result<R>, S* self) {
    at(self) += Sign;
    return *self;
  }
  RIFFLE_MODEL(class S)(Result<R>, S* self, int) { return holding<R>((at(self) += Sign) - Sign); }
};
template <int Sign>
struct Advance {
  RIFFLE_MODEL(class S, class N)(Result<R>, S* self, N count) {
    at(self) += Sign * count;
    return *self;
  }
};
template <int Sign>
struct Offset {
  RIFFLE_MODEL(class A, class B)(Result<R>, A&& a, B&& b) {
    if constexpr (__is_integral(Bare<B>)) {
      return holding<R>(at(a) + Sign * b);
    } else if constexpr (__is_integral(Bare<A>)) {
      return holding<R>(at(b) + a);
    } else {
      return at(a) - at(b);
    }
  }
};
using construct = OneWord<void*>::construct;
using assign = OneWord<void*>::assign;
using equal = OneWord<void*>::Compare<true>;
using unequal = OneWord<void*>::Compare<false>;
using increment = Step<1>;
using decrement = Step<-1>;
using advance = Advance<1>;
using retreat = Advance<-1>;
using plus = Offset<1>;
using minus = Offset<-1>;
using pointer_iterator::arrow;
using pointer_iterator::deref;
using pointer_iterator::index;
using other = unsupported;
}  // namespace sequence_iterator

}  // namespace __riffle
