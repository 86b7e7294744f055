// The semantics is refined on demand. A search starts from the cheapest guesses: shared data is constant until it is
// written, a word is one slot until a part of it is accessed, and so on. Up to the first step that contradicts a guess
// every run is exact, so that step is found. The fact is then recorded here, and the search starts again. Facts are
// only ever added, and a search that ends has contradicted no guess.
#pragma once

#include <exception>
#include <map>
#include <set>
#include <utility>
#include <vector>

#include "interleave/model/value.hpp"
#include "interleave/weak/laggards.hpp"

namespace riffle::semantics {

using Address = std::pair<model::ObjectId, std::int64_t>;

struct Refinements {
  /// By object, the ranges that were shared as unknown, and too long to be given slots.
  std::map<model::ObjectId, std::set<std::pair<std::int64_t, std::int64_t>>> clipped;
  std::set<Address> slot_boundaries;       // where a slot must begin
  std::set<Address> written;               // slots that handlers write
  std::set<model::SiteId> visible_reads;   // sites that have read such a slot
  std::set<model::ObjectId> cell_objects;  // objects that handlers or set-up make and that hold cells
  std::set<model::ObjectId> used;          // objects with cells that a handler touches
  std::set<int> stored;                    // cells with a plain store, whose reads can be lost updates
  std::set<int> raced;                     // cells whose race has been found
  std::set<int> unlocked;                  // cells that are touched under no lock
  std::set<int> supplied;                  // handlers whose rows stand in for the code
  /// For each kind of map, the known keys in the order in which handlers first used them.
  std::map<model::ObjectId, std::vector<model::Value>> known_keys;
  /// The values of the keys that have selected its modelled entries, but for those that may be anything.
  std::map<model::ObjectId, std::set<model::DomainId>> key_values;
  std::set<model::SiteId> counting;  // writes with which a started thread has given one place many values
  bool many_threads = false;         // a run has started more than FewThreads holds
  // For a search that follows the memory model.
  std::map<Address, weak::Laggards> laggards;  // by the place that makes the object
  std::set<int> spawned_again;                 // threads whose number a later one gets
  std::set<Address> mixed;                     // slots with both plain and atomic accesses
  std::set<model::ObjectId>
      shared_late;  // origins of objects that are shared only after a release that follows their writes
  std::set<model::ObjectId> counted;  // origins of objects that callers keep, and that have a weak read-modify-write
  bool has_widened = false;           // some history; see weak/widening.cpp
  /// The pair of calls that a scan was sweeping. It starts there again, since that is where more may be found.
  std::size_t last_pair = 0;
};

/// A new refinement has made what was explored invalid.
struct Restart : std::exception {};

}  // namespace riffle::semantics
