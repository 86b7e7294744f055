// `riffle replay --run`, which compiles the real handlers and leads them through a trace.
#include "tests/support.hpp"

namespace riffle::testing {
namespace {

using ::testing::HasSubstr;

/// Messages are wrapped.
Result replay(const Scratch& scratch, const std::string& arguments) {
  return scratch.run("set -o pipefail; riffle replay v.json --run " + arguments + " | tr -s ' \\n' ' '");
}

class Confirmed : public ::testing::TestWithParam<std::string> {};

TEST_P(Confirmed, Natively) {
  const Scratch scratch;
  fs::copy(source_root() / "fixtures" / GetParam(), scratch.path());
  ASSERT_EQ(scratch.run("riffle check spec.cpp racy.c* --output v.json").exit, 1);
  const Result result = replay(scratch, "");
  EXPECT_EQ(result.exit, 0) << result.out << result.err;
  EXPECT_THAT(result.out, HasSubstr("is confirmed"));
}

INSTANTIATE_TEST_SUITE_P(Fixtures, Confirmed,
                         ::testing::Values("acceptance/objects/queue-size", "acceptance/threads/lock-order",
                                           "acceptance/threads/pthreads-c", "acceptance/threads/lost-wakeup",
                                           "cookbook/wallet", "cookbook/bucket"),
                         [](const auto& info) { return test_name(info.param); });

class NativeReplay : public ::testing::Test {
 protected:
  /// Two instances of `handle` must not take the global `count` to 2.
  void check(const std::string& code, const std::string& handler = "handle") {
    scratch_.write("a.cpp", code);
    scratch_.write("spec.cpp", "#include <riffle/spec.hpp>\nconstexpr riffle::Spec s{riffle::handler(\"" + handler +
                                   R"("), riffle::invariant("p", riffle::cell<int>("count"),
                                                            [](int count) { return count < 2; })};)");
    ASSERT_EQ(scratch_.run("riffle check spec.cpp a.cpp --output v.json").exit, 1);
  }

  Scratch scratch_;
};

TEST_F(NativeReplay, ReportsTheFirstValueThatDiffers) {
  check("static int count; void handle() { count += 1; }");
  scratch_.write("a.cpp", "static int count; void handle() { count += 5; }");
  const Result result = replay(scratch_, "p");
  EXPECT_EQ(result.exit, 1);
  EXPECT_THAT(result.out, HasSubstr("natively, count is 5 after the step, and not 1"));
}

TEST_F(NativeReplay, SetsTheClocksOfC) {
  check(R"(#include <sys/time.h>
#include <time.h>
static int count;
void handle() {
  timeval now;
  gettimeofday(&now, nullptr);
  if (now.tv_sec == 77 && now.tv_usec > 5)
    if (time(nullptr) % 100 == 77) count += 1;
})");
  const Result result = replay(scratch_, "p");
  EXPECT_EQ(result.exit, 0) << result.out;
}

TEST_F(NativeReplay, NamesAMissingSymbolAndTakesLinkFlags) {
  check("static int count; void audit(); void handle() { audit(); count += 1; }");
  const Result missing = replay(scratch_, "p");
  EXPECT_EQ(missing.exit, 2);
  EXPECT_THAT(missing.out, HasSubstr("the symbol audit() is missing"));
  ASSERT_EQ(scratch_.run("echo 'void audit() {}' | clang++-19 -xc++ - -c -o audit.o").exit, 0);
  EXPECT_EQ(replay(scratch_, "p -- audit.o").exit, 0);
}

TEST_F(NativeReplay, SaysThatItCannotConstructTheObject) {
  check("static int count; struct Db; struct Shop { Shop(Db) = delete; int step; void handle() { count += 1; } };",
        "Shop::handle");
  const Result result = replay(scratch_, "p");
  EXPECT_EQ(result.exit, 2);
  EXPECT_THAT(result.out, HasSubstr("Write a driver in the spec file"));
}

TEST_F(NativeReplay, SharesTheObjectBehindAContext) {
  check("struct Job { int count = 0; }; void handle(void* context) { static_cast<Job*>(context)->count += 1; }");
  EXPECT_EQ(replay(scratch_, "p").exit, 0);
}

TEST_F(NativeReplay, BlamesItsOwnMadeUpArgumentsBeforeTheModel) {
  check("struct Pool { int size, count = 0; Pool(int n) : size(n > 1) {} void handle() { if (size) count += 1; } };");
  const Result result = replay(scratch_, "p");
  EXPECT_EQ(result.exit, 2);
  EXPECT_THAT(result.out, HasSubstr("riffle made up n for a constructor"));
}

TEST_F(NativeReplay, RunsSideEffectsOnlyWhenAsked) {
  check(R"(#include <stdio.h>
static int count; void handle() { fclose(fopen("ran", "w")); count += 1; })");
  EXPECT_EQ(scratch_.run("riffle replay v.json p").exit, 0);
  EXPECT_FALSE(fs::exists(scratch_.path() / "ran"));
  EXPECT_EQ(replay(scratch_, "p").exit, 0);
  EXPECT_TRUE(fs::exists(scratch_.path() / "ran"));
}

TEST_F(NativeReplay, OutlivesACrashOfTheCode) {
  check("#include <signal.h>\nstatic int count; void handle() { raise(SIGUSR1); count += 1; }");
  const Result result = replay(scratch_, "p");
  EXPECT_EQ(result.exit, 2);
  EXPECT_THAT(result.out, HasSubstr("crashes"));
}

class SanitizedReplay : public ::testing::Test {
 protected:
  void check(const std::string& file, const std::string& code, const std::string& handlers) {
    scratch_.write(file, code);
    scratch_.write("spec.cpp", "#include <riffle/spec.hpp>\nconstexpr riffle::Spec s{" + handlers + "};");
    ASSERT_EQ(scratch_.run("riffle check spec.cpp " + file + " --output v.json").exit, 1);
  }
  void expect(const std::string& card, int exit, const std::string& words) {
    const Result result = replay(scratch_, card);
    EXPECT_EQ(result.exit, exit) << result.out << result.err;
    EXPECT_THAT(result.out, HasSubstr(words));
  }

  Scratch scratch_;
};

TEST_F(SanitizedReplay, ConfirmsAUseAfterFreeAndNotItsFix) {
  const auto code = [](const std::string& drop) {
    return R"(static int* slot = new int;
void use() { if (int* seen = __atomic_load_n(&slot, __ATOMIC_SEQ_CST))
  *seen = 1; }
void drop() { int* old = __atomic_exchange_n(&slot, nullptr, __ATOMIC_SEQ_CST); )" +
           drop + " }";
  };
  check("a.cpp", code("delete old;"), R"(riffle::handler("use").instances(1), riffle::handler("drop").instances(1))");
  EXPECT_EQ(scratch_.run("riffle replay v.json memory-safe").exit, 0);
  expect("memory-safe", 0, R"(AddressSanitizer reports "heap-use-after-free" at a.cpp:3)");
  scratch_.write("a.cpp", code("slot = old;"));
  expect("memory-safe", 1, "has a mismatch");
}

// The fix keeps each access in its place, so only the lock tells the two apart.
TEST_F(SanitizedReplay, ConfirmsARaceAndNotItsFix) {
  const auto code = [](const std::string& lock, const std::string& unlock) {
    return "#include <pthread.h>\nstatic pthread_mutex_t m; int hits;\nvoid hit(void) {" + lock + "\n++hits;\n" +
           unlock + "}";
  };
  check("a.c", code("", ""), R"(riffle::handler("hit"))");
  expect("data-race-free", 0, R"(ThreadSanitizer reports "data race" at a.c:4:1 and a.c:4:1)");
  scratch_.write("a.c", code("pthread_mutex_lock(&m);", "pthread_mutex_unlock(&m);"));
  expect("data-race-free", 1, "ThreadSanitizer reports nothing");
}

TEST_F(SanitizedReplay, FollowsAConstructorsThreadAndADestructor) {
  check("a.cpp", R"(#include <pthread.h>
struct Poller {
  Poller() { pthread_create(&thread, nullptr, [](void* own) { return static_cast<Poller*>(own)->poll(); }, this); }
  ~Poller() { pthread_detach(thread); }
  void* poll() { ++polls; return nullptr; }
  pthread_t thread;
  int polls = 0;
};)",
        R"(riffle::handler("Poller::~Poller"))");
  EXPECT_EQ(scratch_.run("riffle replay v.json memory-safe").exit, 0);
  expect("memory-safe", 0, R"("heap-use-after-free" at a.cpp:5)");
}

TEST_F(SanitizedReplay, DoesNotConfirmWhatTheSanitizerCannotSee) {
  check("a.c", R"(#include <pthread.h>
static pthread_mutex_t m = PTHREAD_MUTEX_INITIALIZER;
void use(void) { pthread_mutex_lock(&m); pthread_mutex_unlock(&m); }
void drop(void) { pthread_mutex_destroy(&m); })",
        R"(riffle::handler("drop").instances(1), riffle::handler("use").instances(1).after("drop"))");
  expect("memory-safe", 2, "is not confirmed: the code follows the trace's schedule");
}

}  // namespace
}  // namespace riffle::testing
