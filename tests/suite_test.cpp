#include "tests/support.hpp"

namespace riffle::testing {
namespace {

using ::testing::HasSubstr;

class Suite : public ::testing::Test {
 protected:
  Suite() {
    scratch_.write("checks/spec.cpp", R"(#include <riffle/spec.hpp>
constexpr auto buy = riffle::handler("buy");
constexpr riffle::Spec shop{buy, riffle::invariant("p", riffle::cell<int>("stock"), [](int stock) { return stock >= 0; })};
constexpr riffle::Spec release{buy, riffle::claim("ready", "shop.p && deadlock-free")};
)");
    scratch_.write("checks/shop.cpp", "static int stock = 2; void buy() { BODY; }");
  }

  static Json case_of(const std::string& name, const std::string& body, const Json& expect = Json::object()) {
    return {{"name", name}, {"sources", {"shop.cpp"}}, {"flags", {"-DBODY=" + body}}, {"expect", expect}};
  }
  static Json spec_of(const std::string& name, const std::vector<Json>& cases) {
    return {{"name", name}, {"file", "spec.cpp"}, {"cases", cases}};
  }

  Result run(const std::vector<Json>& specs, const std::string& options = "") const {
    scratch_.write("checks/suite.json", "\xEF\xBB\xBF" + Json{{"schemaVersion", 1}, {"specs", specs}}.dump() + "\r\n");
    return scratch_.run("riffle suite checks/suite.json " + options);
  }

  const Json kGood = case_of("good", "__sync_fetch_and_sub(&stock, 1)");
  const Json kControl = case_of("control", "__sync_fetch_and_sub(&stock, 2)", {{"p", "violated"}});
  Scratch scratch_;
};

TEST_F(Suite, TheExampleFitsItsSchemaAndPasses) {
  EXPECT_EQ(schema_faults(Json::parse(read_file(source_root() / "fixtures/suite.json")), "suite"), "");
  EXPECT_EQ(testing::run(source_root(), "riffle suite fixtures/suite.json").exit, 0);
}

TEST_F(Suite, OneFailureDoesNotStopTheRest) {
  Json endless = case_of("endless", "for (;;) __sync_fetch_and_add(&stock, 1)", {{"p", "inconclusive"}});
  endless["maxStates"] = 50;
  const Result result = run({spec_of("shop", {case_of("<broken>", "\x1b?"), endless,
                                              case_of("racy", "if (stock > 1) stock -= 2"), kGood, kControl})},
                            "--junit out.xml");
  EXPECT_EQ(result.exit, 1);
  EXPECT_THAT(result.out,
              ::testing::ContainsRegex(
                  "does not compile.*stopped by max-states.*stale-read:p: expected holds.*2 cases passed, 3 failed"));
  const std::string report = read_file(scratch_.path() / "out.xml");
  EXPECT_THAT(report, HasSubstr(R"(tests="5" failures="2" errors="1")"));
  EXPECT_THAT(report, HasSubstr(R"(name="&lt;broken&gt;")"));
  EXPECT_EQ(scratch_.run("xmllint --noout out.xml").exit, 0);
}

TEST_F(Suite, AControlThatStopsFailingFails) {
  Json lapsed = kGood;
  lapsed["expect"] = {{"p", "violated"}};
  EXPECT_THAT(run({spec_of("shop", {lapsed})}).out, HasSubstr("p: expected violated, got holds"));
}

TEST_F(Suite, AClaimCitesTheFirstCaseOfALaterSpecInAnyShard) {
  EXPECT_EQ(run({spec_of("release", {kGood}), spec_of("shop", {kGood, kControl})}, "--shard 1/3 --artifacts out").out,
            "passed  release/good\n1 case passed, 0 failed.\n");
  EXPECT_EQ(verdict_of(Json::parse(read_file(scratch_.path() / "out/release/good.json")), "ready"), "holds");
  EXPECT_THAT(run({spec_of("release", {kGood}), spec_of("shop", {kControl, kGood})}).out,
              HasSubstr("ready: expected holds, got violated"));
}

TEST_F(Suite, AClaimRestsOnTheInputsOfWhatItCites) {
  scratch_.write("checks/other.cpp", "static int stock = 2; void buy() {}");
  run({spec_of("release", {kGood}), spec_of("shop", {Json{{"name", "other"}, {"sources", {"other.cpp"}}}})},
      "--artifacts out");
  const std::string verify = "cd checks && riffle verify ../out/release/good.json";
  EXPECT_EQ(scratch_.run(verify).exit, 0);
  EXPECT_THAT(scratch_.run("echo >> checks/other.cpp; " + verify).out, HasSubstr("other.cpp has changed"));
}

TEST_F(Suite, TheShardsTogetherAreTheWhole) {
  std::string all;
  for (const std::string shard : {"1/2", "2/2"})
    all += run({spec_of("shop", {kGood, kControl})}, "--shard " + shard).out;
  EXPECT_EQ(all, "passed  shop/good\n1 case passed, 0 failed.\npassed  shop/control\n1 case passed, 0 failed.\n");
  EXPECT_EQ(run({spec_of("shop", {kGood})}, "--shard 0/2").exit, 2);
}

TEST_F(Suite, TheWholeFileIsValidatedFirst) {
  const auto refusal = [&](const std::vector<Json>& specs) {
    const Result result = run(specs);
    EXPECT_EQ(std::pair(result.exit, result.out), std::pair(2, std::string()));
    return result.err;
  };
  const auto expecting = [&](const Json& expect) {
    return refusal({spec_of("shop", {kGood, case_of("odd", "", expect)})});
  };
  EXPECT_THAT(refusal({spec_of("shop", {kGood, kGood})}), HasSubstr("specs[0].cases[1].name is a duplicate: 'good'"));
  EXPECT_THAT(refusal({spec_of("shop", {kGood}), spec_of("shop", {kControl})}), HasSubstr("duplicate: 'shop'"));
  EXPECT_THAT(refusal({spec_of("shop", {{{"name", "a"}, {"source", {"shop.cpp"}}}})}),
              HasSubstr("Did you mean 'sources'?"));
  EXPECT_THAT(refusal({spec_of("shop", {{{"name", "a"}, {"sources", {"gone.cpp"}}}})}), HasSubstr("gone.cpp"));
  EXPECT_THAT(expecting({{"p", "inconclusive:budget"}}), HasSubstr("a budget is no result"));
  EXPECT_THAT(expecting({{"stale-read:p", "holds"}}), HasSubstr("only there when it is violated"));
  EXPECT_THAT(expecting({{"p", "violated"}, {"stale-read:p", "violated"}}), HasSubstr("itself violated"));
  EXPECT_THAT(scratch_.run("echo '{\"schemaVersion\": 2}' > s.json; riffle suite s.json").err, HasSubstr("newer"));
  EXPECT_THAT(scratch_.run("head -c 40 checks/suite.json > s.json; riffle suite s.json").err, HasSubstr("cut short"));
}

}  // namespace
}  // namespace riffle::testing
