// Questions about how types are laid out in one another.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "extractor/catalog.hpp"
#include "interleave/model/model.hpp"

namespace riffle::extractor {

/// No cell or lock is looked for past this many elements of an array.
inline constexpr std::int64_t kMaxElements = 4096;

bool is_scalar(const Type& type);
/// `T` for an atomic or for a library's wrapper around one value, such as a queue around its deque.
const Type& unwrapped(const Catalog& catalog, const Type& type);
/// Where objects of class `part` lie in one of type `whole`, which counts itself.
std::vector<std::int64_t> offsets_of(const Catalog& catalog, const TypeKey& whole, const TypeKey& part);
std::optional<std::int64_t> base_offset(const Catalog& catalog, const TypeKey& derived, const TypeKey& base);
/// Whether the type, or anything that it holds by value, passes.
bool contains(const Catalog& catalog, const TypeKey& key, const std::function<bool(const TypeKey&, const Type&)>& test);

/// The class of a method's `this`.
const TypeKey& receiver_of(const Catalog& catalog, const std::string& symbol);

model::ValueType value_type(const Type& type);
model::Domain values_of(const Type& type, int width);

/// "Class::field". The members of an anonymous struct or union go by the class around it.
std::string member_name(const Type& type, const Field& field);

}  // namespace riffle::extractor
