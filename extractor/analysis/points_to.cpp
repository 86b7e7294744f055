#include "extractor/analysis/points_to.hpp"

#include <llvm/IR/InstIterator.h>

#include <algorithm>

#include "extractor/library/primitives.hpp"
#include "extractor/prepare/marks.hpp"

namespace riffle::extractor {

using llvm::CallBase;
using llvm::Value;

namespace {

// Past this, an object's offsets are no longer kept apart, so that the analysis ends.
constexpr std::size_t kMaxPlacesPerObject = 2048;

bool is_literal(const llvm::GlobalVariable& global) {
  return global.isConstant() && global.hasPrivateLinkage() && !carries_pointers(global.getValueType());
}

}  // namespace

bool carries_pointers(const llvm::Type* type) {
  return type->isPointerTy() || type->isIntegerTy(64) ||
         (type->isAggregateType() && std::ranges::any_of(type->subtypes(), carries_pointers));
}

std::int64_t constant_size(const Value& length) {
  const auto* constant = llvm::dyn_cast<llvm::ConstantInt>(&length);
  return constant ? std::abs(constant->getSExtValue()) : 0;
}

PointsTo::PointsTo(Hooks hooks)
    : hooks_(std::move(hooks)),
      objects_(1),
      thrown_(fresh_node()),
      foreign_(fresh_node()),
      strands_(fresh_node()),
      escaped_(fresh_node()) {
  insert(foreign_, Place::anywhere_in(kForeign));
}

PointsTo::NodeId PointsTo::fresh_node() {
  nodes_.emplace_back();
  return static_cast<NodeId>(nodes_.size() - 1);
}

AbstractObjectId PointsTo::object(const Value& origin) {
  const auto [found, added] = object_ids_.try_emplace(&origin, static_cast<AbstractObjectId>(objects_.size()));
  if (added) objects_.push_back({.origin = &origin});
  return found->second;
}

void PointsTo::add_initializer(AbstractObjectId object, const llvm::Constant& value, std::int64_t offset) {
  llvm::Type* type = value.getType();
  if (value.isNullValue() || llvm::isa<llvm::ConstantData>(value) || !carries_pointers(type)) return;
  if (!type->isAggregateType()) return copy(node(value), content({object, {offset}}, 8));
  auto* record = llvm::dyn_cast<llvm::StructType>(type);
  for (unsigned index = 0; index < value.getNumOperands(); ++index) {
    const llvm::Constant& part = *value.getAggregateElement(index);
    const std::uint64_t within = record ? layout_->getStructLayout(record)->getElementOffset(index)
                                        : index * layout_->getTypeAllocSize(part.getType());
    add_initializer(object, part, offset + static_cast<std::int64_t>(within));
  }
}

void PointsTo::touch(AbstractObjectId id) {
  Object& touched = objects_[id];
  if (std::exchange(touched.touched, true)) return;
  if (const auto* global = llvm::dyn_cast_or_null<llvm::GlobalVariable>(touched.origin)) {
    layout_ = &global->getDataLayout();
    global->hasInitializer() ? add_initializer(id, *global->getInitializer(), 0)
                             : copy(foreign_, content(Place::anywhere_in(id), 8));
    hooks_.touch(*global);
  }
  for (const auto& action : std::exchange(touched.on_touch, {})) action();
}

PointsTo::NodeId PointsTo::node(const Value& value) {
  if (const auto known = node_ids_.find(&value); known != node_ids_.end()) return known->second;
  const NodeId id = node_ids_[&value] = fresh_node();
  const auto* variable = llvm::dyn_cast<llvm::GlobalVariable>(&value);
  if (const auto* alias = llvm::dyn_cast<llvm::GlobalAlias>(&value)) {
    copy(node(*alias->getAliasee()), id);
  } else if (llvm::isa<llvm::GlobalObject, llvm::AllocaInst>(value)) {
    if (!variable || !is_literal(*variable)) insert(id, {object(value), {}});
  } else if (const auto* address =
                 llvm::isa<llvm::Constant>(value) ? llvm::dyn_cast<llvm::GEPOperator>(&value) : nullptr) {
    add_address(*address, id);
  } else if (const auto* constant = llvm::dyn_cast<llvm::Constant>(&value)) {
    for (const Value* part : constant->operand_values()) copy(node(*part), id);
    if (llvm::isa<llvm::PtrToIntOperator>(constant)) expose(*constant->getOperand(0));
  }
  return id;
}

bool PointsTo::insert(NodeId into, Place place, int derivations) {
  const std::int64_t offset = place.offsets.offset;
  const bool astray = offset < -kMaxOffset || (offset > kMaxOffset && offset < model::kShadowBase);
  if (place.object == kForeign || astray || objects_[place.object].places > kMaxPlacesPerObject)
    place = Place::anywhere_in(place.object);
  const std::uint32_t known = places_.size();
  const PlaceId id = places_.intern(place);
  if (id == known) {
    ++objects_[place.object].places;
    derivations_.push_back(derivations);
  }
  if (!nodes_[into].places.test_and_set(id)) return false;
  changed_.insert(into);
  return true;
}

bool PointsTo::add(const Value& pointer, const llvm::GlobalVariable& target) {
  return insert(node(pointer), {object(target), {}});
}

void PointsTo::copy(NodeId from, NodeId to) {
  if (from != to && nodes_[from].copies.insert(to) && (nodes_[to].places |= nodes_[from].done)) changed_.insert(to);
}

void PointsTo::watch(const Value& pointer, Watcher watcher) {
  Node& watched = nodes_[node(pointer)];
  const Watcher& kept = watched.watchers.emplace_back(std::move(watcher));
  for (const PlaceId place : llvm::SparseBitVector<>(watched.done)) kept(places_[place]);
}

PointsTo::NodeId PointsTo::content(const Place& place, std::int64_t size) {
  const auto [found, added] = content_ids_[place].try_emplace(size);
  if (!added) return found->second;
  const NodeId id = found->second = fresh_node();
  Object& target = objects_[place.object];
  const Content& made = target.contents.emplace_back(Content{place.offsets, size, id});
  for (std::size_t index = 0, count = target.readers.size(); index < count; ++index) target.readers[index](made);
  return id;
}

void PointsTo::read(const Place& place, std::int64_t size, std::function<void(const Content&)> reader) {
  touch(place.object);
  if (place.object == kForeign) return reader({place.offsets, 8, foreign_});
  Object& source = objects_[place.object];
  const auto& kept =
      source.readers.emplace_back([offsets = place.offsets, size, reader = std::move(reader)](const Content& stored) {
        if (overlap(offsets, size, stored.offsets, stored.size)) reader(stored);
      });
  for (std::size_t index = 0, count = source.contents.size(); index < count; ++index) kept(source.contents[index]);
}

void PointsTo::solve() {
  while (!changed_.empty() || functions_added_ < reached_.size()) {
    if (changed_.empty()) {
      llvm::Function& function = *reached_[functions_added_++];
      layout_ = &function.getDataLayout();
      hooks_.prepare(function);
      for (llvm::Instruction& instruction : llvm::instructions(function)) add_instruction(instruction);
      continue;
    }
    for (const NodeId id : changed_.takeVector()) {
      Node& current = nodes_[id];
      llvm::SparseBitVector<> fresh = current.places;
      fresh.intersectWithComplement(current.done);
      current.done |= fresh;
      for (const NodeId target : current.copies) {
        const bool grew = nodes_[target].places |= fresh;
        if (grew) changed_.insert(target);
      }
      // A watcher that is added meanwhile has been shown these already.
      auto watcher = current.watchers.begin();
      for (std::size_t count = current.watchers.size(); count > 0; --count, ++watcher) {
        for (const PlaceId place : fresh) (*watcher)(places_[place]);
      }
    }
  }
}

void PointsTo::reach(llvm::Function& function) { reached_.insert(&function); }

std::vector<Place> PointsTo::places(const Value& pointer) const {
  std::vector<Place> all;
  if (const auto known = node_ids_.find(&pointer); known != node_ids_.end()) {
    for (const PlaceId place : nodes_[known->second].places) all.push_back(places_[place]);
  }
  return all;
}

llvm::ArrayRef<llvm::Function*> PointsTo::callees(const CallBase& call) const {
  const auto known = callees_.find(&call);
  return known == callees_.end() ? llvm::ArrayRef<llvm::Function*>() : known->second.getArrayRef();
}

bool PointsTo::calls_outside(const CallBase& call) const {
  if (direct_callee(call)) return false;
  const std::vector<Place> targets = places(*call.getCalledOperand());
  return std::ranges::count(targets, kForeign, &Place::object) != 0;
}

std::vector<Place> PointsTo::stored_in(const Place& place, std::int64_t size) const {
  std::vector<Place> all;
  for (const Content& stored : objects_[place.object].contents) {
    if (!overlap(place.offsets, size, stored.offsets, stored.size)) continue;
    for (const PlaceId target : nodes_[stored.node].places) all.push_back(places_[target]);
  }
  return all;
}

// From these and from the variables that are not constant.
std::vector<bool> PointsTo::reachable(std::vector<AbstractObjectId> roots) const {
  for (AbstractObjectId id = 0; id < objects_.size(); ++id) {
    const auto* global = llvm::dyn_cast_or_null<llvm::GlobalVariable>(objects_[id].origin);
    // Nothing takes the address of the thread_local variables that the models and the runtime keep.
    const bool own = global && global->isThreadLocal() && global->getName().contains("riffle");
    if (global && !global->isConstant() && !own) roots.push_back(id);
  }
  std::vector<bool> reached(objects_.size());
  while (!roots.empty()) {
    const AbstractObjectId id = roots.back();
    roots.pop_back();
    if (id == kForeign || reached[id]) continue;
    reached[id] = true;
    for (const Content& stored : objects_[id].contents) {
      for (const PlaceId place : nodes_[stored.node].places) roots.push_back(places_[place].object);
    }
  }
  return reached;
}

std::vector<bool> PointsTo::shared_objects() const {
  std::vector<AbstractObjectId> roots;
  for (const Value* argument : spawn_arguments_) {
    for (const Place& place : places(*argument)) roots.push_back(place.object);
  }
  return reachable(std::move(roots));
}

std::vector<bool> PointsTo::public_objects() const {
  std::vector<AbstractObjectId> roots;
  for (const PlaceId place : nodes_[escaped_].places) roots.push_back(places_[place].object);
  for (AbstractObjectId id = 0; id < objects_.size(); ++id) {
    const auto* made = llvm::dyn_cast_or_null<llvm::Instruction>(objects_[id].origin);
    if (made && made->getMetadata(kFreshMetadata)) roots.push_back(id);
  }
  return reachable(std::move(roots));
}

}  // namespace riffle::extractor
