// The search under RC11, beyond the straight lines of litmus_test.cpp.
#include <fmt/format.h>

#include "tests/snippet.hpp"

namespace riffle::testing {
namespace {

using ::testing::HasSubstr;

constexpr const char* kAtomics = R"(#include <assert.h>
#include <pthread.h>
#include <stdlib.h>
enum { RLX, ACQ = 2, REL, ACQ_REL, SC };
#define GET(v, order) __atomic_load_n(&v, order)
#define SET(v, to, order) __atomic_store_n(&v, to, order)
#define ADD(v, order) __atomic_fetch_add(&v, 1, order)
#define SWAP(v, to, order) __atomic_exchange_n(&v, to, order)
#define FENCE(order) __atomic_thread_fence(order)
static int x, y, z, hit, plain;
)";
constexpr int kLinesOfAtomics = 10;
constexpr const char* kBoth = R"(once("a"), once("b"))";

Json check(const std::string& code, const std::string& items = kBoth, std::string_view file = "code.cpp") {
  // The robustness check is tested too.
  return artifact_of(model_of(kAtomics + code, items, file), {.double_checks = false});
}

/// The code has `ORDER` where one order is enough and a weaker one is not.
struct Protocol {
  const char* name;
  const char* code;
  const char* enough;
  const char* too_weak;
  const char* items = kBoth;
  const char* card = "assertions";
  const char* otherwise = "violated";
};

class Orders : public ::testing::TestWithParam<Protocol> {};

TEST_P(Orders, AreEnoughOrNot) {
  const Protocol& protocol = GetParam();
  for (const auto& [order, verdict] : {std::pair(protocol.enough, "holds"), {protocol.too_weak, protocol.otherwise}}) {
    const Json artifact = check(fmt::format("#define ORDER {}\n{}", order, protocol.code), protocol.items);
    EXPECT_EQ(verdict_of(artifact, protocol.card), verdict) << order;
    EXPECT_EQ(verdict_of(artifact, "causal-consistency"), "holds") << order;
  }
}

// clang-format off
INSTANTIATE_TEST_SUITE_P(All, Orders, ::testing::ValuesIn(std::vector<Protocol>{
    {"UpdateWhoseValueIsUnused", R"(
void a() { SET(x, 1, RLX); ADD(z, ORDER); if (!GET(y, RLX)) assert(ADD(hit, RLX) == 0); }
void b() { SET(y, 1, RLX); ADD(z, ORDER); if (!GET(x, RLX)) assert(ADD(hit, RLX) == 0); })", "ACQ_REL", "REL"},
    {"LoadWhoseValueIsUnused", R"(
void a() { SET(x, 1, RLX); SET(y, 1, REL); }
void b() { while (!GET(y, RLX)) {} GET(y, ORDER); assert(GET(x, RLX)); })", "ACQ", "RLX"},
    {"Seqlock", R"(
void a() { SET(z, 1, RLX); FENCE(REL); SET(x, 1, RLX); SET(y, 1, RLX); SET(z, 2, REL); }
void b() { int at, one, other;
  do { at = GET(z, ACQ); one = GET(x, RLX); other = GET(y, RLX); FENCE(ORDER); } while (at == 1 || at != GET(z, RLX));
  assert(one == other); })", "ACQ", "REL"},
    {"PetersonForEver", R"(static int wants[2];
void a(int me) { SET(wants[me], 1, RLX); SWAP(z, 1 - me, ORDER);
  while (GET(wants[1 - me], ACQ) && GET(z, ACQ) != me) {}
  assert(ADD(hit, RLX) == 0); __atomic_fetch_sub(&hit, 1, RLX); SET(wants[me], 0, REL); })", "ACQ_REL", "ACQ",
     R"(handler("a").args(instance_index).repeats())"},
    {"SpinlockForEver", R"(
void a() { do while (GET(z, RLX)) {} while (SWAP(z, 1, ORDER));
  SET(x, !GET(x, RLX), RLX); SET(y, !GET(y, RLX), RLX); assert(GET(x, RLX) == GET(y, RLX)); SET(z, 0, REL); })",
     "ACQ", "RLX", R"(handler("a").repeats())"},
    {"WritersThatChangeNothingForEver", R"(
void a() { SET(x, 1, RLX); SET(y, 1, REL); }
void b() { if (GET(y, ORDER)) assert(GET(x, RLX)); })", "ACQ", "RLX", R"(handler("a").repeats(), once("b").repeats())"},
    {"LostWakeup", R"(static pthread_mutex_t m = PTHREAD_MUTEX_INITIALIZER; static pthread_cond_t c = PTHREAD_COND_INITIALIZER;
void a() { SET(x, 1, RLX); FENCE(ORDER); if (GET(y, RLX)) { pthread_mutex_lock(&m); pthread_cond_signal(&c); pthread_mutex_unlock(&m); } }
void b() { pthread_mutex_lock(&m); SET(y, 1, RLX); FENCE(SC); while (!GET(x, RLX)) pthread_cond_wait(&c, &m); pthread_mutex_unlock(&m); })",
     "SC", "ACQ_REL", kBoth, "deadlock-free"},
    {"ThreadsWhoseNumberIsReused", R"(
static void* look(void*) { if (GET(y, ORDER)) assert(GET(x, RLX)); return 0; }
void a() { SET(x, 1, RLX); SET(y, 1, REL); SET(z, 1, RLX); assert(GET(hit, RLX) < 2); }
void b() { for (int i = 0; i < 2; ++i) { pthread_t t; pthread_create(&t, 0, look, 0); pthread_join(t, 0); }
  SET(hit, 1, RLX); assert(GET(z, RLX) < 2); })", "ACQ", "RLX"},
    {"PlainData", R"(
void a() { plain = 1; SET(y, 1, REL); }
void b() { if (GET(y, ORDER)) assert(plain); })", "ACQ", "RLX", kBoth, "assertions", "inconclusive:data-race"},
    {"AtomicThenPlain", R"(
void a() { SET(x, 1, REL); SET(y, 1, RLX); assert(GET(z, RLX) < 2); }
void b() { SET(z, 1, RLX); if (GET(y, RLX) + GET(x, ORDER) < 2) return; assert(x == 1); })", "ACQ", "RLX",
     kBoth, "assertions", "inconclusive:data-race"},
    {"LastWriteOfACell", R"(
void a() { SET(x, 1, ORDER); SET(y, 2, ORDER); }
void b() { SET(y, 1, ORDER); SET(x, 2, ORDER); })", "SC", "REL",
     R"(once("a"), once("b"), at_end("p", cells(cell<int>("x"), cell<int>("y")), [](int x, int y) { return x + y > 2; }))", "p"},
    {"StepOfAWriteThatIsOverwritten", R"(
void a() { SET(x, 1, RLX); SET(y, 1, REL); }
void b() { if (GET(y, ORDER)) SET(x, 2, RLX); })", "ACQ", "RLX",
     R"(once("a"), once("b"), step("p", cell<int>("x"), [](int from, int to) { return to > from; }))", "p"},
    {"DetachedThreadBeforeTheNext", R"(
static void* first(void*) { SET(x, 1, RLX); SET(y, 1, REL); return 0; }
static void* second(void*) { assert(GET(x, RLX)); return 0; }
void a() { pthread_t t; pthread_create(&t, 0, first, 0); pthread_detach(t);
  while (!GET(y, ORDER)) {}
  pthread_create(&t, 0, second, 0); pthread_join(t, 0); })", "ACQ", "RLX", R"(once("a"))"},
    {"AcquireOfOwnStore", R"(
void a() { plain = 1; SET(y, 1, REL); }
void b() { if (GET(y, ORDER)) { SET(y, 2, RLX); if (GET(y, ACQ)) assert(plain); } })", "ACQ", "RLX", kBoth, "assertions",
     "inconclusive:data-race"},
    {"SequenceThatTheReaderEnds", R"(
void a() { plain = 1; SET(x, 1, REL); __atomic_fetch_add(&x, 10, ORDER); }
void b() { SET(x, 5, RLX); if (GET(x, ACQ) == 15) assert(plain); })", "REL", "RLX", kBoth, "assertions",
     "inconclusive:data-race"},
    {"ObjectMadeBeforeAFence", R"(static int* shared;
void a() { int* made = new int(1); FENCE(ORDER); SET(shared, made, RLX); }
void b() { if (int* seen = GET(shared, ACQ)) assert(*seen == 1); })", "REL", "ACQ", kBoth, "assertions",
     "inconclusive:data-race"},
    {"ObjectWrittenAfterARelease", R"(static int* shared;
void a() { int* made = new int(0); SET(y, 1, REL); *made = 1; SET(shared, made, ORDER); }
void b() { if (GET(y, ACQ)) if (int* seen = GET(shared, ACQ)) assert(*seen == 1); })", "REL", "RLX", kBoth, "assertions",
     "inconclusive:data-race"},
    {"SeqCstLoadWhoseValueIsUnused", R"(static int one, other;
void a() { SET(x, 1, RLX); SET(one, 1, SC); GET(other, ORDER); if (!GET(y, RLX)) assert(ADD(hit, RLX) == 0); }
void b() { SET(y, 1, RLX); SET(other, 1, SC); GET(one, ORDER); if (!GET(x, RLX)) assert(ADD(hit, RLX) == 0); })", "SC", "ACQ"},
    {"FailedTryLock", R"(static pthread_mutex_t m = PTHREAD_MUTEX_INITIALIZER;
void a() { SET(x, 1, RLX); pthread_mutex_lock(&m); SET(y, 1, RLX); SET(z, 1, ORDER); }
void b() { if (pthread_mutex_trylock(&m) != 0) assert(GET(x, RLX) && (!GET(z, ACQ) || GET(y, RLX))); })", "REL", "RLX"},
    {"TemporalProperty", R"(
void a() { SET(x, 1, ORDER); if (!GET(y, ORDER)) ADD(hit, SC); }
void b() { SET(y, 1, ORDER); if (!GET(x, ORDER)) ADD(hit, SC); })", "SC", "RLX",
     R"(once("a"), once("b"), predicate("few", cell<int>("hit"), [](int hit) { return hit < 2; }), ltl("p", "[] few"))", "p",
     "inconclusive:weak-memory"},
}), [](const auto& info) { return info.param.name; });
// clang-format on

constexpr const char* kMessage = R"(void a() { SET(x, 1, RLX);
  SET(y, 1, RLX); }
void b() { if (GET(y, RLX))
  assert(GET(x, RLX)); })";

TEST(WeakMemory, ATraceNamesTheMissedWriteAndAHintTheWeakestOrders) {
  const Json artifact = check(kMessage);
  const Json& card = *find_card(artifact, "assertions");
  EXPECT_EQ(card["trace"]["steps"][3]["note"], "reads 0, though step 1 has written 1");
  EXPECT_EQ(card["trace"]["steps"][3]["missed"], 0);
  EXPECT_EQ(card["hint"]["checked"], true);
  EXPECT_THAT(card["hint"]["message"].get<std::string>(),
              ::testing::MatchesRegex(fmt::format("Use memory_order_release for the store to y at [^ ]*:{}:3, and "
                                                  "memory_order_acquire for the load of y at [^ ]*:{}:16.",
                                                  kLinesOfAtomics + 2, kLinesOfAtomics + 3)));
  EXPECT_THAT(artifact.dump(), HasSubstr("no load buffering"));
}

TEST(WeakMemory, ASearchThatDoesNotFinishProvesNothing) {
  const std::string code = std::string(kAtomics) + R"(
void a() { SET(x, 1, RLX); SET(x, 2, RLX); SET(y, 1, RLX); SET(y, 2, RLX); }
void b() { SET(y, 3, RLX); SET(x, 3, RLX); const int first = GET(y, RLX); assert(first + GET(x, RLX) < 7); })";
  const Json waived = artifact_of(model_of(code, std::string(kBoth) + ", assume_sequential_consistency()"));
  const model::Model model = model_of(code, kBoth);
  EXPECT_EQ(verdict_of(artifact_of(model), "assertions"), "holds");
  const Json limited =
      artifact_of(model, {.budget = {.max_states = waived["exploration"]["states"].get<std::uint64_t>() + 1}});
  EXPECT_EQ(verdict_of(limited, "assertions"), "inconclusive:weak-memory");
  EXPECT_THAT(limited.dump(), HasSubstr("did not finish"));
}

TEST(WeakMemory, OnlyCGoesOnWithAReleaseSequenceInItsOwnThread) {
  const char* code = R"(void a(void) { SET(x, 1, RLX); SET(y, 1, REL); SET(y, 2, RLX); }
void b(void) { if (GET(y, ACQ) == 2) assert(GET(x, RLX)); })";
  EXPECT_EQ(verdict_of(check(code, kBoth, "code.c"), "assertions"), "holds");
  EXPECT_EQ(verdict_of(check(code), "assertions"), "violated");
}

#ifdef __x86_64__
TEST(WeakMemory, AnMfenceIsAFence) {
  EXPECT_EQ(verdict_of(check(R"(
void a() { SET(x, 1, RLX); __builtin_ia32_mfence(); if (!GET(y, RLX)) assert(ADD(hit, RLX) == 0); }
void b() { SET(y, 1, RLX); __builtin_ia32_mfence(); if (!GET(x, RLX)) assert(ADD(hit, RLX) == 0); })"),
                       "assertions"),
            "holds");
}
#endif

TEST(WeakMemory, RacesWithBirthsAndDeathsGoByTheOrders) {
  const Scratch folder;
  folder.write("code.cpp", std::string(kAtomics) + R"(
struct Counted { int owners = 2, value = 0;
  void drop() { if (__atomic_fetch_sub(&owners, 1, ORDER) == 1) delete this; }
  void use() { value = 1; drop(); } };
static pthread_mutex_t* lazy;
void make() { SET(lazy, new pthread_mutex_t(PTHREAD_MUTEX_INITIALIZER), ORDER == RLX ? RLX : REL); }
void take() { if (pthread_mutex_t* seen = GET(lazy, ACQ)) { pthread_mutex_lock(seen); pthread_mutex_unlock(seen); } })");
  folder.write("spec.cpp", R"(#include <riffle/spec.hpp>
constexpr auto once = [](const char* name) { return riffle::handler(name).instances(1); };
constexpr riffle::Spec counted{once("Counted::use"), once("Counted::drop"), riffle::closed_world()};
constexpr riffle::Spec mutex{once("make"), once("take")};)");
  for (const char* spec : {"counted", "mutex"}) {
    for (const auto& [order, verdict] : {std::pair("ACQ_REL", "holds"), {"RLX", "violated"}}) {
      const Result run =
          folder.run(fmt::format("riffle check spec.cpp code.cpp --spec {} --output - -- -DORDER={}", spec, order));
      EXPECT_EQ(verdict_of(Json::parse(run.out), "data-race-free"), verdict) << spec;
    }
  }
}

TEST(WeakMemory, ATraceReplaysOnTheModelButNotNatively) {
  const Scratch folder;
  folder.write("code.cpp", std::string(kAtomics) + kMessage);
  folder.write("spec.cpp", R"(#include <riffle/spec.hpp>
constexpr riffle::Spec message{riffle::handler("a").instances(1), riffle::handler("b").instances(1)};)");
  EXPECT_THAT(folder.run("riffle check spec.cpp code.cpp --output run.json").out,
              HasSubstr("though step 1 has written 1"));
  EXPECT_EQ(schema_faults(Json::parse(read_file(folder.path() / "run.json"))), "");
  EXPECT_THAT(folder.run("riffle replay run.json assertions").out, HasSubstr("still reproduces"));
  EXPECT_THAT(folder.run("riffle replay run.json assertions --run | tr -s ' \\n' ' '").out,
              HasSubstr("no schedule can force it"));
  EXPECT_THAT(
      folder.run("sed -i 's/y, 1, RLX/y, 1, REL/; s/y, RLX/y, ACQ/' code.cpp; riffle replay run.json assertions").out,
      ::testing::Not(HasSubstr("still reproduces")));
}

}  // namespace
}  // namespace riffle::testing
