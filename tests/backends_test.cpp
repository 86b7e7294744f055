// The ways of searching, on seeded random programs. fixtures_test.cpp compares the backends on the fixtures.
#include <fmt/core.h>

#include <random>
#include <set>

#include "tests/snippet.hpp"

namespace riffle::testing {
namespace {

class RandomProgram {
 public:
  explicit RandomProgram(unsigned seed) : random_(seed) {}

  std::string code() {
    return fmt::format(R"(#include <assert.h>
#include <pthread.h>
static int x, y, flag, own[3];
static pthread_mutex_t m0 = PTHREAD_MUTEX_INITIALIZER, m1 = PTHREAD_MUTEX_INITIALIZER;
#define GET(v) __atomic_load_n(&v, __ATOMIC_SEQ_CST)
#define SET(v, to) __atomic_store_n(&v, to, __ATOMIC_SEQ_CST)
void a(bool choice) {{ int seen = 0; {} {} }}
void b(bool choice) {{ int seen = 0; {} {} }}
void c(int self, bool choice) {{ int seen = 0; SET(own[self], 1); {} SET(own[self], GET(own[self]) + 1); assert(GET(own[self]) < 3); {} }}
)",
                       statement(2), statement(1), statement(2), statement(0), statement(0), visit());
  }

  std::string many_handlers() {
    const char* others = std::array{R"(handler("a").instances(3), ignore("b"))",
                                    R"(handler("a"), handler("b"))",
                                    R"(handler("a"), handler("b"), requests(3))",
                                    R"(once("a"), handler("b").after("a"))",
                                    R"(ignore("a", "b"))",
                                    R"(once("a"), ignore("b"))"}[below(6)];
    return fmt::format(R"({}, handler("c").instances(2).args(instance_index, false))", others);
  }

  /// Mostly, but not always, x goes with one lock and y with another.
  std::string locking_code() {
    return fmt::format(R"(#include <assert.h>
#include <pthread.h>
static int x, y, flag, hidden;
static pthread_mutex_t m0 = PTHREAD_MUTEX_INITIALIZER, m1 = PTHREAD_MUTEX_INITIALIZER;
static pthread_rwlock_t rw = PTHREAD_RWLOCK_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
#define GET(v) __atomic_load_n(&v, __ATOMIC_SEQ_CST)
#define SET(v, to) __atomic_store_n(&v, to, __ATOMIC_SEQ_CST)
#define UNDER(m, body) pthread_mutex_lock(&m); body pthread_mutex_unlock(&m);
void a(bool choice) {{ int seen = 0; {} {} }}
void b(bool choice) {{ int seen = 0; {} {} }}
)",
                       section(), section(), section(), section());
  }

  std::string locking_handlers() {
    return std::array{R"(handler("a"), handler("b"))",
                      R"(handler("a").instances(3), once("b"))",
                      R"(handler("a"), handler("b"), workers(2))",
                      R"(handler("a").repeats(), once("b"))",
                      R"(handler("a").on("loop"), once("b").on("loop"))",
                      R"(handler("a"), handler("b").after("a"))"}[below(6)];
  }

  /// One program in three has a constraint.
  std::string items(std::string_view handlers) {
    const std::string properties = fmt::format(R"({},
step("step", cell<int>("x"), [](int from, int to) {{ return from != {} || to != {}; }}),
invariant("invariant", cells(cell<int>("x"), cell<int>("y")), [](int x, int y) {{ return x + y != {}; }}),
at_end("at-end", cell<int>("y"), [](int y) {{ return y != {}; }}),
reachable("reachable", cell<int>("x"), [](int x) {{ return x == {}; }}))",
                                               handlers, below(3), below(3), 1 + below(3), below(3), 1 + below(2));
    if (below(3) != 0) return properties;
    return fmt::format(
        R"({}, constraint("small", cells(cell<int>("x"), cell<int>("y")), [](int x, int y) {{ return x + y < {}; }}))",
        properties, 2 + below(2));
  }

 private:
  unsigned below(unsigned limit) { return random_() % limit; }

  // What is one thread's own may turn out not to be, and a thread may go round on its own for ever.
  std::string visit() {
    return std::array{"", "if (GET(own[1 - self]) == 1) SET(x, 2);",
                      "if (GET(y) == 1) SET(own[1 - self], 0); assert(GET(own[self]));",
                      "while (self == 0) SET(own[self], 1 - GET(own[self]) % 2);"}[below(4)];
  }

  std::string guarded(const char* variable) {
    const std::array forms{"{0} = ({0} + 1) % 3;",   "seen = {0};",
                           "{0} = (seen + 1) % 3;",  "if ({0} == {1}) {0} = 0;",
                           "{0} = {1}; {0} = 0;",    "if (choice) {0} = {1};",
                           "SET(flag, {1});",        "if (GET(flag) == {1}) {0} = 2;",
                           "assert({0} != {1} + 1);"};
    return fmt::format(fmt::runtime(forms[below(forms.size())]), variable, below(3));
  }

  std::string section() {
    const std::array forms{
        "UNDER(m0, {0} {1})",
        "UNDER(m0, {0})",
        "UNDER(m1, {2})",
        "UNDER(m0, {0} UNDER(m1, {2} {1}))",
        "UNDER(m0, UNDER(m1, {2}) {0})",
        "if (choice) {{ UNDER(m1, UNDER(m0, {0})) }}",
        "if (pthread_mutex_trylock(&m0) == 0) {{ {0} pthread_mutex_unlock(&m0); }} else seen = 1;",
        "UNDER(m0, while (x == {3}) pthread_cond_wait(&changed, &m0); {0})",
        "UNDER(m0, {0} pthread_cond_signal(&changed);)",
        "UNDER(m0, {0}) pthread_cond_broadcast(&changed);",
        "do {{ UNDER(m0, seen = x;) }} while (seen == {3});",
        "pthread_rwlock_rdlock(&rw); seen = hidden; if (hidden != seen) SET(flag, 2); pthread_rwlock_unlock(&rw);",
        "pthread_rwlock_wrlock(&rw); hidden = 1; hidden = {3}; pthread_rwlock_unlock(&rw);",
        "if (GET(flag) == 2) {{ {2} }}"};
    const std::array parts{guarded("x"), guarded("x"), guarded("y")};
    const unsigned value = below(3);
    return fmt::format(fmt::runtime(forms[below(forms.size())]), parts[0], parts[1], parts[2], value);
  }

  std::string statement(int depth) {
    const char* variable = std::array{"x", "x", "y", "y", "flag"}[below(5)];
    const unsigned value = below(3);
    switch (below(depth > 0 ? 12 : 7)) {
      case 0: return fmt::format("SET({}, {});", variable, value);
      case 1: return fmt::format("SET({0}, GET({0}) + 1);", variable);
      case 2: return fmt::format("seen = __atomic_fetch_add(&{}, 1, __ATOMIC_SEQ_CST);", variable);
      case 3: return fmt::format("seen = __sync_val_compare_and_swap(&{}, seen, {});", variable, value);
      case 4: return fmt::format("{} += 1;", variable);
      case 5: return fmt::format("assert(GET({}) != {});", variable, value + 1);
      case 6: return fmt::format("SET({}, seen + 1);", variable);
      case 7: return fmt::format("if (GET({}) == {}) {{ {} }}", variable, value, statement(depth - 1));
      case 8: return fmt::format("if (choice) {{ {} }}", statement(depth - 1));
      case 9: return fmt::format("while (GET({}) == {}) {{}} {}", variable, value, statement(depth - 1));
      default:
        return fmt::format("pthread_mutex_lock(&m{0}); {1} pthread_mutex_unlock(&m{0});", value % 2,
                           statement(depth - 1));
    }
  }

  std::mt19937 random_;
};

void expect_the_same_coverage(const Json& reduced, const Json& whole) {
  for (const char* part : {"neverRun", "vacuous", "warnings", "cells"}) EXPECT_EQ(reduced[part], whole[part]);
  const auto ran = [](const Json& coverage) {
    std::set<std::string> all;
    for (const Json& handler : coverage["handlers"]) {
      for (const Json& operation : handler["operations"]) {
        if (operation["ran"] != 0) all.insert(handler["name"].dump() + operation["op"].dump());
      }
    }
    return all;
  };
  EXPECT_EQ(ran(reduced), ran(whole));
}

/// With every write memoized in two parts, and every predicate in a diagram.
SearchOptions in_parts(SearchOptions options) {
  options.graph.whole_steps = 0;
  return options;
}

TEST(Backends, AgreeOnRandomPrograms) {
  std::set<std::string> seen;
  for (unsigned seed = first_seed(); seed < first_seed() + 60; ++seed) {
    RandomProgram program(seed);
    const std::string code = program.code();
    const std::string items = program.items(R"(once("a"), once("b"), ignore("c"))");
    SCOPED_TRACE(code + items);
    const model::Model model = model_of(code, items);
    const Json graph = artifact_of(model, kWhole);
    const Json enumerated = artifact_of(model, {.backend = Backend::Enumerate});
    ASSERT_EQ(verdicts_of(graph), verdicts_of(enumerated));
    ASSERT_EQ(graph["bound"], enumerated["bound"]);
    const Json parted = artifact_of(model, in_parts(kWhole));
    ASSERT_EQ(verdicts_of(parted), verdicts_of(graph));
    ASSERT_EQ(parted["exploration"], graph["exploration"]);
    ASSERT_EQ(verdict_of(graph, "causal-consistency"), "holds");
    if (const Json& count = graph["exploration"]["interleavings"]; !count.is_null()) {
      ASSERT_EQ(count, enumerated["exploration"]["interleavings"]);
    }
    for (const auto& [card, verdict] : verdicts_of(graph)) seen.insert(fmt::format("{} {}", card, verdict));
  }
  EXPECT_THAT(seen, ::testing::IsSupersetOf({"step holds", "step violated", "invariant holds", "invariant violated",
                                             "at-end stale", "reachable holds", "reachable violated",
                                             "reachable inconclusive:truncated", "deadlock-free violated",
                                             "assertions violated", "race-free:x violated"}));
}

TEST(Reduction, KeepsEveryVerdictOfRandomPrograms) {
  constexpr unsigned kSeeds = 60;
  unsigned shrunk = 0;
  for (unsigned seed = first_seed(); seed < first_seed() + kSeeds; ++seed) {
    RandomProgram program(seed);
    const std::string code = program.code();
    const std::string items = program.items(program.many_handlers());
    SCOPED_TRACE(code + items);
    const model::Model model = model_of(code, items);
    const Json whole = artifact_of(model, kWhole);
    const Json reduced = artifact_of(model, kReduced);
    ASSERT_EQ(verdicts_of(reduced), verdicts_of(whole));
    ASSERT_EQ(verdicts_of(artifact_of(model, in_parts(kReduced))), verdicts_of(whole));
    ASSERT_EQ(reduced["bound"], whole["bound"]);
    if (whole["exploration"]["boundedBy"] != "none") continue;
    expect_the_same_coverage(reduced["coverage"], whole["coverage"]);
    shrunk += reduced["exploration"]["states"] < whole["exploration"]["states"] ? 1 : 0;
  }
  EXPECT_GT(shrunk, kSeeds / 3);
}

TEST(Reduction, KeepsEveryVerdictOfRandomLockingPrograms) {
  constexpr unsigned kSeeds = 60;
  std::set<std::string> seen;
  for (unsigned seed = first_seed(); seed < first_seed() + kSeeds; ++seed) {
    RandomProgram program(seed);
    const std::string code = program.locking_code();
    const std::string items = program.items(program.locking_handlers());
    SCOPED_TRACE(code + items);
    const model::Model model = model_of(code, items);
    const Json whole = artifact_of(model, kWhole);
    if (whole["outcome"] == "timed-out" || whole["exploration"]["boundedBy"] == "max-states") continue;
    const Json reduced = artifact_of(model, kReduced);
    ASSERT_EQ(verdicts_of(reduced), verdicts_of(whole));
    if (whole["exploration"]["boundedBy"] == "none") expect_the_same_coverage(reduced["coverage"], whole["coverage"]);
    ASSERT_EQ(verdicts_of(artifact_of(model, in_parts(kReduced))), verdicts_of(whole));
    ASSERT_EQ(artifact_of(model, {.graph = {.jobs = 3, .whole_up_to = 0}}), reduced);
    ASSERT_EQ(artifact_of(model, {.graph = {.jobs = 3, .reduces = false, .whole_up_to = kWhole.graph.whole_up_to}}),
              whole);
    for (const auto& [card, verdict] : verdicts_of(whole)) seen.insert(fmt::format("{} {}", card, verdict));
  }
  EXPECT_THAT(seen, ::testing::IsSupersetOf({"invariant holds", "invariant violated", "deadlock-free holds",
                                             "deadlock-free violated", "race-free:x holds", "race-free:x violated"}));
}

}  // namespace
}  // namespace riffle::testing
