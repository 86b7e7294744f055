// A small space is swept whole. In a larger one, pairs of threads are tried first, since most bugs take only two and
// lie far deeper than a sweep of all gets; then comes the sweep that decides, reduced if that is allowed.
#include <algorithm>

#include "interleave/search/backends.hpp"
#include "interleave/search/independence.hpp"
#include "interleave/search/interleavings.hpp"
#include "interleave/search/pairs.hpp"

namespace riffle::search {
namespace {

// Work is counted, not timed, so that the same inputs give the same traces. A unit is about one state.
constexpr std::size_t kWorkPerLesson = 100;
constexpr std::size_t kWorkForPairs = 2'000'000;
constexpr std::size_t kLeastWorkPerPair = 20'000;
// Guessing at solo steps stops once wrong guesses have cost this many states, and several of the longest sweep.
constexpr std::size_t kCheapWaste = 2'000'000;
constexpr std::size_t kMaxWastedSweeps = 4;

class GraphSearch final : public Search {
 public:
  GraphSearch(semantics::Semantics& semantics, Recorder& recorder, Budget& budget, Exploration& exploration,
              const GraphOptions& options)
      : exploration_(exploration),
        options_(options),
        groups_(like_threads(semantics, recorder.initial_states())),
        crew_(options.jobs),
        space_(semantics, recorder.initial_states().front(), reduced_groups(), budget),
        symmetry_(semantics, space_.layout(), reduced_groups()),
        independence_(semantics, space_),
        grading_(semantics.slots(), recorder.initial_states()),
        bench_{semantics, recorder, budget, crew_, space_, symmetry_} {
    space_.on_leaf = [this](const Leaf& leaf, std::span<const semantics::SlotId> read) { admit(leaf, read); };
  }

  void run() override {
    if (sweep_whole()) return;
    for (const bool others_follow : {false, true}) sweep_pairs(others_follow);
    std::size_t wasted = 0;
    std::size_t longest = 0;
    for (;;) {
      const bool guesses = wasted < std::max(kCheapWaste, kMaxWastedSweeps * longest);
      if (sweep_reduced(options_.reduces && guesses)) return;
      wasted += exploration_.states;
      longest = std::max(longest, exploration_.states);
    }
  }

 private:
  std::vector<Group> reduced_groups() const { return options_.reduces ? groups_ : std::vector<Group>(); }

  void admit(const Leaf& leaf, std::span<const semantics::SlotId> read) {
    grading_.admit(leaf);
    if (leaf.eventful) eventful_.push_back(&leaf);
    if (!options_.reduces) return;
    new_leaves_.emplace_back(&leaf, std::vector(read.begin(), read.end()));
  }

  /// Whether what was guessed of like threads and of solo steps still stands.
  std::pair<bool, bool> review_guesses() {
    bool alike = true;
    bool independent = true;
    for (const auto& [leaf, read] : std::exchange(new_leaves_, {})) {
      alike = symmetry_.admit(*leaf) && alike;
      independent = independence_.admit(*leaf, read, symmetry_.peers(leaf->thread)) && independent;
    }
    return {alike, independent};
  }

  void advance(Sweep& sweep) {
    sweep.advance();
    if (bench_.recorder.done()) throw OutOfBudget(Bound::Violation);
    // A step that breaks only what is known to be broken is of no more interest.
    std::erase_if(eventful_, [&](const Leaf* leaf) {
      const bool wanted = std::ranges::any_of(leaf->moves, [&](const semantics::Move& move) {
        return std::ranges::any_of(move.events, [&](const semantics::Event& event) {
          return bench_.recorder.wants(event.concern, move.doubtful, std::numeric_limits<std::size_t>::max());
        });
      });
      if (wanted) return false;
      Shape shape = space_.shape(leaf->id);
      shape.flags &= ~Shape::kEventful;
      space_.reshape(leaf->id, shape);
      return true;
    });
  }

  /// Runs a sweep whose counts are the search's, for as long as `goes_on` says after each round. False if it stops
  /// early.
  template <class Test>
  bool run_counted(Sweep& sweep, Test goes_on) {
    const auto count = [&] {
      exploration_.states = std::min<std::uint64_t>(sweep.states().size(), bench_.budget.max_states);
    };
    bool wanted = true;
    try {
      while (wanted && !sweep.finished()) {
        count();
        if (sweep.states().size() > bench_.budget.max_states) throw OutOfBudget(Bound::MaxStates);
        advance(sweep);
        wanted = goes_on();
      }
    } catch (const OutOfBudget&) {
      count();
      sweep.tally(exploration_);
      throw;
    }
    count();
    sweep.tally(exploration_);
    return wanted;
  }

  bool sweep_whole() {
    Sweep sweep(bench_, {});
    if (!run_counted(sweep, [&] { return sweep.states().size() <= options_.whole_up_to; })) return false;
    if (sweep.states().size() <= kMaxStatesToCount)
      exploration_.interleavings = sweep.widening([&] { return count_interleavings(sweep, bench_); });
    return true;
  }

  void sweep_pairs(bool others_follow) {
    const std::vector<semantics::ThreadSet> pairs = pairs_of_threads(bench_.semantics, groups_);
    std::size_t left = std::min<std::uint64_t>(kWorkForPairs, bench_.budget.max_states);
    for (std::size_t index = 0; index < pairs.size() && left != 0; ++index) {
      const std::size_t share = std::min(left, std::max(kLeastWorkPerPair, left / (pairs.size() - index)));
      const std::size_t known = space_.learned();
      Sweep sweep(bench_, {.focus = pairs[index], .others_follow = others_follow, .one_request_each = !others_follow});
      const auto work = [&] { return sweep.states().size() + kWorkPerLesson * (space_.learned() - known); };
      while (!sweep.finished() && work() < share) advance(sweep);
      left -= std::min(left, work());
    }
  }

  /// False if it has relied on a guess that is wrong, or had better start again with a new one.
  bool sweep_reduced(bool may_guess) {
    review_guesses();
    const bool takes_solo_steps = may_guess && independence_.any();
    Sweep sweep(bench_, {.symmetry = symmetry_.any() ? &symmetry_ : nullptr,
                         .takes_solo_steps = takes_solo_steps,
                         .grading = &grading_});
    return run_counted(sweep, [&] {
      const auto [alike, independent] = review_guesses();
      const bool misses_out = may_guess && independence_.any() && sweep.states().size() < kCheapWaste;
      return alike && (takes_solo_steps ? independent : !misses_out);
    });
  }

  Exploration& exploration_;
  GraphOptions options_;
  std::vector<Group> groups_;
  Crew crew_;
  PackedSpace space_;
  Symmetry symmetry_;
  Independence independence_;
  Grading grading_;
  Workbench bench_;
  std::vector<const Leaf*> eventful_;
  std::vector<std::pair<const Leaf*, std::vector<semantics::SlotId>>> new_leaves_;
};

}  // namespace

std::unique_ptr<Search> graph_search(semantics::Semantics& semantics, Recorder& recorder, Budget& budget,
                                     Exploration& exploration, const GraphOptions& options) {
  return std::make_unique<GraphSearch>(semantics, recorder, budget, exploration, options);
}

}  // namespace riffle::search
