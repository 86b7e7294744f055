// Where the program hides the way to a function in another type, such as `void*`. A made-up pointer of the right type
// leads to the function anyway; these tell when one from outside may.
#pragma once

#include <algorithm>

#include "extractor/catalog.hpp"

namespace riffle::extractor {

/// The entry of Catalog::usage whose `writes` have the keys below, for the whole program. Types go by their names.
inline constexpr const char* kConversions = "(conversions)";

/// Some code converts a pointer to a function of this type, or to something that holds one.
inline DeclKey converted_from_key(const std::string& type) { return "from " + type; }
/// Some code makes a pointer to this function type or polymorphic class out of something else.
inline DeclKey converted_to_key(const std::string& type) { return "to " + type; }
/// Some code makes one of those pointers out of an integer.
inline constexpr const char* kConvertedInteger = "an integer";
/// Some code converts a pointer to a std::function, or to something that holds one.
inline constexpr const char* kConvertedCallable = "a callable";

/// In the Usage::mentions of a function that uses a function pointer, or makes a pointer to a polymorphic class.
inline constexpr const char* kMayCallConverted = "(may call a converted pointer)";

inline bool has_conversion(const Catalog& catalog, const DeclKey& key) {
  const auto all = catalog.usage.find(kConversions);
  return all != catalog.usage.end() && all->second.writes.contains(key);
}

/// Whether a pointer from outside may be taken for one to this polymorphic class, or to a base of it.
inline bool class_is_converted(const Catalog& catalog, const TypeKey& key) {
  const Type& type = catalog.type(key);
  return type.dynamic && (has_conversion(catalog, converted_to_key(type.name)) ||
                          std::ranges::any_of(type.fields, [&](const Field& field) {
                            return field.base && class_is_converted(catalog, field.type);
                          }));
}

/// Whether a call through a pointer from outside may get to the function. For a method, that is a virtual call.
inline bool address_is_converted(const Catalog& catalog, const Function& function) {
  if (!function.user || !function.address_taken) return false;
  if (function.role == Function::Role::Free)
    return has_conversion(catalog, converted_from_key(catalog.type(function.type).name));
  return !function.parameters.empty() && class_is_converted(catalog, catalog.type(function.parameters[0].type).element);
}

}  // namespace riffle::extractor
