// What the graph search promises beyond its verdicts.
#include <fmt/core.h>

#include "tests/snippet.hpp"

namespace riffle::testing {
namespace {

constexpr const char* kPosix = R"(#include <pthread.h>
static pthread_mutex_t m = PTHREAD_MUTEX_INITIALIZER;
static int hit;
#define GET(v) __atomic_load_n(&v, __ATOMIC_SEQ_CST)
#define SET(v, to) __atomic_store_n(&v, to, __ATOMIC_SEQ_CST)
)";

model::Model posix(const std::string& code, std::string_view items) { return model_of(kPosix + code, items); }

std::set<std::string> actors(const Json& card) {
  std::set<std::string> all;
  for (const Json& step : card.at("trace").at("steps"))
    all.insert(step["handler"].get<std::string>() + step["instance"].dump());
  return all;
}

TEST(Reduction, CountsLikeThreadsOnce) {
  const model::Model model =
      posix("void h() { __sync_fetch_and_add(&hit, 0); }", R"(handler("h").instances(12), never_hit)");
  EXPECT_EQ(artifact_of(model, kWhole)["exploration"]["states"], 4096);
  EXPECT_EQ(artifact_of(model, kReduced)["exploration"]["states"], 13);
}

TEST(Reduction, ShrinksCriticalSections) {
  const model::Model model =
      posix("static int n; void h() { pthread_mutex_lock(&m); ++n; ++n; pthread_mutex_unlock(&m); }",
            R"(handler("h").instances(8), at_end("p", cell<int>("n"), [](int n) { return n == 16; }))");
  const Json reduced = artifact_of(model, kReduced);
  EXPECT_EQ(verdict_of(reduced, "p"), "holds");
  EXPECT_LT(reduced["exploration"]["states"], 40);
  EXPECT_GT(artifact_of(model, kWhole)["exploration"]["states"], 5000);
}

TEST(Reduction, LetsATryLockFail) {
  const model::Model model = posix(R"(static int ready, n;
void holder() { pthread_mutex_lock(&m); SET(ready, 1); ++n; pthread_mutex_unlock(&m); }
void prober() { if (GET(ready) && pthread_mutex_trylock(&m) != 0) hit = 1; })",
                                   R"(once("holder"), once("prober"), never_hit, cell<int>("n"))");
  EXPECT_EQ(verdict_of(artifact_of(model, kReduced), "p"), verdict_of(artifact_of(model, kWhole), "p"));
  EXPECT_NE(verdict_of(artifact_of(model, kReduced), "p"), "holds");
}

TEST(Reduction, SeesThreadsThatPollUnderALockForEver) {
  const model::Model model = posix(R"(void h() {
  for (bool done = false; !done;) { pthread_mutex_lock(&m); done = hit; pthread_mutex_unlock(&m); }
})",
                                   R"(handler("h").instances(3), cell<int>("hit"))");
  EXPECT_EQ(verdict_of(artifact_of(model, kReduced), "deadlock-free"), "violated");
}

TEST(Search, FindsADeepBugOfTwoAmongManyThreads) {
  const model::Model model = posix(R"(static int noise, stock = 1;
void h(int self) {
  for (int round = 0; round < 12; ++round) __sync_fetch_and_xor(&noise, 1 << self);
  if (GET(stock) > 0) __sync_fetch_and_sub(&stock, 1);
})",
                                   R"(handler("h").instances(10).args(instance_index), cell<int>("noise"),
        invariant("p", cell<int>("stock"), [](int left) { return left >= 0; }))");
  const Json artifact = artifact_of(model, {.budget = {.max_states = 50'000}});
  EXPECT_EQ(artifact["exploration"]["boundedBy"], "max-states");
  ASSERT_EQ(verdict_of(artifact, "stale-read:p"), "violated");
  EXPECT_EQ(actors(*find_card(artifact, "stale-read:p")).size(), 2);
}

TEST(Search, FindsABugAtTheEndOfALongRunWithFewDelays) {
  constexpr const char* kWalk = R"(#include <assert.h>
static int steps;
void h() {{ for (int round = 0; round < 12; ++round) SET(steps, GET(steps) + 1); assert(GET(steps) != {}); }})";
  // With no delay, and with one.
  for (const int last : {48, 37}) {
    const model::Model model = posix(fmt::format(kWalk, last), R"(handler("h").instances(4))");
    EXPECT_EQ(verdict_of(artifact_of(model, {.budget = {.max_states = 20'000}}), "assertions"), "violated") << last;
  }
}

TEST(Search, FindsABugDeeperThanASmallBudgetReaches) {
  const model::Model model = posix(R"(#include <assert.h>
static int noise;
void h(int self) { for (int round = 0; round < 20; ++round) __sync_fetch_and_xor(&noise, 1 << self); assert(GET(noise) != 0); })",
                                   R"(handler("h").instances(6).args(instance_index))");
  EXPECT_EQ(verdict_of(artifact_of(model, {.budget = {.max_states = 300}}), "assertions"), "violated");
}

TEST(Search, AStressLoopsCounterMakesNoStates) {
  constexpr const char* kStress = R"(#include <assert.h>
static int inside;
void h() {{ for ({}) {{ {} SET(inside, GET(inside) + 1); assert(GET(inside) == 1); SET(inside, 0); pthread_mutex_unlock(&m); }} }})";
  const auto assertions = [&](const char* loop, const char* lock) {
    const model::Model model = posix(fmt::format(kStress, loop, lock), R"(handler("h"))");
    return verdict_of(artifact_of(model, {.budget = {.max_states = 5'000}}), "assertions");
  };
  constexpr const char* kLock = "pthread_mutex_lock(&m);";
  EXPECT_EQ(assertions("long round = 0; round < 5000000; ++round", kLock), "holds");
  EXPECT_EQ(assertions("int left = 4000000; left != 0; --left", kLock), "holds");
  EXPECT_EQ(assertions("int round = 0; round < 5000000; ++round",
                       "pthread_mutex_lock(&m); pthread_mutex_unlock(&m); SET(inside, 1); pthread_mutex_lock(&m);"),
            "violated");
}

TEST(Search, AStressLoopThatStopsSoonerIsNoCounterexample) {
  const model::Model model = posix(R"(#include <assert.h>
static int rounds;
void h() { for (int round = 0; round < 1000000; ++round) { if (GET(rounds) < 8) SET(rounds, GET(rounds) + 1); } assert(GET(rounds) == 8); })",
                                   R"(once("h"))");
  EXPECT_EQ(verdict_of(artifact_of(model, {}), "assertions"), "inconclusive:unknown-value");
}

TEST(Search, FindsALostUpdateThatShowsOnlyWhenManyHaveEnded) {
  const model::Model model = posix(R"(static int noise, n;
void h(int self) { for (int round = 0; round < 6; ++round) __sync_fetch_and_xor(&noise, 1 << self); SET(n, GET(n) + 1); })",
                                   R"(handler("h").instances(10).args(instance_index), cell<int>("noise"),
                                      at_end("p", cell<int>("n"), [](int n) { return n == 10; }))");
  EXPECT_EQ(verdict_of(artifact_of(model, {.budget = {.max_states = 50'000}}), "stale-read:p"), "violated");
}

TEST(Search, JudgesAnInvariantOverHundredsOfCells) {
  const auto verdict = [](int limit) {
    return verdict_of(
        artifact_of(posix(
            "static int all[200]; void h(int self) { for (int i = 0; i < 100; ++i) SET(all[100 * self + i], i % 3); }",
            R"(handler("h").args(instance_index), invariant("p", cell<int>("all").objects<200>(), [](std::array<int, 200> all) {
             int sum = 0; for (int one : all) sum += one; return sum <= )" +
                std::to_string(limit) + "; })")),
        "p");
  };
  EXPECT_EQ(verdict(198), "holds");
  EXPECT_EQ(verdict(197), "violated");
}

// Each predicate but the last is false only where the threads are at certain distances, which many states lead up to.
TEST(Search, ADiagramAnswersAsThePredicateDoes) {
  const model::Model model =
      posix("static short all[12]; void h(int self) { for (int i = 0; i < 4; ++i) SET(all[4 * self + i], i - self); }",
            R"(handler("h").instances(3).args(instance_index),
invariant("sum", cell<short>("all").objects<12>(), [](std::array<short, 12> all) {
  int sum = 0; for (int one : all) sum += one; return sum != -4; }),
invariant("copy", cell<short>("all").objects<12>(), [](std::array<short, 12> all) {
  std::array<short, 12> other = all; other[3] = other[8]; return other[3] + other[2] != 0 || all[3] == 0 || !all[7]; }),
invariant("index", cell<short>("all").objects<12>(), [](std::array<short, 12> all) { return all[all[3] + all[7]] != 3; }),
invariant("true", cell<short>("all").objects<12>(), [](std::array<short, 12> all) {
  for (int i = 1; i < 4; ++i) if (all[i] != 0 && all[i - 1] != i - 1) return false; return true; }))");
  const Json whole = artifact_of(model);
  const Json joined = artifact_of(model, {.graph = {.whole_steps = 0}});
  for (const char* card : {"sum", "copy", "index"}) EXPECT_EQ(verdict_of(joined, card), "violated") << card;
  EXPECT_EQ(verdict_of(joined, "true"), "holds");
  for (std::size_t card = 0; card < whole["cards"].size(); ++card)
    EXPECT_EQ(joined["cards"][card].value("trace", Json()), whole["cards"][card].value("trace", Json()));
}

// The paths of the first two states, where x and y differ, join into a cycle that the third would go round.
TEST(Search, ADiagramHidesNoEndlessPredicate) {
  const model::Model model = posix("static int x, y; void h(int self) { if (self) SET(x, 1); else SET(y, 1); }",
                                   R"(handler("h").args(instance_index),
invariant("p", cells(cell<int>("x"), cell<int>("y")), [](int x, int y) {
  if (x == 0) goto second;
  while (x != 0) { second: if (y == 0) return true; }
  return y == 1; }))");
  EXPECT_THAT(verdict_of(artifact_of(model, {.graph = {.whole_steps = 0}}), "p"),
              ::testing::StartsWith("inconclusive"));
}

TEST(Search, StepsThatShareAnEntryKeepTheirStates) {
  const model::Model model =
      posix(R"(static int n;
void h() { for (int i = 0; i < 6; ++i) for (int seen = GET(n), old; (old = __sync_val_compare_and_swap(&n, seen, seen + 1)) != seen;) seen = old; }
void g() { for (int i = 0; i < 6; ++i) for (int seen = GET(n); !__atomic_compare_exchange_n(&n, &seen, seen + 1, true, 5, 5);) {} })",
            R"(once("h"), once("g"), at_end("p", cell<int>("n"), [](int n) { return n == 12; }))");
  const Json split = artifact_of(model, {.graph = {.whole_steps = 8}});
  EXPECT_EQ(verdict_of(split, "p"), "holds");
  EXPECT_EQ(split["exploration"], artifact_of(model)["exploration"]);
}

// All but the last two have ended before those start, so that there are few states. Unjoined, they keep their numbers.
TEST(Search, FollowsThreadsPastTheSixtyFourth) {
  const auto verdicts = [](const std::string& last_two) {
    return artifact_of(posix(R"(static pthread_cond_t changed = PTHREAD_COND_INITIALIZER; static int done;
static int parked; static void* park(void*) { __sync_fetch_and_add(&parked, 1); return 0; }
static void* late(void* first) { )" +
                                 last_two + R"( return 0; }
void h() {
  pthread_t all[70];
  for (int i = 0; i < 68; ++i) { pthread_create(&all[i], 0, park, 0); while (GET(parked) <= i) {} }
  pthread_create(&all[68], 0, late, &done); pthread_create(&all[69], 0, late, 0);
  pthread_join(all[68], 0); pthread_join(all[69], 0);
})",
                             R"(once("h"), never_hit)"));
  };
  const std::string wait =
      "pthread_mutex_lock(&m); if (first) { while (!done) pthread_cond_wait(&changed, &m); } else ";
  const Json signalled = verdicts(wait + "{ done = 1; pthread_cond_signal(&changed); } pthread_mutex_unlock(&m);");
  EXPECT_EQ(verdict_of(signalled, "deadlock-free"), "holds");
  EXPECT_EQ(verdict_of(verdicts(wait + "done = 1; pthread_mutex_unlock(&m);"), "deadlock-free"), "violated");
  EXPECT_EQ(verdict_of(verdicts("pthread_mutex_lock(&m); ++done;"), "deadlock-free"), "violated");
}

TEST(Search, IsFairToThreadsPastTheSixtyFourth) {
  const auto verdict = [](const char* last) {
    return verdict_of(
        artifact_of(
            posix(fmt::format("void h(int self) {{ if (self == 68) while (!GET(hit)) {{}} if (self == 69) {} }}", last),
                  R"x(handler("h").instances(70).args(instance_index),
predicate("set", cell<int>("hit"), [](int hit) { return hit == 1; }), ltl("p", "<> set"))x")),
        "p");
  };
  EXPECT_EQ(verdict("SET(hit, 1);"), "holds");
  EXPECT_EQ(verdict("{ while (!GET(hit)) {} SET(hit, 1); }"), "violated");
}

TEST(Reduction, SortsTheFirstSixtyFourOfMoreLikeThreads) {
  const model::Model model = posix(R"(static int inside;
void h() { pthread_mutex_lock(&m); hit = inside++; --inside; pthread_mutex_unlock(&m); })",
                                   R"(handler("h").instances(66), never_hit)");
  EXPECT_EQ(verdict_of(artifact_of(model, kReduced), "p"), "holds");
}

TEST(Search, MeetsAStateOnceWhenWaysOfUnequalLengthTurnUpLate) {
  const model::Model model = posix(R"(static int n;
void h(int self) { for (int i = 0; i < 8; ++i) __sync_fetch_and_add(&n, 1); if (GET(n) > 22 + self) __sync_fetch_and_add(&n, 0); })",
                                   R"(handler("h").instances(3).args(instance_index), cell<int>("n"))");
  EXPECT_EQ(artifact_of(model, {.graph = {.reduces = false, .whole_up_to = 0}})["exploration"]["states"],
            artifact_of(model, kWhole)["exploration"]["states"]);
}

}  // namespace
}  // namespace riffle::testing
