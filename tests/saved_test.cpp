// explain, replay and verify, and what check writes for other tools.
#include <regex>

#include "tests/support.hpp"
#include "verdicts/artifact.hpp"
#include "verdicts/artifact_reader.hpp"

namespace riffle::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

class Saved : public ::testing::Test {
 protected:
  Saved() {
    fs::copy(source_root() / "fixtures/coupons", scratch_.path());
    EXPECT_EQ(scratch_.run("riffle check spec.cpp $PWD/racy.cpp --output v.json -- -I$PWD").exit, 1);
  }

  Json saved() const { return Json::parse(read_file(scratch_.path() / "v.json")); }

  Scratch scratch_;
};

TEST_F(Saved, ExplainNeedsOnlyTheArtifact) {
  const Result result = scratch_.run("rm *.cpp *.hpp; riffle explain v.json never-overused");
  EXPECT_EQ(result.exit, 0);
  EXPECT_THAT(result.out, HasSubstr("At first, Coupon::uses_left_ is 1."));
  EXPECT_THAT(result.out, HasSubstr("which goes from 0 to -1"));
  EXPECT_THAT(scratch_.run("riffle explain v.json never-overuse").err, HasSubstr("Did you mean 'never-overused'?"));
}

TEST_F(Saved, ReplayFollowsAMovedAndShiftedCheckout) {
  const Scratch elsewhere;
  EXPECT_EQ(elsewhere
                .run("mv " + shell_word(scratch_.path().string()) +
                     "/* . && sed -i '1i // Moved down' racy.cpp && riffle replay v.json")
                .exit,
            0);
}

TEST_F(Saved, ReplayFollowsRequestsAndCyclesOfUndeclaredReads) {
  scratch_.write("spin.cpp", R"(#include <riffle/spec.hpp>
#include <pthread.h>
static pthread_mutex_t m = PTHREAD_MUTEX_INITIALIZER; static int n;
void hog() { pthread_mutex_lock(&m); pthread_mutex_unlock(&m); }
void me() { while (pthread_mutex_trylock(&m) != 0) {} __atomic_store_n(&n, 1, 5); pthread_mutex_unlock(&m); }
void one() { __atomic_store_n(&n, 1, 5); } void two() { __atomic_store_n(&n, 2, 5); }
using namespace riffle;
constexpr Spec starved{handler("hog").instances(1).repeats(), handler("me").instances(1), ignore("one", "two"),
                       predicate("set", cell<int>("n"), [](int n) { return n == 1; }), ltl("p", "<> set")};
constexpr Spec pooled{handler("one"), handler("two"), requests(2), cell<int>("n")};)");
  EXPECT_EQ(scratch_.run("riffle check spin.cpp --spec starved --output v.json; riffle replay v.json p").exit, 0);
  EXPECT_EQ(scratch_.run("riffle check spin.cpp --spec pooled --output v.json; riffle replay v.json race-free:n").exit,
            0);
}

TEST_F(Saved, AResponseFileIsExpanded) {
  scratch_.write("flags.rsp", "-DSIZE=3\n");
  EXPECT_EQ(scratch_.run("riffle check spec.cpp racy.cpp --output v.json -- @flags.rsp").exit, 1);
  EXPECT_THAT(saved().dump(), HasSubstr("-DSIZE=3"));
}

TEST_F(Saved, ReplaySaysWhereAFixDiverges) {
  const Result result = scratch_.run("cp fixed.cpp racy.cpp; riffle replay v.json");
  EXPECT_EQ(result.exit, 1);
  EXPECT_THAT(result.out, HasSubstr("diverges at step 3"));
}

TEST_F(Saved, ReplayTellsStepsThatNoLongerBreakTheProperty) {
  const Result result = scratch_.run("sed -i 's/>= 0/>= -1/' spec.cpp; riffle replay v.json");
  EXPECT_EQ(result.exit, 1);
  EXPECT_THAT(result.out, HasSubstr("all of its steps can still happen"));
}

TEST_F(Saved, ReplayRejectsATamperedTrace) {
  for (const auto tamper :
       {+[](Json& trace) { trace["steps"].erase(0); }, +[](Json& trace) { trace["steps"][1]["at"]["line"] = 1; },
        +[](Json& trace) { trace.erase("seal"); }}) {
    Json artifact = saved();
    artifact["cards"][1]["trace"].erase("staleRead");
    tamper(artifact["cards"][1]["trace"]);
    scratch_.write("edited.json", artifact.dump());
    const Result result = scratch_.run("riffle replay edited.json");
    EXPECT_EQ(result.exit, 2);
    EXPECT_THAT(result.err, HasSubstr("has been changed"));
  }
}

TEST_F(Saved, AMacroThatCouldBeASecretIsNotKept) {
  scratch_.run("riffle check spec.cpp racy.cpp --output v.json -- -DTOKEN=hunter2 -D KEY=hunter3 -DSIZE=3");
  EXPECT_THAT(saved().dump(), Not(HasSubstr("hunter")));
  EXPECT_THAT(scratch_.run("riffle replay v.json").err, HasSubstr("-DTOKEN=VALUE"));
  EXPECT_EQ(scratch_.run("riffle replay v.json -- -DTOKEN=a -DKEY=b").exit, 0);
}

TEST_F(Saved, VerifyAppliesTheGateAndWatchesTheInputs) {
  EXPECT_EQ(scratch_.run("riffle verify v.json").exit, 1);
  EXPECT_EQ(scratch_
                .run("riffle check spec.cpp fixed.cpp --output v.json && riffle verify v.json --require-all "
                     "--require-holds never-overused")
                .exit,
            0);
  EXPECT_EQ(scratch_.run("riffle verify v.json --require-holds nothing").exit, 2);
  const Result result = scratch_.run("echo >> coupons.hpp; rm fixed.cpp; riffle verify v.json");
  EXPECT_EQ(result.exit, 1);
  EXPECT_THAT(result.out, HasSubstr("coupons.hpp has changed; fixed.cpp is missing"));
}

TEST_F(Saved, ABadArtifactIsRefusedWithItsCause) {
  for (const auto& [make, cause] : {std::pair{"head -c 500 v.json > bad.json", "cut short"},
                                    {": > bad.json", "cut short"},
                                    {"truncate -s 1G bad.json", "too large"},
                                    {"sed 's/\"schemaVersion\": 1/\"schemaVersion\": 2/' v.json > bad.json", "newer"},
                                    {"sed 's/\"violated\"/\"fine\"/' v.json > bad.json", "cards[1].verdict"},
                                    {"sed 's/\"violated\"/\"holds\"/' v.json > bad.json", "does not agree"},
                                    {"sed 's/\"usedBy\": /&9/' v.json > bad.json", "past the last step"},
                                    {"(yes [ | head -200000; yes ] | head -200000) > bad.json", "not an artifact"},
                                    {"rm bad.json", "No such file"}}) {
    scratch_.run(make);
    for (const std::string command : {"explain", "replay", "verify"}) {
      const Result result = scratch_.run("riffle " + command + " bad.json");
      EXPECT_EQ(result.exit, 2) << make;
      EXPECT_THAT(result.err, HasSubstr(cause));
    }
  }
}

TEST_F(Saved, ABomAndCrlfChangeNothing) {
  scratch_.write("saved.json",
                 "\xEF\xBB\xBF" + std::regex_replace(read_file(scratch_.path() / "v.json"), std::regex("\n"), "\r\n"));
  EXPECT_EQ(scratch_.run("riffle explain saved.json").out, scratch_.run("riffle explain v.json").out);
  EXPECT_EQ(scratch_.run("riffle replay saved.json").exit, 0);
}

TEST_F(Saved, AnArtifactIsReadWhole) {
  EXPECT_EQ(Json::parse(verdicts::dump(verdicts::artifact(verdicts::read_artifact(scratch_.path() / "v.json")))),
            saved());
}

TEST_F(Saved, AnArtifactOfAnEarlierReleaseOpens) {
  fs::copy(source_root() / "fixtures/released/coupons-1.json", scratch_.path() / "old.json");
  EXPECT_EQ(schema_faults(Json::parse(read_file(scratch_.path() / "old.json"))), "");
  EXPECT_THAT(scratch_.run("riffle explain old.json").out, HasSubstr("which goes from 0 to -1"));
  EXPECT_EQ(scratch_.run("riffle replay old.json").exit, 0);
  EXPECT_THAT(scratch_.run("riffle verify old.json").out, HasSubstr("stale-read:never-overused is violated."));
}

TEST_F(Saved, EveryRenderingShowsAMemoryError) {
  fs::copy(source_root() / "fixtures/ferry", scratch_.path() / "ferry");
  const std::string markdown =
      scratch_.run("riffle check ferry/spec.cpp ferry/ferry.cpp --output v.json --sarif out.sarif --format markdown")
          .out;
  const std::string story = scratch_.run("riffle explain v.json memory-safe").out;
  EXPECT_EQ(schema_faults(saved()), "");
  EXPECT_THAT(saved().dump(), HasSubstr("[key1]"));
  for (const std::string& text : {markdown, story, read_file(scratch_.path() / "out.sarif")}) {
    EXPECT_THAT(text, HasSubstr("invalidate"));
    EXPECT_THAT(text, HasSubstr("checked: with that change"));
  }
  EXPECT_THAT(story, Not(HasSubstr("from  to")));
  EXPECT_THAT(story, HasSubstr("Not shown: "));
  EXPECT_EQ(scratch_.run("riffle replay v.json memory-safe").exit, 0);
  EXPECT_THAT(scratch_.run("riffle verify v.json --require-all").out, HasSubstr("property"));
}

TEST_F(Saved, SarifHasAFlowForEachHandler) {
  scratch_.run(
      "mkdir 'my shop'; cp coupons.hpp 'my shop'; cp racy.cpp 'my shop/é.cpp'; riffle check spec.cpp 'my shop/é.cpp' "
      "--sarif out.sarif");
  const Json run = Json::parse(read_file(scratch_.path() / "out.sarif"))["runs"][0];
  ASSERT_EQ(run["results"].size(), 1);
  const Json& result = run["results"][0];
  EXPECT_EQ(result["ruleId"], run["tool"]["driver"]["rules"][result["ruleIndex"].get<int>()]["id"]);
  EXPECT_EQ(result["level"], "error");
  EXPECT_EQ(result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"], "my%20shop/%C3%A9.cpp");
  const Json& flows = result["codeFlows"][0]["threadFlows"];
  ASSERT_EQ(flows.size(), 2);
  EXPECT_EQ(flows[1]["locations"][0]["executionOrder"], 4);
}

TEST_F(Saved, SarifNamesAFileOutsideTheWorkingDirectoryByItsWholePath) {
  scratch_.run("mkdir out && cd out && riffle check ../spec.cpp ../racy.cpp --sarif ../out.sarif");
  const std::string sarif = read_file(scratch_.path() / "out.sarif");
  EXPECT_EQ(Json::parse(sarif)["runs"][0]["results"][0]["locations"][0]["physicalLocation"]["artifactLocation"],
            Json({{"uri", "file://" + fs::canonical(scratch_.path() / "racy.cpp").string()}}));
  EXPECT_THAT(sarif, ::testing::Not(::testing::ContainsRegex(R"("uri": "[^"]*\.\.)")));
}

TEST_F(Saved, MarkdownKeepsANameAsText) {
  const Result result =
      scratch_.run("sed -i 's/never-overused/<b>|@team`/' spec.cpp; riffle check spec.cpp racy.cpp --format markdown");
  EXPECT_THAT(result.out, HasSubstr("| holds | `` <b>\\|@team` `` |"));
  EXPECT_THAT(result.out, HasSubstr("stale-read:\\<b\\>\\|\\@&#8203;team\\` is violated"));
}

}  // namespace
}  // namespace riffle::testing
