// What a check prints is short, in the user's names, and says what to do next.
#include <llvm/ADT/StringExtras.h>

#include "tests/support.hpp"
#include "verdicts/assumptions.hpp"

namespace riffle::testing {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

std::size_t count(llvm::StringRef text, llvm::StringRef part) { return text.count(part); }

class Terminal : public ::testing::Test {
 protected:
  /// What it prints for the code under a Spec of these items.
  std::string check(const std::string& code, const std::string& items, const std::string& options = "") const {
    scratch_.write("code.cpp", "#include <assert.h>\n#include <pthread.h>\n" + code);
    scratch_.write("spec.cpp", "#include <riffle/spec.hpp>\nusing namespace riffle;\nconstexpr Spec s{" + items + "};");
    const Result result = scratch_.run("riffle check spec.cpp code.cpp --output v.json " + options);
    return result.out + result.err;
  }
  Json saved() const { return Json::parse(read_file(scratch_.path() / "v.json")); }

  Scratch scratch_;
};

TEST_F(Terminal, PrintsATraceOnceAndFoldsWhatDoesNotExplainIt) {
  const std::string code = R"(static int ticks, level;
void work() {
  __atomic_store_n(&level, 7, __ATOMIC_SEQ_CST);
  while (__sync_add_and_fetch(&ticks, 1) < 100) {
  }
  __atomic_store_n(&level, 9, __ATOMIC_SEQ_CST);
})";
  const std::string items = R"(handler("work").instances(1),
      invariant("p", cell<int>("level"), [](int level) { return level < 9; }),
      invariant("q", cell<int>("level"), [](int level) { return level != 9; }))";
  const std::string out = check(code, items);
  EXPECT_THAT(out, AllOf(HasSubstr("write level: 0 -> 7"), HasSubstr("... 99 steps"),
                         HasSubstr("The trace is that of p."), HasSubstr("run riffle explain")));
  EXPECT_EQ(count(out, "write level: 7 -> 9"), 1);
  EXPECT_LT(count(out, "\n"), 30);
  EXPECT_EQ(count(scratch_.run("riffle explain v.json p").out, "updates ticks"), 100);
  EXPECT_THAT(check(code, items, "--format markdown"),
              AllOf(HasSubstr("write level: 0 -> 7"), HasSubstr("The artifact has all 102 steps.")));
}

TEST(Assumptions, AreGroupedWithTheRiskyFirst) {
  const std::string bodiless =
      " has no body here: it returns, touches no tracked state that it is not handed, and throws only inside a try.";
  const std::string dropped = "This is taken as a precondition: runs are left out in which, for values from outside, ";
  EXPECT_THAT(
      verdicts::grouped_assumptions({"All requests concern one A.", "All requests concern one B.",
                                     "Timed waits never time out, as the spec says.", "a.cpp:1: Said by a model.",
                                     "a.cpp:2: " + dropped + "x fails.", "b.cpp:3: Said by a model.",
                                     "b.cpp:4: " + dropped + "y fails.", "log" + bodiless, "net::send" + bodiless}),
      ElementsAre("a.cpp:2: " + dropped + "x fails. Likewise: b.cpp:4 (y fails).",
                  "log" + bodiless + " Likewise: net::send.", "a.cpp:1: Said by a model. Likewise: b.cpp:3.",
                  "All requests concern one A. Likewise: B.", "Timed waits never time out, as the spec says."));
}

TEST_F(Terminal, ListsAllBlockersWithLinesThatSettleThem) {
  const std::string code = R"(int stock = 2;
void audit();
namespace net { void send(int); }
void buy() { audit(); net::send(1); audit(); __sync_fetch_and_sub(&stock, 1); }
static void set(int count) { __atomic_store_n(&stock, count, __ATOMIC_SEQ_CST); }
void refill() { set(5); }
void restock() { set(6); })";
  std::string items = R"(handler("buy"), invariant("p", cell<int>("stock"), [](int left) { return left >= 0; }),)";
  const std::string out = check(code, items);
  std::vector<std::string> lines;
  for (llvm::StringRef line : llvm::split(out, '\n')) {
    if (line.consume_front("      for the spec: ")) items += lines.emplace_back(line);
  }
  EXPECT_THAT(lines, ElementsAre(R"(riffle::handler("refill"),)", R"(riffle::handler("restock"),)",
                                 R"(riffle::ignore("audit"),)", R"(riffle::ignore("net::send"),)"));
  EXPECT_EQ(schema_faults(saved()), "");
  EXPECT_EQ(count(scratch_.run("riffle explain v.json p").out, "for the spec: "), 4);
  EXPECT_THAT(check(code, items), HasSubstr("The gate passes."));
}

TEST_F(Terminal, GivesALineForAConstructAndForACount) {
  const std::string code = R"(struct Box { int n = 0; };
namespace cpu {
int ticks(long now) { return (__int128)now * now >> 100; }
}
void swap(Box& a, Box& b, Box& c, Box& d, long now) { a.n = b.n = c.n = d.n = cpu::ticks(now) > 0; })";
  const std::string items =
      R"x(handler("swap").instances(1), invariant("p", cell<int>("Box::n"), [](int n) { return n < 2; }),)x";
  EXPECT_THAT(check(code, items), HasSubstr(R"(for the spec: riffle::ignore("cpu::ticks"),)"));
  const std::string out = check(code, items + R"x(ignore("cpu::ticks"))x");
  EXPECT_THAT(out, HasSubstr(R"(for the spec: riffle::objects("Box", 4),)"));
  EXPECT_EQ(count(out, "for the spec"), 1);
  EXPECT_THAT(check(code, items + R"(ignore("cpu::ticks"), objects("Box", 4))"), HasSubstr("The gate passes."));
}

TEST_F(Terminal, SaysWhichUseOfTheLibraryItCannotFollow) {
  check(R"(#include <memory>
#include <vector>
struct Plain {};
std::atomic<std::shared_ptr<int>> latest;
template <class T> struct Slot {
  std::unique_ptr<T> own; std::shared_ptr<T> shared; std::vector<T> all;
  void fill(int way) {
    if (way == 0) own = std::make_unique<T>(1, 2);
    if (way == 1) shared = std::make_shared<T>(1, 2);
    if (way == 2) all.emplace_back(1, 2);
    if (way == 3) latest.wait(nullptr);
  }
};
Slot<Plain> slot;)",
        R"(handler("Slot::fill").instances(1))");
  EXPECT_THAT(
      find_card(saved(), "data-race-free")->dump(),
      AllOf(HasSubstr("this use of std::make_unique(int &&, int &&)"), HasSubstr("this use of std::make_shared("),
            HasSubstr("this use of std::vector<Plain>::emplace_back("), HasSubstr("this use of std::atomic::wait.")));
}

TEST_F(Terminal, DoesNotPassTheInsidesOfALibrarysObjectForItsValue) {
  const auto told = [&](const std::string& name, const std::string& command) {
    fs::copy(source_root() / "fixtures/acceptance" / name, scratch_.path(),
             fs::copy_options::recursive | fs::copy_options::overwrite_existing);
    return scratch_.run("riffle check spec.cpp racy.cpp --output v.json; riffle explain v.json; " + command).out;
  };
  const std::string queue = told("objects/queue-size", "riffle replay v.json within-capacity");
  EXPECT_THAT(queue, AllOf(HasSubstr("write Outbox::pending_: 0 -> 1"), HasSubstr("write Outbox::pending_: 1 -> 2"),
                           Not(::testing::ContainsRegex("(:|->|to|sees) set")), HasSubstr("still reproduces")));
  EXPECT_EQ(schema_faults(saved()), "");
  EXPECT_THAT(told("threads/async-future", "true"),
              AllOf(HasSubstr("the inner state of *appendix"), Not(HasSubstr("*appendix: ")),
                    Not(HasSubstr("*appendix is")), HasSubstr("write pages: 5 -> 2")));
}

TEST_F(Terminal, NamesAMutexThatOnlyTheSearchCanTellFromAnother) {
  EXPECT_THAT(check(R"(struct Server {
  virtual ~Server() = default;
  pthread_mutex_t first = {}, second = {};
  void take(long offset) { pthread_mutex_lock((pthread_mutex_t*)((char*)this + offset)); }
};
void serve(Server& server, bool way) { server.take(way ? 8 : 48), server.take(way ? 48 : 8); })",
                    R"(handler("serve"))"),
              AllOf(HasSubstr("lock Server::first"), HasSubstr("lock Server::second")));
}

TEST_F(Terminal, NamesTheEntriesOfAMapAsTheCodeWould) {
  EXPECT_THAT(check("#include <map>\nstatic std::map<int, int> seen;\nvoid see(int id) { assert(++seen[id] < 2); }",
                    R"(handler("see"))"),
              AllOf(HasSubstr("write seen.contains(key1): false -> true"), HasSubstr("write seen[key1]: 1 -> 2")));
}

TEST_F(Terminal, SaysWhyAValueStartsAsAny) {
  const std::string out = check(R"(extern int rate;
static int limit = 3;
void configure(int most) { limit = most; }
struct Quota { Quota(int bonus); int spare, bonus, used = 0; };
Quota::Quota(int bonus) : bonus(bonus) {}
void take(Quota& quota) { assert(++quota.used <= limit || rate > 0 || quota.spare > 0 || quota.bonus > 0); })",
                                R"(handler("take"))");
  EXPECT_THAT(out, AllOf(HasSubstr("since configure may have run before the handlers, and writes it at code.cpp:5)"),
                         HasSubstr("(it starts as any value, since no source defines it)"),
                         HasSubstr("since riffle makes up the constructor's arguments)"),
                         HasSubstr("since no constructor in the sources sets it)")));
}

TEST_F(Terminal, SaysOfASweeperThatItLoopsForEver) {
  const std::string out = check(R"(static pthread_mutex_t mutex;
static bool stopped;
void sweep() {
  for (bool done = false; !done;) pthread_mutex_lock(&mutex), done = stopped, pthread_mutex_unlock(&mutex);
})",
                                R"(handler("sweep"))");
  EXPECT_EQ(count(out, "loops for ever"), 2);
  EXPECT_THAT(out, Not(HasSubstr("blocked")));
  EXPECT_THAT(scratch_.run("riffle explain v.json").out,
              AllOf(HasSubstr("] loops for ever at"), Not(HasSubstr("stuck"))));
}

TEST_F(Terminal, AcceptsTheNamesThatItPrints) {
  const std::string code = R"(static struct { int n = 0; void run() { ++n; } } unnamed;
struct Outer { union { int n; long wide; }; void run() { ++n; } };
void use(Outer& outer) { unnamed.run(), outer.run(); })";
  EXPECT_THAT(check(code, R"(handler("run"))"), HasSubstr("\n  (anonymous struct)::run() at"));
  EXPECT_THAT(check(code, R"(handler("use"), cell<int>("n"))"),
              AllOf(HasSubstr("\n  (unnamed)::n at"), HasSubstr("\n  Outer::n at")));
  check(code, R"x(handler("(anonymous struct)::run()"), handler("Outer::run"), cell<int>("(unnamed)::n"),
                  cell<int>("Outer::n"), ignore("use"))x");
  EXPECT_EQ(verdict_of(saved(), "race-free:(unnamed)::n"), "violated");
  EXPECT_EQ(verdict_of(saved(), "race-free:Outer::n"), "violated");
}

}  // namespace
}  // namespace riffle::testing
