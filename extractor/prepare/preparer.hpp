// Brings a function into the form that the analysis reads: runtime calls rewritten, small helpers inlined,
// locals in registers, and every call at the end of its block.
//
// No pass here may merge, move or drop an access to shared memory, which rules out nearly all of LLVM's.
#pragma once

#include <llvm/IR/PassManager.h>

#include "extractor/prepare/stubs.hpp"

namespace riffle::extractor {

class Preparer {
 public:
  Preparer(Program& program, Stubs& stubs);

  void prepare(llvm::Function& function);
  /// The user's functions whose code is in this one: itself, and all that were inlined.
  const std::set<DeclKey>& sources_of(const llvm::Function& function) { return states_[&function].sources; }

 private:
  struct State {
    bool started = false;
    bool inlinable = false;
    bool had_body = false;
    bool user = false;
    std::set<DeclKey> sources;
  };

  void inline_callees(llvm::Function& function);
  void simplify(llvm::Function& function);

  Program& program_;
  Stubs& stubs_;
  llvm::FunctionAnalysisManager analyses_;
  std::map<const llvm::Function*, State> states_;
};

}  // namespace riffle::extractor
