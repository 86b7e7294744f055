// States held as they are, with every step computed by the semantics anew.
#pragma once

#include <memory>
#include <vector>

#include "interleave/semantics/semantics.hpp"

namespace riffle::search {

class PlainSpace {
 public:
  /// The slots that do not have their default, in order.
  using State = semantics::Assignments;

  class View final : public semantics::Reader {
   public:
    View(const semantics::Slots& slots, const State& state) : slots_(slots), state_(state) {}
    semantics::Content get(semantics::SlotId slot) override;

   private:
    const semantics::Slots& slots_;
    const State& state_;
  };

  explicit PlainSpace(semantics::Semantics& semantics) : semantics_(semantics) {}

  View view(const State& state) const { return {semantics_.slots(), state}; }
  std::shared_ptr<const semantics::ThreadMoves> moves_of(const State& state, semantics::ThreadId thread,
                                                         bool narrate = false) const;
  State apply(State state, const semantics::Assignments& writes) const;
  State after(const State& state, const semantics::ThreadMoves& thread_moves, std::size_t move) const {
    return apply(state, thread_moves.moves[move].writes);
  }
  /// Only to compare: it is as if the slot had its default.
  static State without(State state, semantics::SlotId slot) {
    std::erase_if(state, [slot](const auto& entry) { return entry.first == slot; });
    return state;
  }
  bool any(const State& state, int property, bool answer) const;

 private:
  semantics::Semantics& semantics_;
};

}  // namespace riffle::search
