#include "interleave/search/expander.hpp"

#include <algorithm>
#include <array>

namespace riffle::search {

using semantics::PropertySet;
using Status = semantics::ThreadMoves::Status;

namespace {

// The delays that a run has used travel in the highest bits of each state's arrival.
constexpr int kDelaysShift = 30;
static_assert(kMaxDelays < 1 << (32 - kDelaysShift));

constexpr std::size_t kFewToLookUpTogether = 16;

/// The states of a batch that have something in common, by their place in it.
class Shortlist {
 public:
  void add_if(bool wanted, std::size_t state) {
    states_[size_] = static_cast<std::uint32_t>(state);
    size_ += wanted ? 1 : 0;
  }
  std::span<const std::uint32_t> states() const { return {states_.data(), size_}; }

 private:
  std::array<std::uint32_t, kStatesPerBatch + 1> states_;  // Set before use
  std::size_t size_ = 0;
};

}  // namespace

/// One batch. It goes through the states once for each kind of work, so that no loop has a branch that is hard to
/// predict. `Threads` is FewThreads wherever that holds them all.
template <class Width, class Threads>
class Expansion {
 public:
  Expansion(Expander& worker, Width words, const Word* states, const ShapeId* arrivals, const SweepPolicy& policy,
            Batch& batch)
      : worker_(worker),
        space_(worker.space_),
        steps_(space_.steps(words)),
        threads_(worker.semantics_.threads()),
        states_(states),
        arrivals_(arrivals),
        policy_(policy),
        batch_(batch) {}

  StateTable::Offer run(std::span<const AllowedCode> allowed, const StateTests& tests) && {
    std::size_t filled = policy_.restricts() ? generate<true>() : generate<false>();
    for (std::size_t first = 0; policy_.takes_ample_steps && first < filled; first += kStatesPerBatch)
      run_on(first, std::min(kStatesPerBatch, filled - first));
    if (policy_.symmetry) sort(filled);
    for (const AllowedCode& one : allowed) filled = keep(one, filled);
    if (!batch_.done()) return {};
    if (policy_.restricts()) tally();
    if (policy_.inspects) {
      screen_steps();
      screen_cells(tests);
    }
    std::ranges::sort(batch_.notable);
    batch_.notable.erase(std::ranges::unique(batch_.notable).begin(), batch_.notable.end());
    return {worker_.successors_.data(), worker_.departures_.data(), filled};
  }

 private:
  const Word* state(std::size_t one) const { return states_ + one * steps_.words; }
  MemoId memo(std::size_t one, std::size_t thread) const { return worker_.memos_[thread * kStatesPerBatch + one]; }
  const Shape& shape(std::size_t one, std::size_t thread) const { return steps_.shape(memo(one, thread)); }
  const Shape& arrival(std::size_t one) const { return steps_.shapes[arrivals_[one] & ((1U << kDelaysShift) - 1)]; }
  void note(std::size_t one) { batch_.notable.push_back(static_cast<StateId>(batch_.first + one)); }

  Threads movers(std::size_t one, Threads able) const {
    if (policy_.symmetry) return able & ~Threads(policy_.symmetry->twins(state(one)));
    if (!policy_.focus) return able;
    Threads ready;
    Threads starting;
    for (ThreadId thread = 0; std::cmp_less(thread, threads_); ++thread) {
      ready.insert(thread, shape(one, thread).status == Status::Ready);
      starting.insert(thread, shape(one, thread).starts);
    }
    const Threads focus = Threads(*policy_.focus) & able;
    if (policy_.others_follow && !ready.meets(focus)) return focus | ready.lowest();
    return policy_.one_request_each && batch_.depth >= 2 ? focus & ~starting : focus;
  }

  /// The thread whose move costs no delay, if any is ready. One that may be spinning lets the others go first.
  Threads in_turn(std::size_t one) const {
    const std::size_t last = arrival(one).thread;
    const bool goes_on = (shape(one, last).flags & Shape::kOnward) != 0;
    for (std::size_t later = goes_on ? 0 : 1; later <= threads_; ++later) {
      const std::size_t thread = (last + later) % threads_;
      if (shape(one, thread).status == Status::Ready) return Threads::of(static_cast<ThreadId>(thread));
    }
    return {};
  }

  /// Of threads that stand at the same point with the same values, only the first.
  Threads distinct(std::size_t one, Threads threads) const {
    Threads kept;
    std::optional<semantics::Content> before;
    for (const ThreadId thread : threads) {
      const semantics::Content record = space_.memo(memo(one, thread)).record;
      kept.insert(thread, std::exchange(before, record) != record || shape(one, thread).starts);
    }
    return kept;
  }

  template <bool Restricted>
  std::size_t generate() {
    const Steps<Width> steps = steps_;
    const MemoId* const memos = worker_.memos_.data();
    Word* __restrict const successors = worker_.successors_.data();
    ShapeId* __restrict const departures = worker_.departures_.data();
    std::size_t filled = 0;
    Expander::Tally* __restrict const tallies = worker_.tallies_.data();
    for (std::size_t one = 0, count = batch_.count, threads = threads_; one < count; ++one) {
      const Word* const from = states_ + one * steps.words;
      // Of a narrow state, the first successor is written in any case, and kept only if it is wanted.
      const auto emit = [&](MemoId id, const Shape& step, bool wanted) {
        const std::size_t kept = step.successors & -static_cast<std::uint32_t>(wanted);
        if (std::is_integral_v<Width> && kept == 0) return;
        steps.apply(from, id, 0, successors + filled * steps.words);
        departures[filled] = steps.shape_id(id);
        for (std::size_t more = 1; more < kept; ++more) [[unlikely]] {
          steps.apply(from, id, more, successors + (filled + more) * steps.words);
          departures[filled + more] = steps.shape_id(id);
        }
        filled += kept;
      };
      const Shape& arrival = Restricted ? this->arrival(one) : steps.shapes[arrivals_[one]];
      const Footprint arrived = arrival.footprint;
      const std::size_t last_mover = arrival.thread;
      std::uint64_t access_mask = 0;
      std::uint64_t clashes = 0;
      unsigned flags = 0;
      Threads able;
      Threads ample;
      for (std::size_t thread = 0; thread < threads; ++thread) {
        const MemoId id = memos[thread * kStatesPerBatch + one];
        const Shape& step = steps.shape(id);
        clashes |= access_mask & step.conflict_mask;
        access_mask |= step.access_mask;
        flags |= step.flags;
        if constexpr (Restricted) {
          able.insert(static_cast<ThreadId>(thread), step.transitions != 0);
          ample.insert(static_cast<ThreadId>(thread), step.ample);
        } else {
          // As with sleep sets: of two steps that commute, only the order with the lower thread's first is generated.
          // The other order leads to the same state, so no state is lost.
          const int in_order = static_cast<int>(thread >= last_mover) | static_cast<int>(step.footprint.meets(arrived));
          emit(id, step, in_order & static_cast<int>((step.flags & Shape::kStutters) == 0));
          ++tallies[steps.shape_id(id)].met;
        }
      }
      if constexpr (Restricted) {
        const bool alone = policy_.takes_ample_steps && !ample.empty();
        // Where ample steps are merged in, kOnward is decided by the record after the last of them.
        if (policy_.takes_ample_steps && (flags & Shape::kProgress) == 0) flags &= ~Shape::kOnward;
        Threads rest = alone ? ample.lowest() : movers(one, able);
        const Threads free = policy_.delays ? in_turn(one) : rest;
        const ShapeId delays = arrivals_[one] >> kDelaysShift;
        if (policy_.delays)
          rest = free | (std::cmp_less(delays, *policy_.delays) ? distinct(one, rest & ~free) : Threads());
        for (const ThreadId thread : rest) {
          const MemoId id = memos[thread * kStatesPerBatch + one];
          const Shape& step = steps.shape(id);
          const std::size_t first = filled;
          emit(id, step, true);
          worker_.taken_.push_back(steps.shape_id(id));
          for (std::size_t next = first; policy_.delays && next < filled; ++next)
            departures[next] |= (delays + (free.contains(thread) ? 0 : 1)) << kDelaysShift;
          for (std::size_t next = first; policy_.takes_ample_steps && next < filled; ++next) {
            const bool real = step.status == Status::Ready && (next == first || !step.may_be_spurious);
            worker_.movers_[next] = thread;
            worker_.parents_[next] = {static_cast<std::uint32_t>(one), real ? space_.rank(id) : ~0U};
          }
        }
      }
      if constexpr (!Restricted) {
        // A new cycle of waits must include the thread that just moved, so there is none if that thread is ready.
        const bool goes_on = steps.shape(memos[last_mover * kStatesPerBatch + one]).status == Status::Ready;
        flags &= ~(static_cast<unsigned>(goes_on > arrival.redirects_waits) * Shape::kWaits);
      }
      flags_[one] = flags ^ Shape::kOnward ^ (clashes != 0 ? kClashes : 0);
    }
    return filled;
  }

  /// Takes the ample steps that follow some successors. No predicate can tell the states in between from the last, so
  /// they are not stored.
  void run_on(std::size_t first, std::size_t count) {
    Word* const states = &worker_.successors_[first * steps_.words];
    const ThreadId* const movers = &worker_.movers_[first];
    std::array<MemoId, kStatesPerBatch> next{};
    const auto take = [&](std::size_t one) {
      steps_.apply(states + one * steps_.words, next[one], 0, states + one * steps_.words);
      worker_.chained_.push_back(steps_.shape_id(std::exchange(next[one], 0)));
      worker_.departures_[first + one] = PackedSpace::kBeginning;
    };
    for (bool together = true; together;) {
      space_.known(states, count, movers, steps_.words, next.data());
      Shortlist going;
      for (std::size_t one = 0; one < count; ++one) going.add_if(steps_.shape(next[one]).runs_on(), one);
      together = going.states().size() > kFewToLookUpTogether;
      for (const std::size_t one : going.states()) {
        take(one);
        while (!together &&
               steps_.shape(next[one] = space_.known(states + one * steps_.words, movers[one], steps_.words)).runs_on())
          take(one);
      }
    }
    for (std::size_t one = 0; one < count; ++one) {
      const auto [parent, rank] = worker_.parents_[first + one];
      flags_[parent] &= ~(space_.rank(next[one]) > rank ? kNothingOnward : 0);
    }
  }

  void sort(std::size_t successors) {
    for (std::size_t one = 0; one < successors; ++one) {
      Word* const next = &worker_.successors_[one * steps_.words];
      const semantics::ThreadId mover =
          policy_.takes_ample_steps ? worker_.movers_[one] : steps_.shapes[worker_.departures_[one]].thread;
      if (!policy_.symmetry->sort(next, mover))
        batch_.unsortable.insert(batch_.unsortable.end(), next, next + steps_.words);
    }
  }

  std::size_t keep(const AllowedCode& allowed, std::size_t successors) {
    Word* const all = worker_.successors_.data();
    std::size_t kept = 0;
    for (std::size_t one = 0; one < successors; ++one) {
      const std::uint32_t code = allowed.field.of(all + one * steps_.words);
      if (code != 0 && code != allowed.code) continue;
      if (kept != one) std::copy_n(all + one * steps_.words, steps_.words, all + kept * steps_.words);
      worker_.departures_[kept++] = worker_.departures_[one];
    }
    return kept;
  }

  // Counts for coverage. Call it only once the batch is sure not to be tried again.
  void tally() {
    Expander::Tally* const tallies = worker_.tallies_.data();
    for (std::size_t thread = 0; thread < threads_; ++thread) {
      for (std::size_t one = 0; one < batch_.count; ++one) {
        Expander::Tally& tally = tallies[steps_.shape_id(memo(one, thread))];
        tally = {tally.met + 1, tally.skipped + 1};
      }
    }
    for (const ShapeId shape : worker_.taken_) --tallies[shape].skipped;
    for (const ShapeId shape : worker_.chained_) ++tallies[shape].met;
  }

  // A quick test that a state is not quiescent: threads take turns from there, and one soon makes progress.
  bool moves_on(std::size_t one) const {
    constexpr std::size_t kLaps = 12;
    constexpr std::size_t kStepsPerTurn = 12;
    Word* const ahead = worker_.gathered_.data();
    std::copy_n(state(one), steps_.words, ahead);
    for (std::size_t turn = 0; turn < kLaps * threads_; ++turn) {
      const auto thread = static_cast<semantics::ThreadId>(turn % threads_);
      const MemoId first = space_.known(ahead, thread, steps_.words);
      MemoId id = first;
      for (std::size_t step = 0; step < kStepsPerTurn && steps_.shape(id).status == Status::Ready; ++step) {
        const Shape& next = steps_.shape(id);
        if ((next.flags & Shape::kProgress) != 0) return true;
        // A choice goes differently each time, in case the first way only leads round again.
        steps_.apply(ahead, id, next.may_be_spurious ? 0 : (step + 7 * turn) % next.successors, ahead);
        id = space_.known(ahead, thread, steps_.words);
        if (id == first && next.successors == 1) break;
      }
      if (id == 0) {
        batch_.worth_learning.push_back(thread);
        batch_.worth_learning.insert(batch_.worth_learning.end(), ahead, ahead + steps_.words);
        std::copy_n(state(one), steps_.words, ahead);
      }
    }
    return false;
  }

  bool may_race(std::size_t one) const {
    bool found = false;
    for_each_clash(
        threads_, [&](std::size_t thread) -> const MemoEntry& { return space_.memo(memo(one, thread)); },
        [&](int, const semantics::Access& first, int, const semantics::Access& second) {
          found = found || worker_.semantics_.may_race(first, second);
        });
    return found;
  }

  Shortlist flagged(unsigned flag) const {
    Shortlist list;
    for (std::size_t one = 0; one < batch_.count; ++one) list.add_if((flags_[one] & flag) != 0, one);
    return list;
  }

  void screen_steps() {
    unsigned any = 0;
    for (std::size_t one = 0; one < batch_.count; ++one) any |= flags_[one];
    const auto screen = [&](unsigned flag, auto test) {
      if ((any & flag) == 0) return;
      for (const Shortlist list = flagged(flag); const std::uint32_t one : list.states()) {
        if (test(one)) note(one);
      }
    };
    if ((any & Shape::kTruncated) != 0) batch_.truncated = flagged(Shape::kTruncated).states().size();
    if ((any & Shape::kHeldBack) != 0) batch_.held_back = flagged(Shape::kHeldBack).states().size();
    screen(Shape::kEventful, [](std::size_t) { return true; });
    screen(kClashes, [&](std::size_t one) { return may_race(one); });
    screen(kNothingOnward, [&](std::size_t one) { return !moves_on(one); });
    screen(Shape::kWaits, [&](std::size_t one) {
      const auto moves_of = [&](std::size_t thread) -> const auto& {
        if constexpr (std::is_same_v<Threads, FewThreads>) {
          return shape(one, thread);
        } else {
          return space_.memo(memo(one, thread));
        }
      };
      return !waiting_for_ever<Threads>(threads_, moves_of).empty();
    });
  }

  // A state whose cells are as in its parent has been judged there.
  void screen_cells(const StateTests& tests) {
    if (tests.due(0) == 0) return;
    Shortlist changed;
    for (std::size_t one = 0; one < batch_.count; ++one) changed.add_if(arrival(one).changes_cells, one);
    Word* next = worker_.gathered_.data();
    for (const std::uint32_t one : changed.states()) {
      for (std::size_t word = 0; word < steps_.words; ++word) *next++ = state(one)[word];
    }
    for (PropertySet rest = tests.due(0); rest != 0; rest &= rest - 1) {
      std::array<Answers::Said, kStatesPerBatch> said;  // Set before use
      space_.answers().find_each(std::countr_zero(rest), worker_.gathered_.data(), changed.states().size(),
                                 steps_.words, worker_.leaps_[std::countr_zero(rest)], said.data());
      for (std::size_t index = 0; index < changed.states().size(); ++index) {
        if (said[index] == Answers::kNo) continue;
        PropertySet mid_update = 0;
        for (std::size_t thread = 0; thread < threads_; ++thread)
          mid_update |= shape(changed.states()[index], thread).mid_update;
        if ((tests.due(mid_update) & rest & -rest) != 0) note(changed.states()[index]);
      }
    }
  }

  // Beside the other flags of a Shape.
  static constexpr unsigned kNothingOnward = Shape::kOnward;
  static constexpr unsigned kClashes = 0x100;

  Expander& worker_;
  const PackedSpace& space_;
  Steps<Width> steps_;
  std::size_t threads_;
  const Word* states_;
  const ShapeId* arrivals_;
  const SweepPolicy& policy_;
  Batch& batch_;
  std::array<unsigned, kStatesPerBatch> flags_;  // Set by `generate`
};

void Expander::look_up(const Word* states, Batch& batch) {
  const std::size_t threads = semantics_.threads();
  batch.unknown_steps.clear();
  // Learning them may have brought a new thread.
  if (std::vector<MemoId> learned = std::exchange(batch.steps, {}); learned.size() == kStatesPerBatch * threads) {
    memos_ = std::move(learned);
    return;
  }
  memos_.resize(kStatesPerBatch * threads);
  bool complete = true;
  with_width(space_.words(), [&](auto words) {
    for (std::size_t thread = 0; thread < threads; ++thread)
      complete &=
          space_.known(states, batch.count, static_cast<ThreadId>(thread), words, &memos_[thread * kStatesPerBatch]);
  });
  if (complete) return;
  batch.steps = memos_;
  batch.unknown_steps.resize(batch.count * threads + 1);
  std::size_t unknown = 0;
  for (std::size_t one = 0; one < batch.count; ++one) {
    for (std::size_t place = one; place < memos_.size(); place += kStatesPerBatch) {
      batch.unknown_steps[unknown] = static_cast<std::uint32_t>(place);
      unknown += memos_[place] == 0 ? 1 : 0;
    }
  }
  batch.unknown_steps.resize(unknown);
}

StateTable::Offer Expander::expand(const Word* states, const ShapeId* arrivals, const SweepPolicy& policy,
                                   std::span<const AllowedCode> allowed, const StateTests& tests, Batch& batch) {
  batch.unsortable.clear();
  batch.notable.clear();
  batch.worth_learning.clear();
  batch.truncated = batch.held_back = 0;
  look_up(states, batch);
  if (!batch.done()) return {};
  taken_.clear();
  chained_.clear();
  tallies_.resize(space_.shapes());
  departures_.resize(std::max(departures_.size(), batch.count * space_.fanout() + 1));
  successors_.resize(departures_.size() * space_.words());
  movers_.resize(departures_.size());
  parents_.resize(departures_.size());
  gathered_.resize(kStatesPerBatch * space_.words());
  if (semantics_.threads() > FewThreads::kCapacity)
    return Expansion<std::size_t, ThreadSet>(*this, space_.words(), states, arrivals, policy, batch)
        .run(allowed, tests);
  return with_width(space_.words(), [&]<class Width>(Width words) {
    return Expansion<Width, FewThreads>(*this, words, states, arrivals, policy, batch).run(allowed, tests);
  });
}

}  // namespace riffle::search
