// Which sources' initializers run, and in what order, is the linker's choice, and no compilation database records it.
// riffle runs those of all sources, in one order, and says where tracked state depends on that.
#pragma once

#include "extractor/analysis/slice.hpp"

namespace riffle::extractor {

class Project;

struct InitializerAnalysis {
  const Project& project;
  const PointsTo& points_to;
  const Flow& flow;
  const Memory& memory;
  const Slice& slice;
  const Slice::Functions& running;
  /// The user's lines that lead to an instruction.
  std::function<std::set<Location>(const llvm::Instruction&)> lines;
};

/// To the program's gaps and assumptions.
void add_caveats_of_initializers(const InitializerAnalysis& analysis, Program& program);

}  // namespace riffle::extractor
