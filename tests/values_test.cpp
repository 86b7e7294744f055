// What a check says of unknown integers, and how its search with the solver ends.
#include "tests/snippet.hpp"

namespace riffle::testing {
namespace {

using ::testing::HasSubstr;

std::string verdict(const std::string& code, const std::string& items = R"(once("h"))") {
  return verdict_of(artifact_of(model_of("static int hit;\n" + code, items + ", never_hit")), "p");
}

TEST(Between, IncludesBothEndsAndNothingElse) {
  const auto hits = [](const std::string& value) {
    return verdict("void h(long n) { if (n * 3 == 3 * " + value + ") hit = 1; }",
                   R"(once("h").args(between(-5, 900)))");
  };
  EXPECT_EQ(hits("-5"), "violated");
  EXPECT_EQ(hits("900"), "violated");
  EXPECT_EQ(hits("-6"), "holds");
  EXPECT_EQ(hits("901"), "holds");
}

TEST(Between, MustNotBeEmpty) {
  EXPECT_THAT([] { model_of("void h(int) {}", R"(once("h").args(between(2, 1)))"); },
              ::testing::ThrowsMessage<std::exception>(HasSubstr("between")));
}

TEST(Overflow, WrapsIfUnsignedAndIsListedIfSigned) {
  EXPECT_EQ(verdict("void h(unsigned a, unsigned b) { if (a + b < a) hit = 1; }"), "violated");
  const Json artifact = artifact_of(model_of(
      "static int hit;\nvoid h(int a, int b) { if (b > 0 && a + b < a) hit = 1; }", R"(once("h"), never_hit)"));
  EXPECT_EQ(verdict_of(artifact, "p"), "holds");
  EXPECT_THAT(artifact["assumptions"].dump(), HasSubstr("does not overflow"));
}

TEST(Shifts, ByTheWidthOrMoreAreLeftOutAndListed) {
  const Json artifact =
      artifact_of(model_of("static unsigned mask = 1;\nvoid h(unsigned n) { mask = 1u << n; }",
                           R"(once("h"), invariant("p", cell<unsigned>("mask"), [](unsigned m) { return m != 0; }))"));
  EXPECT_EQ(verdict_of(artifact, "p"), "holds");
  EXPECT_THAT(artifact["assumptions"].dump(), HasSubstr("less than the width"));
  EXPECT_EQ(verdict("void h(unsigned n) { if (1u << n == 0x80000000) hit = 1; }"), "violated");
}

TEST(Tallies, ReachAllThatTheirRoundsAddUpTo) {
  const auto hits = [](const std::string& type, const std::string& test) {
    return verdict("void h(int n) { " + type + " sum = 0; for (int i = 0; i < n; ++i) sum += 4096; if (" + test +
                   ") hit = 1; }");
  };
  EXPECT_EQ(hits("long", "sum > 1L << 42"), "inconclusive:unknown-value");
  EXPECT_EQ(hits("long", "sum < 0 || sum > 1L << 43"), "holds");
  EXPECT_EQ(hits("unsigned", "n > 0 && sum == 0"), "inconclusive:unknown-value");
}

TEST(Tallies, InACellLeaveItsPropertyOpenAndItsTraceCausal) {
  const Json artifact = artifact_of(
      model_of("static long used;\nvoid h(long n) { long sum = 0; for (long i = 0; i < n; ++i) ++sum; used = sum; }",
               R"(once("h"), invariant("p", cell<long>("used"), [](long used) { return used < 2000000000; }))"));
  EXPECT_EQ(verdict_of(artifact, "p"), "inconclusive:unknown-value");
  EXPECT_EQ(verdict_of(artifact, "causal-consistency"), "holds");
}

TEST(Tallies, ThatWrapAreNoPreconditions) {
  const Json artifact = artifact_of(model_of(R"(#include <assert.h>
void h(unsigned n) { unsigned char seen = 0; for (unsigned i = 0; i < n; ++i) ++seen; if (n > 0) assert(seen != 0); })",
                                             R"(once("h"))"));
  EXPECT_EQ(verdict_of(artifact, "assertions"), "violated");
}

TEST(Lengths, OfParametersAreFreeChoicesUpToAListedCap) {
  const Json artifact = artifact_of(model_of(R"(#include <string>
static int hit;
void h(const std::string& text) { const int size = text.size(); hit = size; })",
                                             R"(once("h"), never_hit)"));
  EXPECT_EQ(verdict_of(artifact, "p"), "violated");
  EXPECT_THAT(artifact["assumptions"].dump(), HasSubstr("is at most 2147483647"));
}

TEST(Lengths, ListTheCapWhereAComputedValueCouldPassIt) {
  const auto assumptions = [](const std::string& body) {
    const std::string code = "#include <string>\nstatic int hit;\nvoid h(const std::string& text) { " + body + " }";
    return artifact_of(model_of(code, R"(once("h"), never_hit)"))["assumptions"].dump();
  };
  EXPECT_THAT(assumptions("if (text.size() / 1024 > 4000000) hit = 1;"), HasSubstr("is at most 2147483647"));
  EXPECT_THAT(assumptions("if (text.size() > 80) hit = 1;"), ::testing::Not(HasSubstr("is at most 2147483647")));
}

TEST(Clocks, OfLinuxEachGoForwardOnTheirOwn) {
  const auto goes_back = [](const std::string& first, const std::string& second) {
    return verdict("#include <time.h>\nvoid h() { timespec a, b; " + first + "; " + second +
                   "; if (b.tv_sec < a.tv_sec) hit = 1; }");
  };
  EXPECT_EQ(goes_back("clock_gettime(CLOCK_BOOTTIME, &a)", "clock_gettime(CLOCK_BOOTTIME, &b)"), "holds");
  EXPECT_EQ(goes_back("timespec_get(&a, TIME_UTC)", "clock_gettime(CLOCK_REALTIME, &b)"), "holds");
  EXPECT_EQ(goes_back("clock_gettime(CLOCK_MONOTONIC, &a)", "clock_gettime(CLOCK_MONOTONIC_COARSE, &b)"), "violated");
}

TEST(Clocks, NeedNotAdvanceInAWaitWhoseDeadlineOverflows) {
  const auto ends_early = [](const std::string& span) {
    return verdict(R"(#include <semaphore>
using namespace std::chrono;
static std::binary_semaphore never{0};
void h() { const auto start = steady_clock::now(); never.try_acquire_for()" +
                   span + "); if (steady_clock::now() - start < 1h) hit = 1; }");
  };
  EXPECT_EQ(ends_early("nanoseconds::max()"), "violated");
  EXPECT_EQ(ends_early("2h"), "holds");
}

TEST(Clocks, AdvanceByASleepAndMayStandStillWithoutOne) {
  const auto sooner_than = [](const std::string& sleep) {
    return verdict("#include <time.h>\n#include <unistd.h>\nvoid h() { time_t start = time(0); " + sleep +
                   " if (time(0) - start < 2) hit = 1; }");
  };
  EXPECT_EQ(sooner_than("sleep(2);"), "holds");
  EXPECT_EQ(sooner_than("sleep(1);"), "violated");
}

TEST(Solver, GivesTheSameArtifactForAnyNumberOfJobs) {
  const Scratch scratch;
  fs::copy(source_root() / "fixtures/acceptance/values/compare-exchange-maximum", scratch.path());
  const auto artifact = [&](const std::string& jobs) {
    return scratch.run("riffle check spec.cpp racy.cpp --output - --jobs " + jobs).out;
  };
  EXPECT_EQ(artifact("1"), artifact("4"));
}

TEST(Solver, ThatGivesUpConfirmsNoGuess) {
  const Scratch scratch;
  scratch.write("spec.cpp", R"(#include <riffle/spec.hpp>
static int hit;
void factor(unsigned a, unsigned b) { if (1UL * a * b == 9223372036854775783UL) hit = 1; }
constexpr riffle::Spec s{riffle::handler("factor").instances(1),
    riffle::invariant("prime", riffle::cell<int>("hit"), [](int hit) { return hit == 0; })};)");
  const Result result = scratch.run("riffle check spec.cpp --timeout 2 --output -");
  EXPECT_EQ(verdict_of(Json::parse(result.out), "prime"), "inconclusive:budget");
}

TEST(Solver, ThatRunsOutOfTimeDecidesNothing) {
  const Scratch scratch;
  scratch.write("spec.cpp", R"(#include <riffle/spec.hpp>
static unsigned long product = 1;
void factor(unsigned a, unsigned b) { if (a > 1 && b > 1) product = 1UL * a * b; }
constexpr riffle::Spec s{riffle::handler("factor").instances(1),
    riffle::invariant("prime", riffle::cell<unsigned long>("product"),
                      [](unsigned long n) { return n != 9223372036854775783UL; })};)");
  const Result result = scratch.run("riffle check spec.cpp --timeout 2 --output -");
  EXPECT_EQ(verdict_of(Json::parse(result.out), "prime"), "inconclusive:budget");
}

}  // namespace
}  // namespace riffle::testing
