// Code is compiled as its build compiles it, and the output says where it is not.
#include <fmt/core.h>

#include "tests/support.hpp"

namespace riffle::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

class Build : public ::testing::Test {
 protected:
  Build() {
    scratch_.write("spec.cpp", R"(#include <riffle/spec.hpp>
constexpr riffle::Spec shop{riffle::handler("buy").instances(1),
                            riffle::invariant("p", riffle::cell<int>("stock"), [](int stock) { return stock >= 0; })};
)");
    scratch_.write("fast.h", "#define FAST\n");
    breaks_if("defined FAST");
  }

  void breaks_if(const std::string& condition, const std::string& file = "shop.cpp") const {
    scratch_.write(file, "int stock;\nvoid buy(void) {\n#if " + condition + "\nstock = -1;\n#endif\n}\n");
  }

  /// Each line ends with its file.
  Result check(const std::vector<std::string>& lines, const std::string& arguments = "") const {
    Json database;
    for (const std::string& line : lines)
      database.push_back({{"directory", "."}, {"file", line.substr(line.rfind(' ') + 1)}, {"command", line}});
    scratch_.write("compile_commands.json", database.dump());
    return scratch_.run("riffle check spec.cpp -p . --output - " + arguments);
  }

  static std::string verdict(const Result& result) {
    return result.exit == 2 ? result.err : verdict_of(Json::parse(result.out), "p");
  }
  static std::vector<std::string> assumed(const Result& result) { return Json::parse(result.out)["assumptions"]; }

  Scratch scratch_;
};

TEST_F(Build, AMacroCountsHoweverItIsGiven) {
  EXPECT_EQ(verdict(check({"g++ -c shop.cpp"})), "holds");
  scratch_.write("outer.rsp", "@inner.rsp");
  scratch_.write("inner.rsp", "-DFAST");
  for (const std::string flags :
       {"-Wp,-MD,x.d,-DFAST", "-Xpreprocessor -D -Xpreprocessor FAST", "-Xclang -DFAST", "--define-macro=FAST",
        "-Xclang -include -Xclang fast.h", "-include-pch fast.h.pch", "-imacros fast.h", "@outer.rsp"}) {
    const Result result = check({"clang++ " + flags + " -c shop.cpp"});
    ASSERT_EQ(verdict(result), "violated") << flags;
    EXPECT_THAT(assumed(result), IsEmpty()) << flags;
  }
}

TEST_F(Build, FlagsThatDefineMacrosAreKept) {
  for (const auto& [flag, condition] : {std::pair{"-O2", "defined __OPTIMIZE__"},
                                        {"-Ofast", "defined __FAST_MATH__"},
                                        {"-fPIC", "!defined __PIE__"},
                                        {"-fno-sized-deallocation", "!defined __cpp_sized_deallocation"}}) {
    breaks_if(condition);
    EXPECT_EQ(verdict(check({"g++ -c shop.cpp"})), "holds") << flag;
    EXPECT_EQ(verdict(check({fmt::format("g++ {} -c shop.cpp", flag)})), "violated") << flag;
  }
}

TEST_F(Build, TheLanguageIsTheBuilds) {
  breaks_if("defined __cplusplus", "shop.c");
  EXPECT_EQ(verdict(check({"gcc -fgnu89-inline -fcommon -c shop.c"})), "holds");
  EXPECT_EQ(verdict(check({"g++ -c shop.c"})), "violated");
  EXPECT_EQ(verdict(check({"gcc -x c++ -c shop.c"})), "violated");
}

TEST_F(Build, HarmlessFlagsPassInSilenceAndWriteNothing) {
  const Result result = check(
      {"ccache g++ -g3 -O2 -flto=auto -ffat-lto-objects -fno-gnu-unique -fstack-protector-strong -pipe -Wall -Werror "
       "-Wlogical-op -pedantic-errors --coverage -fdiagnostics-color=always -ffile-prefix-map=/=/elsewhere/ -DFAST "
       "--param=ssp-buffer-size=4 -save-temps -MD -MF x.d -MJ x.json -serialize-diagnostics x.dia @x.o.modmap "
       "-o x.o -c shop.cpp"});
  ASSERT_EQ(verdict(result), "violated");
  EXPECT_THAT(assumed(result), IsEmpty());
  EXPECT_THAT(result.out, Not(HasSubstr("elsewhere")));
  EXPECT_EQ(scratch_.run("ls").out, "compile_commands.json\nfast.h\nshop.cpp\nspec.cpp\n");
}

TEST_F(Build, WhatIsNotAppliedIsListed) {
  EXPECT_THAT(assumed(check({"g++ -fplan9-extensions -fsanitize=thread -specs=x -Wp,-DNDEBUG -c shop.cpp"})),
              ElementsAre(HasSubstr("-fplan9-extensions"), HasSubstr("-fsanitize=thread"), HasSubstr("-specs=x"),
                          HasSubstr("NDEBUG")));
  EXPECT_THAT(assumed(check({"g++ -DNDEBUG -c shop.cpp"}, "-- -UNDEBUG")), IsEmpty());
}

TEST_F(Build, EachChoiceIsNamed) {
  EXPECT_THAT(assumed(check({"g++ -o a.o -c shop.cpp", "g++ -g -o b.o -c shop.cpp"})), IsEmpty());
  EXPECT_THAT(assumed(check({"g++ -c shop.cpp", "g++ -DFAST=secret -c shop.cpp"})),
              ElementsAre(::testing::EndsWith("Another differs in -DFAST.")));
  scratch_.write("double.cpp", "void buy() {}");
  EXPECT_THAT(assumed(check({"g++ -c shop.cpp", "g++ -c double.cpp"})),
              ElementsAre(HasSubstr("buy() is taken from shop.cpp, not from double.cpp")));
  EXPECT_THAT(assumed(check({"g++ -c double.cpp"}, "shop.cpp")), ElementsAre(HasSubstr("compiled like double.cpp")));
}

TEST_F(Build, FlagsThatCannotBeReadAreAnErrorOnlyWhereTheyAreNeeded) {
  EXPECT_THAT(verdict(check({"g++ @gone.rsp -c shop.cpp"})), HasSubstr("gone.rsp: no such response file"));
  EXPECT_THAT(verdict(check({"clang++ -include-pch gone.pch -c shop.cpp"})), HasSubstr("gone.pch"));
  EXPECT_EQ(verdict(check({"g++ -c shop.cpp", "g++ @gone.rsp -c other.cpp"})), "holds");
}

TEST_F(Build, CMakesPrecompiledHeaderHidesNoneOfTheProjectsCode) {
  const std::string header = scratch_.write("take.h", "inline void take(int& from) { --from; }");
  scratch_.write("cmake_pch.hxx",
                 "#pragma GCC system_header\n#ifdef __cplusplus\n#include \"" + header + "\"\n#endif\n");
  scratch_.write("shop.cpp", "int stock; void buy() { take(stock); }");
  const Result result = check({"g++ -Winvalid-pch -include cmake_pch.hxx -c shop.cpp"});
  ASSERT_EQ(verdict(result), "violated");
  EXPECT_THAT(Json::parse(result.out)["inputs"].dump(), HasSubstr("take.h"));
}

TEST_F(Build, AUnityBuildIsReadAsItsSources) {
  scratch_.write("CMakeLists.txt", R"(cmake_minimum_required(VERSION 3.20)
project(shop CXX)
add_library(shop shop.cpp meter.cpp)
target_compile_definitions(shop PRIVATE FAST)
)");
  scratch_.write("meter.cpp", R"(#include <pthread.h>
class Meter { public: void tick() { pthread_mutex_lock(&mutex_); ++ticks_; pthread_mutex_unlock(&mutex_); }
  int peek() { return ticks_; }
 private: pthread_mutex_t mutex_ = PTHREAD_MUTEX_INITIALIZER; int ticks_ = 0; };)");
  ASSERT_EQ(scratch_.run("cmake -B out -G Ninja -DCMAKE_UNITY_BUILD=ON -DCMAKE_EXPORT_COMPILE_COMMANDS=ON").exit, 0);
  EXPECT_THAT(scratch_.run("riffle scan -p out").out,
              ::testing::ContainsRegex("likely +data-race-free +Meter +meter.cpp"));
  for (const std::string named : {"", "shop.cpp"}) {
    const Result result = scratch_.run("riffle check spec.cpp -p out --output - " + named);
    ASSERT_EQ(verdict(result), "violated");
    EXPECT_THAT(assumed(result), IsEmpty());
  }
}

TEST_F(Build, ClangsErrorsStandUnlessTheBuildWouldAcceptTheCode) {
  scratch_.write("shop.cpp", "int stock; long wide = -1; void buy() { stock = int{wide}; }");
  EXPECT_THAT(scratch_.run("riffle check spec.cpp shop.cpp").err, HasSubstr("cannot be narrowed"));
  EXPECT_THAT(verdict(check({"clang++ -w -c shop.cpp"}, "shop.cpp")), HasSubstr("cannot be narrowed"));
  for (const std::string compiler : {"g++", "clang++ -Wno-narrowing", "clang++ -fpermissive"})
    EXPECT_EQ(verdict(check({compiler + " -c shop.cpp"})), "violated") << compiler;
  scratch_.write("shop.cpp", "int stock; void buy() { return 1; }");
  EXPECT_THAT(verdict(check({"g++ -c shop.cpp"}, "shop.cpp")), HasSubstr("should not return a value"));
}

TEST_F(Build, AnOpenMpRegionIsAGap) {
  scratch_.write("shop.cpp", "int stock = 1; void buy() {\n#pragma omp parallel\n--stock;\n}");
  EXPECT_EQ(verdict(check({"g++ -c shop.cpp"})), "holds");
  for (const std::string flag : {"-fopenmp", "-fopenmp=libgomp"})
    EXPECT_EQ(verdict(check({"g++ " + flag + " -c shop.cpp"})), "inconclusive:unsupported") << flag;
}

TEST_F(Build, VerifyNoticesWhateverWouldChangeTheCheck) {
  scratch_.write("shop.cpp", "#include <config.h>\nint stock; void buy() { stock = START; }");
  scratch_.write("late/config.h", "#define START 1\n");
  scratch_.write("other.cpp", "");
  scratch_.write("build.rsp", "-Iearly -Ilate");
  scratch_.write("given.rsp", "-DX");
  scratch_.run("mkdir early");
  scratch_.write("v.json", check({"g++ @build.rsp -c shop.cpp", "g++ -c other.cpp"}, "-- @given.rsp").out);
  EXPECT_EQ(scratch_.run("touch early/unrelated.h; riffle verify v.json").exit, 0);
  const std::string said =
      scratch_.run("echo | tee -a *.rsp other.cpp compile_commands.json early/config.h; riffle verify v.json").out;
  for (const char* file : {"build.rsp", "given.rsp", "other.cpp", "compile_commands.json", "early/config.h"})
    EXPECT_THAT(said, HasSubstr(file));
}

}  // namespace
}  // namespace riffle::testing
