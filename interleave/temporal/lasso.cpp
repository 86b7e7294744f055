#include "interleave/temporal/lasso.hpp"

#include <algorithm>
#include <functional>
#include <stdexcept>
#include <unordered_set>

namespace riffle::temporal {
namespace {

class LassoMaker {
 public:
  LassoMaker(const Region& region, Product& product, search::Budget& budget)
      : region_(region), product_(product), budget_(budget) {
    for (const Node node : region.nodes) members_.insert(node.key());
  }

  Lasso run() && {
    const std::vector<Node> starts = product_.starts();
    const auto start = std::ranges::find_if(starts, [&](Node node) { return inside(node); });
    const std::vector<Arc> stem = start != starts.end()
                                      ? std::vector{Arc{*start}}
                                      : path(starts, false, [&](const Arc& arc) { return inside(arc.target); });
    Lasso lasso{.start = stem.front().target.state};
    add_moves(stem, lasso.stem);
    const Node entry = stem.back().target;
    std::optional<Arc> ending;
    product_.for_each_arc(entry, [&](const Arc& arc) { ending = arc.move && arc.move->halts ? arc : ending; });
    if (ending) {
      lasso.stem.push_back(*ending->move);
      return lasso;
    }
    cycle_ = {Arc{entry}};
    for (;;) {
      if (const Goal goal = next_goal()) {
        std::ranges::copy(std::span<const Arc>(path({cycle_.back().target}, true, goal)).subspan(1),
                          std::back_inserter(cycle_));
      } else {
        add_moves(cycle_, lasso.cycle);
        return lasso;
      }
    }
  }

 private:
  using Goal = std::function<bool(const Arc&)>;

  bool inside(Node node) const { return members_.contains(node.key()); }

  static void add_moves(std::span<const Arc> arcs, std::vector<RunGraph::Move>& moves) {
    for (const Arc& arc : arcs) {
      if (arc.move) moves.push_back(*arc.move);
    }
  }

  /// What the cycle still lacks, if anything.
  Goal next_goal() const {
    const Node entry = cycle_.front().target;
    bool accepted = entry.layer == Node::kFrozen;
    Delays for_ever = accepted ? 0 : ~Delays{0};
    ThreadSet moved;
    ThreadSet always_obliged = ThreadSet::all();
    ThreadSet offered;
    LoopTally loops;
    for (const Arc& arc : cycle_) {
      if (arc.move) loops.add(*arc.move);
      if (arc.move) moved.insert(arc.move->thread);
      always_obliged &= product_.graph().obliged_in(arc.target.state);
      offered |= product_.graph().offered_in(arc.target.state);
      accepted |= arc.steps;
      for_ever &= arc.steps ? arc.delays : for_ever;
    }
    if (!accepted || for_ever != 0) return [=](const Arc& arc) { return arc.steps && (for_ever & ~arc.delays) != 0; };
    if (const ThreadSet owed = (always_obliged | offered) & ~moved; !owed.empty()) {
      return [=, this](const Arc& arc) {
        return owed.contains(arc.move->thread) ||
               owed.meets(~(product_.graph().obliged_in(arc.target.state) | offered));
      };
    }
    if (loops.any_endless())
      return [=](const Arc& arc) { return (loops.endless(*arc.move) & arc.move->rounds.entered) != 0; };
    if (cycle_.back().target == entry) return {};
    return [=](const Arc& arc) { return arc.target == entry; };
  }

  /// Breadth first. The first arc only names where it starts.
  std::vector<Arc> path(const std::vector<Node>& from, bool recurring, const Goal& goal) {
    std::vector<std::pair<Arc, std::size_t>> reached;  // each with the place of the one before
    std::unordered_set<std::uint64_t> seen;
    for (const Node node : from) {
      if (seen.insert(node.key()).second) reached.emplace_back(Arc{node}, reached.size());
    }
    for (std::size_t next = 0; next < reached.size(); ++next) {
      if (next % 4096 == 0) budget_.check();
      std::vector<Arc> arcs;
      product_.for_each_arc(reached[next].first.target, [&](const Arc& arc) {
        if (!arcs.empty() || (recurring && !(region_.allows(arc) && inside(arc.target)))) return;
        if (goal(arc)) arcs.push_back(arc);
        if (seen.insert(arc.target.key()).second) reached.emplace_back(arc, next);
      });
      if (arcs.empty()) continue;
      for (; reached[next].second != next; next = reached[next].second) arcs.push_back(reached[next].first);
      arcs.push_back(reached[next].first);
      std::ranges::reverse(arcs);
      return arcs;
    }
    throw std::logic_error("a fair cycle cannot be followed");
  }

  const Region& region_;
  Product& product_;
  search::Budget& budget_;
  std::unordered_set<std::uint64_t> members_;
  std::vector<Arc> cycle_;
};

}  // namespace

Lasso lasso_through(const Region& region, Product& product, search::Budget& budget) {
  return LassoMaker(region, product, budget).run();
}

}  // namespace riffle::temporal
