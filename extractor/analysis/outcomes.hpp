// What `serializable` needs of a program: the writes that make up an outcome, and which handlers could lose it.
//
// A call is as good as one atomic step if all that it does to shared state lies in one critical section, or is one
// atomic operation (Lipton, "Reduction", 1975). Waits divide a call in a serial run too. Runs of such calls are
// serializable with no search, and most classes have no others.
#pragma once

#include "extractor/analysis/gaps.hpp"
#include "extractor/analysis/slice.hpp"

namespace riffle::extractor {

class Outcomes {
 public:
  /// Makes the writes to shared state the roots of the slice.
  Outcomes(const Program& program, const PointsTo& points_to, const Flow& flow, const Memory& memory,
           const Slice::Functions& running, Slice& slice);

  bool counts(const llvm::Instruction& write) const { return writes_.contains(&write); }
  /// Whether the handler with this entry may write shared state or start a thread, or has a gap.
  bool may_write(const llvm::Function& entry, const CallGaps& gaps) const;
  /// Whether it may not be one atomic step.
  bool may_split(const llvm::Function& entry, const CallGaps& gaps);

 private:
  /// How far a call has come, and how many locks it holds.
  struct Stage;
  using Stages = std::uint16_t;  // one bit each

  bool has_gap(const llvm::Function& entry, const CallGaps& gaps) const;
  bool is_shared_access(const llvm::Instruction& instruction) const;
  Stages after(const llvm::Instruction& instruction, Stage stage);
  Stages at_exit(const llvm::Function& function, Stage at_entry);

  const Program& program_;
  const PointsTo& points_to_;
  const Flow& flow_;
  const Memory& memory_;
  const Slice& slice_;
  llvm::DenseSet<const llvm::Instruction*> writes_;
  std::map<std::pair<const llvm::Function*, Stages>, Stages> summaries_;
};

}  // namespace riffle::extractor
