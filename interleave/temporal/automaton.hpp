// A generalized Büchi automaton, with acceptance on transitions, for the words that a formula is false of. It is the
// tableau construction (Gerth, Peled, Vardi and Wolper, 1995): a state is the set of terms that the rest of the word
// must satisfy. States are made on the fly, so only those that the program can drive it to exist.
#pragma once

#include <exception>
#include <map>
#include <span>
#include <vector>

#include "interleave/temporal/terms.hpp"

namespace riffle::temporal {

/// The automaton is past a limit.
struct AutomatonTooLarge : std::exception {};

/// The `U` terms whose goal a step puts off, one bit each. A run is accepted if it puts off none for ever.
using Delays = std::uint64_t;

class Automaton {
 public:
  static constexpr std::uint32_t kStart = 0;
  static constexpr std::size_t kMaxStates = 10'000;

  struct Step {
    std::uint32_t state = 0;
    Delays delays = 0;
  };

  Automaton(const spec::Formula& formula, const Alphabet& alphabet);

  std::size_t size() const { return states_.size(); }
  std::vector<Step> steps(std::uint32_t state, Letter letter);
  /// Whether it accepts this letter repeated for ever.
  bool accepts_repeated(std::uint32_t state, Letter letter);

 private:
  /// One way to satisfy a term at this letter.
  struct Way {
    std::vector<TermId> then;  // in order
    Delays delays = 0;
  };
  using Ways = std::vector<Way>;

  const Ways& ways(TermId term, Letter letter);
  bool true_of_repeated(TermId term, Letter letter);
  Delays delay_of(TermId until);
  static void add(Ways& ways, Way way);
  static Ways both(const Ways& left, const Ways& right);
  static Ways either(Ways left, const Ways& right);

  Terms terms_;
  model::Interner<std::vector<TermId>> states_;
  model::Interner<TermId> untils_;
  std::map<std::pair<TermId, Letter>, Ways> ways_;
  std::map<std::pair<TermId, Letter>, bool> repeated_;
};

}  // namespace riffle::temporal
