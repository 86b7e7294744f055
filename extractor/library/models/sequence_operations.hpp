// What can be done to a modelled vector, deque or list, over sequence_storage.hpp.
#pragma once
#pragma clang system_header

#include "sequence_storage.hpp"

namespace __riffle {

RIFFLE_DETECT(kIterator, decltype(*some<T>(), ++some<T&>()));
RIFFLE_DETECT(kRange, decltype(some<T>().begin()));
RIFFLE_DETECT(kRandomAccess, decltype(some<T>() - some<T>()));
RIFFLE_DETECT(kContiguous, decltype(some<T>().capacity()));

template <class S>
constexpr bool kIsDeque = !kContiguous<S> && kRandomAccess<typename S::iterator>;

template <class S, bool = kContiguous<S>>
struct StorageOf {
  using Type = Contiguous<typename S::value_type>;
};
template <class S>
struct StorageOf<S, false> {
  using Type = Linked<typename S::value_type, !kRandomAccess<typename S::iterator>>;
};

/// Whether a value leads to nothing else, so that nothing is lost with it but the value.
template <class T>
constexpr bool kSelfContained = __is_arithmetic(T) || __is_enum(T) || kString<T>;

template <class Word>
void swap_words(Word& a, Word& b) {
  const Word first = a;
  a = b;
  b = first;
}

template <class S>
struct Sequence : StorageOf<S>::Type {
  using Base = typename StorageOf<S>::Type;
  using T = typename S::value_type;
  using Position = typename Base::Position;
  using Base::hidden;
  using Base::length;

  Position begin() const { return hidden() ? this->first_hidden() : Base::begin(); }
  Position end() const { return hidden() ? nullptr : Base::end(); }

  template <class R>
  R iterator(Position at) const {
    if (!__riffle_checks_memory()) return holding<R>(at);
    return holding<R>(hidden() ? __riffle::lend<kHidden>(at, this->hidden_iterators()) : this->lent(at));
  }
  T& lent_hidden(T& element) const {
    return *__riffle::lend<kHidden>(__builtin_addressof(element), this->hidden_references());
  }

  long filled_length() const {
    const long now = length;
    if (now == 0) __riffle_misuse_of_memory("an empty container is popped or read");
    return now;
  }

  /// An index or a length that nothing has tested is the caller's to get right.
  void check_index(long index) const {
    const long now = filled_length();
    if (__riffle_checks_memory() && !__riffle_untested(index) && !__riffle_untested(now) &&
        static_cast<unsigned long>(index) >= static_cast<unsigned long>(now))
      __riffle_misuse_of_memory("an index is past the end of its container");
  }

  T& at(long index) const {
    if (hidden()) return lent_hidden(derived<T&>());
    long found = __riffle_is_known(index) ? index : 0;
    while (found != index && found + 1 < length) ++found;
    return this->lent_element(Base::moved(this->first(), found));
  }

  T& front() const {
    filled_length();
    return hidden() ? lent_hidden(derived<T&>()) : this->lent_element(this->first());
  }

  T& back() const {
    filled_length();
    return hidden() ? lent_hidden(derived<T&>()) : this->lent_element(Base::moved(Base::end(), -1));
  }

  /// A change in the middle of a deque moves elements, which its model does not.
  void shift_if_inside(Position first, Position last) const {
    if constexpr (kIsDeque<S>) {
      if (!__riffle_checks_memory()) return;
      if (hidden()) return this->template spoil_hidden<kMayInvalidate>();
      if (first != begin() && last != end()) this->invalidate_all();
    }
  }

  /// Before elements are added to those that are hidden, or will be.
  void grow_hidden() const {
    if constexpr (kContiguous<S>) {
      if (!__riffle_checks_memory()) return;
      if (!hidden()) return happens<kMayInvalidate>(this->cells, kWholeObject);
      const bool reserved = !__riffle_is_known(this->capacity) || this->capacity != 0;
      reserved ? this->template spoil_hidden<kMayInvalidate>() : this->template spoil_hidden<kInvalidate>();
    } else if constexpr (kIsDeque<S>) {
      happens<kMayInvalidate>(this->hidden_iterators());
    }
  }

  /// From here on the elements are hidden, and there are that many.
  void forget(long count) {
    if (!hidden()) {
      if (length != 0) {
        if constexpr (!kSelfContained<T>) __riffle_unsupported(this, "adding an unknown number of elements to these");
        __riffle_wider("The elements of a container are no longer known once an unknown number has been added.");
        length = count;
        return this->hide();
      }
      if constexpr (!kSelfContained<T>) {
        __riffle_assume(
            "What is put into a container whose elements are not known comes out as any value of its type, and is "
            "never "
            "destroyed.");
      }
      this->hide();
    }
    length = count;
  }

  template <class... A>
  T& add_hidden(A&&... arguments) {
    T* element = make<T>(RIFFLE_PASS(arguments)...);
    if constexpr (__is_pointer(T) && !__is_class(__remove_pointer(T)) && !__is_const(__remove_pointer(T)) &&
                  !__is_function(__remove_pointer(T))) {
      if (__riffle_is_object(*element))
        __riffle_unsupported(*element, "a pointer that is put into a container whose elements are not known");
    }
    if constexpr (!kSelfContained<T>) {
      __riffle_assume(
          "What is put into a container whose elements are not known comes out as any value of its type, and is never "
          "destroyed.");
    }
    if constexpr (kContiguous<S>) {
      if constexpr (Base::kReallocates) skip([] { Base::relocate(__riffle_allocate(), derived<T&>()); });
    }
    grow_hidden();
    length = length + 1;
    return lent_hidden(*element);
  }

  template <class... A>
  T& push_back(A&&... arguments) {
    if (hidden()) return add_hidden(RIFFLE_PASS(arguments)...);
    return this->lent_element(this->append(RIFFLE_PASS(arguments)...));
  }

  template <class... A>
  Position insert(Position at, A&&... arguments) {
    if (!hidden()) return Base::insert(at, RIFFLE_PASS(arguments)...);
    add_hidden(RIFFLE_PASS(arguments)...);
    return at - 1;
  }

  /// Gives the position after the new element. `Anywhere` is false where `at` is sure to be the end: the elements then
  /// need not be assignable.
  template <bool Anywhere, class... A>
  Position insert_next(Position at, A&&... arguments) {
    if constexpr (Anywhere) {
      const Position added = insert(at, RIFFLE_PASS(arguments)...);
      return hidden() ? at : Base::moved(added, 1);
    } else {
      push_back(RIFFLE_PASS(arguments)...);
      return nullptr;
    }
  }

  Position insert_unknown(Position at, long count) {
    const Position after = hidden() ? at : static_cast<Position>(nullptr) - Base::distance(at, end());
    grow_hidden();
    forget(length + count);
    return after - count;
  }

  /// Takes out the elements that an insertion has added before `at`, if making a later one throws.
  template <bool Anywhere>
  struct Rollback {
    ~Rollback() {
      if constexpr (kNoticesMoves<T>) {
        if (added == 0 || sequence.hidden()) return;
        if constexpr (Anywhere) sequence.erase(Base::moved(at, -added), added, sequence.length);
        if constexpr (!Anywhere) sequence.truncate(added, sequence.length);
      }
    }
    /// Gives the position of the first new element.
    Position commit() {
      const long count = take(added);
      return Anywhere ? Base::moved(at, -count) : nullptr;
    }

    Sequence& sequence;
    Position at;
    long added;
  };

  template <bool Anywhere, class... Value>
  Position insert_copies(Position at, long count, const Value&... value) {
    check_count(count);
    if (hidden() || !__riffle_is_known(count)) return skip_constructor<T>(value...), insert_unknown(at, count);
    make_room(at, count);
    Rollback<Anywhere> so_far{*this, at, 0};
    for (; so_far.added < count; ++so_far.added) so_far.at = insert_next<Anywhere>(so_far.at, value...);
    return so_far.commit();
  }

  template <bool Anywhere, class Iterator>
  Position insert_range(Position at, Iterator first, Iterator last) {
    if constexpr (kRandomAccess<Iterator>) {
      const long count = last - first;
      if (!__riffle_is_known(count) || (hidden() && kSelfContained<T>)) {
        if constexpr (!__is_trivially_copyable(T) && !kString<T>) skip([&] { make<T>(*first); });
        return insert_unknown(at, count);
      }
      make_room(at, count);
    }
    Rollback<Anywhere> so_far{*this, at, 0};
    for (; first != last; ++first, ++so_far.added) so_far.at = insert_next<Anywhere>(so_far.at, *first);
    return so_far.commit();
  }

  void make_room(Position& at, long count) {
    if constexpr (kContiguous<S>) {
      if constexpr (Base::kReallocates) {
        if (hidden() || length + count <= this->capacity) return;
        const long index = at - this->cells;
        this->reserve(length + (count > length || __riffle_checks_memory() ? count : length));
        at = this->cells + index;
      }
    }
  }

  Position erase(Position first, long count, long before) {
    if (!hidden()) return Base::erase(first, count, before);
    skip_destructor<T>();
    if constexpr (kContiguous<S> && kNoticesMoves<T>) skip([] { derived<T&>() = static_cast<T&&>(derived<T&>()); });
    this->template spoil_hidden<kMayInvalidate>();
    length = before - count;
    return first + count;
  }

  void truncate(long count, long before) {
    if (hidden()) {
      skip_destructor<T>();
      this->template spoil_hidden<kMayInvalidate>();
      length = before - count;
    } else {
      Base::truncate(count, before);
    }
  }

  void clear() {
    const long before = length;
    if (hidden()) {
      skip_destructor<T>();
      this->template spoil_hidden<kInvalidate>();
      length = 0;
    } else {
      Base::truncate(before, before);
    }
  }

  template <class Test>
  long remove_if(Test&& unwanted) {
    if (hidden()) return __riffle_unsupported(this, "removing by value from a list whose elements are not known"), 0;
    // The test may refer to an element that it removes, so none is destroyed before all are tested.
    Link removed{};
    long count = 0;
    for (Position at = begin(); at != end();) {
      const Position node = at;
      at = Base::moved(at, 1);
      if (!unwanted(node->value)) continue;
      Base::unlink(node, node);
      node->previous = removed.next;
      removed.next = node;
      ++count;
    }
    if (count != 0) length = length - count;
    while (const Position node = static_cast<Position>(removed.next)) {
      removed.next = node->previous;
      Base::release(node);
    }
    return count;
  }

  void splice(Position at, Sequence& other, Position first, Position last) {
    const long count = &other == this ? 0 : Base::distance(first, last);
    if (!hidden() && !other.hidden()) {
      Base::transfer(at, first, last);
    } else if (&other != this) {
      other.forget(other.length);
      forget(length);
    }
    if (&other == this) return;
    other.length = other.length - count;
    length = length + count;
  }

  template <class... Value>
  void resize(long wanted, const Value&... value) {
    check_count(wanted);
    if (hidden() || !__riffle_is_known(wanted)) {
      skip_constructor<T>(value...);
      skip_destructor<T>();
      hidden() ? this->template spoil_hidden<kMayInvalidate>() : happens<kMayInvalidate>(this->cells, kWholeObject);
      return forget(wanted);
    }
    const long before = length;
    if (sizeof(T) == 1 && __is_scalar(T) && before == 0 && wanted > 4096) {
      __riffle_wider("The bytes of a buffer that is resized from nothing to more than 4096 may be anything.");
      return forget(wanted);
    }
    if (wanted < before) truncate(before - wanted, before);
    if (wanted > before) insert_copies<false>(end(), wanted - before, __riffle::redeemed(value)...);
  }

  template <class Other>
  void take_from(Other&& source) {
    Sequence& other = as<Sequence>(&source);
    // Both libraries empty a sequence that is moved to itself.
    if (&other == this) return __is_lvalue_reference(Other) ? void() : clear();
    clear();
    if (other.hidden()) {
      if constexpr (__is_lvalue_reference(Other)) skip_copy<T>();
      forget(other.length);
      if constexpr (!__is_lvalue_reference(Other)) other.length = 0;
    } else if constexpr (__is_lvalue_reference(Other)) {
      Position at = end();
      const long count = other.length;
      make_room(at, count);
      Position from = other.begin();
      Rollback<false> so_far{*this, nullptr, 0};
      for (; so_far.added < count; ++so_far.added, from = Base::moved(from, 1))
        push_back(static_cast<const T&>(Base::held(from)));
      so_far.commit();
    } else {
      exchange(other);
    }
  }

  void exchange(Sequence& other) {
    if (&other == this) return;
    // Hidden elements are lent by the container itself, so their loans cannot go with them.
    if (__riffle_checks_memory() && hidden()) this->template spoil_hidden<kMayInvalidate>();
    if (__riffle_checks_memory() && other.hidden()) other.template spoil_hidden<kMayInvalidate>();
    this->exchange_elements(other);
    swap_words(length, other.length);
    swap_words(this->cells, other.cells);
    swap_words(this->capacity, other.capacity);
  }

  // The arguments of a constructor or of `assign`. An allocator comes last, and is the default one.
  void fill() {}
  template <class First>
  void fill(First&& first) {
    if constexpr (__is_same(Bare<First>, S)) {
      take_from(RIFFLE_PASS(first));
    } else if constexpr (kRange<Bare<First>>) {
      insert_range<false>(end(), first.begin(), first.end());
    } else if constexpr (__is_integral(Bare<First>)) {
      resize(first);
    }
  }
  template <class First, class Second, class... Allocator>
  void fill(First&& first, Second&& second, Allocator&&...) {
    if constexpr (__is_same(Bare<Second>, typename S::allocator_type)) {
      fill(RIFFLE_PASS(first));
    } else if constexpr (kIterator<Bare<First>>) {
      insert_range<false>(end(), first, second);
    } else {
      resize(first, second);
    }
  }
};

}  // namespace __riffle
