#include "extractor/analysis/setup_threads.hpp"

#include <llvm/IR/InstIterator.h>

#include <algorithm>

#include "extractor/analysis/callees.hpp"

namespace riffle::extractor {
namespace {

using Functions = Slice::Functions;

bool spawns(const llvm::Function* function) {
  return std::ranges::any_of(llvm::instructions(*function),
                             [](const llvm::Instruction& one) { return is(one, Intrinsic::Spawn); });
}

}  // namespace

std::vector<const llvm::Function*> starters_of_threads(llvm::ArrayRef<llvm::Function*> steps,
                                                       const PointsTo& points_to) {
  std::vector<const llvm::Function*> starters;
  if (std::ranges::none_of(points_to.functions(), spawns)) return starters;
  // Generated code has no lines.
  const auto generated = [](const llvm::Function& function) { return !function.getSubprogram(); };
  for (const llvm::Function* called : callees_of(steps, points_to, generated)) {
    if (generated(*called) ? spawns(called) : std::ranges::any_of(callees_of(called, points_to), spawns))
      starters.push_back(called);
  }
  return starters;
}

void require_for_setup_threads(const PointsTo& points_to, const Flow& flow,
                               llvm::ArrayRef<const llvm::Function*> starters, Slice& slice) {
  const Functions started = flow.closure(starters);
  for (const llvm::Function* function : starters.empty() ? llvm::ArrayRef<llvm::Function*>() : points_to.functions()) {
    for (const llvm::Instruction& instruction : llvm::instructions(*function)) {
      const Primitive* primitive = flow.runs(instruction) ? primitive_of(instruction) : nullptr;
      if (primitive && (primitive->opcode == model::Opcode::Alone ||
                        (primitive->opcode == model::Opcode::Retire && started.contains(function))))
        slice.require(instruction, model::kKept);
    }
  }
}

void add_constructors(model::Model& model) {
  model.constructors = static_cast<int>(model.handlers.size());
  for (spec::Handler& handler : model.spec.handlers) handler.after.push_back(*model.constructors);
  model.spec.handlers.push_back({.function = "set-up", .at = model.spec.at, .instances = 1});
  model.handlers.push_back(model.setup);
}

}  // namespace riffle::extractor
