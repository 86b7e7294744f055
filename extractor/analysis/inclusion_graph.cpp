#include "extractor/analysis/inclusion_graph.hpp"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <bit>
#include <limits>
#include <utility>

namespace riffle::extractor {
namespace {

constexpr std::uint32_t kWordBits = 64;
// A search for cycles visits the whole graph, so it waits until propagation has cost this many times as much.
constexpr std::uint64_t kWorkBetweenMerges = 32;

}  // namespace

bool NumberSet::contains(std::uint32_t number) const {
  const auto* word = std::ranges::lower_bound(words_, number / kWordBits, {}, &Word::index);
  return word != words_.end() && word->index == number / kWordBits && (word->bits >> number % kWordBits & 1) != 0;
}

bool NumberSet::insert(std::uint32_t number) {
  auto* word = std::ranges::lower_bound(words_, number / kWordBits, {}, &Word::index);
  if (word == words_.end() || word->index != number / kWordBits) word = words_.insert(word, {number / kWordBits, 0});
  const std::uint64_t before = word->bits;
  word->bits |= std::uint64_t{1} << number % kWordBits;
  return word->bits != before;
}

void NumberSet::unite(const NumberSet& other) {
  llvm::SmallVector<Word, 16> added;
  std::size_t at = 0;
  for (const Word& word : other.words_) {
    while (at < words_.size() && words_[at].index < word.index) ++at;
    if (at < words_.size() && words_[at].index == word.index) {
      words_[at].bits |= word.bits;
    } else {
      added.push_back(word);
    }
  }
  // Merges the new words in from the back, so that no word is overwritten before it has moved.
  std::size_t old = words_.size();
  words_.resize(old + added.size());
  for (std::size_t to = words_.size(); !added.empty();)
    words_[--to] = old != 0 && words_[old - 1].index > added.back().index ? words_[--old] : added.pop_back_val();
}

NumberSet NumberSet::without(const NumberSet& other) const {
  NumberSet rest;
  const Word* at = other.words_.begin();
  const bool few = words_.size() * 8 < other.words_.size();
  for (const Word& word : words_) {
    if (few) at = std::ranges::lower_bound(at, other.words_.end(), word.index, {}, &Word::index);
    while (at != other.words_.end() && at->index < word.index) ++at;
    const std::uint64_t bits = at != other.words_.end() && at->index == word.index ? word.bits & ~at->bits : word.bits;
    if (bits != 0) rest.words_.push_back({word.index, bits});
  }
  return rest;
}

std::vector<std::uint32_t> NumberSet::numbers() const {
  std::vector<std::uint32_t> all;
  for (const Word& word : words_) {
    for (std::uint64_t bits = word.bits; bits != 0; bits &= bits - 1)
      all.push_back(word.index * kWordBits + std::countr_zero(bits));
  }
  return all;
}

InclusionGraph::NodeId InclusionGraph::add_node() {
  const auto id = static_cast<NodeId>(nodes_.size());
  nodes_.emplace_back();
  merged_into_.push_back(id);
  ranks_.push_back(id);
  return id;
}

InclusionGraph::NodeId InclusionGraph::representative(NodeId node) const {
  while (merged_into_[node] != node) node = merged_into_[node] = merged_into_[merged_into_[node]];
  return node;
}

// A node that this wave has passed waits for the next one, and meanwhile gathers more.
void InclusionGraph::enqueue(NodeId node) {
  if (std::exchange(nodes_[node].queued, true)) return;
  queue_.emplace(std::get<0>(turn_) + (ranks_[node] > std::get<1>(turn_) ? 0 : 1), ranks_[node], node);
}

bool InclusionGraph::insert(NodeId into, Element element) {
  into = representative(into);
  if (nodes_[into].passed.contains(element) || !nodes_[into].pending.insert(element)) return false;
  enqueue(into);
  return true;
}

void InclusionGraph::receive(NodeId node, const NumberSet& elements) {
  work_ += 1 + elements.words();
  const NumberSet fresh = elements.without(nodes_[node].passed);
  if (fresh.empty()) return;
  nodes_[node].pending.unite(fresh);
  enqueue(node);
}

void InclusionGraph::add_edge(NodeId from, NodeId to) {
  from = representative(from);
  to = representative(to);
  if (from == to || !edges_.insert({from, to}).second) return;
  nodes_[from].successors.push_back(to);
  receive(to, nodes_[from].passed);
}

void InclusionGraph::watch(NodeId node, Watcher watcher) {
  const auto id = static_cast<std::uint32_t>(watchers_.size());
  watchers_.push_back(std::move(watcher));
  Node& watched = nodes_[representative(node)];
  watched.watchers.push_back(id);
  notify(id, watched.passed);
}

void InclusionGraph::notify(llvm::ArrayRef<std::uint32_t> watchers, const NumberSet& elements) {
  // A call costs about as much as moving this many words.
  constexpr std::uint64_t kWorkOfCall = 16;
  if (watchers.empty()) return;
  const std::vector<Element> all = elements.numbers();
  work_ += kWorkOfCall * watchers.size() * all.size();
  // The list is copied, since a watcher may add to it. One that is added now has been shown these already.
  for (const std::uint32_t watcher : llvm::SmallVector<std::uint32_t>(watchers)) {
    for (const Element element : all) watchers_[watcher](element);
  }
}

bool InclusionGraph::propagate(std::uint64_t limit) {
  while (!queue_.empty() && work_ <= limit) {
    if (work_ - work_at_last_merge_ > kWorkBetweenMerges * (nodes_.size() + edges_.size())) {
      merge_cycles();
      continue;
    }
    turn_ = queue_.top();
    queue_.pop();
    Node& node = nodes_[std::get<2>(turn_)];
    node.queued = false;
    const NumberSet fresh = std::exchange(node.pending, {});
    node.passed.unite(fresh);
    for (const NodeId successor : node.successors) receive(successor, fresh);
    notify(node.watchers, fresh);
  }
  return queue_.empty();
}

// Tarjan's algorithm, with a stack of its own since paths can be long. It finishes the strongly connected components
// in reverse topological order.
std::vector<std::vector<InclusionGraph::NodeId>> InclusionGraph::rank_and_find_cycles() {
  constexpr std::uint32_t kFinished = std::numeric_limits<std::uint32_t>::max();
  struct Visit {
    NodeId node;
    std::uint32_t number;
    std::size_t next_successor = 0;
  };
  std::vector<std::vector<NodeId>> cycles;
  std::vector<std::uint32_t> lowest(nodes_.size());  // 0 until the node is visited
  std::vector<NodeId> unfinished;
  std::vector<Visit> path;
  std::uint32_t visited = 0;
  auto rank = static_cast<std::uint32_t>(nodes_.size());
  const auto enter = [&](NodeId node) {
    path.push_back({node, lowest[node] = ++visited});
    unfinished.push_back(node);
  };
  for (NodeId root = 0; root < nodes_.size(); ++root) {
    if (lowest[root] == 0 && merged_into_[root] == root) enter(root);
    while (!path.empty()) {
      Visit& visit = path.back();
      if (visit.next_successor < nodes_[visit.node].successors.size()) {
        const NodeId successor = nodes_[visit.node].successors[visit.next_successor];
        if (lowest[successor] == 0) {
          enter(successor);
        } else {
          lowest[visit.node] = std::min(lowest[visit.node], lowest[successor]);
          ++visit.next_successor;
        }
        continue;
      }
      if (lowest[visit.node] == visit.number) {
        const auto first = std::find(unfinished.rbegin(), unfinished.rend(), visit.node).base() - 1;
        --rank;
        for (const NodeId member : llvm::make_range(first, unfinished.end())) {
          lowest[member] = kFinished;
          ranks_[member] = rank;
        }
        if (unfinished.end() - first > 1) cycles.emplace_back(first, unfinished.end());
        unfinished.erase(first, unfinished.end());
      }
      path.pop_back();
    }
  }
  return cycles;
}

void InclusionGraph::merge_cycles() {
  // A merged node has passed on what any member had, so the other members' watchers and successors must catch up.
  struct Arrears {
    Node member;
    NumberSet elements;
  };
  std::vector<Arrears> arrears;
  for (const std::vector<NodeId>& cycle : rank_and_find_cycles()) {
    Node merged;
    for (const NodeId member : cycle) {
      merged.passed.unite(nodes_[member].passed);
      merged.pending.unite(nodes_[member].pending);
      merged.successors.append(nodes_[member].successors);
      merged.watchers.append(nodes_[member].watchers);
      merged_into_[member] = cycle.front();
    }
    merged.pending = merged.pending.without(merged.passed);
    for (const NodeId member : cycle) {
      NumberSet missed = merged.passed.without(nodes_[member].passed);
      arrears.push_back({std::exchange(nodes_[member], {}), std::move(missed)});
    }
    nodes_[cycle.front()] = std::move(merged);
  }
  edges_.clear();
  queue_ = {};
  turn_ = {};
  for (NodeId id = 0; id < nodes_.size(); ++id) {
    Node& node = nodes_[id];
    for (NodeId& successor : node.successors) successor = representative(successor);
    llvm::erase_if(node.successors, [&](NodeId to) { return to == id || !edges_.insert({id, to}).second; });
    node.queued = false;
    if (!node.pending.empty()) enqueue(id);
  }
  for (const auto& [member, elements] : arrears) {
    for (const NodeId successor : member.successors) receive(representative(successor), elements);
    notify(member.watchers, elements);
  }
  work_at_last_merge_ = work_;
}

std::vector<InclusionGraph::Element> InclusionGraph::elements(NodeId node) const {
  const Node& found = nodes_[representative(node)];
  if (found.pending.empty()) return found.passed.numbers();
  NumberSet all = found.passed;
  all.unite(found.pending);
  return all.numbers();
}

}  // namespace riffle::extractor
