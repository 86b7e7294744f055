// A search starts out hopeful: shared state is constant until it is written, a field is one word until part
// of it is touched, and so on. The first step that shows otherwise is still a real one, so nothing is missed:
// the lesson is kept and the search starts again.
#pragma once

#include <exception>
#include <map>
#include <set>
#include <utility>

#include "interleave/model/value.hpp"

namespace riffle::semantics {

using Address = std::pair<model::ObjectId, std::int64_t>;

struct Lessons {
  /// By object, the ranges that were shared as unknown, and too long to be given slots.
  std::map<model::ObjectId, std::set<std::pair<std::int64_t, std::int64_t>>> clipped;
  std::set<Address> cuts;           // where a slot must begin
  std::set<Address> written;        // after set-up
  std::set<model::SiteId> loud;     // reads that have met written state
  std::set<model::ObjectId> hosts;  // objects that handlers or set-up make and that hold cells
  std::set<model::ObjectId> used;   // those with cells that a handler touches
  std::set<int> stored;             // cells with a plain store, whose reads can be lost updates
  std::set<int> raced;              // cells whose race has been found
  std::set<int> unlocked;           // cells that are touched under no lock
  std::set<int> supplied;           // handlers whose rows stand in for the code
};

/// What has been explored rests on a hope that a lesson has just ended.
struct Restart : std::exception {};

}  // namespace riffle::semantics
