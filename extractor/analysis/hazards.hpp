// The accesses that the search for `memory-safe` and `data-race-free` must check. All others are cleared here, and cost
// that search nothing.
//
// An access may race if it overlaps another one in an object that is shared, one of the two writes, one is plain, and
// no lock keeps them apart. It may find its object dead if code that runs ends a life there, or if it goes through a
// loan whose lender that code invalidates. Its pointer may be null if that is computed from state which threads change,
// or is read from shared state that may hold a null.
#pragma once

#include <llvm/ADT/MapVector.h>

#include "extractor/analysis/locksets.hpp"
#include "extractor/analysis/null_pointers.hpp"
#include "extractor/analysis/slice.hpp"

namespace riffle::extractor {

/// Whether it is the code of a library's model.
bool is_in_models(const llvm::Instruction& instruction);

class Hazards {
 public:
  /// `roots` are the functions that threads start in, and `running` all that those lead to. Unless
  /// `locks_are_taken`, no lock clears an access.
  Hazards(Program& program, const PointsTo& points_to, const Flow& flow, const Memory& memory,
          llvm::ArrayRef<const llvm::Function*> roots, const Slice::Functions& running, bool locks_are_taken);

  /// Makes them the roots of the slice.
  void add_to(Slice& slice);

  model::Checks checks(const llvm::Instruction& instruction) const { return checks_.lookup(&instruction); }
  /// For an access that may race: the lock that most of those which it conflicts with hold, and it does not.
  std::optional<Place> missing_guard(const llvm::Instruction& instruction) const;
  /// For an access whose pointer may be null: where in shared memory that is read.
  std::vector<Place> sources_of_pointers(const llvm::Instruction& instruction) const;
  /// See Model::seen_by_declared.
  std::optional<model::Criteria> seen_by_declared() const { return seen_by_declared_; }
  /// The calls that change a container which runs as its library's code, so that invalidations go unseen.
  const std::vector<const llvm::Instruction*>& unseen_invalidations() const { return unseen_invalidations_; }

 private:
  struct Use {
    enum class Kind : std::uint8_t { Plain, Atomic, Death, Invalidation, NoAccess };

    Place place;
    std::int64_t size = 1;
    Kind kind = Kind::NoAccess;
    bool writes = false;
    std::vector<Guard> guards;

    bool overlaps(const Use& other) const;
    auto operator<=>(const Use&) const = default;
  };
  using Users = std::map<Use, std::vector<const llvm::Instruction*>>;

  void add_uses(const llvm::Instruction& instruction);
  void add_use(const llvm::Instruction& instruction, const llvm::Value& pointer, Use use);
  bool is_tracked(AbstractObjectId object) const;
  bool any_use(const Use& near, llvm::function_ref<bool(const Use&)> test) const;
  bool is_mortal(const Use& use) const;
  void find_races(bool locks_are_taken);
  void find_bounds();
  void find_loans();
  void find_deaths();
  void keep_events(Slice& slice);
  void check_pointers(Slice& slice);
  void check_outside_frees();

  Program& program_;
  const PointsTo& points_to_;
  const Flow& flow_;
  const Memory& memory_;
  const Slice::Functions& running_;
  std::vector<bool> crosses_threads_;  // by object
  Locksets locksets_;
  NullPointers null_pointers_;
  std::map<AbstractObjectId, Users> uses_;
  llvm::MapVector<const llvm::CallBase*, llvm::SetVector<const llvm::Instruction*>>
      borrowers_;                       // by the call that lends
  std::set<AbstractObjectId> bounded_;  // the blocks of vectors
  std::set<AbstractObjectId> watched_lenders_;
  llvm::MapVector<const llvm::Instruction*, model::Checks> checks_;
  llvm::DenseMap<const llvm::Instruction*, std::map<Place, std::size_t>> rival_guards_;
  std::optional<model::Criteria> seen_by_declared_ = 0;
  std::vector<const llvm::Instruction*> unseen_invalidations_;
};

}  // namespace riffle::extractor
