#include "extractor/bind/population.hpp"

#include <algorithm>

#include "extractor/bind/types.hpp"

namespace riffle::extractor {

using Spot = Residence::Spot;

Population::Population(const Catalog& catalog, const Bindings& bindings, const Writers& writers, bool scans)
    : catalog_(catalog), bindings_(bindings), writers_(writers), scans_(scans) {
  for (const BoundCell& cell : bindings.cells) {
    for (const Home& home : cell.homes) owners_.insert(home.owner);
  }
  if (scans) return;
  for (const auto& [key, count] : bindings.populations) receivers_.insert(key);
  for (const std::vector<std::string>& symbols : bindings.handlers) {
    for (const std::string& symbol : symbols) {
      const Function& handler = *catalog.function(symbol);
      for (const Parameter& parameter : handler.parameters) close_over(parameter.type, in_play_);
      if (handler.role == Function::Role::Free || handler.parameters.empty()) continue;
      const TypeKey& self = catalog.type(handler.parameters[0].type).element;
      receivers_.insert(self);
      for (const Field& capture : catalog.type(self).fields) {
        if (capture.name == "this") receivers_.insert(catalog.type(capture.type).element);
      }
    }
  }
  // Objects also come from functions with no body.
  for (const auto& [symbol, function] : catalog.functions) {
    const auto usage = catalog.usage.find(function.key);
    const bool defined = usage != catalog.usage.end() && !usage->second.name.empty();
    if (function.user && !defined && writers.named_by_handlers(function.key) &&
        catalog.type(function.result).kind == Type::Kind::Pointer)
      close_over(function.result, in_play_);
  }
}

void Population::close_over(const TypeKey& key, std::set<TypeKey>& seen) const {
  if (key.empty() || !seen.insert(key).second) return;
  const Type& type = catalog_.type(key);
  if (type.family != Family::Sequence && type.family != Family::Map) close_over(type.element, seen);
  for (const Field& field : type.fields) close_over(field.type, seen);
}

bool Population::leads_to(const TypeKey& from, const TypeKey& to) const {
  std::set<TypeKey> seen;
  close_over(from, seen);
  return seen.contains(to);
}

std::size_t Population::reach(const TypeKey& key) const {
  std::set<TypeKey> seen;
  close_over(key, seen);
  return seen.size();
}

// Whatever else the subject is handed has any contents, and its virtual functions are outside code.
bool Population::essential_to_scan(const TypeKey& key) const {
  const Type& type = catalog_.type(key);
  const auto synchronizes = [](const TypeKey&, const Type& part) {
    return is_lock(part) || part.family == Family::Atomic;
  };
  return bindings_.subjects.contains(key) || owners_.contains(key) ||
         (!type.abstract && !type.constructors.empty() && contains(catalog_, key, synchronizes));
}

bool Population::shared_by_calls(const TypeKey& key) {
  return scans_ ? bindings_.subjects.contains(key) || owners_.contains(key) : shared(key);
}

bool Population::essential(const TypeKey& key) {
  const Type& type = catalog_.type(key);
  if (!type.user || type.closure) return false;
  const auto [known, added] = essential_.try_emplace(key);
  if (!added) return known->second;
  if (scans_) return known->second = essential_to_scan(key);
  const auto derives_essential = [&](const auto& other) {
    return other.first != key && owners_.contains(other.first) && base_offset(catalog_, other.first, key);
  };
  return known->second = type.dynamic || std::ranges::any_of(catalog_.types, derives_essential) ||
                         contains(catalog_, key, [&](const TypeKey& part, const Type& inner) {
                           return owners_.contains(part) || (inner.user && receivers_.contains(part)) ||
                                  is_lock(inner) || inner.family == Family::Atomic;
                         });
}

bool Population::shared(const TypeKey& key) {
  const Type& type = catalog_.type(key);
  return essential(key) ||
         (!scans_ && type.user && !type.closure && contains(catalog_, key, [&](const TypeKey&, const Type& inner) {
           return std::ranges::any_of(inner.fields,
                                      [&](const Field& field) { return writers_.by_handlers(field.key); });
         }));
}

// The classes that an object of this type may really have. A class that others derive from is among them only if one of
// those overrides something. Otherwise its virtual calls go where theirs do, and it would only add states.
std::vector<TypeKey> Population::concrete_classes(const TypeKey& key) const {
  if (scans_) {
    TypeKey furthest = key;
    for (const TypeKey& subject : bindings_.subjects) {
      if (base_offset(catalog_, subject, furthest)) furthest = subject;
    }
    return {furthest};
  }
  std::vector<TypeKey> family;
  for (const auto& [other, type] : catalog_.types) {
    if (type.user && base_offset(catalog_, other, key)) family.push_back(other);
  }
  std::vector<TypeKey> concrete;
  for (const TypeKey& one : family) {
    bool extended = false;
    bool overridden = false;
    for (const TypeKey& other : family) {
      if (other == one || catalog_.type(other).abstract || !base_offset(catalog_, other, one)) continue;
      extended = true;
      overridden = overridden || catalog_.type(other).overrides;
    }
    if (!catalog_.type(one).abstract && (!extended || overridden)) concrete.push_back(one);
  }
  return concrete;
}

std::vector<Spot> Population::fixed_spots(const TypeKey& key) {
  std::vector<Spot> spots;
  if (scans_) return spots;
  for (const auto& [symbol, global] : catalog_.globals) {
    const bool made_on_first_use = symbol.starts_with("_ZZ") && global.accessor.empty();
    if (!global.user || made_on_first_use) continue;
    for (const std::int64_t offset : offsets_of(catalog_, global.type, key)) spots.push_back({symbol, {}, 0, offset});
  }
  // Only the outermost hosts: an inner one lies in them, or in a global, and has been counted there.
  for (const TypeKey& host : in_play_) {
    if (!essential(host) || base_offset(catalog_, host, key)) continue;
    const std::vector<std::int64_t> offsets = offsets_of(catalog_, host, key);
    if (offsets.empty() || !fixed_spots(host).empty()) continue;
    const auto extends = [&](const TypeKey& other) { return other != host && base_offset(catalog_, other, host); };
    if (std::ranges::any_of(in_play_, extends)) continue;
    for (int index = 0; index < residence(host).count; ++index) {
      for (const std::int64_t offset : offsets) spots.push_back({{}, host, index, offset});
    }
  }
  return spots;
}

Residence Population::settle(const TypeKey& key) {
  std::optional<int> given;
  for (const auto& [counted, count] : bindings_.populations) {
    if (base_offset(catalog_, key, counted) || (!given && base_offset(catalog_, counted, key))) given = count;
  }
  Residence residence{given.value_or(1), {}};
  if (!essential(key)) return residence;
  if (const std::vector<Spot> fixed = fixed_spots(key); !fixed.empty() && std::ssize(fixed) >= residence.count) {
    for (const Spot& spot : fixed) residence.spots.push_back({spot});
    residence.count = static_cast<int>(fixed.size());
    return residence;
  }
  const std::vector<TypeKey> classes = concrete_classes(key);
  if (classes.empty() || classes == std::vector{key}) return residence;
  // If the base class has state, each of its objects is one of the concrete classes for the whole run. An interface has
  // none, so the objects of all its implementations exist at once, and each pointer to it may lead to any of them.
  const bool stateless =
      !contains(catalog_, key, [](const TypeKey&, const Type& part) { return part.kind != Type::Kind::Record; }) &&
      !contains(catalog_, key,
                [](const TypeKey&, const Type& part) { return !part.user && part.family != Family::Handle; });
  residence.spots.resize(stateless ? 0 : residence.count);
  for (const TypeKey& one : classes) {
    const int objects = one == key ? residence.count : this->residence(one).count;
    for (int index = 0; index < (stateless ? objects : residence.count); ++index) {
      const Spot spot{{}, one, index % objects, *base_offset(catalog_, one, key)};
      (stateless ? residence.spots.emplace_back() : residence.spots[index]).push_back(spot);
    }
  }
  residence.count = static_cast<int>(residence.spots.size());
  return residence;
}

const Residence& Population::residence(const TypeKey& key) {
  if (const auto known = residences_.find(key); known != residences_.end()) return known->second;
  Residence settled = settle(key);
  return residences_[key] = std::move(settled);
}

}  // namespace riffle::extractor
