#include "extractor/lower/names.hpp"

#include <fmt/core.h>
#include <llvm/IR/InstIterator.h>

#include <algorithm>

#include "extractor/analysis/slice.hpp"
#include "extractor/bind/types.hpp"
#include "extractor/library/layouts.hpp"
#include "extractor/variable_names.hpp"

namespace riffle::extractor {
namespace {

constexpr std::int64_t kMaxCopiedForNames = 256;

struct Found {
  std::string name;
  const Type* type = nullptr;    // if it starts there
  const Type* around = nullptr;  // the outermost that has this name
};

/// `prefix` is empty for an object with no name of its own, whose fields then go by their class.
Found descend(const Catalog& catalog, const Type& type, std::int64_t offset, const std::string& prefix, bool indexed) {
  if (const std::int64_t step = catalog.type(type.element).size; type.kind == Type::Kind::Array && step != 0) {
    return descend(catalog, catalog.type(type.element), offset % step,
                   indexed && !prefix.empty() ? fmt::format("{}[{}]", prefix, offset / step) : prefix, indexed);
  }
  for (const Field& field : type.fields) {
    const Type& inner = catalog.type(field.type);
    if (offset < field.offset || offset >= field.offset + inner.size) continue;
    const bool shown = type.user && !type.closure && !field.name.empty();
    const std::string name = !shown ? prefix : prefix.empty() ? member_name(type, field) : prefix + "." + field.name;
    Found found = descend(catalog, inner, offset - field.offset, name, indexed);
    if (found.name == prefix) found.around = &type;
    return found;
  }
  return {prefix, offset == 0 ? &type : nullptr, &type};
}

/// The name at a place, by the largest object that is known to lie around it.
Found find_name(const Catalog& catalog, const Memory& memory, const Place& place) {
  const std::int64_t offset = model::owning_offset(place.offsets.offset);
  const bool indexed = place.offsets.stride == 0 || place.offsets.offset >= model::kShadowBase;
  Found best;
  std::int64_t best_size = 0;
  for (const Memory::View& view : memory.views(place.object)) {
    const Type& type = catalog.type(view.type);
    std::int64_t within = offset - view.offsets.offset;
    if (view.offsets.stride != 0 && within > 0) within %= view.offsets.stride;
    if (within < 0 || within >= type.size || type.size <= best_size) continue;
    const Found found = descend(catalog, type, within, view.name == type.name ? "" : view.name, indexed);
    if (found.name.empty()) continue;
    best_size = type.size;
    best = found;
  }
  return best;
}

void describe_part_of_map(const Catalog& catalog, const Type& map, model::Field& field) {
  using Part = model::Field::Part;
  const std::int64_t table = model::shadow_of(model::owning_offset(field.where.offset));
  const auto lies_in = [&](std::int64_t first, std::int64_t size) {
    field.slots = {table + first, size, table + first + size * model::kMapCapacity};
    return field.where.offset >= field.slots.offset && field.where.offset < field.slots.end;
  };
  const std::int64_t item_size = map.item_size != 0 ? map.item_size : sizeof(void*);
  if (lies_in(layout::kPresent, 1)) {
    field.part = Part::Presence;
    field.type = {model::ValueType::Kind::Bool, 1};
  } else if (lies_in(layout::kItems, item_size)) {
    const bool is_key = map.element.empty() || (field.where.offset - field.slots.offset) % item_size < map.value_offset;
    field.part = is_key ? Part::Key : Part::Value;
    if (!is_key && map.item_size != 0) field.type = value_type(catalog.type(map.element));
  }
}

void add_members(const Catalog& catalog, const Type& type, std::int64_t offset, std::set<std::int64_t>& offsets) {
  for (const Field& field : type.user ? type.fields : std::vector<Field>()) {
    const Type& inner = catalog.type(field.type);
    if (!inner.user && inner.kind != Type::Kind::Array) offsets.insert(offset + field.offset);
    add_members(catalog, inner, offset + field.offset, offsets);
  }
}

struct Holding {
  Place holder;
  std::vector<Place> held;
};

std::vector<Holding> find_holdings(const PointsTo& points_to, const Memory& memory) {
  std::vector<Holding> holdings;
  std::set<Place> seen;
  for (const llvm::Function* function : points_to.functions()) {
    for (const llvm::Instruction& instruction : llvm::instructions(*function)) {
      if (!written_through(instruction) && !llvm::isa<llvm::StoreInst>(instruction)) continue;
      for (const Access& access : memory.accesses(instruction)) {
        const bool is_copy = llvm::isa<llvm::MemTransferInst>(instruction);
        const std::int64_t copied = is_copy ? std::min(size_of_access(instruction), kMaxCopiedForNames) : 0;
        for (std::int64_t at = 0; access.writes && access.size >= 8 && (at == 0 || at < copied); at += 8) {
          const Place holder = access.place.moved(at);
          if (seen.insert(holder).second) holdings.push_back({holder, points_to.stored_in(holder, 8)});
        }
      }
    }
  }
  std::erase_if(holdings, [](const Holding& holding) { return holding.held.empty(); });
  return holdings;
}

/// For what a pointer leads to that lies in an object, and has no name of its own.
std::string name_behind(const std::string& object, const Place& holder) {
  constexpr std::string_view kPart = "a part of ";
  if (object.starts_with(kPart)) return object;
  const bool is_whole = holder.offsets.offset == 0 || object.ends_with("[]");
  return is_whole && object.find(' ') == std::string::npos ? "*" + object : std::string(kPart) + object;
}

}  // namespace

std::optional<model::Field> field_at(const Catalog& catalog, const Memory& memory, const Place& place) {
  const Found found = find_name(catalog, memory, place);
  if (found.name.empty()) return std::nullopt;
  model::Field field{.where = place.offsets,
                     .name = found.name,
                     .type = found.type ? value_type(*found.type) : model::ValueType{},
                     .size = found.around->size};
  const std::int64_t offset = place.offsets.offset;
  if (offset < model::kShadowBase) return field;
  field.part = model::Field::Part::Upkeep;
  field.type = {};
  if (const Type& owner = unwrapped(catalog, *found.around); owner.family == Family::Map)
    describe_part_of_map(catalog, owner, field);
  return field;
}

std::vector<Place> members_of(const Catalog& catalog, const Memory& memory, AbstractObjectId object) {
  std::set<std::int64_t> offsets;
  for (const Memory::View& view : memory.views(object)) {
    if (view.offsets.stride == 0) add_members(catalog, catalog.type(view.type), view.offsets.offset, offsets);
  }
  std::vector<Place> places;
  for (const std::int64_t offset : offsets) places.push_back({object, {offset}});
  return places;
}

// Fields and globals come first, as all threads know them. Then come local variables, and then what those lead to.
std::map<AbstractObjectId, std::string> names_by_holder(const Catalog& catalog, const PointsTo& points_to,
                                                        const Memory& memory) {
  const std::vector<Holding> holdings = find_holdings(points_to, memory);
  std::map<AbstractObjectId, std::string> names;
  for (const auto& [holder, held] : holdings) {
    const Found found = memory.shared(holder.object) ? find_name(catalog, memory, holder) : Found();
    if (found.name.empty()) continue;
    const Family family = unwrapped(catalog, *found.around).family;
    const std::string name = family == Family::Sequence || family == Family::Map ? found.name + "[]"
                             : family == Family::SharedPointer && !found.type    ? "the owners of " + found.name
                                                                                 : "*" + found.name;
    for (const Place& place : held) names.try_emplace(place.object, name);
  }
  for (AbstractObjectId object = 0; object < points_to.objects(); ++object) {
    const auto* made = llvm::dyn_cast_or_null<llvm::Instruction>(points_to.origin(object));
    if (!made) continue;
    if (made->hasMetadata(kHolderMetadata)) names.try_emplace(object, ("*" + text_of(*made, kHolderMetadata)).str());
    if (!variable_name(*made).empty()) names[object] = variable_name(*made);
  }
  for (std::size_t named = 0; std::exchange(named, names.size()) != names.size();) {
    for (const auto& [holder, held] : holdings) {
      const auto outer = names.find(holder.object);
      if (outer == names.end()) continue;
      for (const Place& place : held) names.try_emplace(place.object, name_behind(outer->second, holder));
    }
  }
  return names;
}

}  // namespace riffle::extractor
