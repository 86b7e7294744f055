#include "extractor/lower/outside_aliases.hpp"

#include <llvm/IR/InstIterator.h>

#include "extractor/lower/user_lines.hpp"
#include "extractor/prepare/marks.hpp"

namespace riffle::extractor {
namespace {

const model::Assumed kNoAlias{
    "Objects", "The {object} that is used here comes from outside, and no other pointer or name leads to it."};

/// Those that the instruction may write or hand over to be written, and those that it reads for some card.
std::vector<AbstractObjectId> objects_used(const Analysis& analysis, const llvm::Instruction& instruction) {
  std::vector<AbstractObjectId> objects;
  if (!analysis.flow.runs(instruction)) return objects;
  if (is(instruction, Intrinsic::Hand)) {
    for (const Place& place : analysis.points_to.places(*instruction.getOperand(2))) objects.push_back(place.object);
  }
  // Generated code fills the object in, which is no use of it.
  if (!instruction.getDebugLoc() || instruction.getMetadata(kUnseenMetadata) || is(instruction, Intrinsic::Forget))
    return objects;
  const bool matters = analysis.slice.of(instruction) != 0;
  if (!matters && !written_through(instruction)) return objects;
  for (const Access& access : analysis.memory.accesses(instruction)) {
    if (matters || access.writes) objects.push_back(access.place.object);
  }
  return objects;
}

}  // namespace

void list_outside_aliases(Lowering& lowering, const Slice::Functions& running, std::set<std::string>& assumptions) {
  const Analysis& analysis = lowering.analysis();
  llvm::MapVector<const llvm::Instruction*, std::set<Location>> uses;  // by the allocation
  for (const llvm::Function* function : running) {
    for (const llvm::Instruction& instruction : llvm::instructions(*function)) {
      for (const AbstractObjectId object : objects_used(analysis, instruction)) {
        const auto* made = llvm::dyn_cast_or_null<llvm::Instruction>(analysis.points_to.origin(object));
        if (made && made->getMetadata(kFreshMetadata) && !made->getMetadata(kElementMetadata))
          uses[made].merge(user_lines(lowering, instruction));
      }
    }
  }
  for (const auto& [made, lines] : uses) {
    const std::string& type = analysis.program.catalog.type(text_of(*made, kFreshMetadata).str()).name;
    // A template's arguments would bury the sentence.
    const std::string name = type.empty() ? "object" : type.substr(0, type.find('<'));
    if (!lines.empty()) assumptions.insert(model::listed(kNoAlias.gap_at(*lines.begin(), 0, name)));
  }
}

}  // namespace riffle::extractor
