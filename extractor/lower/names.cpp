#include "extractor/lower/names.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "extractor/bind/types.hpp"

namespace riffle::extractor {
namespace {

struct Found {
  std::string name;
  const Type* type = nullptr;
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
    const std::string name = !shown           ? prefix
                             : prefix.empty() ? type.name + "::" + field.name
                                              : prefix + "." + field.name;
    return descend(catalog, inner, offset - field.offset, name, indexed);
  }
  return {prefix, offset == 0 ? &type : nullptr};
}

}  // namespace

std::optional<model::Field> field_at(const Catalog& catalog, const Memory& memory, const Place& place) {
  std::int64_t offset = place.offsets.offset;
  const bool shadow = offset >= model::kShadowBase;
  if (shadow) offset = (offset - model::kShadowBase) / model::kShadowScale;
  std::optional<model::Field> best;
  std::int64_t best_size = 0;
  for (const Memory::View& view : memory.views(place.object)) {
    const Type& type = catalog.type(view.type);
    std::int64_t within = offset - view.offsets.offset;
    if (view.offsets.stride != 0 && within > 0) within %= view.offsets.stride;
    if (within < 0 || within >= type.size || type.size <= best_size) continue;
    const Found found =
        descend(catalog, type, within, view.name == type.name ? "" : view.name, place.offsets.stride == 0 || shadow);
    if (found.name.empty()) continue;
    best_size = type.size;
    best = {place.offsets, found.name, found.type ? value_type(*found.type) : model::ValueType{}};
    if (!shadow) continue;
    const bool presence = place.offsets.offset - model::shadow_of(offset) < model::kMapCapacity && found.type;
    best->name += presence ? " has key" : " entry";
    best->type = presence ? model::ValueType{model::ValueType::Kind::Bool, 1} : model::ValueType{};
  }
  return best;
}

}  // namespace riffle::extractor
