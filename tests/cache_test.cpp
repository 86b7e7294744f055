// A cached run must give the bytes of one without the cache, whatever has changed.
#include <fmt/core.h>

#include "tests/support.hpp"

namespace riffle::testing {
namespace {

class Cache : public ::testing::Test {
 protected:
  Cache() {
    scratch_.write("spec.cpp", R"(#include <riffle/spec.hpp>
constexpr riffle::Spec shop{riffle::handler("buy"),
                            riffle::invariant("p", riffle::cell<int>("stock"), [](int stock) { return stock >= 0; })};
)");
    scratch_.write("late/amount.h", "constexpr int kAmount = 1;\n");
    scratch_.write("system/start.h", "#define START 2\n");
    write_handler("stock -= kAmount;");
    EXPECT_EQ(check(), "holds");
  }

  void write_handler(const std::string& body) const {
    scratch_.write("shop.cpp",
                   "#include <start.h>\n#include <atomic>\n#include \"amount.h\"\n"
                   "static std::atomic<int> stock{START};\nvoid buy() { " +
                       body + " }\n");
  }

  std::string check(const std::string& flags = "") const {
    const Result cached = scratch_.run(kCheck + kFlags + flags);
    EXPECT_EQ(cached.out, scratch_.run(kCheck + " --no-cache" + kFlags + flags).out) << cached.err;
    return verdict_of(Json::parse(cached.out), "p");
  }

  std::string entries() const { return scratch_.run("stat -c '%n %i' cache/riffle/llvmcache-*").out; }

  const std::string kCheck = "XDG_CACHE_HOME=$PWD/cache riffle check spec.cpp shop.cpp --output -";
  const std::string kFlags = " -- -Iearly -Ilate -isystem system ";
  Scratch scratch_;
};

TEST_F(Cache, CompilesNothingWhenNothingHasChanged) {
  const std::string before = entries();
  EXPECT_EQ(std::ranges::count(before, '\n'), 7) << "two models, three units and two preambles";
  scratch_.run("touch shop.cpp late/amount.h");
  EXPECT_EQ(check(), "holds");
  EXPECT_EQ(entries(), before);
}

TEST_F(Cache, KeepsThePreamblesWhenAHandlerIsEdited) {
  scratch_.write("before", entries());
  write_handler("stock -= 2 * kAmount;");
  EXPECT_EQ(check(), "violated");
  scratch_.write("after", entries());
  EXPECT_EQ(scratch_.run("comm -12 before after | wc -l").out, "4\n") << "and the units of the spec and the runtime";
}

TEST_F(Cache, KeepsThePreprocessorsStateAcrossAPreamble) {
  scratch_.write("late/push.h",
                 "#define AMOUNT 2\n_Pragma(\"push_macro(\\\"AMOUNT\\\")\")\n#undef AMOUNT\n#define AMOUNT 0\n");
  scratch_.write("late/counts.h", "enum { kFirst = __COUNTER__, kSecond = __COUNTER__ };\n");
  for (const auto& [head, amount] : {std::pair{"#include <push.h>", "AMOUNT"},
                                     {"#include <counts.h>", "__COUNTER__"},
                                     {"#include <start.h>\n#line 200", "__LINE__ / 100"}}) {
    for (const char* edit : {"", "// edited"}) {
      scratch_.write("shop.cpp", fmt::format("{}\nstatic int stock = 2;\n#pragma pop_macro(\"AMOUNT\")\n"
                                             "void buy() {{ __sync_fetch_and_sub(&stock, {}); }} {}\n",
                                             head, amount, edit));
      EXPECT_EQ(check(), "violated") << head << edit;
    }
  }
}

TEST_F(Cache, KeepsWhatBecameOfTheCommandLinesMacros) {
  scratch_.write("late/amount.h", "#undef GONE\n#undef CHANGED\n#define CHANGED 2\n");
  for (const std::string edit : {"", "/* edited */"}) {
    write_handler(edit + "\n#ifndef GONE\nstock -= CHANGED;\n#endif\n");
    EXPECT_EQ(check("-DGONE -DCHANGED=1"), "violated") << edit;
  }
}

TEST_F(Cache, KeepsNoPreambleAfterAPragmaThatLeavesSomethingBehind) {
  for (const char* pragma : {"pack(push, 1)", "redefine_extname a b", "weak c", "GCC diagnostic push",
                             "GCC visibility push(hidden)", "of_tomorrow"}) {
    scratch_.write("late/amount.h", fmt::format("#pragma {}\nconstexpr int kAmount = 1;\n", pragma));
    scratch_.run("rm -r cache; " + kCheck + kFlags);
    EXPECT_EQ(std::ranges::count(entries(), '\n'), 6) << pragma << ": two models, three units, and the spec's preamble";
  }
}

TEST_F(Cache, TellsUnnamedAndLocalThingsApartAcrossAPreamble) {
  scratch_.write("late/amount.h", R"(struct Pair { struct { char c; } small; struct { short s; } large; };
template <class T> int size_of(const T&) { return sizeof(T); }
inline int statics(bool first) { if (first) { static int n = 1; return n; } static int n = 2; return n; }
inline int classes(bool first) { if (first) { struct L { static int n() { return 1; } }; return L::n(); }
  struct L { static int n() { return 2; } }; return L::n(); }
namespace { int later(); }
inline int amount() { Pair pair{};
  return size_of(pair.small) != size_of(pair.large) && statics(true) != statics(false) && classes(true) != classes(false) ? later() : 0; }
)");
  for (const std::string edit : {"", "/* edited */"}) {
    write_handler("stock -= amount(); } namespace { int later() { return 2; }" + edit);
    EXPECT_EQ(check(), "violated") << edit;
  }
}

TEST_F(Cache, KnowsVaListOnBothSidesOfAPreamble) {
  const std::string use = "{ __builtin_va_list one, two; __builtin_va_start(one, n); __builtin_va_copy(two, one); }";
  scratch_.write("late/amount.h", "inline void note(int n, ...) " + use);
  for (const std::string edit : {"", "/* edited */"}) {
    write_handler("stock -= 2; } void log(int n, ...) { " + use + edit);
    EXPECT_EQ(check(), "violated") << edit;
  }
}

TEST_F(Cache, SeesAnEditThatKeepsTheSizeAndTheTime) {
  scratch_.run("cp -p late/amount.h old; sed -i s/1/2/ late/amount.h; touch -r old late/amount.h");
  EXPECT_EQ(check(), "violated");
}

TEST_F(Cache, SeesAnEditedSystemHeader) {
  scratch_.write("system/start.h", "#define START 1\n");
  EXPECT_EQ(check(), "violated");
}

TEST_F(Cache, SeesANewHeaderThatHidesAnOldOne) {
  scratch_.write("early/amount.h", "constexpr int kAmount = 2;\n");
  EXPECT_EQ(check(), "violated");
}

TEST_F(Cache, SeesThatASecondNameForAHeaderLeadsElsewhere) {
  scratch_.write("late/amount.h", "#include <one.h>\n#include <link.h>\nconstexpr int kAmount = N;\n");
  scratch_.write("late/one.h", "#pragma once\n#define N 1\n");
  scratch_.write("late/two.h", "#define N 2\n");
  scratch_.run("ln -s one.h late/link.h");
  EXPECT_EQ(check(), "holds");
  scratch_.run("ln -sf two.h late/link.h");
  EXPECT_EQ(check(), "violated");
}

TEST_F(Cache, SeesNewFlagsAndANewEnvironment) {
  scratch_.write(
      "late/amount.h",
      "#ifndef N\n#define N 1\n#endif\n#if __has_include(<more.h>)\n#define N 2\n#endif\nconstexpr int kAmount = N;\n");
  EXPECT_EQ(check(), "holds");
  EXPECT_EQ(check("-DN=2"), "violated");
  scratch_.write("elsewhere/more.h", "");
  EXPECT_EQ(scratch_.run("CPATH=elsewhere " + kCheck + kFlags).exit, 1);
}

TEST_F(Cache, RebuildsDamagedEntries) {
  for (const std::string damage : {"truncate -s 100", "truncate -s 0", "sed -i 's/e/f/'"}) {
    scratch_.run(damage + " cache/riffle/llvmcache-*");
    const std::string damaged = entries();
    EXPECT_EQ(check(), "holds") << damage;
    EXPECT_NE(entries(), damaged);
  }
}

TEST_F(Cache, IsSharedByRunsAtTheSameTime) {
  const Result result = scratch_.run("rm -r cache; for run in 1 2 3 4; do " + kCheck + kFlags +
                                     " > $run & done; wait; md5sum 1 2 3 4 | cut -c1-32 | uniq | wc -l");
  EXPECT_EQ(result.out + result.err, "1\n");
  EXPECT_EQ(check(), "holds");
}

TEST_F(Cache, IsDoneWithoutWhereItCannotBeWritten) {
  scratch_.run("rm -r cache; touch cache");
  EXPECT_EQ(check(), "holds");
}

TEST_F(Cache, IsLeftAloneWhenRefused) {
  EXPECT_EQ(scratch_.run("rm -r cache; " + kCheck + " --no-cache" + kFlags + "> /dev/null; test -e cache").exit, 1);
}

}  // namespace
}  // namespace riffle::testing
