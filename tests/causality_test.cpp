#include "interleave/checks/causality.hpp"

#include "tests/snippet.hpp"
#include "verdicts/judge.hpp"

namespace riffle::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::Optional;
using enum Primitive;

std::optional<std::string> fault_in(const std::vector<Step>& steps) {
  return checks::find_acausal_step({.handlers = {{.function = "first"}, {.function = "second", .after = {0}}}}, steps);
}

Step on_mutex(Primitive primitive, int thread) { return {.primitive = primitive, .thread = thread, .location = 1}; }

Step on_cell(Primitive primitive, int thread, const char* before, const char* after) {
  return {.primitive = primitive, .thread = thread, .before = before, .after = after, .location = 2};
}

TEST(Causality, AcceptsAPossibleSchedule) {
  EXPECT_EQ(fault_in({on_mutex(Lock, 0), on_cell(Write, 0, "0", "1"), on_mutex(Unlock, 0), on_mutex(Lock, 1),
                      on_cell(Read, 1, "1", "1")}),
            std::nullopt);
}

TEST(Causality, RejectsAReadOfAnOverwrittenValue) {
  EXPECT_THAT(fault_in({on_cell(Write, 0, "0", "1"), on_cell(Read, 1, "0", "0")}),
              Optional(HasSubstr("Step 2 cannot happen: it sees 0, but the last write left 1")));
}

Step on_atomic(Primitive primitive, int thread, std::int64_t location, const char* after, model::Order order,
               bool lags = false) {
  return {.primitive = primitive,
          .thread = thread,
          .before = primitive == Read ? after : "0",
          .after = after,
          .lags = lags,
          .location = location,
          .atomic = true,
          .order = order};
}

TEST(Causality, LetsAReadLagOnlyWhereTheAxiomsDo) {
  using enum model::Order;
  const auto passes_message = [](model::Order store, model::Order load, const char* seen) {
    return fault_in({on_atomic(Write, 0, 1, "1", Relaxed), on_atomic(Write, 0, 2, "1", store),
                     on_atomic(Read, 1, 2, "1", load), on_atomic(Read, 1, 1, seen, Relaxed, true)});
  };
  EXPECT_EQ(passes_message(Release, Relaxed, "0"), std::nullopt);
  EXPECT_THAT(passes_message(Release, Acquire, "0"), Optional(HasSubstr("allows no execution")));
  EXPECT_THAT(passes_message(Relaxed, Relaxed, "7"), Optional(HasSubstr("allows no execution")));
  const auto buffers_stores = [](model::Order last) {
    return fault_in({on_atomic(Write, 0, 1, "1", Sequential), on_atomic(Read, 0, 2, "0", Sequential),
                     on_atomic(Write, 1, 2, "1", Sequential), on_atomic(Read, 1, 1, "0", last, true)});
  };
  EXPECT_EQ(buffers_stores(Acquire), std::nullopt);
  EXPECT_THAT(buffers_stores(Sequential), Optional(HasSubstr("allows no execution")));
}

TEST(Causality, RejectsTwoHoldersOfAMutex) {
  EXPECT_THAT(fault_in({on_mutex(Lock, 0), on_mutex(Lock, 1)}), Optional(HasSubstr("another thread holds the mutex")));
}

TEST(Causality, RejectsAJoinBeforeTheEnd) {
  EXPECT_THAT(fault_in({{.primitive = Spawn, .peer = 1}, {.primitive = Join, .peer = 1}}),
              Optional(HasSubstr("has not ended")));
}

TEST(Causality, RejectsAStartThatOvertakesAfter) {
  EXPECT_THAT(fault_in({{.primitive = Start, .thread = 1, .handler = 1}, on_cell(Write, 0, "0", "1")}),
              Optional(HasSubstr("ordered after")));
}

TEST(Causality, AShuffledCounterexampleViolatesTheCard) {
  const model::Model model =
      model_of("static int n, hit; void h() { if (++n == 2) hit = 1; }", "handler(\"h\"), never_hit");
  Findings findings = explore(model, {});
  ASSERT_FALSE(findings.acausal);
  std::vector<Step> steps = findings.capture.witnesses.at({Concern::Kind::Property, 0}).steps;
  std::ranges::reverse(steps);
  const std::optional<std::string> fault = checks::find_acausal_step(model.spec, steps);
  ASSERT_TRUE(fault);
  findings.acausal = Witness{*fault, steps};
  const verdicts::Card card = verdicts::judge(model, findings).cards.back();
  EXPECT_EQ(card.name, "causal-consistency");
  EXPECT_EQ(card.verdict, verdicts::Verdict::Violated);
}

}  // namespace
}  // namespace riffle::testing
