// Which pointers may be a null that was read from shared state, though no handler has put it there, or a null that
// shared state has chosen, as when a lookup finds nothing.
//
// It follows a pointer back through registers, calls and memory, to a null constant or to memory that starts as zeros.
// Like the points-to analysis it ignores order, except for a store that the next one overwrites.
#pragma once

#include <map>

#include "extractor/analysis/flow.hpp"
#include "extractor/analysis/memory.hpp"

namespace riffle::extractor {

class NullPointers {
 public:
  NullPointers(const PointsTo& points_to, const Flow& flow, const Memory& memory);

  /// Whether state that threads change decides if a block runs. Each call must be given the same test.
  using BlockTest = llvm::function_ref<bool(const llvm::BasicBlock&)>;

  bool may_be_shared_null(const llvm::Value& pointer, BlockTest decided_by_shared);
  /// Where in shared memory the pointer may have been read, unless that is too far to look.
  std::optional<std::vector<Place>> sources(const llvm::Value& pointer) const;

 private:
  /// A value, or else a range of memory.
  struct Node {
    const llvm::Value* value = nullptr;
    Place place;
    std::int64_t size = 0;

    auto operator<=>(const Node&) const = default;
  };
  enum class Nullness : std::uint8_t { Never, Private, Shared };
  struct Write {
    const llvm::Instruction* instruction;
    Access access;
  };

  bool is_shared(const Node& node) const { return !node.value && memory_.shared(node.place.object); }
  bool is_chosen_by_shared(const Node& node, BlockTest decided_by_shared) const;
  bool starts_null(const Node& range) const;
  std::vector<Node> inputs(const Node& node) const;
  std::vector<Node> inputs_of_value(const llvm::Value& value) const;
  void add_written(const Write& write, const Node& range, std::vector<Node>& found) const;

  const PointsTo& points_to_;
  const Flow& flow_;
  const Memory& memory_;
  std::map<AbstractObjectId, std::vector<Write>> writes_;
  std::map<Node, Nullness> known_;
};

}  // namespace riffle::extractor
