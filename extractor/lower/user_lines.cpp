#include "extractor/lower/user_lines.hpp"

namespace riffle::extractor {

std::set<Location> user_lines(Lowering& lowering, const llvm::Instruction& instruction) {
  std::set<Location> lines;
  llvm::SetVector<const llvm::Instruction*> sites;
  sites.insert(&instruction);
  for (std::size_t index = 0; index < sites.size(); ++index) {
    if (const auto [at, user] = lowering.locate(*sites[index]); user) {
      lines.insert(at);
    } else {
      for (const llvm::CallBase* call : lowering.analysis().flow.callers(*sites[index]->getFunction()))
        sites.insert(call);
    }
  }
  return lines;
}

}  // namespace riffle::extractor
