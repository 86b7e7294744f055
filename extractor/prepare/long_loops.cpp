#include "extractor/prepare/long_loops.hpp"

#include <llvm/IR/PatternMatch.h>

#include "extractor/analysis/loops.hpp"

namespace riffle::extractor {
namespace {

using namespace llvm::PatternMatch;

const model::Wider kLongLoop{
    "Loops", "A loop of {limit} rounds or more, whose counter decides nothing else, may stop after any number.",
    1'000'000};
// What happens in these is no guess.
constexpr std::int64_t kExactRounds = 3;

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
  auto& old_test = *llvm::cast<llvm::ICmpInst>(*test);
  const bool goes_on_if = llvm::ICmpInst::compare(*start, *bound, old_test.getPredicate());
  llvm::Type* type = counter->getType();
  Builder builder(program, before->getTerminator());
  const model::Domain counts =
      model::Domain::between(kExactRounds, model::Domain::of_width(static_cast<int>(bound->getBitWidth())).high());
  old_test.setOperand(
      1, builder.unknown(type, {.name = "the loop's rounds", .domain = counts, .doubt = kLongLoop.sentence()}));
  old_test.setPredicate(goes_on_if ? llvm::CmpInst::ICMP_SLT : llvm::CmpInst::ICMP_SGE);
  llvm::cast<llvm::User>(counter->getIncomingValueForBlock(loop.getLoopLatch()))
      ->setOperand(1, llvm::ConstantInt::get(type, 1));
  counter->setIncomingValueForBlock(before, llvm::ConstantInt::get(type, 0));
}

}  // namespace

void widen_long_loops(Program& program, llvm::Function& function) {
  const Loops loops(function);
  for (const llvm::Loop* loop : loops.all()) widen(program, *loop);
}

}  // namespace riffle::extractor
