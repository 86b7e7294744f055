// riffle as it is installed, away from the checkout.
#include "tests/support.hpp"

namespace riffle::testing {
namespace {

using ::testing::HasSubstr;

TEST(Package, AProjectChecksEachTargetWithItsOwnFlags) {
  const Scratch scratch;
  scratch.write("my app/CMakeLists.txt", R"(cmake_minimum_required(VERSION 3.20)
project(shop CXX)
enable_testing()
find_package(riffle 0.2 REQUIRED)
foreach(amount 1 2)
  add_library(shop${amount} shop.cpp)
  target_include_directories(shop${amount} PRIVATE include)
  target_compile_definitions(shop${amount} PRIVATE AMOUNT=${amount} "LABEL=\"{a b}\"")
  riffle_add_check(takes-${amount} TARGET shop${amount} SPEC spec.cpp OPTIONS --timeout 60)
endforeach()
add_library(meter meter.cpp)
target_compile_definitions(meter PRIVATE LOCK=pthread_mutex_lock)
riffle_add_scan(scans TARGET meter)
riffle_add_scan(knows TARGET meter BASELINE ${CMAKE_BINARY_DIR}/riffle/scans/scan.json OPTIONS --only Meter)
set_tests_properties(knows PROPERTIES DEPENDS scans)
)");
  scratch.write("my app/include/start.h", "constexpr int kStart = 2;");
  scratch.write("my app/shop.cpp",
                "#include <start.h>\nstatic int stock = kStart; void buy() { __sync_fetch_and_sub(&stock, AMOUNT); }");
  scratch.write("my app/meter.cpp", R"(#include <pthread.h>
class Meter { public: void tick() { LOCK(&mutex_); ++ticks_; pthread_mutex_unlock(&mutex_); } int peek() { return ticks_; }
 private: pthread_mutex_t mutex_ = PTHREAD_MUTEX_INITIALIZER; int ticks_ = 0; };)");
  scratch.write("my app/spec.cpp", R"(#include <riffle/spec.hpp>
constexpr riffle::Spec shop{riffle::handler("buy"), riffle::invariant("p", riffle::cell<int>("stock"), [](int n) { return n >= 0; })};
)");
  const Result result = scratch.run(
      "cmake --install " + shell_word(RIFFLE_BINARY_DIR) +
      " --prefix first && mv first moved && "
      "cmake -S 'my app' -B out -G Ninja -DCMAKE_PREFIX_PATH=$PWD/moved && ctest --test-dir out --output-on-failure");
  EXPECT_THAT(result.out, ::testing::ContainsRegex("takes-1 \\.+ +Passed.*takes-2 \\.+\\*\\*\\*Failed.*p is violated"))
      << result.err;
  EXPECT_THAT(result.out,
              ::testing::ContainsRegex("scans \\.+\\*\\*\\*Failed.*likely +data-race-free +Meter.*knows \\.+ +Passed"));
}

TEST(Package, AnAliasInAUnityBuildIsCheckedInTheConfigurationThatCTestNames) {
  const Scratch scratch;
  scratch.write("app/CMakeLists.txt", R"(cmake_minimum_required(VERSION 3.20)
project(shop CXX)
enable_testing()
find_package(riffle REQUIRED)
add_library(shop shop.cpp price.cpp)
add_library(my::shop ALIAS shop)
target_compile_definitions(shop PRIVATE AMOUNT=$<IF:$<CONFIG:Release>,2,1>)
riffle_add_check(takes TARGET my::shop SPEC spec.cpp)
)");
  scratch.write("app/price.cpp", "int amount() { return AMOUNT; }");
  scratch.write("app/shop.cpp", "int amount(); int stock = 2; void buy() { __sync_fetch_and_sub(&stock, amount()); }");
  scratch.write("app/spec.cpp", R"(#include <riffle/spec.hpp>
constexpr riffle::Spec shop{riffle::handler("buy"), riffle::invariant("p", riffle::cell<int>("stock"), [](int n) { return n >= 0; })};
)");
  const Result configured = scratch.run("cmake --install " + shell_word(RIFFLE_BINARY_DIR) +
                                        " --prefix prefix && cmake -S app -B out -G 'Ninja Multi-Config' "
                                        "-DCMAKE_UNITY_BUILD=ON -DCMAKE_PREFIX_PATH=$PWD/prefix");
  ASSERT_EQ(configured.exit, 0) << configured.err;
  EXPECT_THAT(scratch.run("ctest --test-dir out --verbose -C Debug").out, HasSubstr("shop: clean"));
  EXPECT_THAT(scratch.run("ctest --test-dir out --verbose -C Release").out, HasSubstr("p is violated"));
}

TEST(Package, TheDebHoldsAWorkingProgramAndItsManual) {
  const Scratch scratch;
  fs::copy(source_root() / "fixtures/coupons", scratch.path());
  ASSERT_EQ(scratch
                .run("cpack --config " + shell_word(RIFFLE_BINARY_DIR) +
                     "/CPackConfig.cmake -B . && dpkg-deb -x riffle_*.deb root")
                .exit,
            0);
  EXPECT_THAT(scratch.run("dpkg-deb -f riffle_*.deb Depends").out,
              ::testing::AllOf(HasSubstr("libclang-common-19-dev"), HasSubstr("libfmt")));
  EXPECT_THAT(scratch.run("root/usr/bin/riffle check spec.cpp racy.cpp").out,
              HasSubstr("stale-read:never-overused is violated"));
  EXPECT_TRUE(fs::exists(scratch.path() / "root/usr/include/riffle/spec.hpp"));
  const Result manual = scratch.run("groff -man -ww -Tascii -P-cbu root/usr/share/man/man1/riffle.1");
  EXPECT_THAT(manual.out, HasSubstr("--require-holds A,B"));
  EXPECT_EQ(manual.err, "");
  EXPECT_EQ(scratch
                .run(". root/usr/share/bash-completion/completions/riffle; COMP_WORDS=(riffle suite --sh); "
                     "COMP_CWORD=2; _riffle; echo ${COMPREPLY[*]}")
                .out,
            "--shard\n");
}

}  // namespace
}  // namespace riffle::testing
