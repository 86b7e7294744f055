#include <algorithm>
#include <array>
#include <stdexcept>

#include "interleave/search/backends.hpp"
#include "interleave/search/inspector.hpp"
#include "interleave/search/packed_space.hpp"

namespace riffle::search {
namespace {

using semantics::Outlook;
using Leaf = PackedSpace::Leaf;

constexpr std::size_t kStatesPerBatch = 64;
constexpr std::size_t kMaxStatesToCount = 10'000;

class GraphSearch {
 public:
  GraphSearch(semantics::Semantics& semantics, Recorder& recorder, Budget& budget, Exploration& exploration)
      : semantics_(semantics),
        recorder_(recorder),
        budget_(budget),
        exploration_(exploration),
        space_(semantics, recorder.initial_states().front(), budget),
        table_(space_.words(), budget),
        inspector_(space_, semantics, recorder, [this] { return schedule_to(next_); }) {}

  GraphSearch(const GraphSearch&) = delete;
  GraphSearch& operator=(const GraphSearch&) = delete;
  ~GraphSearch() { exploration_.states = table_.size(); }

  void run() {
    for (std::size_t index = 0; index < recorder_.initial_states().size(); ++index) {
      widening([&] { table_.insert(space_.pack(recorder_.initial_states()[index]).data(), 1); });
      origins_.resize(table_.size(), index);
    }
    for (std::size_t batches = 0; next_ < table_.size(); ++batches) {
      if (recorder_.done()) throw OutOfBudget(Bound::Violation);
      if (batches % 16 == 0) budget_.check();
      if (next_ == levels_.back()) levels_.push_back(table_.size());
      const std::size_t end = std::min(next_ + kStatesPerBatch, levels_.back());
      widening([&] { table_.words() == 1 ? expand<1>(end) : expand<0>(end); });
      flush();
    }
    if (table_.size() <= kMaxStatesToCount) exploration_.interleavings = count_interleavings();
  }

 private:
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
    std::array<const Outlook*, spec::kMaxThreads>
        outlooks;  // NOLINT(cppcoreguidelines-pro-type-member-init): set before use
    for (; next_ < end; ++next_) {
      const Word* state = table_[next_];
      const int threads = semantics_.threads();
      Summary summary;
      std::size_t filled = found_words_;
      std::size_t moves = 0;
      for (int thread = 0; thread < threads; ++thread) {
        const Leaf& leaf = *space_.look(state, thread);
        outlooks[thread] = &leaf;
        summary.add(leaf);
        moves += leaf.transitions;
        if (filled + leaf.successors * words > found_.size()) found_.resize(2 * (filled + leaf.successors * words));
        const Word* patch = leaf.patches.data();
        for (std::uint32_t successor = 0; successor < leaf.successors; ++successor) {
          for (std::size_t word = 0; word < words; ++word, patch += 2)
            found_[filled++] = (state[word] & patch[0]) | patch[1];
        }
      }
      if (const std::span all(outlooks.data(), threads); notable(state, all, summary)) {
        scratch_.assign(state, state + words);
        inspector_.inspect(scratch_, all, summary, levels_.size() - 2);
        inspector_.stop_testing_decided();
      }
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
        visit(Pick{thread, move}, leaf.moves[move].halts ? PackedSpace::State{} : space_.after(state, leaf, move));
      }
    }
  }

  // States keep no link to their parents; one is found again in the level before.
  Schedule schedule_to(std::size_t index) {
    Schedule schedule;
    for (std::size_t level = levels_.size() - 2; level-- > 0;) {
      const PackedSpace::State wanted = state_at(index);
      const std::size_t picks = schedule.picks.size();
      for (index = levels_[level]; schedule.picks.size() == picks; ++index) {
        if (index == levels_[level + 1]) throw std::logic_error("a state has no parent");
        for_each_move(index, [&](const Pick& pick, const PackedSpace::State& next) {
          if (next == wanted && schedule.picks.size() == picks) schedule.picks.push_back(pick);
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
  PackedSpace space_;
  StateTable table_;
  Inspector<PackedSpace> inspector_;
  std::vector<std::size_t> origins_;    // for each first state, which initial state it is
  std::vector<std::size_t> levels_{0};  // where each depth begins
  std::size_t next_ = 0;
  std::vector<Word> found_;
  std::size_t found_words_ = 0;
  PackedSpace::State scratch_;
};

}  // namespace

void search_graph(semantics::Semantics& semantics, Recorder& recorder, Budget& budget, Exploration& exploration) {
  GraphSearch(semantics, recorder, budget, exploration).run();
}

}  // namespace riffle::search
