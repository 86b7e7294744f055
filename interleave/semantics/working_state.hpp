#pragma once

#include <algorithm>

#include "interleave/semantics/thread_moves.hpp"

namespace riffle::semantics {

inline void assign(Assignments& all, SlotId slot, Content content) {
  const auto at = std::ranges::lower_bound(all, slot, {}, &Assignments::value_type::first);
  if (at != all.end() && at->first == slot) {
    at->second = content;
  } else {
    all.insert(at, {slot, content});
  }
}

/// A state with a move under way: the writes so far, over the state that it started from.
class WorkingState final : public Reader {
 public:
  explicit WorkingState(Reader& base) : base_(&base) {}

  Content get(SlotId slot) override {
    const auto at = std::ranges::lower_bound(move.writes, slot, {}, &Assignments::value_type::first);
    return at != move.writes.end() && at->first == slot ? at->second : base_->get(slot);
  }
  void set(SlotId slot, Content content) { assign(move.writes, slot, content); }

  Move move;
  /// Threads that have yet to be brought to their next visible operation.
  std::vector<ThreadId> to_advance;
  /// Unknowns from `args` that the move has acted on, and the values that each is left with.
  std::vector<std::pair<model::UnknownId, model::DomainId>> arguments;

 private:
  Reader* base_;
};

/// The state in which every slot has its default.
class Defaults final : public Reader {
 public:
  explicit Defaults(const Slots& slots) : slots_(slots) {}
  Content get(SlotId slot) override { return slots_[slot].initial; }

 private:
  const Slots& slots_;
};

}  // namespace riffle::semantics
