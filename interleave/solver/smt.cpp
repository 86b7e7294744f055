#include "interleave/solver/smt.hpp"

#include <future>
#include <utility>

#include "interleave/solver/encoding.hpp"

namespace riffle::solver {
namespace {

using Kind = Term::Kind;
using z3::expr;

constexpr auto kBetweenBudgetChecks = std::chrono::milliseconds(10);
// What a question costs beside Z3's own count.
constexpr std::uint64_t kEffortToAsk = 2000;

/// Gives a solver a problem's terms and facts.
class Translation {
 public:
  Translation(const Problem& problem, Encoding& encoding, z3::solver& solver)
      : terms_(problem.terms()), encoding_(encoding), solver_(solver) {
    for (const TermId part : problem.parts()) add(part);
    for (const Fact& fact : problem.facts()) solver.add(is_in(values_.at(fact.term), terms_.domain(fact.values)));
  }

  Assignment leaves_in(const z3::model& solution) const {
    Assignment leaves;
    for (const auto& [term, value] : values_) {
      if (terms_[term].is_leaf()) leaves.emplace(term, encoding_.value_of(solution.eval(value, true)));
    }
    return leaves;
  }

 private:
  void add(TermId id) {
    const Term& term = terms_[id];
    std::optional<expr> value = term.kind == Kind::Constant ? encoding_.number(term.number) : translate(term);
    if (!value) {
      value = encoding_.free_constant(id, terms_.range(id));
      solver_.add(is_in(*value, terms_.range(id)));
    }
    values_.emplace(id, *value);
    if (term.kind != Kind::Hash) return;
    // Ackermann's reduction of an unknown function: equal inputs give equal results.
    for (const TermId other : hashes_) {
      solver_.add(
          z3::implies(values_.at(term.inputs[0]) == values_.at(terms_[other].inputs[0]), *value == values_.at(other)));
    }
    hashes_.push_back(id);
  }

  std::optional<expr> translate(const Term& term) {
    const Encoding::Inputs inputs{values_.at(term.inputs[0]), values_.at(term.inputs[1]), values_.at(term.inputs[2])};
    switch (term.kind) {
      case Kind::Compute: return term.is_real() ? std::nullopt : encoding_.compute(term, inputs);
      case Kind::Convert: return encoding_.convert(term, inputs[0]);
      case Kind::Undefined: {
        const std::optional<expr> undefined = is_undefined(term, inputs);
        return undefined ? std::optional(as_number(*undefined)) : std::nullopt;
      }
      case Kind::Compare:
        return as_number(term.as<model::Relation>() == model::Relation::Equal  ? inputs[0] == inputs[1]
                         : term.as<model::Relation>() == model::Relation::Less ? inputs[0] < inputs[1]
                                                                               : encoding_.less_unsigned(term, inputs));
      case Kind::Select: return z3::ite(inputs[0] != 0, inputs[1], inputs[2]);
      case Kind::Within: return as_number(is_in(inputs[0], terms_.domain(term.number)));
      default: return std::nullopt;
    }
  }

  std::optional<expr> is_undefined(const Term& term, const Encoding::Inputs& inputs) {
    const auto operation = term.as<model::Arithmetic>();
    if (!model::divides(operation)) return encoding_.overflows(term, inputs);
    const std::int64_t lowest = model::Domain::of_width(term.width).low();
    if (!model::is_undefined(operation, lowest, -1, term.width)) return inputs[1] == 0;
    return inputs[1] == 0 || (inputs[1] == encoding_.number(-1) && inputs[0] == encoding_.number(lowest));
  }

  expr as_number(const expr& truth) { return z3::ite(truth, encoding_.number(1), encoding_.number(0)); }

  expr is_in(const expr& value, const model::Domain& values) {
    z3::expr_vector cases(value.ctx());
    for (const auto& [low, high] : values.intervals()) {
      cases.push_back(low == high ? value == encoding_.number(low)
                                  : encoding_.number(low) <= value && value <= encoding_.number(high));
    }
    return z3::mk_or(cases);
  }

  const Terms& terms_;
  Encoding& encoding_;
  z3::solver& solver_;
  std::map<TermId, expr> values_;
  std::vector<TermId> hashes_;
};

z3::check_result check_within_budget(z3::solver& solver, const std::function<void()>& check_budget) {
  if (!check_budget) return solver.check();
  std::future<z3::check_result> result = std::async(std::launch::async, [&] { return solver.check(); });
  const auto is_done = [&] { return result.wait_for(kBetweenBudgetChecks) == std::future_status::ready; };
  try {
    while (!is_done()) check_budget();
  } catch (...) {
    do Z3_solver_interrupt(solver.ctx(), solver);
    while (!is_done());
    throw;
  }
  return result.get();
}

std::uint64_t effort_so_far(const z3::solver& solver) {
  const z3::stats counters = solver.statistics();
  for (unsigned index = 0; index < counters.size(); ++index) {
    if (counters.key(index) == "rlimit count")
      return counters.is_uint(index) ? counters.uint_value(index)
                                     : static_cast<std::uint64_t>(counters.double_value(index));
  }
  return 0;
}

}  // namespace

struct Smt::Context {
  explicit Context(const Terms& terms) : encodings{integer_encoding(z3, terms), bit_vector_encoding(z3, terms)} {}

  z3::context z3;
  std::array<std::unique_ptr<Encoding>, 2> encodings;  // by Theory
  std::uint64_t counted = 0;
};

Smt::Smt(const Terms& terms) : context_(std::make_unique<Context>(terms)) {}
Smt::~Smt() = default;

SmtAnswer Smt::ask(const Problem& problem, Theory theory, unsigned max_effort,
                   const std::function<void()>& check_budget) {
  Encoding& encoding = *context_->encodings.at(static_cast<std::size_t>(theory));
  z3::solver solver = encoding.make_solver();
  z3::params settings(context_->z3);
  settings.set("rlimit", max_effort);
  settings.set("ctrl_c", false);
  solver.set(settings);
  const Translation translation(problem, encoding, solver);
  const z3::check_result result = check_within_budget(solver, check_budget);
  const std::uint64_t before = std::exchange(context_->counted, std::max(context_->counted, effort_so_far(solver)));
  effort_ += kEffortToAsk + context_->counted - before;
  if (result != z3::sat) return {.unsatisfiable = result == z3::unsat};
  return {.candidate = translation.leaves_in(solver.get_model())};
}

}  // namespace riffle::solver
