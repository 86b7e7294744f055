#include <algorithm>
#include <array>
#include <cstring>
#include <numeric>
#include <stdexcept>

#include "interleave/search/backends.hpp"
#include "interleave/search/inspector.hpp"
#include "interleave/search/ownership.hpp"
#include "interleave/search/packed_space.hpp"
#include "interleave/search/symmetry.hpp"

namespace riffle::search {
namespace {

using semantics::Outlook;
using Leaf = PackedSpace::Leaf;

constexpr std::size_t kStatesPerBatch = 64;
// Past this many states thrown away for wrong guesses about ownership, guessing stops.
constexpr std::size_t kMaxWastedStates = 1'000'000;

class GraphSearch {
 public:
  GraphSearch(semantics::Semantics& semantics, Recorder& recorder, Budget& budget, Exploration& exploration,
              std::optional<std::size_t> reduce_above)
      : semantics_(semantics),
        recorder_(recorder),
        budget_(budget),
        exploration_(exploration),
        reduce_above_(reduce_above),
        groups_(reduce_above ? like_threads(semantics, recorder.initial_states()) : std::vector<Group>()),
        space_(semantics, recorder.initial_states().front(), groups_, budget),
        symmetry_(semantics, space_, groups_),
        ownership_(semantics),
        table_(space_.words(), budget),
        inspector_(space_, semantics, recorder, [this] { return schedule_to(next_); }) {}

  GraphSearch(const GraphSearch&) = delete;
  GraphSearch& operator=(const GraphSearch&) = delete;
  ~GraphSearch() { exploration_.states = table_.size(); }

  void run() {
    while (!pass()) {
      wasted_ += table_.size();
      reducing_ = true;
      table_.clear();
      origins_.clear();
      levels_ = {0};
      next_ = found_words_ = exploration_.transitions = exploration_.truncated = 0;
      for (const Leaf& leaf : space_.leaves()) leaf.relied_on = false;
    }
    if (!reducing_ && table_.size() <= kMaxStatesToCount) exploration_.interleavings = count_interleavings();
  }

 private:
  /// False if the search must start again.
  bool pass() {
    sound_ = true;
    for (std::size_t index = 0; index < recorder_.initial_states().size(); ++index) {
      widening([&] { table_.insert(space_.pack(recorder_.initial_states()[index]).data(), 1); });
      origins_.resize(table_.size(), index);
    }
    for (std::size_t batches = 0; next_ < table_.size(); ++batches) {
      if (recorder_.done()) throw OutOfBudget(Bound::Violation);
      if (!sound_ || (!reducing_ && reduce_above_ && table_.size() > *reduce_above_)) return false;
      if (batches % 16 == 0) budget_.check();
      if (next_ == levels_.back()) levels_.push_back(table_.size());
      const std::size_t end = std::min(next_ + kStatesPerBatch, levels_.back());
      widening([&] { table_.words() == 1 ? expand<1>(end) : expand<0>(end); });
      flush();
    }
    return sound_;
  }

  void admit_new_leaves() {
    if (admitted_ == space_.leaves().size()) return;
    for (; admitted_ < space_.leaves().size(); ++admitted_) {
      Leaf& leaf = space_.leaves()[admitted_];
      // Any of the like threads could have been the one to take this step.
      const bool has_twins = (symmetry_.members() & semantics::bit(leaf.thread)) != 0;
      const bool still_owned = ownership_.admit(leaf, has_twins ? symmetry_.members() : semantics::bit(leaf.thread));
      const bool still_alike = symmetry_.admit(leaf);
      sound_ = sound_ && still_owned && still_alike;
    }
    symmetry_.refresh();
  }

  /// Leaves in `found_` only one solo step's successors, if there is one, and sorts them. Gives where they end.
  std::size_t reduce(Inspector<PackedSpace>::Outlooks outlooks, semantics::ThreadSet skipped, std::size_t filled,
                     std::size_t& moves) {
    const std::size_t words = table_.words();
    if (symmetry_.members() != 0) {
      for (std::size_t at = found_words_; at < filled; at += words) symmetry_.sort(&found_[at]);
    }
    std::size_t end = found_words_;
    for (const Outlook* outlook : outlooks) {
      const Leaf& leaf = *static_cast<const Leaf*>(outlook);
      if ((skipped & semantics::bit(leaf.thread)) != 0) continue;
      const std::size_t first = std::exchange(end, end + leaf.successors * words);
      bool alone = leaf.solo && wasted_ < kMaxWastedStates;
      // A step that may close a cycle could keep the other threads waiting for ever.
      for (std::size_t at = first; alone && at < end; at += words)
        alone = table_.find(&found_[at]).value_or(levels_.back()) >= levels_.back();
      if (!alone) continue;
      leaf.relied_on = true;
      moves = leaf.transitions;
      std::memmove(&found_[found_words_], &found_[first], (end - first) * sizeof(Word));
      return found_words_ + end - first;
    }
    return filled;
  }

  template <class Work>
  void widening(Work work) {
    for (;;) {
      try {
        return work();
      } catch (const Outgrown&) {
        flush();
        space_.widen(table_);
      }
    }
  }

  void flush() { table_.insert(found_.data(), std::exchange(found_words_, 0) / table_.words()); }

  template <std::size_t Words>
  void expand(std::size_t end) {
    const std::size_t words = Words != 0 ? Words : table_.words();
    std::array<const Outlook*, spec::kMaxThreads> outlooks;  // Set before use
    if (reducing_) admit_new_leaves();
    for (; next_ < end && sound_; ++next_) {
      const Word* state = table_[next_];
      const semantics::ThreadSet twins = reducing_ && symmetry_.members() != 0 ? symmetry_.twins(state) : 0;
      bool reducible = symmetry_.members() != 0;
      const int threads = semantics_.threads();
      Summary summary;
      std::size_t filled = found_words_;
      std::size_t moves = 0;
      for (int thread = 0; thread < threads; ++thread) {
        const Leaf& leaf = *space_.look(state, thread);
        outlooks[thread] = &leaf;
        summary.add(leaf);
        if ((twins & semantics::bit(thread)) != 0) continue;
        reducible |= leaf.solo;
        moves += leaf.transitions;
        if (filled + leaf.successors * words > found_.size()) found_.resize(2 * (filled + leaf.successors * words));
        const Word* patch = leaf.patches.data();
        for (std::uint32_t successor = 0; successor < leaf.successors; ++successor) {
          for (std::size_t word = 0; word < words; ++word, patch += 2)
            found_[filled++] = (state[word] & patch[0]) | patch[1];
        }
      }
      if (reducing_) admit_new_leaves();
      if (!sound_) return;
      if (const std::span all(outlooks.data(), threads); notable(state, all, summary)) {
        scratch_.assign(state, state + words);
        inspector_.inspect(scratch_, all, summary, levels_.size() - 2);
        inspector_.stop_testing_decided();
      }
      if (reducing_ && reducible) filled = reduce(std::span(outlooks.data(), threads), twins, filled, moves);
      found_words_ = filled;
      exploration_.transitions += moves;
      exploration_.truncated += summary.truncated ? 1 : 0;
    }
  }

  // Nearly every state is of no interest to the inspector, and this says so without copying it.
  bool notable(const Word* state, Inspector<PackedSpace>::Outlooks outlooks, const Summary& summary) {
    if (summary.eventful || summary.clashes != 0 || !summary.progress) return true;
    for (semantics::PropertySet rest = inspector_.to_test(summary); rest != 0; rest &= rest - 1) {
      const int property = std::countr_zero(rest);
      if (space_.any(state, property, inspector_.sought(property))) return true;
    }
    return summary.waits_for != 0 && Inspector<PackedSpace>::waiting_for_ever(outlooks) != 0;
  }

  PackedSpace::State state_at(std::size_t index) const { return {table_[index], table_[index] + table_.words()}; }

  template <class Visit>
  void for_each_move(std::size_t index, Visit visit) {
    const PackedSpace::State state = state_at(index);
    for (int thread = 0; thread < semantics_.threads(); ++thread) {
      const Leaf& leaf = *space_.look(state, thread);
      for (std::size_t move = 0; move < leaf.moves.size(); ++move) {
        visit(Pick{thread, move, leaf.relied_on},
              leaf.moves[move].halts ? PackedSpace::State{} : space_.after(state, leaf, move));
      }
    }
  }

  // States keep no link to their parents; one is found again in the level before.
  Schedule schedule_to(std::size_t index) {
    Schedule schedule;
    // Sorting renames threads at every step. The schedule calls them what the last state does.
    std::vector<semantics::ThreadId> names(spec::kMaxThreads);
    std::iota(names.begin(), names.end(), 0);
    for (std::size_t level = levels_.size() - 2; level-- > 0;) {
      const PackedSpace::State wanted = state_at(index);
      const std::size_t picks = schedule.picks.size();
      for (index = levels_[level]; schedule.picks.size() == picks; ++index) {
        if (index == levels_[level + 1]) throw std::logic_error("a state has no parent");
        for_each_move(index, [&](const Pick& pick, PackedSpace::State next) {
          if (next.empty() || schedule.picks.size() != picks) return;
          std::map<semantics::ThreadId, semantics::ThreadId> origins;
          if (reducing_) symmetry_.sort(next.data(), &origins);
          if (next != wanted) return;
          const std::vector<semantics::ThreadId> later = names;
          for (const auto& [place, origin] : origins) names[origin] = later[place];
          schedule.picks.push_back({names[pick.thread], pick.move, pick.solo});
        });
      }
      --index;
    }
    schedule.initial = origins_[index];
    std::ranges::reverse(schedule.picks);
    return schedule;
  }

  // The number of paths, in topological order; a state that never comes up lies on or after a cycle.
  std::optional<double> count_interleavings() {
    std::vector<std::vector<std::size_t>> successors(table_.size());
    std::vector<std::size_t> waiting(table_.size());
    std::vector<double> endings(table_.size());
    for (std::size_t index = 0; index < table_.size(); ++index) {
      for_each_move(index, [&](const Pick&, const PackedSpace::State& next) {
        const std::optional<std::size_t> target = next.empty() ? std::nullopt : table_.find(next.data());
        if (target) ++waiting[successors[index].emplace_back(*target)];
        endings[index] += target ? 0 : 1;
      });
      if (successors[index].empty()) endings[index] = std::max(endings[index], 1.0);
    }
    std::vector<double> paths(table_.size());
    std::vector<std::size_t> order;
    for (std::size_t index = 0; index < origins_.size(); ++index) {
      paths[index] = 1;
      if (waiting[index] == 0) order.push_back(index);
    }
    double total = 0;
    for (std::size_t done = 0; done < order.size(); ++done) {
      const std::size_t index = order[done];
      total += paths[index] * endings[index];
      for (const std::size_t target : successors[index]) {
        paths[target] += paths[index];
        if (--waiting[target] == 0) order.push_back(target);
      }
    }
    return order.size() == table_.size() ? std::optional(total) : std::nullopt;
  }

  semantics::Semantics& semantics_;
  Recorder& recorder_;
  Budget& budget_;
  Exploration& exploration_;
  std::optional<std::size_t> reduce_above_;
  std::vector<Group> groups_;
  PackedSpace space_;
  Symmetry symmetry_;
  Ownership ownership_;
  StateTable table_;
  Inspector<PackedSpace> inspector_;
  std::vector<std::size_t> origins_;    // for each first state, which initial state it is
  std::vector<std::size_t> levels_{0};  // where each depth begins
  std::size_t next_ = 0;
  std::vector<Word> found_;
  std::size_t found_words_ = 0;
  PackedSpace::State scratch_;
  bool reducing_ = false;
  bool sound_ = true;  // no guess that this pass has relied on is known to be wrong
  std::size_t admitted_ = 0;
  std::size_t wasted_ = 0;
};

}  // namespace

void search_graph(semantics::Semantics& semantics, Recorder& recorder, Budget& budget, Exploration& exploration,
                  std::optional<std::size_t> reduce_above) {
  GraphSearch(semantics, recorder, budget, exploration, reduce_above).run();
}

}  // namespace riffle::search
