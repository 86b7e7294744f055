#include "interleave/solver/problem.hpp"

#include <algorithm>
#include <limits>
#include <random>

namespace riffle::solver {

using model::Domain;

std::int64_t plainest_of(const Domain& values) {
  if (values.contains(1)) return 1;
  const Domain natural = values.intersect(Domain::between(0, std::numeric_limits<std::int64_t>::max()));
  return natural.empty() ? values.high() : natural.low();
}

Problem::Problem(const Terms& terms, std::span<const Fact> facts) : terms_(terms), facts_(facts) {
  std::vector<TermId> roots;
  for (const Fact& fact : facts) roots.push_back(fact.term);
  parts_ = terms.closure(std::move(roots));
  for (const TermId part : parts_) {
    const auto [first, second, third] = terms[part].inputs;
    inputs_.push_back({place_of(first), place_of(second), place_of(third)});
    if (terms[part].is_leaf()) leaves_.emplace(part, terms.range(part));
  }
  for (const Fact& fact : facts) {
    const auto leaf = leaves_.find(fact.term);
    if (leaf == leaves_.end()) continue;
    if (Domain left = leaf->second.intersect(terms.domain(fact.values)); !left.empty()) leaf->second = std::move(left);
  }
}

std::size_t Problem::place_of(TermId term) const { return std::ranges::lower_bound(parts_, term) - parts_.begin(); }

bool Problem::has_reals() const {
  return std::ranges::any_of(parts_, [&](TermId part) { return terms_[part].is_real(); });
}

std::size_t Problem::broken_facts(Assignment& values) const {
  std::vector<std::int64_t> results(parts_.size());
  std::map<std::int64_t, std::int64_t> hashes;
  for (std::size_t place = 0; place < parts_.size(); ++place) {
    const Term& term = terms_[parts_[place]];
    const auto [first, second, third] = inputs_[place];
    if (!term.is_leaf()) {
      results[place] = terms_.apply(term, {results[first], results[second], results[third]});
      continue;
    }
    const Domain& possible = leaves_.at(parts_[place]);
    const auto [value, is_new] = values.try_emplace(parts_[place]);
    if (is_new || !possible.contains(value->second)) value->second = plainest_of(possible);
    if (term.kind == Term::Kind::Hash) value->second = hashes.try_emplace(results[first], value->second).first->second;
    results[place] = value->second;
  }
  return std::ranges::count_if(
      facts_, [&](const Fact& fact) { return !terms_.domain(fact.values).contains(results[place_of(fact.term)]); });
}

std::optional<Assignment> Problem::search_near(Assignment start, int tries) const {
  std::vector<std::int64_t> likely{0, 1, -1};
  for (const TermId part : parts_) {
    if (terms_[part].kind == Term::Kind::Constant) likely.push_back(terms_[part].number);
  }
  for (const auto& [leaf, values] : leaves_) likely.insert(likely.end(), {values.low(), values.high()});
  const bool reals = has_reals();
  std::mt19937_64 random(1);  // The same inputs must give the same artifact
  std::size_t broken = broken_facts(start);
  for (; broken != 0 && tries > 0 && !leaves_.empty(); --tries) {
    const auto any_leaf = [&] { return std::next(leaves_.begin(), static_cast<int>(random() % leaves_.size())); };
    const auto& [leaf, values] = *any_leaf();
    const auto any_size = static_cast<std::int64_t>(random()) >> (random() % 64);
    const std::array near{likely[random() % likely.size()], start[any_leaf()->first], any_size,
                          model::real_bits(static_cast<double>(any_size) / 8, values.fits(32) ? 32 : 64)};
    Assignment changed = start;
    const std::int64_t base = near[random() % (reals ? near.size() : near.size() - 1)];
    changed[leaf] = model::compute(model::Arithmetic::Add, base, static_cast<std::int64_t>(random() % 3) - 1, 64);
    if (const std::size_t now = broken_facts(changed); now <= broken) {
      broken = now;
      start = std::move(changed);
    }
  }
  return broken == 0 ? std::optional(std::move(start)) : std::nullopt;
}

}  // namespace riffle::solver
