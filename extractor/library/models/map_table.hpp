// Where a modelled map or set keeps its entries: a table of slots in shadow memory.
//
// The first slots are the *modelled keys*, which unknown keys select and which an `entry` cell speaks of. The others
// hold known keys. extractor/library/layouts.hpp repeats this layout.
#pragma once
#pragma clang system_header

#include "sequences.hpp"

namespace __riffle {

constexpr int kMapCapacity = 16;
constexpr int kNoSlot = kMapCapacity;

RIFFLE_DETECT(kMapped, typename T::mapped_type);
RIFFLE_DETECT(kPair, typename T::second_type);
RIFFLE_DETECT(kHashed, typename T::hasher);

/// A word that is known if all of the key's fields are, and is the same for the same fields. The extractor defines it.
template <class Key>
long fingerprint(const Key&) noexcept;

struct Slots {
  bool present[kMapCapacity];
  bool stored[kMapCapacity];  // the code itself has put a known key here
  char rank[kMapCapacity];    // of an unordered container's entry, in iteration
  int known;                  // how many slots past the modelled keys have been used
  bool open;                  // it started with unknown contents
  char room;  // how many entries an unordered container takes before it may reorder them, or -1 if not known
  void* comparator;
  long alias[kMapCapacity];  // if open: the fingerprint of each modelled key

  /// The lender of the iterators to that slot. Its item lends itself.
  const void* iterators(int slot) const { return &present[slot]; }
  int limit() const { return __riffle_keys() + known; }
  bool holds(int slot) const { return (slot < __riffle_keys() || stored[slot]) && present[slot]; }
  int size() const {
    int count = 0;
    for (int slot = 0; slot < limit(); ++slot) count += holds(slot) ? 1 : 0;
    return count;
  }
};

template <class Item>
constexpr bool inline_item() {
  if constexpr (kPair<Item>) return __is_scalar(typename Item::second_type) && sizeof(Item) <= 256;
  return __is_scalar(Item);
}

/// An item that is an object lives apart, so that it becomes shared, with its cells, only once it is inserted.
template <class Item, bool Inline = inline_item<Item>()>
struct Table : Slots {
  Item* box[kMapCapacity];

  Item& item(int slot) { return __riffle_is_object(box[slot]) ? *box[slot] : derived<Item&>(); }
  Item& lent(int slot) {
    if (__riffle_is_object(box[slot])) return *__riffle::lend(box[slot], box[slot]);
    return *__riffle::lend<kApart>(__builtin_addressof(derived<Item&>()), &box[slot]);
  }
  void invalidate(int slot) {
    __riffle_is_object(box[slot]) ? happens<kInvalidate>(box[slot], sizeof(Item)) : happens<kInvalidate>(&box[slot]);
  }
  template <class Build>
  void build(int slot, Build&& in) {
    Item* made = static_cast<Item*>(__riffle_allocate());
    in(made);
    box[slot] = made;
  }
  void destroy(int slot) { __riffle_is_object(box[slot]) ? __riffle::unmake(box[slot]) : skip_destructor<Item>(); }
  Item* address(int slot) { return box[slot]; }
  void adopt(int slot, Item* made) { box[slot] = made; }
};

template <class Item>
struct Table<Item, true> : Slots {
  Item items[kMapCapacity];

  Item& item(int slot) { return items[slot]; }
  Item& lent(int slot) { return *__riffle::lend(address(slot), address(slot)); }
  void invalidate(int slot) { happens<kInvalidate>(address(slot), sizeof(Item)); }
  template <class Build>
  void build(int slot, Build&& in) {
    in(address(slot));
  }
  void destroy(int slot) {
    if constexpr (!__is_trivially_destructible(Item)) {
      open ? skip_destructor<Item>() : __riffle::unmake(address(slot));
    }
  }
  /// An index into the array, unlike a sum, tells the points-to analysis that the address stays in the table.
  Item* address(int slot) { return __builtin_addressof(items[slot]); }
  void adopt(int slot, Item* made) { __builtin_memcpy(address(slot), made, sizeof(Item)); }
};

/// An iterator points to one of these. At the end its slot is kNoSlot.
struct Cursor {
  Slots* slots;
  int slot;
  int (*step)(Slots*, int slot, bool forward);  // the iterator's type does not say how its container is ordered

  Cursor* lent() const {
    Cursor* made = make<Cursor>(*this);
    return __riffle_checks_memory() && slot != kNoSlot ? __riffle::lend(made, slots->iterators(slot)) : made;
  }
};

}  // namespace __riffle
