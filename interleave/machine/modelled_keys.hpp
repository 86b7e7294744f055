// The modelled keys of a map, as the solver sees them.
#pragma once

#include <span>

#include "interleave/solver/terms.hpp"

namespace riffle::machine {

/// A part of a key, such as a letter or a field. Equal keys have equal values at one place.
struct KeyTrait {
  std::int64_t place = 0;  // never 0
  model::Value value;
  bool may_be_ignored = false;  // by the map's comparator
};

/// Which of the `count` modelled keys a key equals, as a term; `count` if none, and `count + 1` more than the index if
/// they differ only in what may be ignored. They and their traits are variables, and the first that fits is taken, so
/// they need not be said to differ.
inline model::Value index_of_key(solver::Terms& terms, model::ObjectId map_kind, int count, const model::Value& key,
                                 std::span<const KeyTrait> traits = {}) {
  using model::Value;
  const auto has = [&](std::int64_t number, std::int64_t place, const Value& value) {
    const Value modelled = terms.variable(
        {solver::Variable::kKeyOfMap, map_kind, place * count + number, terms.intern(model::Domain::of_width(64))});
    return terms.compare(model::Relation::Equal, value, modelled);
  };
  Value index = Value::of(count);
  for (std::int64_t number = count; number-- > 0;) {
    Value taken = Value::of(number);
    for (const bool ignored : {true, false}) {
      const Value otherwise = Value::of(ignored ? count + 1 + number : count);
      for (const KeyTrait& trait : traits) {
        if (trait.may_be_ignored == ignored)
          taken = terms.select(has(number, trait.place, trait.value), taken, otherwise);
      }
    }
    index = terms.select(has(number, 0, key), taken, index);
  }
  return index;
}

}  // namespace riffle::machine
