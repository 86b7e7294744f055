// The command's edges: bad input, output files, builds and installation.
#include <fmt/core.h>

#include <regex>

#include "tests/support.hpp"

namespace riffle::testing {
namespace {

using namespace std::literals;
using ::testing::HasSubstr;
using ::testing::Not;

class Command : public ::testing::Test {
 protected:
  Command() {
    write_spec("[](int stock) { return stock >= 0; }");
    scratch_.write("shop.cpp", kRacy);
  }

  void write_spec(std::string_view predicate, std::string_view more = "") const {
    scratch_.write("spec.cpp", fmt::format(R"(#include <riffle/spec.hpp>
extern "C" void abort();
int outside();
constexpr riffle::Spec shop{{riffle::handler("buy"), riffle::invariant("p", riffle::cell<int>("stock"), {}), {}}};
)",
                                           predicate, more));
  }

  Json artifact(const std::string& arguments) const {
    const Result result = scratch_.run("riffle check --output - " + arguments);
    EXPECT_NE(result.exit, 2) << result.err;
    return Json::parse(result.out);
  }

  /// What standard error says, after checking that the run failed whole.
  std::string refusal(const std::string& arguments) const {
    scratch_.write("out.json", read_file(source_root() / "fixtures/released/coupons-1.json"));
    const Result result = scratch_.run("riffle check --output out.json " + arguments);
    EXPECT_EQ(result.exit, 2) << arguments;
    EXPECT_FALSE(fs::exists(scratch_.path() / "out.json")) << arguments;
    return result.err;
  }

  static constexpr const char* kRacy = R"(#include <atomic>
static std::atomic<int> stock{1};
void buy() {
  if (stock > 0) --stock;  // café
}
)";
  Scratch scratch_;
};

TEST_F(Command, ACrashOfClangNamesTheFile) {
  const std::string overflows_the_stack = "bool b = " + std::string(2'000'000, '!') + "0;";
  for (const std::string& code : {"#pragma clang __debug crash\n"s, overflows_the_stack}) {
    scratch_.write("shop.cpp", code);
    EXPECT_THAT(refusal("spec.cpp shop.cpp"), ::testing::ContainsRegex("Clang crashed on .*shop.cpp"));
  }
}

TEST_F(Command, BadUsageNamesTheCauseAndLeavesNoArtifact) {
  EXPECT_THAT(refusal("spec.cpp absent.cpp"), HasSubstr("absent.cpp"));
  EXPECT_THAT(refusal("spec.cpp shop.cpp --frobnicate"), HasSubstr("--frobnicate"));
  EXPECT_THAT(refusal("spec.cpp shop.cpp --max-ops many"), HasSubstr("--max-ops"));
  EXPECT_THAT(refusal("spec.cpp shop.cpp --require-holds deadlock-fre"), HasSubstr("Did you mean 'deadlock-free'?"));
  EXPECT_THAT(refusal("spec.cpp shop.cpp --spec other"), HasSubstr("other"));
  EXPECT_THAT(refusal("spec.cpp -p nowhere"), HasSubstr("nowhere"));
  scratch_.write("shop.cpp", "void buy() { undeclared(); }");
  EXPECT_THAT(refusal("spec.cpp shop.cpp"), HasSubstr("shop.cpp:1:14"));
}

TEST_F(Command, OutputNeverReplacesASource) {
  EXPECT_EQ(scratch_.run("riffle check --output spec.cpp shop.cpp").exit, 2);
  EXPECT_THAT(read_file(scratch_.path() / "spec.cpp"), HasSubstr("riffle::Spec"));
}

TEST_F(Command, WritesNothingUnasked) {
  EXPECT_EQ(scratch_.run("riffle check spec.cpp shop.cpp >/dev/null; ls -A").out, "shop.cpp\nspec.cpp\n");
}

TEST_F(Command, APredicateThatGivesNoAnswerIsInconclusive) {
  for (const char* body : {"for (;;) ++n;", "return 1 / (n - n) != 0;", "abort(); return true;",
                           "return outside() > n;", "static int asked; return ++asked > 0;", "throw n;"}) {
    write_spec(fmt::format("[](int n) -> bool {{ {} }}", body));
    EXPECT_EQ(verdict_of(artifact("spec.cpp shop.cpp"), "p"), "inconclusive:unsupported") << body;
  }
}

TEST_F(Command, TheSpecHeaderCompilesUnderGccAndClang) {
  const std::string flags = " -std=c++20 -Wall -Wextra -Wno-unused-const-variable -Werror -fsyntax-only spec.cpp -I" +
                            shell_word((source_root() / "spec/include").string());
  for (const std::string compiler : {"g++", "clang++-19"}) {
    write_spec("[](int stock) { return stock >= 0; }");
    EXPECT_EQ(scratch_.run(compiler + flags).err, "");
    write_spec("[](int from, int to) { return from < to; }");
    EXPECT_THAT(scratch_.run(compiler + flags).err, HasSubstr("riffle: the predicate must take the cells' values"));
  }
}

TEST_F(Command, ASavedFileGivesTheSameVerdictsAsACleanOne) {
  scratch_.write("my shop/caissé.cpp", "\xEF\xBB\xBF" + std::regex_replace(kRacy, std::regex("\n"), "\r\n"));
  const Json saved = artifact("spec.cpp 'my shop/caissé.cpp'");
  EXPECT_EQ(verdicts_of(saved), verdicts_of(artifact("spec.cpp shop.cpp")));
  EXPECT_EQ(find_card(saved, "stale-read:p")->at("reason")["at"],
            Json({{"file", "my shop/caissé.cpp"}, {"line", 4}, {"column", 18}}));
}

TEST_F(Command, SourceTextCannotSteerATerminal) {
  scratch_.write("shop.cpp", std::regex_replace(kRacy, std::regex("café"), "\x1b[2J"));
  const std::string cards = scratch_.run("riffle check spec.cpp shop.cpp").out;
  EXPECT_THAT(cards, HasSubstr("[2J"));
  EXPECT_THAT(cards, Not(HasSubstr("\x1b")));
}

TEST_F(Command, TheArtifactIsTheSameWhateverTheJobs) {
  EXPECT_EQ(artifact("spec.cpp shop.cpp --jobs 1"), artifact("spec.cpp shop.cpp --jobs 2 --no-reduction --no-cache"));
}

TEST_F(Command, TheSchemaRejectsADamagedArtifact) {
  Json damaged = artifact("spec.cpp shop.cpp --stats");
  EXPECT_EQ(schema_faults(damaged), "");
  damaged["cards"][0]["verdict"] = "probably";
  EXPECT_THAT(schema_faults(damaged), HasSubstr("verdict"));
}

TEST_F(Command, EachBudgetGivesAnHonestArtifact) {
  scratch_.write("shop.cpp", "static int stock; void buy() { for (;;) __sync_fetch_and_add(&stock, 1); }");
  for (const auto& [flag, bound] :
       {std::pair{"--max-states 100", "max-states"}, {"--max-memory 150M", "memory"}, {"--timeout 0", "time"}}) {
    const Json cut = artifact(std::string("spec.cpp shop.cpp ") + flag);
    EXPECT_EQ(cut["exploration"]["boundedBy"], bound);
    EXPECT_EQ(cut["outcome"], "timed-out");
    EXPECT_EQ(verdict_of(cut, "p"), "inconclusive:budget");
  }
}

TEST_F(Command, TooManyInterleavingsToCountAreNotCounted) {
  scratch_.write("shop.cpp", "static int stock = 1200; void buy() { while (__sync_fetch_and_sub(&stock, 1) > 2) {} }");
  EXPECT_THAT(scratch_.run("riffle check spec.cpp shop.cpp --no-reduction").out, HasSubstr("transitions of 2 handler"));
}

TEST_F(Command, BudgetsStopASetUpThatNeverEnds) {
  scratch_.write("shop.cpp",
                 "static int stock = [] { for (int n = 0;; ++n) if (n == -1) return n; }(); void buy() { --stock; }");
  scratch_.run("riffle extract spec.cpp shop.cpp");  // so that it is the search that runs out of time
  const Json cut = artifact("spec.cpp shop.cpp --timeout 0");
  EXPECT_THAT(cut["cards"].dump(), HasSubstr("The search ran out of time"));
  EXPECT_EQ(cut["exploration"]["boundedBy"], "time");
  EXPECT_EQ(cut["exploration"]["states"], 0);
  EXPECT_EQ(verdict_of(cut, "p"), "inconclusive:budget");
  EXPECT_EQ(verdict_of(cut, "deadlock-free"), "inconclusive:budget");
  EXPECT_EQ(verdict_of(cut, "causal-consistency"), "inconclusive:budget");
}

TEST_F(Command, ShowsAViolationAndItsProgressWhileTheSearchGoesOn) {
  scratch_.write("shop.cpp", std::regex_replace(kRacy, std::regex("--stock;"), "for (;;) --stock;"));
  // On a terminal, which gets Ctrl-C once both have appeared.
  const Result result = scratch_.run(R"(touch log
    (until grep -q 'violated' log && grep -q 'states so far' log; do sleep 0.1; done; printf '\003') |
      TERM=xterm NO_COLOR=1 script -qefc 'exec riffle check spec.cpp shop.cpp --output out.json --timeout 100' log)");
  EXPECT_THAT(result.out,
              ::testing::ContainsRegex("Found so far.*violated +p .*states so far.*The search was interrupted"));
  EXPECT_THAT(result.out, ::testing::Not(::testing::ContainsRegex(" 1\\. .*states so far")))
      << "a trace is printed twice";
  const Json saved = Json::parse(read_file(scratch_.path() / "out.json"));
  EXPECT_EQ(verdict_of(saved, "p"), "violated");
  EXPECT_EQ(verdict_of(saved, "deadlock-free"), "inconclusive:budget");
}

TEST_F(Command, FindsItsUnitsInAGccBuild) {
  scratch_.write("shop.cpp", "void take(); void buy() { take(); }");
  scratch_.write("store.cpp", "static int stock = START; void take() { --stock; }");
  scratch_.write("unrelated.cpp", "this does not compile");
  Json database;
  for (const std::string file : {"shop.cpp", "store.cpp", "unrelated.cpp"}) {
    database.push_back({{"directory", scratch_.path()},
                        {"file", file},
                        {"command", "g++ -std=c++17 -DSTART=1 -fno-gnu-unique -Werror -MD -o x.o -c " + file}});
  }
  scratch_.write("build/compile_commands.json", database.dump());
  const Json found = artifact("spec.cpp -p build");
  EXPECT_EQ(verdict_of(found, "p"), "violated");
  EXPECT_EQ(found["inputs"].size(), 3);
}

TEST_F(Command, AConstantStringEqualsItsTextInBothLibraries) {
  scratch_.write("shop.cpp", R"(#include <string>
static int stock;
static const std::string kAdmin = "admin";
void buy() { if (std::string("admin") != kAdmin) stock = -1; }
)");
  EXPECT_EQ(verdict_of(artifact("spec.cpp shop.cpp"), "p"), "holds");
  EXPECT_EQ(verdict_of(artifact("spec.cpp shop.cpp -- -stdlib=libc++"), "p"), "holds");
}

TEST_F(Command, AnObjectIsNotBuiltForHavingAMemberOfTheSameClass) {
  scratch_.write("shop.cpp", R"(int stock;
struct Count { int n = 0; };
struct Other { Count own; int users = 0; };
struct Shop { Count own; Other* other = nullptr; void buy() { stock = own.n == 7; other->users++; } };
void reset(Count& count, int n) { count.n = n; }
void attach(Shop& shop, Other* other) { shop.other = other; }
)");
  scratch_.write("one.cpp", R"(#include <riffle/spec.hpp>
constexpr riffle::Spec one{riffle::handler("Shop::buy").instances(1),
                           riffle::invariant("p", riffle::cell<int>("stock"), [](int n) { return n == 0; })};
)");
  const std::string report = scratch_.run("riffle check one.cpp shop.cpp").out;
  EXPECT_THAT(report, HasSubstr("1 handler instance, 1 Shop;"));
  EXPECT_THAT(report, HasSubstr("p is violated"));
}

TEST_F(Command, AHelperIsInlinedThoughItsCallsMaySetErrno) {
  scratch_.write("shop.cpp", R"(#include <errno.h>
int stock, other;
void note() noexcept;
#define FIVE note(); note(); note(); note(); note();
static int* pass(int* to) { FIVE FIVE FIVE FIVE FIVE return to; }
void buy() { errno = EINVAL; *pass(&other) = 1; *pass(&stock) = 0; }
)");
  const std::string code = scratch_.run("riffle extract spec.cpp shop.cpp --ir").out;
  EXPECT_THAT(code, HasSubstr("@stock"));
  EXPECT_THAT(code, ::testing::Not(HasSubstr("@_ZL4pass")));
}

TEST_F(Command, ExtractGivesDataAndAGraph) {
  const Json model = Json::parse(scratch_.run("riffle extract spec.cpp shop.cpp --json").out);
  EXPECT_EQ(model["handlers"][0]["operations"].size(), 2);
  const std::string graph = scratch_.run("riffle extract spec.cpp shop.cpp --dot").out;
  EXPECT_THAT(graph, HasSubstr("digraph"));
  EXPECT_THAT(graph, HasSubstr("->"));
}

}  // namespace
}  // namespace riffle::testing
