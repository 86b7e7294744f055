#include "tests/scanned_project.hpp"

namespace riffle::testing {
namespace {

using ::testing::HasSubstr;

using Init = ScannedProject;

TEST_F(Init, PrintsTheSpecThatAScanWrites) {
  run("riffle scan src/*.cpp --specs specs");
  EXPECT_EQ(run("riffle init src/*.cpp --only Tickets").out, text("specs/scan_Tickets.cpp"));
  const Result checked =
      run("riffle init src/tickets.cpp > spec.cpp && riffle check spec.cpp src/tickets.cpp --output -");
  ASSERT_EQ(checked.exit, 1) << checked.err;
  EXPECT_EQ(verdict_of(Json::parse(checked.out), "serializable"), "violated");
}

TEST_F(Init, PrefersTheFirstSourceAndThenTheMostEntries) {
  EXPECT_THAT(run("riffle init src/till.cpp src/meter.cpp").out, HasSubstr("riffle::Spec scan_Till{"));
  run("cat src/till.cpp src/meter.cpp src/tickets.cpp > src/all.cpp");
  EXPECT_THAT(run("riffle init src/all.cpp").out, HasSubstr("riffle::Spec scan_shop_Meter{"));
}

TEST_F(Init, ItsSpecTakesAProperty) {
  const Result result = run(R"(riffle init src/tickets.cpp |
    sed 's|// riffle::invariant|riffle::invariant|; s/"stock"/"Tickets::left_"/' > spec.cpp
    riffle check spec.cpp src/tickets.cpp --output -)");
  ASSERT_EQ(result.exit, 1) << result.err;
  EXPECT_THAT(verdict_of(Json::parse(result.out), "never-negative"), ::testing::AnyOf("violated", "stale"));
}

TEST_F(Init, MakesEachRouteAHandler) {
  scratch_.write("routes.cpp", R"(#include <functional>
struct Server { void Get(const char*, std::function<void()>); };
static int hits;
void install(Server& server) { server.Get("/hit", [] { ++hits; }); })");
  const Result result = run("riffle init routes.cpp > spec.cpp && riffle check spec.cpp routes.cpp --output -");
  ASSERT_EQ(result.exit, 1) << result.err;
  EXPECT_THAT(text("spec.cpp"), ::testing::ContainsRegex("handler\\(\"install\", \"[^\n]*/hit"));
  EXPECT_EQ(verdict_of(Json::parse(result.out), "data-race-free"), "violated");
}

TEST_F(Init, SaysWhyItHasNothingToOffer) {
  scratch_.write("plain.cpp", "int twice(int n) { return 2 * n; }");
  scratch_.write("broken.cpp", "int x = ;");
  expect_refusal("init plain.cpp", "no class or globals with a lock");
  expect_refusal("init src/till.cpp broken.cpp", "broken.cpp:1:9");
  expect_refusal("init src/till.cpp --only Meter", "matches no subject");
}

}  // namespace
}  // namespace riffle::testing
