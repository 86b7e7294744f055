// Decides whether facts about terms can be true together. As in KLEE (Cadar, Dunbar and Engler, 2008), a question is
// cut down to the facts that share unknowns with the new one, answers are cached, and earlier solutions are tried
// first. Z3 gets what is left. "Yes" always comes with values that the machine's own arithmetic has confirmed.
#pragma once

#include <deque>
#include <limits>
#include <unordered_map>

#include "interleave/solver/smt.hpp"

namespace riffle::solver {

enum class Feasible : std::uint8_t {
  No,
  Yes,
  Unconfirmed,  // it depends on floating values, which are only sampled
  Unsolved,     // Z3 gave up
};

class Solver {
 public:
  using Guard = std::function<void()>;

  explicit Solver(Terms& terms) : terms_(terms) {}

  /// The facts of `path` are known to agree. With a guard, it throws search::OutOfBudget once `max_effort` is spent.
  Feasible check(std::span<const Fact> path, const Fact& more, const Guard& check_budget);
  /// Values for all leaves that make the facts true, as small as can quickly be found. Those that no solution is known
  /// for are left out.
  Assignment small_solution(std::vector<Fact> facts);

  std::uint64_t max_effort = std::numeric_limits<std::uint64_t>::max();

 private:
  struct Answer {
    Feasible feasible = Feasible::No;
    Assignment values;
  };

  std::vector<Fact> connected(std::span<const Fact> path, const Fact& more) const;
  const Answer& answer(const std::vector<Fact>& facts, unsigned effort, const Guard& check_budget);
  Answer solve(const Problem& problem, unsigned effort, const Guard& check_budget);

  Terms& terms_;
  std::optional<Smt> smt_;  // made for the first question that needs it
  std::unordered_map<std::vector<Fact>, Answer, model::Hash> answers_;
  std::deque<const Assignment*> recent_;
};

/// Z3's effort for one question, at most.
inline constexpr unsigned kEffortPerQuestion = 20'000'000;

}  // namespace riffle::solver
