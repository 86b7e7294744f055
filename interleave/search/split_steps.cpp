#include "interleave/search/split_steps.hpp"

#include "interleave/search/packed_view.hpp"

namespace riffle::search {

using semantics::Content;
using semantics::SlotId;

namespace {

constexpr std::size_t kLeastSharers = 3;

std::uint64_t hash_of_write(const machine::Operation& write) {
  const auto hash = [&](const machine::Target& target, const model::Bytes& data) {
    return model::hash_of(write.site, target.address, data.pieces());
  };
  if (const auto* store = write.as_if<machine::op::Write>()) return hash(store->target, store->data);
  if (const auto* update = write.as_if<machine::op::Update>()) return hash(update->target, update->operand);
  const auto& exchange = write.as<machine::op::CompareExchange>();
  return model::hash_of(hash(exchange.target, exchange.desired), exchange.expected);
}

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

Content SplitSteps::bare_record_if_due(Content record) {
  const semantics::Record& thread = semantics_.record(record);
  if (thread.phase != semantics::Record::Phase::Running || !semantics_.machine().is_separable(thread.local)) return 0;
  const machine::Operation& write = semantics_.machine().pending(thread.local);
  if (++steps_at_[write.site] <= whole_steps_) return 0;
  if (record >= candidates_.size()) candidates_.resize(record + record / 2 + 1);
  Candidate& candidate = candidates_[record];
  if (!candidate.operation) {
    candidate.operation = operations_met_.insert(hash_of_write(write), [](std::uint32_t) { return true; }).first;
    sharers_.resize(operations_met_.size());
    ++sharers_[*candidate.operation];
  }
  if (candidate.bare == 0 && sharers_[*candidate.operation] >= std::min(kLeastSharers, whole_steps_))
    candidate.bare = semantics_.bare_operation(record).value_or(0);
  return candidate.bare;
}

void SplitSteps::learn_effect(Branch& tree, const Word* state, ThreadId thread, Content bare) {
  ++learned_;
  PackedView view(layout_, state);
  Replaced with_bare_record(view, *threads_[thread].slot, bare);
  semantics::ThreadMoves moves = semantics_.moves_of(thread, with_bare_record);
  const auto effect = static_cast<Branch>(effects_.intern({thread, view.read(), std::move(moves)}) + 1);
  trees_.remember(tree, view.read(), state, effect);
}

SplitSteps::Branch* SplitSteps::split(const Word* state, ThreadId thread, Content record, Content continuation) {
  const std::size_t words = layout_.words();
  if (const Branch effect = trees_.find(parts_of(state, thread, words).operation, state, words))
    return &rests_[key(continuation, effect)];
  const Content bare = bare_record_if_due(record);
  if (bare == 0) return nullptr;
  Thread& own = threads_[thread];
  if (!own.slot)
    own.field = layout_.field(*(own.slot = semantics_.slots().of(semantics::SlotKey::Kind::Thread, thread)));
  Branch& operation = operations_[{static_cast<std::uint32_t>(thread), bare}];
  if (trees_.find(operation, state, words) == 0) learn_effect(operation, state, thread, bare);
  const std::size_t code = own.field.of(state);
  own.by_code.resize(std::max(own.by_code.size(), code + 2));
  own.by_code[code] = {operation, continuation};
  return &rests_[key(continuation, trees_.find(operation, state, words))];
}

void SplitSteps::refresh() {
  for (Thread& own : threads_) {
    if (own.slot) own.field = layout_.field(*own.slot);
  }
}

}  // namespace riffle::search
