// The part of Slice that keeps the loops which may not end.
//
// A slice drops a loop that computes nothing of interest, and so runs the code after it even if the loop would never
// have ended. That hides a hang. So a loop is a root if it is a wait, which only another handler can end, or if
// nothing in it changes its exit conditions. A loop that counts to a bound ends. Any other is taken to, and is listed.
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

#include <algorithm>

#include "extractor/analysis/loops.hpp"
#include "extractor/analysis/slice.hpp"

namespace riffle::extractor {

using llvm::BasicBlock;
using llvm::CallBase;
using llvm::Instruction;

namespace {

Slice::Functions called_in(const llvm::Loop& loop, const Flow& flow, const PointsTo& points_to) {
  std::vector<const llvm::Function*> callees;
  for (const CallBase* call : flow.calls(*loop.getHeader()->getParent())) {
    if (loop.contains(call)) std::ranges::copy(points_to.callees(*call), std::back_inserter(callees));
  }
  return flow.closure(callees);
}

}  // namespace

bool Slice::may_not_end(const llvm::Loop& loop, llvm::ArrayRef<BasicBlock*> exits) const {
  const llvm::Function* function = loop.getHeader()->getParent();
  // The slice that picks calls to summarize asks only what the loop itself does: any buffer that a formatter fills is
  // computed from shared state somewhere. The loops of a summarized call are listed as taken to end.
  const bool strict = !flow_.exceptions_decide();
  const Functions called = strict ? called_in(loop, flow_, points_to_) : Functions();
  const auto inside = [&](Node node) {
    const auto* value = static_cast<const llvm::Value*>(node.second);
    if (node.first == Kind::Effects || node.first == Kind::Summary) return false;
    if (node.first == Kind::Range || node.first == Kind::Result || node.first == Kind::Unwinding) return true;
    if (const auto* parameter = llvm::dyn_cast<llvm::Argument>(value)) return parameter->getParent() != function;
    const auto* block =
        llvm::isa<Instruction>(value) ? llvm::cast<Instruction>(value)->getParent() : llvm::dyn_cast<BasicBlock>(value);
    if (!block) return false;
    return block->getParent() == function ? loop.contains(block) : !strict || called.contains(block->getParent());
  };
  const auto exits_depend_on = [&](llvm::function_ref<bool(Node)> test) {
    return std::ranges::any_of(exits,
                               [&](const BasicBlock* exit) { return finds({Kind::Decision, exit}, inside, test); });
  };
  const auto left_by = [&](llvm::function_ref<bool(const Instruction&)> test) {
    return exits_depend_on(
        [&](Node node) { return node.first == Kind::Run && test(*static_cast<const Instruction*>(node.second)); });
  };
  const auto polls = [&](const Instruction& one) {
    return std::ranges::any_of(memory_.accesses(one),
                               [&](const Access& access) { return memory_.shared(access.place.object); });
  };
  const auto polls_atomically = [&](const Instruction& one) {
    return is(one, Intrinsic::Sync) || ((one.isAtomic() || one.isVolatile()) && polls(one));
  };
  const auto any_polls = [&](const auto* code) { return llvm::any_of(*code, polls_atomically); };
  const auto calls_poll = [&](const llvm::Function* callee) {
    return llvm::any_of(llvm::instructions(*callee), polls_atomically);
  };
  const auto may_poll = [&] { return llvm::any_of(loop.blocks(), any_polls) || llvm::any_of(called, calls_poll); };
  if (strict ? may_poll() && left_by(polls_atomically)
             : exits_depend_on([&](Node node) { return is_shared_input(node); }))
    return true;
  const auto varies = [&](const Instruction& one) {
    if (llvm::isa<llvm::PHINode>(one)) return one.getParent() == loop.getHeader();
    const bool elsewhere = one.getFunction() != function && !running_.contains(one.getFunction());
    return !elsewhere && (is_unknown_input({Kind::Run, &one}) ||
                          (one.mayWriteToMemory() && !llvm::isa<llvm::LoadInst, CallBase>(one)) ||
                          llvm::isa<llvm::MemIntrinsic>(one));
  };
  // No exit condition changes between rounds, so the loop ends in its first round or not at all.
  if (!left_by(varies)) return temporal_ || left_by(polls) || computed_from_shared(*loop.getHeader());
  // To a temporal property, retrying until a function of the user's says yes is a wait too.
  const auto answers = [](const Instruction& one) { return one.getMetadata(kAnswerMetadata) != nullptr; };
  const auto from_library = [&](const Instruction& one) {
    return (is(one, Intrinsic::Unknown) || is(one, Intrinsic::Forget)) && !answers(one);
  };
  return temporal_ && left_by(answers) && !left_by(from_library);
}

void Slice::add_waiting_loops(const llvm::Function& function) {
  const Loops loops(function);
  for (const llvm::Loop* loop : loops.all()) {
    llvm::SmallVector<BasicBlock*> exits;
    loop->getExitingBlocks(exits);
    llvm::erase_if(exits, [&](const BasicBlock* exit) { return !flow_.of(*exit) || flow_.of(*exit)->ways < 2; });
    if (exits.empty() || Loops::ending_counter(*loop)) continue;
    if (!may_not_end(*loop, exits)) {
      taken_to_end_.push_back(exits.front());
      continue;
    }
    for (const BasicBlock* exit : exits) mark({Kind::Decision, exit}, model::kScheduling);
    mark({Kind::Effects, &function}, model::kScheduling);
  }
}

}  // namespace riffle::extractor
