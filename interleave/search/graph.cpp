// The `graph` backend: breadth-first sweeps. A small space is swept whole. In a larger one, the runs with few delays
// and each pair of threads are swept first, since most bugs take few switches and lie deeper than a sweep of all would
// get. Then comes the sweep of all threads that decides the cards, with reductions if they are allowed. A scan, whose
// runs have two calls at once, instead sweeps each pair of calls by itself.
#include <algorithm>

#include "interleave/search/backends.hpp"
#include "interleave/search/independence.hpp"
#include "interleave/search/interleavings.hpp"
#include "interleave/search/pairs.hpp"

namespace riffle::search {
namespace {

// Work is counted, not timed, so that the same inputs give the same traces. A unit is about one state.
constexpr std::size_t kWorkPerMemoEntry = 100;
constexpr std::size_t kWorkForPairs = 2'000'000;
constexpr std::size_t kWorkForDelays = 400'000;
// With no delay there are few runs, but each step is new.
constexpr std::size_t kMoreForNoDelay = 4;
// Each state has a step to learn for every thread, so with few delays, steps cost less for each so many threads.
constexpr int kThreadsPerShare = 16;
constexpr std::size_t kLeastWorkPerPair = 20'000;
// Partial-order reduction is given up once its restarts have cost this many states, and several times the longest
// sweep.
constexpr std::size_t kCheapWaste = 2'000'000;
constexpr std::size_t kMaxWastedSweeps = 4;

constexpr std::size_t kLeastStatesPerPair = 2'000;
// A run has up to a few hundred steps, and a state a few successors.
constexpr std::size_t kStatesPerUnitOfBeam = 500;
constexpr std::size_t kNarrowestBeam = 16;
constexpr std::size_t kWidestBeam = 1'000;
constexpr std::size_t kMemosPerBeam = 3'000;

void add_counts(const Exploration& from, Exploration& to) {
  to.states += from.states;
  to.transitions += from.transitions;
  to.truncated += from.truncated;
  to.held_back += from.held_back;
  for (const auto& [operation, count] : from.operations) to.operations[operation] += count;
}

class GraphSearch final : public Search {
 public:
  GraphSearch(semantics::Semantics& semantics, Recorder& recorder, Budget& budget, Exploration& exploration,
              const GraphOptions& options)
      : exploration_(exploration),
        options_(options),
        swept_(options.swept ? *options.swept : own_swept_),
        groups_(symmetric_threads(semantics, recorder.initial_states())),
        pool_(options.jobs),
        space_(semantics, recorder.initial_states().front(), reduced_groups(semantics), budget, options.whole_steps),
        symmetry_(semantics, space_.layout(), reduced_groups(semantics)),
        independence_(semantics, space_),
        uniform_depth_(semantics.slots(), space_, recorder.initial_states()),
        context_{semantics, recorder, budget, pool_, space_, symmetry_} {
    space_.on_memo = [this](const MemoEntry& memo, std::span<const semantics::SlotId> read) { admit(memo, read); };
  }

  void run() override {
    try {
      if (swept_.finished.empty() && swept_.sampled.empty() && sweep_whole()) return;
    } catch (const OutOfBudget& stop) {
      // So few states take a breadth-first sweep only a few steps deep.
      if (stop.bound == Bound::MaxStates && context_.budget.max_states <= kMaxStatesToCount)
        sweep_with_few_delays({}, kWorkForDelays);
      throw;
    }
    if (auto pairs = pairs_of_calls(context_.semantics); !pairs.empty()) return sweep_each(std::move(pairs));
    sweep_with_few_delays({}, kWorkForDelays);
    for (const bool others_follow : {false, true}) sweep_pairs(others_follow);
    sweep_reduced({}, SIZE_MAX);
  }

 private:
  // The check of weak memory orders needs each thread's own steps.
  std::vector<Group> reduced_groups(const semantics::Semantics& semantics) const {
    return options_.reduces && !semantics.weak_orders() ? groups_ : std::vector<Group>();
  }

  void admit(const MemoEntry& memo, std::span<const semantics::SlotId> read) {
    uniform_depth_.admit(memo);
    if (memo.eventful) eventful_.push_back(&memo);
    if (!options_.reduces) return;
    new_memos_.emplace_back(&memo, read.size());
    new_reads_.insert(new_reads_.end(), read.begin(), read.end());
  }

  /// Whether the newly memoized moves keep what the symmetry reduction, and the partial-order one, have assumed.
  std::pair<bool, bool> review_guesses() {
    bool alike = true;
    bool independent = true;
    for (std::size_t first = 0; const auto& [memo, reads] : new_memos_) {
      const auto read = std::span(new_reads_).subspan(std::exchange(first, first + reads), reads);
      alike = symmetry_.admit(*memo) && alike;
      independent = independence_.admit(*memo, read, symmetry_.peers(memo->thread)) && independent;
    }
    new_memos_.clear();
    new_reads_.clear();
    return {alike, independent};
  }

  void advance(Sweep& sweep) {
    sweep.advance();
    if (context_.recorder.done()) throw OutOfBudget(Bound::Violation);
    // A move whose violations all have their witnesses need not be inspected again.
    std::erase_if(eventful_, [&](const MemoEntry* memo) {
      const bool wanted = std::ranges::any_of(memo->moves, [&](const semantics::Move& move) {
        return std::ranges::any_of(move.events, [&](const semantics::Event& event) {
          return context_.recorder.wants(event.concern, move.doubtful || event.when.doubt,
                                         std::numeric_limits<std::size_t>::max());
        });
      });
      if (wanted) return false;
      Shape shape = space_.shape(memo->id);
      shape.flags &= ~Shape::kEventful;
      space_.reshape(memo->id, shape);
      return true;
    });
  }

  /// Runs a sweep whose counts are the search's, for as long as `goes_on` says after each round. False if it stops
  /// early.
  template <class Test>
  bool run_counted(Sweep& sweep, Test goes_on) {
    const std::uint64_t most = context_.budget.max_states;
    const auto count = [&] {
      exploration_.states = exploration_.transitions = exploration_.truncated = exploration_.held_back = 0;
      exploration_.operations.clear();
      sweep.tally(exploration_);
      add_counts(swept_.counts, exploration_);
      exploration_.states = std::min(exploration_.states, most);
    };
    bool wanted = true;
    try {
      while (wanted && !sweep.finished()) {
        const std::uint64_t states = swept_.counts.states + sweep.states().size();
        exploration_.states = std::min(states, most);
        if (states > most) throw OutOfBudget(Bound::MaxStates);
        advance(sweep);
        wanted = goes_on();
      }
    } catch (const OutOfBudget&) {
      count();
      throw;
    }
    count();
    return wanted;
  }

  bool sweep_whole() {
    Sweep sweep(context_, {});
    if (!run_counted(sweep, [&] { return sweep.states().size() <= options_.whole_up_to; })) return false;
    if (options_.counts_interleavings && sweep.states().size() <= kMaxStatesToCount)
      exploration_.interleavings = sweep.retry_on_overflow([&] { return count_interleavings(sweep, context_); });
    return true;
  }

  void sweep_pairs(bool others_follow) {
    const std::vector<ThreadSet> pairs = pairs_of_threads(context_.semantics, groups_);
    std::size_t left = std::min<std::uint64_t>(kWorkForPairs, context_.budget.max_states);
    for (std::size_t index = 0; index < pairs.size() && left != 0; ++index) {
      const std::size_t share = std::min(left, std::max(kLeastWorkPerPair, left / (pairs.size() - index)));
      const SweepPolicy policy{
          .focus = pairs[index], .others_follow = others_follow, .one_request_each = !others_follow};
      left -= std::min(left, sample(policy, share));
    }
  }

  // Each pair first gets an equal share of the states, so that a few large ones do not keep the search from the bugs in
  // the others.
  void sweep_each(std::vector<PairOfCalls> pairs) {
    std::size_t& last = context_.semantics.refinements().last_pair;
    std::ranges::rotate(pairs, pairs.begin() + static_cast<std::ptrdiff_t>(last));
    const auto for_each_open = [&](const auto& work) {
      for (const PairOfCalls& pair : pairs) {
        if (!swept_.finished.contains(pair.handlers)) work(pair);
        last = (last + 1) % pairs.size();
      }
    };
    const auto finish = [&](const PairOfCalls& pair, std::size_t most) {
      if (sweep_reduced(pair.calls, most)) swept_.finished.insert(pair.handlers);
      return swept_.finished.contains(pair.handlers);
    };
    const std::size_t share = std::max<std::size_t>(context_.budget.max_states / pairs.size(), kLeastStatesPerPair);
    for_each_open([&](const PairOfCalls& pair) {
      if (!swept_.sampled.contains(pair.handlers) && finish(pair, share)) return;
      // One first call with many runs must not crowd out the others.
      const std::vector<semantics::Assignments> runs = with_first_calls(context_.semantics, pair);
      for (std::size_t& next = swept_.sampled[pair.handlers]; next < runs.size(); ++next) {
        sweep_with_few_delays(runs[next], std::min(share, kWorkForDelays));
        sweep_beam(runs[next], share / runs.size());
      }
    });
    for_each_open([&](const PairOfCalls& pair) { finish(pair, SIZE_MAX); });
  }

  /// Runs a sweep that proves nothing, for up to so much work. Gives the work done.
  std::size_t sample(SweepPolicy policy, std::size_t most) {
    const std::size_t known = space_.learned();
    const bool bounds_delays = policy.delays.has_value();
    Sweep sweep(context_, std::move(policy));
    const auto work = [&] {
      const std::size_t shares = bounds_delays ? std::max(context_.semantics.threads() / kThreadsPerShare, 1) : 1;
      return sweep.states().size() + kWorkPerMemoEntry * (space_.learned() - known) / shares;
    };
    while (!sweep.finished() && work() < most && sweep.states().size() < context_.budget.max_states) advance(sweep);
    return work();
  }

  void sweep_with_few_delays(const semantics::Assignments& only, std::size_t most) {
    for (int delays = 0; delays <= kMaxDelays && most != 0; ++delays)
      most -= std::min(most, sample({.only = only, .delays = delays}, delays == 0 ? kMoreForNoDelay * most : most));
  }

  void sweep_beam(const semantics::Assignments& only, std::size_t most) {
    const std::size_t known = space_.learned();
    const std::size_t width = std::clamp(most / kStatesPerUnitOfBeam, kNarrowestBeam, kWidestBeam);
    Sweep sweep(context_, {.takes_ample_steps = independence_.any(), .only = only, .beam = width});
    while (!sweep.finished() && sweep.states().size() < 2 * most && space_.learned() - known < kMemosPerBeam)
      advance(sweep);
  }

  /// False if it has more states than `most`. It starts again when a reduction's assumption fails, or when ample steps
  /// turn up early enough.
  bool sweep_reduced(const semantics::Assignments& only, std::size_t most) {
    for (std::size_t wasted = 0, longest = 0;;) {
      review_guesses();
      const bool may_guess = options_.reduces && wasted < std::max(kCheapWaste, kMaxWastedSweeps * longest);
      const bool takes_ample_steps = may_guess && independence_.any();
      Sweep sweep(context_, {.symmetry = symmetry_.any() && only.empty() ? &symmetry_ : nullptr,
                             .takes_ample_steps = takes_ample_steps,
                             .only = only,
                             .uniform_depth = &uniform_depth_});
      const bool finished = run_counted(sweep, [&] {
        const auto [alike, independent] = review_guesses();
        const bool misses_out = may_guess && independence_.any() && sweep.states().size() < kCheapWaste;
        return alike && (takes_ample_steps ? independent : !misses_out) && sweep.states().size() <= most;
      });
      if (finished) sweep.tally(swept_.counts);
      if (finished || sweep.states().size() > most) return finished;
      wasted += sweep.states().size();
      longest = std::max(longest, sweep.states().size());
    }
  }

  Exploration& exploration_;
  GraphOptions options_;
  SweptPairs own_swept_;
  SweptPairs& swept_;
  std::vector<Group> groups_;
  ThreadPool pool_;
  PackedSpace space_;
  Symmetry symmetry_;
  Independence independence_;
  UniformDepth uniform_depth_;
  SearchContext context_;
  std::vector<const MemoEntry*> eventful_;
  std::vector<std::pair<const MemoEntry*, std::size_t>> new_memos_;  // with how many of `new_reads_` are theirs
  std::vector<semantics::SlotId> new_reads_;
};

}  // namespace

std::unique_ptr<Search> graph_search(semantics::Semantics& semantics, Recorder& recorder, Budget& budget,
                                     Exploration& exploration, const GraphOptions& options) {
  return std::make_unique<GraphSearch>(semantics, recorder, budget, exploration, options);
}

}  // namespace riffle::search
