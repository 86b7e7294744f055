// vector, deque and list. One whose contents start out unknown, or whose length the spec sets, hides its
// elements: each is an unknown value, and its iterators are negative numbers that count up to an end of 0.
#pragma once
#pragma clang system_header

#include "text.hpp"

namespace __riffle {

RIFFLE_DETECT(kWaits, decltype(some<T>().valid(), some<T>().wait()));
RIFFLE_DETECT(kSplices, decltype(some<T>().splice(some<T>().end(), some<T>())));
RIFFLE_DETECT(kIterator, decltype(*some<T>(), ++some<T&>()));
RIFFLE_DETECT(kRange, decltype(some<T>().begin()));
RIFFLE_DETECT(kRandomAccess, decltype(some<T>() - some<T>()));

template <class S>
struct Sequence {
  using T = typename S::value_type;
  static constexpr long kMaxKept = 64;
  // References to objects must outlive a pop. Scalars move up instead, so that a queue in use for ever has few states.
  static constexpr bool kStable = !__is_scalar(T) && !kString<T>;

  // extractor/library/layouts.hpp repeats the first two.
  long length;
  T* storage;  // null until it is needed, and no object at all if the elements are hidden
  long head;

  bool hidden() const { return storage && !__riffle_is_object(storage); }
  void hide() {
    if (!hidden()) storage = reinterpret_cast<T*>(-1);
  }
  T* begin() const { return hidden() ? reinterpret_cast<T*>(length * -static_cast<long>(sizeof(T))) : storage + head; }
  T* end() const { return hidden() ? nullptr : storage + head + length; }

  T& at(long index) const {
    if (!__riffle_is_object(storage)) return unknown<T&>();
    if (__riffle_is_known(index)) return storage[head + index];
    long found = 0;
    while (found + 1 < length && found != index) ++found;
    return storage[head + found];
  }
  long filled_length() const {
    const long now = length;
    if (now == 0) __riffle_misuse("an empty container is popped or read");
    return now;
  }

  /// `index` counts from the front, and -1 is the back.
  template <class... A>
  T* insert(long index, A&&... arguments) {
    const long before = length;
    if (!storage) storage = static_cast<T*>(__riffle_allocate());
    T* slot = hidden() ? static_cast<T*>(__riffle_allocate()) : storage + head + (index < 0 ? before : index);
    if (!hidden() && index == 0 && before != 0 && kStable) {
      slot = storage + --head;
    } else if (!hidden() && index >= 0 && index != before) {
      move(slot + 1, slot, before - index);
    }
    place<T>(slot, RIFFLE_PASS(arguments)...);
    length = before + 1;
    return slot;
  }

  /// Gives the position of what followed the erased elements.
  T* erase(T* first, long count, long before) {
    length = before - count;
    if (!__riffle_is_object(storage)) return first + count;
    for (long index = 0; index < count; ++index) unmake(first + index);
    if (before == count) {
      if (head != 0) head = 0;
      return storage;
    }
    if (kStable && first == storage + head) return storage + (head += count);
    move(first, first + count, storage + head + before - first - count);
    return first;
  }

  void move(T* to, T* from, long count) {
    if (count == 0) return;
    if (kSplices<S> && kStable) __riffle_unsupported(this, "inserting or erasing in the middle of a list of objects");
    __builtin_memmove(to, from, count * sizeof(T));
  }

  void clear() {
    if (__riffle_is_object(storage)) {
      erase(storage + head, length, length);
    } else {
      length = 0;
    }
  }

  template <class Test>
  long remove_if(Test&& unwanted) {
    const long before = length;
    if (hidden()) __riffle_unsupported(this, "removing by value from a list whose elements are not known");
    long kept = 0;
    for (long index = 0; !hidden() && index < before; ++index) {
      if (unwanted(at(index))) {
        unmake(&at(index));
      } else if (kept++ != index) {
        __builtin_memmove(&at(kept - 1), &at(index), sizeof(T));
      }
    }
    if (kept != before) length = kept;
    return before - kept;
  }

  template <class... Value>
  void resize(long wanted, const Value&... value) {
    if (!__riffle_is_known(wanted) || wanted > kMaxKept) hide();
    if (hidden()) {
      length = wanted;
      return;
    }
    if (wanted < length) erase(storage + head + wanted, length - wanted, length);
    while (length < wanted) insert(-1, value...);
  }

  template <class Iterator>
  void append(Iterator first, Iterator last) {
    if constexpr (kRandomAccess<Iterator>) {
      const long count = last - first;
      if (!__riffle_is_known(count) || count > kMaxKept) hide();
      if (hidden()) {
        length = length + count;
        return;
      }
    }
    for (; first != last; ++first) insert(-1, *first);
  }

  template <class Other>
  void take_from(Other&& source) {
    Sequence& other = as<Sequence>(&source);
    if (&other == this) return;
    clear();
    if (other.hidden()) {
      hide();
      length = other.length;
      if constexpr (!__is_lvalue_reference(Other)) other.clear();
    } else if constexpr (__is_lvalue_reference(Other)) {
      append(static_cast<const T*>(other.begin()), static_cast<const T*>(other.end()));
    } else {
      exchange(other);
    }
  }

  void exchange(Sequence& other) {
    const Sequence mine{length, storage, head};
    length = other.length;
    other.length = mine.length;
    if (hidden() || other.hidden()) {
      hide();
      other.hide();
      return;
    }
    storage = other.storage;
    other.storage = mine.storage;
    if (head == other.head) return;
    head = other.head;
    other.head = mine.head;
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
    of(self).length = of(self).head = 0;
    of(self).storage = nullptr;
    of(self).fill(RIFFLE_PASS(from)...);
  }
};
struct destroy {
  RIFFLE_MODEL(class S)(Result<R>, S* self) {
    if constexpr (!__is_trivially_destructible(typename S::value_type)) {
      for (long index = 0; __riffle_is_object(of(self).storage) && index < of(self).length; ++index)
        unmake(of(self).begin() + index);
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
    return static_cast<R>(*of(self).insert(-1, RIFFLE_PASS(value)...));
  }
};
struct push_front {
  RIFFLE_MODEL(class S, class... A)(Result<R>, S* self, A&&... value) {
    return static_cast<R>(*of(self).insert(0, RIFFLE_PASS(value)...));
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
    of(self).erase(of(self).hidden() ? nullptr : of(self).begin(), 1, length);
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
  RIFFLE_MODEL(class S)(Result<R>, S* self) { return of(self).hidden() ? unknown<R>() : of(self).begin(); }
};
struct begin {
  RIFFLE_MODEL(class S)(Result<R>, S* self) { return holding<R>(of(self).begin()); }
};
struct end {
  RIFFLE_MODEL(class S)(Result<R>, S* self) { return holding<R>(of(self).end()); }
};
struct emplace {
  RIFFLE_MODEL(class S, class Iterator, class... A)(Result<R>, S* self, Iterator&& at, A&&... value) {
    auto* slot = of(self).insert(of(self).hidden() ? -1 : position<S>(at) - of(self).begin(), RIFFLE_PASS(value)...);
    return holding<R>(of(self).hidden() ? position<S>(at) - 1 : slot);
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
    if (position<S>(at) != of(self).end()) of(self).hide();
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
struct remove_if {
  RIFFLE_MODEL(class S, class Test)(Result<R>, S* self, Test&& test) {
    return static_cast<R>(of(self).remove_if(test));
  }
};
struct remove {
  RIFFLE_MODEL(class S, class T)(Result<R>, S* self, const T& value) {
    return static_cast<R>(of(self).remove_if([&](const T& other) { return other == value; }));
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
