#include "extractor/analysis/late_uses.hpp"

#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/InstIterator.h>

#include <algorithm>

#include "extractor/analysis/loops.hpp"
#include "extractor/virtual_deletes.hpp"

namespace riffle::extractor {
namespace {

using llvm::CallBase;
using llvm::Instruction;
using llvm::Value;
using Instructions = llvm::SetVector<const Instruction*>;

/// How the code names a pointer: a value, and the offsets at which pointers are then loaded.
struct AccessPath {
  const Value* root = nullptr;
  std::vector<std::int64_t> offsets;

  bool operator==(const AccessPath&) const = default;
};

const Value* base_of(const Value* pointer) {
  while (const auto* address = llvm::dyn_cast<llvm::GEPOperator>(pointer)) pointer = address->getPointerOperand();
  return pointer;
}

AccessPath path_of(const Value& pointer, const llvm::DataLayout& layout) {
  AccessPath path{base_of(&pointer)};
  while (const auto* load = llvm::dyn_cast<llvm::LoadInst>(path.root)) {
    llvm::APInt offset(64, 0);
    path.root = load->getPointerOperand()->stripAndAccumulateConstantOffsets(layout, offset, /*AllowNonInbounds=*/true);
    path.offsets.push_back(offset.getSExtValue());
  }
  return path;
}

/// Whether the program asks for it, and it is no container's or shared owner's own business.
bool is_explicit(const Program& program, const Instruction& free) {
  const llvm::DILocation* place = free.getDebugLoc().get();
  if (!place || program.is_users(free) || place->getFilename().ends_with("/unique_ptr.h")) return true;
  for (; place; place = place->getInlinedAt()) {
    if (place->getScope()->getSubprogram()->getName() == "__riffle_model_realloc") return true;
  }
  return false;
}

/// What the code does with the blocks of one abstract object. Each set has the calls that lead to its members too.
struct Block {
  AbstractObjectId object = 0;
  Instructions making;
  Instructions uses;
  Instructions forgetting;  // they write where a pointer to it may be
  bool is_single = false;   // no loop makes several
};

class Finder {
 public:
  Finder(const Program& program, const PointsTo& points_to, const Flow& flow, UsedPointers used_pointers)
      : program_(program), points_to_(points_to), flow_(flow), used_pointers_(used_pointers) {}

  void add_write(const Instruction& write, const Access& access) {
    if (access.size < kPointerSize) return;
    for (const Place& held : points_to_.stored_in(access.place, access.size)) forgetting_[held.object].insert(&write);
  }

  /// `uses` are all those of one abstract object, its frees included.
  void find(AbstractObjectId object, const Instructions& uses, Instructions& found) {
    const std::set<Place> counters = counters_in(object, uses);
    Instructions frees;
    for (const Instruction* use : uses) {
      if (is_free(*use) && is_explicit(program_, *use) && !is_decided_by(counters, *use)) frees.insert(use);
    }
    if (frees.empty()) return;
    const auto any = [](const CallBase&) { return true; };
    Instructions allocation;
    allocation.insert(llvm::cast<Instruction>(points_to_.origin(object)));
    Block block{object, with_calls(allocation, any), with_calls(uses, any), with_calls(forgetting_[object], any)};
    block.is_single = std::ranges::none_of(block.making, [&](const Instruction* one) { return is_in_loop(*one); });
    // A library calls indirectly to release what a count or a callable owns.
    const auto is_asked_for = [&](const CallBase& call) {
      return (!call.isIndirectCall() || program_.is_users(call) || call.hasMetadata(kDeletesMetadata)) &&
             !is_decided_by(counters, call);
    };
    Instructions late;
    for (const Instruction* free : with_calls(frees, is_asked_for)) {
      for (const Instruction* use : uses_after(block, *free, [](const Instruction&) { return false; })) {
        if (is_late(block, *free, *use)) late.insert(use);
      }
    }
    if (late.empty()) return;
    add_callees(block, late);
    for (const Instruction* use : uses) {
      if (is_free(*use) || late.contains(use)) found.insert(use);
    }
  }

 private:
  static constexpr std::int64_t kPointerSize = 8;

  /// Adds the calls that lead to them.
  Instructions with_calls(Instructions all, llvm::function_ref<bool(const CallBase&)> counts) const {
    llvm::DenseSet<const llvm::Function*> seen;
    for (std::size_t index = 0; index < all.size(); ++index) {
      const llvm::Function* function = all[index]->getFunction();
      if (!seen.insert(function).second) continue;
      for (const CallBase* call : flow_.callers(*function)) {
        if (!primitive_of(*call) && counts(*call)) all.insert(call);
      }
    }
    return all;
  }

  /// Adds the uses that the calls among them lead to.
  void add_callees(const Block& block, Instructions& late) const {
    llvm::DenseSet<const llvm::Function*> seen;
    for (std::size_t index = 0; index < late.size(); ++index) {
      const auto* call = llvm::dyn_cast<CallBase>(late[index]);
      for (const llvm::Function* callee : call ? points_to_.callees(*call) : llvm::ArrayRef<llvm::Function*>()) {
        if (!seen.insert(callee).second) continue;
        for (const Instruction& instruction : llvm::instructions(*callee)) {
          if (block.uses.contains(&instruction)) late.insert(&instruction);
        }
      }
    }
  }

  /// The fields of the block that are counted up or down.
  std::set<Place> counters_in(AbstractObjectId object, const Instructions& uses) const {
    std::set<Place> counters;
    for (const Instruction* use : uses) {
      const bool counts = llvm::isa<llvm::AtomicRMWInst>(use) ||
                          (llvm::isa<llvm::StoreInst>(use) && llvm::isa<llvm::BinaryOperator>(use->getOperand(0)));
      for (const Place& place :
           counts&& written_through(*use) ? points_to_.places(*written_through(*use)) : std::vector<Place>()) {
        if (place.object == object) counters.insert(place);
      }
    }
    return counters;
  }

  /// As a reference count decides a free. To use the block after one release is then the rule.
  bool is_decided_by(const std::set<Place>& counters, const Instruction& free) const {
    if (counters.empty()) return false;
    llvm::SetVector<const llvm::BasicBlock*> above;
    above.insert(free.getParent());
    Instructions inputs;
    for (std::size_t index = 0; index < above.size(); ++index) {
      for (const llvm::BasicBlock* controller : flow_.of(*above[index])->controllers) {
        above.insert(controller);
        inputs.insert(controller->getTerminator());
      }
    }
    for (std::size_t index = 0; index < inputs.size(); ++index) {
      const Instruction& input = *inputs[index];
      const auto is_counter = [&](const Place& place) { return counters.contains(place); };
      if (llvm::isa<llvm::LoadInst, llvm::AtomicRMWInst>(input) &&
          std::ranges::any_of(points_to_.places(*input.getOperand(0)), is_counter))
        return true;
      for (const Value* operand : input.operand_values()) {
        if (const auto* earlier = llvm::dyn_cast<Instruction>(operand)) inputs.insert(earlier);
      }
    }
    return false;
  }

  bool is_in_loop(const Instruction& instruction) {
    const llvm::Function& function = *instruction.getFunction();
    return loops_.try_emplace(&function, function).first->second.in_loop(*instruction.getParent());
  }

  bool leads_only_to(const Value& pointer, AbstractObjectId object) const {
    std::vector<Place> places = points_to_.places(pointer);
    std::erase_if(places,
                  [&](const Place& one) { return one.object == PointsTo::kForeign || points_to_.is_loan(one.object); });
    return !places.empty() && std::ranges::count(places, object, &Place::object) == std::ssize(places);
  }

  /// Those to the block that a use goes through, or that a call is given.
  llvm::SmallVector<const Value*, 2> pointers_at(const Block& block, const Instruction& instruction) const {
    llvm::SmallVector<const Value*, 2> pointers = used_pointers_(instruction);
    if (const auto* call = llvm::dyn_cast<CallBase>(&instruction); call && pointers.empty())
      pointers.append(call->arg_begin(), call->arg_end());
    llvm::erase_if(pointers, [&](const Value* pointer) {
      return !pointer->getType()->isPointerTy() ||
             std::ranges::count(points_to_.places(*pointer), block.object, &Place::object) == 0;
    });
    return pointers;
  }

  /// Within the free's function, on the ways that do not pass an instruction which `stops` them.
  Instructions uses_after(const Block& block, const Instruction& free,
                          llvm::function_ref<bool(const Instruction&)> stops) const {
    Instructions starts;
    const auto go_past = [&](const llvm::BasicBlock& passed) {
      for (const llvm::BasicBlock* next : flow_.of(passed)->successors) starts.insert(&next->front());
    };
    free.isTerminator() ? go_past(*free.getParent()) : static_cast<void>(starts.insert(free.getNextNode()));
    Instructions met;
    for (std::size_t index = 0; index < starts.size(); ++index) {
      const Instruction* at = starts[index];
      for (; at; at = at->getNextNode()) {
        if (block.uses.contains(at)) met.insert(at);
        if (stops(*at)) break;
      }
      if (!at) go_past(*starts[index]->getParent());
    }
    return met;
  }

  /// As `reset` does, which stores the new pointer before it frees the old one.
  static bool forgets_first(const Block& block, const Instruction& free, const Value& pointer) {
    const auto* load = llvm::dyn_cast<llvm::LoadInst>(base_of(&pointer));
    for (const Instruction* at = load; at && at != &free; at = at->getNextNode()) {
      if (block.forgetting.contains(at)) return true;
    }
    return false;
  }

  // The use must be sure to mean the block that was freed: by a pointer that was at hand before the free, or by one
  // that is loaded from where nothing has replaced it since.
  bool is_late(const Block& block, const Instruction& free, const Instruction& use) const {
    const llvm::DataLayout& layout = free.getDataLayout();
    const llvm::SmallVector<const Value*, 2> freed = pointers_at(block, free);
    const auto is_the_one = [&](const Value* pointer) { return leads_only_to(*pointer, block.object); };
    const bool frees_the_one = block.is_single && llvm::all_of(freed, is_the_one);
    const bool is_kept = !block.forgetting.contains(&free) &&
                         llvm::none_of(freed, [&](const Value* one) { return forgets_first(block, free, *one); });
    const auto is_reloaded = [&](const Value* root) {
      return is_kept && uses_after(block, free, [&](const Instruction& at) {
                          return &at == root || block.forgetting.contains(&at) || block.making.contains(&at);
                        }).contains(&use);
    };
    const llvm::SmallVector<const Value*, 2> used = pointers_at(block, use);
    if (used.empty()) return frees_the_one && !block.making.contains(&use) && is_reloaded(nullptr);
    return llvm::any_of(used, [&](const Value* pointer) {
      const AccessPath path = path_of(*pointer, layout);
      const bool same_path = llvm::any_of(freed, [&](const Value* one) { return path_of(*one, layout) == path; });
      if (!same_path && !(frees_the_one && is_the_one(pointer))) return false;
      const Value* base = base_of(pointer);
      return uses_after(block, free, [&](const Instruction& at) { return &at == base; }).contains(&use) ||
             (llvm::isa<llvm::LoadInst>(base) && is_reloaded(same_path ? path.root : nullptr));
    });
  }

  const Program& program_;
  const PointsTo& points_to_;
  const Flow& flow_;
  UsedPointers used_pointers_;
  std::map<AbstractObjectId, Instructions> forgetting_;
  std::map<const llvm::Function*, Loops> loops_;
};

}  // namespace

bool is_free(const Instruction& instruction) {
  const auto* event =
      is(instruction, Intrinsic::Life) ? llvm::dyn_cast<llvm::ConstantInt>(instruction.getOperand(2)) : nullptr;
  return event && static_cast<model::LifeEvent>(event->getZExtValue()) == model::LifeEvent::Free;
}

std::vector<const Instruction*> find_late_uses(const Program& program, const PointsTo& points_to, const Flow& flow,
                                               const Memory& memory, const Slice::Functions& running,
                                               UsedPointers used_pointers) {
  Finder finder(program, points_to, flow, used_pointers);
  std::map<AbstractObjectId, Instructions> uses;
  std::vector<const Instruction*> writes;
  for (const llvm::Function* function : running) {
    if (is_summarized(*function)) continue;
    for (const Instruction& instruction : llvm::instructions(*function)) {
      if (!flow.runs(instruction)) continue;
      if (instruction.mayWriteToMemory()) writes.push_back(&instruction);
      for (const Value* pointer : used_pointers(instruction)) {
        for (const Place& place : points_to.places(*pointer)) {
          const Value* origin = points_to.origin(place.object);
          if (origin && is(*origin, Intrinsic::Allocate) && !memory.shared(place.object))
            uses[place.object].insert(&instruction);
        }
      }
    }
  }
  const auto is_freed = [](const auto& object) {
    return llvm::any_of(object.second, [](const Instruction* use) { return is_free(*use); });
  };
  if (std::ranges::none_of(uses, is_freed)) return {};
  for (const Instruction* write : writes) {
    for (const Access& access : memory.accesses(*write)) {
      if (access.writes) finder.add_write(*write, access);
    }
  }
  Instructions found;
  for (const auto& [object, own] : uses) finder.find(object, own, found);
  return {found.begin(), found.end()};
}

}  // namespace riffle::extractor
