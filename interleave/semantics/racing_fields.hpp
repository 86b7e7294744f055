// Which accesses race in a model for `data-race-free`, and how to say so.
#pragma once

#include <set>

#include "interleave/semantics/thread_moves.hpp"

namespace riffle::semantics {

class RacingFields {
 public:
  RacingFields(const machine::Machine& machine, const Slots& slots, Observations& observed)
      : machine_(machine), model_(machine.model()), slots_(slots), observed_(observed) {}

  /// For the locks that a thread holds, and those of them that are shared.
  std::uint32_t number_of(const std::vector<SlotId>& locks, const std::vector<SlotId>& shared) {
    return locks_.intern({locks, shared});
  }
  /// Whether they are a data race if nothing orders them.
  bool conflict(const Access& first, const Access& second) const;
  /// Whether they conflict, and noting that could tell anything new. Safe from many threads.
  bool is_news(const Access& first, const Access& second) const;
  /// Records the race, and gives it for each card that it breaks.
  std::vector<Event> note(const Access& first, const Access& second, bool doubtful);
  /// The card has its trace.
  void traced(const Concern& concern) { traced_.insert(concern); }

 private:
  /// An access's site, the user's site that it is reached from, its locks and its caller.
  using Origin = std::tuple<model::SiteId, model::SiteId, std::uint32_t, int>;

  static Origin whence(const Access& access) { return {access.site, access.at, access.locks, access.caller}; }
  /// Where both accesses meet, in their object.
  static std::int64_t meeting(const Access& first, const Access& second);
  model::ObjectId origin_of(const Access& access) const { return machine_.origin(slots_[access.slot].address().first); }
  std::vector<Concern> concerns(const Access& first, const Access& second) const;
  std::string cause_of(const std::string& field, const Access& first, const Access& second) const;
  std::vector<std::string> names_of_locks(const Access& access) const;
  Race::Side side_of(const Access& access) const;
  std::string describe(const Access& access) const;

  const machine::Machine& machine_;
  const model::Model& model_;
  const Slots& slots_;
  Observations& observed_;
  model::Interner<std::pair<std::vector<SlotId>, std::vector<SlotId>>> locks_;
  std::set<Concern> traced_;
  std::set<std::tuple<SlotId, std::int64_t, Origin, Origin>> noted_;
};

}  // namespace riffle::semantics
