#include "interleave/temporal/graph_builder.hpp"

#include <algorithm>

namespace riffle::temporal {
namespace {

using search::LeafId;
using search::Word;
using semantics::ThreadSet;

constexpr std::size_t kBlocksPerCheck = 512;
static_assert(RunGraph::kStatesPerBlock <= search::kStatesPerBatch);

class Builder {
 public:
  Builder(const search::Sweep& sweep, const search::Workbench& bench)
      : table_(sweep.states()), bench_(bench), space_(bench.space), graph_{.starts = sweep.starts()} {}

  RunGraph run() && {
    describe_leaves();
    bench_.budget.reserve(table_.size() * sizeof(RunGraph::State));
    graph_.states.resize(table_.size());
    graph_.blocks.resize((table_.size() - 1) / RunGraph::kStatesPerBlock + 1);
    for (std::size_t done = 0; done < graph_.blocks.size(); done += kBlocksPerCheck) {
      bench_.budget.check();
      bench_.crew.run(std::min(kBlocksPerCheck, graph_.blocks.size() - done), [&](std::size_t task, std::size_t) {
        search::with_width(table_.words(), [&](auto words) { fill_block(done + task, words); });
      });
    }
    return std::move(graph_);
  }

 private:
  struct Ability {
    ThreadSet obliged = 0;
    ThreadSet offered = 0;
    std::uint32_t first_move = 0;
    std::uint32_t moves = 0;
  };

  void describe_leaves() {
    semantics::Semantics& semantics = bench_.semantics;
    model::Interner<RunGraph::Move> kinds;
    abilities_.push_back({.obliged = ~ThreadSet{0}});
    for (LeafId id = 1; id < space_.leaves(); ++id) {
      const search::Leaf& leaf = space_.leaf(id);
      const semantics::Record& record = semantics.record(leaf.record);
      // Of a thread that is followed no further, nothing can be said about its never moving.
      const bool obliged = leaf.status == search::Leaf::Status::Cut ||
                           (leaf.status == search::Leaf::Status::Ready && semantics.fair(leaf.thread, record));
      const ThreadSet self = obliged ? semantics::bit(leaf.thread) : 0;
      abilities_.push_back({self, semantics.awaited(record) ? self : 0, static_cast<std::uint32_t>(moves_.size()),
                            static_cast<std::uint32_t>(leaf.moves.size())});
      for (std::size_t index = 0; const semantics::Move& move : leaf.moves)
        moves_.push_back(kinds.intern(RunGraph::Move::of(leaf.thread, index++, move)));
    }
    for (std::uint32_t id = 0; id < kinds.size(); ++id) graph_.moves.push_back(kinds[id]);
  }

  template <class Width>
  void fill_block(std::size_t block, Width words) {
    const std::size_t first = block * RunGraph::kStatesPerBlock;
    const std::size_t count = std::min(RunGraph::kStatesPerBlock, table_.size() - first);
    const std::size_t threads = bench_.semantics.threads();
    std::vector<LeafId> leaves(threads * count);
    for (std::size_t thread = 0; thread < threads; ++thread)
      space_.known(table_[first], count, static_cast<int>(thread), words, &leaves[thread * count]);
    std::size_t total = 0;
    for (const LeafId leaf : leaves) total += abilities_[leaf].moves;
    std::vector<RunGraph::Edge>& edges = graph_.blocks[block];
    edges.resize(total);
    std::vector<Word> targets(total * words);
    const search::Steps<Width> steps = space_.steps(words);
    for (std::uint32_t one = 0, next = 0; one < count; ++one) {
      RunGraph::State& state = graph_.states[first + one];
      state.first_edge = next;
      for (std::size_t thread = 0; thread < threads; ++thread) {
        const LeafId leaf = leaves[thread * count + one];
        const Ability& ability = abilities_[leaf];
        state.obliged |= ability.obliged;
        state.offered |= ability.offered;
        for (std::size_t successor = 0;
             const std::uint32_t move : std::span(moves_).subspan(ability.first_move, ability.moves)) {
          const bool halts = graph_.moves[move].halts;
          steps.apply(table_[first + one], halts ? 0 : leaf, halts ? 0 : successor++, &targets[next * words]);
          edges[next++].move = move;
        }
      }
      state.edges = next - state.first_edge;
    }
    std::vector<search::StateId> ids(total);
    table_.find(targets, ids.data());
    for (std::size_t one = first; one < first + count; ++one) {
      RunGraph::State& state = graph_.states[one];
      for (std::size_t edge = state.first_edge; edge < state.first_edge + state.edges; ++edge) {
        edges[edge].target = ids[edge];
        if (ids[edge] == table_.size()) state = {.obliged = ~ThreadSet{0}};
      }
    }
  }

  const search::StateTable& table_;
  const search::Workbench& bench_;
  const search::PackedSpace& space_;
  std::vector<Ability> abilities_;  // for each leaf
  std::vector<std::uint32_t> moves_;
  RunGraph graph_;
};

}  // namespace

RunGraph graph_of(const search::Sweep& sweep, const search::Workbench& bench) { return Builder(sweep, bench).run(); }

Labelling label(const search::Sweep& sweep, const search::Workbench& bench, int subject) {
  search::DecisionTrees trees(bench.space.layout());
  search::Answers answers(bench.space.layout(), trees);
  model::Interner<Labelling::Label> labels;
  Labelling labelling{.subject = semantics::bit(subject)};
  for (std::size_t index = 0; index < sweep.states().size(); ++index) {
    const Word* const state = sweep.states()[index];
    search::Answers::Said said = answers.find(0, state);
    if (said == search::Answers::kUnknown) {
      bench.budget.check();
      search::PackedSpace::View view(bench.space.layout(), state);
      said = 1 + static_cast<search::Answers::Said>(
                     labels.intern({bench.semantics.cells().letter(subject, view), bench.semantics.doubtful(view)}));
      answers.remember(0, view.read, state, said);
    }
    labelling.of_state.push_back(said - 1);
  }
  for (std::uint32_t id = 0; id < labels.size(); ++id) labelling.labels.push_back(labels[id]);
  return labelling;
}

}  // namespace riffle::temporal
