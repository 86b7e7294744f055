#include "extractor/analysis/gaps.hpp"

#include <fmt/core.h>
#include <llvm/IR/InstIterator.h>

#include <algorithm>

namespace riffle::extractor {

using model::Criteria;
using model::Reason;

namespace {

constexpr const char* kWayOut =
    "Add the source that defines it, or say what it does with riffle::ignore, riffle::returns or a definition in the "
    "spec file.";

class GapFinder {
 public:
  GapFinder(Program& program, const PointsTo& points_to, const Flow& flow, const Memory& memory,
            const Relevance& relevance)
      : program_(program), points_to_(points_to), flow_(flow), memory_(memory), relevance_(relevance) {
    for (int cell = 0; cell < std::ssize(program.spec.cells); ++cell)
      influences_.push_back(influence_of(cell, points_to, memory, relevance));
    for (AbstractObjectId object = 0; object < points_to.objects(); ++object) {
      const llvm::Value* origin = points_to.origin(object);
      const auto global = origin && llvm::isa<llvm::GlobalVariable>(origin)
                              ? program.catalog.globals.find(origin->getName().str())
                              : program.catalog.globals.end();
      if (global == program.catalog.globals.end() || !global->second.external) continue;
      for (const model::CellSite& site : memory.cells(object)) {
        if (site.offset >= 0) external_.insert(site.cell);
      }
    }
  }

  std::vector<model::Gap> at(const llvm::CallBase& call) {
    gaps_.clear();
    const Primitive* primitive = primitive_of(call);
    if (!primitive) {
      for (const llvm::Value* argument : points_to_.calls_outside(call) ? llvm::SmallVector<llvm::Value*>(call.args())
                                                                        : llvm::SmallVector<llvm::Value*>()) {
        hand("the function called through this pointer", *argument, 1, false);
      }
      // A library's virtual functions are found through its objects; any other pointer may be the user's.
      if (points_to_.calls_outside(call) && !is_virtual(call)) globals("the function called through this pointer");
    } else if (primitive->kind == Intrinsic::Outside) {
      globals(name_of(call));
      program_.assumptions.insert(
          fmt::format("{} has no body here: it returns, touches no tracked state that it is not handed, and throws "
                      "only inside a try.",
                      name_of(call)));
    } else if (primitive->kind == Intrinsic::Hand) {
      hand(name_of(call), *call.getArgOperand(2), constant_size(*call.getArgOperand(3)),
           constant_argument(call, 1) == 0);
    } else if (primitive->kind == Intrinsic::Probe) {
      probe(call);
    }
    return gaps_;
  }

 private:
  static bool is_virtual(const llvm::CallBase& call) {
    const auto* entry = llvm::dyn_cast<llvm::LoadInst>(call.getCalledOperand());
    const llvm::Value* table = entry ? entry->getPointerOperand()->stripInBoundsConstantOffsets() : nullptr;
    return table && table->getName().starts_with("vtable");
  }

  const std::string& name_of(const llvm::CallBase& call) const {
    return program_.outside[constant_argument(call, 0)].name;
  }

  void globals(const std::string& callee) {
    for (const int cell : external_) {
      gaps_.push_back(
          {Reason::UnknownCall,
           {},
           fmt::format(
               "{} has no body here, and could write the global {}. {} Making the global static also settles it.",
               callee, program_.spec.cells[cell].name, kWayOut),
           influences_[cell]});
    }
  }

  void hand(const std::string& callee, const llvm::Value& pointer, std::int64_t size, bool alone) {
    std::set<int> handed;
    for (const Place& place : points_to_.places(pointer)) {
      for (const int cell : memory_.cells_in(place, size != 0 ? size : place.open_size())) handed.insert(cell);
    }
    for (const int cell : handed) {
      gaps_.push_back({alone ? Reason::CellEscapes : Reason::UnknownCall,
                       {},
                       fmt::format("{} has no body here, and is handed {}{}, so it could write it. {}", callee,
                                   alone ? "" : "the object that holds ", program_.spec.cells[cell].name, kWayOut),
                       influences_[cell]});
    }
  }

  void probe(const llvm::CallBase& call) {
    const llvm::ArrayRef<llvm::Function*> callbacks = points_to_.callees(call);
    Criteria criteria = 0;
    const Relevance::Functions called =
        flow_.closure(std::vector<const llvm::Function*>(callbacks.begin(), callbacks.end()));
    for (const llvm::Function* function : called) {
      for (const llvm::Instruction& instruction : llvm::instructions(*function)) {
        if (!flow_.runs(instruction)) continue;
        if (is(instruction, Intrinsic::Sync) || is(instruction, Intrinsic::Spawn) || is(instruction, Intrinsic::Await))
          criteria |= model::kScheduling;
        for (const Access& access : memory_.accesses(instruction)) {
          const auto* made = llvm::dyn_cast_or_null<llvm::Instruction>(points_to_.origin(access.place.object));
          if (made && called.contains(made->getFunction()) && !memory_.shared(access.place.object)) continue;
          if (access.writes) criteria |= relevance_.readers_of(access.place, access.size);
          for (const int cell : memory_.cells_in(access.place, access.size))
            criteria |= access.writes ? influences_[cell] : model::kAssertions;
        }
      }
    }
    if ((criteria & ~model::kKept) == 0) return;
    gaps_.push_back({Reason::UnknownCall,
                     {},
                     fmt::format("{} has no body here, and is handed a callable that touches tracked state. {}",
                                 name_of(call), kWayOut),
                     criteria});
  }

  Program& program_;
  const PointsTo& points_to_;
  const Flow& flow_;
  const Memory& memory_;
  const Relevance& relevance_;
  std::vector<Criteria> influences_;
  std::set<int> external_;
  std::vector<model::Gap> gaps_;
};

}  // namespace

Criteria influence_of(int cell, const PointsTo& points_to, const Memory& memory, const Relevance& relevance) {
  Criteria criteria = model::cell_criterion(cell);
  for (AbstractObjectId object = 0; object < points_to.objects(); ++object) {
    for (const model::CellSite& site : memory.cells(object)) {
      if (site.cell != cell || site.offset < 0) continue;
      criteria |= relevance.readers_of({object, {site.offset}}, memory.size_of(cell));
      if (site.presence) criteria |= relevance.readers_of({object, {*site.presence}}, 1);
    }
  }
  return criteria;
}

CallGaps find_call_gaps(Program& program, const PointsTo& points_to, const Flow& flow, const Memory& memory,
                        const Relevance::Functions& running, Relevance& relevance) {
  // Keeping a call can make more state tracked, which more calls may then touch.
  for (CallGaps known;;) {
    GapFinder finder(program, points_to, flow, memory, relevance);
    CallGaps found;
    for (const llvm::Function* function : running) {
      for (const llvm::Instruction& instruction : llvm::instructions(*function)) {
        const auto* call = llvm::dyn_cast<llvm::CallBase>(&instruction);
        if (std::vector<model::Gap> gaps = call && flow.runs(*call) ? finder.at(*call) : std::vector<model::Gap>();
            !gaps.empty())
          found[call] = std::move(gaps);
      }
    }
    if (found == known) return found;
    for (const auto& [call, gaps] : found) {
      for (const model::Gap& gap : gaps) relevance.require(*call, gap.criteria);
    }
    known = std::move(found);
  }
}

}  // namespace riffle::extractor
