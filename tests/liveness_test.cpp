// Fairness, lassos and claims, beyond the fixtures.
#include "support/error.hpp"
#include "tests/snippet.hpp"

namespace riffle::testing {
namespace {

using ::testing::HasSubstr;

constexpr const char* kPrelude = R"(#include <pthread.h>
#include <stdlib.h>
static int done, tick;
#define GET(v) __atomic_load_n(&v, __ATOMIC_SEQ_CST)
#define SET(v, to) __atomic_store_n(&v, to, __ATOMIC_SEQ_CST)
)";

Json finishing(const std::string& code, const std::string& handlers, SearchOptions options = {}) {
  return artifact_of(model_of(kPrelude + code, handlers + R"(, cell<int>("tick"),
      predicate("finished", cell<int>("done"), [](int done) { return done != 0; }), ltl("p", "<> finished"))"),
                     options);
}

TEST(Fairness, ASpuriousFailureDoesNotGoOnForEver) {
  EXPECT_EQ(
      verdict_of(
          finishing("void h() { int seen = 0; while (!__atomic_compare_exchange_n(&done, &seen, 1, true, 5, 5)) {} }",
                    R"(once("h"))"),
          "p"),
      "holds");
}

TEST(Fairness, ASpinlockCanStarveWhereAMutexCannot) {
  const auto verdict = [](const std::string& lock, const std::string& unlock) {
    return verdict_of(finishing("static int busy; static pthread_mutex_t m = PTHREAD_MUTEX_INITIALIZER;\n"
                                "void hog() { " +
                                    lock + "SET(tick, !GET(tick));" + unlock +
                                    "}\n"
                                    "void h() { " +
                                    lock + "SET(done, 1);" + unlock + "}",
                                R"(once("hog").repeats(), once("h"))"),
                      "p");
  };
  EXPECT_EQ(verdict("while (__atomic_exchange_n(&busy, 1, 5)) {}", "SET(busy, 0);"), "violated");
  EXPECT_EQ(verdict("pthread_mutex_lock(&m);", "pthread_mutex_unlock(&m);"), "holds");
}

std::string after_loop(const std::string& loop, const std::string& items = "") {
  return verdict_of(
      finishing("bool sent(); static pthread_mutex_t m = PTHREAD_MUTEX_INITIALIZER;\n"
                "struct Guard { Guard() { pthread_mutex_lock(&m); } ~Guard() { pthread_mutex_unlock(&m); } };\n"
                "void h(int n, const char* first, const char* last) { " +
                    loop + " SET(done, 1); }",
                R"(once("h"))" + items),
      "p");
}

TEST(Loops, ThatTouchNothingMayStillNeverEnd) {
  EXPECT_EQ(after_loop("while (!sent()) {}"), "violated");
  EXPECT_EQ(after_loop("for (int i = 0; i < n;) sent();"), "violated");
  EXPECT_EQ(after_loop("for (unsigned char i = 0; i < 3 || !sent(); i += 16) {}"), "violated");
  EXPECT_EQ(after_loop("while (!sent()) {}", R"(, returns("sent", false))"), "violated");
  EXPECT_EQ(after_loop("while (!sent()) {}", R"(, returns("sent", true))"), "holds");
}

TEST(Loops, ThatCountToAnUnknownBoundEnd) {
  for (const char* loop :
       {"for (int i = 0; i < n; ++i) { Guard held; }", "for (unsigned left = n; left--;) SET(tick, 1);",
        "for (; first != last; ++first) SET(tick, !GET(tick));", "for (int i = 0; !sent() && i < n; ++i) SET(tick, 1);",
        "for (int i = 0;; ++i) { Guard held; if (i >= n) break; }"})
    EXPECT_EQ(after_loop(loop), "holds") << loop;
}

TEST(Loops, OverAContainerOfUnknownLengthEnd) {
  EXPECT_EQ(verdict_of(finishing("#include <vector>\nvoid h(const std::vector<int>& all) { for (int one : all) "
                                 "SET(tick, one > 0); SET(done, 1); }",
                                 R"(once("h"))"),
                       "p"),
            "holds");
}

TEST(Loops, ThatEndCanStillBeRunAgainForEver) {
  EXPECT_EQ(after_loop("while (!sent()) for (int i = 0; i < n; ++i) SET(tick, !GET(tick));"), "violated");
}

TEST(Loops, ThatAreTakenToEndAreListed) {
  const Json artifact = finishing("void h() {\nwhile (rand() % 2) {}\nSET(done, 1); }", R"(once("h"))");
  EXPECT_EQ(verdict_of(artifact, "p"), "holds");
  EXPECT_THAT(artifact["assumptions"].dump(), HasSubstr("code.cpp:7 ends."));
}

TEST(Loops, OnAValueReadOnceAreADeadlock) {
  const Json artifact =
      artifact_of(model_of(std::string(kPrelude) + "void h() { int ready = GET(tick); while (!ready) {} }"
                                                   "void set() { SET(tick, 1); }",
                           R"(once("h"), once("set"))"));
  EXPECT_EQ(verdict_of(artifact, "deadlock-free"), "violated");
}

TEST(Loops, ThatCountTheirSpinsAreStillWaits) {
  const Json artifact =
      artifact_of(model_of(std::string(kPrelude) + "void nap(); static int hit;"
                                                   "void h() { for (int spins = 0;; ++spins) { if (spins > 3) nap(); "
                                                   "if (GET(tick)) break; } if (!GET(done)) SET(hit, 1); }"
                                                   "void set() { SET(done, 1); SET(tick, 1); }",
                           R"(once("h"), once("set"), never_hit)"));
  EXPECT_EQ(verdict_of(artifact, "p"), "holds");
}

TEST(Fairness, AFreeChoiceIsNotFair) {
  const Json artifact =
      finishing("void h(bool now) { SET(tick, !GET(tick)); if (now) SET(done, 1); }", R"(once("h").repeats())");
  ASSERT_EQ(verdict_of(artifact, "p"), "violated");
  const Json& trace = find_card(artifact, "p")->at("trace");
  EXPECT_EQ(trace["loopStart"], 0);
  EXPECT_EQ(trace["steps"].size(), 6);
}

TEST(Fairness, AnUnfairHandlerMayNeverMoveEvenAlone) {
  const Json artifact = finishing("void h() { SET(done, 1); }", R"(once("h").unfair())");
  EXPECT_EQ(verdict_of(artifact, "p"), "violated");
  EXPECT_THAT(find_card(artifact, "p")->at("reason")["message"].get<std::string>(),
              HasSubstr("Starved, as .unfair() allows: h"));
}

TEST(Liveness, ARunThatExitsIsOver) {
  EXPECT_EQ(
      verdict_of(finishing("void h() { SET(done, 1); } void quit() { exit(0); }", R"(once("h"), once("quit"))"), "p"),
      "violated");
}

TEST(Liveness, FindsANearCycleInASpaceWithoutEnd) {
  const Json artifact = finishing("void h(bool counts) { if (counts) for (;;) __sync_fetch_and_add(&tick, 1); }",
                                  R"(once("h"))", {.budget = {.max_states = 1000}});
  EXPECT_EQ(verdict_of(artifact, "p"), "violated");
  EXPECT_EQ(verdict_of(artifact, "deadlock-free"), "inconclusive:budget");
}

TEST(Liveness, NeverHoldsOnAPartOfTheSpace) {
  const Json artifact =
      finishing("void h() { for (int i = 0; i < 3; ++i) __sync_fetch_and_add(&tick, 1); SET(done, 1); }",
                R"(handler("h").instances(6))", {.budget = {.max_states = 2000}, .graph = {.whole_up_to = 0}});
  EXPECT_EQ(verdict_of(artifact, "deadlock-free"), "holds");
  EXPECT_EQ(verdict_of(artifact, "p"), "inconclusive:budget");
}

TEST(Liveness, AppliesToEachObjectByItself) {
  const auto verdict = [](const std::string& finish) {
    return verdict_of(
        artifact_of(
            model_of("struct Job { int stage = 0; }; static Job jobs[2];\n"
                     "void h() { jobs[0].stage = 1; jobs[1].stage = 1; jobs[0].stage = 2; " +
                         finish + " }",
                     R"(once("h"), predicate("begun", cell<int>("Job::stage"), [](int stage) { return stage == 1; }),
           predicate("ended", cell<int>("Job::stage"), [](int stage) { return stage == 2; }), leads_to("p", "begun", "ended"))")),
        "p");
  };
  EXPECT_EQ(verdict(""), "violated");
  EXPECT_EQ(verdict("jobs[1].stage = 2;"), "holds");
}

TEST(Liveness, AnUnknownPredicateIsAnInvalidSpec) {
  EXPECT_THAT([] { finishing("void h() {}", R"(once("h"), ltl("q", "[] <> finishd"))"); },
              ::testing::ThrowsMessage<InputError>(
                  HasSubstr("column 7: there is no riffle::predicate 'finishd'. Did you mean 'finished'?")));
}

TEST(Claims, SayWhatDecidesThem) {
  const Json artifact = finishing(
      "void h() {}", R"(once("h"), claim("late", "early && race-free:done"), claim("early", "assertions && p"),
                                                    claim("typo", "deadlock-free || asertions"))");
  const auto message = [&](const char* card) {
    return find_card(artifact, card)->at("reason")["message"].get<std::string>();
  };
  EXPECT_EQ(message("late"), "'early && race-free:done' is false, since early is violated.");
  EXPECT_EQ(verdict_of(artifact, "typo"), "inconclusive:unresolved-citation");
  EXPECT_THAT(message("typo"), HasSubstr("Did you mean 'assertions'?"));
}

}  // namespace
}  // namespace riffle::testing
