// Where each pointer may point, and so what each call may call: inclusion-based, with fields kept apart by
// offset, and blind to calling context and order. Code is prepared and added as it turns out to be reached.
#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/ADT/SparseBitVector.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Operator.h>

#include <deque>
#include <functional>
#include <list>
#include <set>

#include "extractor/analysis/place.hpp"
#include "interleave/model/interner.hpp"

namespace riffle::extractor {

class PointsTo {
 public:
  /// All memory that the model does not hold.
  static constexpr AbstractObjectId kForeign = 0;

  struct Hooks {
    std::function<void(llvm::Function&)> prepare;
    std::function<void(const llvm::GlobalVariable&)> touch;
    /// What a Probe calls in order to call this callback.
    std::function<llvm::Function*(llvm::Function&)> prober;
  };

  explicit PointsTo(Hooks hooks);

  void reach(llvm::Function& function);
  /// As if the code had accessed it.
  void touch(AbstractObjectId object);
  /// False if that was known.
  bool add(const llvm::Value& pointer, const llvm::GlobalVariable& target);
  void solve();

  std::vector<Place> places(const llvm::Value& pointer) const;
  /// Of a call, a spawn or a probe.
  llvm::ArrayRef<llvm::Function*> callees(const llvm::CallBase& call) const;
  /// Whether an indirect call may go to code that riffle knows nothing of.
  bool calls_outside(const llvm::CallBase& call) const;
  llvm::ArrayRef<llvm::Function*> functions() const { return reached_.getArrayRef(); }

  std::size_t objects() const { return objects_.size(); }
  AbstractObjectId object(const llvm::Value& origin);
  const llvm::Value* origin(AbstractObjectId object) const { return objects_[object].origin; }
  /// For each object, whether a global or another thread can lead to it.
  std::vector<bool> shared_objects() const;
  /// Likewise, whether a global, a parameter or memory that the model does not hold can.
  std::vector<bool> public_objects() const;
  /// Where the pointers that are stored in a range may point.
  std::vector<Place> stored_in(const Place& place, std::int64_t size) const;

 private:
  /// No object is this large, so a place beyond it is anywhere in its object.
  static constexpr std::int64_t kMaxOffset = 1 << 28;

  using NodeId = std::uint32_t;
  using PlaceId = std::uint32_t;
  using Watcher = std::function<void(const Place&)>;

  struct Node {
    llvm::SparseBitVector<> places;
    llvm::SparseBitVector<> done;
    llvm::SmallSetVector<NodeId, 2> copies;
    std::list<Watcher> watchers;
  };
  /// What has been stored at some offsets.
  struct Content {
    model::Offsets offsets;
    std::int64_t size;
    NodeId node;
  };
  struct Object {
    const llvm::Value* origin = nullptr;
    std::deque<Content> contents;
    std::deque<std::function<void(const Content&)>> readers;
    std::vector<std::function<void()>> on_touch;
    std::vector<std::function<void()>> on_exposure;
    std::size_t places = 0;
    bool exposed = false;  // its address has been turned into a number
    bool touched = false;
  };

  NodeId fresh_node();
  NodeId node(const llvm::Value& value);
  NodeId result_of(const llvm::Function& function);
  bool insert(NodeId into, Place place, int derivations = 0);
  void copy(NodeId from, NodeId to);
  void watch(const llvm::Value& pointer, Watcher watcher);
  NodeId content(const Place& place, std::int64_t size);
  void read(const Place& place, std::int64_t size, std::function<void(const Content&)> reader);
  void add_initializer(AbstractObjectId object, const llvm::Constant& value, std::int64_t offset);

  void add_instruction(llvm::Instruction& instruction);
  void add_address(const llvm::GEPOperator& address, NodeId result);
  void add_load(const llvm::Value& pointer, const llvm::Value& result, std::int64_t size);
  void add_store(const llvm::Value& pointer, const llvm::Value& value);
  void add_block_copy(const llvm::Value& to, const llvm::Value& from, const llvm::Value& length);
  void expose(const llvm::Value& pointer);
  void add_arithmetic(unsigned opcode, const llvm::Value& number, const llvm::Value& other,
                      std::function<void(const Place&)> result);
  std::vector<bool> reachable(std::vector<AbstractObjectId> roots) const;
  void add_call(llvm::CallBase& call);
  void add_primitive(llvm::CallBase& call);
  void bind(llvm::CallBase& call, llvm::Function& callee, llvm::ArrayRef<const llvm::Value*> arguments);
  void on_functions(const llvm::Value& pointer, const std::function<void(llvm::Function&)>& action);

  Hooks hooks_;
  model::Interner<Place> places_;
  std::vector<int> derivations_;  // for each place, how many address computations first led to it
  std::deque<Node> nodes_;
  std::deque<Object> objects_;
  llvm::DenseMap<const llvm::Value*, NodeId> node_ids_;
  llvm::DenseMap<const llvm::Value*, AbstractObjectId> object_ids_;
  llvm::DenseMap<const llvm::Function*, NodeId> results_;
  llvm::DenseMap<const llvm::CallBase*, llvm::SmallSetVector<llvm::Function*, 2>> callees_;
  std::map<Place, std::map<std::int64_t, NodeId>> content_ids_;
  llvm::SetVector<llvm::Function*> reached_;
  std::size_t functions_added_ = 0;
  llvm::SetVector<NodeId> changed_;
  std::vector<const llvm::Value*> spawn_arguments_;
  NodeId thrown_;
  NodeId foreign_;
  NodeId strands_;
  NodeId escaped_;  // what has been stored in foreign memory
  const llvm::DataLayout* layout_ = nullptr;
};

/// Whether a value of the type can hold an address, also as a number.
bool carries_pointers(const llvm::Type* type);
/// The size that a block operation is given, or 0 if that is not a constant.
std::int64_t constant_size(const llvm::Value& length);

}  // namespace riffle::extractor
