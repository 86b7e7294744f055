#include "spec/atoms.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "spec/names.hpp"
#include "support/error.hpp"

namespace riffle::spec {
namespace {

/// A name in a formula, such as `busy` or `busy(2)`.
struct Mention {
  std::string predicate;
  std::optional<std::string> argument;
};

Mention mention_of(const Declarations& spec, const std::string& written) {
  const std::size_t open = written.rfind('(');
  if (spec.predicate(written) || open == std::string::npos || !written.ends_with(')')) return {written, {}};
  return {written.substr(0, open), written.substr(open + 1, written.size() - open - 2)};
}

std::string members_of(const Property& family) {
  std::vector<std::string> texts;
  for (const Member& member : family.members) texts.push_back(member.text);
  return fmt::format("{}", fmt::join(texts, ", "));
}

[[noreturn]] void no_such_predicate(const Declarations& spec, const std::string& name) {
  std::vector<std::string> predicates;
  for (const Property& other : spec.properties) {
    if (other.kind == Property::Kind::Predicate) predicates.push_back(other.name);
  }
  throw InputError("there is no riffle::predicate '{}'.{}", name, suggestion(name, predicates));
}

/// Throws InputError, with no place in it.
Atom resolve(const Declarations& spec, const Property& property, const std::string& written, int one_case) {
  const Mention mention = mention_of(spec, written);
  const std::string& name = mention.predicate;
  const std::optional<std::string>& argument = mention.argument;
  const std::optional<int> index = spec.predicate(name);
  if (!index) no_such_predicate(spec, name);
  const Property& family = spec.properties[*index];
  if (family.members.empty() && !argument) return {*index, {}};
  if (family.members.empty()) throw InputError("'{}' takes no value, since it has no .over", name);
  if (!argument) throw InputError("'{0}' is a family: write '{0}(v)', with v one of {1}", name, members_of(family));
  const bool is_variable = *argument == property.variable;
  const auto meant = std::ranges::find_if(family.members, [&](const Member& member) {
    if (is_variable) return member.word == property.members[one_case].word;
    return *argument == std::to_string(member.word) || *argument == member.text ||
           member.text.ends_with("::" + *argument);
  });
  if (meant != family.members.end()) return {*index, meant->word};
  throw InputError("{} is outside the family '{}', which is over {}",
                   is_variable ? *argument + " = " + property.members[one_case].text : *argument, name,
                   members_of(family));
}

void add_atom(const Declarations& spec, Property& property, const Atom& atom) {
  if (std::ranges::count(property.atoms, atom) != 0) return;
  if (property.atoms.size() == kMaxProperties)
    throw InputError("one property can name {} predicates and members of families. Split it.", kMaxProperties);
  property.atoms.push_back(atom);
  for (const int cell : spec.properties[atom.predicate].cells) {
    if (std::ranges::count(property.cells, cell) == 0) property.cells.push_back(cell);
  }
}

/// True if it uses the property's variable.
bool bind_formula(const Declarations& spec, Property& property, const std::string& text) {
  const Formula formula = property.kind == Property::Kind::LeadsTo
                              ? spec.condition(text)
                              : parse_formula(text, property.temporal() ? Logic::Temporal : Logic::Propositional);
  if (!property.temporal()) return false;
  bool varies = false;
  formula.for_each_name([&](const Formula& name) {
    varies = varies || mention_of(spec, name.name).argument == property.variable;
    try {
      for (int one_case = 0; one_case < property.cases(); ++one_case)
        add_atom(spec, property, resolve(spec, property, name.name, one_case));
    } catch (const InputError& fault) {
      throw InputError("{}", fault_in(text, name.offset, fault.what()));
    }
  });
  return varies;
}

}  // namespace

std::optional<int> Declarations::predicate(std::string_view called) const {
  const auto found = std::ranges::find(properties, called, &Property::name);
  if (found == properties.end() || found->kind != Property::Kind::Predicate) return std::nullopt;
  return static_cast<int>(found - properties.begin());
}

Formula Declarations::condition(const std::string& text) const {
  return predicate(text) ? Formula{.op = Formula::Op::Name, .name = text} : parse_formula(text, Logic::Propositional);
}

Formula Declarations::formula_of(const Property& property) const {
  using Op = Formula::Op;
  if (property.kind == Property::Kind::Ltl) return parse_formula(property.formulas[0], Logic::Temporal);
  const Formula answered{Op::Eventually, {condition(property.formulas[1])}};
  return {Op::Always, {Formula{Op::Implies, {condition(property.formulas[0]), answered}}}};
}

int Declarations::atom(const Property& property, const std::string& written, int one_case) const {
  const auto found = std::ranges::find(property.atoms, resolve(*this, property, written, one_case));
  return static_cast<int>(found - property.atoms.begin());
}

void bind_formulas(const Declarations& spec, Property& property) {
  bool varies = false;
  try {
    for (const std::string& text : property.formulas) varies |= bind_formula(spec, property, text);
  } catch (const InputError& fault) {
    throw InputError("{}: in the formula of '{}', at {}", property.at.str(), property.name, fault.what());
  }
  if (!property.variable.empty() && !varies) {
    throw InputError("{0}: '{1}' has .for_each(\"{2}\", ...), and hands {2} to no family, as 'busy({2})' would",
                     property.at.str(), property.name, property.variable);
  }
}

}  // namespace riffle::spec
