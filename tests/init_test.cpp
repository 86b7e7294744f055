#include "tests/support.hpp"

namespace riffle::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

struct Started {
  std::string spec;
  Json artifact;
};

Started start(const std::string& code, const std::string& header = "") {
  const Scratch scratch;
  scratch.write("src/shop.cpp", code);
  scratch.write("src/shop.hpp", header);
  const Result result =
      scratch.run("riffle init src/shop.cpp > spec.cpp && riffle check spec.cpp src/shop.cpp --output -");
  EXPECT_EQ(result.err, "");
  return {read_file(scratch.path() / "spec.cpp"), Json::parse(result.out)};
}

TEST(Init, FindsATransitionPredicateAndItsRace) {
  const auto [spec, artifact] = start(R"(#include <atomic>
#include "shop.hpp"
static std::atomic<Order> order{Order::New}; static int log_level;
static void go(Order to) { if (can_move(order, to)) order = to; }
void ship() { go(Order::Shipped); } void cancel() { go(Order::Cancelled); } void be_quiet() { log_level = 1; })",
                                      "enum class Order { New, Shipped, Cancelled };\ninline bool can_move(Order from, "
                                      "Order) { return from == Order::New; }");
  EXPECT_LT(spec.find("(\"order\")"), spec.find("(\"log_level\")"));
  EXPECT_THAT(spec, Not(HasSubstr("handler(\"go\")")));
  EXPECT_EQ(verdict_of(artifact, "only-legal-steps"), "stale");
  EXPECT_EQ(verdict_of(artifact, "race-free:order"), "violated");
}

TEST(Init, GivesVerdictsOnAClassWithOverloadsAndAmounts) {
  const auto [spec, artifact] = start(R"(#include <mutex>
class Till { public:
  void add(int amount) { std::lock_guard a(cash_); std::lock_guard b(book_); total_ += amount; }
  void add(const char*) { std::lock_guard b(book_); std::lock_guard a(cash_); ++total_; }
 private: std::mutex cash_, book_; int total_ = 0; };)");
  EXPECT_EQ(verdict_of(artifact, "deadlock-free"), "violated") << spec;
  EXPECT_EQ(verdict_of(artifact, "race-free:Till::total_"), "holds");
}

TEST(Init, LetsAPoolsOwnThreadIdle) {
  const auto [spec, artifact] = start(R"(#include <condition_variable>
#include <thread>
class Pool { public: Pool() : thread_([this] { work(); }) {}
  void submit() { std::lock_guard held(mutex_); busy_ = true; wanted_.notify_one(); }
 private: void work() { for (;;) { std::unique_lock held(mutex_); while (!busy_) wanted_.wait(held); busy_ = false; } }
  std::mutex mutex_; std::condition_variable wanted_; bool busy_ = false; std::thread thread_; };)");
  EXPECT_THAT(spec, HasSubstr("\n    riffle::handler(\"Pool::work\")"));
  EXPECT_EQ(verdict_of(artifact, "deadlock-free"), "holds") << spec;
  EXPECT_EQ(verdict_of(artifact, "race-free:Pool::busy_"), "holds");
}

TEST(Init, LeavesAConstructorsLambdaToSetUp) {
  const auto [spec, artifact] = start(R"(#include <thread>
class Meter { public: Meter() : thread_([this] { ticks_ = 1; }) {}
  void reset() { ticks_ = 0; }
 private: int ticks_ = 0; std::thread thread_; };)");
  EXPECT_THAT(spec, Not(HasSubstr("set-up")));
  EXPECT_THAT(find_card(artifact, "data-race-free")->dump(), HasSubstr("Meter::ticks_")) << spec;
}

TEST(Init, NamesTheFieldsOfATypedefAndLikeNamedStatics) {
  const auto [spec, artifact] = start(R"(typedef struct { int refs; } conn_t;
void retain(conn_t* conn) { ++conn->refs; }
int next_id() { static int last; return ++last; } int next_token() { static int last; return ++last; })");
  for (const char* cell : {"conn_t::refs", "next_id::last", "next_token::last"})
    EXPECT_EQ(verdict_of(artifact, std::string("race-free:") + cell), "violated") << spec;
}

TEST(Init, PrefersTheSourcesOwnClassAndStartsItFirst) {
  const auto [spec, artifact] = start(R"(#include "shop.hpp"
void Queue::start() { open_ = true; }
void Queue::push() { Held held(lock_); if (open_) jobs_.push(log_level()); }
int Queue::size() { if (jobs_.empty()) return 0; Held held(lock_); return jobs_.size(); }
void Queue::stop() { Held held(lock_); open_ = false; })",
                                      R"(#include <mutex>
#include <queue>
inline int& log_level() { static int level; return level; } inline void quiet() { log_level() = 1; }
struct Lock { std::mutex inner; };
struct Held { Lock& lock; Held(Lock& l) : lock(l) { l.inner.lock(); } ~Held() { lock.inner.unlock(); } };
class Queue { public: ~Queue() { stop(); } void start(); void push(); int size(); void stop();
  Queue& operator=(Queue&& other) { open_ = other.open_; return *this; }
 private: Lock lock_; bool open_ = false; std::queue<int> jobs_; };)");
  EXPECT_THAT(spec, HasSubstr(R"(handler("Queue::stop").after("Queue::start"))"));
  EXPECT_THAT(spec, Not(HasSubstr("quiet")));
  EXPECT_EQ(verdict_of(artifact, "race-free:Queue::jobs_"), "violated") << spec;
}

TEST(Init, GivesATransferTwoAccounts) {
  const auto [spec, artifact] = start(R"(#include <mutex>
struct Account { std::mutex lock; int balance = 1; void pay(Account& to); };
void Account::pay(Account& to) { if (&to == this) return; std::lock_guard a(lock), b(to.lock); --balance; ++to.balance; })");
  EXPECT_EQ(verdict_of(artifact, "deadlock-free"), "violated") << spec;
}

TEST(Init, MakesEachRouteAHandler) {
  const auto [spec, artifact] = start(R"(#include <functional>
struct Server { void Post(const char*, std::function<void()>); };
static int hits;
void install(Server& server) { server.Post("/hit", [] { ++hits; }); server.Post("/ping", [] {}); })");
  EXPECT_THAT(spec, HasSubstr(R"x(riffle::handler("install", "Post(\"/hit\""))x"));
  EXPECT_THAT(spec, Not(HasSubstr("/ping")));
  EXPECT_EQ(verdict_of(artifact, "race-free:hits"), "violated");
}

TEST(Init, NarrowsToTheWritersWhereTheCallersCannotBeFollowed) {
  const auto [spec, artifact] = start(R"(#include <atomic>
class Link { public: void poll() { read_more(); close(); } void close() { if (open_) open_ = false; }
 private: void read_more(); std::atomic<bool> open_{true}; };)");
  EXPECT_THAT(spec, HasSubstr("// riffle::handler(\"Link::poll\")"));
  EXPECT_EQ(verdict_of(artifact, "race-free:Link::open_"), "violated");
}

TEST(Init, SaysWhyItHasNothingToOffer) {
  const Scratch scratch;
  EXPECT_THAT(scratch.run("echo 'int twice(int n) { return 2 * n; }' > a.cpp; riffle init a.cpp").err,
              HasSubstr("no function that takes a lock or writes"));
  EXPECT_THAT(scratch.run("echo 'int x = ;' > a.cpp; riffle init a.cpp").err, HasSubstr("a.cpp:1:9"));
}

}  // namespace
}  // namespace riffle::testing
