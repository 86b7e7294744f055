// What a scan makes of code as real projects have it.
#include <fmt/core.h>

#include "tests/scanned_project.hpp"

namespace riffle::testing {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

class ScanRules : public ScannedProject {
 protected:
  Json scan_of(const std::string& code, const std::string& arguments = "src/it.cpp") const {
    scratch_.write("src/it.cpp", "#include <assert.h>\n#include \"lock.hpp\"\n" + code);
    return scan(arguments);
  }

  static std::vector<std::string> findings(const Json& artifact) {
    return rows_of(artifact["findings"], {"confidence", "card"});
  }
  static std::vector<std::string> standings(const Json& artifact) {
    return rows_of(artifact["subjects"], {"name", "standing"});
  }
  static std::vector<std::string> assumptions(const Json& artifact) { return artifact["subjects"][0]["assumptions"]; }
};

TEST_F(ScanRules, AnInsertThatFindsItsKeyCountsAsAWrite) {
  constexpr const char* kSeats = R"(#include <set>
class Seats {{ public:
  bool book(int seat) {{ if (!is_free(seat)) return false;
    Held held(mutex_); const bool added = taken_.insert(seat).second; return {}; }}
 private: bool is_free(int seat) {{ Held held(mutex_); return taken_.count(seat) == 0; }}
  MUTEX; std::set<int> taken_; }};)";
  EXPECT_THAT(findings(scan_of(fmt::format(kSeats, "true"))), ElementsAre("likely serializable"));
  EXPECT_THAT(standings(scan_of(fmt::format(kSeats, "added"))), ElementsAre("Seats proved"));
}

TEST_F(ScanRules, ARingForOneProducerIsFaultyOnlyByItsOrders) {
  constexpr const char* kRing = R"(#include <atomic>
class SpscCell {{ public:
  bool push(int value) {{ if (full_.load(std::memory_order_acquire)) return false;
    value_ = value; full_.store(true, std::memory_order_{}); return true; }}
  int pop() {{ if (!full_.load(std::memory_order_acquire)) return 0;
    const int value = value_; full_.store(false, std::memory_order_release); return value; }}
 private: std::atomic<bool> full_{{false}}; int value_ = 0; }};)";
  EXPECT_THAT(findings(scan_of(fmt::format(kRing, "release"))), ::testing::Each(::testing::StartsWith("possible")));
  const Json relaxed = scan_of(fmt::format(kRing, "relaxed"));
  EXPECT_THAT(findings(relaxed), Contains("likely data-race-free"));
  EXPECT_THAT(relaxed["findings"][0].dump(), HasSubstr("Use memory_order_release"));
}

TEST_F(ScanRules, APartMayBeReplacedByAnEqualOne) {
  EXPECT_THAT(standings(scan_of(R"(#include <atomic>
struct Page { std::atomic<long> uses{1}; int lines = 0; };
class Book { public:
  ~Book() { drop(page_); }
  void clear() { Held held(mutex_); if (page_->uses != 1) { drop(page_); page_ = new Page; } page_->lines = 0; }
  void read() { Page* mine; { Held held(mutex_); mine = page_; ++mine->uses; } drop(mine); }
 private: static void drop(Page* page) { if (--page->uses == 0) delete page; }
  MUTEX; Page* page_ = new Page; };)")),
              ElementsAre("Book proved"));
}

TEST_F(ScanRules, BoundsAndListsLoopsAndRecursionOverUnknowns) {
  const Json artifact = scan_of(R"(#include <deque>
class Pipe { public:
  void write(const char* bytes, int count) { Held held(mutex_);
    for (int index = 0; index < count; ++index) data_.push_back(bytes[index]); }
  int last() { Held held(mutex_); if (data_.empty()) return 0; assert(data_.size() < 100); return data_.back(); }
  void pad(int count) { if (count <= 0) return; { Held held(mutex_); if (data_.empty()) data_.push_back(0); }
    pad(count - 1); }
 private: MUTEX; std::deque<char> data_; };)");
  EXPECT_EQ(verdict_of(artifact["subjects"][0], "assertions"), "holds");
  EXPECT_THAT(assumptions(artifact), Contains(HasSubstr("this loop goes round at most 2 times")));
  EXPECT_THAT(assumptions(artifact), Contains(HasSubstr("recursion goes at most 3 calls deep")));
}

TEST_F(ScanRules, ALoopOfKnownLengthRunsWhole) {
  EXPECT_THAT(findings(scan_of(R"(class Board { public:
  void mark(int key) { int free = -1;
    { Held held(mutex_); for (int index = 0; index < 8; ++index) { if (keys_[index] == key) return; free = index; } }
    keys_[free] = key; }
 private: MUTEX; int keys_[8] = {1, 2, 3, 4, 5, 6, 7, 8}; };)")),
              Contains("likely data-race-free"));
}

TEST_F(ScanRules, FindsABugInOnePairWhileOthersAreTooLarge) {
  const std::string code = R"(#include <atomic>
class Mill { public:
  void grind(int one, int two) { for (int turn = 0; turn < 12; ++turn) {
    a_ = (a_ * 3 + b_ + (one > 0)) % 101; b_ = (b_ * 5 + a_ + (two > 0)) % 103; assert(a_ < 101); } }
  void wind() { for (int turn = 0; turn < 60; ++turn) ++turns_; assert(turns_ != 999); }
 private: std::atomic<int> a_{1}, b_{2}, turns_{0}; };)";
  const Json artifact = scan_of(code, "src/it.cpp --max-states 100000");
  EXPECT_EQ(verdict_of(artifact["subjects"][0], "assertions"), "inconclusive:budget");
  std::string racy = code;
  racy.replace(racy.find("turns_ != 999"), std::string_view("turns_ != 999").size(), "turns_ % 60 == 0");
  EXPECT_EQ(verdict_of(scan_of(racy, "src/it.cpp --max-states 100000")["subjects"][0], "assertions"), "violated");
}

TEST_F(ScanRules, ARouteMayBePosted) {
  EXPECT_THAT(standings(scan_of(R"(#include <functional>
struct Server { void Post(const char* path, std::function<void()> handler); };
static int hits;
void install(Server& server) { server.Post("/hit", [] { ++hits; }); })")),
              ElementsAre("install faulty"));
}

TEST_F(ScanRules, ALockWithNoBodyGoesByItsNames) {
  EXPECT_THAT(standings(scan_of(R"(#include <atomic>
#include <mutex>
class SpinLock { public: void lock(); void unlock(); private: std::atomic<bool> taken_{false}; };
class Tally { public: void add() { std::lock_guard<SpinLock> held(lock_); ++sum_; }
 private: SpinLock lock_; MUTEX; int sum_ = 0; };)")),
              ElementsAre("Tally proved"));
}

TEST_F(ScanRules, ABorrowerRunsBesideItsLender) {
  const Json artifact = scan_of(R"(class Shelf { public:
  ~Shelf() { delete item_; }
  int* item() { Held held(mutex_); return item_; }
  void replace() { Held held(mutex_); delete item_; item_ = new int(0); }
 private: MUTEX; int* item_ = new int(0); };
class Reader { public:
  explicit Reader(Shelf& shelf) : shelf_(shelf) {}
  int read() { return *shelf_.item(); }
 private: Shelf& shelf_; };)");
  EXPECT_THAT(standings(artifact), ElementsAre("Shelf proved", "Shelf + Reader::read faulty"));
  EXPECT_THAT(findings(artifact), Contains("likely memory-safe"));
}

TEST_F(ScanRules, AnObjectWhoseConstructorHasNoBodyMayHoldAnything) {
  EXPECT_THAT(findings(scan_of(R"(#include <map>
struct Store { pthread_mutex_t& outer() { return outer_; }
  void set() { Held first(mutex_); Held second(outer_); ++value_; }
  int get() { Held held(mutex_); return value_; }
 private: MUTEX; pthread_mutex_t outer_ = PTHREAD_MUTEX_INITIALIZER; int value_ = 0; };
class Node { public:
  explicit Node(Store*);
  int input(int port) { if (ports_.count(port) == 0) return 0; Held held(store_->outer()); return store_->get(); }
 private: MUTEX; std::map<int, int> ports_; Store* store_; };)")),
              Contains("likely deadlock-free"));
}

TEST_F(ScanRules, TwoStartsThatTestAFlagAreMeantToMeet) {
  EXPECT_THAT(findings(scan_of(R"(#include <atomic>
static void* work(void*) { return nullptr; }
class Pump { public:
  bool start() { if (active_.load()) return false;
    active_ = true; pthread_t thread; pthread_create(&thread, nullptr, work, nullptr); pthread_detach(thread);
    return true; }
 private: std::atomic<bool> active_{false}; int other_ = 0; };)")),
              ElementsAre("likely serializable"));
}

TEST_F(ScanRules, JoiningBeforeStartingIsMisuse) {
  const Json artifact = scan_of(R"(static void* work(void*) { return nullptr; }
class Job { public:
  void finish() { Held held(mutex_); pthread_join(thread_, nullptr); }
  void begin() { Held held(mutex_); pthread_create(&thread_, nullptr, work, nullptr); }
 private: MUTEX; pthread_t thread_ = 0; };)");
  EXPECT_EQ(verdict_of(artifact["subjects"][0], "deadlock-free"), "holds");
  EXPECT_THAT(assumptions(artifact), Contains(HasSubstr("a thread is joined that is not joinable")));
}

TEST_F(ScanRules, ALargeBufferDoesNotHoldUpConstruction) {
  const Json artifact = scan_of(R"(#include <vector>
class Port { public:
  Port() { buffer_.resize(1 << 20); }
  void fill(char byte) { Held held(mutex_); buffer_[0] = byte; assert(!buffer_.empty()); }
 private: MUTEX; std::vector<char> buffer_; };)");
  EXPECT_THAT(findings(artifact), IsEmpty());
  EXPECT_EQ(verdict_of(artifact["subjects"][0], "assertions"), "holds");
}

TEST_F(ScanRules, AWaitForAResultUnderItsTasksLockIsADeadlock) {
  constexpr const char* kIndex = R"(#include <future>
class Index {{ public:
  void rebuild() {{ {} std::async(std::launch::async, [this] {{ Held held(mutex_); ++size_; }}).get(); }}
 private: MUTEX; int size_ = 0; }};)";
  EXPECT_THAT(findings(scan_of(fmt::format(kIndex, "Held outer(mutex_);"))), ElementsAre("likely deadlock-free"));
  EXPECT_THAT(findings(scan_of(fmt::format(kIndex, ""))), IsEmpty());
}

TEST_F(ScanRules, ACallersLostWakeUpIsNoMisuse) {
  constexpr const char* kGate = R"(#include <atomic>
class Gate {{ public:
  void pass() {{ Held held(mutex_); while (!open_) pthread_cond_wait(&opened_, &mutex_); }}
  void open() {{ {} open_ = true; pthread_cond_broadcast(&opened_); }}
 private: MUTEX; pthread_cond_t opened_ = PTHREAD_COND_INITIALIZER; std::atomic<bool> open_{{false}}; }};)";
  EXPECT_THAT(findings(scan_of(fmt::format(kGate, ""))), ElementsAre("likely deadlock-free"));
  EXPECT_THAT(standings(scan_of(fmt::format(kGate, "Held held(mutex_);"))), ElementsAre("Gate proved"));
}

TEST_F(ScanRules, AThreadCanOutliveATrivialDestructor) {
  EXPECT_THAT(findings(scan_of(R"(#include <thread>
class Refresher { public: void go() { std::thread([this] { Held held(mutex_); ++rounds_; }).detach(); }
 private: MUTEX; int rounds_ = 0; };)")),
              ElementsAre("likely memory-safe"));
}

TEST_F(ScanRules, AClassWithAThreadNeedsNoEntries) {
  const Json artifact = scan_of(R"(#include <thread>
void use(int);
class Heart { public: Heart() : thread_([this] { use(id_); }), id_(1) {} ~Heart() { thread_.join(); }
 private: std::thread thread_; int id_; };)",
                                "src/it.cpp --specs specs");
  EXPECT_THAT(findings(artifact), ElementsAre("likely data-race-free"));
  EXPECT_EQ(run("riffle check specs/*.cpp src/it.cpp").exit, 1);
}

TEST_F(ScanRules, ASpinLockOfAnyNameGuardsAField) {
  EXPECT_THAT(findings(scan_of(R"(#include <atomic>
class Turn { public: void lock() { while (taken_.test_and_set()) {} } void unlock() { taken_.clear(); }
 private: std::atomic_flag taken_ = ATOMIC_FLAG_INIT; };
class Ids { public: void take() { turn_.lock(); ++next_; turn_.unlock(); } int peek() { return next_; }
 private: Turn turn_; int next_ = 0; };)")),
              ElementsAre("likely data-race-free"));
}

// The first way has no adjustment and no virtual function, so riffle drops both cases from the call.
TEST_F(ScanRules, ACallThroughAMemberPointerReachesItsFunction) {
  for (const char* member : {"&Both::own", "&Both::second", "&Both::dispatched"}) {
    EXPECT_THAT(findings(scan_of(fmt::format(R"(struct First {{ virtual void dispatched() {{ ++a; }} long a = 0; }};
struct Second {{ void second() {{ ++b; }} long b = 0; }};
class Both : First, Second {{ public:
  void run() {{ {{ Held held(mutex_); }} (this->*call_)(); }}
 private: void own() {{ ++c; }}
  MUTEX; void (Both::*call_)() = {}; long c = 0; }};)",
                                             member))),
                ElementsAre("likely data-race-free"))
        << member;
  }
}

TEST_F(ScanRules, AThirdCallComesWhenTwoWaitOnOneCondition) {
  constexpr const char* kGate = R"(class Gate {{ public:
  void pass() {{ Held held(mutex_); while (!open_) pthread_cond_wait(&opened_, &mutex_); }}
  void open() {{ Held held(mutex_); open_ = true; pthread_cond_{}(&opened_); }}
  ~Gate() {{ assert(open_ || !open_); }}
 private: MUTEX; pthread_cond_t opened_ = PTHREAD_COND_INITIALIZER; bool open_ = false; }};)";
  EXPECT_THAT(findings(scan_of(fmt::format(kGate, "signal"))), ElementsAre("likely deadlock-free"));
  EXPECT_THAT(run("riffle scan src/it.cpp --output gate.json > /dev/null; riffle replay gate.json Gate").out,
              HasSubstr("still reproduces"));
  EXPECT_THAT(standings(scan_of(fmt::format(kGate, "broadcast"))), ElementsAre("Gate proved"));
}

TEST_F(ScanRules, OneWakeUpForEachItemIsEnough) {
  EXPECT_THAT(standings(scan_of(R"(class Permits { public:
  void take() { Held held(mutex_); ++inside_; while (left_ == 0) pthread_cond_wait(&given_, &mutex_); --left_; --inside_; }
  void give() { { Held held(mutex_); ++inside_; ++left_; pthread_cond_signal(&given_); } Held held(mutex_); --inside_; }
  ~Permits() { assert(inside_ == 0); }
 private: MUTEX; pthread_cond_t given_ = PTHREAD_COND_INITIALIZER; int left_ = 0, inside_ = 0; };)")),
              ElementsAre("Permits proved"));
}

TEST_F(ScanRules, AVirtualDeleteFreesWithoutADestructorsBody) {
  constexpr const char* kSlot = R"(#include <memory>
struct Item {{ virtual ~Item(){}; int id; }};
class Slot {{ public:
  void put({}) {{ Held held(mutex_); {}; }}
  int id() {{ {} Item* item; {{ {} item = &*item_; if (!item_) return 0; }} return item->id; }}
 private: MUTEX; {} item_{{}}; }};)";
  for (const auto& [body, parameter, put, holder] :
       {std::tuple("", "", "delete item_; item_ = new Item()", "Item*"),
        {" {}", "Item* item", "delete item_; item_ = item", "Item*"},
        {" {}", "std::unique_ptr<Item> item", "item_ = std::move(item)", "std::unique_ptr<Item>"}}) {
    constexpr const char* kLock = "Held held(mutex_);";
    EXPECT_THAT(findings(scan_of(fmt::format(kSlot, body, parameter, put, "", kLock, holder))),
                Contains("likely memory-safe"))
        << put;
    EXPECT_THAT(findings(scan_of(fmt::format(kSlot, body, parameter, put, kLock, "", holder))), IsEmpty()) << put;
  }
}

TEST_F(ScanRules, AStructMayBeAnyParameterOfItsFunctions) {
  const Json artifact = scan_of(R"(struct tally { pthread_mutex_t lock; int sum; };
void tally_add(int amount, tally* to) { to->sum += amount; }
void tally_reset(tally* one) { pthread_mutex_lock(&one->lock); one->sum = 0; pthread_mutex_unlock(&one->lock); })");
  EXPECT_THAT(artifact["subjects"][0]["entries"], ElementsAre("tally_add", "tally_reset"));
  EXPECT_THAT(findings(artifact), Contains("likely data-race-free"));
}

TEST_F(ScanRules, NamedSourcesWithNoLockAreScannedAsIfShared) {
  const std::string meter =
      "class Meter { public: void add(); private: int sum_ = 0; }; void Meter::add() { sum_ = 1; }\n";
  EXPECT_THAT(findings(scan_of(meter)), ElementsAre("possible data-race-free"));
  EXPECT_THAT(
      standings(scan_of(meter +
                        "class Safe { public: void add() { Held held(mutex_); ++n_; } private: MUTEX; int n_ = 0; };")),
      ElementsAre("Safe proved"));
}

TEST_F(ScanRules, AWaitWithNoBodyLeavesARacePossibleAndItsCardOpen) {
  const Json artifact = scan_of(R"(#include <thread>
class Event { public: void set(); void wait(); private: pthread_mutex_t mutex_; pthread_cond_t changed_; bool is_set_; long count_; const char* name_; };
class Job { public:
  int run() { Held held(mutex_); std::thread worker([this] { result_ = 1; done_.set(); });
    done_.wait(); const int result = result_; worker.join(); return result; }
 private: MUTEX; Event done_; int result_ = 0; };)",
                                "src/it.cpp --only Job");
  EXPECT_THAT(findings(artifact), ElementsAre("possible data-race-free"));
  EXPECT_THAT(artifact["findings"][0]["message"].get<std::string>(), HasSubstr("result_"));
  EXPECT_THAT(artifact["findings"][0]["doubt"].get<std::string>(), HasSubstr("Event::wait has no body here"));
  EXPECT_EQ(verdict_of(artifact["subjects"][0], "data-race-free"), "inconclusive:unknown-value");
  EXPECT_EQ(run("riffle scan src/it.cpp --only Job --output job.json && riffle explain job.json").exit, 0);
}

TEST_F(ScanRules, FitsATemplateThatOnlyGccAccepts) {
  EXPECT_THAT(findings(scan_of(R"(template <class T> struct Types { using Count = T; };
template <class T> class Tally : public Types<T> { public:
  using Types<T>::Count;
  void add() { Held held(mutex_); ++sum_; }
  T sum() { return sum_; }
 private: pthread_mutex_t mutex_ = PTHREAD_MUTEX_INITIALIZER; T sum_ = 0; };)")),
              ElementsAre("likely data-race-free"));
}

// `late` is the last of the pairs. Its write, deep in a large search, is to a field that the first pairs took for a
// constant.
TEST_F(ScanRules, WhatEarlierPairsShowedOutlastsARestart) {
  constexpr const char* kMill = R"(#include <atomic>
void elsewhere(std::atomic<int>&);
class Mill {{ public:
  void early() {{ if (mode_ == 2) return; {} }}
  void late() {{ for (int round = 0; round < 90; ++round) turns_ = round % 3 + turns_ % 2; mode_ = 1; }}
 private: std::atomic<int> mode_{{0}}, turns_{{0}}, in_{{0}}, a_{{0}}, b_{{0}}, seen_{{0}}; }};)";
  const auto assertions = [&](const char* early) {
    return verdict_of(scan_of(fmt::format(kMill, early))["subjects"][0], "assertions");
  };
  EXPECT_EQ(assertions("assert(++in_ <= 2);"), "holds");
  EXPECT_EQ(assertions("assert(++in_ == 1); --in_;"), "violated");
  EXPECT_EQ(assertions(R"(const bool first = ++in_ == 1; (first ? a_ : b_).store(1, std::memory_order_relaxed);
    if ((first ? b_ : a_).load(std::memory_order_relaxed) == 0) assert(++seen_ == 1);)"),
            "violated");
}

TEST_F(ScanRules, ACallerLetsGoOfTheSharedPointerThatItGives) {
  constexpr const char* kHolder = R"(#include <memory>
struct Sink {{ virtual ~Sink() = default; virtual void write() = 0; }};
class Holder {{ public:
  void set({} next) {{ Held held(mutex_); sink_ = std::move(next); }}
  void use() {{ {} sink; {{ Held held(mutex_); sink = sink_{}; }} if (sink) sink->write(); }}
 private: MUTEX; std::shared_ptr<Sink> sink_; }};)";
  for (const char* parameter : {"std::shared_ptr<Sink>", "const std::shared_ptr<Sink>&"}) {
    EXPECT_THAT(findings(scan_of(fmt::format(kHolder, parameter, "Sink*", ".get()"))), Contains("likely memory-safe"));
    EXPECT_THAT(standings(scan_of(fmt::format(kHolder, parameter, "std::shared_ptr<Sink>", ""))),
                ElementsAre("Holder proved"));
  }
}

TEST_F(ScanRules, ACallThatStoresAPointerMayComeFirst) {
  for (const auto& [member, set, get] :
       {std::tuple("std::atomic<Page*> page_{nullptr}", "delete page_.exchange(new Page())", "page_.load()"),
        {"std::unique_ptr<Page> page_", "Held held(mutex_); page_.reset(new Page())", "(Held(mutex_), page_.get())"}}) {
    EXPECT_THAT(findings(scan_of(fmt::format(R"(#include <atomic>
#include <memory>
struct Page {{ int lines; }};
class Book {{ public: void turn() {{ {}; }} int lines() {{ Page* page = {}; return page ? page->lines : 0; }}
 private: MUTEX; {}; }};)",
                                             set, get, member))),
                Contains("likely memory-safe"))
        << member;
  }
}

TEST_F(ScanRules, OnlyASwapOfWholeObjectsIsNoEntry) {
  EXPECT_THAT(scan_of(R"(class Slot { public: void swap(Slot& other) { value_ = other.value_; }
  int swap(int next) { Held held(mutex_); const int old = value_; value_ = next; return old; }
 private: MUTEX; int value_ = 0; };)")["subjects"][0]["entries"],
              ElementsAre("Slot::swap(int)"));
}

TEST_F(ScanRules, ASecondWaiterIsOnlyPossibleWhereTheSourcesHaveOne) {
  EXPECT_THAT(findings(scan_of(R"(#include <thread>
class Box { public: void close() { Held held(mutex_); closed_ = true; pthread_cond_signal(&changed_); }
  void await() { Held held(mutex_); while (!closed_) pthread_cond_wait(&changed_, &mutex_); }
 private: MUTEX; pthread_cond_t changed_ = PTHREAD_COND_INITIALIZER; bool closed_ = false; };
class Actor { public: Actor() : thread_([this] { box_.await(); }) {} ~Actor() { box_.close(); thread_.join(); }
 private: Box box_; std::thread thread_; };)")),
              ElementsAre("possible deadlock-free"));
}

TEST_F(ScanRules, FindsWaitsThatGoWrongOnlyAfterAWakeUpOrForSomeValues) {
  const Json artifact = scan_of(R"(#define WAIT pthread_cond_wait(&changed_, &mutex_)
#define FIELDS private: MUTEX; pthread_cond_t changed_ = PTHREAD_COND_INITIALIZER; int count_ = 0;
class Once { public:
  void put() { Held held(mutex_); count_ = 1; pthread_cond_signal(&changed_); }
  void take() { Held held(mutex_); if (count_ == 0) WAIT; assert(count_ != 0); } FIELDS };
class Silent { public:
  void set(int count) { Held held(mutex_); count_ = count; }
  void pass() { Held held(mutex_); while (count_ <= 0) WAIT; } FIELDS };
class Waking { public:
  void set(int count) { Held held(mutex_); count_ = count; if (count > 0) pthread_cond_broadcast(&changed_); }
  void pass() { Held held(mutex_); while (count_ <= 0) WAIT; } FIELDS };)");
  EXPECT_THAT(standings(artifact), ElementsAre("Once faulty", "Silent faulty", "Waking proved"));
  EXPECT_THAT(findings(artifact), ::testing::UnorderedElementsAre("likely assertions", "likely deadlock-free"));
}

TEST_F(ScanRules, ASetterMayComeFirstAndGuardedPartsMakeASubject) {
  const Json artifact = scan_of(R"(class Purse { public:
  void fill() { Held held(mutex_); coins_ = 1; }
  bool is_empty() { Held held(mutex_); return coins_ == 0; }
  void pay() { Held held(mutex_); --coins_; }
 private: MUTEX; int coins_ = 1; };
class Buyer { public: bool buy() { if (purse_.is_empty()) return false; purse_.pay(); return true; } private: Purse purse_; };
class Clerk { public: void sell() { if (!purse_.is_empty()) purse_.pay(); ++sales_; } private: Purse purse_; int sales_ = 0; };
class Door { public:
  void open() { Held held(mutex_); open_ = true; }
  bool close() { { Held held(mutex_); if (!open_) return false; } Held held(mutex_); open_ = false; return true; }
 private: MUTEX; bool open_ = false; };)");
  EXPECT_THAT(standings(artifact), ElementsAre("Buyer faulty", "Door faulty", "Purse proved"));
  EXPECT_THAT(rows_of(artifact["findings"], {"subject", "confidence"}), ElementsAre("Door likely", "Buyer possible"));
}

TEST_F(ScanRules, BoundsAndListsCountingThreadsAndManyShards) {
  const Json artifact = scan_of(R"(class Clock { public:
  Clock() { pthread_create(&thread_, nullptr, run, this); }
  ~Clock() { { Held held(mutex_); stop_ = true; } pthread_join(thread_, nullptr); }
  void read() { Held held(mutex_); assert(ticks_ >= 0); }
 private: static void* run(void* self) { while (static_cast<Clock*>(self)->tick()) {} return nullptr; }
  bool tick() { Held held(mutex_); ++ticks_; return !stop_; }
  MUTEX; long ticks_ = 0; bool stop_ = false; pthread_t thread_; };
class Shards { public:
  void add(unsigned key) { Shard& one = all_[key % 32]; Held held(one.mutex_); ++one.count; }
  int count(unsigned key) { return all_[key % 32].count; }
 private: struct Shard { MUTEX; int count = 0; } all_[32]; };)");
  EXPECT_THAT(standings(artifact), ElementsAre("Clock proved", "Shards faulty"));
  EXPECT_THAT(assumptions(artifact), Contains(HasSubstr("changes that at most 3 times")));
  EXPECT_THAT(artifact["subjects"][1]["assumptions"].dump(), HasSubstr("the first two or the last"));
}

TEST_F(ScanRules, FitsMemberTemplatesOrNamesThem) {
  const Json artifact = scan_of(R"(struct Row { Row(); Row(const Row&); };
class Table { public:
  template <class T> bool any(T test) { return used_ && test(row_); }
  template <class T> void load(T source) { source.load(); }
  void operator()() { Held held(mutex_); used_ = true; }
 private: MUTEX; Row row_; bool used_ = false; };
struct Outer { template <class T> class Cell { public:
  Cell& operator+=(T more) { Held held(mutex_); value_ += more; return *this; }
  operator T() { return value_; }
 private: MUTEX; T value_{}; }; };)");
  EXPECT_THAT(standings(artifact), ElementsAre("Outer::Cell faulty", "Table faulty"));
  EXPECT_THAT(artifact["subjects"][1]["assumptions"].dump(), HasSubstr("arguments fit: Table::load."));
}

TEST_F(ScanRules, ALargeSubjectLeavesOutEntriesThatOnlyForward) {
  std::string requests;
  for (int number = 0; number < 16; ++number) requests += fmt::format("void ask{0}() {{ send({0}); }}\n", number);
  const Json artifact = scan_of("class Client { public:\n" + requests + R"(void twice() { send(0); send(1); }
  void send(int request) { Held held(mutex_); last_ = request; } private: MUTEX; int last_ = 0; };)");
  EXPECT_THAT(artifact["subjects"][0]["entries"], ElementsAre("Client::send", "Client::twice"));
}

TEST_F(ScanRules, RanksByWhatATraceRestsOn) {
  const Json artifact = scan_of(R"(class Feed { public:
  Feed() { pthread_create(&thread_, nullptr, run, this); }
  ~Feed() { pthread_join(thread_, nullptr); }
  void flush() { Held held(mutex_); assert(queued_ || written_); }
 private: static void* run(void* self) { static_cast<Feed*>(self)->write(); return nullptr; }
  void write() { { Held held(mutex_); queued_ = false; } Held held(mutex_); written_ = true; }
  MUTEX; bool queued_ = true, written_ = false; pthread_t thread_; };
class Valve { public:
  void check() { Held held(mutex_); assert(!busy_ || busy_ == 1); }
  void turn() { Held held(mutex_); busy_ = 1; adjust(); { pthread_mutex_unlock(&mutex_); pthread_mutex_lock(&mutex_); } busy_ = 0; }
 private: void adjust(); MUTEX; int busy_ = 0; };)");
  EXPECT_THAT(rows_of(artifact["findings"], {"subject", "confidence"}), Contains("Feed likely"));
  EXPECT_THAT(rows_of(artifact["findings"], {"subject", "confidence"}), ::testing::Not(Contains("Valve likely")));
}

TEST_F(ScanRules, TheLastDestructorMayStopAThreadThatMakesVirtualCalls) {
  constexpr const char* kTask = R"(class Task {{ public:
  virtual ~Task() {{ stop(); }}
  void start() {{ Held held(mutex_); if (!running_) pthread_create(&thread_, nullptr, run, this); running_ = true; }}
 protected: virtual void step() = 0;
  void stop() {{ if (running_) pthread_join(thread_, nullptr); running_ = false; }}
 private: static void* run(void* self) {{ static_cast<Task*>(self)->step(); return nullptr; }}
  MUTEX; bool running_ = false; pthread_t thread_; }};
class Poll : public Task {{ public: ~Poll() override {{ {} }} protected: void step() override {{}} }};)";
  EXPECT_THAT(findings(scan_of(fmt::format(kTask, "stop();"))), IsEmpty());
  EXPECT_THAT(findings(scan_of(fmt::format(kTask, ""))), Contains("likely data-race-free"));
}

TEST_F(ScanRules, MethodsMayShareGlobalsAndAThrowIsAResult) {
  const Json artifact = scan_of(R"(static MUTEX; static int calls;
struct Api { void call(); int count(); };
void Api::call() { Held held(mutex_); ++calls; }
int Api::count() { return calls; }
class Reply { public:
  void send() { { Held held(mutex_); if (sent_) return; } Held held(mutex_); const bool twice = sent_; sent_ = true;
    if (twice) throw 0; }
 private: MUTEX; bool sent_ = false; };)");
  EXPECT_THAT(rows_of(artifact["findings"], {"subject", "card"}),
              ::testing::UnorderedElementsAre("src/it.cpp data-race-free", "Reply serializable"));
}

TEST_F(ScanRules, NodesThatWereSplicedAwayMayDieUnderNoLock) {
  const Json artifact = scan_of(R"(#include <list>
class Batch { public:
  void put() { Held held(mutex_); all_.push_back(1); }
  void drain() { std::list<int> own; { Held held(mutex_); own.splice(own.end(), all_); } if (!own.empty()) own.pop_front(); }
 private: MUTEX; std::list<int> all_; };
class Leaky { public:
  void put() { Held held(mutex_); all_.push_back(1); }
  int peek() { int* first; { Held held(mutex_); if (all_.empty()) return 0; first = &all_.front(); } return *first; }
  void drain() { std::list<int> own; Held held(mutex_); own.splice(own.end(), all_); }
 private: MUTEX; std::list<int> all_; };)");
  EXPECT_THAT(rows_of(artifact["findings"], {"subject", "card"}),
              ::testing::UnorderedElementsAre("Leaky memory-safe", "Leaky data-race-free"));
}

TEST_F(ScanRules, ASpliceOfOneElementNeedsAnElement) {
  constexpr const char* kQueue = R"(#include <list>
class Queue {{ public:
  void put() {{ Held held(mutex_); all_.push_back(1); }}
  void drop() {{ {{ Held held(mutex_); if (all_.empty()) return; }}
    std::list<int> own; Held held(mutex_); {} own.splice(own.end(), all_, all_.begin()); }}
 private: MUTEX; std::list<int> all_; }};)";
  EXPECT_THAT(findings(scan_of(fmt::format(kQueue, ""))), Contains("likely memory-safe"));
  EXPECT_THAT(findings(scan_of(fmt::format(kQueue, "if (!all_.empty())"))), IsEmpty());
}

}  // namespace
}  // namespace riffle::testing
