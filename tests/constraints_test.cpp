// Where a constraint holds a state back, and what the cards then say.
#include "tests/snippet.hpp"
#include "verdicts/artifact_reader.hpp"

namespace riffle::testing {
namespace {

using ::testing::HasSubstr;

constexpr const char* kPrelude = R"(#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>
static int n, hit;
static pthread_mutex_t m = PTHREAD_MUTEX_INITIALIZER;
#define GET(v) __atomic_load_n(&v, __ATOMIC_SEQ_CST)
#define ADD(v, by) __atomic_fetch_add(&v, by, __ATOMIC_SEQ_CST)
)";
constexpr const char* kBelowTwo = R"(constraint("below-two", cell<int>("n"), [](int n) { return n < 2; }))";

Json below_two(const std::string& code, const std::string& items) {
  return artifact_of(model_of(kPrelude + code, items + ", " + kBelowTwo), {.budget = {.max_states = 10'000}});
}

TEST(Constraint, LetsTheHandlerGetToItsUnlockAndNoFurther) {
  const auto verdict = [](const std::string& rest) {
    return verdict_of(below_two("void h() { pthread_mutex_lock(&m); n = 2; " + rest + " }", R"(once("h"), never_hit)"),
                      "p");
  };
  EXPECT_EQ(verdict("hit = 1; pthread_mutex_unlock(&m);"), "violated");
  EXPECT_EQ(verdict("pthread_mutex_unlock(&m); hit = 1;"), "holds");
}

TEST(Constraint, HidesNothingIfItIsTrueAgainByThen) {
  const Json artifact = below_two("void h() { ADD(n, 2); ADD(n, -2); } void look() { if (GET(n) == 2) hit = 1; }",
                                  R"(once("h"), once("look"), never_hit)");
  EXPECT_EQ(verdict_of(artifact, "p"), "violated");
  EXPECT_EQ(artifact["exploration"]["boundedBy"], "none");
  EXPECT_EQ(artifact["exploration"]["heldBack"], 0);
  EXPECT_FALSE(artifact["bound"].contains("constraints"));
}

TEST(Constraint, EndsALoopThatTakesNoLock) {
  const Json artifact = below_two("void h() { for (;;) ADD(n, 1); }", R"(handler("h"),
      invariant("p", cell<int>("n"), [](int n) { return n <= 2; }),
      reachable("two", cell<int>("n"), [](int n) { return n == 2; }),
      reachable("three", cell<int>("n"), [](int n) { return n == 3; }))");
  EXPECT_EQ(verdict_of(artifact, "p"), "holds");
  EXPECT_EQ(verdict_of(artifact, "two"), "holds");
  EXPECT_EQ(verdict_of(artifact, "three"), "inconclusive:truncated");
  EXPECT_EQ(artifact["bound"]["constraints"], Json({"below-two"}));
}

TEST(Constraint, MakesNeitherAnEndNorADeadlock) {
  for (const std::string last : {"", "exit(0);", "sem_wait(&never);"}) {
    const Json artifact = below_two("static sem_t never; void h(bool far) { if (!far) return; n = 2; " + last + " }",
                                    R"(once("h"), at_end("p", cell<int>("n"), [](int n) { return n == 0; }))");
    EXPECT_EQ(verdict_of(artifact, "p"), "holds") << last;
    EXPECT_EQ(verdict_of(artifact, "deadlock-free"), "holds") << last;
    EXPECT_EQ(artifact["exploration"]["heldBack"], 1) << last;
  }
}

TEST(Constraint, JudgesAStartingStateAndDoesNotLeaveIt) {
  const Json artifact = below_two("void h() { if (n == 5) hit = 1; }", R"(once("h"), never_hit,
      invariant("start", cell<int>("n").initially(0, 5), [](int n) { return n != 5; }))");
  EXPECT_EQ(verdict_of(artifact, "start"), "violated");
  EXPECT_EQ(verdict_of(artifact, "p"), "holds");
}

TEST(Constraint, StopsAThreadThatAConstructorStarts) {
  const Json artifact = below_two(R"(static void* tick(void*) { for (;;) ADD(n, 1); }
struct Clock { pthread_t thread; Clock() { pthread_create(&thread, 0, tick, 0); hit = 0; } };
static Clock ticking;
void h() { if (GET(n) == 1) hit = 1; })",
                                  R"(once("h"), never_hit)");
  EXPECT_EQ(verdict_of(artifact, "p"), "violated");
  EXPECT_EQ(artifact["exploration"]["boundedBy"], "constraint");
}

TEST(Constraint, LeavesACycleWithinItStanding) {
  const Json artifact = below_two("void h(bool counts) { if (counts) ADD(n, 1); }", R"x(once("h").repeats(),
      predicate("moved", cell<int>("n"), [](int n) { return n != 0; }),
      ltl("moves", "<> moved"), ltl("stays", "[] (moved -> [] moved)"))x");
  EXPECT_EQ(verdict_of(artifact, "moves"), "violated");
  EXPECT_EQ(verdict_of(artifact, "stays"), "inconclusive:truncated");
}

TEST(Constraint, ThatIsNotPureLeavesTheCardsOpen) {
  const Json artifact = artifact_of(model_of(std::string(kPrelude) + "void h() { n = 1; }", R"(once("h"), never_hit,
      constraint("c", cell<int>("n"), [](int n) { return 1 / (n - 1) < 5; }))"));
  EXPECT_EQ(verdict_of(artifact, "p"), "inconclusive:unsupported");
}

TEST(Constraint, AlsoBoundsTheSearchOfMemory) {
  const Scratch scratch;
  scratch.write("code.cpp", std::string(kPrelude) + R"(static int* cache;
void h() {
  pthread_mutex_lock(&m);
  if (++n == LATE) { free(cache); hit = *cache; }
  if (n == 1) cache = (int*)calloc(1, sizeof(int));
  pthread_mutex_unlock(&m);
})");
  scratch.write("spec.cpp", R"(#include <riffle/spec.hpp>
using namespace riffle;
constexpr Spec s{handler("h").repeats(), closed_world(), )" +
                                std::string(kBelowTwo) + "};");
  const auto check = [&](const std::string& late) {
    return scratch.run("riffle check spec.cpp code.cpp --output verdicts.json -- -DLATE=" + late).out;
  };
  EXPECT_THAT(check("2"), HasSubstr("violated      memory-safe"));
  const std::string text = check("3");
  EXPECT_THAT(text, HasSubstr("holds         memory-safe"));
  EXPECT_THAT(text, HasSubstr("below-two"));
  const verdicts::Report report = verdicts::read_artifact(scratch.path() / "verdicts.json");
  EXPECT_EQ(report.exploration.bounded_by, Bound::Constraint);
  EXPECT_GT(report.exploration.held_back, 0);
  EXPECT_THAT(report.constraints, ::testing::ElementsAre("below-two"));
}

}  // namespace
}  // namespace riffle::testing
