#include "extractor/survey/survey.hpp"

#include "extractor/cache/spec_codec.hpp"

namespace cereal {

using riffle::extractor::Survey;

RIFFLE_MEMBERS(Survey::Callee, key, name, lambda, file)
RIFFLE_MEMBERS(Survey::Registration, callback, receiver, is_route)
RIFFLE_MEMBERS(Survey::Routine, named, at, kind, exported, is_inline, names_state, owner, makes, traits, overridden,
               calls, locked_calls, starts, registers, synchronizers, globals, counts, changes, tests, returns,
               tested_calls)
RIFFLE_MEMBERS(Survey::Class::Member, named, is_public, is_own)
RIFFLE_MEMBERS(Survey::Class, name, at, holds, inherits, composite, plain, abstract, dies_quietly, rank, instance,
               bases, parts, hidden, synchronizers, inherited, members, unfit, constructors, destructor)
RIFFLE_MEMBERS(Survey::Global, at, synchronizes)
RIFFLE_MEMBERS(Survey, routines, classes, globals, constants)

}  // namespace cereal

namespace riffle::extractor {
namespace {

// A unit knows what lies behind a pointer only if it has that class's definition, and has only the instances of member
// templates that it uses.
void join(Survey::Class& kept, Survey::Class& other) {
  if (std::tie(other.rank, other.instance) < std::tie(kept.rank, kept.instance)) std::swap(kept, other);
  if (kept.instance != other.instance) return;
  kept.holds |= other.holds;
  kept.inherits |= other.inherits;
  kept.composite |= other.composite;
  kept.parts.merge(other.parts);
  kept.hidden.merge(other.hidden);
  kept.synchronizers.merge(other.synchronizers);
  kept.inherited.merge(other.inherited);
  for (const Survey::Class::Member& member : other.members) {
    if (std::ranges::count(kept.members, member.named.key, [](const auto& one) { return one.named.key; }) == 0)
      kept.members.insert(member);
  }
  std::erase_if(kept.unfit, [&](const std::string& name) { return !other.unfit.contains(name); });
  if (!kept.destructor) kept.destructor = other.destructor;
}

}  // namespace

void Survey::add_call(const DeclKey& callee, const Constants& given) {
  Constants& known = constants.try_emplace(callee, given).first->second;
  for (std::size_t index = 0; index < known.size(); ++index) {
    if (index >= given.size() || known[index] != given[index]) known[index].reset();
  }
}

void Survey::merge(Survey&& other) {
  routines.merge(other.routines);
  globals.merge(other.globals);
  classes.merge(other.classes);
  for (auto& [key, one] : other.classes) join(classes.at(key), one);
  for (const auto& [callee, given] : other.constants) add_call(callee, given);
}

std::string Survey::bytes() const { return to_bytes(*this); }

Survey Survey::of_bytes(std::string_view bytes) {
  Survey survey;
  if (!bytes.empty()) from_bytes(bytes, survey);
  return survey;
}

}  // namespace riffle::extractor
