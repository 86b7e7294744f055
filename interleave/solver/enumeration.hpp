// Decides a problem whose unknowns have few values by trying them all, with backtracking. That is often quicker than
// Z3, above all for products and quotients, and it is exact for floating arithmetic.
#pragma once

#include <functional>

#include "interleave/solver/problem.hpp"

namespace riffle::solver {

class Enumeration {
 public:
  explicit Enumeration(const Problem& problem);

  /// How many terms `solve` evaluates at most.
  double cost() const { return cost_; }
  /// Empty if there is no solution.
  std::optional<Assignment> solve(const std::function<void()>& check_budget);
  std::uint64_t evaluated() const { return evaluated_; }

 private:
  struct Part {
    const Term* term = nullptr;
    std::size_t place = 0;
    std::array<std::size_t, 3> inputs{};
    std::optional<model::Domain> required;
  };
  /// A leaf, and the parts that have a value once it and the earlier leaves do. The first level has no leaf.
  struct Level {
    TermId leaf = 0;
    std::size_t place = 0;
    model::Domain values;
    std::vector<Part> parts;
  };

  bool satisfies(const Level& level);
  bool extends(std::size_t depth, const std::function<void()>& check_budget);

  const Terms& terms_;
  std::vector<Level> levels_;
  std::vector<std::int64_t> results_;
  double cost_ = 0;
  std::uint64_t evaluated_ = 0;
  std::uint64_t checked_at_ = 0;
};

}  // namespace riffle::solver
