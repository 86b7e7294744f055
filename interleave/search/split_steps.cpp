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

SplitSteps::Branch SplitSteps::effect_of(const Word* state, ThreadId thread, Content bare) {
  Branch& tree = threads_[thread].operations[bare];
  if (const Branch known = trees_.find(tree, state, layout_.words())) return known;
  ++learned_;
  PackedView view(layout_, state);
  Replaced with_bare_record(view, threads_[thread].slot, bare);
  semantics::ThreadMoves moves = semantics_.moves_of(thread, with_bare_record);
  const auto effect = static_cast<Branch>(effects_.intern({thread, view.read(), std::move(moves)}) + 1);
  trees_.remember(tree, view.read(), state, effect);
  return effect;
}

SplitSteps::Branch* SplitSteps::split(const Word* state, ThreadId thread, Content record, Content continuation) {
  if (!is_due(record)) return nullptr;
  Thread& own = threads_[thread];
  own.slot = semantics_.slots().of(semantics::SlotKey::Kind::Thread, thread);
  own.field = layout_.field(own.slot);
  const std::uint32_t code = own.field.of(state);
  Rest wanted{continuation,
              code < own.by_code.size() ? trees_.find(own.by_code[code].operation, state, layout_.words()) : 0};
  if (wanted.effect == 0) {
    const std::optional<Content> bare = semantics_.bare_operation(record);
    if (!bare) return nullptr;
    wanted.effect = effect_of(state, thread, *bare);
    own.by_code.resize(std::max<std::size_t>(own.by_code.size(), code + 1));
    own.by_code[code] = {own.operations[*bare], continuation};
  }
  const auto [number, added] =
      rest_index_.insert(wanted.hash(), [&](std::uint32_t other) { return rests_[other].is(wanted); });
  if (added) rests_.push_back(wanted);
  return &rests_[number].tree;
}

void SplitSteps::refresh() {
  for (Thread& own : threads_) {
    if (!own.by_code.empty()) own.field = layout_.field(own.slot);
  }
}

}  // namespace riffle::search
