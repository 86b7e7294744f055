#include "interleave/temporal/graph_builder.hpp"

#include <algorithm>

namespace riffle::temporal {
namespace {

using search::MemoId;
using search::Word;

constexpr std::size_t kBlocksPerCheck = 512;
static_assert(RunGraph::kStatesPerBlock <= search::kStatesPerBatch);

class Builder {
 public:
  Builder(const search::Sweep& sweep, const search::SearchContext& context)
      : table_(sweep.states()), context_(context), space_(context.space), graph_{.starts = sweep.starts()} {}

  RunGraph run() && {
    describe_memos();
    context_.budget.reserve(table_.size() * sizeof(RunGraph::State));
    graph_.states.resize(table_.size());
    if (context_.semantics.threads() > FewThreads::kCapacity) {
      context_.budget.reserve(table_.size() * sizeof(RunGraph::Fairness));
      graph_.wide.resize(table_.size());
    }
    graph_.blocks.resize((table_.size() - 1) / RunGraph::kStatesPerBlock + 1);
    for (std::size_t done = 0; done < graph_.blocks.size(); done += kBlocksPerCheck) {
      context_.budget.check();
      context_.pool.run(std::min(kBlocksPerCheck, graph_.blocks.size() - done), [&](std::size_t task, std::size_t) {
        search::with_width(table_.words(), [&](auto words) { fill_block(done + task, words); });
      });
    }
    return std::move(graph_);
  }

 private:
  struct Ability {
    bool obliged = false;
    bool offered = false;
    std::uint32_t first_move = 0;
    std::uint32_t moves = 0;
  };

  void describe_memos() {
    semantics::Semantics& semantics = context_.semantics;
    model::Interner<RunGraph::Move> kinds;
    abilities_.emplace_back();
    for (MemoId id = 1; id < space_.memos(); ++id) {
      const search::MemoEntry& memo = space_.memo(id);
      const semantics::Record& record = semantics.record(memo.record);
      // A thread that riffle does not follow counts as enabled, so that no fair cycle rests on its standing still.
      const bool obliged = memo.status == search::MemoEntry::Status::Cut ||
                           (memo.status == search::MemoEntry::Status::Ready && semantics.fair(memo.thread, record));
      abilities_.push_back({obliged, obliged && semantics.awaited(record), static_cast<std::uint32_t>(moves_.size()),
                            static_cast<std::uint32_t>(memo.moves.size())});
      for (std::size_t index = 0; const semantics::Move& move : memo.moves)
        moves_.push_back(kinds.intern(RunGraph::Move::of(memo.thread, index++, move)));
    }
    for (std::uint32_t id = 0; id < kinds.size(); ++id) graph_.moves.push_back(kinds[id]);
  }

  template <class Width>
  void fill_block(std::size_t block, Width words) {
    const std::size_t first = block * RunGraph::kStatesPerBlock;
    const std::size_t count = std::min(RunGraph::kStatesPerBlock, table_.size() - first);
    const std::size_t threads = context_.semantics.threads();
    std::vector<MemoId> memos(threads * count);
    for (std::size_t thread = 0; thread < threads; ++thread)
      space_.known(table_[first], count, static_cast<int>(thread), words, &memos[thread * count]);
    std::size_t total = 0;
    for (const MemoId memo : memos) total += abilities_[memo].moves;
    std::vector<RunGraph::Edge>& edges = graph_.blocks[block];
    edges.resize(total);
    std::vector<Word> targets(total * words);
    const search::Steps<Width> steps = space_.steps(words);
    std::vector<RunGraph::Fairness> fairness(count);
    for (std::uint32_t one = 0, next = 0; one < count; ++one) {
      RunGraph::State& state = graph_.states[first + one];
      state.first_edge = next;
      for (std::size_t thread = 0; thread < threads; ++thread) {
        const MemoId memo = memos[thread * count + one];
        const Ability& ability = abilities_[memo];
        if (memo == 0) fairness[one].obliged = ThreadSet::all();
        fairness[one].obliged.insert(static_cast<ThreadId>(thread), ability.obliged);
        fairness[one].offered.insert(static_cast<ThreadId>(thread), ability.offered);
        for (std::size_t successor = 0;
             const std::uint32_t move : std::span(moves_).subspan(ability.first_move, ability.moves)) {
          const bool halts = graph_.moves[move].halts;
          steps.apply(table_[first + one], halts ? 0 : memo, halts ? 0 : successor++, &targets[next * words]);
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
        if (ids[edge] != table_.size()) continue;
        state = {};
        fairness[one - first] = {.obliged = ThreadSet::all()};
      }
      state.obliged = FewThreads(fairness[one - first].obliged);
      state.offered = FewThreads(fairness[one - first].offered);
      if (!graph_.wide.empty()) graph_.wide[one] = fairness[one - first];
    }
  }

  const search::StateTable& table_;
  const search::SearchContext& context_;
  const search::PackedSpace& space_;
  std::vector<Ability> abilities_;  // for each memo entry
  std::vector<std::uint32_t> moves_;
  RunGraph graph_;
};

}  // namespace

RunGraph graph_of(const search::Sweep& sweep, const search::SearchContext& context) {
  return Builder(sweep, context).run();
}

Labelling label(const search::Sweep& sweep, const search::SearchContext& context, int subject) {
  search::DecisionTrees trees(context.space.layout());
  search::Answers answers(context.space.layout(), trees);
  model::Interner<Labelling::Label> labels;
  Labelling labelling{.subject = semantics::bit(subject)};
  for (std::size_t index = 0; index < sweep.states().size(); ++index) {
    const Word* const state = sweep.states()[index];
    search::Answers::Said said = answers.find(0, state);
    if (said == search::Answers::kUnknown) {
      context.budget.check();
      search::PackedSpace::View view(context.space.layout(), state);
      said = 1 + static_cast<search::Answers::Said>(labels.intern(
                     {context.semantics.cells().letter(subject, view), context.semantics.doubtful(view)}));
      answers.remember(0, view.read(), state, said);
    }
    labelling.of_state.push_back(said - 1);
  }
  for (std::uint32_t id = 0; id < labels.size(); ++id) labelling.labels.push_back(labels[id]);
  return labelling;
}

}  // namespace riffle::temporal
