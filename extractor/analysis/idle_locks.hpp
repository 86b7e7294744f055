// Finds the locks that cannot matter to the order of anything tracked, such as the one around a logger's output.
//
// A critical section is *idle* if it ends in the function where it starts, and in between nothing synchronizes and
// nothing is in the slice. A thread that waits for a mutex whose sections are all idle always gets it in the end, and
// learns nothing by it. So leaving those sections out adds no state of what is tracked, and hides no deadlock.
#pragma once

#include "extractor/analysis/slice.hpp"

namespace riffle::extractor {

/// Marks their locks and unlocks with kIdleLockMetadata. That must come before the slice that is to leave them out.
class IdleLocks {
 public:
  IdleLocks(const PointsTo& points_to, const Flow& flow);

  /// Takes the mark from the sections that the slice has a part in, and adds those that run to it.
  void settle(Slice& slice, const Slice::Functions& running);
  void unmark_all();
  /// The locks and unlocks of the sections in which every instruction passes the test.
  std::vector<const llvm::Instruction*> around(llvm::function_ref<bool(const llvm::Instruction*)> test) const;

 private:
  struct Section {
    std::vector<const llvm::Instruction*> ends;  // the lock, then its unlocks
    std::vector<const llvm::Instruction*> inside;
  };

  std::optional<Section> section_from(const llvm::Instruction& lock) const;
  void note_busy(const llvm::Instruction& operation);
  bool is_busy(const llvm::Value& mutex) const;

  const PointsTo& points_to_;
  const Flow& flow_;
  Slice::Functions synchronizing_;  // themselves, or in what they call
  std::vector<Section> sections_;
  std::set<Place> busy_;  // what the operations that are not idle work on
};

}  // namespace riffle::extractor
