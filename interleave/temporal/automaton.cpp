#include "interleave/temporal/automaton.hpp"

#include <algorithm>
#include <iterator>

namespace riffle::temporal {

using Kind = Term::Kind;

namespace {

constexpr std::size_t kMaxWays = 500;

}  // namespace

Automaton::Automaton(const spec::Formula& formula, const Alphabet& alphabet) {
  states_.intern({terms_.translate(formula, alphabet).second});
}

// Subsumption: a way with no more obligations and delays than another makes that one needless.
void Automaton::add(Ways& ways, Way way) {
  const auto easier = [](const Way& one, const Way& other) {
    return (one.delays & ~other.delays) == 0 && std::ranges::includes(other.then, one.then);
  };
  if (std::ranges::any_of(ways, [&](const Way& known) { return easier(known, way); })) return;
  std::erase_if(ways, [&](const Way& known) { return easier(way, known); });
  if (ways.size() == kMaxWays) throw AutomatonTooLarge{};
  ways.push_back(std::move(way));
}

Automaton::Ways Automaton::both(const Ways& left, const Ways& right) {
  Ways all;
  for (const Way& one : left) {
    for (const Way& other : right) {
      Way way{{}, one.delays | other.delays};
      std::ranges::set_union(one.then, other.then, std::back_inserter(way.then));
      add(all, std::move(way));
    }
  }
  return all;
}

Automaton::Ways Automaton::either(Ways left, const Ways& right) {
  for (const Way& way : right) add(left, way);
  return left;
}

Delays Automaton::delay_of(TermId until) {
  const std::uint32_t bit = untils_.intern(until);
  if (bit >= 64) throw AutomatonTooLarge{};
  return Delays{1} << bit;
}

const Automaton::Ways& Automaton::ways(TermId id, Letter letter) {
  if (const auto known = ways_.find({id, letter}); known != ways_.end()) return known->second;
  const Term& term = terms_[id];
  const bool binary = term.is_binary();
  const Ways left = binary ? ways(term.left, letter) : Ways();
  const Ways right = binary ? ways(term.right, letter) : Ways();
  Ways found;
  switch (term.kind) {
    case Kind::And: found = both(left, right); break;
    case Kind::Or: found = either(left, right); break;
    case Kind::Next: found.push_back({.then = {term.left}}); break;
    case Kind::Until: found = either(right, both(left, {Way{{id}, delay_of(id)}})); break;
    case Kind::Release: found = both(right, either(left, {Way{{id}}})); break;
    default: found.resize(true_of_repeated(id, letter) ? 1 : 0);
  }
  return ways_[{id, letter}] = std::move(found);
}

std::vector<Automaton::Step> Automaton::steps(std::uint32_t state, Letter letter) {
  Ways all(1);
  for (const TermId term : states_[state]) all = both(all, ways(term, letter));
  std::vector<Step> found;
  for (const Way& way : all) found.push_back({states_.intern(way.then), way.delays});
  if (size() > kMaxStates) throw AutomatonTooLarge{};
  return found;
}

bool Automaton::true_of_repeated(TermId id, Letter letter) {
  const auto [known, added] = repeated_.try_emplace({id, letter});
  if (!added) return known->second;
  const Term& term = terms_[id];
  const auto value = [&] {
    switch (term.kind) {
      case Kind::Holds:
      case Kind::Fails: return ((letter >> term.left & 1) != 0) == (term.kind == Kind::Holds);
      case Kind::And: return true_of_repeated(term.left, letter) && true_of_repeated(term.right, letter);
      case Kind::Or: return true_of_repeated(term.left, letter) || true_of_repeated(term.right, letter);
      case Kind::Next: return true_of_repeated(term.left, letter);
      case Kind::Until:
      case Kind::Release: return true_of_repeated(term.right, letter);
      default: return term.kind == Kind::True;
    }
  };
  return known->second = value();
}

bool Automaton::accepts_repeated(std::uint32_t state, Letter letter) {
  return std::ranges::all_of(states_[state], [&](TermId term) { return true_of_repeated(term, letter); });
}

}  // namespace riffle::temporal
