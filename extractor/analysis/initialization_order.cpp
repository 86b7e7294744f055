#include "extractor/analysis/initialization_order.hpp"

#include <llvm/ADT/MapVector.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/InstIterator.h>

namespace riffle::extractor {
namespace {

const model::Narrower kLinkOrder{
    "Constructors and initializers", model::Reason::Unsupported,
    "{variable} is set by an initializer of one source and read by one of another, and the linker decides which runs "
    "first. Make it constinit, or a static inside a function."};

using Initializers = llvm::MapVector<const llvm::DICompileUnit*, std::vector<const llvm::Function*>>;

/// Those of one priority are in no order from source to source. An inline variable's comes before its uses.
std::map<std::uint64_t, Initializers> initializers_by_priority(const llvm::Module& module) {
  std::map<std::uint64_t, Initializers> found;
  const llvm::GlobalVariable* list = module.getNamedGlobal("llvm.global_ctors");
  if (!list) return found;
  for (const llvm::Value* entry : list->getInitializer()->operand_values()) {
    const auto* fields = llvm::cast<llvm::Constant>(entry);
    const auto* function = llvm::dyn_cast<llvm::Function>(fields->getAggregateElement(1));
    if (!function || !function->getSubprogram() || !fields->getAggregateElement(2)->isNullValue()) continue;
    const std::uint64_t priority = fields->getAggregateElement(0U)->getUniqueInteger().getZExtValue();
    found[priority][function->getSubprogram()->getUnit()].push_back(function);
  }
  return found;
}

struct Use {
  const llvm::DICompileUnit* source;
  Access access;
};

/// By the global. A static inside a function is made by whoever comes first, so it is left out.
std::map<std::string, std::vector<Use>> uses_of_globals(const Initializers& initializers, const PointsTo& points_to,
                                                        const Flow& flow, const Memory& memory) {
  std::map<std::string, std::vector<Use>> uses;
  for (const auto& [source, functions] : initializers) {
    for (const llvm::Function* function : flow.closure(functions)) {
      for (const llvm::Instruction& instruction : llvm::instructions(*function)) {
        for (const Access& access : flow.runs(instruction) ? memory.accesses(instruction) : std::vector<Access>()) {
          const auto* global = llvm::dyn_cast_or_null<llvm::GlobalVariable>(points_to.origin(access.place.object));
          if (global && !global->getName().starts_with("_ZZ"))
            uses[global->getName().str()].push_back({source, access});
        }
      }
    }
  }
  return uses;
}

// A source that also reads what it writes adds to it, as to a registry, and does not set it.
model::Criteria criteria_of_order(const std::vector<Use>& uses, const Slice& slice) {
  model::Criteria criteria = 0;
  for (const auto& [source, write] : uses) {
    if (!write.writes) continue;
    bool read_here = false;
    bool read_elsewhere = false;
    for (const Use& other : uses) {
      if (other.access.reads && overlap(write.place.offsets, write.size, other.access.place.offsets, other.access.size))
        (other.source == source ? read_here : read_elsewhere) = true;
    }
    if (read_elsewhere && !read_here) criteria |= slice.readers_of(write.place, write.size);
  }
  return criteria & ~model::kKept;
}

}  // namespace

std::vector<model::Gap> gaps_of_initialization_order(const Program& program, const PointsTo& points_to,
                                                     const Flow& flow, const Memory& memory, const Slice& slice) {
  std::vector<model::Gap> gaps;
  for (const auto& [priority, initializers] : initializers_by_priority(program.module)) {
    if (initializers.size() < 2) continue;
    for (const auto& [symbol, uses] : uses_of_globals(initializers, points_to, flow, memory)) {
      const auto global = program.catalog.globals.find(symbol);
      if (global == program.catalog.globals.end() || !global->second.user) continue;
      if (const model::Criteria criteria = criteria_of_order(uses, slice))
        gaps.push_back(kLinkOrder.gap_at(global->second.at, criteria, global->second.name));
    }
  }
  return gaps;
}

}  // namespace riffle::extractor
