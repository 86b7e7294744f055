#include "extractor/prepare/long_loops.hpp"

#include <llvm/IR/PatternMatch.h>

#include "extractor/analysis/loops.hpp"

namespace riffle::extractor {
namespace {

using namespace llvm::PatternMatch;

const model::Wider kLongLoop{
    "Loops", "A loop of {limit} rounds or more, whose counter decides nothing else, may also stop sooner.", 1'000'000};
// What happens in these is no guess.
constexpr std::int64_t kExactRounds = 4;

void widen(Program& program, const llvm::Loop& loop) {
  llvm::BasicBlock* before = loop.getLoopPredecessor();
  auto* counter = llvm::dyn_cast<llvm::PHINode>(&loop.getHeader()->front());
  if (!before || !loop.getLoopLatch() || !counter || !llvm::hasSingleElement(loop.getHeader()->phis()) ||
      counter != Loops::ending_counter(loop) || !counter->hasNUses(2))
    return;
  const llvm::APInt* start = nullptr;
  const llvm::APInt* stride = nullptr;
  const llvm::APInt* bound = nullptr;
  const auto test = llvm::find_if(counter->users(), llvm::IsaPred<llvm::ICmpInst>);
  if (test == counter->user_end() || !match(test->getOperand(1), m_APInt(bound)) || bound->getBitWidth() > 64 ||
      !match(counter->getIncomingValueForBlock(before), m_APInt(start)) ||
      !match(counter->getIncomingValueForBlock(loop.getLoopLatch()),
             m_OneUse(m_Add(m_Specific(counter), m_APInt(stride)))) ||
      start->isNegative() || bound->isNegative() ||
      (bound->getSExtValue() - start->getSExtValue()) / stride->getSExtValue() < kLongLoop.limit)
    return;
  const auto [low, high] =
      std::minmax({start->getSExtValue() + kExactRounds * stride->getSExtValue(), bound->getSExtValue()});
  Builder builder(program, before->getTerminator());
  test->setOperand(1, builder.unknown(counter->getType(), {.name = "the loop's bound",
                                                           .domain = model::Domain::between(low, high),
                                                           .doubt = kLongLoop.sentence()}));
}

}  // namespace

void widen_long_loops(Program& program, llvm::Function& function) {
  const Loops loops(function);
  for (const llvm::Loop* loop : loops.all()) widen(program, *loop);
}

}  // namespace riffle::extractor
