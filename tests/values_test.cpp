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
