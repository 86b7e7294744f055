#include "extractor/link/focus.hpp"

#include "extractor/bind/types.hpp"
#include "extractor/library/candidates.hpp"

namespace riffle::extractor {
namespace {

using Role = Command::Role;

/// The classes that hold a cell, or that a handler is given.
std::set<TypeKey> classes_of_spec(const Catalog& catalog, const Bindings& bindings) {
  std::set<TypeKey> classes;
  for (const BoundCell& cell : bindings.cells) {
    for (const Home& home : cell.homes) classes.insert(home.owner);
  }
  for (const std::vector<std::string>& symbols : bindings.handlers) {
    for (const std::string& symbol : symbols) {
      for (const Parameter& parameter : catalog.function(symbol)->parameters)
        classes.insert(catalog.type(parameter.type).element);
    }
  }
  classes.erase(TypeKey());
  return classes;
}

/// `kept` says which classes keep their constructors in any case.
void drop_constructors(Catalog& catalog, llvm::function_ref<bool(const std::string&)> in_focus,
                       llvm::function_ref<bool(const TypeKey&)> kept) {
  for (auto& [key, type] : catalog.types) {
    if (!type.constructors.empty() && std::ranges::none_of(type.constructors, in_focus) && !kept(key))
      type.constructors.clear();
  }
}

/// Gives the types of those that it drops.
std::set<TypeKey> drop_callbacks(Catalog& catalog, llvm::function_ref<bool(const std::string&)> in_focus) {
  std::set<TypeKey> narrowed;
  for (auto& [symbol, function] : catalog.functions) {
    if (function.user && function.address_taken && !function.type.empty() && !in_focus(symbol)) {
      function.address_taken = false;
      narrowed.insert(function.type);
    }
  }
  std::erase_if(catalog.functions, [&](const auto& entry) {
    if (!is_candidate(entry.second) || in_focus(entry.first)) return false;
    narrowed.insert(entry.second.result);
    return true;
  });
  return narrowed;
}

}  // namespace

std::set<TypeKey> focus_on_named_sources(const Units& units, const Bindings& bindings, Index& index) {
  std::set<Role> roles;
  for (std::size_t unit = 0; unit < units.size(); ++unit) roles.insert(units.command(unit).role);
  if (!roles.contains(Role::Named) || !roles.contains(Role::InBuild)) return {};

  Catalog& catalog = index.catalog();
  const auto in_focus = [&](const std::string& name) {
    const Index::Symbol* symbol = index.find(name);
    return symbol && symbol->linkage != Linkage::Undefined &&
           std::ranges::any_of(symbol->definitions, [&](const Index::Definition& one) {
             return units.command(one.unit).role != Role::InBuild;
           });
  };
  const std::set<TypeKey> named_classes = classes_of_spec(catalog, bindings);
  const auto is_named = [&](const TypeKey& key, const Type&) { return named_classes.contains(key); };
  drop_constructors(catalog, in_focus, [&](const TypeKey& key) { return contains(catalog, key, is_named); });
  return drop_callbacks(catalog, in_focus);
}

void focus_on_subject(const Bindings& bindings, Index& index) {
  std::set<std::size_t> units;
  for (const std::vector<std::string>& symbols : bindings.handlers) {
    for (const std::string& symbol : symbols) {
      if (const Index::Symbol& defined = *index.find(symbol); defined.linkage == Linkage::Strong)
        units.insert(defined.definitions.front().unit);
    }
  }
  const auto in_focus = [&](const std::string& name) {
    const Index::Symbol* symbol = index.find(name);
    return symbol && symbol->linkage != Linkage::Undefined &&
           (symbol->linkage == Linkage::Inline || units.contains(symbol->definitions.front().unit));
  };
  drop_constructors(index.catalog(), in_focus, [&](const TypeKey& key) { return bindings.subjects.contains(key); });
  drop_callbacks(index.catalog(), [](const std::string&) { return false; });
}

}  // namespace riffle::extractor
