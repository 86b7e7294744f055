#include "interleave/search/sweep.hpp"

#include <algorithm>
#include <stdexcept>

namespace riffle::search {
namespace {

// A round is cut short where it could make more successors than this.
constexpr std::size_t kMaxWordsPerRound = 1 << 20;

}  // namespace

Sweep::Sweep(const Workbench& bench, Steering steering)
    : bench_(bench),
      steering_(steering),
      tests_(bench.recorder.state_tests()),
      table_(bench.space.words(), bench.budget, bench.crew),
      expanders_(bench.crew.size(), Expander(bench.space, bench.semantics)),
      batches_(StateTable::kMaxWindows) {
  for (std::size_t index = 0; const semantics::Assignments& initial : bench.recorder.initial_states()) {
    const PackedSpace::State state = widening([&] { return bench.space.pack(initial); });
    table_.open(1, 1);
    const std::uint32_t beginning = 0;
    table_.offer(0, {state.data(), &beginning, 1});
    table_.commit(arrivals_);
    initial_.resize(table_.size(), index++);
  }
  level_end_ = table_.size();
}

void Sweep::widen() {
  bench_.space.widen(table_);
  bench_.symmetry.refresh();
}

std::span<Batch> Sweep::plan() {
  if (pending_.empty() && next_ == level_end_) {
    level_end_ = table_.size();
    ++depth_;
    arrivals_.swap(next_arrivals_);
    next_arrivals_.clear();
  }
  const std::size_t words = kStatesPerBatch * std::max<std::size_t>(bench_.space.fanout(), 1) * table_.words();
  const std::size_t most = std::clamp<std::size_t>(kMaxWordsPerRound / words, 1, batches_.size());
  std::size_t planned = 0;
  for (; planned < std::min(most, pending_.size()); ++planned) {
    batches_[planned].first = pending_[planned].first;
    batches_[planned].count = pending_[planned].count;
  }
  pending_.erase(pending_.begin(), pending_.begin() + static_cast<std::ptrdiff_t>(planned));
  for (; planned < most && next_ < level_end_; ++planned) {
    batches_[planned].first = next_;
    next_ += batches_[planned].count = std::min(kStatesPerBatch, level_end_ - next_);
  }
  for (std::size_t index = 0; index < planned; ++index) batches_[index].depth = depth_;
  return std::span(batches_).first(planned);
}

void Sweep::advance() {
  bench_.budget.check();
  bench_.symmetry.refresh();
  const std::span<Batch> round = plan();
  table_.open(round.size(), std::ranges::max_element(round, {}, &Batch::count)->count * bench_.space.fanout());
  bench_.crew.run(round.size(), [&](std::size_t task, std::size_t worker) {
    Batch& batch = round[task];
    const std::uint32_t* arrivals = &arrivals_[arrivals_.size() - (level_end_ - batch.first)];
    table_.offer(task, expanders_[worker].expand(table_[batch.first], arrivals, steering_, tests_, batch));
  });
  table_.commit(next_arrivals_);
  for (std::size_t window = 0; Batch& batch : round) {
    const Range range{static_cast<StateId>(batch.first), static_cast<StateId>(batch.count)};
    if (batch.done()) {
      origins_.push_back({range, static_cast<StateId>(table_.end_of(window))});
      transitions_ += batch.transitions;
      truncated_ += batch.truncated;
    } else {
      pending_.push_back(range);
      learn(batch);
    }
    ++window;
  }
  if (bench_.space.layout().outgrown()) widen();
  for (const Batch& batch : round) {
    for (const StateId state : batch.notable) inspect(state);
  }
  if (bench_.space.layout().outgrown()) widen();
}

void Sweep::learn(Batch& batch) {
  for (const auto& [state, thread] : batch.unknown_steps) bench_.space.look(table_[state], thread);
  for (std::size_t at = 0; at < batch.unsortable.size(); at += table_.words()) {
    bench_.symmetry.refresh();
    bench_.symmetry.rename(&batch.unsortable[at], bench_.symmetry.sorting(&batch.unsortable[at]));
  }
}

void Sweep::inspect(StateId state) {
  const auto look = [&] { return Inspector(bench_.space, bench_.semantics).inspect(state_at(state), tests_); };
  for (const Sighting& sighting : widening(look)) {
    if (!bench_.recorder.wants(sighting.concern, sighting.doubtful, depth_)) continue;
    bench_.recorder.record(sighting.concern, schedule_to(state), !steering_.restricts());
    tests_ = bench_.recorder.state_tests();
  }
}

PackedSpace::State Sweep::renamed(PackedSpace::State state, const Renaming& renaming) {
  if (!steering_.symmetry) return state;
  bench_.symmetry.refresh();
  if (!bench_.symmetry.rename(state.data(), renaming)) throw Outgrown{};
  return state;
}

std::pair<StateId, Pick> Sweep::parent_of(StateId child) {
  const Range parents = std::ranges::upper_bound(origins_, child, {}, &Origin::end)->parents;
  const PackedSpace::State wanted = state_at(child);
  for (StateId parent = parents.first; parent < parents.first + parents.count; ++parent) {
    const PackedSpace::State state = state_at(parent);
    for (semantics::ThreadId thread = 0; thread < bench_.semantics.threads(); ++thread) {
      const Leaf& leaf = *bench_.space.look(state, thread);
      for (std::size_t move = 0; move < leaf.moves.size(); ++move) {
        if (leaf.moves[move].halts) continue;
        PackedSpace::State next = bench_.space.after(state, leaf, move);
        if ((!steering_.symmetry || steering_.symmetry->sort(next.data())) && next == wanted) return {parent, {thread, move}};
      }
    }
  }
  throw std::logic_error("a state has no parent");
}

Schedule Sweep::schedule_to(StateId state) {
  bench_.symmetry.refresh();
  std::vector<std::pair<StateId, Pick>> path;
  while (state >= starts()) state = path.emplace_back(widening([&] { return parent_of(state); })).first;
  std::ranges::reverse(path);
  Schedule schedule{initial_[state], {}};
  // Sorting renames threads at every step. The schedule keeps the names that they began with.
  Renaming names = no_renaming();
  for (const auto& [parent, pick] : path) {
    if (!steering_.symmetry) {
      schedule.picks.push_back(pick);
      continue;
    }
    widening([&] {
      PackedSpace& space = bench_.space;
      const PackedSpace::State next = space.after(state_at(parent), *space.look(state_at(parent), pick.thread), pick.move);
      const PackedSpace::State from = renamed(state_at(parent), names);
      const PackedSpace::State to = renamed(next, names);
      const Leaf& leaf = *space.look(from, names[pick.thread]);
      std::size_t move = 0;
      while (leaf.moves.at(move).halts || space.after(from, leaf, move) != to) ++move;
      schedule.picks.push_back({names[pick.thread], move});
      bench_.symmetry.refresh();
      const Renaming earlier = names;
      const Renaming sorting = bench_.symmetry.sorting(next.data());
      for (std::size_t thread = 0; thread < names.size(); ++thread) names[sorting[thread]] = earlier[thread];
    });
  }
  return schedule;
}

}  // namespace riffle::search
