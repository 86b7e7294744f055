// Brings a function into the form that the analysis reads: runtime calls rewritten, small helpers inlined,
// locals in registers, and every call at the end of its block.
//
// No pass here may merge, move or drop an access to shared memory, which rules out nearly all of LLVM's.
#pragma once

#include <llvm/IR/PassManager.h>
#include <llvm/IR/ValueHandle.h>

#include "extractor/prepare/stubs.hpp"

namespace riffle::extractor {

class Preparer {
 public:
  Preparer(Program& program, Synthesizer& synthesizer, Stubs& stubs);

  /// Also prepares what it calls directly. Does nothing the second time.
  void prepare(llvm::Function& function);
  bool is_prepared(const llvm::Function& function) const {
    const auto state = states_.find(&function);
    return state != states_.end() && state->second.started;
  }
  /// The user's functions whose code is in this one: itself, and all that were inlined.
  const std::set<DeclKey>& sources_of(const llvm::Function& function) { return states_[&function].sources; }

 private:
  struct State {
    bool started = false;
    bool inlinable = false;
    bool had_body = false;
    bool user = false;
    unsigned size = 0;   // in instructions
    unsigned depth = 0;  // how deep the calls were nested that have been inlined into it
    std::set<DeclKey> sources;
  };
  /// A function whose direct calls are still being inlined.
  struct Caller {
    llvm::Function* function;
    std::vector<llvm::WeakTrackingVH> calls;
    std::size_t next = 0;
    bool changed = false;
  };

  Caller start(llvm::Function& function);
  void try_to_inline(Caller& caller, llvm::CallBase& call);
  void finish(const Caller& caller);
  void simplify(llvm::Function& function);

  Program& program_;
  Synthesizer& synthesizer_;
  Stubs& stubs_;
  llvm::FunctionAnalysisManager analyses_;
  std::map<const llvm::Function*, State> states_;
};

}  // namespace riffle::extractor
