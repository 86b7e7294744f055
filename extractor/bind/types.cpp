#include "extractor/bind/types.hpp"

#include <llvm/ADT/StringRef.h>

#include <algorithm>

namespace riffle::extractor {

using Kind = Type::Kind;

bool is_scalar(const Type& type) { return type.kind >= Kind::Bool && type.kind <= Kind::Real; }

const Type& unwrapped(const Catalog& catalog, const Type& type) {
  const bool wraps = type.kind == Kind::Record && !type.user && !type.fields.empty() && type.fields[0].offset == 0 &&
                     (type.family == Family::Atomic ||
                      (type.family == Family::None && (type.fields.size() == 1 || type.fields[0].name == "c")));
  return wraps ? unwrapped(catalog, catalog.type(type.fields[0].type)) : type;
}

std::vector<std::int64_t> offsets_of(const Catalog& catalog, const TypeKey& whole, const TypeKey& part) {
  if (whole == part) return {0};
  std::vector<std::int64_t> offsets;
  const Type& type = catalog.type(whole);
  if (type.kind == Kind::Array) {
    const std::vector<std::int64_t> inner = offsets_of(catalog, type.element, part);
    for (std::int64_t index = 0; index < type.count && !inner.empty() && std::ssize(offsets) < kMaxElements; ++index) {
      for (const std::int64_t offset : inner) offsets.push_back(index * catalog.type(type.element).size + offset);
    }
  }
  for (const Field& field : type.fields) {
    for (const std::int64_t offset : offsets_of(catalog, field.type, part)) offsets.push_back(field.offset + offset);
  }
  return offsets;
}

std::optional<std::int64_t> base_offset(const Catalog& catalog, const TypeKey& derived, const TypeKey& base) {
  if (derived == base) return 0;
  for (const Field& field : catalog.type(derived).fields) {
    const std::optional<std::int64_t> inner = field.base ? base_offset(catalog, field.type, base) : std::nullopt;
    if (inner) return field.offset + *inner;
  }
  return std::nullopt;
}

bool contains(const Catalog& catalog, const TypeKey& key,
              const std::function<bool(const TypeKey&, const Type&)>& test) {
  const Type& type = catalog.type(key);
  return test(key, type) || (type.kind == Kind::Array && contains(catalog, type.element, test)) ||
         std::ranges::any_of(type.fields, [&](const Field& field) { return contains(catalog, field.type, test); });
}

const TypeKey& receiver_of(const Catalog& catalog, const std::string& symbol) {
  return catalog.type(catalog.function(symbol)->parameters.at(0).type).element;
}

model::ValueType value_type(const Type& type) {
  using Shown = model::ValueType::Kind;
  if (type.family == Family::Text) return {Shown::Text};
  if (type.family == Family::Sequence) return {Shown::Signed};
  if (!is_scalar(type)) return {Shown::Pointer};
  const Shown kind = type.kind == Kind::Bool   ? Shown::Bool
                     : type.kind == Kind::Real ? Shown::Real
                     : type.is_signed          ? Shown::Signed
                                               : Shown::Unsigned;
  return {kind, static_cast<int>(type.size), type.enumerators};
}

model::Domain values_of(const Type& type, int width) {
  if (type.kind == Kind::Bool) return model::Domain::between(0, 1);
  if (type.enumerators.empty()) return model::Domain::of_width(width);
  std::vector<std::int64_t> values;
  values.reserve(type.enumerators.size());
  for (const auto& [value, name] : type.enumerators) values.push_back(value);
  return model::Domain::of_values(std::move(values));
}

std::string member_name(const Type& type, const Field& field) {
  llvm::StringRef owner = type.name;
  while (owner.consume_back("::(anonymous)")) {
  }
  return owner.str() + "::" + field.name;
}

}  // namespace riffle::extractor
