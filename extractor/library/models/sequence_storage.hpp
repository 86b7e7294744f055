// Where a modelled vector, deque or list keeps its elements.
//
// A sequence whose contents start out unknown, or whose length the spec sets, *hides* them: each element is then an
// unknown value, and its positions are negative numbers that count up to an end of 0.
#pragma once
#pragma clang system_header

#include "text.hpp"

namespace __riffle {

RIFFLE_DETECT(kWaits, decltype(some<T>().valid(), some<T>().wait()));
RIFFLE_DETECT(kOwnsShared, decltype(some<T>().owner_before(some<T>())));
RIFFLE_DETECT(kOwnsAlone, decltype(some<T>().get_deleter(), some<T>().release()));
RIFFLE_DETECT(kOwnsThread, decltype(some<T>().joinable(), some<T>().native_handle()));
RIFFLE_DETECT(kOwnsTarget, decltype(some<T>().target_type()));

/// Whether an element's own constructors, assignments or destructor could tell how a container moves it about.
template <class T>
constexpr bool kNoticesMoves = !__is_trivially_copyable(T) && !kString<T> && !kOwnsShared<T> && !kOwnsAlone<T> &&
                               !kOwnsThread<T> && !kOwnsTarget<T> && !kWaits<T>;

/// For elements whose values are not known, and which are dropped without being destroyed.
template <class T>
void skip_destructor() {
  if constexpr (!__is_trivially_destructible(T) && !kString<T>)
    skip([] { __riffle::unmake(__builtin_addressof(derived<T&>())); });
}

/// For those that are counted without being made from these arguments.
template <class T, class... A>
void skip_constructor(const A&... arguments) {
  if constexpr (!__is_trivially_constructible(T, const A&...) && !kString<T>) skip([&] { make<T>(arguments...); });
}
template <class T>
void skip_copy() {
  if constexpr (!__is_trivially_copyable(T) && !kString<T> && __is_constructible(T, const T&))
    skip([] { make<T>(derived<const T&>()); });
}

/// Where memory is checked, the iterators of a sequence that has no cells yet hold this in place of null. A step back
/// from there then does not look like a hidden element's position.
constexpr long kNoStorage = 1L << 40;

/// extractor/library/layouts.hpp repeats the first two fields.
template <class Cell>
struct Storage {
  long length;
  Cell* cells;  // null until they are needed, and no object at all if the elements are hidden
  long capacity;

  bool hidden() const { return cells && !__riffle_is_object(cells); }
  void hide() { cells = reinterpret_cast<Cell*>(-1); }
  Cell* first_hidden() const { return reinterpret_cast<Cell*>(length * -static_cast<long>(sizeof(Cell))); }
  // The lenders of hidden elements. A deque's iterators become invalid sooner than its references.
  const volatile void* hidden_references() const { return byte_of(&capacity, 1); }
  const volatile void* hidden_iterators() const { return byte_of(&capacity, 2); }
  template <LifeEvent Event>
  void spoil_hidden() const {
    happens<Event>(hidden_references(), 2);
  }

  /// The one position of a sequence that has no cells yet, which is valid until it gets some.
  Cell* lent_nowhere() const { return __riffle::lend(reinterpret_cast<Cell*>(kNoStorage), hidden_iterators()); }
  void set_cells(Cell* block) {
    if (__riffle_checks_memory() && !cells) happens<kInvalidate>(hidden_iterators());
    cells = block;
  }
};

/// For a position that is no object.
inline bool is_no_element(const void* at) {
  return __riffle_is_known(reinterpret_cast<long>(at)) && reinterpret_cast<long>(at) >= 0;
}

/// For a position that is no object: a hidden element's, or the end.
template <class T>
T& hidden_element(const void* at) {
  refuse_end(is_no_element(at));
  return *__riffle::relend(__builtin_addressof(derived<T&>()), at);
}

/// A vector: the elements lie side by side, and a position is a pointer to one. Their block is the lender. Where memory
/// is checked, `capacity` is the least that the standard promises.
template <class T>
struct Contiguous : Storage<T> {
  using Position = T*;
  using Storage<T>::length;
  using Storage<T>::cells;
  using Storage<T>::capacity;
  static constexpr bool kMovesAsBytes = __is_trivially_copyable(T) || kString<T>;
  static constexpr bool kReallocates = __is_constructible(T, T&&) && kNoticesMoves<T>;

  static constexpr long kAnyRoom = __LONG_MAX__;

  static T& element(T* at) { return __riffle_is_object(at) ? *at : hidden_element<T>(at); }
  static T& held(T* at) { return *at; }
  T* lent(T* at) const { return __riffle_checks_memory() && !cells ? this->lent_nowhere() : __riffle::lend(at, cells); }
  /// For a position that the user gives.
  void check_inside(T* at) const {
    if (!__riffle_checks_memory() || !__riffle_is_object(at) || !__riffle_is_known(at - cells)) return;
    if (at - cells < 0 || at - cells > length) refuse_position();
  }
  T& lent_element(T* at) const { return *__riffle::lend(at, cells); }
  void invalidate_from(long index) const { happens<kInvalidate>(cells, kWholeObject, index * sizeof(T)); }
  void set_length(long now) {
    length = now;
    happens<kBound>(cells, 1, now * sizeof(T));
  }
  static T* moved(T* at, long steps) { return at + steps; }
  static long distance(T* from, T* to) { return to - from; }
  T* first() const { return cells; }
  T* begin() const { return cells; }
  T* end() const { return cells + length; }

  void reserve(long wanted) {
    if (__riffle_checks_memory() && !__riffle_is_known(wanted)) {
      __riffle_assume("A reserve of an unknown count makes room for all that is added later.");
      wanted = kAnyRoom;
    }
    if constexpr (kReallocates) {
      if (__riffle_is_known(wanted) && wanted > capacity) move_to(static_cast<T*>(__riffle_allocate()), wanted);
    } else {
      if (!cells) this->set_cells(static_cast<T*>(__riffle_allocate()));
      grow_in_place(wanted);
    }
    happens<kBound>(cells, 1, length * sizeof(T));
  }

  /// For elements that cannot tell whether they move.
  void grow_in_place(long room) {
    if (!__riffle_checks_memory() || room <= capacity) return;
    invalidate_from(0);
    capacity = room;
  }

  static void relocate(void* to, T& from) {
    constexpr bool kMoves = __is_nothrow_constructible(T, T&&) || !__is_constructible(T, const T&);
    if constexpr (kMoves) place<T>(to, static_cast<T&&>(from));
    if constexpr (!kMoves) place<T>(to, static_cast<const T&>(from));
  }

  /// `added` is an element that is in the new block already.
  void move_to(T* block, long room, T* added = nullptr) {
    long made = 0;
    const auto undo = [&] {
      for (long index = 0; made != length && index < made; ++index) __riffle::unmake(block + index);
      if (made != length && added) __riffle::unmake(added);
    };
    const Finally<decltype(undo)> if_one_throws{undo};
    for (; made < length; ++made) relocate(block + made, cells[made]);
    destroy();
    this->set_cells(block);
    capacity = room;
  }

  template <class... A>
  T* append(A&&... arguments) {
    const long before = length;
    if (!cells) this->set_cells(static_cast<T*>(__riffle_allocate()));
    T* block = cells;
    if constexpr (kReallocates) block = before < capacity ? block : static_cast<T*>(__riffle_allocate());
    place<T>(block + before, RIFFLE_PASS(arguments)...);
    if constexpr (kReallocates) {
      if (block != cells)
        move_to(block, before == 0 || __riffle_checks_memory() ? before + 1 : 2 * before, block + before);
    } else {
      grow_in_place(before + 1);
    }
    set_length(before + 1);
    return block + before;
  }

  template <class... A>
  T* insert(T* at, A&&... arguments) {
    const long index = at - cells;
    const long before = length;
    if (index == before) return append(RIFFLE_PASS(arguments)...);
    // An argument may be one of the elements that are about to move.
    T* value = make<T>(RIFFLE_PASS(arguments)...);
    if constexpr (kMovesAsBytes) {
      __builtin_memmove(at + 1, at, (before - index) * sizeof(T));
      __builtin_memcpy(at, value, sizeof(T));
      grow_in_place(before + 1);
      set_length(before + 1);
    } else {
      append(static_cast<T&&>(cells[before - 1]));
      for (long to = before - 1; to > index; --to) cells[to] = static_cast<T&&>(cells[to - 1]);
      cells[index] = static_cast<T&&>(*value);
      __riffle::unmake(value);
    }
    invalidate_from(index);
    return cells + index;
  }

  T* erase(T* first, long count, long before) {
    if (count == 0) return first;
    T* const last = cells + before - count;
    if constexpr (kMovesAsBytes) {
      if (first != last) __builtin_memmove(first, first + count, (last - first) * sizeof(T));
    } else {
      for (T* to = first; to != last; ++to) *to = static_cast<T&&>(to[count]);
    }
    truncate(count, before);
    if (first != last) invalidate_from(first - cells);
    return first;
  }

  void truncate(long count, long before) {
    set_length(before - count);
    if constexpr (!__is_trivially_destructible(T)) {
      for (long index = before - count; index < before; ++index) __riffle::unmake(cells + index);
    }
    if (count != 0) invalidate_from(before - count);
  }

  void destroy() {
    if constexpr (!__is_trivially_destructible(T)) {
      for (long index = 0; index < length; ++index) __riffle::unmake(cells + index);
    }
    invalidate_from(0);
  }

  void reset() {}
  void exchange_elements(Contiguous&) {}
};

struct Link {
  Link* next;
  Link* previous;
};

template <class T>
struct Node : Link {
  bool is_end;
  T value;
  long in_use;  // only where memory is checked

  /// Spares `in_use`, which the pool's owner reads even of a node that was spliced away.
  void invalidate() { happens<kInvalidate>(this, __builtin_offsetof(Node, in_use)); }
};

/// A deque or a list: a ring of nodes that never move, and a position is a pointer to one. Nodes come from a pool and
/// return to it, so that a queue which is in use for ever has few states. A node lends its element. It lends a list's
/// iterator too, and its shadow a deque's, so that all of those can become invalid at once.
template <class T, bool IsList>
struct Linked : Storage<Node<T>> {
  using Position = Node<T>*;
  using Storage<Node<T>>::length;
  using Storage<Node<T>>::cells;

  static T& element(Position at) {
    if (!__riffle_is_object(at)) return hidden_element<T>(at);
    const Position node = __riffle::redeem(at);
    if (__riffle_checks_memory()) refuse_end(!node->in_use);
    return lent_element(node);
  }
  /// Only where memory is checked.
  static bool is_end(Position at) { return __riffle_is_object(at) ? !at->in_use : is_no_element(at); }
  static T& held(Position at) { return at->value; }
  static T& lent_element(Position at) { return *__riffle::lend(__builtin_addressof(at->value), at); }
  static Position lent_node(Position at) {
    return __riffle_checks_memory() ? __riffle::lend(at, IsList ? at : __riffle_shadow(at)) : at;
  }
  Position lent(Position at) const {
    if (!__riffle_checks_memory() || __riffle_is_object(at)) return lent_node(at);
    return IsList ? at : this->lent_nowhere();
  }
  /// No iterator gets outside a ring.
  void check_inside(Position) const {}
  void invalidate_iterators() const {
    if (!IsList && __riffle_checks_memory() && cells) happens<kInvalidate>(__riffle_shadow(cells), kWholeObject);
  }
  void invalidate_all() const {
    happens<kInvalidate>(cells, kWholeObject);
    invalidate_iterators();
  }

  /// For an iterator of the user's.
  static Position advanced(Position at, long steps) {
    if (!__riffle_is_object(at)) return static_cast<Position>(__riffle_not_held(at)) + steps;
    Position next = __riffle::redeem(at);
    // Only a step back may start from the end, and only the first.
    for (const long one = steps < 0 ? -1 : 1;
         __riffle_checks_memory() && __riffle_is_known(steps) && next && steps * one > 1; steps -= one) {
      refuse_step_past_end(one > 0 && is_end(next));
      next = moved(next, one);
      if (next && is_end(next)) refuse_position();
    }
    if (next) next = moved(next, steps);
    if (next) return lent_node(next);
    if (__riffle_checks_memory()) __riffle_misuse_of_memory("an iterator is moved in an empty container");
    __riffle_unsupported(at, "an iterator that moves on from an erased element");
    return at;
  }

  static Position moved(Position at, long steps) {
    if (!__riffle_is_object(at)) return static_cast<Position>(__riffle_not_held(at)) + steps;
    if (!__riffle_is_known(steps)) __riffle_unsupported(nullptr, "moving an iterator by an unknown distance");
    for (; steps > 0; --steps) at = static_cast<Position>(at->next);
    for (; steps < 0; ++steps) at = static_cast<Position>(at->previous);
    return at;
  }

  /// Negative if `to` comes first, which only a deque may be asked.
  static long distance(Position from, Position to) {
    if (!__riffle_is_object(from)) return to - from;
    long steps = 0;
    for (Link* at = from; at != to; at = at->next, ++steps) {
      if (!IsList && static_cast<Position>(at)->is_end) return -distance(to, from);
    }
    return steps;
  }

  // A list's end() outlives every change, so it lies with the list itself. A deque's is the first node of its pool.
  Position end() const { return IsList ? static_cast<Position>(__riffle_shadow(this)) : cells; }
  Position first() const { return static_cast<Position>(end()->next); }
  Position begin() const { return length == 0 ? end() : first(); }

  void reserve(long) {}

  /// Puts the nodes from `first` to `last`, both included, before `at`.
  static void link(Link* at, Link* first, Link* last) {
    Link* before = at->previous ? at->previous : at;
    first->previous = before;
    last->next = at;
    before->next = first;
    at->previous = last;
  }

  static void unlink(Link* first, Link* last) {
    Link* before = first->previous;
    Link* after = last->next;
    before->next = after;
    after->previous = before;
  }

  template <class... A>
  Position insert(Position at, A&&... arguments) {
    const long before = length;
    if (!cells) {
      const Position pool = static_cast<Position>(__riffle_allocate());
      pool->is_end = true;
      this->set_cells(pool);
    }
    Position node = cells + 1;
    // A node that was spliced away belongs to another list, whose links this one may not read.
    while (__riffle_checks_memory() ? node->in_use != 0 : node->next != nullptr) ++node;
    place<T>(__builtin_addressof(node->value), RIFFLE_PASS(arguments)...);
    if (__riffle_checks_memory()) __riffle_set_quietly(&node->in_use, 1);
    link(at ? at : end(), node, node);
    length = before + 1;
    invalidate_iterators();
    return node;
  }

  template <class... A>
  Position append(A&&... arguments) {
    return insert(nullptr, RIFFLE_PASS(arguments)...);
  }

  Position erase(Position first, long count, long before) {
    length = before - count;
    for (; count > 0; --count) {
      const Position node = first;
      if (__riffle_checks_memory()) refuse_end(!node->in_use);
      first = static_cast<Position>(node->next);
      unlink(node, node);
      release(node);
    }
    return first;
  }

  static void release(Position node) {
    __riffle::unmake(__builtin_addressof(node->value));
    node->next = node->previous = nullptr;
    if (!__riffle_checks_memory()) return;
    node->invalidate();
    if (!IsList) happens<kInvalidate>(__riffle_shadow(node));
    __riffle_set_quietly(&node->in_use, 0);
  }

  void truncate(long count, long before) { erase(moved(end(), -count), count, before); }

  void destroy() {
    if (__is_trivially_destructible(T) && !(IsList && __riffle_checks_memory())) {
      if (!IsList) invalidate_all();
      return;
    }
    for (Position at = begin(); at != end();) {
      const Position node = at;
      at = moved(at, 1);
      __riffle::unmake(__builtin_addressof(node->value));
      if (IsList) node->invalidate();
    }
    if (!IsList) invalidate_all();
  }

  /// Moves the nodes from `first` up to `last` before `at`, and leaves the lengths as they are.
  static void transfer(Link* at, Link* first, Link* last) {
    if (first == last || at == first || at == last) return;
    Link* final = last->previous;
    unlink(first, final);
    link(at, first, final);
  }

  void reset() {
    if constexpr (IsList) end()->next = end()->previous = nullptr;
  }

  void exchange_elements(Linked& other) {
    if constexpr (IsList) {
      const bool mine = !this->hidden() && length != 0;
      const Position theirs = other.hidden() ? other.end() : other.begin();
      const Position first = mine ? begin() : end();
      transfer(first, theirs, other.end());
      transfer(other.end(), first, end());
    }
  }
};

}  // namespace __riffle
