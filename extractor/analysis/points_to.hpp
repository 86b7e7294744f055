// The points-to analysis: where each pointer may point, and so what each call may call.
//
// It is Andersen's inclusion-based analysis ("Program Analysis and Specialization for the C Programming Language",
// 1994). An *abstract object* stands for all that one global, local or allocation ever creates, and a points-to set
// holds `Place`s, which keep the fields of an object apart by their offsets. Every instruction adds constraints that
// hold whenever it runs, regardless of order and of calling context. So the least solution covers every run and every
// interleaving. The call graph is found on the fly: a function is prepared and added when a call can first reach it.
#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Operator.h>

#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <set>

#include "extractor/analysis/place.hpp"

namespace riffle::extractor {

class InclusionGraph;

class PointsTo {
 public:
  /// All memory that the model does not hold.
  static constexpr AbstractObjectId kForeign = 0;

  struct Hooks {
    /// Gives a function its final body, just before that is read.
    std::function<void(llvm::Function&)> prepare;
    /// Tells of the first access to a global.
    std::function<void(const llvm::GlobalVariable&)> touch;
    /// What a Probe calls in order to call this callback.
    std::function<llvm::Function*(llvm::Function&)> prober;
    /// Whether a deferred call of the function need not be followed for the objects from this origin. Optional.
    std::function<bool(const llvm::Function&, const llvm::Value&)> skips = {};
  };

  /// In steps of InclusionGraph::work.
  static const std::uint64_t kDefaultBudget;

  explicit PointsTo(Hooks hooks, std::uint64_t budget = kDefaultBudget);
  ~PointsTo();

  void reach(llvm::Function& function);
  /// For an instruction that was put into a function after that had been added.
  void add_instruction(llvm::Instruction& instruction);
  /// Notes an access to the object. Its initializer or constructor is followed only from the first one on.
  void touch(AbstractObjectId object);
  /// Lets the pointer point to the global. False if that was known.
  bool add(const llvm::Value& pointer, const llvm::GlobalVariable& target);
  void solve();
  void set_budget(std::uint64_t budget) { budget_ = budget; }
  /// Whether solving ran out of its budget. The sets are then too small, and must not be trusted.
  bool exhausted() const { return exhausted_; }
  /// Empties every set, so that the later stages spend no time on a solution that is of no use.
  void forget_solution();

  std::vector<Place> places(const llvm::Value& pointer) const;
  /// Of a call, a spawn or a probe.
  llvm::ArrayRef<llvm::Function*> callees(const llvm::CallBase& call) const;
  /// Whether an indirect call may go to code that riffle knows nothing of.
  bool calls_outside(const llvm::CallBase& call) const;
  llvm::ArrayRef<llvm::Function*> functions() const { return reached_.getArrayRef(); }

  std::size_t objects() const { return objects_.size(); }
  AbstractObjectId object(const llvm::Value& origin);
  const llvm::Value* origin(AbstractObjectId object) const { return objects_[object].origin; }
  /// Whether it stands for no memory, but marks the pointers that one call has lent.
  bool is_loan(AbstractObjectId object) const { return objects_[object].loan; }
  /// Whether a thread_local counts as a global, which it must where a thread serves one request after another.
  enum class ThreadLocals : std::uint8_t { Global, Private };
  /// For each object, whether a global or another thread can lead to it.
  std::vector<bool> shared_objects(ThreadLocals locals = ThreadLocals::Global) const;
  /// Likewise, whether a global, a parameter or memory that the model does not hold can.
  std::vector<bool> public_objects() const;
  /// Where the pointers that are stored in a range may point.
  std::vector<Place> stored_in(const Place& place, std::int64_t size) const;

 private:
  /// No object is this large, so a place beyond it is anywhere in its object.
  static constexpr std::int64_t kMaxOffset = 1 << 28;

  using NodeId = std::uint32_t;
  using PlaceId = std::uint32_t;
  using PlaceKey = std::tuple<AbstractObjectId, std::int64_t, std::int64_t, std::int64_t>;
  using Watcher = std::function<void(const Place&)>;

  /// The pointers that have been stored at some offsets of an object.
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
    std::size_t places = 0;  // how many different ones are in it
    bool exposed = false;    // its address has been turned into a number
    bool touched = false;
    bool loan = false;
    bool read_only = false;  // a function or a constant
  };

  static PlaceKey key_of(const Place& place) {
    return {place.object, place.offsets.offset, place.offsets.stride, place.offsets.end};
  }
  NodeId fresh_node();
  PlaceId intern(const Place& place, int derivations = 0);
  std::vector<Place> places_at(NodeId node) const;
  NodeId node(const llvm::Value& value);
  NodeId result_of(const llvm::Function& function);
  bool insert(NodeId into, Place place, int derivations = 0);
  void copy(NodeId from, NodeId to);
  void watch(NodeId node, Watcher watcher);
  void watch(const llvm::Value& pointer, Watcher watcher) { watch(node(pointer), std::move(watcher)); }
  void touch_targets(const llvm::Value& pointer);
  NodeId content(const Place& place, std::int64_t size);
  void store(NodeId from, const Place& place, std::int64_t size);
  NodeId loaded(const Place& place, std::int64_t size);
  void read(const Place& place, std::int64_t size, std::function<void(const Content&)> reader);
  void add_initializer(AbstractObjectId object, const llvm::Constant& value, std::int64_t offset);

  void add_address(const llvm::GEPOperator& address, NodeId result);
  void add_load(const llvm::Value& pointer, const llvm::Value& result, std::int64_t size);
  void add_store(const llvm::Value& pointer, const llvm::Value& value);
  void add_block_copy(const llvm::Value& to, const llvm::Value& from, const llvm::Value& length);
  void expose(const llvm::Value& pointer);
  void add_arithmetic(unsigned opcode, const llvm::Value& number, const llvm::Value& other,
                      std::function<void(const Place&)> result);
  std::vector<bool> reachable(std::vector<AbstractObjectId> roots, ThreadLocals locals = ThreadLocals::Global) const;
  bool add_dispatch(llvm::CallBase& call, llvm::ArrayRef<const llvm::Value*> arguments);
  void add_call(llvm::CallBase& call);
  void add_primitive(llvm::CallBase& call);
  void bind(llvm::CallBase& call, llvm::Function& callee, llvm::ArrayRef<const llvm::Value*> arguments);
  void on_functions(const llvm::Value& pointer, const std::function<void(llvm::Function&)>& action);

  Hooks hooks_;
  std::uint64_t budget_;
  bool exhausted_ = false;
  std::unique_ptr<InclusionGraph> graph_;
  std::deque<Place> places_;
  llvm::DenseMap<PlaceKey, PlaceId> place_ids_;
  std::vector<int> derivations_;  // for each place, how many address computations first led to it
  std::deque<Object> objects_;
  llvm::DenseMap<const llvm::Value*, NodeId> node_ids_;
  llvm::DenseMap<const llvm::Value*, AbstractObjectId> object_ids_;
  llvm::DenseMap<const llvm::Function*, NodeId> results_;
  llvm::DenseMap<const llvm::CallBase*, llvm::SmallSetVector<llvm::Function*, 2>> callees_;
  llvm::DenseMap<std::pair<PlaceKey, std::int64_t>, NodeId> content_ids_;  // by the size of the access
  llvm::DenseMap<std::pair<PlaceKey, std::int64_t>, NodeId> load_ids_;
  llvm::SetVector<llvm::Function*> reached_;
  std::size_t functions_added_ = 0;
  std::vector<const llvm::Value*> spawn_arguments_;
  NodeId thrown_;   // all exceptions
  NodeId foreign_;  // just kForeign
  NodeId strands_;  // all that a thread may have as its strand
  NodeId escaped_;  // what has been stored in foreign memory
  const llvm::DataLayout* layout_ = nullptr;
};

/// Whether a value of the type can hold an address, also as a number.
bool carries_pointers(const llvm::Type* type);
/// The size that a block operation is given, or 0 if that is not a constant.
std::int64_t constant_size(const llvm::Value& length);

}  // namespace riffle::extractor
