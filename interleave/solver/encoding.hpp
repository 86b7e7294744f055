// A term in one of Z3's theories. What a theory cannot express becomes a free constant, which only adds solutions: so
// "unsatisfiable" is always right, and the caller checks each solution.
#pragma once

#include <z3++.h>

#include <memory>

#include "interleave/solver/terms.hpp"

namespace riffle::solver {

class Encoding {
 public:
  using Inputs = std::array<z3::expr, 3>;

  Encoding(z3::context& context, const Terms& terms) : context_(context), terms_(terms) {}
  virtual ~Encoding() = default;
  Encoding(const Encoding&) = delete;
  Encoding& operator=(const Encoding&) = delete;

  virtual z3::solver make_solver() = 0;
  virtual z3::expr number(std::int64_t value) = 0;
  virtual std::int64_t value_of(const z3::expr& numeral) = 0;
  /// A new constant that can hold these values.
  virtual z3::expr free_constant(TermId name, const model::Domain& values) = 0;
  /// These three are empty where the theory lacks the operation.
  virtual std::optional<z3::expr> compute(const Term& term, const Inputs& inputs) = 0;
  virtual std::optional<z3::expr> overflows(const Term& term, const Inputs& inputs) = 0;
  virtual std::optional<z3::expr> convert(const Term& term, const z3::expr& input) = 0;
  virtual z3::expr less_unsigned(const Term& term, const Inputs& inputs) = 0;

 protected:
  z3::context& context_;
  const Terms& terms_;
};

/// Linear integer arithmetic, with each wrap spelled out. It is quick on sums, and on division by a constant.
std::unique_ptr<Encoding> integer_encoding(z3::context& context, const Terms& terms);
/// Bit vectors, which have every integer operation.
std::unique_ptr<Encoding> bit_vector_encoding(z3::context& context, const Terms& terms);

}  // namespace riffle::solver
