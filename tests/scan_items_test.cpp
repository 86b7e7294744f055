// The items of a spec that a scan writes, each in a spec of one's own.
#include "tests/scanned_project.hpp"

namespace riffle::testing {
namespace {

using ::testing::HasSubstr;

class ScanItems : public ScannedProject {
 protected:
  std::string command_for(const std::string& items, const std::string& sources) const {
    scratch_.write("spec.cpp",
                   "#include <riffle/spec.hpp>\nusing namespace riffle;\nconstexpr Spec mine{" + items + "};\n");
    return "check spec.cpp " + sources + " --output -";
  }

  Json check(const std::string& items, const std::string& sources) const {
    const Result result = run("riffle " + command_for(items, sources));
    EXPECT_EQ(result.err, "") << items;
    const Json artifact = Json::parse(result.out);
    EXPECT_EQ(schema_faults(artifact), "");
    return artifact;
  }
};

TEST_F(ScanItems, SerializableFindsCheckThenActWithNoProperty) {
  const Json racy = check(R"(handler("take"), serializable())", "src/tickets.cpp");
  EXPECT_EQ(verdict_of(racy, "serializable"), "violated");
  EXPECT_TRUE(find_card(racy, "serializable")->at("trace").contains("staleRead"));
  EXPECT_EQ(check(R"(handler("take").instances(1), handler("left"), serializable())", "src/tickets.cpp")["outcome"],
            "clean");
  expect_refusal(command_for(R"(handler("take").repeats(), serializable())", "src/tickets.cpp"), "a handler repeats");
}

TEST_F(ScanItems, ConstructorSaysHowTheObjectIsMade) {
  scratch_.write("tank.cpp", R"(#include <assert.h>
class Tank { public: Tank() {} explicit Tank(int level) : level_(level) {}
  void drain() { assert(__sync_sub_and_fetch(&level_, 1) >= 0); }
 private: int level_ = 0; };)");
  const auto made_with = [&](const std::string& level) {
    return verdict_of(
        check(R"x(closed_world(), handler("drain"), constructor("Tank::Tank(int)").args()x" + level + ")", "tank.cpp"),
        "assertions");
  };
  EXPECT_EQ(made_with("2"), "holds");
  EXPECT_EQ(made_with("1"), "violated");
  expect_refusal(command_for(R"(handler("drain"), constructor("Tank::Tank").instances(2))", "tank.cpp"),
                 "takes only .args and .in");
}

TEST_F(ScanItems, FirstAddsOneCallBeforeTheRequests) {
  scratch_.write("door.cpp",
                 "#include <assert.h>\nstatic int in; void enter() { assert(__sync_add_and_fetch(&in, 1) <= 2); }");
  EXPECT_EQ(verdict_of(check(R"(requests(2), handler("enter"))", "door.cpp"), "assertions"), "holds");
  EXPECT_EQ(verdict_of(check(R"(requests(2), handler("enter").first())", "door.cpp"), "assertions"), "violated");
  expect_refusal(command_for(R"(handler("enter").first())", "door.cpp"), "only be .first() if it serves");
}

TEST_F(ScanItems, InPicksTheFunctionOfOneFile) {
  scratch_.write("a.cpp", "static int a; static void bump() { ++a; } void use_a() { bump(); }");
  scratch_.write("b.cpp", "static int b; static void bump() { __sync_add_and_fetch(&b, 1); } void use_b() { bump(); }");
  EXPECT_EQ(verdict_of(check(R"(handler("bump").in("a.cpp"))", "a.cpp b.cpp"), "data-race-free"), "violated");
  EXPECT_EQ(verdict_of(check(R"(handler("bump").in("b.cpp"))", "a.cpp b.cpp"), "data-race-free"), "holds");
}

TEST_F(ScanItems, ScanRulesExcuseMisuseAndAWaitForAFurtherCall) {
  scratch_.write("src/tray.cpp", R"(#include <assert.h>
#include "lock.hpp"
class Tray { public:
  void put() { Held held(mutex_); full_ = true; pthread_cond_broadcast(&filled_); }
  void await() { Held held(mutex_); while (!full_) pthread_cond_wait(&filled_, &mutex_); }
  void look() { Held held(mutex_); assert(full_); }
 private: MUTEX; pthread_cond_t filled_ = PTHREAD_COND_INITIALIZER; bool full_ = false; };)");
  const std::string calls = R"(requests(2), handler("put"), handler("await"), handler("look"))";
  const Json plain = check(calls, "src/tray.cpp");
  const Json ruled = check(calls + ", scan_rules()", "src/tray.cpp");
  for (const char* card : {"assertions", "deadlock-free"}) {
    EXPECT_EQ(verdict_of(plain, card), "violated") << card;
    EXPECT_EQ(verdict_of(ruled, card), "holds") << card;
  }
  EXPECT_THAT(ruled["assumptions"].dump(), HasSubstr("one after another"));
}

}  // namespace
}  // namespace riffle::testing
