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

}  // namespace
}  // namespace riffle::testing
