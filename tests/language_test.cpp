// Small programs, each with one construct on which a verdict turns.
#include <fmt/core.h>

#include "tests/snippet.hpp"

namespace riffle::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

struct Program {
  const char* name;
  std::vector<const char*> headers;
  const char* code;
  const char* items;
  const char* card;
  const char* verdict;
};

constexpr const char* kHits = R"(once("h"), never_hit)";
constexpr const char* kEndsClear = R"(once("h"), at_end("p", cell<int>("hit"), [](int n) { return n == 0; }))";
constexpr const char* kOnce = R"(once("h"))";

constexpr const char* kKeyed = R"(once("h"),
invariant("p", store<int>("n").read("get").write("put", 1).initially(1), [](int n) { return n == 1; }))";

constexpr const char* kTask = R"(
struct Task {
  struct promise_type {
    Task get_return_object();
    std::suspend_always initial_suspend();
    std::suspend_always final_suspend() noexcept;
    void return_void();
    void unhandled_exception();
  };
  bool await_ready();
  void await_suspend(std::coroutine_handle<>);
  void await_resume();
  void* handle;
};
)";

Json check(const std::vector<const char*>& headers, std::string_view code, std::string_view items) {
  std::string text;
  for (const std::string_view header : headers)
    text += fmt::format("#include <{}>\n{}", header, header == "coroutine" ? kTask : "");
  return artifact_of(model_of(fmt::format("{}static int hit;\n{}", text, code), items));
}

class Construct : public ::testing::TestWithParam<Program> {};

TEST_P(Construct, GetsItsVerdict) {
  const Program& program = GetParam();
  EXPECT_EQ(verdict_of(check(program.headers, program.code, program.items), program.card), program.verdict);
}

std::string name_of(const ::testing::TestParamInfo<Program>& info) { return info.param.name; }

TEST(Assumptions, ListWhatIsTakenOfGlobalsThatAreDefinedElsewhere) {
  const Json artifact = check({"unistd.h"}, "struct T; extern T far; void h() { hit = optind + *(int*)&far; }", kHits);
  EXPECT_THAT(artifact.dump(), HasSubstr("do not change its global optind"));
  EXPECT_THAT(artifact.dump(), HasSubstr("far is all zeros"));
}

TEST(Assumptions, ListThatAnAwaiterResumes) {
  const Json artifact = check({"coroutine"}, R"(struct Never { bool await_ready() { return false; }
    void await_suspend(std::coroutine_handle<>) {} void await_resume() {} };
    struct Eager { struct promise_type { Eager get_return_object() { return {}; } void return_void() {}
      std::suspend_never initial_suspend() { return {}; } std::suspend_never final_suspend() noexcept { return {}; }
      void unhandled_exception() {} }; };
    Eager h() { co_await Never{}; })",
                              kOnce);
  EXPECT_THAT(artifact["assumptions"].dump(), HasSubstr("goes on only when code that handlers reach resumes it"));
}

TEST(Constructors, StartThreadsThatRun) {
  const Json artifact = check({"cassert", "thread"}, R"(struct Pool { bool done = false;
    std::thread worker{[this] { done = true; }}; void h() { worker.join(); assert(!done); } };)",
                              kOnce);
  EXPECT_EQ(verdict_of(artifact, "assertions"), "violated");
}

TEST(Traces, NameAFieldThatFollowsAnArray) {
  const Json artifact = check({"array", "cassert"}, R"(struct Counter { struct Shard { long pad = 0; int n = 0; };
    std::array<Shard, 2> shards; long pad = 0; int total = 0;
    void h(int k) { ++shards[k].n; ++total; assert(total <= shards[k].n); } };)",
                              R"(handler("h").args(instance_index))");
  EXPECT_THAT(find_card(artifact, "assertions")->dump(), HasSubstr("Counter::total"));
}

TEST(Assumptions, ListWhereAnAggregateStarts) {
  const Json artifact = check({}, "struct Plan { int seats = 1; }; void h(Plan& plan) { --plan.seats; }",
                              R"(once("h"), cell<int>("Plan::seats"))");
  EXPECT_THAT(artifact["assumptions"].dump(), HasSubstr("The members of Plan start as"));
}

// clang-format off
INSTANTIATE_TEST_SUITE_P(Starts, Construct, ::testing::ValuesIn(std::vector<Program>{
    {"AssertOnAFieldThatNobodyWrites", {"cassert"},
     "struct Service { int limit = 2; void h(bool check) { if (check) assert(limit != 2); } };",
     kOnce, "assertions", "violated"},
    {"AssumeAFieldThatNobodySets", {"cassert"}, "struct Service { int limit; void h() { assert(limit > 0); } };",
     kOnce, "assertions", "holds"},
    {"AssumeTwoFieldsThatNobodySets", {"cassert"},
     "struct Service { int low, high; void h() { assert(low > 0 && high > 0); } };", kOnce, "assertions", "holds"},
    {"AssertOnAnEmptyOptional", {"cassert", "optional"},
     "struct Service { std::optional<int> limit; void h() { assert((limit ? *limit : 2) != 2); } };",
     kOnce, "assertions", "violated"},
    {"AssertOnAnEmptyOptionalsDefault", {"cassert", "optional"},
     "struct Service { std::optional<int> limit; void h() { assert(limit.value_or(2) != 2); } };",
     kOnce, "assertions", "violated"},
    {"AssertThatAnEmptyOptionalIsPositive", {"cassert", "optional"},
     "struct Service { std::optional<int> limit; void h() { assert(limit && *limit > 0); } };",
     kOnce, "assertions", "violated"},
    {"AssertBeforeAFieldThatNobodySets", {"cassert"},
     "struct Service { bool has = false; int limit; void h() { assert(has && limit > 0); } };",
     kOnce, "assertions", "violated"},
    {"StartAnUnknownNumberOfThreads", {"thread", "vector"},
     "struct Pool { std::vector<std::thread> all; void h() { hit = all.size() == 2; }"
     "explicit Pool(int n) { for (int i = 0; i < n; ++i) all.emplace_back([] {}); } };",
     kHits, "p", "violated"},
    {"FillAVectorOfUnknownLength", {"thread", "vector"},
     "struct Pool { std::vector<std::thread> all; int idle = 1; void h() { ++idle; } void work() {}"
     "explicit Pool(unsigned long n) : all(n) { for (auto& one : all) one = std::thread(&Pool::work, this); } };",
     R"(handler("h"), cell<int>("idle"))", "race-free:idle", "violated"},
    // Each loop guesses where the array ends, and the guesses may not agree.
    {"ConstructAnArrayOfUnknownLength", {"thread"},
     "struct Pool { std::thread* all; int idle = 1; void h() { ++idle; all->joinable(); }"
     "explicit Pool(unsigned long n) : all(new std::thread[n]) { for (auto* at = all; at != all + n; ++at) idle = 2; } };",
     R"(handler("h"), cell<int>("idle"))", "race-free:idle", "inconclusive:unknown-value"},
    {"CountToAnUnknownNumberOfThreads", {"condition_variable", "thread", "vector"},
     "std::mutex lock; std::condition_variable wake; bool stop; void h(unsigned n) { std::vector<std::thread> all;"
     "for (unsigned i = 0; i < n; ++i) all.emplace_back([] { std::unique_lock held(lock); while (!stop) wake.wait(held); });"
     "{ std::lock_guard held(lock); stop = true; } wake.notify_one(); for (auto& one : all) one.join(); }",
     kOnce, "deadlock-free", "violated"},
    {"KnowThatAJoinedTextHasLetters", {"string"},
     "void h(std::string a, std::string b) { const std::string url = \"http://\" + a; b += a; b += '/';"
     "hit = url.empty() || b.empty(); }",
     kHits, "p", "holds"},
    {"ModelTheExtensionsString", {"ext/vstring.h"},
     "void h(__gnu_cxx::__sso_string name) { if (name.empty()) name = \"none\"; hit = name.empty(); }", kHits, "p", "holds"},
    {"AllowThatUnknownPartsAreEmpty", {"string"}, "void h(std::string a, std::string b) { b += a; hit = b.empty(); }",
     kHits, "p", "violated"},
    {"TakeAContextForWhatItIsCastTo", {"mutex"},
     "struct Token { std::mutex lock; int done = 0; };"
     "void h(void* context) { auto* token = static_cast<Token*>(context); std::lock_guard held(token->lock); ++token->done; }",
     R"(handler("h"), cell<int>("Token::done"))", "race-free:Token::done", "holds"},
    {"CallACallbackThatWrapsAnother", {"functional"},
     "void h(const std::function<void()>& task) { std::function<void()> timed = [&] { task(); }; timed(); }",
     kHits, "p", "holds"},
    {"AssumeAParameterWithinAFixedLimit", {"cassert"},
     "struct Service { int limit = 2; bool any = false; void h(int n) { assert(n < limit || any); } };",
     kOnce, "assertions", "holds"},
    {"SpinOnAFlagThatNobodySets", {"atomic"},
     "struct Service { std::atomic<int> ready{0}; void h() { while (ready.load() == 0) {} } };",
     kOnce, "deadlock-free", "violated"},
    {"InitializeAnUnusedStaticOnce", {"atomic"},
     "std::atomic<int> loads; int load() { if (++loads > 1) hit = 1; return 0; } int h() { static int n = load(); return n; }",
     R"(handler("h"), never_hit)", "p", "holds"},
    {"FindALockFreeThatOnlyAGuardCalls", {"atomic", "mutex"},
     "struct Spin { std::atomic<bool> taken; void lock() { while (taken.exchange(true)) {} } void unlock() { taken = false; } };"
     "Spin spin; void h() { std::lock_guard held(spin); }",
     R"(handler("h"))", "deadlock-free", "holds"},
    {"FindAFlagClearThatOnlyATableSets", {},
     "static bool done; static void first() { hit = done; done = true; } void (*const table[])() = {first}; void h() { table[0](); }",
     kHits, "p", "holds"},
    {"FindItSetIfOtherCodeUsesTheTable", {},
     "static bool done; static void first() { done = true; } void (*const table[])() = {first};"
     "void h() { hit = done; table[0](); } void earlier() { table[0](); }",
     kHits, "p", "violated"},
}), name_of);

INSTANTIATE_TEST_SUITE_P(Containers, Construct, ::testing::ValuesIn(std::vector<Program>{
    {"ViewsKeepAllTheirConstructors", {"string_view"},
     R"(using namespace std::literals; constexpr auto narrow = "abc"sv; constexpr auto wide = U"abc"sv;
        static_assert(std::string_view(narrow.begin() + 1, narrow.end()) == "bc"sv);
        static_assert(std::u32string_view(wide.begin() + 1, wide.end()) == U"bc"sv);
        void h() { if (narrow.size() == 3) hit = 1; })",
     kHits, "p", "violated"},
    {"KeepAnObjectApartFromItsCount", {"deque", "memory"},
     "struct Job { int state = 5; }; std::deque<std::shared_ptr<Job>> jobs;"
     "void h() { jobs.push_back(std::make_shared<Job>()); jobs.front()->state = 6; jobs.pop_front(); }",
     R"(once("h"), invariant("p", cell<int>("Job::state"), [](int state) { return state >= 5; }))", "p", "holds"},
    {"WatchAnObjectThatIsHandedToAThread", {"memory", "thread"},
     "struct Job { int state = 0; }; Job other;"
     "void h() { other.state = 1; std::thread([job = std::make_shared<Job>()] { job->state = 3; }).join(); }",
     R"(once("h"), invariant("p", cell<int>("Job::state"), [](int state) { return state != 3; }))", "p", "violated"},
    {"CopyARecursiveValue", {"deque", "functional", "map", "string", "vector"},
     "struct Reply { int kind; std::vector<Reply> rows; std::string text; };"
     "struct Job { std::function<void()> done; std::multimap<int, int> tags; Reply reply; }; std::deque<Job> jobs;"
     "void h(const Job& job) { jobs.push_back(job); Job next = std::move(jobs.front()); jobs.pop_front(); hit = jobs.size(); }",
     kHits, "p", "holds"},
    {"KeepAPointer", {"vector"},
     "std::vector<int*> all; void h() { int x = 0; all.push_back(&x); *all.back() = 1; hit = x; }",
     kHits, "p", "violated"},
    {"HandAJobToAWorker", {"condition_variable", "deque"},
     R"(std::mutex m; std::condition_variable changed; std::deque<bool*> jobs;
        void h() { bool done = false; std::unique_lock lock(m); jobs.push_back(&done); changed.notify_all();
                   changed.wait(lock, [&] { return done; }); }
        void work() { std::unique_lock lock(m); changed.wait(lock, [] { return !jobs.empty(); });
                      *jobs.front() = true; jobs.pop_front(); changed.notify_all(); })",
     R"(once("h"), once("work"))", "deadlock-free", "holds"},
    {"JoinAStoredThread", {"mutex", "thread", "vector"},
     R"(std::mutex m; std::vector<std::thread> pool;
        void h() { std::lock_guard lock(m); pool.emplace_back([] { std::lock_guard lock(m); }); pool[0].join(); })",
     kOnce, "deadlock-free", "violated"},
    {"DestroyWhatTheyClear", {"vector"},
     "struct T { ~T() { hit = 1; } }; std::vector<T> all; void h() { all.emplace_back(); all.clear(); }",
     kHits, "p", "violated"},
    {"DestroyAJoinableThread", {"thread", "vector"},
     "std::vector<std::thread> pool; void h() { pool.emplace_back([] {}); pool.pop_back(); }",
     kOnce, "assertions", "violated"},
    {"KeepValuesInOrder", {"cassert", "queue"},
     "std::queue<int> line; void h() { line.push(1); line.push(2); assert(line.front() == 1); }",
     kOnce, "assertions", "holds"},
    {"RemoveIf", {"list"},
     R"(void h() { std::list<int> all{1, 2}; all.remove_if([](int x) { return x == 1; }); hit = all.size() != 1; })",
     kHits, "p", "holds"},
    {"TellPrivateKeysApart", {"map"},
     "void h() { std::map<int, int> own; own[1] = 5; own[2] = 6; hit = own[1] != 5; }",
     kHits, "p", "holds"},
    {"TallyAnUnknownLength", {"vector"},
     "void h(const std::vector<int>& all) { int n = 0; for (int x : all) ++n; if (n > 0) hit = 0; }",
     kHits, "p", "holds"},
    {"StrnlenStopsAtANullOrTheLimit", {"cstring"},
     R"(void h() { char raw[2] = {1, 2}; if (strnlen("abc", 8) != 3 || strnlen(raw, 2) != 2) hit = 1; })",
     kHits, "p", "holds"},
    {"StrnlenOfAKnownText", {"cstring"},
     R"(void h() { char name[8] = "abc"; if (strnlen(name, sizeof name) == 3) hit = 1; })", kHits, "p", "violated"},
    {"StrnlenOfAnUnknownTextIsWithinTheLimit", {"cstring"},
     "void h(const char* name) { if (strnlen(name, 8) > 8) hit = 1; }", kHits, "p", "holds"},
    {"TheLengthOfWhatSnprintfWroteIsAGuess", {"cstdio", "cstring"},
     R"(void h(unsigned n) { char text[8]; snprintf(text, 8, "%02u", n % 10); if (strlen(text) != 2) hit = 1; })",
     kHits, "p", "inconclusive:unknown-value"},
    {"ALetterThatStrcpyWroteIsAGuess", {"cstring"},
     R"(void h() { char text[8]; strcpy(text, "ab"); if (text[0] != 'a') hit = 1; })",
     kHits, "p", "inconclusive:unknown-value"},
    {"TheLengthOfWhatFgetsReadIsFree", {"cstdio", "cstring"},
     "void h() { char text[8]; fgets(text, 8, stdin); if (strlen(text) == 2) hit = 1; }", kHits, "p", "violated"},
    {"StrnlenOfAnUnknownText", {"cstring"},
     "void h(const char* name) { if (strnlen(name, 8) == 5) hit = 1; }", kHits, "p", "violated"},
}), name_of);

INSTANTIATE_TEST_SUITE_P(OutsideCalls, Construct, ::testing::ValuesIn(std::vector<Program>{
    {"FillAGlobal", {}, "static int box[2]; void fill(int*); void h() { fill(box); if (box[0] == 7) hit = 1; }",
     kHits, "p", "violated"},
    {"FillABuffer", {"unistd.h", "vector"},
     "void h(int fd) { std::vector<char> buffer(4); read(fd, buffer.data(), 4); if (buffer[0] == 'Q') hit = 1; }",
     kHits, "p", "violated"},
    {"RunACallback", {"functional"},
     "void each(std::function<void()>); void h() { bool any = false; each([&] { any = true; }); if (any) hit = 1; }",
     kHits, "p", "inconclusive:unknown-call"},
    {"RunALambda", {},
     "template <class F> void each(F); void h() { bool any = false; each([&] { any = true; }); if (any) hit = 1; }",
     kHits, "p", "inconclusive:unknown-call"},
    {"WriteThroughASharedPtr", {"memory"},
     R"(struct Reply { int code = 0; }; void fetch(std::shared_ptr<Reply>);
        void h() { auto reply = std::make_shared<Reply>(); fetch(reply); if (reply->code) hit = 1; })",
     kHits, "p", "violated"},
    {"WriteThroughASpan", {"span"},
     "void fill(std::span<int>); void h() { int pair[2] = {}; fill(pair); if (pair[0]) hit = 1; }",
     kHits, "p", "violated"},
    {"WriteThroughAReferenceWrapper", {"functional"},
     "void fill(std::reference_wrapper<int>); void h() { int x = 0; fill(std::ref(x)); if (x) hit = 1; }",
     kHits, "p", "violated"},
    {"WriteThroughAStruct", {"sys/uio.h"},
     "void h(int fd) { int x = 0; iovec part{&x, 4}; readv(fd, &part, 1); if (x) hit = 1; }",
     kHits, "p", "violated"},
    {"ThrowIntoACatchAll", {},
     "void send(); void h() { try { send(); } catch (...) { hit = 1; } }",
     kHits, "p", "violated"},
    {"ThrowAStandardException", {"exception"},
     "void send(); void h() noexcept { try { hit = 1; send(); hit = 0; } catch (const std::exception&) { hit = 0; } }",
     kEndsClear, "p", "holds"},
    {"ThrowAStandardExceptionInACoroutine", {"coroutine", "exception"},
     "void send(); Task h() { try { hit = 1; send(); hit = 0; } catch (std::exception&) { hit = 0; } co_return; }",
     kEndsClear, "p", "holds"},
    {"ThrowPastAStandardClause", {"exception"},
     "void send(); void h() { try { send(); } catch (const std::exception&) {} catch (...) { hit = 1; } }",
     kHits, "p", "violated"},
    {"ThrowPastAStandardClauseToTheCaller", {"exception"},
     R"(void send(); void retry(int n) { try { send(); } catch (const std::exception&) { if (n) retry(n - 1); } }
        void h() { try { retry(1); } catch (...) { hit = 1; } })",
     kHits, "p", "violated"},
    {"ThrowPastAStandardClauseToAnotherType", {"exception"},
     "void send(); void h() { try { send(); } catch (const std::exception&) {} catch (const char*) { hit = 1; } }",
     kHits, "p", "violated"},
    {"ThrowNothingThatNoClauseExpects", {"exception"},
     R"(void send();
        void h() { try { hit = 1; send(); hit = 0; } catch (std::exception&) { hit = 0; } catch (int) { hit = 0; } })",
     kEndsClear, "p", "holds"},
    {"ThrowIntoATryOfACoroutine", {"coroutine"},
     "Task send(); Task h() { try { co_await send(); } catch (...) { hit = 1; } }",
     kHits, "p", "violated"},
    {"DoNotThrowInACoroutineWithNoTry", {"coroutine"},
     "void log(); Task send(); Task h() { hit = 1; log(); co_await send(); hit = 0; }",
     kEndsClear, "p", "holds"},
    {"TakeAnIncompleteType", {},
     "struct Later; struct Sink { virtual Later put(Later); virtual void ping() {} }; void h(Sink& s) { s.ping(); hit = 1; }",
     kHits, "p", "violated"},
}), name_of);

INSTANTIATE_TEST_SUITE_P(Threads, Construct, ::testing::ValuesIn(std::vector<Program>{
    {"PublishWithoutOrder", {"atomic", "cassert"},
     R"(struct Config { int port; }; std::atomic<Config*> current;
        void h() { current.store(new Config{80}, std::memory_order_relaxed); }
        void use() { if (Config* config = current.load(std::memory_order_relaxed)) assert(config->port == 80); })",
     R"(once("h"), once("use"))", "assertions", "inconclusive:data-race"},
    {"PublishWithRelease", {"atomic", "cassert"},
     R"(struct Config { int port; }; std::atomic<Config*> current;
        void h() { current.store(new Config{80}, std::memory_order_release); }
        void use() { if (Config* config = current.load(std::memory_order_acquire)) assert(config->port == 80); })",
     R"(once("h"), once("use"))", "assertions", "holds"},
    {"HaveTheirOwnThreadLocals", {},
     "thread_local bool inside; void h() { if (inside) hit = 1; inside = true; }",
     R"(handler("h"), never_hit)", "p", "holds"},
    {"ReturnThroughJoin", {"cassert", "pthread.h"},
     R"(void h() { pthread_t thread; void* result = nullptr;
                   pthread_create(&thread, nullptr, [](void*) { return (void*)1; }, nullptr);
                   pthread_join(thread, &result); assert(result); })",
     kOnce, "assertions", "holds"},
}), name_of);

INSTANTIATE_TEST_SUITE_P(EarlierWrites, Construct, ::testing::ValuesIn(std::vector<Program>{
    {"AreNotWrittenByWhatHandlersCallThroughATable", {},
     "static int calls; static void count() { ++calls; } void (*table[])() = {count}; void h() { table[0](); hit = calls != 1; }",
     kHits, "p", "holds"},
    {"AreWrittenByWhatOnlyOtherCodeCalls", {},
     "static int calls; static void count() { ++calls; } void (*table[])() = {count}; void h() { hit = calls != 0; }",
     kHits, "p", "violated"},
}), name_of);

INSTANTIATE_TEST_SUITE_P(Draws, Construct, ::testing::ValuesIn(std::vector<Program>{
    {"AreNotNegative", {"stdlib.h"}, "void h() { hit = rand() < 0; }", kHits, "p", "holds"},
    {"ReachTheirMaximum", {"stdlib.h"}, "void h() { hit = rand() == RAND_MAX; }", kHits, "p", "violated"},
}), name_of);

INSTANTIATE_TEST_SUITE_P(Pointers, Construct, ::testing::ValuesIn(std::vector<Program>{
    {"PassThroughVarargs", {"cstdarg"},
     "void set(int n, ...) { va_list all; va_start(all, n); *va_arg(all, int*) = 1; } void h() { set(1, &hit); }",
     kHits, "p", "inconclusive:cell-escapes"},
    {"InAnAggregateLeaveItsInitializers", {"atomic"},
     R"(struct Database;
        struct Service { Database& database; bool open = true; std::atomic<int> left{-2}; void h() { if (open) ++left; } };)",
     R"(handler("h"), at_end("p", cell<int>("Service::left"), [](int n) { return n == 0; }))", "p", "holds"},
    {"ReachTheFirstFieldOfAPimpl", {"atomic", "memory"},
     R"(struct Door { struct Impl { std::atomic<int> opened{0}; }; std::unique_ptr<Impl> impl = std::make_unique<Impl>();
                      void h() { if (impl->opened == 0) ++impl->opened; } };)",
     R"(handler("h"), invariant("p", cell<int>("Impl::opened"), [](int n) { return n < 2; }))", "p", "stale"},
}), name_of);

INSTANTIATE_TEST_SUITE_P(Stores, Construct, ::testing::ValuesIn(std::vector<Program>{
    {"TellTwoKeysApart", {},
     "int get(int); void put(int, int); void h(int from, int to) { put(to, get(from)); }",
     kKeyed, "p", "inconclusive:several-objects"},
    {"KnowAKeyThatIsBuiltTwice", {"string"},
     R"(int get(const std::string&); void put(const std::string&, int);
        void h(int id) { put("user:" + std::to_string(id), get("user:" + std::to_string(id))); })",
     kKeyed, "p", "holds"},
    {"KeepUnequalKeysApart", {},
     R"(int get(int); void put(int, int);
        void h(int a, int b) { if (a == b) return; int x = get(a), y = get(b); put(a, x - 1); put(b, y + 1); })",
     R"(once("h"), at_end("p", store<int>("n").read("get").write("put", 1).initially(1).objects<2>(),
                          [](std::array<int, 2> n) { return n[0] + n[1] == 2; }))", "p", "holds"},
    {"ThrowIntoATry", {},
     "int get(int); void put(int, int); void h() { try { put(1, 1); } catch (...) { put(1, 2); } }",
     kKeyed, "p", "violated"},
    {"DoNotDropASecondCallback", {"functional"},
     R"(void get(int, std::function<void(int)>, std::function<void()>); void put(int, int);
        void h() { get(1, [](int) {}, [] { put(1, 2); }); })",
     kKeyed, "p", "inconclusive:unknown-call"},
    {"DoNotDropAGenericCallback", {},
     "template <class F> void get(int, F) {} void put(int, int); void h() { get(1, [](auto) { put(1, 2); }); }",
     kKeyed, "p", "inconclusive:unsupported"},
    {"DoNotDropAnOutParameter", {},
     "bool get(int, int*); void put(int, int); void h() { int n = 1; get(1, &n); put(1, n); }",
     kKeyed, "p", "inconclusive:unsupported"},
}), name_of);

INSTANTIATE_TEST_SUITE_P(Tasks, Construct, ::testing::ValuesIn(std::vector<Program>{
    {"DoNotDropASecondCallable", {"functional"},
     "void run(std::function<void()>, std::function<void()>); void h() { run([] {}, [] { hit = 1; }); }",
     R"(once("h"), never_hit, spawns("run"))", "p", "inconclusive:unknown-call"},
    {"MayTerminateOnAnException", {"coroutine", "exception"},
     R"(struct Detached { struct promise_type : Task::promise_type {
          Detached get_return_object(); void unhandled_exception() { std::terminate(); } }; };
        Detached h() { throw 1; co_return; })",
     kOnce, "assertions", "violated"},
    {"AwaitAStoreThroughAnEmptyAwaiter", {"coroutine"},
     R"(template <class T> struct Reply { bool await_ready(); void await_suspend(std::coroutine_handle<>); T await_resume(); };
        Reply<int> get(); Reply<void> put(int);
        Task h() { co_await put(co_await get() + 1); })",
     R"(handler("h").on("loop"),
        at_end("p", store<int>("n").read("get").write("put", 0).initially(0), [](int n) { return n == 2; }))", "p", "stale"},
    {"SuspendAtAnEmptyAwaiter", {"coroutine"},
     R"(struct Tick { bool await_ready(); void await_suspend(std::coroutine_handle<>); void await_resume(); };
        Tick tick(); static bool busy;
        Task h() { if (busy) hit = 1; busy = true; co_await tick(); busy = false; })",
     R"(handler("h").on("loop"), never_hit)", "p", "stale"},
    {"AwaitWorkOnAStrand", {"utility", "boost/asio/co_spawn.hpp", "boost/asio/io_context.hpp", "boost/asio/strand.hpp"},
     R"(using namespace boost::asio;
        io_context io; auto line = make_strand(io); static int issued;
        awaitable<int> next() { co_return ++issued; }
        awaitable<void> h() { if (co_await co_spawn(line, next(), use_awaitable) > 2) hit = 1; })",
     R"(handler("h"), never_hit)", "p", "holds"},
    {"MayStartElsewhere", {"coroutine"},
     R"(struct Hops { struct promise_type : Task::promise_type { Hops get_return_object(); Task initial_suspend(); }; };
        Hops h() { hit = 0; co_return; })",
     kHits, "p", "inconclusive:unsupported"},
}), name_of);
// clang-format on

TEST(Language, AnUnprototypedCFunctionIsFollowed) {
  const char* code = "static int hit; void set(); void h() { set(1); } void set(to) int to; { hit = to; }";
  EXPECT_EQ(verdict_of(artifact_of(model_of(code, kHits, "code.c")), "p"), "violated");
}

TEST(Language, WhatAnAggregateStartsAsIsListed) {
  const Json artifact = check({}, "struct Service { int& other; int left = 1; void h() { --left; } };",
                              R"(once("h"), cell<int>("Service::left"))");
  EXPECT_THAT(artifact["assumptions"].dump(), HasSubstr("The members of Service start as their own initializers say."));
}

// Natively, `h` sets `hit` if `set` has run before it.
TEST(Conversions, APointerFromOutsideMayLeadToAFunctionThatOtherCodeConverted) {
  const auto verdict = [](const char* hook, const char* set, const char* call) {
    const std::string code = fmt::format(R"(static int count;
static void add(int n) {{ count += n; }}
static void idle() {{}}
void (*other)() = idle;
struct Table {{ void (*call)(int); }} table{{add}};
struct Base {{ virtual void act() = 0; }};
struct Derived : Base {{ void act() override {{ ++count; }} }};
void outside(void (*)(int));
static {};
void set() {{ hook = {}; }}
void h() {{ count = 0; if (hook) {}; hit = count != 0; }})",
                                         hook, set, call);
    return verdict_of(check({"functional"}, code, kHits), "p");
  };
  const char* call = "((void (*)(int))hook)(1)";
  EXPECT_EQ(verdict("void* hook", "(void*)add", call), "inconclusive:unknown-value");
  EXPECT_EQ(verdict("long hook", "(long)add", call), "inconclusive:unknown-value");
  EXPECT_EQ(verdict("void (*hook)()", "(void (*)())add", call), "inconclusive:unknown-value");
  EXPECT_EQ(verdict("void* hook", "&table", "((Table*)hook)->call(1)"), "inconclusive:unknown-value");
  EXPECT_EQ(verdict("void* hook", "(Base*)new Derived", "((Base*)hook)->act()"), "inconclusive:unknown-value");
  EXPECT_EQ(verdict("void* hook", "(void*)add", "outside((void (*)(int))hook)"), "inconclusive:unknown-call");
  EXPECT_EQ(verdict("void* hook", "new std::function<void(int)>(add)", "(*(std::function<void(int)>*)hook)(1)"),
            "inconclusive:unsupported");
  EXPECT_EQ(verdict("void* hook", "(void*)idle", "((void (*)())hook)()"), "holds") << "this one does not";
}

TEST(Language, AModelCallsItsOwnHelperAndNotTheUsersOfThatName) {
  const char* code = R"(static int ends;
struct Job { void operator()() {} ~Job() { ++ends; } };
void unmake(Job*) {}
Job* make();
template <class R> R invoke(Job&) { hit = 1; }
template <class T> void* place(void*, Job&&) { hit = 1; return nullptr; }
void h() { { std::function<void()> job = Job(); job(); ends = 0; } if (ends != 1) hit = 1; })";
  EXPECT_EQ(verdict_of(check({"functional"}, code, kHits), "p"), "holds");
}

TEST(Language, AFormatThatIsNotALiteralMayStoreACount) {
  const auto verdict = [](const char* code) { return verdict_of(check({"cstdio"}, code, kHits), "p"); };
  EXPECT_EQ(verdict("void h(const char* format) { int n = 0; printf(format, &n); hit = n != 0; }"), "violated");
  EXPECT_EQ(verdict(R"(static int n, *count = &n;
void earlier(const char* format) { printf(format, count); }
void h() { hit = *count != 0; })"),
            "violated");
  EXPECT_EQ(verdict(R"(void h(const char* format) {
  char text[] = "a";
  int n = 0;
  printf(format, text);
  printf("%p 9%%n", &n);
  hit = text[0] != 'a' || n != 0;
})"),
            "holds");
}

TEST(Assumptions, ListWhereAnAliasFromOutsideIsRuledOut) {
  const auto assumed = [](const char* code) { return check({"vector"}, code, kHits)["assumptions"].dump(); };
  const auto listed = HasSubstr("code.cpp:4: The int that is used here comes from outside");
  EXPECT_THAT(assumed("void h(int& out) {\nout = 1; }"), listed);
  EXPECT_THAT(assumed("const int& find(); void h() { const int& n = find();\nhit = n == 7; }"), listed);
  EXPECT_THAT(assumed("void fill(int*); void h(int& out) {\nfill(&out); }"), listed);
  EXPECT_THAT(assumed("void h(const int& unused) { std::vector<int> own{0}; hit = own[0]; }"),
              Not(HasSubstr("from outside")));
}

TEST(Assumptions, ListWhereAStringIsTakenToHaveNoNul) {
  const Json artifact =
      check({"string"}, "void h(std::string text) {\nhit = std::string(text.c_str()) != text; }", kHits);
  EXPECT_THAT(artifact["assumptions"].dump(), HasSubstr("code.cpp:4: A string that is not known"));
}

TEST(Trace, LocatesACountedCallThatHasABody) {
  const Json artifact = check({}, "void send() {}\nvoid h() { send(); }",
                              R"(handler("h"), invariant("p", calls("send"), [](int n) { return n < 2; }))");
  EXPECT_EQ(find_card(artifact, "p")->value("/reason/at/line"_json_pointer, 0), 2);
}

TEST(Trace, NamesTheWriteThatOvertookACheck) {
  const Json artifact = check({}, "static int left = 1; void h() { if (left > 0) --left; }",
                              R"(handler("h"), invariant("p", cell<int>("left"), [](int n) { return n >= 0; }))");
  EXPECT_THAT(find_card(artifact, "stale-read:p")->at("reason")["message"].get<std::string>(),
              HasSubstr("then changed it to 0"));
}

TEST(Trace, LeavesOutALockThatNobodyShares) {
  const Json artifact = check({"mutex"}, "void h() { std::mutex own; std::lock_guard lock(own); hit = 1; }", kHits);
  EXPECT_THAT(find_card(artifact, "p")->at("trace").dump(), Not(HasSubstr("lock")));
}

TEST(Coverage, ALookupIsNoWrite) {
  const Json artifact =
      check({"set"}, "std::set<int> seen; void h(int key) { if (!seen.contains(key)) seen.insert(key); }",
            R"(once("h"), entry<bool>("seen"))");
  EXPECT_EQ(artifact["coverage"]["neverRun"], Json::array());
}

TEST(Coverage, ACallWithAnotherKeyIsNoWrite) {
  const Json artifact = check({}, "void put(const char*, int); void h() { put(\"a\", 1);\nput(\"b\", 1); }",
                              R"(once("h"), store<int>("a").initially(0).key(0, "a").write("put", 1))");
  EXPECT_EQ(artifact["coverage"]["neverRun"], Json::array());
}

TEST(Slicing, IrrelevantCodeAddsNoStates) {
  const auto states = [](int lines) {
    std::string noise;
    for (int line = 0; line < lines; ++line)
      noise += fmt::format("if (id > {0}) text += std::to_string(++seen + {0});", line);
    const std::string code = "int seen; void h(int id) { std::string text; if (hit) return; " + noise + " hit = 0; }";
    return check({"string"}, code, R"(handler("h"), never_hit)")["exploration"]["states"];
  };
  EXPECT_EQ(states(40), states(0));
}

}  // namespace
}  // namespace riffle::testing
