// The solver and its encodings, against trying every value with the machine's own arithmetic.
#include "interleave/solver/solver.hpp"

#include <random>

#include "tests/snippet.hpp"

namespace riffle::solver {
namespace {

using model::Arithmetic;
using model::Domain;
using model::Value;

/// A term of two variables with few values, which lie where arithmetic of its width wraps or changes sign.
class RandomTerm {
 public:
  explicit RandomTerm(unsigned seed) : random_(seed), width_(pick<int>({8, 16, 32, 64})) {
    const Domain all = Domain::of_width(width_);
    for (int place = 0; place < 2; ++place) {
      const auto low = pick<std::int64_t>({all.low(), all.high() - 7, -4, 0, 100});
      variables_.push_back(terms.variable({.place = place, .domain = terms.intern(Domain::between(low, low + 7))}));
    }
    value = grow(3);
  }

  std::set<std::int64_t> every_value() const {
    std::set<std::int64_t> all;
    for (const std::int64_t first : terms.range(variables_[0].id).values()) {
      for (const std::int64_t second : terms.range(variables_[1].id).values())
        all.insert(terms.evaluate(value.id, {{variables_[0].id, first}, {variables_[1].id, second}}));
    }
    return all;
  }

  model::Interner<Domain> domains;
  Terms terms{domains, true};
  Value value;

 private:
  template <class T>
  T pick(const std::vector<T>& all) {
    return all[random_() % all.size()];
  }

  Value grow(int depth) {
    using enum Arithmetic;
    if (depth == 0) return pick(variables_);
    const Value left = grow(depth - 1);
    const Value constant = Value::of(pick<std::int64_t>({1, 3, 7, 100, -1, Domain::of_width(width_).high()}));
    const Value right = random_() % 2 == 0 ? constant : grow(depth - 1);
    switch (random_() % 9) {
      case 0:
        return terms.compute(pick<Arithmetic>({Divide, Remainder, DivideUnsigned, RemainderUnsigned}), left,
                             Value::of(pick<int>({2, 3, 10, -3})), width_);
      case 1:
        return terms.compute(pick<Arithmetic>({ShiftLeft, ShiftRight, ShiftRightUnsigned}), left,
                             Value::of(pick<int>({1, 4, width_ - 1})), width_);
      case 2:
        return terms.select(terms.compare(pick<model::Relation>({model::Relation::Less, model::Relation::LessUnsigned}),
                                          left, right, width_),
                            left, constant);
      case 3: return terms.undefined(pick<Arithmetic>({Add, Subtract, Multiply, Divide}), left, right, width_);
      case 4: {
        const Value narrow = terms.convert(model::Conversion::Truncate, left, width_, 8);
        return width_ == 8 ? narrow : terms.convert(model::Conversion::ZeroExtend, narrow, 8, width_);
      }
      default:
        return terms.compute(pick<Arithmetic>({Add, Add, Subtract, Multiply, And, Or, Xor, Min, MaxUnsigned}), left,
                             right, width_);
    }
  }

  std::mt19937 random_;
  int width_;
  std::vector<Value> variables_;
};

TEST(Terms, HaveRangesThatHoldEveryValue) {
  for (unsigned seed = testing::first_seed(); seed < testing::first_seed() + 2000; ++seed) {
    const RandomTerm made(seed);
    if (made.value.known()) continue;
    for (const std::int64_t one : made.every_value())
      ASSERT_TRUE(made.terms.range(made.value.id).contains(one)) << "seed " << seed;
  }
}

// Integers may leave an operation open, so they can only be wrong by refuting what is possible.
TEST(Encodings, AllowWhatIsPossibleAndBitVectorsNothingElse) {
  int refuted = 0;
  for (unsigned seed = testing::first_seed(); seed < testing::first_seed() + 60; ++seed) {
    RandomTerm made(seed);
    if (made.value.known()) continue;
    Smt smt(made.terms);
    const auto is_refuted = [&](Theory theory, const Domain& values) {
      const std::array facts{Fact{made.value.id, made.terms.intern(values)}};
      const SmtAnswer answer = smt.ask(Problem(made.terms, facts), theory, 200'000, {});
      return answer.unsatisfiable || answer.candidate ? std::optional(answer.unsatisfiable) : std::nullopt;
    };
    const std::set<std::int64_t> values = made.every_value();
    Domain others = Domain::of_width(64);
    for (const std::int64_t one : values) others = others.without(Domain::only(one));
    for (const Theory theory : {Theory::Integers, Theory::BitVectors}) {
      for (const std::int64_t one : {*values.begin(), *values.rbegin()})
        EXPECT_NE(is_refuted(theory, Domain::only(one)), true) << "seed " << seed;
    }
    const std::optional<bool> answer = is_refuted(Theory::BitVectors, others);
    EXPECT_NE(answer, false) << "seed " << seed;
    refuted += answer == true ? 1 : 0;
  }
  EXPECT_GT(refuted, 30);
}

TEST(Solver, GivesSmallValues) {
  model::Interner<Domain> domains;
  Terms terms(domains, true);
  const Value amount = terms.variable({.domain = terms.intern(Domain::of_width(32))});
  const Value doubled = terms.compute(Arithmetic::Multiply, amount, Value::of(2), 32);
  const Assignment values = Solver(terms).small_solution({{doubled.id, terms.intern(Domain::between(11, 1 << 30))}});
  EXPECT_EQ(values.at(amount.id), 6);
}

}  // namespace
}  // namespace riffle::solver
