// Formulas: how they parse, and the translation against the evaluator and against Spin.
#include <fmt/format.h>

#include <random>

#include "interleave/temporal/evaluator.hpp"
#include "interleave/temporal/fair_cycle.hpp"
#include "support/error.hpp"
#include "tests/snippet.hpp"

namespace riffle::testing {
namespace {

using temporal::Letter;
using ::testing::HasSubstr;

const temporal::Alphabet kAlphabet = [](const std::string& name) { return name[0] - 'a'; };

spec::Formula parsed(std::string_view text) { return spec::parse_formula(text, spec::Logic::Temporal); }

std::string shape(const spec::Formula& formula) {
  std::string text = fmt::format("({}{}", static_cast<int>(formula.op), formula.name);
  for (const spec::Formula& operand : formula.operands) text += shape(operand);
  return text + ")";
}

std::string fault_of(std::string_view text) {
  try {
    parsed(text);
  } catch (const InputError& error) {
    return error.what();
  }
  return "none";
}

TEST(Formula, BindsAsTheManualSays) {
  for (const auto& [bare, grouped] : {std::pair{"!a U b && c || a -> b <-> c", "(((((!a) U b) && c) || a) -> b) <-> c"},
                                      {"a <-> b -> c || a && b R c", "a <-> (b -> (c || (a && (b R c))))"},
                                      {"a -> b -> c", "a -> (b -> c)"},
                                      {"a U b W c", "a U (b W c)"},
                                      {"G F ~a /\\ @ b \\/ c", "(([] (<> (!a))) && (X b)) || c"},
                                      {"job-done->'U'", "('job-done') -> ('U')"}}) {
    EXPECT_EQ(shape(parsed(bare)), shape(parsed(grouped))) << bare;
  }
}

TEST(Formula, PointsAtTheColumnOfAFault) {
  EXPECT_EQ(fault_of("é U"), "column 4: expected a name, 'true', 'false' or '('\n  é U\n     ^");
  EXPECT_THAT(fault_of("[] (<> a"), HasSubstr("column 4: this '(' is never closed"));
  EXPECT_THAT(fault_of("a b"), HasSubstr("column 3: expected an operator"));
  EXPECT_THAT(fault_of("a & b"), HasSubstr("column 3"));
  EXPECT_THAT(fault_of(std::string(100'000, '(')), HasSubstr("at most 500 parts"));
}

TEST(Evaluator, KnowsTheDefinitions) {
  const std::vector<Letter> word{1, 1, 2, 0};  // a, a, then b and nothing in turn
  const auto truth = [&](const char* text) { return temporal::is_true_of(parsed(text), kAlphabet, word, 2); };
  for (const char* text : {"a U b", "[] <> b", "X X b", "<> [] !a", "b R (a || b)", "!c W false", "[] (b -> X X b)"})
    EXPECT_TRUE(truth(text)) << text;
  for (const char* text : {"<> [] b", "X b", "b R a", "!c U false", "a W c", "[] (!a -> <> a)"})
    EXPECT_FALSE(truth(text)) << text;
}

std::string random_formula(std::mt19937& random, int depth, bool for_spin) {
  const std::array unary{"!", "[]", "<>", "X"};
  const std::array binary{"&&", "||", "->", "U", "W", "R", "<->"};
  const unsigned kind = depth == 0 ? 0 : random() % 8;
  if (kind == 0) return std::array{"a", "b", "c", "a", "b", "c", "true", "false"}[random() % (for_spin ? 3 : 8)];
  const std::string left = random_formula(random, depth - 1, for_spin);
  if (kind < 4) return fmt::format("({} {})", unary[random() % (for_spin ? 3 : 4)], left);
  const std::string right = random_formula(random, depth - 1, for_spin);
  return fmt::format("({} {} {})", left, binary[random() % (for_spin ? 6 : 7)], right);
}

/// One thread that shows the letters in turn. With no loop it ends, and the last letter repeats.
bool automaton_accepts(const spec::Formula& formula, const std::vector<Letter>& word,
                       std::optional<std::uint32_t> loop) {
  temporal::RunGraph graph{.starts = 1, .blocks = {{}}, .moves = {{.writes = 1}}};
  temporal::Labelling labelling{.subject = 1};
  for (std::uint32_t at = 0; at < word.size(); ++at) {
    const std::optional<std::uint32_t> next = at + 1 < word.size() ? at + 1 : loop;
    graph.states.push_back({.obliged = FewThreads::first(next ? 1 : 0), .first_edge = at, .edges = next ? 1U : 0U});
    graph.blocks[0].push_back({next.value_or(0), 0});
    labelling.labels.push_back({word[at]});
    labelling.of_state.push_back(at);
  }
  temporal::Automaton automaton(formula, kAlphabet);
  temporal::Product product(graph, labelling, automaton);
  search::Budget budget;
  return !temporal::find_fair_cycle(product, budget).region.nodes.empty();
}

TEST(Automaton, AcceptsTheLassosThatTheEvaluatorRejects) {
  std::mt19937 random(first_seed());
  std::map<bool, int> outcomes;
  for (int trial = 0; trial < 20'000; ++trial) {
    const std::string text = random_formula(random, 1 + trial % 4, false);
    std::vector<Letter> word(1 + random() % 6);
    for (Letter& letter : word) letter = random() % 8;
    const auto loop = random() % 4 == 0 ? std::nullopt : std::optional<std::uint32_t>(random() % word.size());
    const bool truth = temporal::is_true_of(parsed(text), kAlphabet, word, loop.value_or(word.size() - 1));
    ASSERT_NE(automaton_accepts(parsed(text), word, loop), truth)
        << fmt::format("{} on {} from {}", text, word[0], loop.value_or(9));
    ++outcomes[truth];
  }
  EXPECT_GT(std::min(outcomes[true], outcomes[false]), 5000);
}

TEST(Automaton, SimplifiesFirst) {
  temporal::Terms terms;
  const auto term = [&](const char* text) { return terms.translate(parsed(text), kAlphabet).first; };
  EXPECT_EQ(term("<> <> a"), term("<> a"));
  EXPECT_EQ(term("X <> [] <> a"), term("[] <> a"));
  EXPECT_EQ(term("[] a && [] b"), term("[] (b && a)"));
  EXPECT_EQ(term("b U (a || !a)"), temporal::Terms::kTrue);
}

/// The same three threads in C++ and in Promela, a statement to an operation.
struct System {
  explicit System(std::mt19937& random) {
    for (int thread = 0; thread < 3; ++thread) {
      std::string body;
      std::string steps;
      for (int statement = 0; statement < 2; ++statement) {
        const char cell = "xy"[random() % 2];
        const char other = "xy"[random() % 2];
        const unsigned value = random() % 3;
        const std::array<std::pair<const char*, const char*>, 4> forms{
            {{"SET({0}, {2});", "{0} = {2};"},
             {"SET({0}, (GET({1}) + 1) % 3);", "seen = {1}; d_step {{ {0} = (seen + 1) % 3; seen = 0 }};"},
             {"if (GET({1}) != {2}) SET({0}, {2});", "if :: {1} != {2} -> {0} = {2} :: else fi;"},
             {"while (GET({1}) == {2}) {{}}", "do :: {1} == {2} -> seen = 0 :: else -> break od; seen = 0;"}}};
        const auto [in_cpp, in_promela] = forms[random() % 7 % 4];
        body += fmt::format(fmt::runtime(in_cpp), cell, other, value);
        steps += fmt::format(fmt::runtime(in_promela), cell, other, value);
      }
      const bool repeats = random() % 2 == 0;
      code += fmt::format("void t{}() {{ {} }}\n", thread, body);
      items += fmt::format("once(\"t{}\"){}, ", thread, repeats ? ".repeats()" : "");
      promela += fmt::format("active proctype t{}() {{ byte seen; {} {} {} }}\n", thread, repeats ? "do ::" : "", steps,
                             repeats ? "od" : "");
    }
  }

  std::string code =
      "static int x, y;\n#define GET(v) __atomic_load_n(&v, 5)\n#define SET(v, to) __atomic_store_n(&v, to, 5)\n";
  std::string items = R"(predicate("a", cell<int>("x"), [](int x) { return x == 0; }),
      predicate("b", cell<int>("y"), [](int y) { return y == 1; }),
      predicate("c", cells(cell<int>("x"), cell<int>("y")), [](int x, int y) { return x == y; }), )";
  std::string promela = "byte x, y;\n#define a (x == 0)\n#define b (y == 1)\n#define c (x == y)\n";
};

TEST(Liveness, AgreesWithSpinOnRandomSystems) {
  constexpr int kFormulas = 12;
  std::map<std::string, int> outcomes;
  for (unsigned seed = first_seed(); seed < first_seed() + 10; ++seed) {
    std::mt19937 random(seed);
    System system(random);
    for (int index = 0; index < kFormulas; ++index) {
      // Spin takes minutes to translate some deeper ones.
      std::string formula = random_formula(random, index % 3 == 0 ? 2 : 1, true);
      formula = fmt::format(fmt::runtime(std::array{"{}", "[] <> {}", "<> [] {}"}[index % 3]), formula);
      system.items += fmt::format("ltl(\"f{}\", \"{}\"), ", index, formula);
      std::ranges::replace(formula, 'R', 'V');
      system.promela += fmt::format("ltl f{} {{ {} }}\n", index, formula);
    }
    SCOPED_TRACE(system.promela);
    const Json artifact = artifact_of(model_of(system.code, system.items));
    const Scratch scratch;
    scratch.write("model.pml", system.promela);
    const Result built = scratch.run("spin -a model.pml && gcc -w -DNOREDUCE -DNFAIR=3 -o pan pan.c");
    ASSERT_EQ(built.exit, 0) << built.out << built.err;
    for (int index = 0; index < kFormulas; ++index) {
      const std::string said = scratch.run(fmt::format("./pan -a -f -n -w14 -m100000 -N f{}", index)).out;
      // A cycle that Spin has found stands even if its search was too deep elsewhere.
      ASSERT_THAT(said,
                  ::testing::AnyOf(HasSubstr("errors: 1"),
                                   ::testing::AllOf(HasSubstr("errors: 0"), ::testing::Not(HasSubstr("too small")))));
      const std::string verdict = said.find("errors: 0") != std::string::npos ? "holds" : "violated";
      ASSERT_EQ(verdict_of(artifact, fmt::format("f{}", index)), verdict) << index;
      ++outcomes[verdict];
    }
  }
  EXPECT_GT(std::min(outcomes["holds"], outcomes["violated"]), 20);
}

}  // namespace
}  // namespace riffle::testing
