// Maps and sets: a few entries in shadow memory, selected by key. The first are the modelled keys, which
// unknown keys select; the others serve literal keys. extractor/library/layouts.hpp repeats this layout.
#pragma once
#pragma clang system_header

#include "sequences.hpp"
#include "text.hpp"

namespace __riffle {

constexpr int kMapCapacity = 16;

RIFFLE_DETECT(kMapped, typename T::mapped_type);
RIFFLE_DETECT(kPair, typename T::second_type);

struct Entries {
  bool present[kMapCapacity];
  bool listed[kMapCapacity];  // a literal key has been put here
  long token[kMapCapacity];

  bool holds(int index) const { return (index < __riffle_keys() || listed[index]) && present[index]; }
  int next(int index) const {
    while (index < kMapCapacity && !holds(index)) ++index;
    return index;
  }
};

template <class Item>
constexpr bool inline_item() {
  if constexpr (kPair<Item>) return __is_scalar(typename Item::second_type) && sizeof(Item) <= 256;
  return __is_scalar(Item);
}

/// An item that is an object lives apart, so that it becomes shared, with its cells, only once inserted.
template <class Item, bool Inline = inline_item<Item>()>
struct Table : Entries {
  Item* box[kMapCapacity];

  Item& item(int index) { return __riffle_is_object(box[index]) ? *box[index] : unknown<Item&>(); }
  template <class Build>
  void build(int index, Build&& in) {
    Item* made = static_cast<Item*>(__riffle_allocate());
    in(made);
    box[index] = made;
  }
};

template <class Item>
struct Table<Item, true> : Entries {
  Item items[kMapCapacity];

  Item& item(int index) { return items[index]; }
  template <class Build>
  void build(int index, Build&& in) {
    in(const_cast<Bare<Item>*>(&items[index]));
  }
};

/// An iterator points to one of these, or is null at the end.
struct Cursor {
  Entries* entries;
  int index;

  static Cursor* at(Entries* entries, int index) {
    return index < kMapCapacity ? make<Cursor>(Cursor{entries, index}) : nullptr;
  }
};

template <class S>
struct Map {
  using Key = typename S::key_type;
  using Item = typename S::value_type;

  template <class K>
  long token(const K& key) const {
    if constexpr (kText<K>) {
      return token_of(key);
    } else if constexpr (__is_integral(K) || __is_enum(K) || __is_pointer(K)) {
      return (long)key;
    } else {
      if (__riffle_keys() > 1) __riffle_unsupported(self, "telling keys of this type apart");
      return 0;
    }
  }

  int select(long key, bool literal = false) const {
    static char kind;
    for (int index = __riffle_keys(); index < kMapCapacity; ++index) {
      if (table.listed[index] && table.token[index] == key) return index;
    }
    int index = __riffle_key(self, &kind, key, literal);
    if (index >= 0) return index;
    // A map that nobody shares, or a literal one, holds any keys exactly.
    for (index = kMapCapacity - 1; index > __riffle_keys() && table.listed[index];) --index;
    if (table.listed[index]) __riffle_unsupported(self, "a map with this many keys");
    if (table.present[index]) list(index, key);
    return index;
  }
  template <class K>
  int find(const K& key) const {
    const int index = select(token(key));
    return table.present[index] ? index : kMapCapacity;
  }

  /// Gives the entry, and whether it is new.
  template <class K, class... V>
  int insert(bool& added, bool literal, K&& key, V&&... value) {
    const long word = token(key);
    const int index = select(word, literal);
    added = !table.present[index];
    if (!added) return index;
    table.build(index, [&](Item* item) {
      if constexpr (kMapped<S>) {
        place<Key>(const_cast<Key*>(__builtin_addressof(item->first)), RIFFLE_PASS(key));
        place<typename S::mapped_type>(__builtin_addressof(item->second), RIFFLE_PASS(value)...);
      } else {
        place<Key>(item, RIFFLE_PASS(key));
      }
    });
    mark(index, word);
    return index;
  }
  void list(int index, long word) const {
    table.listed[index] = true;
    table.token[index] = word;
  }
  void mark(int index, long word) const {
    if (index >= __riffle_keys()) list(index, word);
    table.present[index] = true;
  }
  template <class V>
  int insert_item(bool& added, bool literal, V&& item) {
    if constexpr (kMapped<S>) {
      return insert(added, literal, RIFFLE_PASS(item).first, RIFFLE_PASS(item).second);
    } else {
      return insert(added, literal, RIFFLE_PASS(item));
    }
  }

  void erase(int index) {
    table.present[index] = false;
    if constexpr (!inline_item<Item>()) {
      if (__riffle_is_object(table.box[index])) unmake(table.box[index]);
    }
  }
  void clear() {
    for (int index = 0; index < kMapCapacity; ++index) {
      if (table.present[index]) erase(index);
    }
  }

  /// Entries move, or are copied if `Copies`.
  template <bool Copies>
  void take_from(const Map& other) {
    for (int index = 0; index < kMapCapacity; ++index) {
      if (!other.table.present[index]) continue;
      if constexpr (Copies || inline_item<Item>()) {
        table.build(index, [&](Item* item) { place<Item>(item, static_cast<const Item&>(other.table.item(index))); });
      } else {
        table.box[index] = other.table.box[index];
      }
      if (index < __riffle_keys() || other.table.listed[index]) mark(index, other.table.token[index]);
      if (index >= __riffle_keys()) table.present[index] = true;
      if (!Copies) other.table.present[index] = false;
    }
  }

  void fill() {}
  template <class First, class... Rest>
  void fill(First&& first, Rest&&... rest) {
    if constexpr (__is_same(Bare<First>, S)) {
      take_from<__is_lvalue_reference(First)>(Map(&first));
    } else if constexpr (kRange<Bare<First>>) {
      append(true, first.begin(), first.end());
    } else if constexpr (kIterator<Bare<First>>) {
      append(false, first, rest...);
    }
  }
  template <class Iterator, class... Rest>
  void append(bool literal, Iterator first, Iterator last, const Rest&...) {
    for (bool added = false; first != last; ++first) insert_item(added, literal, *first);
  }

  template <class R>
  R iterator(int index) const {
    return holding<R>(Cursor::at(&table, index));
  }
  template <class R>
  R inserted(int index, bool added) const {
    if constexpr (kPair<R>) {
      return R(iterator<typename R::first_type>(index), added);
    } else {
      return iterator<R>(index);
    }
  }

  explicit Map(const S* map) : self(map), table(*static_cast<Table<Item>*>(__riffle_shadow(map))) {}

  const S* self;
  Table<Item>& table;
};

namespace map {
template <class S>
Map<Bare<S>> of(S* self) {
  return Map<Bare<S>>(self);
}

struct construct {
  RIFFLE_MODEL(class S, class... A)(Result<R>, S* self, A&&... from) {
    __builtin_memset(of(self).table.present, 0, 2 * kMapCapacity);
    of(self).fill(RIFFLE_PASS(from)...);
  }
};
struct destroy {
  RIFFLE_MODEL(class S)(Result<R>, S* self) {
    if constexpr (!inline_item<typename S::value_type>()) {
      auto& table = of(self).table;
      for (int index = table.next(0); index < kMapCapacity; index = table.next(index + 1)) {
        if (__riffle_is_object(table.box[index])) unmake(table.box[index]);
      }
    }
  }
};
struct clear {
  RIFFLE_MODEL(class S)(Result<R>, S* self) { of(self).clear(); }
};
struct assign {
  RIFFLE_MODEL(class S, class A)(Result<R>, S* self, A&& from) {
    of(self).clear();
    of(self).fill(RIFFLE_PASS(from));
    return *self;
  }
};
struct swap {
  RIFFLE_MODEL(class S)(Result<R>, S* self, S& other) {
    const auto spare = of(static_cast<S*>(__riffle_allocate()));
    of(spare.self).template take_from<false>(of(self));
    of(self).template take_from<false>(of(&other));
    of(&other).template take_from<false>(spare);
  }
};
struct size {
  RIFFLE_MODEL(class S)(Result<R>, S* self) {
    R count = 0;
    for (int index = 0; index < kMapCapacity; ++index) count += of(self).table.holds(index) ? 1 : 0;
    return count;
  }
};
struct empty {
  RIFFLE_MODEL(class S)(Result<R>, S* self) { return of(self).table.next(0) == kMapCapacity; }
};
struct begin {
  RIFFLE_MODEL(class S)(Result<R>, S* self) { return of(self).template iterator<R>(of(self).table.next(0)); }
};
struct end {
  RIFFLE_MODEL(class S)(Result<R>, S*) { return holding<R>(static_cast<Cursor*>(nullptr)); }
};
struct find {
  RIFFLE_MODEL(class S, class K)(Result<R>, S* self, const K& key) {
    return of(self).template iterator<R>(of(self).find(key));
  }
};
struct count {
  RIFFLE_MODEL(class S, class K)(Result<R>, S* self, const K& key) { return of(self).find(key) != kMapCapacity; }
};
struct at {
  RIFFLE_MODEL(class S, class K)(Result<R>, S* self, const K& key) {
    const int index = of(self).find(key);
    if (index == kMapCapacity) __riffle_throw_named("St12out_of_range");
    return of(self).table.item(index).second;
  }
};
struct index {
  RIFFLE_MODEL(class S, class K)(Result<R>, S* self, K&& key) {
    bool added = false;
    return of(self).table.item(of(self).insert(added, false, RIFFLE_PASS(key))).second;
  }
};
struct try_emplace {
  RIFFLE_MODEL(class S, class K, class... V)(Result<R>, S* self, K&& key, V&&... value) {
    bool added = false;
    int index = 0;
    if constexpr (!__is_constructible(typename S::key_type, K) && sizeof...(V) == 0) {
      index = of(self).insert_item(added, false, RIFFLE_PASS(key));
    } else if constexpr (__is_constructible(typename S::key_type, K) && (kMapped<S> || sizeof...(V) == 0)) {
      index = of(self).insert(added, false, RIFFLE_PASS(key), RIFFLE_PASS(value)...);
    } else {
      __riffle_unsupported(self, "inserting with a hint or piecewise");
    }
    return of(self).template inserted<R>(index, added);
  }
};
struct insert {
  RIFFLE_MODEL(class S, class V)(Result<R>, S* self, V&& item) {
    if constexpr (__is_void(R)) {
      of(self).fill(item);
    } else {
      bool added = false;
      const int index = of(self).insert_item(added, false, RIFFLE_PASS(item));
      return of(self).template inserted<R>(index, added);
    }
  }
  RIFFLE_MODEL(class S, class A, class B)(Result<R> result, S* self, A&& first, B&& second) {
    if constexpr (__is_void(R)) {
      of(self).append(false, first, second);
    } else {
      return run(result, self, RIFFLE_PASS(second));
    }
  }
};
struct insert_or_assign {
  RIFFLE_MODEL(class S, class K, class V)(Result<R>, S* self, K&& key, V&& value) {
    bool added = false;
    const int index = of(self).insert(added, false, RIFFLE_PASS(key), RIFFLE_PASS(value));
    if (!added) of(self).table.item(index).second = RIFFLE_PASS(value);
    return of(self).template inserted<R>(index, added);
  }
};
struct erase {
  RIFFLE_MODEL(class S, class K)(Result<R>, S* self, const K& which) {
    if constexpr (__is_integral(R)) {
      const int index = of(self).find(which);
      if (index != kMapCapacity) of(self).erase(index);
      return index != kMapCapacity;
    } else {
      const int index = as<Cursor*>(&which)->index;
      of(self).erase(index);
      return of(self).template iterator<R>(of(self).table.next(index + 1));
    }
  }
};
using emplace = try_emplace;
using contains = count;
using cbegin = begin;
using cend = end;
using reserve = nothing;
using rehash = nothing;
using other = unsupported;
}  // namespace map

/// An iterator that is neither null nor a Cursor came from a container that has no model.
namespace map_iterator {
template <class Item>
Item& element(Cursor* cursor) {
  if (!__riffle_is_object(cursor)) return unknown<Item&>();
  return static_cast<Table<Bare<Item>>*>(cursor->entries)->item(cursor->index);
}

struct deref {
  RIFFLE_MODEL(class S)(Result<R>, S* self) { return element<Referred<R>>(as<Cursor*>(self)); }
};
struct arrow {
  RIFFLE_MODEL(class S)(Result<R>, S* self) {
    return __builtin_addressof(element<__remove_pointer(R)>(as<Cursor*>(self)));
  }
};
struct increment {
  RIFFLE_MODEL(class S)(Result<R>, S* self) {
    Cursor*& cursor = as<Cursor*>(self);
    cursor = __riffle_is_object(cursor) ? Cursor::at(cursor->entries, cursor->entries->next(cursor->index + 1))
                                        : reinterpret_cast<Cursor*>(unknown<long>());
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
    return (__riffle_is_object(a) && __riffle_is_object(b) ? a->index == b->index : a == b) == Equal;
  }
};
using equal = Compare<true>;
using unequal = Compare<false>;
using construct = OneWord<Cursor*>::construct;
using assign = OneWord<Cursor*>::assign;
using other = unsupported;
}  // namespace map_iterator

}  // namespace __riffle
