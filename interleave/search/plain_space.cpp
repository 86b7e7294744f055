#include "interleave/search/plain_space.hpp"

#include <algorithm>

namespace riffle::search {

using semantics::ThreadMoves;

semantics::Content PlainSpace::View::get(semantics::SlotId slot) {
  const auto at = std::ranges::lower_bound(state_, slot, {}, &State::value_type::first);
  return at != state_.end() && at->first == slot ? at->second : slots_[slot].initial;
}

std::shared_ptr<const ThreadMoves> PlainSpace::moves_of(const State& state, semantics::ThreadId thread,
                                                        bool narrate) const {
  View reader = view(state);
  return std::make_shared<const ThreadMoves>(semantics_.moves_of(thread, reader, narrate));
}

PlainSpace::State PlainSpace::apply(State state, const semantics::Assignments& writes) const {
  for (const auto& [slot, content] : writes) semantics::assign(state, slot, content);
  std::erase_if(state, [&](const auto& entry) { return entry.second == semantics_.slots()[entry.first].initial; });
  return state;
}

bool PlainSpace::any(const State& state, int property, bool answer) const {
  View reader = view(state);
  return semantics_.cells().any(property, reader, answer).has_value();
}

}  // namespace riffle::search
