// Seeded litmus programs, from source: the outcomes that riffle reaches are those that RC11's axioms allow.
#include <fmt/format.h>

#include <cstdlib>
#include <random>

#include "interleave/search/backends.hpp"
#include "tests/rc11.hpp"
#include "tests/snippet.hpp"

namespace riffle::testing {
namespace {

using rc11::Instruction;
using rc11::Kind;
using rc11::Mode;

/// Only a ring of threads, each with two locations, can do more than an interleaving. So each program is such a ring,
/// with accesses and fences strewn in.
class Generator {
 public:
  explicit Generator(unsigned seed) : random_(seed), seq_cst_in_ten_(std::array{0, 2, 5, 8}[below(4)]) {}

  rc11::Program program() && {
    const int threads = 2 + below(3);
    const int locations = threads == 2 ? 2 : 2 + below(2);
    int extras = 8 - 2 * threads + below(2);
    for (int thread = 0; thread < threads; ++thread) {
      const int first = thread % locations;
      if (threads == 2 || below(5) != 0) add_access(thread, first);
      if (extras > 0 && below(3) == 0) add_access(thread, below(locations)), --extras;
      if (below(3) == 0) program_.code.push_back({.thread = thread, .kind = Kind::Fence, .mode = mode(Kind::Fence)});
      add_access(thread, (first + 1) % locations);
      if (extras > 0 && below(4) == 0) add_access(thread, below(locations)), --extras;
    }
    for (int location = 0; location < locations; ++location) {
      if (below(5) != 0) program_.observed.push_back(location);
    }
    return std::move(program_);
  }

 private:
  static constexpr int kMostWrites = 3;

  int below(int limit) { return static_cast<int>(random_() % limit); }

  Mode mode(Kind kind) {
    if (below(10) < seq_cst_in_ten_) return Mode::SeqCst;
    if (kind == Kind::Fence) return static_cast<Mode>(1 + below(4));
    if (kind == Kind::Load || kind == Kind::Store)
      return below(2) == 0 ? Mode::Relaxed : kind == Kind::Load ? Mode::Acquire : Mode::Release;
    return static_cast<Mode>(below(4));
  }

  void add_access(int thread, int location) {
    using enum Kind;
    const std::array kinds{Load, Load, Load, Load, Store, Store, Store, Store, Add, Exchange, CompareExchange};
    const Kind kind = writes_[location] == kMostWrites ? Load : kinds[below(kinds.size())];
    program_.code.push_back({.thread = thread,
                             .kind = kind,
                             .location = location,
                             .mode = mode(kind),
                             .on_failure = mode(Load),
                             .operand = kind == Load ? 0 : 1 << writes_[location]++,
                             .expected = below(3),
                             .observed = below(8) != 0});
  }

  std::mt19937 random_;
  int seq_cst_in_ten_;
  std::array<int, rc11::kLocations> writes_{};
  rc11::Program program_;
};

std::string expression_of(const Instruction& one) {
  const auto name = [](Mode mode) {
    return std::string("__ATOMIC_") +
           std::array{"RELAXED", "ACQUIRE", "RELEASE", "ACQ_REL", "SEQ_CST"}[static_cast<std::size_t>(mode)];
  };
  const std::array forms{"__atomic_load_n(&x{0}, {2})",
                         "__atomic_store_n(&x{0}, {1}, {2})",
                         "__atomic_fetch_add(&x{0}, {1}, {2})",
                         "__atomic_exchange_n(&x{0}, {1}, {2})",
                         "({{ int e = {3}; __atomic_compare_exchange_n(&x{0}, &e, {1}, false, {2}, {4}); e; }})",
                         "__atomic_thread_fence({2})"};
  return fmt::format(fmt::runtime(forms[static_cast<std::size_t>(one.kind)]), one.location, one.operand, name(one.mode),
                     one.expected, name(one.on_failure));
}

/// Each thread is a handler, and one more puts the outcome together when they have ended.
std::pair<std::string, std::string> source_and_spec_of(const rc11::Program& program) {
  std::string code = "static int x0, x1, x2; static long outcome = -1;\n";
  std::string digits = "0L";
  std::vector<std::string> items;
  std::vector<std::string> afters;
  for (int thread = 0; thread <= program.code.back().thread; ++thread) {
    std::string body;
    std::string own = "0L";
    std::int64_t scale = 1;
    for (int index = 0; const Instruction& one : program.code) {
      if (one.thread != thread) continue;
      const bool is_kept = one.reads() && one.observed;
      body += fmt::format("  {}{};\n", is_kept ? fmt::format("const int r{} = ", ++index) : "", expression_of(one));
      if (is_kept) own = fmt::format("({}) * {} + r{}", own, rc11::kBase, index);
      if (is_kept) scale *= rc11::kBase;
    }
    code += fmt::format("static long read{0};\nvoid t{0}() {{\n{1}  read{0} = {2};\n}}\n", thread, body, own);
    digits = fmt::format("({}) * {} + read{}", digits, scale, thread);
    afters.push_back(fmt::format(R"(.after("t{}"))", thread));
    items.push_back(fmt::format(R"(once("t{}"))", thread));
  }
  for (const int location : program.observed)
    digits = fmt::format("({}) * {} + __atomic_load_n(&x{}, __ATOMIC_RELAXED)", digits, rc11::kBase, location);
  return {code + fmt::format("void last() {{ outcome = {}; }}\n", digits),
          fmt::format(R"({}, once("last"){}, invariant("p", cell<long>("outcome"), [](long) {{ return true; }}))",
                      fmt::join(items, ", "), fmt::join(afters, ""))};
}

unsigned programs_wanted(unsigned by_default) {
  const char* wanted = std::getenv("RIFFLE_LITMUS_PROGRAMS");
  return wanted ? std::stoul(wanted) : by_default;
}

std::set<std::int64_t> outcomes_in(const Observations& observed) {
  const CellHistory& history = observed.histories.at(0);
  EXPECT_FALSE(history.overflowed);
  std::set<std::int64_t> reached;
  for (const auto& [change, legal] : history.changes) reached.insert(change.second);
  return reached;
}

std::string in_digits(const std::set<std::int64_t>& outcomes) { return fmt::format("{:x}", fmt::join(outcomes, " ")); }

TEST(Litmus, OutcomesAreThoseOfTheAxioms) {
  const unsigned programs = programs_wanted(20);
  unsigned with_lags = 0;
  for (unsigned seed = first_seed(); seed < first_seed() + programs; ++seed) {
    const rc11::Program program = Generator(seed).program();
    const auto [code, items] = source_and_spec_of(program);
    SCOPED_TRACE(fmt::format("seed {}\n{}", seed, code));
    const Findings findings = explore(model_of(code, items), {.patient = true, .double_checks = false});
    ASSERT_THAT(findings.observed.gaps, ::testing::IsEmpty()) << findings.observed.gaps.begin()->message;
    EXPECT_FALSE(findings.acausal) << findings.acausal->message;
    EXPECT_EQ(in_digits(outcomes_in(findings.observed)), in_digits(rc11::outcomes(program)));
    with_lags += findings.observed.weak_orders.empty() ? 0 : 1;
  }
  RecordProperty("searched under RC11", static_cast<int>(with_lags));
  EXPECT_GE(with_lags, programs / 3);
}

/// The search that only proves, by itself. Also gives whether it has widened.
std::pair<std::set<std::int64_t>, bool> widened_outcomes(const model::Model& model) {
  machine::Machine machine(model);
  for (semantics::Refinements refinements;;) {
    try {
      semantics::Semantics semantics(machine, refinements, {.memory = semantics::MemoryModel::Widened});
      Exploration exploration;
      search::Recorder recorder(semantics, semantics.initial_states(), exploration);
      // A race would end the search.
      recorder.only({{Concern::Kind::Deadlock}});
      search::Budget budget;
      search::graph_search(semantics, recorder, budget, exploration, {})->run();
      return {outcomes_in(semantics.observed()), refinements.has_widened};
    } catch (const semantics::Restart&) {
      continue;
    }
  }
}

TEST(Litmus, WideningLosesNoOutcome) {
  const unsigned programs = programs_wanted(8);
  unsigned widened = 0;
  for (unsigned seed = first_seed(); seed < first_seed() + programs; ++seed) {
    rc11::Program program = Generator(seed).program();
    for (Instruction& one : program.code) {
      one.operand %= 2;
      if (one.kind == Kind::Add && one.operand != 0) one.kind = Kind::Exchange;
    }
    // As a loop would, one store is undone and made again.
    if (const auto store = std::ranges::find(program.code, Kind::Store, &Instruction::kind);
        store != program.code.end()) {
      Instruction undone = *store;
      undone.operand = 1 - store->operand;
      program.code.insert(store, {*store, undone});
    }
    const auto [code, items] = source_and_spec_of(program);
    SCOPED_TRACE(fmt::format("seed {}\n{}", seed, code));
    const auto [reached, has_widened] = widened_outcomes(model_of(code, items));
    const std::set<std::int64_t> allowed = rc11::outcomes(program);
    EXPECT_TRUE(has_widened ? std::ranges::includes(reached, allowed) : reached == allowed)
        << in_digits(reached) << " against " << in_digits(allowed);
    widened += has_widened ? 1 : 0;
  }
  RecordProperty("widened", static_cast<int>(widened));
  EXPECT_GE(widened, programs / 4);
}

}  // namespace
}  // namespace riffle::testing
