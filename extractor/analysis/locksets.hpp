// The locks that are held at each instruction on every path to it: a forward must-analysis, as in the static lockset
// checkers that followed Eraser (Savage et al., 1997).
//
// Two accesses are under the same lock only if it is one and the same mutex at run time. That is known in two cases:
// its abstract object is only ever one object, or it lies in the very object that is accessed.
#pragma once

#include "extractor/analysis/flow.hpp"
#include "extractor/analysis/memory.hpp"

namespace riffle::extractor {

/// A lock that protects an access.
struct Guard {
  Place place;
  bool shared = false;

  auto operator<=>(const Guard&) const = default;
};

/// Whether the two can never be held at once.
bool exclude(llvm::ArrayRef<Guard> first, llvm::ArrayRef<Guard> second);

class Locksets {
 public:
  /// `roots` are the functions that are entered with no lock, beside those that are spawned.
  Locksets(const PointsTo& points_to, const Flow& flow, llvm::ArrayRef<const llvm::Function*> roots);

  /// For an access of the instruction through that pointer, to one of its places.
  std::vector<Guard> guards(const llvm::Instruction& instruction, const llvm::Value& pointer, const Place& place) const;

 private:
  struct Held {
    const llvm::Value* mutex = nullptr;  // null if it is `place` for certain
    Place place;
    bool shared = false;

    auto operator<=>(const Held&) const = default;
  };
  using Set = std::set<Held>;

  struct Summary {
    std::optional<Set> entry;
    std::optional<Set> exit;
    std::set<Place> unlocks;  // by it or by what it calls
  };

  /// False if that changes nothing.
  static bool meet(std::optional<Set>& known, const Set& more);
  bool runs_once(const llvm::Instruction& instruction) const;
  Held identify(const llvm::Value& mutex, bool shared) const;
  void release(Set& held, const std::set<Place>& places) const;
  void find_unlocks();
  /// False if the instruction is not yet known to complete.
  bool step(const llvm::Instruction& instruction, Set& held) const;
  Set along(const llvm::BasicBlock& from, const llvm::BasicBlock& to, Set held) const;
  void analyse(const llvm::Function& function);
  void enter(const llvm::Function& function, const Set& held);

  const PointsTo& points_to_;
  const Flow& flow_;
  std::map<const llvm::Function*, Summary> summaries_;
  llvm::DenseMap<const llvm::BasicBlock*, std::optional<Set>> entering_;
  llvm::SetVector<const llvm::Function*> open_;
  mutable llvm::DenseMap<const llvm::Instruction*, bool> once_;
};

}  // namespace riffle::extractor
