#include "extractor/units/compiled_unit.hpp"

#include "extractor/cache/spec_codec.hpp"

namespace cereal {

namespace ours = riffle::extractor;

RIFFLE_MEMBERS(ours::Field, name, key, type, offset, bit_offset, bit_width, base, captures_local, initial)
RIFFLE_MEMBERS(ours::Type, kind, family, lock_wrapper, name, key, group, size, is_signed, user, foreign, library,
               has_code, reference, to_const, dynamic, abstract, closure, callable, is_union, awaitable, eager,
               overrides, element, count, enumerators, fields, constructors, vtable, vtable_offset, havoc, item_size,
               value_offset)
RIFFLE_MEMBERS(ours::Parameter, name, type, first, count, indirect)
RIFFLE_MEMBERS(ours::Alternative, group, family, member, hashes, inexact, model, guard)
RIFFLE_MEMBERS(ours::Lambda, lead, statement, at, symbols)
RIFFLE_MEMBERS(ours::LockEffect, kind, mode, root, parameter, global, path, success)
RIFFLE_MEMBERS(ours::Function, name, signature, key, type, at, role, linkage, user, standard, library, following,
               instantiated, may_throw, prints, broken, has_signature, address_taken, parameters, result,
               result_in_memory, stand_in, overridden, alternative, lambdas, locking, locks_by_spec, of_guard)
RIFFLE_MEMBERS(ours::Global, name, key, type, at, linkage, user, external, accessor)
RIFFLE_MEMBERS(ours::Usage, name, at, entry, variable, special_member_of, writes, mentions, hands_on, overriders)
RIFFLE_MEMBERS(ours::Catalog, types, functions, globals, usage, function_names, flag_enums, system_files)
RIFFLE_MEMBERS(ours::UnitSymbol, name, linkage, is_state, uses)
RIFFLE_MEMBERS(ours::Initializer, function, shared_variable, priority)
RIFFLE_MEMBERS(ours::UnitSummary, catalog, symbols, initializers)
RIFFLE_MEMBERS(ours::CompiledSpec, declarations, symbol, callables)
RIFFLE_MEMBERS(ours::Latent, templates, scopes, dynamic_classes, functions)
RIFFLE_MEMBERS(ours::Demands, followed, called, stores, spawns, subjects)
RIFFLE_MEMBERS(ours::CompiledUnit::Header, error, inputs, spec, latent, demands, uses_containers, has_library_code,
               survey)

}  // namespace cereal

namespace riffle::extractor {

CompiledUnit::CompiledUnit(Header header, const UnitSummary& summary, std::string bitcode, Evidence evidence)
    : header(std::move(header)), evidence(std::move(evidence)) {
  const auto bytes = std::make_shared<std::pair<std::string, std::string>>(std::move(bitcode), to_bytes(summary));
  bitcode_ = bytes->first;
  summary_ = bytes->second;
  storage_ = bytes;
}

std::optional<CompiledUnit> CompiledUnit::load(const Cache& cache, const Cache::Key& key) {
  std::optional<Cache::Entry> entry = cache.load(key);
  if (!entry) return std::nullopt;
  CompiledUnit unit;
  unit.bitcode_ = entry->parts[0];
  unit.summary_ = entry->parts[1];
  from_bytes(entry->parts[2], unit.header);
  unit.evidence = std::move(entry->evidence);
  unit.storage_ = entry->file;
  return unit;
}

void CompiledUnit::save(const Cache& cache, const Cache::Key& key) const {
  if (cache.enabled()) cache.save(key, evidence, {bitcode_, summary_, to_bytes(header)});
}

UnitSummary CompiledUnit::summary() const {
  UnitSummary summary;
  from_bytes(summary_, summary);
  return summary;
}

}  // namespace riffle::extractor
