#include "interleave/search/sweep.hpp"

#include <algorithm>
#include <stdexcept>

namespace riffle::search {
namespace {

// A round is cut short where it could make more successors than this.
constexpr std::size_t kMaxWordsPerRound = 1 << 20;
constexpr std::size_t kStatesPerSample = 3;
constexpr std::size_t kManyUnknownSteps = 2'000;

}  // namespace

Sweep::Sweep(const SearchContext& context, SweepPolicy policy)
    : context_(context),
      policy_(std::move(policy)),
      tests_(context.recorder.state_tests()),
      table_(context.space.words(), context.budget, context.pool),
      expanders_(context.pool.size(), Expander(context.space, context.semantics)),
      batches_(StateTable::kMaxWindows) {
  for (std::size_t index = 0; const semantics::Assignments& initial : context.recorder.initial_states()) {
    const PackedSpace::State state = retry_on_overflow([&] { return context.space.pack(initial); });
    table_.open(1, 1);
    table_.offer(0, {state.data(), &PackedSpace::kBeginning, 1});
    table_.commit(arrivals_);
    initial_.resize(table_.size(), index++);
  }
  level_end_ = table_.size();
}

void Sweep::grow_layout() {
  context_.space.grow_layout(table_);
  context_.symmetry.refresh();
}

std::span<Batch> Sweep::plan() {
  if (pending_.empty() && next_ == level_end_) {
    level_end_ = table_.size();
    ++depth_;
    arrivals_.swap(next_arrivals_);
    next_arrivals_.clear();
    if (has_uniform_depth()) table_.index_from(level_end_, 2 * arrivals_.size());
  }
  if (!table_.indexes_all() && !has_uniform_depth()) table_.index_from(0, table_.size());
  const std::size_t words = kStatesPerBatch * std::max<std::size_t>(context_.space.fanout(), 1) * table_.words();
  const std::size_t most = std::clamp<std::size_t>(kMaxWordsPerRound / words, 1, batches_.size());
  std::size_t planned = 0;
  for (; planned < std::min(most, pending_.size()); ++planned) {
    auto& [range, steps] = pending_[planned];
    batches_[planned].first = range.first;
    batches_[planned].count = range.count;
    batches_[planned].steps = std::move(steps);
  }
  pending_.erase(pending_.begin(), pending_.begin() + static_cast<std::ptrdiff_t>(planned));
  const std::size_t thinning = policy_.beam == 0 ? 1 : arrivals_.size() / policy_.beam + 1;
  const std::size_t run = thinning == 1 ? kStatesPerBatch : kStatesPerSample;
  for (; planned < most && next_ < level_end_; ++planned) {
    batches_[planned].first = next_;
    batches_[planned].count = std::min(run, level_end_ - next_);
    next_ = std::min(next_ + run * thinning, level_end_);
  }
  for (std::size_t index = 0; index < planned; ++index) batches_[index].depth = depth_;
  return std::span(batches_).first(planned);
}

void Sweep::advance() {
  context_.budget.check();
  context_.symmetry.refresh();
  const std::span<Batch> round = plan();
  std::vector<AllowedCode> allowed;
  for (Layout& layout = context_.space.layout(); const auto& [slot, content] : policy_.only) {
    const std::span<const semantics::Content> known = layout.contents(slot);
    allowed.push_back(
        {layout.field(slot), static_cast<std::uint32_t>(std::ranges::find(known, content) - known.begin())});
  }
  table_.open(round.size(), std::ranges::max_element(round, {}, &Batch::count)->count * context_.space.fanout());
  context_.pool.run(round.size(), [&](std::size_t task, std::size_t worker) {
    Batch& batch = round[task];
    const ShapeId* arrivals = &arrivals_[arrivals_.size() - (level_end_ - batch.first)];
    table_.offer(task, expanders_[worker].expand(table_[batch.first], arrivals, policy_, allowed, tests_, batch));
  });
  table_.commit(next_arrivals_);
  std::vector<Batch*> unfinished;
  for (std::size_t window = 0; Batch & batch : round) {
    if (batch.done()) {
      origins_.push_back({range_of(batch), static_cast<StateId>(table_.end_of(window))});
      truncated_ += batch.truncated;
      held_back_ += batch.held_back;
    } else {
      unfinished.push_back(&batch);
    }
    ++window;
  }
  learn_from_samples(round);
  for (Batch& batch : round) learn(batch);
  for (Batch* batch : unfinished) pending_.emplace_back(range_of(*batch), std::exchange(batch->steps, {}));
  if (context_.space.layout().overflowed()) grow_layout();
  for (const Batch& batch : round) {
    for (const StateId state : batch.notable) inspect(state);
  }
  if (context_.space.layout().overflowed()) grow_layout();
}

void Sweep::tally(Exploration& exploration) const {
  exploration.states += table_.size();
  exploration.truncated += truncated_;
  exploration.held_back += held_back_;
  const Shape* const shapes = context_.space.steps(table_.words()).shapes;
  for (const Expander& worker : expanders_) {
    for (ShapeId id = 0; id < worker.tallies().size(); ++id) {
      const auto [met, skipped] = worker.tallies()[id];
      if (met == 0 || shapes[id].transitions == 0) continue;
      exploration.transitions += (met - skipped) * shapes[id].transitions;
      exploration.operations[context_.space.operation(id)] +=
          {met, met - skipped, (met - skipped) * shapes[id].successors};
    }
  }
}

void Sweep::learn_step(Batch& batch, std::uint32_t place) {
  batch.steps[place] = context_.space.moves_of(table_[batch.state_at(place)], Batch::thread_at(place))->id;
}

// Many states of a round lack the same entry. So this thread learns from a few of them, and the workers find out which
// others that has settled.
void Sweep::learn_from_samples(std::span<Batch> round) {
  for (const std::size_t stride : {31, 7}) {
    std::size_t unknown = 0;
    for (const Batch& batch : round) unknown += batch.unknown_steps.size();
    if (unknown < kManyUnknownSteps) return;
    for (std::size_t at = 0; Batch & batch : round) {
      for (; at < batch.unknown_steps.size(); at += stride) learn_step(batch, batch.unknown_steps[at]);
      at -= batch.unknown_steps.size();
    }
    context_.pool.run(round.size(), [&](std::size_t task, std::size_t) {
      Batch& batch = round[task];
      with_width(table_.words(), [&](auto words) {
        std::size_t left = 0;
        for (const std::uint32_t place : batch.unknown_steps) {
          batch.steps[place] = context_.space.known(table_[batch.state_at(place)], Batch::thread_at(place), words);
          batch.unknown_steps[left] = place;
          left += batch.steps[place] == 0 ? 1 : 0;
        }
        batch.unknown_steps.resize(left);
      });
    });
  }
}

void Sweep::learn(Batch& batch) {
  for (const std::uint32_t place : batch.unknown_steps) learn_step(batch, place);
  for (std::size_t at = 0; at < batch.worth_learning.size(); at += 1 + table_.words())
    context_.space.moves_of(&batch.worth_learning[at + 1], static_cast<semantics::ThreadId>(batch.worth_learning[at]));
  for (std::size_t at = 0; at < batch.unsortable.size(); at += table_.words()) {
    context_.symmetry.refresh();
    context_.symmetry.rename(&batch.unsortable[at], context_.symmetry.sorting(&batch.unsortable[at]));
  }
}

void Sweep::inspect(StateId state) {
  const auto inspection = [&] {
    return Inspector(context_.space, context_.semantics).inspect(state_at(state), tests_);
  };
  for (const Finding& finding : retry_on_overflow(inspection)) {
    if (!context_.recorder.wants(finding.concern, finding.doubtful, depth_)) continue;
    // Quiescence is only noticed at one point of the threads' loops, so such a trace may not be a shortest one.
    context_.recorder.record(finding.concern, schedule_to(state), !policy_.restricts() && !finding.quiescent);
    tests_ = context_.recorder.state_tests();
  }
  for (const int terminal : context_.semantics.observed().loose_terminals)
    tests_.terminals &= ~semantics::bit(terminal);
}

PackedSpace::State Sweep::renamed(PackedSpace::State state, const Renaming& renaming) {
  context_.symmetry.refresh();
  if (!context_.symmetry.rename(state.data(), renaming)) throw LayoutOverflow{};
  return state;
}

// States keep no parent pointers, to save memory. The parent is found by expanding the batch that gave the child again.
Sweep::Edge Sweep::edge_to(StateId child) {
  PackedSpace& space = context_.space;
  const Range parents = std::ranges::upper_bound(origins_, child, {}, &Origin::end)->parents;
  const auto is_child = [&, wanted = state_at(child)](PackedSpace::State state, semantics::ThreadId mover) {
    return (!policy_.symmetry || policy_.symmetry->sort(state.data(), mover)) && state == wanted;
  };
  for (StateId parent = parents.first; parent < parents.first + parents.count; ++parent) {
    const PackedSpace::State state = state_at(parent);
    for (semantics::ThreadId thread = 0; thread < context_.semantics.threads(); ++thread) {
      const MemoEntry& memo = *space.moves_of(state, thread);
      for (std::size_t move = 0; move < memo.moves.size(); ++move) {
        if (memo.moves[move].halts) continue;
        PackedSpace::State next = space.after(state, memo, move);
        for (Edge edge{parent, {thread, move}};; ++edge.ample_steps) {
          if (is_child(next, thread)) return edge;
          const MemoId then = space.known(next.data(), thread, space.words());
          if (!policy_.takes_ample_steps || !space.shape(then).runs_on()) break;
          next = space.after(next, space.memo(then), 0);
        }
      }
    }
  }
  throw std::logic_error("a state has no parent");
}

Schedule Sweep::schedule_to(StateId state) {
  PackedSpace& space = context_.space;
  context_.symmetry.refresh();
  std::vector<Edge> path;
  while (state >= starts()) state = path.emplace_back(retry_on_overflow([&] { return edge_to(state); })).parent;
  std::ranges::reverse(path);
  Schedule schedule{initial_[state], {}};
  // Sorting renames threads at every step. The schedule keeps the names that they began with.
  Renaming names = no_renaming();
  for (const Edge& edge : path) {
    const semantics::ThreadId thread = edge.pick.thread;
    Pick pick{names[thread], edge.pick.move};
    const auto find_it_under_those_names = [&] {
      PackedSpace::State next = state_at(edge.parent);
      const PackedSpace::State from = renamed(next, names);
      next = space.after(next, *space.moves_of(next, thread), edge.pick.move);
      const PackedSpace::State to = renamed(next, names);
      const MemoEntry& memo = *space.moves_of(from, pick.thread);
      for (pick.move = 0; memo.moves.at(pick.move).halts || space.after(from, memo, pick.move) != to;) ++pick.move;
      for (std::size_t step = 0; step < edge.ample_steps; ++step)
        next = space.after(next, *space.moves_of(next, thread), 0);
      context_.symmetry.refresh();
      return context_.symmetry.sorting(next.data());
    };
    if (policy_.symmetry) {
      const Renaming sorting = retry_on_overflow(find_it_under_those_names);
      const Renaming earlier = names;
      for (std::size_t place = 0; place < names.size(); ++place) names[sorting[place]] = earlier[place];
    }
    schedule.picks.push_back(pick);
    schedule.picks.insert(schedule.picks.end(), edge.ample_steps, {pick.thread, 0});
  }
  return schedule;
}

}  // namespace riffle::search
