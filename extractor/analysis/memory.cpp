#include "extractor/analysis/memory.hpp"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

#include <algorithm>
#include <numeric>

#include "extractor/bind/types.hpp"
#include "extractor/library/layouts.hpp"
#include "extractor/mutable_members.hpp"
#include "extractor/prepare/stand_ins.hpp"

namespace riffle::extractor {

using CellKind = spec::Cell::Kind;

namespace {

// A write to a cell past these elements is a gap, which Emitter::guard_write adds.
constexpr std::int64_t kMaxViewedElements = 64;

void find_mutable(const Catalog& catalog, const TypeKey& key, std::int64_t base, std::vector<Field>& found) {
  const Type& type = catalog.type(key);
  const auto has_mutable = [&](const TypeKey& part, const Type&) {
    return catalog.types.contains(mutable_members_of(part));
  };
  if (type.kind == Type::Kind::Array && contains(catalog, key, has_mutable))
    found.push_back({.type = key, .offset = base});
  for (const Field& field : catalog.type(mutable_members_of(key)).fields)
    found.push_back({.type = field.type, .offset = base + field.offset});
  for (const Field& field : type.fields) find_mutable(catalog, field.type, base + field.offset, found);
}

/// If a virtual call passes the argument as a pointer to const: the members that the callee can write all the same. All
/// overrides have one signature, so one that is known tells it for those that are not.
std::optional<std::vector<Field>> writable_parts(const Program& program, const PointsTo& points_to,
                                                 const llvm::CallBase& call, unsigned index) {
  const llvm::ArrayRef<llvm::Function*> callees = points_to.callees(call);
  if (!call.hasFnAttr(kVirtualCall) || callees.empty()) return std::nullopt;
  TypeKey common;
  for (const llvm::Function* callee : callees) {
    const Function* described = program.described(*callee);
    if (!described || !described->has_signature) return std::nullopt;
    // The type of `this` differs from one override to the next.
    const auto parameter = std::ranges::find_if(
        described->parameters, [&](const Parameter& one) { return one.first == index && one.count == 1; });
    if (parameter == described->parameters.end() || parameter == described->parameters.begin() ||
        (!common.empty() && common != parameter->type))
      return std::nullopt;
    common = parameter->type;
  }
  const Type& pointer = program.catalog.type(common);
  if (pointer.kind != Type::Kind::Pointer || !pointer.to_const || program.catalog.type(pointer.element).dynamic)
    return std::nullopt;
  std::vector<Field> parts;
  find_mutable(program.catalog, pointer.element, 0, parts);
  return parts;
}

using Views = std::map<AbstractObjectId, std::set<Memory::View>>;

/// Whether the view is of an allocated array that is too long to watch as a whole, or that grows.
bool is_open_ended(const Memory::View& view) {
  const auto& [first, stride, end] = view.offsets;
  return view.name.empty() && stride != 0 && (end - first) / stride >= kMaxViewedElements;
}

/// Those in which the code addresses some field by name.
std::set<AbstractObjectId> objects_with_named_fields(const PointsTo& points_to) {
  std::set<AbstractObjectId> objects;
  for (const llvm::Function* function : points_to.functions()) {
    for (const llvm::Instruction& instruction : llvm::instructions(*function)) {
      if (!llvm::isa<llvm::GetElementPtrInst>(instruction) || !instruction.hasMetadata(kViewMetadata)) continue;
      for (const Place& place : points_to.places(*instruction.getOperand(0))) objects.insert(place.object);
    }
  }
  return objects;
}

/// An object that a block copy carries, and where it lies in that block.
struct Carried {
  TypeKey type;
  std::int64_t offset = 0;
  int cell = 0;

  auto operator<=>(const Carried&) const = default;
};

/// The objects with cells that a copy of a known size takes from its source.
std::set<Carried> carried_by(const llvm::MemTransferInst& copy, const Program& program, const PointsTo& points_to,
                             const Views& views) {
  std::set<Carried> carried;
  const std::int64_t size = constant_size(*copy.getLength());
  const auto add = [&](const Place& source, const Memory::View& view, const TypeKey& owner, int cell) {
    const std::int64_t period = std::gcd(source.offsets.stride, view.offsets.stride);
    for (const std::int64_t within : offsets_of(program.catalog, view.type, owner)) {
      const std::int64_t distance = view.offsets.offset + within - source.offsets.offset;
      const std::int64_t own = program.catalog.type(owner).size;
      if (period != 0 && period < own) continue;
      std::int64_t offset = period == 0 ? distance : (distance % period + period) % period;
      for (int count = 0; offset >= 0 && offset + own <= size && count < (period == 0 ? 1 : kMaxViewedElements);
           ++count, offset += period)
        carried.insert({owner, offset, cell});
    }
  };
  for (const Place& source : points_to.places(*copy.getRawSource())) {
    const auto known = views.find(source.object);
    for (int cell = 0; known != views.end() && cell < std::ssize(program.bindings.cells); ++cell) {
      for (const Home& home : program.bindings.cells[cell].homes) {
        if (home.owner.empty() || program.spec.cells[cell].kind != CellKind::Variable) continue;
        for (const Memory::View& view : known->second) add(source, view, home.owner, cell);
      }
    }
  }
  return carried;
}

// What is copied as a whole has its type at the other end too, though no code may name a field there.
void follow_copies(llvm::ArrayRef<const llvm::MemTransferInst*> copies, const Program& program,
                   const PointsTo& points_to, const std::set<AbstractObjectId>& declared, Views& views) {
  const auto add = [&](const Place& place, const TypeKey& type) {
    if (place.object == PointsTo::kForeign || points_to.is_loan(place.object) || declared.contains(place.object))
      return false;
    const auto overlaps = [&](const Memory::View& other) {
      return overlap(place.offsets, program.catalog.type(type).size, other.offsets,
                     program.catalog.type(other.type).size) &&
             (other.type != type || other.offsets == place.offsets);
    };
    std::set<Memory::View>& known = views[place.object];
    return std::ranges::none_of(known, overlaps) && known.insert({place.offsets, type}).second;
  };
  for (bool changed = true; std::exchange(changed, false);) {
    for (const llvm::MemTransferInst* copy : copies) {
      for (const Carried& object : carried_by(*copy, program, points_to, views)) {
        for (const Place& target : points_to.places(*copy->getRawDest()))
          changed = add(target.moved(object.offset), object.type) || changed;
      }
    }
  }
}

}  // namespace

Memory::Memory(const Program& program, PointsTo& points_to, const Objects* objects, Synthesizer& synthesizer)
    : program_(program), points_to_(points_to) {
  for (int cell = 0; const BoundCell& bound : program.bindings.cells) {
    if (program.spec.constrains(cell)) constrained_ |= model::cell_criterion(cell);
    if (bound.found && program.spec.cells[cell].kind == CellKind::Calls)
      cells_[points_to.object(*synthesizer.counter(cell))].push_back({cell});
    for (int key = 0, rows = rows_of_store(program, cell); key < rows; ++key) {
      cells_[points_to.object(*synthesizer.counter(cell))].push_back({cell, std::int64_t{8} * key});
    }
    for (const Home& home : bound.homes) {
      if (const llvm::GlobalVariable* global = program.module.getNamedGlobal(home.global))
        add_sites(cell, points_to.object(*global), 0, home);
    }
    ++cell;
  }
  shared_ = points_to.shared_objects();
  find_views(objects);
  const std::set<AbstractObjectId> named = objects_with_named_fields(points_to);
  for (const auto& [object, views] : views_) {
    // Nothing shows that the first element of a mere store of copies is ever made.
    if (!named.contains(object) && std::ranges::all_of(views, is_open_ended)) continue;
    for (int cell = 0; shared(object) && cell < std::ssize(program.bindings.cells); ++cell) {
      for (const Home& home : program.bindings.cells[cell].homes) {
        for (const std::int64_t host : hosts_in(object, home)) add_sites(cell, object, host, home);
      }
    }
  }
  for (const BoundCell& field : program.bindings.benign) add_benign(field);
}

std::set<std::int64_t> Memory::hosts_in(AbstractObjectId object, const Home& home) const {
  std::set<std::int64_t> hosts;
  if (home.owner.empty()) return hosts;
  for (const View& view : views(object)) {
    const auto& [first, stride, end] = view.offsets;
    // The first of a list's nodes is its end, which never holds a value.
    if (is_open_ended(view) && first != 0 && stride > program_.catalog.type(view.type).size) continue;
    const bool is_short =
        stride != 0 && (end - first) / stride < (view.name.empty() ? kMaxViewedElements : kMaxElements);
    const std::int64_t count = is_short ? (end - 1 - first) / stride + 1 : 1;
    for (const std::int64_t within : offsets_of(program_.catalog, view.type, home.owner)) {
      for (std::int64_t index = 0; index < count && first >= 0; ++index) hosts.insert(first + index * stride + within);
    }
  }
  return hosts;
}

void Memory::add_benign(const BoundCell& field) {
  const Home& home = field.homes.front();
  const std::int64_t size =
      field.bit_width != 0 ? (field.bit_offset + field.bit_width + 7) / 8 : program_.catalog.type(field.type).size;
  const auto add = [&](AbstractObjectId object, std::int64_t host) {
    for (const std::int64_t within : home.offsets) ranges_[object].push_back({host + within, size});
  };
  if (const llvm::GlobalVariable* global = program_.module.getNamedGlobal(home.global))
    add(points_to_.object(*global), 0);
  for (const auto& [object, views] : views_) {
    for (const std::int64_t host : hosts_in(object, home)) add(object, host);
  }
}

const std::vector<model::NamedRange>& Memory::ranges(AbstractObjectId object) const {
  static const std::vector<model::NamedRange> none;
  const auto found = ranges_.find(object);
  return found == ranges_.end() ? none : found->second;
}

std::optional<int> Memory::range_around(const Place& place, std::int64_t size) const {
  const auto& [first, stride, end] = place.offsets;
  std::optional<int> cell;
  for (std::int64_t offset = first; offset == first || (stride != 0 && offset < end);
       offset += std::max<std::int64_t>(stride, 1)) {
    const auto holds = [&](const model::NamedRange& range) {
      return range.holds(offset) && range.holds(offset + size - 1);
    };
    const auto around = std::ranges::find_if(ranges(place.object), holds);
    if (around == ranges(place.object).end() || cell.value_or(around->cell) != around->cell) return std::nullopt;
    cell = around->cell;
  }
  return cell;
}

bool Memory::is_preexisting(AbstractObjectId object) const {
  const auto* made = llvm::dyn_cast_or_null<llvm::Instruction>(points_to_.origin(object));
  return made && made->hasMetadata(kPreexistingMetadata);
}

std::int64_t size_of_access(const llvm::Instruction& instruction) {
  if (const auto* block = llvm::dyn_cast<llvm::MemIntrinsic>(&instruction)) return constant_size(*block->getLength());
  const llvm::Value* value = llvm::isa<llvm::LoadInst>(instruction)
                                 ? &instruction
                                 : instruction.getOperand(llvm::isa<llvm::StoreInst>(instruction) ? 0 : 1);
  return static_cast<std::int64_t>(instruction.getDataLayout().getTypeStoreSize(value->getType()));
}

void Memory::add_sites(int cell, AbstractObjectId object, std::int64_t host, const Home& home) {
  const spec::Cell& declared = program_.spec.cells[cell];
  const Type& type = program_.catalog.type(program_.bindings.cells[cell].type);
  for (const std::int64_t within : home.offsets) {
    const std::int64_t offset = host + within;
    if (declared.kind != CellKind::Calls)
      ranges_[object].push_back({offset, declared.kind == CellKind::Variable ? size_of(cell) : type.size, cell});
    // The search for memory errors and races needs a cell only for its starting value, or for a constraint.
    if (program_.checks_memory() && declared.initially.empty() && declared.kind != CellKind::Calls &&
        !program_.spec.constrains(cell))
      continue;
    if (declared.kind == CellKind::Calls) {
      cells_[object].push_back({.cell = cell, .offset = -1, .holder = offset});
    } else if (declared.kind != CellKind::Entry) {
      cells_[object].push_back({cell, offset, host});
    }
    const std::int64_t table = model::shadow_of(offset);
    for (int key = 0;
         declared.kind == CellKind::Entry && key < (declared.count == 0 ? program_.bindings.keys : declared.count);
         ++key) {
      cells_[object].push_back({cell, table + layout::kItems + key * type.item_size + type.value_offset, host,
                                table + layout::kPresent + key, offset});
    }
  }
}

// Cells that are fields lie in every object of their class, so each abstract object needs a type. Globals and
// pre-existing objects are declared with one. An allocation has none, and gets those whose fields the code addresses
// in it, or which it copies there.
void Memory::find_views(const Objects* objects) {
  for (AbstractObjectId object = 1; object < points_to_.objects(); ++object) {
    const llvm::Value* origin = points_to_.origin(object);
    const auto global = origin && llvm::isa<llvm::GlobalVariable>(origin)
                            ? program_.catalog.globals.find(origin->getName().str())
                            : program_.catalog.globals.end();
    if (global != program_.catalog.globals.end()) views_[object].insert({{}, global->second.type, global->second.name});
    if (const Objects::Made* made = origin && objects ? objects->made_by(*origin) : nullptr) {
      const std::int64_t size = program_.catalog.type(made->type).size;
      views_[object].insert({made->count > 1 ? model::Offsets{0, size, size * (made->count - 1) + 1} : model::Offsets{},
                             made->type, made->name});
    }
  }
  std::set<AbstractObjectId> declared;
  for (const auto& [object, views] : views_) declared.insert(object);
  Views sure;
  Views possible;
  std::vector<const llvm::MemTransferInst*> copies;
  for (const llvm::Function* function : points_to_.functions()) {
    for (const llvm::Instruction& instruction : llvm::instructions(*function)) {
      if (const auto* copy = llvm::dyn_cast<llvm::MemTransferInst>(&instruction)) copies.push_back(copy);
      const llvm::StringRef type =
          llvm::isa<llvm::GetElementPtrInst, llvm::CallInst>(instruction) ? text_of(instruction, kViewMetadata) : "";
      const std::vector<Place> places =
          type.empty() ? std::vector<Place>() : points_to_.places(*instruction.getOperand(0));
      for (const Place& place : places) {
        if (place.object != PointsTo::kForeign && !points_to_.is_loan(place.object) && !views_.contains(place.object))
          (places.size() == 1 ? sure : possible)[place.object].insert({place.offsets, type.str()});
      }
    }
  }
  // A pointer with several targets may not really lead to each, so its type counts unless a sure one contradicts it.
  for (auto& [object, views] : possible) {
    std::set<View>& known = sure[object];
    const std::set<View> certain = known;
    for (const View& view : views) {
      const auto contradicts = [&](const View& other) {
        const Catalog& catalog = program_.catalog;
        return overlap(view.offsets, catalog.type(view.type).size, other.offsets, catalog.type(other.type).size) &&
               offsets_of(catalog, view.type, other.type).empty() && offsets_of(catalog, other.type, view.type).empty();
      };
      if (std::ranges::none_of(certain, contradicts)) known.insert(view);
    }
  }
  views_.merge(sure);
  follow_copies(copies, program_, points_to_, declared, views_);
}

const std::set<Memory::View>& Memory::views(AbstractObjectId object) const {
  static const std::set<View> none;
  const auto found = views_.find(object);
  return found == views_.end() ? none : found->second;
}

const std::vector<model::CellSite>& Memory::cells(AbstractObjectId object) const {
  static const std::vector<model::CellSite> none;
  const auto found = cells_.find(object);
  return found == cells_.end() ? none : found->second;
}

std::int64_t Memory::size_of(int cell) const {
  const BoundCell& bound = program_.bindings.cells[cell];
  const Type& type = unwrapped(program_.catalog, program_.catalog.type(bound.type));
  switch (program_.spec.cells[cell].kind) {
    case CellKind::Calls: return 4;
    case CellKind::Size:
    case CellKind::Store: return 8;
    case CellKind::Entry: return type.item_size == 0 ? 0 : program_.catalog.type(type.element).size;
    default: return bound.bit_width != 0 ? (bound.bit_offset + bound.bit_width + 7) / 8 : type.size;
  }
}

std::vector<int> Memory::cells_in(const Place& place, std::int64_t size) const {
  std::vector<int> found;
  for (const model::CellSite& site : cells(place.object)) {
    const auto touches = [&](std::int64_t offset, std::int64_t length) {
      return length != 0 && overlap(place.offsets, size, {offset}, length);
    };
    const bool value = site.offset >= 0 && touches(site.offset, size_of(site.cell));
    const bool entry = site.presence && (touches(*site.presence, 1) || touches(*site.holder, 8));
    if ((value || entry) && std::ranges::count(found, site.cell) == 0) found.push_back(site.cell);
  }
  return found;
}

std::optional<int> Memory::cell_named_by(const llvm::Value& pointer) const {
  if (program_.checks_memory() || llvm::isa<llvm::ConstantData>(pointer)) return std::nullopt;
  // A block operation can cover several fields, or a whole object.
  std::int64_t size = 1;
  for (const llvm::User* user : pointer.users()) {
    const auto* block = llvm::dyn_cast<llvm::MemIntrinsic>(user);
    if (!block || block->getRawDest() != &pointer) continue;
    size = std::max(size, constant_size(*block->getLength()));
    const auto* copy = llvm::dyn_cast<llvm::MemTransferInst>(block);
    const std::set<Carried> carried = copy ? carried_by(*copy, program_, points_to_, views_) : std::set<Carried>();
    if (!carried.empty()) return carried.begin()->cell;
  }
  llvm::APInt offset(64, 0);
  for (const llvm::Value* base = &pointer; !llvm::isa<llvm::ConstantData>(base);) {
    for (const llvm::User* user : base->users()) {
      const llvm::StringRef type =
          is(*user, Intrinsic::View) ? text_of(*llvm::cast<llvm::Instruction>(user), kViewMetadata) : "";
      for (int cell = 0; !type.empty() && cell < std::ssize(program_.bindings.cells); ++cell) {
        const auto there = [&](const Home& home) {
          return home.owner == type && std::ranges::any_of(home.offsets, [&](std::int64_t field) {
                   return field >= offset.getSExtValue() && field < offset.getSExtValue() + size;
                 });
        };
        if (program_.spec.cells[cell].kind == CellKind::Variable &&
            std::ranges::any_of(program_.bindings.cells[cell].homes, there))
          return cell;
      }
    }
    const auto* address = llvm::dyn_cast<llvm::GEPOperator>(base);
    if (!address || !address->accumulateConstantOffset(program_.module.getDataLayout(), offset)) break;
    base = address->getPointerOperand();
  }
  return std::nullopt;
}

bool Memory::let_out(int cell) const {
  const std::vector<bool> reached = points_to_.public_objects();
  return instances(cell) == 0 || std::ranges::any_of(cells_, [&](const auto& one) {
           return std::ranges::count(one.second, cell, &model::CellSite::cell) != 0 && reached[one.first];
         });
}

std::size_t Memory::instances(int cell) const {
  std::size_t count = 0;
  for (const auto& [object, sites] : cells_) count += std::ranges::count(sites, cell, &model::CellSite::cell);
  return count;
}

std::vector<Access> Memory::accesses(const llvm::Instruction& instruction) const {
  std::vector<Access> all;
  const auto add = [&](const llvm::Value* pointer, std::int64_t size, bool reads, bool writes) {
    for (const Place& place : points_to_.places(*pointer)) {
      if (place.object != PointsTo::kForeign && !points_to_.is_loan(place.object))
        all.push_back({place, size != 0 ? size : place.open_size(), reads, writes});
    }
  };
  const auto operand = [&](unsigned index) { return instruction.getOperand(index); };
  const auto* call = llvm::dyn_cast<llvm::CallBase>(&instruction);
  if (llvm::isa<llvm::LoadInst>(instruction)) {
    add(operand(0), size_of_access(instruction), true, false);
  } else if (llvm::isa<llvm::StoreInst>(instruction)) {
    add(operand(1), size_of_access(instruction), false, true);
  } else if (llvm::isa<llvm::AtomicRMWInst, llvm::AtomicCmpXchgInst>(instruction)) {
    add(operand(0), size_of_access(instruction), true, true);
  } else if (const auto* block = llvm::dyn_cast<llvm::MemIntrinsic>(&instruction)) {
    add(block->getRawDest(), constant_size(*block->getLength()), false, true);
    if (llvm::isa<llvm::MemTransferInst>(block)) add(operand(1), constant_size(*block->getLength()), true, false);
  } else if (const Primitive* primitive = primitive_of(instruction)) {
    switch (primitive->kind) {
      case Intrinsic::Count:
      case Intrinsic::Await: add(operand(0), 4, true, true); break;
      case Intrinsic::Claim:
        add(operand(0), 8, true, true);
        for (Access& guard : all) guard.place = guard.place.moved(-4);
        break;
      case Intrinsic::Park: add(operand(0), constant_size(*operand(1)), true, false); break;
      case Intrinsic::Forget: add(operand(0), constant_size(*operand(1)), false, true); break;
      case Intrinsic::Unsupported:
        add(operand(0), 8, false, true);
        for (const Access& own : std::vector(all)) all.push_back({own.place.shadow(), layout::kTableSize, false, true});
        break;
      case Intrinsic::Lend: add(operand(1), 1, false, false); break;
      case Intrinsic::Touch:
      case Intrinsic::Life:
      case Intrinsic::Sync:
        if (!call->arg_empty() && operand(0)->getType()->isPointerTy()) add(operand(0), 1, false, false);
        break;
      default: break;
    }
  } else if (call &&
             (llvm::isa<llvm::IntrinsicInst>(call) ? call->mayWriteToMemory() : points_to_.calls_outside(*call))) {
    // These may write through any pointer that they are given. For a shared object that is a gap instead; see gaps.cpp.
    for (const llvm::Use& argument : call->args()) {
      if (!argument->getType()->isPointerTy()) continue;
      const std::optional<std::vector<Field>> parts =
          writable_parts(program_, points_to_, *call, argument.getOperandNo());
      if (!parts) add(argument, 0, false, true);
      for (const Field& part : parts.value_or(std::vector<Field>())) {
        const std::size_t first = all.size();
        add(argument, program_.catalog.type(part.type).size, false, true);
        for (Access& access : llvm::drop_begin(all, first)) access.place = access.place.moved(part.offset);
      }
    }
    if (!llvm::isa<llvm::IntrinsicInst>(call))
      std::erase_if(all, [&](const Access& access) { return shared(access.place.object); });
  }
  return all;
}

}  // namespace riffle::extractor
