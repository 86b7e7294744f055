#include "interleave/solver/enumeration.hpp"

#include <algorithm>
#include <limits>
#include <utility>

namespace riffle::solver {
namespace {

constexpr std::uint64_t kBetweenBudgetChecks = 1'000'000;

double count_of(const model::Domain& values) {
  double count = 0;
  for (const auto& [low, high] : values.intervals())
    count += static_cast<double>(static_cast<std::uint64_t>(high) - static_cast<std::uint64_t>(low)) + 1;
  return count;
}

/// What the facts about this very term leave of its values.
std::optional<model::Domain> required_of(const Problem& problem, TermId term) {
  std::optional<model::Domain> required;
  for (const Fact& fact : problem.facts()) {
    const model::Domain& values = problem.terms().domain(fact.values);
    if (fact.term == term) required = required ? required->intersect(values) : values;
  }
  return required;
}

}  // namespace

Enumeration::Enumeration(const Problem& problem)
    : terms_(problem.terms()), levels_(1), results_(problem.parts().size()) {
  std::vector<std::size_t> depths(results_.size());
  const auto place_of = [&](TermId term) -> std::size_t {
    return std::ranges::lower_bound(problem.parts(), term) - problem.parts().begin();
  };
  for (const TermId id : problem.parts()) {
    if (!terms_[id].is_leaf()) continue;
    model::Domain values = terms_.range(id).intersect(required_of(problem, id).value_or(terms_.range(id)));
    levels_.push_back({id, place_of(id), std::move(values)});
  }
  std::ranges::sort(levels_, {}, [](const Level& level) { return std::pair(count_of(level.values), level.leaf); });
  for (std::size_t depth = 1; depth < levels_.size(); ++depth) depths[levels_[depth].place] = depth;
  for (std::size_t place = 0; const TermId id : problem.parts()) {
    Part part{&terms_[id], place++};
    for (std::size_t index = 0; index < part.inputs.size(); ++index) {
      part.inputs[index] = place_of(part.term->inputs[index]);
      depths[part.place] = std::max(depths[part.place], depths[part.inputs[index]]);
    }
    part.required = required_of(problem, id);
    levels_[depths[part.place]].parts.push_back(std::move(part));
  }
  double combinations = 1;
  for (const Level& level : levels_) {
    combinations *= std::max(1.0, count_of(level.values));
    cost_ += combinations * static_cast<double>(level.parts.size());
  }
  // A hash is not free: it must agree with the others of equal inputs.
  const auto is_hash = [&](const Level& level) { return terms_[level.leaf].kind == Term::Kind::Hash; };
  if (std::ranges::any_of(levels_, is_hash)) cost_ = std::numeric_limits<double>::infinity();
}

bool Enumeration::satisfies(const Level& level) {
  return std::ranges::all_of(level.parts, [&](const Part& part) {
    ++evaluated_;
    const auto [first, second, third] = part.inputs;
    std::int64_t& result = results_[part.place];
    if (!part.term->is_leaf()) result = terms_.apply(*part.term, {results_[first], results_[second], results_[third]});
    return !part.required || part.required->contains(result);
  });
}

bool Enumeration::extends(std::size_t depth, const std::function<void()>& check_budget) {
  if (depth == levels_.size()) return true;
  const Level& level = levels_[depth];
  for (const auto& [low, high] : level.values.intervals()) {
    for (std::int64_t step = 0; step <= high - low; ++step) {
      if (check_budget && evaluated_ - checked_at_ > kBetweenBudgetChecks) {
        checked_at_ = evaluated_;
        check_budget();
      }
      results_[level.place] = low + step;
      if (satisfies(level) && extends(depth + 1, check_budget)) return true;
    }
  }
  return false;
}

std::optional<Assignment> Enumeration::solve(const std::function<void()>& check_budget) {
  if (!satisfies(levels_[0]) || !extends(1, check_budget)) return std::nullopt;
  Assignment values;
  for (const Level& level : std::span(levels_).subspan(1)) values.emplace(level.leaf, results_[level.place]);
  return values;
}

}  // namespace riffle::solver
