// What can be done to a modelled map or set, over map_table.hpp.
#pragma once
#pragma clang system_header

#include "map_table.hpp"

namespace __riffle {

template <class S, bool = kHashed<S>>
struct ComparatorOf {
  using Type = typename S::key_compare;
};
template <class S>
struct ComparatorOf<S, true> {
  using Type = typename S::key_equal;
};

/// The class whose member types describe the container. A third party's model may give another; see library_maps.hpp.
template <class S, class = void>
struct ShapeOf {
  using Type = S;
};
template <class S>
using Shape = typename ShapeOf<Bare<S>>::Type;

RIFFLE_DETECT(kSaysExact, If<T::kExact>);
RIFFLE_DETECT(kMovesItems, If<T::kMovesItems>);

/// Whether the container has all of its default template arguments, so that equivalent keys are equal.
template <class S, bool = kMapped<S>>
constexpr bool kDefaults = kSaysExact<S>;
template <template <class...> class Of, class Key, class Value, class... Rest>
constexpr bool kDefaults<Of<Key, Value, Rest...>, true> = __is_same(Of<Key, Value, Rest...>, Of<Key, Value>);
template <template <class...> class Of, class Key, class... Rest>
constexpr bool kDefaults<Of<Key, Rest...>, false> = __is_same(Of<Key, Rest...>, Of<Key>);

/// The default hasher is the user's code too, where it has to be specialized for the key or for a part of it.
template <class S>
constexpr bool has_own_hasher() {
  if constexpr (kHashed<S>) {
    using Key = Bare<typename S::key_type>;
    const bool is_plain = !__is_class(Key) || kText<Key> || kOwnsShared<Key> || is_called<Key>("std::thread::id]");
    return !kDefaults<S> || (is_called<typename S::hasher>("std::hash<") && !is_plain);
  }
  return false;
}

RIFFLE_DETECT(kHoldsValues, typename T::mapped_type*);

/// Whether the library looks for the key among these arguments before it makes an item of them.
template <class S, class K>
constexpr bool looks_up() {
  using Key = Bare<typename S::key_type>;
  if (kLibcxx) return is_called<S>("std::") && __is_same(Bare<K>, Key);
#if _GLIBCXX_RELEASE >= 12 && __cplusplus >= 201703L
  return is_called<S>("std::map<") && (__is_same(Bare<K>, Key) || (__is_scalar(Bare<K>) && __is_scalar(Key)));
#else
  return false;
#endif
}
template <class S, class... A>
constexpr bool kKeyComesFirst = false;
template <class S, class K, class V>
constexpr bool kKeyComesFirst<S, K, V> = kHoldsValues<S> && looks_up<S, K>();
template <class S, template <class, class> class Pair, class K, class V>
constexpr bool kKeyComesFirst<S, Pair<K, V>> = kPair<Pair<K, V>> && kKeyComesFirst<S, K, V>;

struct Insertion {
  int slot;
  bool added;
};

template <class S>
struct Map {
  using Key = Bare<typename S::key_type>;
  using Item = Bare<typename S::value_type>;
  using Comparator = typename ComparatorOf<S>::Type;
  // Each way of ordering more entries than this would be a state of its own.
  static constexpr int kMaxShuffled = 4;
  // As model::KeyUse.
  static constexpr int kInOpenMap = 0;
  static constexpr int kInClosedMap = 1;

  explicit Map(const void* map) : self(map), table(*static_cast<Table<Item>*>(__riffle_shadow(map))) {}
  explicit Map(Slots* slots) : self(nullptr), table(*static_cast<Table<Item>*>(slots)) {}

  static const Key& key_in(const Item& item) {
    if constexpr (kMapped<S>) {
      return item.first;
    } else {
      return item;
    }
  }
  const Key& key(int slot) const { return key_in(table.item(slot)); }

  template <class A, class B>
  bool compare(const A& a, const B& b) const {
    void* comparator = __is_empty(Comparator) ? &table : table.comparator;
    if (!__is_empty(Comparator) && !__riffle_is_object(comparator))
      __riffle_unsupported(nullptr, "the comparator of a map that riffle did not see being made");
    return (*static_cast<Comparator*>(comparator))(a, b);
  }

  template <class K>
  bool equivalent(const K& wanted, const Key& stored) const {
    if constexpr (kDefaults<S> && (kString<Key> || __is_integral(Key))) {
      return token(wanted) == token(stored);
    } else if constexpr (kHashed<S>) {
      return compare(wanted, stored);
    } else {
      return !compare(wanted, stored) && !compare(stored, wanted);
    }
  }

  template <class K>
  static long token(const K& key) {
    if constexpr (kText<K> && !__is_pointer(Key)) {
      return token_of(key);
    } else if constexpr (__is_integral(K) || __is_enum(K)) {
      return static_cast<long>(key);
    } else {
      return fingerprint(key);
    }
  }

  template <class K>
  int modelled_slot(long word, int use) const {
    static char kind;
    return __riffle_key(self, &kind, word, use);
  }

  /// For what else a hasher does, such as throwing.
  template <class K>
  static void hash(const K& wanted) {
    using Hasher = typename S::hasher;
    if constexpr (__is_empty(Hasher) && __is_constructible(Hasher)) {
      static_cast<void>(Hasher()(wanted));
    } else {
      skip([&] { static_cast<void>(derived<Hasher&>()(wanted)); });
    }
  }

  /// A transparent comparator may find a key of another type equivalent to several entries.
  template <class K>
  static constexpr bool kMatchesSeveral = !kHashed<S> && !__is_same(K, Key) && !(kText<K> && kString<Key>);

  template <class K>
  int count(const K& wanted) const {
    if (find(wanted) == kNoSlot) return 0;
    int found = 1;
    if constexpr (kMatchesSeveral<K>) {
      const int end = bound(wanted, true);
      for (int slot = bound(wanted, false); !table.open && (slot = step(&table, slot, true)) != end;) ++found;
    }
    return found;
  }

  /// The slot that holds the key, or would.
  template <class K>
  int select(const K& wanted) const {
    if constexpr (has_own_hasher<S>()) hash(wanted);
    const long word = token(wanted);
    const int keys = __riffle_keys();
    if (table.open) {
      // No key is stored in a slot that started out present, so these keys are told apart by their fingerprints.
      if constexpr (!kDefaults<S>) __riffle_assume("Keys of a map with unknown contents are equivalent only if equal.");
      const int slot = modelled_slot<K>(word, kInOpenMap);
      for (int modelled = 0; modelled < keys && slot >= keys; ++modelled) {
        if (table.alias[modelled] == word) return modelled;
      }
      return slot;
    }
    int vacant = table.limit();
    for (int slot = vacant - 1; slot >= keys; --slot) {
      if (!table.present[slot]) {
        vacant = slot;
      } else if (equivalent(wanted, key(slot))) {
        return slot;
      }
    }
    const int modelled = modelled_slot<K>(word, kInClosedMap);
    if (modelled >= 0) return modelled;
    for (int slot = 0; slot < keys; ++slot) {
      if (!table.present[slot]) continue;
      // An unknown key gets here in a private copy of a shared map.
      if (!__riffle_is_known(word)) return modelled_slot<K>(word, kInOpenMap);
      if (equivalent(wanted, key(slot))) return slot;
    }
    return vacant;
  }

  template <class K>
  int find(const K& wanted) const {
    const int slot = select(wanted);
    return slot < kMapCapacity && table.present[slot] ? slot : kNoSlot;
  }

  bool precedes(int a, int b) const {
    if constexpr (kHashed<S>) {
      return table.rank[a] != table.rank[b] ? table.rank[a] < table.rank[b] : a < b;
    } else {
      // Modelled keys are interchangeable, so any one order of them stands for all.
      if (a < __riffle_keys() && b < __riffle_keys() && (table.open || !__riffle_is_known(token(key(a))))) return a < b;
      return compare(key(a), key(b));
    }
  }

  /// The entry next to this one in iteration. kNoSlot lies before the first and after the last.
  static int step(Slots* slots, int from, bool forward) {
    const Map map(slots);
    const auto ahead = [&](int a, int b) { return forward ? map.precedes(a, b) : map.precedes(b, a); };
    int next = kNoSlot;
    for (int slot = 0; slot < slots->limit(); ++slot) {
      if (slot == from || !slots->holds(slot) || (from != kNoSlot && !ahead(from, slot))) continue;
      if (next == kNoSlot || ahead(slot, next)) next = slot;
    }
    return next;
  }

  /// The first entry that does not come before the key or, if `past`, that comes after it.
  template <class K>
  int bound(const K& wanted, bool past) const {
    int found = find(wanted);
    if constexpr (kMatchesSeveral<K>) {
      while (found != kNoSlot && !table.open) {
        const int next = step(&table, found, past);
        if (next == kNoSlot || !equivalent(wanted, key(next))) break;
        found = next;
      }
    }
    if (found != kNoSlot) return past ? step(&table, found, true) : found;
    int slot = kHashed<S> ? kNoSlot : step(&table, kNoSlot, true);
    while (slot != kNoSlot && compare(key(slot), wanted)) slot = step(&table, slot, true);
    return slot;
  }

  // The standard leaves the order of a hash table open, and an insertion may change it unless room was reserved.
  // With no new entry, this is a rehash.
  void rank(int added) {
    const int others = table.size();
    if (others >= kMaxShuffled + (added == kNoSlot)) {
      __riffle_assume("An unordered container of more than 4 entries iterates over its later ones last.");
      if (added != kNoSlot) table.rank[added] = kMapCapacity;
      return;
    }
    char order[kMaxShuffled] = {};
    int count = 0;
    const auto put = [&](int slot, bool anywhere) {
      int at = count++;
      for (; at > 0 && (anywhere ? derived<bool>() : precedes(slot, order[at - 1])); --at) order[at] = order[at - 1];
      order[at] = slot;
    };
    for (int slot = 0; slot < table.limit(); ++slot) {
      if (table.holds(slot)) put(slot, added == kNoSlot || others >= table.room);
    }
    if (added != kNoSlot) put(added, true);
    for (int at = 0; at < count; ++at) table.rank[order[at]] = at;
  }

  void occupy(int slot) {
    if (slot >= __riffle_keys()) {
      table.stored[slot] = true;
      if (slot >= table.limit()) table.known = slot + 1 - __riffle_keys();
    }
    table.present[slot] = true;
  }

  /// An unknown key that selects an entry may really be a new one.
  template <class K>
  void rehash_for(const K& wanted, bool adds) const {
    if (!kHashed<S> || !__riffle_checks_memory() || (!adds && __riffle_is_known(token(wanted)))) return;
    if (table.room < 0 || (table.room > 0 && table.open)) {
      happens<kMayInvalidate>(table.iterators(0), kMapCapacity);
    } else if (table.size() >= table.room) {
      adds ? happens<kInvalidate>(table.iterators(0), kMapCapacity)
           : happens<kRehash>(table.iterators(0), kMapCapacity);
      for (int slot = 0; kMovesItems<S> && adds && slot < table.limit(); ++slot) {
        if (table.holds(slot)) table.invalidate(slot);
      }
    }
  }

  /// To insert a key that is there, or erase one that is not, is a write like a store of the same value.
  void count_as_write() {
    writes(self);
    if (__riffle_checks_outcomes()) table.room = +table.room;
  }

  template <class K, class Build>
  Insertion insert_by(const K& wanted, const Build& build) {
    count_as_write();
    const int slot = select(wanted);
    if (slot == kMapCapacity) {
      __riffle_unsupported(self, "more than 15 keys in a map that is shared or has unknown keys");
      return {kMapCapacity - 1, false};
    }
    const bool adds = !table.present[slot];
    rehash_for(wanted, adds);
    if (!adds) return {slot, false};
    build(slot);
    if (!inline_item<Item>() && slot >= __riffle_keys() && table.present[slot])
      __riffle_unsupported(self, "an element whose constructor inserts into its own map");
    if constexpr (kHashed<S>) rank(slot);
    occupy(slot);
    return {slot, true};
  }

  template <class K, class... V>
  Insertion try_emplace(K&& wanted, V&&... value) {
    using Value = Bare<typename S::mapped_type>;
    return insert_by(wanted, [&](int slot) {
      table.build(slot, [&](Item* item) {
        Key* alone = place<Key>(const_cast<Key*>(__builtin_addressof(item->first)), RIFFLE_PASS(wanted));
        const auto undo = [&] {
          if (alone) __riffle::unmake(alone);
        };
        const Finally<decltype(undo)> if_the_value_throws{undo};
        place<Value>(const_cast<Value*>(__builtin_addressof(item->second)), RIFFLE_PASS(value)...);
        alone = nullptr;
      });
    });
  }

  template <class K, class V>
  Insertion try_emplace_converted(K&& wanted, V&& value) {
    if constexpr (__is_same(Bare<K>, Key)) return try_emplace(RIFFLE_PASS(wanted), RIFFLE_PASS(value));
    if constexpr (!__is_same(Bare<K>, Key)) return try_emplace(static_cast<Key>(wanted), RIFFLE_PASS(value));
  }
  /// `insert` looks before it takes from a whole item, and so does libc++'s `emplace`. If `ByKey`, they also look
  /// before they make one of a key and a value.
  template <bool LooksFirst = true, bool ByKey = kLibcxx, class... A>
  Insertion emplace(A&&... arguments) {
    if constexpr (LooksFirst && sizeof...(A) == 1 && (__is_same(Bare<A>, Item) && ...)) {
      return insert_by(key_in(arguments...), [&](int slot) {
        table.build(slot, [&](Item* item) { place<Item>(item, RIFFLE_PASS(arguments)...); });
      });
    } else if constexpr (ByKey && kKeyComesFirst<S, Bare<A>...> && sizeof...(A) == 2) {
      return try_emplace_converted(RIFFLE_PASS(arguments)...);
    } else if constexpr (ByKey && LooksFirst && kKeyComesFirst<S, Bare<A>...>) {
      return try_emplace_converted(RIFFLE_PASS(arguments).first..., RIFFLE_PASS(arguments).second...);
    } else {
      // The item is made before its key is looked up, so the arguments are consumed even if the key is there already.
      Item* made = make<Item>(RIFFLE_PASS(arguments)...);
      const Insertion result = insert_by(key_in(*made), [&](int slot) { table.adopt(slot, made); });
      if (!result.added) __riffle::unmake(made);
      return result;
    }
  }

  void erase(int slot) {
    table.present[slot] = false;
    destroy(slot);
  }

  void destroy(int slot) {
    table.destroy(slot);
    table.invalidate(slot);
    happens<kInvalidate>(table.iterators(slot));
  }

  void clear() {
    writes(self);
    for (int slot = 0; slot < (table.open ? kMapCapacity : table.limit()); ++slot) {
      if (table.present[slot]) erase(slot);
    }
  }

  /// This one must be empty. Entries move, or are copied if `Copies`.
  template <bool Copies>
  void take_from(const Map& other) {
    if constexpr (!Copies)
      __riffle_assume("No iterator or reference into a modelled map is kept while the map is moved or swapped.");
    Copies ? reads(other.self) : writes(other.self);
    writes(self);
    if constexpr (!__is_empty(Comparator)) table.comparator = other.table.comparator;
    if (table.open != other.table.open) table.open = other.table.open;
    for (int slot = 0; table.open && slot < __riffle_keys(); ++slot) table.alias[slot] = other.table.alias[slot];
    for (int slot = 0; slot < (table.open ? kMapCapacity : other.table.limit()); ++slot) {
      if (!other.table.present[slot]) continue;
      // A key that the other map kept for itself may be a modelled one here, as it is in a declared cell.
      const bool own = !table.open && slot >= __riffle_keys();
      const int modelled = own ? modelled_slot<Key>(token(other.key(slot)), kInClosedMap) : -1;
      const int to = modelled >= 0 ? modelled : slot;
      if constexpr (Copies) {
        table.build(to, [&](Item* item) { place<Item>(item, static_cast<const Item&>(other.table.item(slot))); });
      } else {
        table.adopt(to, other.table.address(slot));
        // These stay valid, but would go on pointing into the other table.
        if (inline_item<Item>()) happens<kMayInvalidate>(other.table.address(slot), sizeof(Item));
        happens<kMayInvalidate>(other.table.iterators(slot));
      }
      if constexpr (kHashed<S>) table.rank[to] = other.table.rank[slot];
      if (other.table.holds(slot)) {
        occupy(to);
      } else {
        table.present[to] = true;
      }
      if (!Copies) other.table.present[slot] = false;
    }
  }

  template <class Iterator, class... Rest>
  void insert_range(Iterator first, Iterator last, const Rest&...) {
    for (; first != last; ++first) emplace(*first);
  }

  // The arguments of a constructor. Bucket counts, hashers and the default allocator change nothing that is modelled.
  void fill() {}
  template <class First, class... Rest>
  void fill(First&& first, Rest&&... rest) {
    if constexpr (__is_same(Shape<First>, S)) {
      take_from<__is_lvalue_reference(First)>(Map(&first));
    } else if constexpr (kRange<Bare<First>>) {
      insert_range(first.begin(), first.end());
    } else if constexpr (kIterator<Bare<First>>) {
      insert_range(first, rest...);
    }
  }

  template <class A>
  void keep_if_comparator(const A& argument) {
    if constexpr (__is_same(A, Comparator)) table.comparator = make<Comparator>(argument);
  }

  template <class... A>
  void keep_comparator(const A&... arguments) {
    if constexpr (!__is_empty(Comparator)) {
      if constexpr (__is_constructible(Comparator)) table.comparator = make<Comparator>();
      (keep_if_comparator(arguments), ...);
    }
  }

  template <class R>
  R iterator(int slot) const {
    return holding<R>(Cursor{&table, slot, &step}.lent());
  }

  template <class R>
  R result(Insertion insertion) const {
    if constexpr (kPair<R>) return R(iterator<typename R::first_type>(insertion.slot), insertion.added);
    if constexpr (!kPair<R>) return iterator<R>(insertion.slot);
  }

  const void* self;
  Table<Item>& table;
};

}  // namespace __riffle
