// Lets a third party's hash table use the models of std::unordered_map and std::unordered_set.
#pragma once
#pragma clang system_header

#include "maps.hpp"

namespace __riffle {

/// A table as those models want to see it. `Exact`: only equal keys are equivalent. `Moves`: a rehash moves the items.
template <class Key, class Item, class Hash, class Equal, bool Exact, bool Moves>
struct HashShape {
  using key_type = Key;
  using mapped_type = typename Item::second_type;
  using value_type = Item;
  using hasher = Hash;
  using key_equal = Equal;
  static constexpr bool kExact = Exact;
  static constexpr bool kMovesItems = Moves;
};

template <class Key, class Hash, class Equal, bool Exact, bool Moves>
struct HashShape<Key, Key, Hash, Equal, Exact, Moves> {
  using key_type = Key;
  using value_type = Key;
  using hasher = Hash;
  using key_equal = Equal;
  static constexpr bool kExact = Exact;
  static constexpr bool kMovesItems = Moves;
};

}  // namespace __riffle
