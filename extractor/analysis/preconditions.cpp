// The part of Slice that tells a precondition from an assertion.
//
// `assert(count > 0)` on a handler's parameter says what callers must pass, and failing it is no fault of the handler.
// So if no shared state leads to an assertion, the runs in which a value from outside makes it fail are left out, and
// that is listed as an assumption. The condition is taken apart at `&&`, `||` and `?:`, so that only its unknown parts
// are assumed: `assert(open && count > 0)` still fails where `open` is false.
#include <llvm/IR/DebugInfoMetadata.h>

#include <algorithm>

#include "extractor/analysis/loops.hpp"
#include "extractor/analysis/slice.hpp"
#include "extractor/prepare/marks.hpp"

namespace riffle::extractor {
namespace {

using llvm::BasicBlock;
using llvm::Instruction;
using llvm::Value;
using Edge = Precondition::Edge;

/// The branches that an assert's condition is made of, those of the functions inlined into it included.
class Condition {
 public:
  Condition(const Instruction& assertion, const Flow& flow) : assertion_(assertion), flow_(flow) {
    llvm::SetVector<const BasicBlock*> open;
    open.insert(assertion.getParent());
    for (std::size_t index = 0; index < open.size(); ++index) {
      const BasicBlock* block = open[index];
      const auto* branch = llvm::dyn_cast<llvm::BranchInst>(block->getTerminator());
      if (branch && branch->isConditional()) {
        tests_.insert(block);
        add_phis(*branch->getCondition(), open);
      }
      for (const BasicBlock* controller : flow.of(*block)->controllers) {
        if (own(*controller->getTerminator())) open.insert(controller);
      }
    }
  }

  llvm::ArrayRef<const BasicBlock*> tests() const { return tests_.getArrayRef(); }
  /// Where `&&`, `||` and `?:` gather their results.
  llvm::ArrayRef<const llvm::PHINode*> phis() const { return phis_.getArrayRef(); }
  bool gathered(const Value& value) const { return phis_.contains(llvm::dyn_cast<llvm::PHINode>(&value)); }

  /// Whether the assert may yet come out true after this edge.
  bool may_pass(const Edge& edge) const {
    std::set<Edge> seen;
    return may_pass(edge, {}, seen);
  }

 private:
  using Known = std::map<const Value*, const llvm::ConstantInt*>;

  // All of a macro's code has one location.
  bool own(const Instruction& instruction) const {
    for (const llvm::DILocation* place = instruction.getDebugLoc().get(); place; place = place->getInlinedAt()) {
      const llvm::DILocation* macro = assertion_.getDebugLoc().get();
      if (macro && place->getLine() == macro->getLine() && place->getColumn() == macro->getColumn() &&
          place->getFile() == macro->getFile())
        return true;
    }
    return false;
  }

  void add_phis(const Value& value, llvm::SetVector<const BasicBlock*>& open) {
    const auto* phi = llvm::dyn_cast<llvm::PHINode>(&value);
    const auto inside = [&](const BasicBlock* from) { return own(*from->getTerminator()); };
    if (!phi || !std::ranges::any_of(phi->blocks(), inside) || !phis_.insert(phi)) return;
    for (const BasicBlock* from : phi->blocks()) {
      if (!flow_.of(*from)) continue;
      open.insert(from);
      add_phis(*phi->getIncomingValueForBlock(from), open);
    }
  }

  bool may_pass(const Edge& edge, Known known, std::set<Edge>& path) const {
    const auto [from, block] = edge;
    if (!flow_.of(*block) || flow_.of(*block)->dead_end) return false;
    const auto value_of = [&](const Value* value) {
      return known.contains(value) ? known.at(value) : llvm::dyn_cast<llvm::ConstantInt>(value);
    };
    bool gathers = false;
    for (const llvm::PHINode& phi : block->phis()) {
      known[&phi] = value_of(phi.getIncomingValueForBlock(from));
      gathers = gathers || gathered(phi);
    }
    const auto* branch = llvm::dyn_cast<llvm::BranchInst>(block->getTerminator());
    if (!branch || !(gathers || own(*branch)) || !path.insert(edge).second) return true;
    const llvm::ConstantInt* decided = branch->isConditional() ? value_of(branch->getCondition()) : nullptr;
    bool passes = false;
    for (unsigned way = 0; way < branch->getNumSuccessors() && !passes; ++way)
      passes =
          (!decided || decided->isZero() == (way == 1)) && may_pass({block, branch->getSuccessor(way)}, known, path);
    path.erase(edge);
    return passes;
  }

  const Instruction& assertion_;
  const Flow& flow_;
  llvm::SetVector<const BasicBlock*> tests_;
  llvm::SetVector<const llvm::PHINode*> phis_;
};

/// That a tally wraps around is its own code's fault, however many rounds a caller has asked for.
bool may_wrap(const Value& value, std::map<const llvm::Function*, Loops>& loops) {
  const auto* phi = llvm::dyn_cast<llvm::PHINode>(&value);
  return phi && loops.try_emplace(phi->getFunction(), *phi->getFunction()).first->second.may_wrap(*phi);
}

}  // namespace

// A failure is excused if, on its way, a part of the condition that is unknown could have gone otherwise and passed.
Precondition Slice::precondition(const Instruction& assertion) const {
  const auto everything = [](Node) { return true; };
  const auto leads_there = [&](Test test) {
    return finds({Kind::Run, &assertion}, everything, test) ||
           finds({Kind::Effects, assertion.getFunction()}, everything, test);
  };
  const auto shared = [&](Node node) {
    return is_shared_input(node) ||
           (node.first == Kind::Range && !memory_.cells_in(range_of(node).place, range_of(node).size).empty());
  };
  const auto computed = [&](Node node) {
    const auto* input = static_cast<const Instruction*>(node.second);
    return is_unknown_input(node) && (input->getMetadata(kComputedMetadata) || is(*input, Intrinsic::Guess));
  };
  const auto given = [&](Node node) {
    const auto* input = static_cast<const Instruction*>(node.second);
    // What is read through a pointer is given if that pointer is. Literals and known strings lie in such memory too.
    return is_unknown_input(node) && !llvm::isa<llvm::LoadInst>(input) && !computed(node) &&
           !input->getMetadata(kBlankMetadata) && !input->getMetadata(kDerivedMetadata);
  };
  // What a field held before its constructor ran counts only if nothing sets it.
  const auto unset = [&](Node node) {
    if (node.first != Kind::Range) return false;
    const std::vector<const Instruction*>& writes = writes_to(node);
    return !writes.empty() && std::ranges::all_of(writes, [](const Instruction* one) {
      return one->getMetadata(kUnseenMetadata) && !one->getMetadata(kComputedMetadata) &&
             !one->getMetadata(kDerivedMetadata);
    });
  };
  if (finds({Kind::Run, &assertion}, everything, shared, led_to_by_shared_) ||
      finds({Kind::Effects, assertion.getFunction()}, everything, shared, led_to_by_shared_))
    return {};
  const Condition condition(assertion, flow_);
  // A value is fed by the branches that select it, but not by the earlier parts of the condition.
  std::map<const llvm::Function*, Loops> loops;
  const auto feeds = [&](Node node) {
    if (node.first == Kind::Run) return !may_wrap(*static_cast<const Value*>(node.second), loops);
    if (node.first != Kind::Reached) return node.first != Kind::Effects;
    const BasicBlock* next = static_cast<const BasicBlock*>(node.second)->getSingleSuccessor();
    return next &&
           std::ranges::any_of(next->phis(), [&](const llvm::PHINode& phi) { return !condition.gathered(phi); });
  };
  // An unset field that is read only under a known condition, as an empty optional's value is, decides nothing.
  const auto always_feeds = [&](Node node) {
    const auto* value = node.first == Kind::Value ? static_cast<const Value*>(node.second) : nullptr;
    return feeds(node) && !(llvm::isa_and_nonnull<Instruction>(value) && value->hasOneUser() &&
                            llvm::isa<llvm::PHINode>(value->user_back()));
  };
  if (condition.tests().empty()) {
    // Its condition is known to be false. Unless that is how it was written, as `assert(false)` is, it has failed.
    if (assertion.getMetadata(kTestedMetadata)) return {};
    // A model's check is excused by the values that it tests, and not by those that led to the call.
    if (memory_.checks_memory() && primitive_of(assertion)->memory_error) {
      const auto tested = [&](Test input) {
        Answers answers;
        return tests(*assertion.getParent(), input, answers);
      };
      return {.whole = tested(given) || tested(unset), .guessed = tested(computed)};
    }
    return {.whole = leads_there(given) || leads_there(unset), .guessed = leads_there(computed)};
  }

  Precondition found;
  const auto from_outside = [&](const Value& part) {
    if (!llvm::isa<Instruction, llvm::Argument>(part) || condition.gathered(part)) return false;
    found.guessed = found.guessed || finds({Kind::Value, &part}, feeds, computed);
    return finds({Kind::Value, &part}, feeds, given) || finds({Kind::Value, &part}, always_feeds, unset);
  };
  for (const BasicBlock* test : condition.tests()) {
    const auto& branch = llvm::cast<llvm::BranchInst>(*test->getTerminator());
    const bool unknown = from_outside(*branch.getCondition());
    for (unsigned way = 0; way < 2; ++way) {
      const Edge taken{test, branch.getSuccessor(way)};
      const Edge other{test, branch.getSuccessor(1 - way)};
      if (unknown && condition.may_pass(other)) found.excusing.insert(taken);
      if (flow_.of(*other.second)->dead_end && !flow_.of(*taken.second)->dead_end) found.passing.insert(taken);
    }
  }
  for (const llvm::PHINode* phi : condition.phis()) {
    for (const BasicBlock* from : phi->blocks()) {
      if (flow_.of(*from) && from_outside(*phi->getIncomingValueForBlock(from)))
        found.excusing.emplace(from, phi->getParent());
    }
  }
  return found;
}

}  // namespace riffle::extractor
