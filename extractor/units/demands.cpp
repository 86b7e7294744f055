#include "extractor/units/demands.hpp"

#include <llvm/ADT/StringRef.h>

#include <algorithm>

#include "spec/names.hpp"

namespace riffle::extractor {
namespace {

bool names_any(const std::string& written, const std::set<std::string>& declared) {
  const std::string name = spec::without_template_arguments(declared_name(written));
  return std::ranges::any_of(declared, [&](const std::string& one) { return spec::names(name, one); });
}

bool lies_in(const std::string& written, const std::set<std::string>& scopes) {
  return scopes.contains(scope_and_identifier(declared_name(written)).first);
}

}  // namespace

std::string_view declared_name(std::string_view written) {
  const std::string_view name = spec::split_parameters(written).name;
  return name.substr(0, name.find('.'));
}

std::pair<std::string, std::string> scope_and_identifier(std::string_view name) {
  const std::string plain = spec::without_template_arguments(name);
  const auto [scopes, identifier] = llvm::StringRef(plain).rsplit("::");
  if (identifier.empty()) return {"", plain};
  return {scopes.substr(scopes.rfind(':') + 1).str(), identifier.str()};
}

Demands Demands::of(const spec::Declarations& spec) {
  using Kind = spec::Cell::Kind;
  Demands demands{.subjects = spec.scan_rules};
  for (const auto* functions : {&spec.handlers, &spec.constructors}) {
    for (const spec::Handler& one : *functions) demands.followed.insert(one.function);
  }
  for (const spec::Cell& cell : spec.cells) {
    if (cell.kind != Kind::Store) (cell.kind == Kind::Calls ? demands.called : demands.followed).insert(cell.name);
    for (const spec::StoreFunction& function : cell.functions) demands.stores.insert(function.name);
  }
  for (const spec::Directive& directive : spec.directives) {
    demands.called.insert(directive.name);
    if (directive.kind == spec::Directive::Kind::Spawns) demands.spawns.insert(directive.name);
  }
  demands.called.insert(demands.stores.begin(), demands.stores.end());
  return demands;
}

Demands Demands::within(const Latent& latent) const {
  Demands kept = *this;
  const auto has_no_stand_in = [&](const std::string& name) { return !names_any(name, latent.functions); };
  std::erase_if(kept.stores, has_no_stand_in);
  std::erase_if(kept.spawns, has_no_stand_in);
  std::erase_if(kept.followed, [&](const std::string& name) {
    return !names_any(name, latent.templates) && !lies_in(name, latent.scopes);
  });
  std::erase_if(kept.called, [&](const std::string& name) {
    return !names_any(name, latent.templates) && !lies_in(name, latent.dynamic_classes);
  });
  return kept;
}

bool starts_with_library_code(const spec::Declarations& spec) {
  if (spec.scan_rules) return false;
  return spec.closed_world ||
         std::ranges::any_of(spec.handlers, [](const spec::Handler& one) { return spec::names(one.function, "main"); });
}

}  // namespace riffle::extractor
