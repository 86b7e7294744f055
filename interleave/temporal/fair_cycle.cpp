#include "interleave/temporal/fair_cycle.hpp"

#include <algorithm>
#include <limits>

namespace riffle::temporal {
namespace {

/// Tarjan's algorithm without recursion. A node's mark is its place on the stack, from 1.
class Components {
 public:
  Components(Product& product, search::Budget& budget) : product_(product), graph_(product.graph()), budget_(budget) {}

  FairCycle run() && {
    roots_ = product_.starts();
    explore_roots();
    found_.product_size = visits_;
    // A remainder's nodes are marked new again while all others are done, so a search from them stays among them.
    while (!remainders_.empty()) {
      region_ = std::move(remainders_.back());
      roots_ = std::move(region_.nodes);
      remainders_.pop_back();
      for (const Node node : roots_) mark(node) = kNew;
      explore_roots();
    }
    return std::move(found_);
  }

 private:
  static constexpr std::uint32_t kNew = 0;
  static constexpr std::uint32_t kDone = std::numeric_limits<std::uint32_t>::max();

  struct Visit {
    std::uint32_t place = 0;
    std::uint32_t low = 0;
    std::size_t targets = 0;  // where its own begin
  };

  void add_layer(std::uint32_t layer) {
    budget_.reserve(graph_.states.size() * sizeof(std::uint32_t));
    marks_.resize(std::max<std::size_t>(marks_.size(), layer + 1));
    marks_[layer].resize(graph_.states.size());
  }

  std::uint32_t& mark(Node node) {
    if (node.layer >= marks_.size() || marks_[node.layer].empty()) [[unlikely]]
      add_layer(node.layer);
    return marks_[node.layer][node.state];
  }

  void explore_roots() {
    while (!roots_.empty()) {
      const Node root = roots_.back();
      roots_.pop_back();
      if (mark(root) == kNew) enter(root);
      while (!path_.empty()) step();
    }
  }

  void enter(Node node) {
    if (++visits_ % 4096 == 0) budget_.check();
    stack_.push_back(node);
    const std::uint32_t place = mark(node) = static_cast<std::uint32_t>(stack_.size());
    Visit visit{place, place, targets_.size()};
    // The path jumps about in memory, so all that the next few steps need is asked for at once.
    for (const RunGraph::Edge& edge : graph_.edges_of(node.state)) {
      __builtin_prefetch(&marks_[node.layer][edge.target]);
      __builtin_prefetch(&graph_.states[edge.target]);
    }
    product_.for_each_arc(node, [&](const Arc& arc) {
      const std::uint32_t seen = mark(arc.target);
      if (arc.move && arc.move->halts) consider({&node, 1});
      const bool recurs = region_.allows(arc);
      if (seen == kNew) (recurs ? targets_ : roots_).push_back(arc.target);
      if (seen != kNew && recurs) visit.low = std::min(visit.low, seen);
    });
    for (const Node target : std::span(targets_).subspan(visit.targets))
      __builtin_prefetch(graph_.edges_of(target.state).data());
    path_.push_back(visit);
  }

  void step() {
    Visit& visit = path_.back();
    while (targets_.size() > visit.targets) {
      const Node target = targets_.back();
      targets_.pop_back();
      if (mark(target) == kNew) return enter(target);
      visit.low = std::min(visit.low, mark(target));
    }
    const Visit left = visit;
    path_.pop_back();
    if (left.low != left.place) {
      path_.back().low = std::min(path_.back().low, left.low);
      return;
    }
    const std::span<const Node> component = std::span(stack_).subspan(left.place - 1);
    if (component[0].layer != Node::kUnborn) judge(component, left.place);
    for (const Node node : component) mark(node) = kDone;
    stack_.resize(left.place - 1);
  }

  void judge(std::span<const Node> component, std::uint32_t first_place) {
    bool accepted = component[0].layer == Node::kFrozen;
    Delays for_ever = accepted ? 0 : ~Delays{0};
    ThreadSet moving;
    ThreadSet always_obliged = ThreadSet::all();
    ThreadSet offered;
    LoopTally loops;
    for (const Node node : component) {
      if (++judged_ % 4096 == 0) budget_.check();
      always_obliged &= graph_.obliged_in(node.state);
      offered |= graph_.offered_in(node.state);
      product_.for_each_arc(node, [&](const Arc& arc) {
        if (!region_.allows(arc) || mark(arc.target) < first_place || mark(arc.target) == kDone) return;
        moving.insert(arc.move->thread);
        loops.add(*arc.move);
        accepted |= arc.steps;
        for_ever &= arc.steps ? arc.delays : for_ever;
      });
    }
    if (!accepted || for_ever != 0 || always_obliged.meets(~moving)) return;
    const ThreadSet starved = offered & ~moving;
    if (starved.empty() && !loops.any_endless()) return consider(component);
    Region& rest = remainders_.emplace_back(Region{.exclusions = region_.exclusions});
    if (loops.any_endless()) rest.exclusions.push_back(std::move(loops));
    std::ranges::copy_if(component, std::back_inserter(rest.nodes),
                         [&](Node node) { return !graph_.offered_in(node.state).meets(starved); });
  }

  // States are numbered breadth first.
  void consider(std::span<const Node> component) {
    const std::pair rank(product_.doubtful(component[0]), std::ranges::min(component, {}, &Node::state).state);
    if (!found_.region.nodes.empty() && rank >= best_) return;
    best_ = rank;
    found_.region = {{component.begin(), component.end()}, region_.exclusions};
  }

  Product& product_;
  const RunGraph& graph_;
  search::Budget& budget_;
  std::vector<std::vector<std::uint32_t>> marks_;  // for each layer, and each state
  std::vector<Node> roots_;
  std::vector<Node> stack_;
  std::vector<Node> targets_;
  std::vector<Visit> path_;
  Region region_;  // that is being searched
  std::vector<Region> remainders_;
  std::uint64_t visits_ = 0;
  std::uint64_t judged_ = 0;
  FairCycle found_;
  std::pair<bool, std::uint32_t> best_;
};

}  // namespace

FairCycle find_fair_cycle(Product& product, search::Budget& budget) { return Components(product, budget).run(); }

}  // namespace riffle::temporal
