// The ways of searching, on seeded random programs. fixtures_test.cpp compares the backends on the fixtures.
#include <fmt/core.h>

#include <random>
#include <set>

#include "tests/snippet.hpp"

namespace riffle::testing {
namespace {

const SearchOptions kWhole{.graph = {.reduces = false, .whole_up_to = std::numeric_limits<std::size_t>::max()}};
const SearchOptions kReduced{.graph = {.whole_up_to = 0}};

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

  std::string items(std::string_view handlers) {
    return fmt::format(R"({},
step("step", cell<int>("x"), [](int from, int to) {{ return from != {} || to != {}; }}),
invariant("invariant", cells(cell<int>("x"), cell<int>("y")), [](int x, int y) {{ return x + y != {}; }}),
at_end("at-end", cell<int>("y"), [](int y) {{ return y != {}; }}),
reachable("reachable", cell<int>("x"), [](int x) {{ return x == {}; }}))",
                       handlers, below(3), below(3), 1 + below(3), below(3), 1 + below(2));
  }

 private:
  unsigned below(unsigned limit) { return random_() % limit; }

  // What is one thread's own may turn out not to be, and a thread may go round on its own for ever.
  std::string visit() {
    return std::array{"", "if (GET(own[1 - self]) == 1) SET(x, 2);",
                      "if (GET(y) == 1) SET(own[1 - self], 0); assert(GET(own[self]));",
                      "while (self == 0) SET(own[self], 1 - GET(own[self]) % 2);"}[below(4)];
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

TEST(Backends, AgreeOnRandomPrograms) {
  std::set<std::string> seen;
  for (unsigned seed = 0; seed < 60; ++seed) {
    RandomProgram program(seed);
    const std::string code = program.code();
    const std::string items = program.items(R"(once("a"), once("b"), ignore("c"))");
    SCOPED_TRACE(code + items);
    const model::Model model = model_of(code, items);
    const Json graph = artifact_of(model, kWhole);
    const Json enumerated = artifact_of(model, {.backend = Backend::Enumerate});
    ASSERT_EQ(verdicts_of(graph), verdicts_of(enumerated));
    ASSERT_EQ(verdict_of(graph, "causal-consistency"), "holds");
    if (const Json& count = graph["exploration"]["interleavings"]; !count.is_null()) {
      ASSERT_EQ(count, enumerated["exploration"]["interleavings"]);
    }
    for (const auto& [card, verdict] : verdicts_of(graph)) seen.insert(fmt::format("{} {}", card, verdict));
  }
  EXPECT_THAT(seen, ::testing::IsSupersetOf({"step holds", "step violated", "invariant holds", "invariant violated",
                                             "at-end stale", "reachable holds", "reachable violated",
                                             "deadlock-free violated", "assertions violated", "race-free:x violated"}));
}

TEST(Reduction, KeepsEveryVerdictOfRandomPrograms) {
  constexpr unsigned kSeeds = 100;
  unsigned shrunk = 0;
  for (unsigned seed = 0; seed < kSeeds; ++seed) {
    RandomProgram program(seed);
    const std::string code = program.code();
    const std::string items = program.items(program.many_handlers());
    SCOPED_TRACE(code + items);
    const model::Model model = model_of(code, items);
    const Json whole = artifact_of(model, kWhole);
    const Json reduced = artifact_of(model, kReduced);
    ASSERT_EQ(verdicts_of(reduced), verdicts_of(whole));
    if (whole["exploration"]["boundedBy"] != "none") continue;
    ASSERT_EQ(reduced["coverage"], whole["coverage"]);
    shrunk += reduced["exploration"]["states"] < whole["exploration"]["states"] ? 1 : 0;
  }
  EXPECT_GT(shrunk, kSeeds / 2);
}

TEST(Reduction, CountsLikeThreadsOnce) {
  const model::Model model = model_of("static int hit; void h() { __sync_fetch_and_add(&hit, 0); }",
                                      R"(handler("h").instances(12), never_hit)");
  EXPECT_EQ(artifact_of(model, kWhole)["exploration"]["states"], 4096);
  EXPECT_EQ(artifact_of(model, kReduced)["exploration"]["states"], 13);
}

}  // namespace
}  // namespace riffle::testing
