// Formulas in negation normal form, simplified as they are made. Equal terms have equal numbers.
#pragma once

#include <utility>

#include "interleave/model/interner.hpp"
#include "interleave/temporal/letter.hpp"
#include "spec/formula.hpp"

namespace riffle::temporal {

using TermId = std::uint32_t;

struct Term {
  enum class Kind : std::uint8_t { True, False, Holds, Fails, And, Or, Next, Until, Release };

  Kind kind = Kind::True;
  TermId left = 0;  // for Holds and Fails, the predicate's bit
  TermId right = 0;

  bool is_until_or_release() const { return kind == Kind::Until || kind == Kind::Release; }
  bool is_binary() const { return kind == Kind::And || kind == Kind::Or || is_until_or_release(); }
  std::uint64_t hash() const { return model::hash_of(kind, left, right); }
  auto operator<=>(const Term&) const = default;
};

class Terms {
 public:
  static constexpr TermId kTrue = 0;
  static constexpr TermId kFalse = 1;

  Terms();

  const Term& operator[](TermId id) const { return terms_[id]; }
  /// The formula's term, then its negation's.
  std::pair<TermId, TermId> translate(const spec::Formula& formula, const Alphabet& alphabet);

 private:
  using Kind = Term::Kind;

  TermId junction(Kind kind, TermId left, TermId right);
  TermId temporal(Kind kind, TermId left, TermId right);
  TermId next(TermId operand);
  bool is(TermId id, Kind kind, TermId left) const { return terms_[id].kind == kind && terms_[id].left == left; }
  bool ignores_prefixes(TermId id) const;

  model::Interner<Term> terms_;
};

}  // namespace riffle::temporal
