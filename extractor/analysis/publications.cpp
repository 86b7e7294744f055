#include "extractor/analysis/publications.hpp"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

#include <algorithm>

namespace riffle::extractor {
namespace {

using model::Criteria;
using Cells = std::map<AbstractObjectId, Criteria>;

Criteria cells_behind(const std::vector<Place>& targets, const Cells& cells) {
  Criteria all = 0;
  for (const Place& target : targets) {
    if (const auto found = cells.find(target.object); found != cells.end()) all |= found->second;
  }
  return all;
}

/// For each object that handlers make, the cells in it and in the others that it leads to.
Cells find_new_cells(const PointsTo& points_to, const Memory& memory, const Slice::Functions& running) {
  Cells cells;
  std::vector<AbstractObjectId> made;
  for (AbstractObjectId object = 1; object < points_to.objects(); ++object) {
    const auto* origin = llvm::dyn_cast_or_null<llvm::Instruction>(points_to.origin(object));
    if (!origin || !running.contains(origin->getFunction()) || !memory.shared(object) || memory.is_preexisting(object))
      continue;
    made.push_back(object);
    for (const model::CellSite& site : memory.cells(object)) {
      if (site.offset >= 0) cells[object] |= model::cell_criterion(site.cell);
    }
  }
  for (bool changed = !cells.empty(); std::exchange(changed, false);) {
    for (const AbstractObjectId object : made) {
      const Place whole = Place::anywhere_in(object);
      const Criteria behind = cells_behind(points_to.stored_in(whole, whole.open_size()), cells);
      if (behind == 0 || (behind & ~cells[object]) == 0) continue;
      cells[object] |= behind;
      changed = true;
    }
  }
  return cells;
}

/// Where the pointers that it writes may lead.
std::vector<Place> written_by(const llvm::Instruction& write, const PointsTo& points_to) {
  if (const auto* copy = llvm::dyn_cast<llvm::MemTransferInst>(&write)) {
    std::vector<Place> targets;
    const std::int64_t size = constant_size(*copy->getLength());
    for (const Place& source : points_to.places(*copy->getRawSource()))
      llvm::append_range(targets, points_to.stored_in(source, size != 0 ? size : source.open_size()));
    return targets;
  }
  if (llvm::isa<llvm::MemSetInst>(write)) return {};
  const llvm::Value& value = *write.getOperand(llvm::isa<llvm::StoreInst>(write) ? 0 : write.getNumOperands() - 1);
  return points_to.places(value);
}

}  // namespace

std::vector<Publication> find_publications(const PointsTo& points_to, const Flow& flow, const Memory& memory,
                                           const Slice::Functions& running) {
  std::vector<Publication> found;
  const Cells cells = find_new_cells(points_to, memory, running);
  if (cells.empty()) return found;
  const auto is_shared = [&](const Place& place) { return memory.shared(place.object); };
  for (const llvm::Function* function : running) {
    for (const llvm::Instruction& instruction : llvm::instructions(*function)) {
      const llvm::Value* target = flow.runs(instruction) ? written_through(instruction) : nullptr;
      if (!target || std::ranges::none_of(points_to.places(*target), is_shared)) continue;
      if (const Criteria behind = cells_behind(written_by(instruction, points_to), cells))
        found.push_back({&instruction, behind});
    }
  }
  return found;
}

}  // namespace riffle::extractor
