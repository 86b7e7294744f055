#include "tests/snippet.hpp"

namespace riffle::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

std::vector<std::string> warnings(std::string_view code, std::string_view items, SearchOptions options = {}) {
  std::vector<std::string> all;
  for (const Json artifact = artifact_of(model_of(code, items), options);
       const Json& warning : artifact["coverage"]["warnings"])
    all.push_back(warning["message"]);
  return all;
}

TEST(Coverage, CountsEachOperation) {
  // Each of the two threads is before its first add, before its second, or done: 9 states.
  const Json coverage = artifact_of(
      model_of("static int hit; void h() {\n__sync_fetch_and_add(&hit, 0);\n__sync_fetch_and_add(&hit, 0); }",
               R"(handler("h"), never_hit)"))["coverage"];
  const Json& handler = coverage["handlers"][0];
  EXPECT_EQ(handler["ran"], 12);
  ASSERT_EQ(handler["operations"].size(), 2);
  EXPECT_EQ(handler["operations"][1]["at"]["line"], 3);
  for (const char* count : {"enabled", "ran", "successors"}) EXPECT_EQ(handler["operations"][1][count], 6);
  EXPECT_EQ(coverage["properties"][0]["writes"], 12);
  EXPECT_EQ(coverage["lowerBounds"], false);
}

TEST(Coverage, ReportsAGuardThatContradictsItself) {
  EXPECT_THAT(warnings("static int n; void h(int k) { if (k == 1) n = 1;\nif (k == 1 && k == 2) n = 2; }",
                       R"(once("h"), cell<int>("n"))"),
              ElementsAre(::testing::ContainsRegex("the write to n at .*:2:.* never ran")));
}

TEST(Coverage, IsMarkedAndSilentAfterAHalt) {
  const Json coverage =
      artifact_of(model_of("static int hit, n; void h() { while (__sync_fetch_and_add(&n, 1) < 99) {} hit = 0; }",
                           R"(once("h"), never_hit)"),
                  {.budget = {.max_states = 10}})["coverage"];
  EXPECT_EQ(coverage["lowerBounds"], true);
  EXPECT_THAT(coverage["warnings"], IsEmpty());
}

TEST(Coverage, DrawsAnEnumsTransitions) {
  const Json artifact = artifact_of(model_of(
      "enum Door { Shut, Open, Locked, Gone }; static Door door; void h() { door = Open; door = Locked; }",
      R"(once("h"), step("p", cell<int>("door"), [](int from, int to) { return to != 2 || from == 0; }), reachable("open", cell<int>("door"), [](int door) { return door == 3; }))"));
  EXPECT_EQ(
      artifact["coverage"]["cells"][0],
      Json::parse(
          R"({"name": "door", "values": ["Shut", "Open", "Locked", "Gone"], "initial": ["Shut"], "neverReached": ["Gone"],
      "transitions": [{"from": "Shut", "to": "Open", "legal": true}, {"from": "Open", "to": "Locked", "legal": false}]})"));
}

TEST(Coverage, NamesArgumentsThatAreNeverActedOn) {
  EXPECT_THAT(
      warnings("#include <assert.h>\nstatic int n; void h(int amount, int tag) { assert(amount > 0); n = amount; }",
               R"(once("h").args(one_of(-1, 1, 2), one_of(7, 8)), cell<int>("n"))"),
      ElementsAre("h never acts on amount being -1.", "h never acts on tag being 7 or 8."));
}

TEST(Coverage, TellsAnInvariantThatWasNeverAtRisk) {
  const auto with_stock = [](int stock, const char* body) {
    return warnings("static int stock = " + std::to_string(stock) + "; void h() { " + body + " }",
                    R"(handler("h"), invariant("p", cell<int>("stock"), [](int stock) { return stock >= 0; }))");
  };
  EXPECT_THAT(with_stock(2, "__sync_fetch_and_sub(&stock, 1);"), IsEmpty());
  EXPECT_THAT(with_stock(9, "__sync_fetch_and_sub(&stock, 1);"),
              ElementsAre("p was never at risk: nothing came within one write of breaking it."));
  EXPECT_THAT(with_stock(9, ""), ElementsAre("p was never at risk: its cells never changed."));
}

TEST(Coverage, TellsATerminalStateThatCanMove) {
  const auto with = [](const std::string& rest) {
    return warnings("static int stage; void h() { stage = 1; " + rest + " }",
                    R"(once("h"), terminal("over", cell<int>("stage"), [](int stage) { return stage == 1; }))");
  };
  EXPECT_THAT(with(""), IsEmpty());
  EXPECT_THAT(with("stage = 2;"),
              ElementsAre(HasSubstr("terminal over is true of a state from which handlers can still move")));
}

}  // namespace
}  // namespace riffle::testing
