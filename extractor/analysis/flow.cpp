#include "extractor/analysis/flow.hpp"

#include <llvm/IR/CFG.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

#include <algorithm>

#include "extractor/library/primitives.hpp"

namespace riffle::extractor {

using llvm::BasicBlock;
using llvm::CallBase;
using model::Guard;
using model::Opcode;

namespace {

bool always_throws(const CallBase& call) {
  const Primitive* primitive = primitive_of(call);
  return primitive && primitive->opcode == Opcode::Throw;
}

/// Nodes in postorder, from `root` along `edges`.
std::vector<int> postorder(int root, const std::vector<std::vector<int>>& edges, std::vector<bool>& seen,
                           std::vector<int>* loop_heads = nullptr) {
  std::vector<int> order;
  std::vector<bool> open(edges.size());
  seen[root] = open[root] = true;
  for (std::vector<std::pair<int, std::size_t>> stack{{root, 0}}; !stack.empty();) {
    auto& [node, next] = stack.back();
    if (next == edges[node].size()) {
      open[node] = false;
      order.push_back(node);
      stack.pop_back();
    } else if (const int to = edges[node][next++]; !seen[to]) {
      seen[to] = open[to] = true;
      stack.emplace_back(to, 0);
    } else if (open[to] && loop_heads) {
      loop_heads->push_back(to);
    }
  }
  return order;
}

// The immediate post-dominator of each node, or -1 if it does not lead to the exit. This is Cooper, Harvey and
// Kennedy, "A Simple, Fast Dominance Algorithm", 2001, on the reversed graph.
std::vector<int> post_dominators(int exit, const std::vector<std::vector<int>>& successors,
                                 const std::vector<std::vector<int>>& predecessors) {
  std::vector<bool> seen(successors.size());
  const std::vector<int> order = postorder(exit, predecessors, seen);
  std::vector<int> rank(successors.size());
  for (int index = 0; index < std::ssize(order); ++index) rank[order[index]] = index;
  std::vector<int> dominator(successors.size(), -1);
  dominator[exit] = exit;
  for (bool changed = true; changed;) {
    changed = false;
    for (auto node = order.rbegin() + 1; node != order.rend(); ++node) {
      int common = -1;
      for (int other : successors[*node]) {
        if (dominator[other] < 0) continue;
        while (common >= 0 && common != other)
          rank[common] < rank[other] ? common = dominator[common] : other = dominator[other];
        common = other;
      }
      changed = std::exchange(dominator[*node], common) != common || changed;
    }
  }
  return dominator;
}

}  // namespace

const CallBase* final_call(const BasicBlock& block) {
  if (const auto* invoke = llvm::dyn_cast<llvm::InvokeInst>(block.getTerminator())) return invoke;
  return llvm::dyn_cast_or_null<llvm::CallInst>(block.getTerminator()->getPrevNode());
}

bool is_summarized(const CallBase& call) { return call.getAttributes().hasFnAttr(kSummarized); }
bool is_summarized(const llvm::Function& function) { return function.hasFnAttribute(kSummarized); }

Flow::Flow(const PointsTo& points_to, Exceptions exceptions) : points_to_(points_to), exceptions_(exceptions) {
  for (const llvm::Function* function : points_to.functions()) {
    for (const llvm::Instruction& instruction : llvm::instructions(*function)) {
      const auto* call = llvm::dyn_cast<CallBase>(&instruction);
      if (!call || points_to.callees(*call).empty()) continue;
      calls_[function].push_back(call);
      for (const llvm::Function* callee : points_to.callees(*call)) callers_[callee].push_back(call);
    }
  }
  find_guarded();
  // A function throws if an exception can leave it, which may in turn open new paths in its callers.
  llvm::SetVector<const llvm::Function*> open(points_to.functions().begin(), points_to.functions().end());
  while (!open.empty()) {
    const llvm::Function* function = open.pop_back_val();
    const auto unwinds = [&](const BasicBlock* block) { return blocks_[block].unwinds; };
    if (!std::ranges::any_of(trace(*function), unwinds) || !throwing_.insert(function).second) continue;
    for (const CallBase* call : callers(*function)) open.insert(call->getFunction());
  }
  for (const llvm::Function* function : points_to.functions()) find_control(trace(*function));
  for (auto* graph : {&callers_, &calls_}) {
    for (auto& [function, sites] : *graph) std::erase_if(sites, [&](const CallBase* call) { return !runs(*call); });
  }
}

void Flow::find_guarded() {
  std::vector<const llvm::Function*> open(points_to_.functions().begin(), points_to_.functions().end());
  while (!open.empty()) {
    const llvm::Function* function = open.back();
    open.pop_back();
    for (const CallBase* call : calls(*function)) {
      const Guard guard = guard_of(*call);
      if (primitive_of(*call) || guard == Guard::NoThrow || (guard == Guard::None && !guarded_.contains(function)))
        continue;
      for (const llvm::Function* callee : points_to_.callees(*call)) {
        if (guarded_.insert(callee).second) open.push_back(callee);
      }
    }
  }
}

bool Flow::may_be_in_try(const CallBase& call) const {
  const Guard guard = guard_of(call);
  return guard == Guard::Try || (guard == Guard::None && guarded_.contains(call.getFunction()));
}

bool Flow::throws(const CallBase& call) const {
  if (is(call, Intrinsic::MayThrow)) return constant_argument(call, 0) != 0 || may_be_in_try(call);
  if (primitive_of(call)) return always_throws(call);
  if (is_summarized(call)) return false;
  return std::ranges::any_of(points_to_.callees(call),
                             [&](const llvm::Function* callee) { return throwing_.contains(callee); });
}

// Finds the blocks that can run, given what is known to throw so far, and their successors.
std::vector<const BasicBlock*> Flow::trace(const llvm::Function& function) {
  llvm::SetVector<const BasicBlock*> blocks;
  blocks.insert(&function.getEntryBlock());
  for (std::size_t index = 0; index < blocks.size(); ++index) {
    const BasicBlock* block = blocks[index];
    const llvm::Instruction* terminator = block->getTerminator();
    const CallBase* call = final_call(*block);
    const auto* invoke = llvm::dyn_cast<llvm::InvokeInst>(terminator);
    const bool can_throw = call && throws(*call);
    BlockFlow& flow = blocks_[block] = {.decider = can_throw ? call : terminator};
    for (const BasicBlock* next : llvm::successors(block)) {
      const bool unwind_edge = invoke && next == invoke->getUnwindDest();
      const bool taken = unwind_edge ? can_throw : !call || !always_throws(*call);
      if (taken && std::ranges::count(flow.successors, next) == 0) flow.successors.push_back(next);
    }
    flow.unwinds = llvm::isa<llvm::ResumeInst>(terminator) || (can_throw && !invoke);
    flow.leaves = flow.unwinds || llvm::isa<llvm::ReturnInst>(terminator);
    blocks.insert(flow.successors.begin(), flow.successors.end());
  }
  return {blocks.begin(), blocks.end()};
}

void Flow::find_control(const std::vector<const BasicBlock*>& blocks) {
  const int exit = static_cast<int>(blocks.size());
  llvm::DenseMap<const BasicBlock*, int> numbers;
  for (int index = 0; index < exit; ++index) numbers[blocks[index]] = index;
  std::vector<std::vector<int>> successors(exit + 1);
  std::vector<std::vector<int>> predecessors(exit + 1);
  const auto connect = [&](int from, int to) {
    successors[from].push_back(to);
    predecessors[to].push_back(from);
  };
  for (int index = 0; index < exit; ++index) {
    const BlockFlow& flow = blocks_[blocks[index]];
    for (const BasicBlock* next : flow.successors) {
      if (exceptions_decide() || !next->isLandingPad()) connect(index, numbers[next]);
    }
    const bool ends = llvm::isa<llvm::ReturnInst, llvm::ResumeInst>(blocks[index]->getTerminator());
    if (exceptions_decide() ? flow.leaves : ends) connect(index, exit);
  }
  std::vector<bool> seen(exit + 1);
  std::vector<int> loop_heads;
  postorder(0, successors, seen, &loop_heads);
  std::vector<bool> live(exit + 1);
  postorder(exit, predecessors, live);
  // A loop from which no path leads to the exit gets an edge to it, from its outermost head. That includes a loop that
  // is left only for a dead end, since it may never be left.
  std::ranges::sort(loop_heads);
  for (const int head : loop_heads) {
    if (live[head]) continue;
    blocks_[blocks[head]].endless = true;
    connect(head, exit);
    postorder(head, predecessors, live);
  }

  const std::vector<int> dominator = post_dominators(exit, successors, predecessors);
  for (int index = 0; index < exit; ++index) {
    BlockFlow& flow = blocks_[blocks[index]];
    flow.dead_end = !live[index];
    if (flow.dead_end) {
      for (const int before : predecessors[index]) flow.controllers.push_back(blocks[before]);
      continue;
    }
    flow.post_dominator = dominator[index] == exit ? nullptr : blocks[dominator[index]];
    flow.ways = static_cast<int>(std::ranges::count_if(successors[index], [&](int next) { return live[next]; }));
    for (int next : successors[index]) {
      for (; live[next] && next != dominator[index]; next = dominator[next])
        blocks_[blocks[next]].controllers.push_back(blocks[index]);
    }
  }
}

const BlockFlow* Flow::of(const BasicBlock& block) const {
  const auto found = blocks_.find(&block);
  return found == blocks_.end() ? nullptr : &found->second;
}

llvm::ArrayRef<const CallBase*> Flow::callers(const llvm::Function& function) const {
  const auto found = callers_.find(&function);
  return found == callers_.end() ? llvm::ArrayRef<const CallBase*>() : llvm::ArrayRef(found->second);
}

llvm::ArrayRef<const CallBase*> Flow::calls(const llvm::Function& function) const {
  const auto found = calls_.find(&function);
  return found == calls_.end() ? llvm::ArrayRef<const CallBase*>() : llvm::ArrayRef(found->second);
}

llvm::SetVector<const llvm::Function*> Flow::closure(llvm::ArrayRef<const llvm::Function*> roots) const {
  llvm::SetVector<const llvm::Function*> all(roots.begin(), roots.end());
  for (std::size_t index = 0; index < all.size(); ++index) {
    for (const CallBase* call : calls(*all[index])) {
      if (!is(*call, Intrinsic::Probe)) all.insert(points_to_.callees(*call).begin(), points_to_.callees(*call).end());
    }
  }
  return all;
}

}  // namespace riffle::extractor
