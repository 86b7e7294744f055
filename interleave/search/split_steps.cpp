#include "interleave/search/split_steps.hpp"

#include "interleave/search/packed_view.hpp"

namespace riffle::search {

using semantics::Content;
using semantics::SlotId;

namespace {

/// A state with another content in one slot, which does not count as read.
class Replaced final : public semantics::Reader {
 public:
  Replaced(Reader& state, SlotId slot, Content content) : state_(state), slot_(slot), content_(content) {}
  Content get(SlotId slot) override { return slot == slot_ ? content_ : state_.get(slot); }

 private:
  Reader& state_;
  SlotId slot_;
  Content content_;
};

}  // namespace

SplitSteps::SplitSteps(semantics::Semantics& semantics, Layout& layout, DecisionTrees& trees, std::size_t whole_steps)
    : semantics_(semantics),
      layout_(layout),
      trees_(trees),
      whole_steps_(whole_steps),
      steps_at_(semantics.model().sites.size()),
      threads_(spec::kMaxThreads) {}

std::uint64_t SplitSteps::Effect::hash() const {
  std::uint64_t all = thread;
  for (const semantics::Move& move : moves.moves) all = model::hash_of(all, move.writes);
  return all;
}

bool SplitSteps::is_due(Content record) {
  const semantics::Record& thread = semantics_.record(record);
  return thread.phase == semantics::Record::Phase::Running &&
         ++steps_at_[semantics_.machine().pending(thread.local).site] > whole_steps_;
}

void SplitSteps::learn_effect(Branch& tree, const Word* state, ThreadId thread, Content bare) {
  ++learned_;
  PackedView view(layout_, state);
  Replaced with_bare_record(view, *threads_[thread].slot, bare);
  semantics::ThreadMoves moves = semantics_.moves_of(thread, with_bare_record);
  const auto effect = static_cast<Branch>(effects_.intern({thread, view.read(), std::move(moves)}) + 1);
  trees_.remember(tree, view.read(), state, effect);
}

Content SplitSteps::bare_operation(Content record) {
  if (record >= bare_records_.size()) bare_records_.resize(2 * record + 1);
  if (bare_records_[record] == 0) bare_records_[record] = semantics_.bare_operation(record).value_or(0);
  return bare_records_[record];
}

SplitSteps::Rest& SplitSteps::rest_of(Content continuation, Branch effect) {
  if (2 * rests_used_ >= rests_.size()) {
    --rests_shift_;
    for (const Rest& old : std::exchange(rests_, std::vector<Rest>(2 * rests_.size()))) {
      if (old.effect != 0) rests_[place_of(old.continuation, old.effect)] = old;
    }
  }
  Rest& rest = rests_[place_of(continuation, effect)];
  if (rest.effect == 0) {
    rest = {continuation, effect};
    ++rests_used_;
  }
  return rest;
}

SplitSteps::Branch* SplitSteps::split(const Word* state, ThreadId thread, Content record, Content continuation) {
  const std::size_t words = layout_.words();
  if (const Branch effect = trees_.find(parts_of(state, thread, words).operation, state, words))
    return &rest_of(continuation, effect).tree;
  const Content bare = is_due(record) ? bare_operation(record) : 0;
  if (bare == 0) return nullptr;
  Thread& own = threads_[thread];
  if (!own.slot)
    own.field = layout_.field(*(own.slot = semantics_.slots().of(semantics::SlotKey::Kind::Thread, thread)));
  Branch& operation = own.operations[bare];
  if (trees_.find(operation, state, words) == 0) learn_effect(operation, state, thread, bare);
  const std::size_t code = own.field.of(state);
  own.by_code.resize(std::max(own.by_code.size(), code + 2));
  own.by_code[code] = {operation, continuation};
  return &rest_of(continuation, trees_.find(operation, state, words)).tree;
}

void SplitSteps::refresh() {
  for (Thread& own : threads_) {
    if (own.slot) own.field = layout_.field(*own.slot);
  }
}

}  // namespace riffle::search
