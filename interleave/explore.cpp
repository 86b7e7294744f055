#include "interleave/explore.hpp"

#include <malloc.h>

#include <algorithm>
#include <random>

#include "interleave/checks/causality.hpp"
#include "interleave/checks/risk.hpp"
#include "interleave/checks/vacuity.hpp"
#include "interleave/checks/weak_memory.hpp"
#include "interleave/confirmation.hpp"
#include "interleave/misuse.hpp"
#include "interleave/model/raising.hpp"
#include "interleave/repair/repairs.hpp"
#include "interleave/search/backends.hpp"
#include "interleave/search/probe.hpp"
#include "interleave/temporal/liveness.hpp"
#include "interleave/weak_search.hpp"

namespace riffle {
namespace {

using search::Budget;
using Kind = Concern::Kind;

// Cycles are looked for among this many states first, since the whole space may be too large to finish.
constexpr std::uint64_t kStatesForFirstCycles = 20'000;
constexpr int kSampledSchedules = 8;
constexpr std::size_t kMaxSampledMoves = 100;
// Extra time and memory for the atomic-steps search, so that a counterexample found just before a budget ran out can
// still be told from a stale read.
constexpr auto kGrace = std::chrono::milliseconds(400);
constexpr std::uint64_t kGraceShareOfMemory = 20;

class Explorer {
 public:
  Explorer(const model::Model& model, SearchOptions options) : model_(model), options_(options), machine_(model) {}
  Explorer(const model::Model& model, SearchOptions options, const Confirmation& confirmation)
      : model_(model), options_(options), machine_(model, machine::Precision::Exact), enough_(confirmation.enough()) {
    options_.budget = confirmation.budget();
    options_.on_witness = nullptr;
    machine_.solver().max_effort = confirmation.max_effort();
  }

  Findings run() {
    findings_.capture = search({}, enough_);
    if (machine_.has_weak_orders())
      search_weak_memory(model_, suspicions_, options_, refinements_, findings_,
                         std::bind_front(&Explorer::search_again, this));
    if (model_.spec.scan_rules && has_failures(findings_.capture)) {
      const Exploration serial = search({.serial = true}, {});
      excuse_misuse(findings_, serial, kept_.pairs, model_.spec.pool);
    }
    if (const std::set<Concern> open = left_for_atomic_steps(); !open.empty() && !model_.checks_memory()) {
      grant_grace(is_budget(findings_.capture.bounded_by) ? findings_.capture.bounded_by
                                                          : findings_.capture.temporal_bounded_by);
      findings_.atomic_steps = search({.atomic_steps = true}, open);
    }
    if (options_.explains) findings_.repairs = repair::find_repairs(machine_, refinements_, findings_, options_);
    return std::move(findings_);
  }

 private:
  /// What a scan's search takes with it through a Restart.
  struct Kept {
    search::SweptPairs pairs;
    std::size_t checked_pairs = 0;  // for weak memory orders
    std::optional<Observations> observed;
    std::vector<semantics::Identity> tasks;  // so that threads keep their numbers
  };

  /// One search, up to its end or its Restart. Freeing a large one takes seconds, so that waits until the memory is
  /// needed.
  struct Attempt {
    Attempt(machine::Machine& machine, semantics::Refinements& refinements, semantics::Rules rules,
            const Budget& budget, Exploration& exploration, const Kept& kept)
        : semantics(machine, refinements, rules), recorder(semantics, starts(budget, exploration, kept), exploration) {}

    /// None if set-up runs out of budget.
    std::vector<semantics::Assignments> starts(const Budget& budget, Exploration& exploration, const Kept& kept) {
      for (const semantics::Identity& task : kept.tasks) semantics.add_thread(task);
      if (kept.observed) semantics.observed() = *kept.observed;
      semantics.check_budget = budget.guard();
      try {
        return semantics.initial_states();
      } catch (const search::OutOfBudget& stop) {
        exploration.bounded_by = stop.bound;
        return {};
      }
    }

    semantics::Semantics semantics;
    search::Recorder recorder;
    std::unique_ptr<search::Search> search;
    std::optional<temporal::LivenessChecker> liveness;
  };

  void grant_grace(Bound stop) {
    Budget& budget = options_.budget;
    if (!is_budget(stop) || stop == Bound::MaxStates) return;
    abandoned_ = std::move(attempt_);
    budget.deadline = Budget::Clock::now() + kGrace;
    if (stop == Bound::Interrupt) budget.interrupted = nullptr;
    if (!budget.allows(budget.max_bytes / kGraceShareOfMemory))
      budget.max_bytes += budget.max_bytes / kGraceShareOfMemory;
  }

  std::set<Concern> left_for_atomic_steps() const {
    std::set<Concern> open;
    for (const auto& [concern, witness] : findings_.capture.witnesses) {
      if (concern.kind == Kind::Property && model_.spec.properties[concern.index].is_safety() && !witness.weak)
        open.insert(concern);
    }
    for (int handler = 0; handler < std::ssize(model_.handlers); ++handler) {
      if (model_.handlers[handler] && !model_.spec.handlers[handler].rows.empty())
        open.insert({Kind::Binding, handler});
    }
    return open;
  }

  Exploration search_again(const semantics::Rules& rules, const Budget& budget, const std::set<Concern>& enough) {
    const Budget whole = std::exchange(options_.budget, budget);
    Exploration searched = search(rules, enough, findings_.capture.witnesses);
    options_.budget = whole;
    return searched;
  }

  /// It may end once it has witnesses for the `wanted`. Those that are `known` are not looked for again.
  Exploration search(semantics::Rules rules, const std::set<Concern>& wanted,
                     const std::map<Concern, Witness>& known = {}) {
    rules.max_ops = options_.max_ops;
    Exploration exploration;
    kept_ = {};
    for (;;) {
      try {
        exploration.witnesses.insert(known.begin(), known.end());
        attempt_.reset();
        attempt_ = std::make_unique<Attempt>(machine_, refinements_, rules, options_.budget, exploration, kept_);
        if (rules.atomic_steps) {
          attempt_->recorder.only(wanted);
        } else {
          attempt_->recorder.stop_after(wanted);
        }
        attempt(attempt_->semantics, attempt_->recorder, exploration);
        return exploration;
      } catch (const semantics::Restart&) {
        // A race is not looked for again; any other witness may have lacked steps that are now visible.
        std::erase_if(exploration.witnesses, [&](const auto& found) {
          return !keeps_pairs() && (found.first.kind != Kind::Race || !refinements_.raced.contains(found.first.index));
        });
        if (keeps_pairs() && attempt_) keep_from(attempt_->semantics);
        exploration = {.witnesses = std::move(exploration.witnesses)};
      }
    }
  }

  // A refinement about cells would change what the earlier pairs had to be judged by.
  bool keeps_pairs() const { return model_.spec.scan_rules && model_.spec.cells.empty(); }

  void keep_from(semantics::Semantics& semantics) {
    if (std::exchange(kept_.checked_pairs, kept_.pairs.finished.size()) != kept_.pairs.finished.size() &&
        !semantics.rules().serial)
      check_weak_orders(semantics);
    kept_.observed = semantics.observed();
    kept_.tasks.clear();
    for (semantics::ThreadId thread = 0; thread < semantics.threads(); ++thread) {
      if (semantics.identity(thread).parent >= 0) kept_.tasks.push_back(semantics.identity(thread));
    }
  }

  void check_weak_orders(const semantics::Semantics& semantics) {
    if (semantics.rules().memory != semantics::MemoryModel::Sequential) return;
    for (checks::Suspicion& suspicion : checks::find_weak_rings(semantics)) suspicions_.insert(std::move(suspicion));
  }

  std::unique_ptr<search::Search> backend(semantics::Semantics& semantics, search::Recorder& recorder,
                                          Exploration& exploration) {
    if (options_.backend == Backend::Enumerate) return enumeration(semantics, recorder, options_.budget, exploration);
    search::GraphOptions graph = options_.graph;
    graph.reduces = graph.reduces && !semantics.rules().atomic_steps && !semantics.rules().serial && !options_.max_ops;
    if (keeps_pairs()) graph.swept = &kept_.pairs;
    return graph_search(semantics, recorder, options_.budget, exploration, graph);
  }

  void report_progress(semantics::Semantics& semantics, const Exploration& exploration) {
    if (options_.on_progress) options_.on_progress(exploration);
    if (!options_.on_witness || semantics.rules().atomic_steps || semantics.has_widened() || model_.spec.scan_rules)
      return;
    const std::size_t known = announced_.size();
    for (const auto& [concern, witness] : exploration.witnesses) {
      if (!witness.unconfirmed()) announced_.insert(concern);
    }
    if (announced_.size() == known) return;
    Findings so_far{.capture = exploration, .observed = semantics.observed()};
    for (auto& [concern, witness] : so_far.capture.witnesses) witness.doubtful = witness.unconfirmed();
    options_.on_witness(so_far);
  }

  void attempt(semantics::Semantics& semantics, search::Recorder& recorder, Exploration& exploration) {
    options_.budget.tick = [&] { report_progress(semantics, exploration); };
    try {
      if (!recorder.initial_states().empty()) {
        if (!semantics.rules().atomic_steps && !semantics.weak_slot() && !semantics.cells().subjects().empty()) {
          attempt_->liveness.emplace(semantics, recorder, options_.budget, exploration, options_.graph.jobs);
          attempt_->liveness->search(std::min(kStatesForFirstCycles, options_.budget.max_states));
        }
        search::gather_serial_outcomes(semantics, recorder, options_.budget, options_.graph.jobs);
        (attempt_->search = backend(semantics, recorder, exploration))->run();
      }
      if (exploration.held_back != 0) exploration.bounded_by = Bound::Constraint;
      if (exploration.truncated != 0) exploration.bounded_by = Bound::MaxOps;
    } catch (const search::OutOfBudget& stop) {
      exploration.bounded_by = stop.bound;
    } catch (const std::bad_alloc&) {
      exploration.bounded_by = Bound::Memory;
    }
    if (attempt_->liveness && !is_budget(exploration.bounded_by)) finish_liveness(exploration);
    semantics.check_budget = nullptr;
    if (semantics.rules().serial && !model_.checks_outcomes()) return;
    if (!model_.checks_outcomes() && !semantics.has_widened()) {
      for (const auto& [concern, witness] : exploration.witnesses) check_causality(witness.steps);
    }
    Observations& observed = findings_.observed;
    if (semantics.rules().atomic_steps) {
      observed.broken.merge(semantics.observed().broken);
      observed.supplied.merge(semantics.observed().supplied);
      return;
    }
    observed = semantics.observed();
    observed.executed.insert(machine_.ran_unseen().begin(), machine_.ran_unseen().end());
    if (is_budget(exploration.bounded_by) || exploration.bounded_by == Bound::Violation) return;
    for (int index = 0; index < std::ssize(model_.spec.properties); ++index) {
      const bool unbroken = model_.spec.properties[index].kind == spec::Property::Kind::Invariant &&
                            !exploration.witnesses.contains({Kind::Property, index});
      if (unbroken && checks::never_at_risk(semantics, index)) observed.never_at_risk.insert(index);
    }
    for (model::Gap& gap : checks::find_dropped_threads(model_, observed)) observed.gaps.insert(std::move(gap));
    check_weak_orders(semantics);
    if (model_.scope == model::Scope::Declared && !recorder.initial_states().empty())
      sample_schedules(semantics, recorder);
  }

  // Running out here leaves the other cards as they are.
  void finish_liveness(Exploration& exploration) {
    temporal::LivenessChecker& liveness = *attempt_->liveness;
    try {
      if (liveness.finished()) return;
      attempt_->search.reset();
      liveness.search(options_.budget.max_states);
      if (!liveness.finished()) exploration.temporal_bounded_by = Bound::MaxStates;
    } catch (const search::OutOfBudget& stop) {
      exploration.temporal_bounded_by = stop.bound;
    } catch (const std::bad_alloc&) {
      exploration.temporal_bounded_by = Bound::Memory;
    }
  }

  void sample_schedules(semantics::Semantics& semantics, search::Recorder& recorder) {
    const search::PlainSpace space(semantics);
    std::minstd_rand random(1);  // The same inputs must give the same artifact
    for (int sample = 0; sample < kSampledSchedules; ++sample) {
      std::vector<Step> steps;
      search::PlainSpace::State state =
          space.apply({}, recorder.initial_states()[random() % recorder.initial_states().size()]);
      for (std::size_t moves = 0; moves < kMaxSampledMoves; ++moves) {
        const std::size_t first = random();
        std::shared_ptr<const semantics::ThreadMoves> thread_moves;
        for (int tried = 0; tried < semantics.threads() && (!thread_moves || thread_moves->moves.empty()); ++tried) {
          thread_moves = space.moves_of(state, static_cast<int>((first + tried) % semantics.threads()), true);
        }
        if (!thread_moves || thread_moves->moves.empty()) break;
        const semantics::Move& move = thread_moves->moves[random() % thread_moves->moves.size()];
        steps.insert(steps.end(), move.steps.begin(), move.steps.end());
        if (move.halts) break;
        state = space.apply(state, move.writes);
      }
      if (!semantics.has_widened()) check_causality(steps);
    }
  }

  void check_causality(const std::vector<Step>& steps) {
    ++findings_.schedules_checked;
    if (auto fault = checks::find_acausal_step(model_.spec, steps)) findings_.acausal = {*std::move(fault), steps};
  }

  const model::Model& model_;
  SearchOptions options_;
  machine::Machine machine_;
  std::set<Concern> enough_;
  semantics::Refinements refinements_;
  Findings findings_;
  Kept kept_;
  std::unique_ptr<Attempt> attempt_;
  std::unique_ptr<Attempt> abandoned_;
  std::set<Concern> announced_;
  std::set<checks::Suspicion> suspicions_;
};

}  // namespace

Findings explore(const model::Model& model, SearchOptions options) {
  if (model.checks_outcomes()) return Explorer(model, options, Confirmation(model, options)).run();
  auto explorer = std::make_unique<Explorer>(model, options);
  Findings findings = explorer->run();
  // A model that is too small is searched again in any case.
  const auto is_too_small = [&] { return model::raise_counts(model, findings.observed.gaps).has_value(); };
  if (const Confirmation confirmation(model, findings, options); confirmation.wanted() && !is_too_small()) {
    explorer.reset();
    explorer = std::make_unique<Explorer>(model, options, confirmation);
    findings = confirmation.merge(model, std::move(findings), explorer->run());
  } else {
    findings = Confirmation::without_solver(std::move(findings));
  }
  // A search with other counts needs the memory: the next larger one, or the memory check of the one before.
  const bool is_last = is_budget(findings.capture.bounded_by) ? !model.raised.any() : !is_too_small();
  if (model.spec.scan_rules) {
    // Its other cards need the memory.
    explorer.reset();
    malloc_trim(0);
  } else if (options.exits_soon && is_last) {
    static_cast<void>(explorer.release());
  }
  return findings;
}

}  // namespace riffle
