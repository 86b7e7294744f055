#include "extractor/analysis/points_to.hpp"

#include <llvm/IR/InstIterator.h>

#include <algorithm>

#include "extractor/analysis/inclusion_graph.hpp"
#include "extractor/library/primitives.hpp"
#include "extractor/prepare/marks.hpp"

namespace riffle::extractor {

using llvm::CallBase;
using llvm::Value;

namespace {

// Widening: past this many places in one object, a new one is taken to be anywhere in it, so that the analysis ends.
constexpr std::size_t kMaxPlacesPerObject = 2048;

constexpr std::uint64_t kWorkOfOverlap = 8;

bool is_literal(const llvm::GlobalVariable& global) {
  return global.isConstant() && global.hasPrivateLinkage() && !carries_pointers(global.getValueType());
}

}  // namespace

bool carries_pointers(const llvm::Type* type) {
  return type->isPointerTy() || type->isIntegerTy(64) || type->isIntegerTy(128) ||
         (type->isAggregateType() && std::ranges::any_of(type->subtypes(), carries_pointers));
}

std::int64_t constant_size(const Value& length) {
  const auto* constant = llvm::dyn_cast<llvm::ConstantInt>(&length);
  return constant ? std::abs(constant->getSExtValue()) : 0;
}

const std::uint64_t PointsTo::kDefaultBudget = 4'000'000'000;

PointsTo::PointsTo(Hooks hooks, std::uint64_t budget)
    : hooks_(std::move(hooks)),
      budget_(budget),
      graph_(std::make_unique<InclusionGraph>()),
      objects_(1),
      thrown_(fresh_node()),
      foreign_(fresh_node()),
      strands_(fresh_node()),
      escaped_(fresh_node()) {
  insert(foreign_, Place::anywhere_in(kForeign));
}

PointsTo::~PointsTo() = default;

PointsTo::NodeId PointsTo::fresh_node() { return graph_->add_node(); }

PointsTo::PlaceId PointsTo::intern(const Place& place, int derivations) {
  const auto [found, added] = place_ids_.try_emplace(key_of(place), static_cast<PlaceId>(places_.size()));
  if (added) {
    places_.push_back(place);
    derivations_.push_back(derivations);
    ++objects_[place.object].places;
  }
  return found->second;
}

AbstractObjectId PointsTo::object(const Value& origin) {
  const auto [found, added] = object_ids_.try_emplace(&origin, static_cast<AbstractObjectId>(objects_.size()));
  const auto* global = llvm::dyn_cast<llvm::GlobalVariable>(&origin);
  if (added)
    objects_.push_back(
        {.origin = &origin, .read_only = global ? global->isConstant() : llvm::isa<llvm::Function>(origin)});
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
  if (llvm::isa_and_nonnull<llvm::Function>(origin(place.object))) place = {place.object, {}};
  return graph_->insert(into, intern(place, derivations));
}

bool PointsTo::add(const Value& pointer, const llvm::GlobalVariable& target) {
  return insert(node(pointer), {object(target), {}});
}

void PointsTo::copy(NodeId from, NodeId to) { graph_->add_edge(from, to); }

void PointsTo::watch(NodeId node, Watcher watcher) {
  graph_->watch(node, [this, watcher = std::move(watcher)](PlaceId place) { watcher(places_[place]); });
}

void PointsTo::touch_targets(const Value& pointer) {
  watch(pointer, [this](const Place& place) { touch(place.object); });
}

PointsTo::NodeId PointsTo::content(const Place& place, std::int64_t size) {
  const auto [found, added] = content_ids_.try_emplace({key_of(place), size});
  if (!added) return found->second;
  const NodeId id = found->second = fresh_node();
  Object& target = objects_[place.object];
  const Content& made = target.contents.emplace_back(Content{place.offsets, size, id});
  graph_->add_work(kWorkOfOverlap * target.readers.size());
  for (std::size_t index = 0, count = target.readers.size(); index < count; ++index) target.readers[index](made);
  return id;
}

// A pointer that seems to lead to a constant, such as a virtual table, does not really do so where it is written
// through.
void PointsTo::store(NodeId from, const Place& place, std::int64_t size) {
  if (place.object == kForeign) return copy(from, escaped_);
  if (!objects_[place.object].read_only) copy(from, content(place, size));
}

// All loads from one place share a node, so that the object's contents are matched with that place only once.
PointsTo::NodeId PointsTo::loaded(const Place& place, std::int64_t size) {
  const auto [found, added] = load_ids_.try_emplace({key_of(place), size});
  if (!added) return found->second;
  const NodeId id = found->second = fresh_node();
  read(place, size, [this, id](const Content& stored) { copy(stored.node, id); });
  return id;
}

// Calls the reader for each content that overlaps the range, be it there already or added later.
void PointsTo::read(const Place& place, std::int64_t size, std::function<void(const Content&)> reader) {
  touch(place.object);
  if (place.object == kForeign) return reader({place.offsets, 8, foreign_});
  Object& source = objects_[place.object];
  const auto& kept =
      source.readers.emplace_back([offsets = place.offsets, size, reader = std::move(reader)](const Content& stored) {
        if (overlap(offsets, size, stored.offsets, stored.size)) reader(stored);
      });
  graph_->add_work(kWorkOfOverlap * source.contents.size());
  for (std::size_t index = 0, count = source.contents.size(); index < count; ++index) kept(source.contents[index]);
}

void PointsTo::solve() {
  do {
    while (functions_added_ < reached_.size()) {
      llvm::Function& function = *reached_[functions_added_++];
      layout_ = &function.getDataLayout();
      hooks_.prepare(function);
      for (llvm::Instruction& instruction : llvm::instructions(function)) add_instruction(instruction);
    }
    exhausted_ = exhausted_ || !graph_->propagate(budget_);
  } while (functions_added_ < reached_.size());
}

void PointsTo::forget_solution() {
  node_ids_.clear();
  for (Object& object : objects_) object.contents.clear();
}

void PointsTo::reach(llvm::Function& function) { reached_.insert(&function); }

std::vector<Place> PointsTo::places_at(NodeId node) const {
  std::vector<Place> all;
  for (const PlaceId place : graph_->elements(node)) all.push_back(places_[place]);
  return all;
}

std::vector<Place> PointsTo::places(const Value& pointer) const {
  const auto known = node_ids_.find(&pointer);
  return known == node_ids_.end() ? std::vector<Place>() : places_at(known->second);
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
    for (const PlaceId target : graph_->elements(stored.node)) all.push_back(places_[target]);
  }
  return all;
}

// For each object, whether pointers lead to it from one of the roots or from a global that is not constant.
std::vector<bool> PointsTo::reachable(std::vector<AbstractObjectId> roots, ThreadLocals locals) const {
  for (AbstractObjectId id = 0; id < objects_.size(); ++id) {
    const auto* global = llvm::dyn_cast_or_null<llvm::GlobalVariable>(objects_[id].origin);
    if (!global || global->isConstant() || global->hasMetadata(kRuntimeMetadata)) continue;
    if (locals == ThreadLocals::Global || !global->isThreadLocal()) roots.push_back(id);
  }
  std::vector<bool> reached(objects_.size());
  while (!roots.empty()) {
    const AbstractObjectId id = roots.back();
    roots.pop_back();
    if (id == kForeign || reached[id]) continue;
    reached[id] = true;
    for (const Content& stored : objects_[id].contents) {
      for (const PlaceId place : graph_->elements(stored.node)) roots.push_back(places_[place].object);
    }
  }
  return reached;
}

std::vector<bool> PointsTo::shared_objects(ThreadLocals locals) const {
  std::vector<AbstractObjectId> roots;
  for (const Value* argument : spawn_arguments_) {
    for (const Place& place : places(*argument)) roots.push_back(place.object);
  }
  return reachable(std::move(roots), locals);
}

std::vector<bool> PointsTo::public_objects() const {
  std::vector<AbstractObjectId> roots;
  for (const PlaceId place : graph_->elements(escaped_)) roots.push_back(places_[place].object);
  for (AbstractObjectId id = 0; id < objects_.size(); ++id) {
    const auto* made = llvm::dyn_cast_or_null<llvm::Instruction>(objects_[id].origin);
    if (made && made->getMetadata(kFreshMetadata)) roots.push_back(id);
  }
  return reachable(std::move(roots));
}

}  // namespace riffle::extractor
