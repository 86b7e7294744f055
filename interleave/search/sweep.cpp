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
    table_.offer(0, {state.data(), &PackedSpace::kBeginning, 1});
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
    if (graded()) table_.index_from(level_end_, 2 * arrivals_.size());
  }
  if (!table_.indexes_all() && !graded()) table_.index_from(0, table_.size());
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
    const ShapeId* arrivals = &arrivals_[arrivals_.size() - (level_end_ - batch.first)];
    table_.offer(task, expanders_[worker].expand(table_[batch.first], arrivals, steering_, tests_, batch));
  });
  table_.commit(next_arrivals_);
  for (std::size_t window = 0; Batch & batch : round) {
    const Range range{static_cast<StateId>(batch.first), static_cast<StateId>(batch.count)};
    if (batch.done()) {
      origins_.push_back({range, static_cast<StateId>(table_.end_of(window))});
      truncated_ += batch.truncated;
    } else {
      pending_.push_back(range);
    }
    learn(batch);
    ++window;
  }
  if (bench_.space.layout().outgrown()) widen();
  for (const Batch& batch : round) {
    for (const StateId state : batch.notable) inspect(state);
  }
  if (bench_.space.layout().outgrown()) widen();
}

void Sweep::tally(Exploration& exploration) const {
  exploration.truncated = truncated_;
  exploration.transitions = 0;
  exploration.operations.clear();
  const Shape* const shapes = bench_.space.steps(table_.words()).shapes;
  for (const Expander& worker : expanders_) {
    for (ShapeId id = 0; id < worker.tallies().size(); ++id) {
      const auto [met, skipped] = worker.tallies()[id];
      if (met == 0 || shapes[id].transitions == 0) continue;
      exploration.transitions += (met - skipped) * shapes[id].transitions;
      exploration.operations[bench_.space.operation(id)] +=
          {met, met - skipped, (met - skipped) * shapes[id].successors};
    }
  }
}

void Sweep::learn(Batch& batch) {
  for (const auto& [state, thread] : batch.unknown_steps) bench_.space.look(table_[state], thread);
  for (std::size_t at = 0; at < batch.worth_learning.size(); at += 1 + table_.words())
    bench_.space.look(&batch.worth_learning[at + 1], static_cast<semantics::ThreadId>(batch.worth_learning[at]));
  for (std::size_t at = 0; at < batch.unsortable.size(); at += table_.words()) {
    bench_.symmetry.refresh();
    bench_.symmetry.rename(&batch.unsortable[at], bench_.symmetry.sorting(&batch.unsortable[at]));
  }
}

void Sweep::inspect(StateId state) {
  const auto look = [&] { return Inspector(bench_.space, bench_.semantics).inspect(state_at(state), tests_); };
  for (const Sighting& sighting : widening(look)) {
    if (!bench_.recorder.wants(sighting.concern, sighting.doubtful, depth_)) continue;
    // Threads at rest are only noticed at one point of their loops.
    bench_.recorder.record(sighting.concern, schedule_to(state), !steering_.restricts() && !sighting.at_rest);
    tests_ = bench_.recorder.state_tests();
  }
  for (const int terminal : bench_.semantics.observed().loose_terminals) tests_.terminals &= ~semantics::bit(terminal);
}

PackedSpace::State Sweep::renamed(PackedSpace::State state, const Renaming& renaming) {
  bench_.symmetry.refresh();
  if (!bench_.symmetry.rename(state.data(), renaming)) throw Outgrown{};
  return state;
}

Sweep::Edge Sweep::edge_to(StateId child) {
  PackedSpace& space = bench_.space;
  const Range parents = std::ranges::upper_bound(origins_, child, {}, &Origin::end)->parents;
  const auto is_child = [&, wanted = state_at(child)](PackedSpace::State state, semantics::ThreadId mover) {
    return (!steering_.symmetry || steering_.symmetry->sort(state.data(), mover)) && state == wanted;
  };
  for (StateId parent = parents.first; parent < parents.first + parents.count; ++parent) {
    const PackedSpace::State state = state_at(parent);
    for (semantics::ThreadId thread = 0; thread < bench_.semantics.threads(); ++thread) {
      const Leaf& leaf = *space.look(state, thread);
      for (std::size_t move = 0; move < leaf.moves.size(); ++move) {
        if (leaf.moves[move].halts) continue;
        PackedSpace::State next = space.after(state, leaf, move);
        for (Edge edge{parent, {thread, move}};; ++edge.solo_steps) {
          if (is_child(next, thread)) return edge;
          const LeafId then = space.known(next.data(), thread, space.words());
          if (!steering_.takes_solo_steps || !space.shape(then).runs_on()) break;
          next = space.after(next, space.leaf(then), 0);
        }
      }
    }
  }
  throw std::logic_error("a state has no parent");
}

Schedule Sweep::schedule_to(StateId state) {
  PackedSpace& space = bench_.space;
  bench_.symmetry.refresh();
  std::vector<Edge> path;
  while (state >= starts()) state = path.emplace_back(widening([&] { return edge_to(state); })).parent;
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
      next = space.after(next, *space.look(next, thread), edge.pick.move);
      const PackedSpace::State to = renamed(next, names);
      const Leaf& leaf = *space.look(from, pick.thread);
      for (pick.move = 0; leaf.moves.at(pick.move).halts || space.after(from, leaf, pick.move) != to;) ++pick.move;
      for (std::size_t step = 0; step < edge.solo_steps; ++step) next = space.after(next, *space.look(next, thread), 0);
      bench_.symmetry.refresh();
      return bench_.symmetry.sorting(next.data());
    };
    if (steering_.symmetry) {
      const Renaming sorting = widening(find_it_under_those_names);
      const Renaming earlier = names;
      for (std::size_t place = 0; place < names.size(); ++place) names[sorting[place]] = earlier[place];
    }
    schedule.picks.push_back(pick);
    schedule.picks.insert(schedule.picks.end(), edge.solo_steps, {pick.thread, 0});
  }
  return schedule;
}

}  // namespace riffle::search
