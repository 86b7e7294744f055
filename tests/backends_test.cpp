// `graph` and `enumerate` on seeded random programs. fixtures_test.cpp compares them on the fixtures.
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
static int x, y, flag;
static pthread_mutex_t m0 = PTHREAD_MUTEX_INITIALIZER, m1 = PTHREAD_MUTEX_INITIALIZER;
#define GET(v) __atomic_load_n(&v, __ATOMIC_SEQ_CST)
#define SET(v, to) __atomic_store_n(&v, to, __ATOMIC_SEQ_CST)
void a(bool choice) {{ int seen = 0; {} {} }}
void b(bool choice) {{ int seen = 0; {} {} }}
)",
                       statement(2), statement(1), statement(2), statement(0));
  }

  std::string items() {
    return fmt::format(R"(once("a"), once("b"),
step("step", cell<int>("x"), [](int from, int to) {{ return from != {} || to != {}; }}),
invariant("invariant", cells(cell<int>("x"), cell<int>("y")), [](int x, int y) {{ return x + y != {}; }}),
at_end("at-end", cell<int>("y"), [](int y) {{ return y != {}; }}),
reachable("reachable", cell<int>("x"), [](int x) {{ return x == {}; }}))",
                       below(3), below(3), 1 + below(3), below(3), 1 + below(2));
  }

 private:
  unsigned below(unsigned limit) { return random_() % limit; }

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
  for (unsigned seed = 0; seed < 80; ++seed) {
    RandomProgram program(seed);
    const std::string code = program.code();
    const std::string items = program.items();
    SCOPED_TRACE(code + items);
    const model::Model model = model_of(code, items);
    const Json graph = artifact_of(model, Backend::Graph);
    const Json enumerated = artifact_of(model, Backend::Enumerate);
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

}  // namespace
}  // namespace riffle::testing
