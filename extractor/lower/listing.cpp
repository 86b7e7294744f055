#include "extractor/lower/listing.hpp"

#include <llvm/IR/AssemblyAnnotationWriter.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/Support/FormattedStream.h>

namespace riffle::extractor {
namespace {

class CriteriaWriter final : public llvm::AssemblyAnnotationWriter {
 public:
  CriteriaWriter(const spec::Declarations& spec, const Slice& slice) : spec_(spec), slice_(slice) {}

  void printInfoComment(const llvm::Value& value, llvm::formatted_raw_ostream& out) override {
    const auto* instruction = llvm::dyn_cast<llvm::Instruction>(&value);
    const model::Criteria criteria = instruction ? slice_.of(*instruction) : 0;
    if (criteria == 0) return;
    out << "  ; kept:";
    if ((criteria & model::kScheduling) != 0) out << " scheduling";
    if ((criteria & model::kAssertions) != 0) out << " assertions";
    for (std::size_t cell = 0; cell < spec_.cells.size(); ++cell) {
      if ((criteria & model::cell_criterion(cell)) != 0) out << ' ' << spec_.cells[cell].name;
    }
  }

 private:
  const spec::Declarations& spec_;
  const Slice& slice_;
};

}  // namespace

std::string list_sliced_ir(const Program& program, const Slice::Functions& running, const Slice& slice) {
  std::string text;
  llvm::raw_string_ostream out(text);
  CriteriaWriter writer(program.spec, slice);
  for (llvm::Function& function : program.module) {
    if (!running.contains(&function)) continue;
    llvm::stripDebugInfo(function);
    function.print(out, &writer);
  }
  return text;
}

}  // namespace riffle::extractor
