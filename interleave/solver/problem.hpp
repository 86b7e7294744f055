// A conjunction of facts about terms, laid out so that trying an assignment on it is cheap.
#pragma once

#include <span>

#include "interleave/solver/terms.hpp"

namespace riffle::solver {

/// The term has one of these values.
struct Fact {
  TermId term = 0;
  model::DomainId values = 0;

  auto operator<=>(const Fact&) const = default;
};

class Problem {
 public:
  Problem(const Terms& terms, std::span<const Fact> facts);

  const Terms& terms() const { return terms_; }
  std::span<const Fact> facts() const { return facts_; }
  /// All the terms that the facts are made of, inputs first.
  const std::vector<TermId>& parts() const { return parts_; }
  bool has_reals() const;

  /// How many facts the values make false, computed with the machine's own arithmetic. Gives each leaf that has no
  /// value, or one outside its own range, the plainest that it can have.
  std::size_t broken_facts(Assignment& values) const;
  bool is_solved_by(Assignment& values) const { return broken_facts(values) == 0; }
  /// Changes one leaf of `start` after another to likely values, and keeps the changes that break no more facts.
  std::optional<Assignment> search_near(Assignment start, int tries) const;

 private:
  std::size_t place_of(TermId term) const;

  const Terms& terms_;
  std::span<const Fact> facts_;
  std::vector<TermId> parts_;
  std::vector<std::array<std::size_t, 3>> inputs_;  // for each part, their places
  std::map<TermId, model::Domain> leaves_;          // narrowed by the facts about them alone
};

/// 1 if it can be, since a trace with zeros shows little. Otherwise the nearest to zero.
std::int64_t plainest_of(const model::Domain& values);

}  // namespace riffle::solver
