// Values as functions of the run's unknowns. Terms are hash-consed, so equal computations have one number, and a term's
// inputs have lower numbers than it. Each denotes an integer in the canonical form of model/arithmetic.hpp.
#pragma once

#include <array>
#include <deque>
#include <map>
#include <optional>
#include <vector>

#include "interleave/model/interner.hpp"
#include "interleave/model/model.hpp"

namespace riffle::solver {

using model::TermId;

/// An unknown of one run. It is named after who made it and where, which is the same in every interleaving.
struct Variable {
  // Makers that are no thread.
  static constexpr std::int64_t kImage = -1;     // of an object, at an offset
  static constexpr std::int64_t kCell = -2;      // the start of a cell's instance
  static constexpr std::int64_t kKeyOfMap = -3;  // a modelled key

  std::int64_t maker = 0;
  std::int64_t place = 0;
  std::int64_t ordinal = 0;
  model::DomainId domain = 0;
  std::optional<model::UnknownId> name;
  model::Provenance provenance = model::Provenance::Input;
  bool is_time = false;

  std::uint64_t hash() const { return model::hash_of(maker, place, ordinal, domain, name); }
  auto operator<=>(const Variable&) const = default;
};

struct Term {
  enum class Kind : std::uint8_t {
    Constant,
    Variable,
    Hash,  // an unknown function of its input
    Compute,
    Undefined,  // whether that computation overflows or divides by zero
    Compare,
    CompareReals,
    Convert,
    Select,  // its second input if the first is not zero, else its third
    Within,  // whether its input is in the domain
  };

  Kind kind = Kind::Constant;
  std::uint8_t op = 0;  // the Arithmetic, Relation, RealOutcomes or Conversion
  int width = 64;
  std::int64_t number = 0;  // a constant, a variable's index, a domain, or the width that a conversion starts from
  std::array<TermId, 3> inputs{};

  template <class Operator>
  Operator as() const {
    return static_cast<Operator>(op);
  }
  bool is_leaf() const { return kind == Kind::Variable || kind == Kind::Hash; }
  bool is_real() const;
  std::uint64_t hash() const { return model::hash_of(kind, op, width, number, inputs); }
  auto operator<=>(const Term&) const = default;
};

/// The value of each leaf.
using Assignment = std::map<TermId, std::int64_t>;

/// The builders take and give a known Value or an Anchor. Where they cannot express the result, it is Unknown.
class Terms {
 public:
  /// Term 0 is the constant zero. It is also among the leaves of every hash, since all hashes constrain each other.
  static constexpr TermId kZero = 0;

  /// Unless it is `exact`, there are only variables.
  Terms(model::Interner<model::Domain>& domains, bool exact);

  TermId constant(std::int64_t number) { return add({.number = number}); }
  model::Value variable(const Variable& variable);
  model::Value hash(const model::Value& input);
  model::Value compute(model::Arithmetic operation, const model::Value& left, const model::Value& right, int width);
  model::Value undefined(model::Arithmetic operation, const model::Value& left, const model::Value& right, int width);
  model::Value compare(model::Relation relation, const model::Value& left, const model::Value& right, int width = 64);
  model::Value compare_reals(model::RealOutcomes outcomes, const model::Value& left, const model::Value& right,
                             int width);
  model::Value convert(model::Conversion conversion, const model::Value& value, int from, int to);
  model::Value select(const model::Value& condition, const model::Value& if_true, const model::Value& if_false);
  model::Value within(const model::Value& value, const model::Domain& values);
  /// The value of up to eight bytes.
  model::Value join(const model::Bytes& bytes, std::int64_t size);

  const Term& operator[](TermId term) const { return terms_[term]; }
  const Variable& variable_of(TermId term) const { return variables_[terms_[term].number]; }
  const model::Domain& domain(model::DomainId id) const { return domains_[id]; }
  model::DomainId intern(const model::Domain& values) { return domains_.intern(values); }
  /// A superset of its values, whatever the run has found out.
  const model::Domain& range(TermId term) const { return domains_[facts_[term].range]; }
  int depth(TermId term) const { return facts_[term].depth; }
  /// In order.
  const std::vector<TermId>& leaves(TermId term) const { return facts_[term].leaves; }
  bool depends_on(const model::Value& value, model::Provenance provenance) const;
  /// Whether it is known once the cells' starting values are.
  bool follows_from_start(const model::Value& value) const {
    return !value.is(model::Value::Kind::Unknown) && !depends_on(value, model::Provenance::Outside) &&
           !depends_on(value, model::Provenance::Input);
  }

  /// The value of a term that is no leaf, from those of its inputs.
  std::int64_t apply(const Term& term, std::array<std::int64_t, 3> inputs) const;
  /// The terms and all that they are made of, in order.
  std::vector<TermId> closure(std::vector<TermId> roots) const;
  /// Each of its leaves must have a value.
  std::int64_t evaluate(TermId term, const Assignment& values) const;

 private:
  struct Facts {
    model::DomainId range = 0;
    int depth = 0;
    std::vector<TermId> leaves;
  };

  model::Domain values_of(const model::Value& value) const;
  model::Domain range_of(const Term& term, const std::array<model::Domain, 3>& inputs) const;
  TermId add(const Term& term);
  model::Value make(Term term, const std::array<model::Value, 3>& inputs);

  model::Interner<model::Domain>& domains_;
  bool exact_;
  model::Interner<Term> terms_;
  model::Interner<Variable> variables_;
  std::deque<Facts> facts_;  // for each term
};

}  // namespace riffle::solver
