// Finds the counters of loops: header phis that each round steps by a constant.
//
// LLVM's scalar evolution does not serve here. The IR is not in its canonical form, as no pass may move an access, so
// an exit condition often reaches its branch through phis; and a bound may be read from memory anew in each round.
#pragma once

#include <llvm/Analysis/LoopInfo.h>

#include <optional>

namespace riffle::extractor {

class Loops {
 public:
  /// A counter beside the one that ends its loop, which only goes up.
  struct Tally {
    const llvm::PHINode* phi = nullptr;
    std::optional<std::uint64_t> most;  // empty if it may wrap around
    bool may_overflow = false;          // it stays within `most` only because to go further is undefined
  };

  /// A number that each round computes from itself.
  struct Accumulator {
    const llvm::PHINode* phi = nullptr;
    int sign = 0;  // of all its steps, if they agree and cannot wrap
  };

  explicit Loops(const llvm::Function& function);

  llvm::SmallVector<llvm::Loop*, 4> all() const { return info_.getLoopsInPreorder(); }
  bool in_loop(const llvm::BasicBlock& block) const { return cyclic_.contains(&block); }
  /// If this compares a loop's counter to decide whether to leave the loop, which may be long: the counter.
  const llvm::PHINode* counter_of(const llvm::ICmpInst& comparison) const;
  /// If it does so in the loop's header: the loop's tallies.
  std::vector<Tally> tallies_of(const llvm::ICmpInst& comparison) const;
  /// Whether it is a tally that enough rounds of its loop make wrap around.
  bool may_wrap(const llvm::PHINode& phi) const;
  const llvm::Loop* headed_by(const llvm::BasicBlock& block) const {
    return info_.isLoopHeader(&block) ? info_.getLoopFor(&block) : nullptr;
  }
  /// If the loop ends by itself once a counter has gone far enough: that counter.
  static const llvm::PHINode* ending_counter(const llvm::Loop& loop);
  /// The comparisons that decide whether it ends: those of its ending counter, if it has one.
  std::vector<const llvm::ICmpInst*> exit_tests(const llvm::Loop& loop) const;
  /// Those, and the other instructions that pass the decision on to its branches.
  std::vector<const llvm::Instruction*> deciders(const llvm::Loop& loop) const;
  /// None if a counter ends the loop at a constant.
  static std::vector<Accumulator> accumulators(const llvm::Loop& loop);

 private:
  llvm::LoopInfo info_;
  llvm::DenseSet<const llvm::BasicBlock*> cyclic_;
};

}  // namespace riffle::extractor
