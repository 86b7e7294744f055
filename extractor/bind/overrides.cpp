#include "extractor/bind/overrides.hpp"

#include <algorithm>

#include "extractor/bind/types.hpp"

namespace riffle::extractor {

std::vector<std::string> overrides_of_library_class(const Catalog& catalog, const TypeKey& key) {
  std::vector<std::string> symbols;
  const Type& type = catalog.type(key);
  if (type.user || !type.dynamic) return symbols;
  // The catalog has no bases for an opaque class, so a class that lies above one is found by the overridden method.
  const auto is_own = [scope = type.name + "::"](const std::string& method) { return method.starts_with(scope); };
  for (const auto& [symbol, method] : catalog.functions) {
    if (!method.user || method.role != Function::Role::Method || method.overridden.empty() || method.parameters.empty())
      continue;
    if (std::ranges::any_of(method.overridden, is_own) ||
        base_offset(catalog, catalog.type(method.parameters[0].type).element, key))
      symbols.push_back(symbol);
  }
  return symbols;
}

}  // namespace riffle::extractor
