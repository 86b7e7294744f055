#include "interleave/search/expander.hpp"

#include <algorithm>
#include <array>

namespace riffle::search {

using semantics::PropertySet;
using semantics::ThreadSet;

namespace {

ThreadSet lowest(ThreadSet threads) { return threads & -threads; }

ThreadSet movers(const Word* state, std::span<const Leaf* const> leaves, const Steering& steering, std::size_t depth) {
  ThreadSet able = 0;
  ThreadSet ready = 0;
  ThreadSet solo = 0;
  ThreadSet starting = 0;
  for (std::size_t thread = 0; thread < leaves.size(); ++thread) {
    able |= ThreadSet{leaves[thread]->transitions != 0} << thread;
    ready |= ThreadSet{leaves[thread]->ready} << thread;
    solo |= ThreadSet{leaves[thread]->solo} << thread;
    starting |= ThreadSet{leaves[thread]->starts} << thread;
  }
  if (steering.takes_solo_steps && solo != 0) return lowest(solo);
  const ThreadSet focus = steering.focus & able;
  if (steering.symmetry) return able & ~steering.symmetry->twins(state);
  if (steering.others_follow && (ready & focus) == 0) return focus | lowest(ready);
  return steering.one_request_each && depth >= 2 ? focus & ~starting : focus;
}

}  // namespace

template <bool Restricted, class Width>
std::size_t Expander::generate(Width words, const Word* states, const std::uint32_t* arrivals, const Steering& steering,
                               bool tests_states, Batch& batch) {
  const PackedSpace& space = space_;
  const std::size_t threads = threads_;
  Word* __restrict const successors = successors_.data();
  std::uint32_t* __restrict const departures = departures_.data();
  std::size_t filled = 0;
  std::size_t suspected = 0;
  std::uint64_t transitions = 0;
  for (std::size_t one = 0, count = batch.count; one < count; ++one) {
    const Word* const state = states + one * words;
    const Leaf** __restrict const leaves = &leaves_[one * threads];
    const Leaf& arrival = space.leaf(arrivals[one]);
    // The first successor is written in any case, and kept only if it is wanted: no branch to guess.
    const auto emit = [&](const Leaf& leaf, bool wanted) {
      const std::uint32_t kept = leaf.successors & -static_cast<std::uint32_t>(wanted);
      space.apply(words, state, leaf, 0, successors + filled * words);
      departures[filled] = leaf.number;
      for (std::size_t more = 1; more < kept; ++more) [[unlikely]] {
        space.apply(words, state, leaf, more, successors + (filled + more) * words);
        departures[filled + more] = leaf.number;
      }
      filled += kept;
    };
    std::uint64_t does = 0;
    std::uint64_t clashes = 0;
    std::uint8_t flags = 0;
    for (std::size_t thread = 0; thread < threads; ++thread) {
      const Leaf* leaf = leaves[thread] = space.known(state, static_cast<int>(thread), words);
      if (!leaf) [[unlikely]] {
        batch.unknown_steps.emplace_back(batch.first + one, thread);
        leaf = leaves[thread] = &space.leaf(0);
      }
      clashes |= does & leaf->fears;
      does |= leaf->does;
      flags |= leaf->flags;
      if constexpr (!Restricted) {
        // Of two steps that commute, the lower thread's goes first. The other order leads to the same state.
        emit(*leaf, (thread >= arrival.thread) | leaf->footprint.meets(arrival.footprint));
        transitions += leaf->transitions;
      }
    }
    if constexpr (Restricted) {
      for (ThreadSet rest = movers(state, {leaves, threads}, steering, batch.depth); rest != 0; rest &= rest - 1) {
        emit(*leaves[std::countr_zero(rest)], true);
        transitions += leaves[std::countr_zero(rest)]->transitions;
      }
    }
    const bool changed = tests_states & arrival.changes_cells;
    suspects_[suspected] = {static_cast<std::uint32_t>(one), flags, clashes != 0, changed};
    suspected += (flags != Leaf::kProgress) | (clashes != 0) | changed;
  }
  suspected_ = suspected;
  batch.transitions = transitions;
  return filled;
}

// A quick way to see that a state is not at rest: one thread, running alone, soon changes something.
template <class Width>
bool Expander::moves_on(Width words, const Word* state, Leaves leaves) {
  constexpr std::size_t kMaxSteps = 16;
  Word* const ahead = lookahead_.data();
  for (std::size_t thread = threads_; thread-- > 0;) {
    const Leaf* leaf = leaves[thread];
    for (std::size_t step = 0; step < kMaxSteps && leaf && leaf->ready; ++step) {
      // A choice goes differently each time, in case the first way only leads round again.
      const std::size_t way = leaf->successors == 1 || leaf->may_be_spurious ? 0 : (step + thread) % leaf->successors;
      space_.apply(words, step == 0 ? state : ahead, *leaf, way, ahead);
      leaf = space_.known(ahead, static_cast<int>(thread), words);
      if (leaf && (leaf->flags & Leaf::kProgress) != 0) return true;
      if (leaf == leaves[thread] && leaf->successors == 1) break;
    }
  }
  return false;
}

bool Expander::may_race(Leaves leaves) const {
  bool found = false;
  for_each_clash(leaves, [&](int, const semantics::Access& one, int, const semantics::Access& other) {
    found = found || semantics_.may_race(one, other);
  });
  return found;
}

template <class Width>
bool Expander::notable(Width words, const Word* state, const Suspect& suspect, const StateTests& tests) {
  const Leaves leaves = leaves_of(suspect.state);
  if (suspect.changed) {
    PropertySet mid_update = 0;
    for (const Leaf* leaf : leaves) mid_update |= leaf->mid_update;
    for (PropertySet rest = tests.due(mid_update); rest != 0; rest &= rest - 1) {
      if (!space_.cleared(state, std::countr_zero(rest), words)) return true;
    }
  }
  return (suspect.clashes && may_race(leaves)) ||
         ((suspect.flags & Leaf::kWaits) != 0 && waiting_for_ever(leaves) != 0) ||
         ((suspect.flags & Leaf::kProgress) == 0 && !moves_on(words, state, leaves));
}

StateTable::Offer Expander::expand(const Word* states, const std::uint32_t* arrivals, const Steering& steering,
                                   const StateTests& tests, Batch& batch) {
  batch.unknown_steps.clear();
  batch.unsortable.clear();
  batch.notable.clear();
  batch.truncated = 0;
  threads_ = semantics_.threads();
  leaves_.resize(kStatesPerBatch * threads_);
  departures_.resize(std::max(departures_.size(), batch.count * space_.fanout() + 1));
  successors_.resize(departures_.size() * space_.words());
  lookahead_.resize(space_.words());
  return with_width(space_.words(), [&](auto words) -> StateTable::Offer {
    const bool tests_states = tests.due(0) != 0;
    const std::size_t filled = steering.restricts() ? generate<true>(words, states, arrivals, steering, tests_states, batch)
                                                    : generate<false>(words, states, arrivals, steering, tests_states, batch);
    for (std::size_t one = 0; steering.symmetry && batch.unknown_steps.empty() && one < filled; ++one) {
      Word* const state = &successors_[one * words];
      if (!steering.symmetry->sort(state)) batch.unsortable.insert(batch.unsortable.end(), state, state + words);
    }
    if (!batch.done()) return {};
    for (const Suspect& suspect : std::span(suspects_).first(suspected_)) {
      bool eventful = false;
      if ((suspect.flags & Leaf::kAlert) != 0) {
        eventful = std::ranges::any_of(leaves_of(suspect.state), &Leaf::eventful);
        batch.truncated += std::ranges::any_of(leaves_of(suspect.state), &Leaf::truncated) ? 1 : 0;
      }
      if (eventful || notable(words, states + suspect.state * words, suspect, tests))
        batch.notable.push_back(static_cast<StateId>(batch.first + suspect.state));
    }
    return {successors_.data(), departures_.data(), filled};
  });
}

}  // namespace riffle::search
