#include "tests/snippet.hpp"

namespace riffle::testing {
namespace {

using ::testing::HasSubstr;

constexpr const char* kNeverNegative = R"(invariant("p", cell<int>("stock"), [](int stock) { return stock >= 0; }))";

Json hint(const std::string& code, const std::string& items, const std::string& card) {
  return find_card(artifact_of(model_of(code, items)), card)->value("hint", Json());
}

std::set<std::pair<int, int>> lines(const Json& found) {
  std::set<std::pair<int, int>> all;
  for (const Json& stretch : found.at("stretches")) all.emplace(stretch["from"]["line"], stretch["to"]["line"]);
  return all;
}

TEST(Hints, NameEveryStretchThatMustBeAtomic) {
  const Json found = hint(R"(static int stock = 1;
void buy() { if (__atomic_load_n(&stock, 5) > 0)
  __sync_fetch_and_sub(&stock, 1); }
void gift() { if (__atomic_load_n(&stock, 5) > 0)
  __sync_fetch_and_sub(&stock, 1); })",
                          std::string(R"(handler("buy"), handler("gift"), )") + kNeverNegative, "stale-read:p");
  EXPECT_EQ(found["checked"], true);
  EXPECT_EQ(lines(found), (std::set<std::pair<int, int>>{{2, 3}, {4, 5}}));
  EXPECT_THAT(found["message"].get<std::string>(), HasSubstr("one compare-exchange"));
}

TEST(Hints, AreNotCheckedWhereAWaitLiesInTheStretch) {
  const Json found =
      hint(R"(#include <pthread.h>
static int stock = 1; static void* idle(void*) { return nullptr; }
void buy() { if (__atomic_load_n(&stock, 5) <= 0) return;
  pthread_t helper; pthread_create(&helper, nullptr, idle, nullptr); pthread_join(helper, nullptr);
  __atomic_store_n(&stock, 0, 5); })",
           R"(handler("buy"), step("p", cell<int>("stock"), [](int from, int) { return from > 0; }))", "p");
  EXPECT_TRUE(found.is_null() || found["checked"] == false) << found;
}

TEST(Hints, AskForOneMutexAndGiveItsOrder) {
  const Json found = hint(
      R"(#include <pthread.h>
static int alice = 1, bob = 1; static pthread_mutex_t log_lock = PTHREAD_MUTEX_INITIALIZER;
void a() { if (!__atomic_load_n(&bob, 5)) return; pthread_mutex_lock(&log_lock); pthread_mutex_unlock(&log_lock); __atomic_store_n(&alice, 0, 5); }
void b() { if (__atomic_load_n(&alice, 5)) __atomic_store_n(&bob, 0, 5); })",
      R"(once("a"), once("b"), invariant("p", cells(cell<int>("alice"), cell<int>("bob")), [](int a, int b) { return a || b; }))",
      "stale-read:p");
  EXPECT_EQ(found["checked"], true);
  EXPECT_THAT(found["message"].get<std::string>(),
              HasSubstr("All writers of alice and bob must take one and the same mutex: log_lock, or"));
}

TEST(Hints, MendALostUpdate) {
  const Json found =
      hint("static int n; void h() {\nint seen = __atomic_load_n(&n, 5);\n__atomic_store_n(&n, seen + 1, 5); }",
           R"(handler("h"), cell<int>("n"))", "race-free:n");
  EXPECT_EQ(found["checked"], true);
  EXPECT_EQ(lines(found), (std::set<std::pair<int, int>>{{2, 3}}));
}

TEST(Hints, MendCrossedLocks) {
  const Json found = hint(R"(#include <mutex>
static std::mutex a, b;
void one() { std::lock_guard first(a);
  std::lock_guard second(b); }
void other() { std::lock_guard first(b);
  std::lock_guard second(a); })",
                          R"(handler("one"), handler("other"))", "deadlock-free");
  EXPECT_EQ(found["checked"], true);
  EXPECT_EQ(lines(found), (std::set<std::pair<int, int>>{{3, 4}, {5, 6}}));
}

TEST(Hints, SayToTestAgainAfterASuspension) {
  const Json found = hint(R"(#include <coroutine>
struct Task { struct promise_type { Task get_return_object(); std::suspend_always initial_suspend(); std::suspend_always final_suspend() noexcept;
  void return_void(); void unhandled_exception(); }; bool await_ready(); void await_suspend(std::coroutine_handle<>); void await_resume(); void* handle; };
Task pay(); static int stock = 1;
Task buy() { if (stock <= 0) co_return;
  co_await pay();
  --stock; })",
                          std::string(R"(handler("buy").on("loop"), )") + kNeverNegative, "stale-read:p");
  EXPECT_EQ(found["checked"], true);
  EXPECT_THAT(found["message"].get<std::string>(),
              ::testing::ContainsRegex("Test stock again after the co_await at .*code.cpp:6"));
}

/// The hints of `memory-safe` and `data-race-free`.
std::pair<Json, Json> memory_hints(const std::string& code, const std::string& items) {
  const Scratch scratch;
  scratch.write("a.cpp", code);
  scratch.write("spec.cpp", "#include <riffle/spec.hpp>\nusing namespace riffle;\nconstexpr Spec s{" + items + "};");
  const Json artifact = Json::parse(scratch.run("riffle check spec.cpp a.cpp --output -").out);
  EXPECT_EQ(schema_faults(artifact), "");
  return {find_card(artifact, "memory-safe")->value("hint", Json()),
          find_card(artifact, "data-race-free")->value("hint", Json())};
}

void expect_hint(const Json& found, bool checked, const std::string& pattern) {
  ASSERT_TRUE(found.is_object()) << pattern;
  EXPECT_EQ(found["checked"], checked) << found;
  EXPECT_THAT(found["message"].get<std::string>(), ::testing::ContainsRegex(pattern));
}

constexpr const char* kSlot = R"(#include <pthread.h>
static pthread_mutex_t mu = PTHREAD_MUTEX_INITIALIZER; static int* slot = new int; void show(int);
void use() { pthread_mutex_lock(&mu); int* seen = slot;
  pthread_mutex_unlock(&mu);
  if (seen) show(*seen);
  if (seen) show(*seen + 1); }
void drop() { pthread_mutex_lock(&mu); int* old = slot; slot = nullptr; pthread_mutex_unlock(&mu); delete old; }
void drop_first() { delete slot; pthread_mutex_lock(&mu); slot = nullptr; pthread_mutex_unlock(&mu); })";

TEST(MemoryHints, HoldTheLockUntilTheLastUse) {
  const auto [memory, race] = memory_hints(kSlot, R"(handler("use"), handler("drop"))");
  expect_hint(memory, true, "Hold mu, which is released at a.cpp:4:3, until after the use at .*a.cpp:6");
  EXPECT_EQ(race, memory);
}

TEST(MemoryHints, AreNotGivenWhereNoLockWouldHelp) {
  EXPECT_EQ(memory_hints(kSlot, R"(handler("use"), handler("drop_first").instances(1))").first, Json());
}

TEST(MemoryHints, CopyTheOwnerOnlyWhereThatIsEnough) {
  const char* code = R"(#include <memory>
#include <mutex>
static std::mutex mu; static auto rate = std::make_shared<int>(); static int* fee = new int; void show(int);
void quote() { mu.lock(); const int* seen = rate.get(); mu.unlock();
  show(*seen); }
void bill() { mu.lock(); const int *seen = rate.get(), *extra = fee; mu.unlock();
  show(*seen + *extra); }
void reload() { std::lock_guard lock(mu); rate = std::make_shared<int>();
  delete fee; fee = new int; })";
  expect_hint(memory_hints(code, R"(handler("quote"), handler("reload"))").first, true, "Or copy the shared_ptr");
  expect_hint(memory_hints(code, R"(handler("bill"), handler("reload"))").first, true, "^Hold mu[^O]*$");
}

TEST(MemoryHints, MakeACheckAndItsUseOneSection) {
  const char* code = "static int n, *p = &n;\nvoid use() { if (p)\n*p = 1; }\nvoid drop() { p = nullptr; }";
  const auto [memory, race] = memory_hints(code, R"(handler("use").instances(1), handler("drop"))");
  expect_hint(memory, true, "the read at a.cpp:2.* and the use at a.cpp:3.* one critical section");
  expect_hint(race, true, "Take one and the same mutex at a.cpp:2.*, a.cpp:3.* and a.cpp:4");
}

TEST(MemoryHints, NameTheLockOfTheOtherAccesses) {
  const char* code = R"(#include <pthread.h>
static pthread_mutex_t mu = PTHREAD_MUTEX_INITIALIZER; static pthread_rwlock_t rw = PTHREAD_RWLOCK_INITIALIZER;
static int hits, cache;
void count() { pthread_mutex_lock(&mu); ++hits; pthread_mutex_unlock(&mu); }
int peek() { return hits; }
void fill() { pthread_rwlock_rdlock(&rw); cache = 1; pthread_rwlock_unlock(&rw); })";
  const Json race = memory_hints(code, R"(handler("count"), handler("peek"), handler("fill"))").second;
  expect_hint(race, true, "Take mu at a.cpp:5:[0-9]+, as other accesses to hits do. Hold rw exclusively at a.cpp:6");
}

TEST(MemoryHints, AreNotCheckedWhereTheLockIsAnotherObjects) {
  const char* code = R"(#include <mutex>
static int total;
struct Till { std::mutex mu; void add() { std::lock_guard lock(mu); ++total; } };
int peek() { return total; })";
  const Json race = memory_hints(code, R"(handler("Till::add"), handler("peek"), objects("Till", 2))").second;
  expect_hint(race, false, "Take Till::mu at a.cpp:4");
}

constexpr const char* kTasks = R"(#include <pthread.h>
static void* once(void* n) { *static_cast<int*>(n) = 1; return nullptr; }
static void* ever(void* n) { for (;;) *static_cast<int*>(n) = 1; }
static void run(void* (*task)(void*)) { int n; pthread_t thread;
  pthread_create(&thread, nullptr, task, &n); pthread_detach(thread);
}
void brief() { run(once); } void endless() { run(ever); })";

TEST(MemoryHints, JoinBeforeTheDeath) {
  expect_hint(memory_hints(kTasks, R"(handler("brief"))").first, true,
              "the task that starts at a.cpp:5:3 before n dies at a.cpp:6");
}

TEST(MemoryHints, DoNotCheckAJoinThatNeverReturns) {
  expect_hint(memory_hints(kTasks, R"(handler("endless"))").first, false, "Wait for the end of the task");
}

}  // namespace
}  // namespace riffle::testing
