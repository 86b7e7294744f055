// What the abstract objects are: their types, whether they are shared, and where the declared cells lie in them.
#pragma once

#include "extractor/analysis/points_to.hpp"
#include "extractor/prepare/objects.hpp"

namespace riffle::extractor {

/// One range that an instruction may read or write.
struct Access {
  Place place;
  std::int64_t size = 0;
  bool reads = false;
  bool writes = false;
};

class Memory {
 public:
  /// An object of some type that lies in an abstract object.
  struct View {
    model::Offsets offsets;
    TypeKey type;
    std::string name;  // if it has one of its own

    auto operator<=>(const View&) const = default;
  };

  Memory(const Program& program, PointsTo& points_to, const Objects& objects, Synthesizer& synthesizer)
      : Memory(program, points_to, &objects, synthesizer) {}
  /// `objects` is null if no object exists before the handlers.
  Memory(const Program& program, PointsTo& points_to, const Objects* objects, Synthesizer& synthesizer);

  bool checks_memory() const { return program_.checks_memory(); }
  /// The cells that a constraint speaks of.
  model::Criteria constrained() const { return constrained_; }
  /// Whether more than one thread may reach it.
  bool shared(AbstractObjectId object) const { return object < shared_.size() && shared_[object]; }
  const std::set<View>& views(AbstractObjectId object) const;
  const std::vector<model::CellSite>& cells(AbstractObjectId object) const;
  /// The cells whose values, or whose map or callable, the range touches.
  std::vector<int> cells_in(const Place& place, std::int64_t size) const;
  /// The cells and the benign fields in it.
  const std::vector<model::NamedRange>& ranges(AbstractObjectId object) const;
  /// The `cell` of the ranges that hold all of an access, if there are such.
  std::optional<int> range_around(const Place& place, std::int64_t size) const;
  bool is_preexisting(AbstractObjectId object) const;
  /// The cell whose field the code addresses by name with this pointer, whatever object that is in.
  std::optional<int> cell_named_by(const llvm::Value& pointer) const;
  /// Whether code other than the handlers' could reach an instance of the cell.
  bool let_out(int cell) const;
  /// In how many places the cell lies, over all abstract objects.
  std::size_t instances(int cell) const;
  /// What an instruction itself does to memory that the model holds; a lock's address is neither read nor written.
  std::vector<Access> accesses(const llvm::Instruction& instruction) const;
  std::int64_t size_of(int cell) const;

 private:
  void find_views(const Objects* objects);
  std::set<std::int64_t> hosts_in(AbstractObjectId object, const Home& home) const;
  void add_benign(const BoundCell& field);
  void add_sites(int cell, AbstractObjectId object, std::int64_t host, const Home& home);

  const Program& program_;
  PointsTo& points_to_;
  model::Criteria constrained_ = 0;
  std::vector<bool> shared_;
  std::map<AbstractObjectId, std::set<View>> views_;
  std::map<AbstractObjectId, std::vector<model::CellSite>> cells_;
  std::map<AbstractObjectId, std::vector<model::NamedRange>> ranges_;
};

/// Of a load, a store, an atomic or a block operation; 0 if it is not a constant.
std::int64_t size_of_access(const llvm::Instruction& instruction);

}  // namespace riffle::extractor
