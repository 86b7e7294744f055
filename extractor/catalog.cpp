#include "extractor/catalog.hpp"

#include <algorithm>
#include <filesystem>

#include "spec/names.hpp"

namespace riffle::extractor {

namespace {

/// Moves over the entries with new keys, and gives each of the others to `join` with the one that is there.
template <class Map, class Join>
void merge_maps(Map& kept, Map& later, Join join) {
  while (!later.empty()) {
    auto result = kept.insert(later.extract(later.begin()));
    if (!result.inserted) join(result.position->first, result.position->second, result.node.mapped());
  }
}

bool same_layout(const Type& one, const Type& other) {
  const auto place = [](const Field& field) { return std::tie(field.name, field.offset); };
  return one.size == other.size && std::ranges::equal(one.fields, other.fields, {}, place, place);
}

void join_types(Type& kept, Type& later) {
  if (kept.size == 0 && later.size != 0) std::swap(kept, later);
  kept.enumerators.merge(later.enumerators);
  kept.constructors.merge(later.constructors);
  if (kept.havoc.empty()) kept.havoc = later.havoc;
}

void join_functions(const std::string& /*symbol*/, Function& kept, Function& later) {
  if (later.linkage > kept.linkage) std::swap(kept, later);
  kept.address_taken |= later.address_taken;
  if (kept.stand_in.empty()) kept.stand_in = later.stand_in;
  // Only a unit with the library's code has guards.
  if (later.alternative && !later.alternative->guard.empty()) kept.alternative = later.alternative;
}

void join_globals(const std::string& /*symbol*/, Global& kept, Global& later) {
  if (later.linkage > kept.linkage) std::swap(kept, later);
}

// Each unit has its own instances of a template, and its own overriders of a virtual function.
void join_usage(const DeclKey& /*key*/, Usage& kept, Usage& later) {
  if (kept.name.empty() || (later.entry && !kept.entry)) std::swap(kept, later);
  kept.writes.merge(later.writes);
  kept.mentions.merge(later.mentions);
  kept.hands_on.merge(later.hands_on);
  kept.overriders.merge(later.overriders);
}

}  // namespace

std::vector<TypeKey> Catalog::merge(Catalog&& later) {
  std::vector<TypeKey> rivals;
  merge_maps(types, later.types, [&](const TypeKey& key, Type& kept, Type& other) {
    if (kept.user && other.user && !same_layout(kept, other)) rivals.push_back(key);
    join_types(kept, other);
  });
  merge_maps(functions, later.functions, join_functions);
  merge_maps(globals, later.globals, join_globals);
  merge_maps(usage, later.usage, join_usage);
  function_names.merge(later.function_names);
  flag_enums.merge(later.flag_enums);
  system_files.merge(later.system_files);
  return rivals;
}

Lambda::Match Lambda::match(const std::string& text) const {
  const auto has = [&](const std::string& part) { return lead.find(part) != std::string::npos; };
  if (!has(text)) return Match::None;
  return has(text + '"') && (has('"' + text) || text.find('"') != std::string::npos) ? Match::WholeLiteral
                                                                                     : Match::Text;
}

bool named(const std::string& written, const Function& function) {
  const spec::FunctionName wanted = spec::split_parameters(written);
  const auto matches = [&](const std::string& name) { return spec::names(wanted.name, name); };
  return (matches(function.name) || std::ranges::any_of(function.overridden, matches)) &&
         (wanted.parameters.empty() || spec::same_parameters(wanted.parameters, function.signature));
}

std::string display_path(const std::string& absolute) {
  static const std::filesystem::path here = std::filesystem::current_path();
  return std::filesystem::path(absolute).lexically_normal().lexically_proximate(here).string();
}

}  // namespace riffle::extractor
