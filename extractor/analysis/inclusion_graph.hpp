// Solves inclusion constraints between sets of numbers: "this set contains that one". It knows nothing of pointers.
//
// Each node holds a set, and each edge says that its target includes its source. A watcher is called once for every
// element that reaches a node, and may add nodes, edges and elements; that is how loads, stores and indirect calls
// are expressed. Sets only grow, so the result is the least solution whatever the order of the work.
//
// Two standard techniques keep that fast. Only the elements that are new at a node cross its edges (difference
// propagation), in topological order. And the nodes of a cycle, whose sets must end up equal, are merged into one.
// See Pereira and Berlin, "Wave Propagation and Deep Propagation for Pointer Analysis", 2009.
#pragma once

#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/SmallVector.h>

#include <cstdint>
#include <deque>
#include <functional>
#include <queue>
#include <tuple>
#include <vector>

namespace riffle::extractor {

/// A set of numbers, as the words of a bit vector that are not zero, in order.
class NumberSet {
 public:
  bool empty() const { return words_.empty(); }
  std::size_t words() const { return words_.size(); }
  bool contains(std::uint32_t number) const;
  /// False if it was there.
  bool insert(std::uint32_t number);
  void unite(const NumberSet& other);
  NumberSet without(const NumberSet& other) const;
  std::vector<std::uint32_t> numbers() const;

 private:
  struct Word {
    std::uint32_t index;
    std::uint64_t bits;
  };

  llvm::SmallVector<Word, 1> words_;
};

class InclusionGraph {
 public:
  using NodeId = std::uint32_t;
  using Element = std::uint32_t;
  using Watcher = std::function<void(Element)>;

  NodeId add_node();
  /// False if it was there.
  bool insert(NodeId into, Element element);
  void add_edge(NodeId from, NodeId to);
  void watch(NodeId node, Watcher watcher);
  /// Goes on until all constraints are met, or `work()` has passed the limit. False in that case.
  bool propagate(std::uint64_t limit);

  std::vector<Element> elements(NodeId node) const;
  /// Counts the words that were moved and the calls of watchers, so it is about proportional to the time taken.
  std::uint64_t work() const { return work_; }
  void add_work(std::uint64_t steps) { work_ += steps; }

 private:
  struct Node {
    NumberSet passed;   // to all successors and watchers
    NumberSet pending;  // not yet; disjoint from `passed`
    llvm::SmallVector<NodeId, 2> successors;
    llvm::SmallVector<std::uint32_t, 2> watchers;
    bool queued = false;
  };
  /// The wave, the place in topological order, and the node.
  using Turn = std::tuple<std::uint32_t, std::uint32_t, NodeId>;

  NodeId representative(NodeId node) const;
  void receive(NodeId node, const NumberSet& elements);
  void enqueue(NodeId node);
  void notify(llvm::ArrayRef<std::uint32_t> watchers, const NumberSet& elements);
  std::vector<std::vector<NodeId>> rank_and_find_cycles();
  void merge_cycles();

  std::deque<Node> nodes_;
  std::deque<Watcher> watchers_;
  mutable std::vector<NodeId> merged_into_;  // a union-find forest
  std::vector<std::uint32_t> ranks_;
  llvm::DenseSet<std::pair<NodeId, NodeId>> edges_;
  std::priority_queue<Turn, std::vector<Turn>, std::greater<>> queue_;
  Turn turn_;
  std::uint64_t work_ = 0;
  std::uint64_t work_at_last_merge_ = 0;
};

}  // namespace riffle::extractor
