#include "extractor/analysis/loops.hpp"

#include <llvm/ADT/SCCIterator.h>
#include <llvm/ADT/ScopeExit.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/PatternMatch.h>

#include <algorithm>
#include <map>
#include <optional>
#include <set>

#include "extractor/library/layouts.hpp"

namespace riffle::extractor {
namespace {

// A loop that ends within this many steps of its counter needs no widening.
constexpr std::uint64_t kShortSpan = 32;

/// `x` for `x + c`, `x - c` or `&x[c]` with a constant `c`; else null.
const llvm::Value* before_step(const llvm::Value* value) {
  const auto* step = llvm::dyn_cast<llvm::Instruction>(value);
  const bool steps = step &&
                     (step->getOpcode() == llvm::Instruction::Add || step->getOpcode() == llvm::Instruction::Sub ||
                      llvm::isa<llvm::GetElementPtrInst>(step)) &&
                     step->getNumOperands() == 2 && llvm::isa<llvm::ConstantInt>(step->getOperand(1));
  return steps ? step->getOperand(0) : nullptr;
}

const llvm::Value* before_casts(const llvm::Value* value) {
  while (const auto* cast = llvm::dyn_cast<llvm::CastInst>(value)) value = cast->getOperand(0);
  return value;
}

const llvm::PHINode* counter_in(const llvm::ICmpInst& comparison, const llvm::Loop& loop) {
  for (const llvm::Value* side : comparison.operand_values()) {
    side = before_casts(side);
    const auto* counter = llvm::dyn_cast<llvm::PHINode>(before_step(side) ? before_step(side) : side);
    if (!counter || counter->getParent() != loop.getHeader()) continue;
    const auto stepped = [&](const llvm::BasicBlock* from) {
      return !loop.contains(from) || before_step(counter->getIncomingValueForBlock(from)) == counter;
    };
    if (std::ranges::all_of(counter->blocks(), stepped)) return counter;
  }
  return nullptr;
}

/// The result that the comparison must have once the counter has gone far enough; empty if there is no such result.
std::optional<bool> final_outcome(const llvm::ICmpInst& comparison, const llvm::PHINode& counter,
                                  const llvm::Loop& loop) {
  std::set<std::int64_t> strides;
  for (const llvm::BasicBlock* from : counter.blocks()) {
    if (!loop.contains(from)) continue;
    const auto* step = llvm::cast<llvm::Instruction>(counter.getIncomingValueForBlock(from));
    const std::int64_t amount =
        llvm::cast<llvm::ConstantInt>(step->getOperand(1))->getValue().trySExtValue().value_or(0);
    strides.insert(step->getOpcode() == llvm::Instruction::Sub ? -amount : amount);
  }
  const std::int64_t stride = *strides.begin();
  const llvm::Value* left = before_casts(comparison.getOperand(0));
  const bool on_left = left == &counter || before_step(left) == &counter;
  const llvm::Value* bound = before_casts(comparison.getOperand(on_left ? 1 : 0));
  const unsigned width = counter.getType()->getScalarSizeInBits();
  const bool wraps =
      width != 0 && width < 32 && !llvm::isa<llvm::Constant>(bound) && bound->getType()->getScalarSizeInBits() > width;
  if (strides.size() != 1 || stride == 0 || wraps) return std::nullopt;
  const llvm::CmpInst::Predicate predicate = on_left ? comparison.getPredicate() : comparison.getSwappedPredicate();
  if (!comparison.isEquality())
    return (llvm::ICmpInst::isGT(predicate) || llvm::ICmpInst::isGE(predicate)) == (stride > 0);
  const bool may_step_over = width != 0 && stride != 1 && stride != -1;
  return may_step_over ? std::nullopt : std::optional(predicate == llvm::CmpInst::ICMP_EQ);
}

/// Whether another round can follow when the comparison has that outcome. `&&` and the end of a scope pass their
/// decision on in a phi, so each such one is carried along until it is used.
bool goes_round(const llvm::Loop& loop, const llvm::ICmpInst& comparison, bool outcome) {
  using Decisions = std::map<const llvm::Value*, const llvm::ConstantInt*>;
  using Point = std::pair<const llvm::BasicBlock*, Decisions>;
  std::set<Point> seen;
  for (std::vector<Point> open{{loop.getHeader(), {}}}; !open.empty();) {
    const Point point = open.back();
    open.pop_back();
    const auto known = [&](const llvm::Value* value) -> const llvm::ConstantInt* {
      using namespace llvm::PatternMatch;
      if (match(value, m_Not(m_Specific(&comparison))))
        return llvm::ConstantInt::getBool(comparison.getContext(), !outcome);
      if (value == &comparison) return llvm::ConstantInt::getBool(comparison.getContext(), outcome);
      return point.second.contains(value) ? point.second.at(value) : llvm::dyn_cast<llvm::ConstantInt>(value);
    };
    const llvm::BasicBlock* block = point.first;
    const llvm::Instruction* end = block->getTerminator();
    const bool branches = llvm::isa<llvm::BranchInst, llvm::SwitchInst>(end);
    const llvm::ConstantInt* decided = branches ? known(end->getOperand(0)) : nullptr;
    const auto* choice = llvm::dyn_cast<llvm::SwitchInst>(end);
    const llvm::BasicBlock* only = !decided ? nullptr
                                   : choice ? choice->findCaseValue(decided)->getCaseSuccessor()
                                            : end->getSuccessor(decided->isZero() ? 1 : 0);
    for (const llvm::BasicBlock* next : llvm::successors(block)) {
      if ((only && next != only) || !loop.contains(next)) continue;
      if (next == loop.getHeader()) return true;
      Point after{next, point.second};
      if (branches) after.second.erase(end->getOperand(0));
      for (const llvm::PHINode& phi : next->phis()) {
        const auto decides = [](const llvm::User* user) { return llvm::cast<llvm::Instruction>(user)->isTerminator(); };
        const llvm::ConstantInt* passed = known(phi.getIncomingValueForBlock(block));
        after.second.erase(&phi);
        if (passed && std::ranges::any_of(phi.users(), decides)) after.second.emplace(&phi, passed);
      }
      if (seen.insert(after).second) open.push_back(after);
    }
  }
  return false;
}

/// If the loop ends by this comparison once a counter has gone far enough: that counter.
const llvm::PHINode* counter_ended_by(const llvm::Instruction& instruction, const llvm::Loop& loop) {
  const auto* comparison = llvm::dyn_cast<llvm::ICmpInst>(&instruction);
  const llvm::PHINode* counter = comparison ? counter_in(*comparison, loop) : nullptr;
  const std::optional<bool> outcome = counter ? final_outcome(*comparison, *counter, loop) : std::nullopt;
  return outcome && !goes_round(loop, *comparison, *outcome) ? counter : nullptr;
}

/// How far a counter goes from a constant start to a constant end, if one does.
std::optional<std::uint64_t> constant_span(const llvm::Loop& loop) {
  for (const llvm::BasicBlock* block : loop.blocks()) {
    for (const llvm::Instruction& instruction : *block) {
      const auto* end = llvm::isa<llvm::ICmpInst>(instruction)
                            ? llvm::dyn_cast<llvm::ConstantInt>(instruction.getOperand(1))
                            : nullptr;
      const llvm::PHINode* counter = end && loop.getLoopPredecessor() ? counter_ended_by(instruction, loop) : nullptr;
      const auto* start =
          counter ? llvm::dyn_cast<llvm::ConstantInt>(counter->getIncomingValueForBlock(loop.getLoopPredecessor()))
                  : nullptr;
      if (start) return (end->getValue().sextOrTrunc(64) - start->getValue().sextOrTrunc(64)).abs().getZExtValue();
    }
  }
  return std::nullopt;
}

/// The signs of the steps from an accumulator to this value, with 0 for one that has none or may wrap. False unless
/// every way to the value is such steps.
bool add_signs(const llvm::Value& value, const llvm::PHINode& accumulator, std::set<int>& signs,
               llvm::SmallPtrSetImpl<const llvm::Value*>& on_the_way) {
  const auto* step = llvm::dyn_cast<llvm::Instruction>(&value);
  if (&value == &accumulator || on_the_way.contains(step)) return true;
  constexpr unsigned kMaxSteps = 8;
  if (!step || on_the_way.size() == kMaxSteps) return false;
  on_the_way.insert(step);
  const auto leaves = llvm::make_scope_exit([&] { on_the_way.erase(step); });
  const auto follows = [&](const llvm::Value* input) { return add_signs(*input, accumulator, signs, on_the_way); };
  using llvm::Instruction;
  switch (step->getOpcode()) {
    case Instruction::PHI: return std::ranges::all_of(step->operand_values(), follows);
    case Instruction::Add:
    case Instruction::Sub:
      if (const auto* amount = llvm::dyn_cast<llvm::ConstantInt>(step->getOperand(1));
          amount && step->hasNoSignedWrap()) {
        signs.insert(amount->isNegative() == (step->getOpcode() == Instruction::Sub) ? 1 : -1);
        return follows(step->getOperand(0));
      }
      [[fallthrough]];
    case Instruction::Mul:
    case Instruction::Shl:
    case Instruction::Xor:
    case Instruction::SExt:
    case Instruction::ZExt:
    case Instruction::Trunc:
    case Instruction::FAdd:
    case Instruction::FSub:
    case Instruction::FMul: signs.insert(0); return std::ranges::any_of(step->operand_values(), follows);
    default: return false;
  }
}

/// What one round adds to a counter.
struct Rise {
  std::uint64_t most = 0;
  bool wraps = false;  // where a signed sum would overflow
};

/// Empty unless the value is the counter plus constants that are not negative.
std::optional<Rise> rise_of(const llvm::Value& value, const llvm::PHINode& counter, int depth = 6) {
  if (&value == &counter) return Rise{};
  const auto* step = llvm::dyn_cast<llvm::Instruction>(&value);
  if (!step || depth == 0) return std::nullopt;
  if (llvm::isa<llvm::PHINode>(step)) {
    Rise any;
    for (const llvm::Value* way : step->operand_values()) {
      const std::optional<Rise> one = rise_of(*way, counter, depth - 1);
      if (!one) return std::nullopt;
      any = {std::max(any.most, one->most), any.wraps || one->wraps};
    }
    return any;
  }
  // A narrow counter is promoted for each sum.
  const bool resizes =
      llvm::isa<llvm::ZExtInst, llvm::SExtInst, llvm::TruncInst>(step) && counter.getType()->getScalarSizeInBits() < 32;
  const auto* amount = step->getOpcode() == llvm::Instruction::Add && before_step(step)
                           ? llvm::cast<llvm::ConstantInt>(step->getOperand(1))
                           : nullptr;
  if (!resizes && (!amount || amount->isNegative())) return std::nullopt;
  const std::optional<Rise> before = rise_of(*step->getOperand(0), counter, depth - 1);
  if (!before) return std::nullopt;
  return Rise{llvm::SaturatingAdd(before->most, amount ? amount->getLimitedValue() : 0),
              before->wraps || resizes || !step->hasNoSignedWrap()};
}

std::optional<Rise> rise_in(const llvm::Loop& loop, const llvm::PHINode& counter) {
  Rise any;
  for (const llvm::BasicBlock* from : counter.blocks()) {
    const std::optional<Rise> one =
        loop.contains(from) ? rise_of(*counter.getIncomingValueForBlock(from), counter) : Rise{};
    if (!one) return std::nullopt;
    any = {std::max(any.most, one->most), any.wraps || one->wraps};
  }
  return any;
}

/// Null unless it is a constant that is not negative.
const llvm::ConstantInt* start_of(const llvm::Loop& loop, const llvm::PHINode& counter) {
  const llvm::BasicBlock* before = loop.getLoopPredecessor();
  const auto* start = before ? llvm::dyn_cast<llvm::ConstantInt>(counter.getIncomingValueForBlock(before)) : nullptr;
  return start && !start->isNegative() ? start : nullptr;
}

std::optional<std::uint64_t> most_rounds(const llvm::Loop& loop) {
  const llvm::PHINode* counter = Loops::ending_counter(loop);
  if (!counter) return std::nullopt;
  if (counter->getType()->isPointerTy()) return layout::kMaxLength;
  const unsigned width = std::min(counter->getType()->getScalarSizeInBits(), 64U);
  const std::optional<Rise> rise = rise_in(loop, *counter);
  return llvm::maxUIntN(rise && !rise->wraps && start_of(loop, *counter) ? width - 1 : width);
}

std::optional<Loops::Tally> as_tally(const llvm::Loop& loop, const llvm::PHINode& phi) {
  const unsigned width = phi.getType()->getScalarSizeInBits();
  const std::optional<Rise> rise = phi.getType()->isIntegerTy() && width <= 64 ? rise_in(loop, phi) : std::nullopt;
  if (!rise) return std::nullopt;
  const std::uint64_t limit = llvm::maxUIntN(rise->wraps ? width : width - 1);
  const llvm::ConstantInt* start = start_of(loop, phi);
  if (const std::optional<std::uint64_t> rounds = start ? most_rounds(loop) : std::nullopt) {
    bool beyond_words = false;
    const std::uint64_t most = llvm::SaturatingMultiplyAdd(rise->most, *rounds, start->getZExtValue(), &beyond_words);
    if (!beyond_words && most <= limit) return Loops::Tally{&phi, most};
  }
  return rise->wraps ? Loops::Tally{&phi} : Loops::Tally{&phi, limit, true};
}

}  // namespace

Loops::Loops(const llvm::Function& function) {
  for (auto component = llvm::scc_begin(&function); !component.isAtEnd(); ++component) {
    if (component.hasCycle()) cyclic_.insert(component->begin(), component->end());
  }
  if (!cyclic_.empty()) info_.analyze(llvm::DominatorTree(const_cast<llvm::Function&>(function)));
}

const llvm::PHINode* Loops::counter_of(const llvm::ICmpInst& comparison) const {
  const llvm::Loop* loop = info_.getLoopFor(comparison.getParent());
  const llvm::PHINode* counter =
      loop && comparison.getOperand(0)->getType()->isIntegerTy() ? counter_in(comparison, *loop) : nullptr;
  const std::optional<std::uint64_t> span = counter ? constant_span(*loop) : std::nullopt;
  return span && *span <= kShortSpan ? nullptr : counter;
}

std::vector<Loops::Tally> Loops::tallies_of(const llvm::ICmpInst& comparison) const {
  const llvm::Loop* loop = headed_by(*comparison.getParent());
  const llvm::PHINode* counter = loop ? counter_in(comparison, *loop) : nullptr;
  std::vector<Tally> tallies;
  if (!counter || constant_span(*loop).value_or(kShortSpan + 1) <= kShortSpan) return tallies;
  for (const llvm::PHINode& phi : loop->getHeader()->phis()) {
    if (const std::optional<Tally> tally = &phi != counter ? as_tally(*loop, phi) : std::nullopt)
      tallies.push_back(*tally);
  }
  return tallies;
}

bool Loops::may_wrap(const llvm::PHINode& phi) const {
  const llvm::Loop* loop = headed_by(*phi.getParent());
  const llvm::PHINode* counter = loop ? ending_counter(*loop) : nullptr;
  const std::optional<Tally> tally = counter && counter != &phi ? as_tally(*loop, phi) : std::nullopt;
  return tally && !tally->most;
}

const llvm::PHINode* Loops::ending_counter(const llvm::Loop& loop) {
  for (const llvm::BasicBlock* block : loop.blocks()) {
    for (const llvm::Instruction& instruction : *block) {
      if (const llvm::PHINode* counter = counter_ended_by(instruction, loop)) return counter;
    }
  }
  return nullptr;
}

std::vector<Loops::Accumulator> Loops::accumulators(const llvm::Loop& loop) {
  std::vector<Accumulator> all;
  if (constant_span(loop)) return all;
  for (const llvm::PHINode& phi : loop.getHeader()->phis()) {
    std::set<int> signs;
    llvm::SmallPtrSet<const llvm::Value*, 8> on_the_way;
    const auto accumulates = [&](const llvm::BasicBlock* from) {
      return !loop.contains(from) || add_signs(*phi.getIncomingValueForBlock(from), phi, signs, on_the_way);
    };
    // A narrow one has few enough values to be followed exactly.
    const unsigned width = phi.getType()->getScalarSizeInBits();
    if ((width == 32 || width == 64) && std::ranges::all_of(phi.blocks(), accumulates) && !signs.empty())
      all.push_back({&phi, signs.size() == 1 ? *signs.begin() : 0});
  }
  return all;
}

std::vector<const llvm::ICmpInst*> Loops::exit_tests(const llvm::Loop& loop) const {
  std::vector<const llvm::ICmpInst*> tests;
  for (const llvm::Instruction* decider : deciders(loop)) {
    if (const auto* comparison = llvm::dyn_cast<llvm::ICmpInst>(decider)) tests.push_back(comparison);
  }
  return tests;
}

std::vector<const llvm::Instruction*> Loops::deciders(const llvm::Loop& loop) const {
  const llvm::PHINode* counter = ending_counter(loop);
  llvm::SetVector<const llvm::Instruction*> tests;
  llvm::SmallVector<llvm::BasicBlock*> exiting;
  loop.getExitingBlocks(exiting);
  llvm::SetVector<const llvm::Value*> deciding;
  const auto add_end_of = [&](const llvm::BasicBlock* block) {
    const llvm::Instruction* end = block->getTerminator();
    if (!llvm::isa<llvm::BranchInst, llvm::SwitchInst>(end) || !end->getOperand(0)->getType()->isIntegerTy()) return;
    deciding.insert(end->getOperand(0));
    if (!counter && !llvm::isa<llvm::CmpInst>(end->getOperand(0))) tests.insert(end);
  };
  std::ranges::for_each(exiting, add_end_of);
  for (std::size_t next = 0; next < deciding.size(); ++next) {
    const auto* step = llvm::dyn_cast<llvm::Instruction>(deciding[next]);
    if (!step || info_.getLoopFor(step->getParent()) != &loop) continue;
    if (const auto* comparison = llvm::dyn_cast<llvm::ICmpInst>(step)) {
      if (!counter || counter_in(*comparison, loop) == counter) tests.insert(comparison);
    } else if (llvm::isa<llvm::FCmpInst>(step)) {
      if (!counter) tests.insert(step);
    } else if (llvm::isa<llvm::PHINode, llvm::BinaryOperator, llvm::CastInst, llvm::SelectInst>(step)) {
      if (!counter && !llvm::isa<llvm::PHINode>(step)) tests.insert(step);
      deciding.insert(step->value_op_begin(), step->value_op_end());
      // `&&` and `||` decide by the way that they take to a phi.
      if (const auto* phi = llvm::dyn_cast<llvm::PHINode>(step)) std::ranges::for_each(phi->blocks(), add_end_of);
    }
  }
  return {tests.begin(), tests.end()};
}

}  // namespace riffle::extractor
