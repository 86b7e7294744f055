#include <set>

#include "interleave/search/backends.hpp"
#include "interleave/search/inspector.hpp"

namespace riffle::search {
namespace {

using semantics::ThreadMoves;

class Enumeration final : public Search {
 public:
  Enumeration(semantics::Semantics& semantics, Recorder& recorder, Budget& budget, Exploration& exploration)
      : semantics_(semantics),
        recorder_(recorder),
        budget_(budget),
        exploration_(exploration),
        space_(semantics),
        tests_(recorder.state_tests()) {}

  void run() override {
    std::set<PlainSpace::State> starts;
    for (const semantics::Assignments& initial : recorder_.initial_states()) {
      if (const auto [start, added] = starts.insert(space_.apply({}, initial)); added) enter(*start);
      while (!stack_.empty()) step();
      ++schedule_.initial;
    }
    if (!cyclic_) exploration_.interleavings = schedules_;
  }

 private:
  struct Visit {
    std::set<PlainSpace::State>::iterator state;
    std::vector<std::shared_ptr<const ThreadMoves>> all_moves;
    Pick next;
  };

  // Going round a loop again shows nothing new, so a schedule ends where it meets itself.
  bool enter(PlainSpace::State state) {
    const auto [entry, added] = path_.insert(std::move(state));
    cyclic_ = cyclic_ || !added;
    if (!added) return false;
    budget_.check();
    if (exploration_.states == budget_.max_states) throw OutOfBudget(Bound::MaxStates);
    ++exploration_.states;
    Visit& visit = stack_.emplace_back(Visit{entry, {}, {}});
    Summary summary;
    auto& all_moves = visit.all_moves;
    for (int thread = 0; thread < semantics_.threads(); ++thread)
      summary.add(*all_moves.emplace_back(space_.moves_of(*entry, thread)));
    count_operations(*entry, all_moves);
    exploration_.truncated += summary.truncated ? 1 : 0;
    exploration_.held_back += summary.held_back ? 1 : 0;
    if (std::ranges::all_of(all_moves, [](const auto& thread_moves) { return thread_moves->moves.empty(); }))
      ++schedules_;
    for (const Finding& finding : Inspector(space_, semantics_).inspect(*entry, tests_, all_moves)) {
      if (recorder_.wants(finding.concern, finding.doubtful, schedule_.picks.size()))
        recorder_.record(finding.concern, schedule_, false);
    }
    return true;
  }

  void count_operations(const PlainSpace::State& state, std::span<const std::shared_ptr<const ThreadMoves>> all_moves) {
    for (int thread = 0; thread < std::ssize(all_moves); ++thread) {
      const std::vector<semantics::Move>& moves = all_moves[thread]->moves;
      if (moves.empty()) continue;
      const semantics::Content record =
          space_.view(state).get(semantics_.slots().of(semantics::SlotKey::Kind::Thread, thread));
      exploration_.operations[semantics_.operation_of(thread, semantics_.record(record), *all_moves[thread])] +=
          {1, 1, static_cast<std::uint64_t>(std::ranges::count(moves, false, &semantics::Move::halts))};
    }
  }

  void step() {
    Visit& visit = stack_.back();
    if (visit.next.thread == std::ssize(visit.all_moves)) {
      path_.erase(visit.state);
      stack_.pop_back();
      if (!stack_.empty()) schedule_.picks.pop_back();
      return;
    }
    const Pick pick = visit.next;
    const ThreadMoves& thread_moves = *visit.all_moves[pick.thread];
    if (pick.move == thread_moves.moves.size()) {
      visit.next = {pick.thread + 1, 0};
      return;
    }
    ++visit.next.move;
    ++exploration_.transitions;
    if (thread_moves.moves[pick.move].halts) {
      ++schedules_;
      return;
    }
    schedule_.picks.push_back(pick);
    if (!enter(space_.after(*visit.state, thread_moves, pick.move))) schedule_.picks.pop_back();
  }

  semantics::Semantics& semantics_;
  Recorder& recorder_;
  Budget& budget_;
  Exploration& exploration_;
  PlainSpace space_;
  StateTests tests_;
  Schedule schedule_;
  std::set<PlainSpace::State> path_;
  std::vector<Visit> stack_;
  double schedules_ = 0;
  bool cyclic_ = false;
};

}  // namespace

std::unique_ptr<Search> enumeration(semantics::Semantics& semantics, Recorder& recorder, Budget& budget,
                                    Exploration& exploration) {
  return std::make_unique<Enumeration>(semantics, recorder, budget, exploration);
}

}  // namespace riffle::search
