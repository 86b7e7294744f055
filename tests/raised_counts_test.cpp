// What raising a count does to a whole run. fixtures/probes/raised-counts has the verdicts.
#include "tests/support.hpp"

namespace riffle::testing {
namespace {

using ::testing::HasSubstr;

class RaisedCounts : public ::testing::Test {
 protected:
  RaisedCounts() { fs::copy(source_root() / "fixtures/probes/raised-counts", copy_.path()); }

  Result run(const std::string& script) const { return copy_.run("export XDG_CACHE_HOME=$PWD/.cache; " + script); }

 private:
  Scratch copy_;
};

TEST_F(RaisedCounts, ATraceOfTwoObjectsRunsNatively) {
  ASSERT_EQ(run("riffle check spec.cpp code.cpp --spec lock_order --output verdicts.json").exit, 1);
  EXPECT_THAT(run("riffle replay --run verdicts.json").out, HasSubstr("deadlock-free is confirmed"));
}

TEST_F(RaisedCounts, TheLargerModelIsCached) {
  const std::string check = "riffle check spec.cpp code.cpp --spec two_objects --output -";
  const std::string entries = "ls -i .cache/riffle";
  const std::string first = run(check).out;
  const std::string cached = run(entries).out;
  EXPECT_THAT(first, HasSubstr("Account::balance[0]"));
  EXPECT_EQ(run(check).out, first);
  EXPECT_EQ(run(entries).out, cached);
}

TEST_F(RaisedCounts, ALargerSearchThatDoesNotEndLeavesTimeForTheMemoryCards) {
  ASSERT_EQ(run("riffle check spec.cpp code.cpp --spec out_of_budget --max-states 500").exit, 1);
  const Json artifact =
      Json::parse(run("riffle check spec.cpp code.cpp --spec out_of_budget --timeout 3 --output -").out);
  EXPECT_EQ(verdict_of(artifact, "not-negative"), "inconclusive:several-objects");
  EXPECT_THAT(find_card(artifact, "not-negative")->dump(), HasSubstr("A search with 2 Gauge was stopped by time."));
  EXPECT_EQ(verdict_of(artifact, "memory-safe"), "holds");
}

}  // namespace
}  // namespace riffle::testing
