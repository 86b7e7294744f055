// One question to Z3. Its effort is counted in Z3's own units and not timed, so that the same inputs give the same
// answers on every machine.
#pragma once

#include <functional>
#include <memory>

#include "interleave/solver/problem.hpp"

namespace riffle::solver {

enum class Theory : std::uint8_t { Integers, BitVectors };

struct SmtAnswer {
  bool unsatisfiable = false;
  /// It solves the problem unless the theory had to leave something out. None if Z3 gave up.
  std::optional<Assignment> candidate;
};

class Smt {
 public:
  explicit Smt(const Terms& terms);
  ~Smt();
  Smt(const Smt&) = delete;
  Smt& operator=(const Smt&) = delete;

  /// `check_budget` may be empty. It is called while Z3 works, and stops that by throwing.
  SmtAnswer ask(const Problem& problem, Theory theory, unsigned max_effort, const std::function<void()>& check_budget);
  std::uint64_t effort() const { return effort_; }

 private:
  struct Context;

  std::unique_ptr<Context> context_;
  std::uint64_t effort_ = 0;
};

}  // namespace riffle::solver
