#include "verdicts/judge.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>

#include "interleave/model/approximation.hpp"
#include "interleave/model/raising.hpp"
#include "interleave/repair/stale_read.hpp"
#include "verdicts/blockers.hpp"
#include "verdicts/claims.hpp"
#include "verdicts/coverage.hpp"
#include "verdicts/hints.hpp"
#include "verdicts/internals.hpp"
#include "verdicts/story.hpp"

namespace riffle::verdicts {
namespace {

using model::Criteria;
using model::Gap;
using model::Reason;
using Kind = spec::Property::Kind;

const model::Narrower kHeldBack{
    "Length of a run", Reason::Truncated,
    "The constraint {name} held states back, and this card depends on what follows them. Loosen it, or leave it out."};

Gap budget_gap(Bound bound) {
  const char* message =
      bound == Bound::MaxStates ? "The search ran out of states. Raise --max-states, or lower the instances."
      : bound == Bound::Memory  ? "The search ran out of memory. Raise --max-memory, or lower the instances."
      : bound == Bound::Time    ? "The search ran out of time. Raise --timeout, or lower the instances; a counter that "
                                  "only grows needs a riffle::constraint."
                                : kInterrupted;
  return {Reason::Budget, {}, message};
}

const Witness* witness_in(const Exploration* exploration, const Concern& concern) {
  const auto* found = exploration ? exploration->best_of(concern) : nullptr;
  return found ? &found->second : nullptr;
}

std::optional<Hint> hint_in(const Findings& findings, const Concern& concern) {
  const auto* shown = findings.capture.best_of(concern);
  const auto repair = findings.repairs.find(shown ? shown->first : concern);
  return repair == findings.repairs.end() ? std::nullopt : std::optional(hint_for(repair->second));
}

Gap impure(std::string_view what, std::string_view fault, const Location& at) {
  return {Reason::Unsupported, at,
          fmt::format("The {} {}. It must be a pure function of the values that it is given.", what, fault)};
}

std::set<Gap> gaps_of(const model::Model& model, const Findings& findings) {
  std::set<Gap> gaps(model.standing_gaps.begin(), model.standing_gaps.end());
  gaps.insert(findings.observed.gaps.begin(), findings.observed.gaps.end());
  for (int index = 0; index < std::ssize(model.spec.properties); ++index) {
    const spec::Property& property = model.spec.properties[index];
    const auto broken = findings.observed.broken.find(property.code);
    if (property.kind == Kind::Constraint && broken != findings.observed.broken.end())
      gaps.insert(impure("constraint's predicate", broken->second, property.at));
    // These two have no card of their own, and decide which states the other cards see.
    if ((property.kind == Kind::Constraint || property.kind == Kind::Terminal) &&
        findings.observed.unjudged.contains(index))
      gaps.insert(findings.observed.unjudged.at(index));
  }
  if (is_budget(findings.capture.bounded_by)) gaps.insert(budget_gap(findings.capture.bounded_by));
  return gaps;
}

/// The gaps that spoil a card which depends on `criteria`, the most fundamental first. Every card depends on who runs.
std::vector<Gap> spoiling(const std::set<Gap>& all, Criteria criteria) {
  std::vector<Gap> gaps;
  std::ranges::copy_if(all, std::back_inserter(gaps),
                       [&](const Gap& gap) { return (gap.criteria & (criteria | model::kScheduling)) != 0; });
  return gaps;
}

void tell_counterexample(Card& card, const Witness& witness) {
  card.verdict = Verdict::Violated;
  card.code = "counterexample";
  card.message = witness.message;
  card.trace = essential_steps(witness.steps);
  if (!card.trace->empty()) card.at = card.trace->back().at;
}

class Judge {
 public:
  Judge(const model::Model& model, const Findings& findings, const Searched& memory, const Searched& outcomes)
      : model_(model),
        memory_(memory),
        outcomes_(outcomes),
        spec_(model.spec),
        findings_(findings),
        atomic_(findings.atomic_steps ? &*findings.atomic_steps : nullptr),
        gaps_(gaps_of(model, findings)),
        memory_gaps_(gaps_of(memory.model, memory.findings)),
        outcome_gaps_(gaps_of(outcomes.model, outcomes.findings)) {
    if (const Witness* race = witness_in(&memory.findings.capture, {Concern::Kind::DataRace});
        race && spec_.scan_rules) {
      for (std::set<Gap>* gaps : {&gaps_, &memory_gaps_, &outcome_gaps_})
        std::erase_if(*gaps, [&](const Gap& gap) { return gap.reason == Reason::DataRace && !race->doubtful; });
    }
    add_bound();
    report_.exploration = findings.capture;
    report_.binding = "derived";
  }

  Report run() && {
    for (int index = 0; index < std::ssize(spec_.properties); ++index) {
      if (spec_.properties[index].has_card()) judge_property(index);
    }
    if (spec_.serializable) judge_outcomes();
    for (int index = 0; index < std::ssize(spec_.handlers); ++index) {
      if (!spec_.handlers[index].rows.empty()) judge_binding(index);
    }
    for (int cell = 0; cell < std::ssize(spec_.cells); ++cell) {
      if (spec_.cells[cell].kind != spec::Cell::Kind::Calls) judge_races_on(cell);
    }
    std::vector<Gap> scheduling = spoiling(0);
    for (int index = 0; index < std::ssize(spec_.properties); ++index) {
      if (spec_.properties[index].kind == Kind::Terminal)
        add_broken(spec_.properties[index].code, "predicate", spec_.properties[index].at, scheduling);
    }
    add({.name = "deadlock-free", .declared_at = spec_.at}, witness_in(&findings_.capture, {Concern::Kind::Deadlock}),
        scheduling, spec_.scan_rules, "Every handler can finish, or is excused.");
    add({.name = "assertions", .declared_at = spec_.at}, witness_in(&findings_.capture, {Concern::Kind::Assertion}),
        spoiling(model::kAssertions), true, "No assertion on tracked values fails.");
    judge_memory();
    if (spec_.scan_rules) {
      add_violations(memory_.model, memory_.findings, memory_gaps_);
      add_violations(outcomes_.model, outcomes_.findings, outcome_gaps_);
      add_violations(model_, findings_, gaps_);
      report_.races = memory_.findings.observed.races;
    }
    if (!spec_.scan_rules || findings_.acausal) {
      add({.name = "causal-consistency", .gates = false, .declared_at = spec_.at},
          findings_.acausal ? &*findings_.acausal : nullptr, gaps_if_no_schedules(), true,
          fmt::format("All {} schedules that were checked respect happens-before.", findings_.schedules_checked));
    }
    add_hints();
    mark_all_internals();
    resolve_claims(std::array{&report_}, std::array{&report_});
    // A scan has no cells, and its outlines can take longer than its search.
    if (!spec_.scan_rules || !spec_.cells.empty()) report_.coverage = coverage_of(model_, findings_, report_.cards);
    return std::move(report_);
  }

 private:
  std::vector<Gap> spoiling(Criteria criteria) const { return verdicts::spoiling(gaps_, criteria); }

  void mark_all_internals() {
    std::set<std::string> scalars;
    for (const model::Model* model : {&model_, &memory_.model, &outcomes_.model}) scalars.merge(scalar_names(*model));
    mark_internals(report_, scalars);
  }

  Card& add_from_memory(Card card, const Concern& concern, Criteria criteria, std::string if_holds) {
    Card& added = add(std::move(card), witness_in(&memory_.findings.capture, concern),
                      verdicts::spoiling(memory_gaps_, criteria), true, std::move(if_holds));
    added.raised = memory_.model.raised;
    if (added.raised.any() && added.raised != model_.raised && added.verdict != Verdict::Inconclusive)
      added.message += fmt::format(" This card's search has {}.", model::describe(added.raised));
    if (added.trace) tell_as_of_other_model(*added.trace);
    if (added.verdict == Verdict::Violated) added.hint = hint_in(memory_.findings, concern);
    return added;
  }

  void judge_outcomes() {
    const Concern concern{Concern::Kind::Outcome};
    Card& card =
        add({.name = spec::kSerializable, .declared = true, .declared_at = *spec_.serializable},
            witness_in(&outcomes_.findings.capture, concern), verdicts::spoiling(outcome_gaps_, model::kOutcomes),
            spec_.scan_rules, "Every run that ends has the outcome of a serial run.");
    card.raised = outcomes_.model.raised;
    if (!card.trace) return;
    tell_interruption(report_, card);
    if (card.verdict == Verdict::Violated) card.hint = hint_in(outcomes_.findings, concern);
  }

  void add_violations(const model::Model& model, const Findings& findings, const std::set<Gap>& gaps) {
    const auto unseen = std::ranges::find_if(gaps, [](const Gap& gap) {
      return gap.reason == Reason::UnknownCall && !gap.stops && (gap.criteria & model::kScheduling) != 0;
    });
    // Past such a gap a run is doubtful because its values are wrong, and not because they are guessed.
    const bool has_wrong_values =
        std::ranges::any_of(gaps, [](const Gap& gap) { return gap.reason == Reason::Unsupported && !gap.stops; });
    for (const auto& [concern, witness] : findings.capture.witnesses) {
      const auto whole = std::ranges::find_if(report_.cards, [&](const Card& card) {
        return (card.verdict == Verdict::Violated || witness.doubtful) &&
               concern_of(spec_, card.name) == concern.of_any_cause();
      });
      const bool may_be_real = model.checks_memory() && !has_wrong_values && !concern.cause.empty();
      if (whole == report_.cards.end() || (witness.doubtful && !may_be_real)) continue;
      Card card = *whole;
      card.subject = {};
      tell_counterexample(card, witness);
      card.raised = model.raised;
      if (model.checks_outcomes()) tell_interruption(report_, card);
      if (model.checks_memory()) tell_as_of_other_model(*card.trace);
      const auto repair = findings.repairs.find(concern);
      card.hint = repair == findings.repairs.end() ? std::nullopt : std::optional(hint_for(repair->second));
      report_.violations.push_back({std::move(card), witness.excusable, witness.subjects, witness.doubtful,
                                    unseen == gaps.end() ? "" : unseen->message});
    }
  }

  void judge_memory() {
    add_from_memory({.name = spec::kMemorySafe, .declared_at = spec_.at}, {Concern::Kind::MemoryError},
                    model::kLifetimes, "Nothing that two threads can reach is used outside its life.");
    if (spec_.sequential) {
      add({.name = spec::kDataRaceFree, .declared_at = spec_.at}, nullptr, {}, false, "The spec waives all races.");
      return;
    }
    Card& races = add_from_memory({.name = spec::kDataRaceFree, .declared_at = spec_.at}, {Concern::Kind::DataRace},
                                  model::kRaces, "Happens-before orders all accesses that conflict.");
    if (const std::set<std::string>& all = memory_.findings.observed.racing;
        races.verdict == Verdict::Violated && all.size() > 1)
      races.message += fmt::format(" All that race: {}.", fmt::join(all, ", "));
  }

  // The search for `data-race-free` sees more races: those of the C library, and those that relaxed atomics hide.
  void judge_races_on(int cell) {
    const Concern concern{Concern::Kind::Race, cell};
    Card card{.name = "race-free:" + spec_.cells[cell].name, .gates = false, .declared_at = spec_.cells[cell].at};
    std::vector<Gap> gaps = spoiling(model::cell_criterion(cell));
    std::erase_if(gaps, [](const Gap& gap) { return gap.only_values; });
    const Witness* witness = witness_in(&findings_.capture, concern);
    if (!stands(witness, gaps, false) && stands(witness_in(&memory_.findings.capture, concern), {}, true)) {
      add_from_memory(std::move(card), concern, model::kRaces, {});
    } else {
      add(std::move(card), witness, gaps, false, "No data race, lost update or unordered store.");
    }
  }

  std::vector<Gap> gaps_if_no_schedules() const {
    if (findings_.schedules_checked != 0) return {};
    if (const auto budget = std::ranges::find(gaps_, Reason::Budget, &Gap::reason); budget != gaps_.end())
      return {*budget};
    return {{Reason::Vacuous, spec_.at, "No run could start, so there is no schedule to check. See the other cards."}};
  }

  void add_broken(int callable, std::string_view what, const Location& at, std::vector<Gap>& gaps) const {
    const auto broken = findings_.observed.broken.find(callable);
    if (broken == findings_.observed.broken.end()) return;
    gaps.push_back(impure(what, broken->second, at));
    std::ranges::sort(gaps);
  }

  void add_held_back(std::vector<Gap>& gaps) const {
    for (const spec::Property& property : spec_.properties) {
      if (findings_.observed.holding_back.contains(property.name))
        gaps.push_back(kHeldBack.gap_at(property.at, model::kEverything, property.name));
    }
    std::ranges::sort(gaps);
  }

  /// The cell that a card is about, if there is exactly one.
  model::GapSubject cell_of(const Card& card) const {
    const std::optional<Concern> concern = concern_of(spec_, card.name);
    if (concern && concern->kind == Concern::Kind::Race)
      return model::GapSubject::cell(spec_.cells[concern->index].name);
    if (!concern || concern->kind != Concern::Kind::Property || spec_.properties[concern->index].cells.size() != 1)
      return {};
    return model::GapSubject::cell(spec_.cells[spec_.properties[concern->index].cells[0]].name);
  }

  /// Whether the counterexample makes its card violated, and not only inconclusive.
  static bool stands(const Witness* witness, const std::vector<Gap>& gaps, bool despite_gaps) {
    return witness && !witness->doubtful &&
           (despite_gaps || std::ranges::all_of(gaps, model::only_hides_runs, &Gap::reason));
  }

  /// `despite_gaps`: a counterexample to this card is real whatever else riffle could not follow.
  Card& add(Card card, const Witness* witness, const std::vector<Gap>& gaps, bool despite_gaps, std::string if_holds) {
    card.raised = model_.raised;
    if (stands(witness, gaps, despite_gaps)) {
      tell_counterexample(card, *witness);
      for (const Gap& gap : gaps) {
        if (!model::only_hides_runs(gap.reason))
          card.assumed.push_back(gap.at.known() ? gap.at.str() + ": " + gap.message : gap.message);
      }
    } else if (witness && witness->doubtful && (gaps.empty() || model::only_hides_runs(gaps[0].reason))) {
      card.verdict = Verdict::Inconclusive;
      card.code = model::code_of(Reason::UnknownValue);
      card.subject = cell_of(card);
      card.message = witness->message +
                     " But this rests on guesses about unknown values that may not agree. Settle them with .args or "
                     "riffle::returns.";
      card.trace = essential_steps(witness->steps);
      const auto guess =
          std::ranges::find_if(*card.trace, [](const Step& step) { return step.doubtful || step.widens; });
      if (guess != card.trace->end()) card.at = guess->at;
      const auto wider = std::ranges::find_if(witness->steps, &Step::widens);
      const std::string& why = wider != witness->steps.end() ? wider->note : findings_.observed.doubt_of_setup;
      if (!why.empty()) card.message = witness->message + " But the code may not do this. " + why;
      if (wider != witness->steps.end()) card.at = wider->at;
      if (wider != witness->steps.end() && wider->unsolved) card.code = model::code_of(Reason::Budget);
    } else if (!gaps.empty()) {
      card.verdict = Verdict::Inconclusive;
      card.code = model::code_of(gaps[0].reason);
      card.message = gaps[0].message;
      card.at = gaps[0].at;
      card.subject = gaps[0].subject;
    } else {
      card.code = "exhaustive";
      card.message = std::move(if_holds);
    }
    if (card.verdict == Verdict::Inconclusive) card.blockers = blockers_in(gaps);
    return report_.cards.emplace_back(std::move(card));
  }

  void add_atomic_budget(std::vector<Gap>& gaps) const {
    if (atomic_ && is_budget(atomic_->bounded_by)) gaps.push_back(budget_gap(atomic_->bounded_by));
    std::ranges::sort(gaps);
  }

  void judge_reachable(const Card& card, const Witness* witness, const std::vector<Gap>& gaps) {
    Card& added = add(card, witness, gaps, true, "No interleaving reaches such a state.");
    if (added.verdict == Verdict::Inconclusive) return;
    added.verdict = witness ? Verdict::Holds : Verdict::Violated;
    added.code = witness ? "witness" : "unreachable";
    added.at = {};
  }

  void add_temporal_gaps(int index, std::vector<Gap>& gaps) const {
    const spec::Property& property = spec_.properties[index];
    for (const spec::Atom& atom : property.atoms) {
      const spec::Property& predicate = spec_.properties[atom.predicate];
      add_broken(predicate.code, "predicate", predicate.at, gaps);
    }
    const auto search = findings_.capture.temporal.find(index);
    if (search == findings_.capture.temporal.end()) return;
    if (search->second.automaton_too_large)
      gaps.push_back({Reason::Unsupported, property.at,
                      "The formula's automaton is too large. Split it into several properties."});
    if (!search->second.finished && is_budget(findings_.capture.temporal_bounded_by))
      gaps.push_back(budget_gap(findings_.capture.temporal_bounded_by));
    std::ranges::sort(gaps);
  }

  void judge_temporal(int index, const Card& card, const Witness* lasso, const std::vector<Gap>& gaps) {
    const spec::Property& property = spec_.properties[index];
    Card& added = add(card, lasso, gaps, false, "True of every fair run.");
    if (added.verdict != Verdict::Holds || !property.requires_trigger) return;
    const int idle = std::countr_one(findings_.capture.temporal.at(index).triggered);
    if (idle >= property.cases()) return;
    added.verdict = Verdict::Violated;
    added.code = "unreachable";
    added.message = fmt::format("No interleaving reaches a state where its trigger, '{}', is true{}.",
                                property.formulas[0], property.naming(idle));
  }

  void judge_property(int index) {
    const spec::Property& property = spec_.properties[index];
    Card card{.name = property.name, .declared = true, .declared_at = property.at};
    if (property.kind == Kind::Claim) {
      card.claim = property.formulas[0];
      report_.cards.push_back(std::move(card));
      return;
    }
    Criteria criteria = 0;
    for (const int cell : property.cells) criteria |= model::cell_criterion(cell);
    std::vector<Gap> gaps = spoiling(criteria);
    add_broken(property.code, "predicate", property.at, gaps);
    const Witness* real = witness_in(&findings_.capture, {Concern::Kind::Property, index});
    if (findings_.observed.unjudged.contains(index)) {
      gaps.push_back(findings_.observed.unjudged.at(index));
      std::ranges::sort(gaps);
    }
    if (property.kind == Kind::Reachable || property.temporal()) add_held_back(gaps);
    if (property.kind == Kind::Reachable) return judge_reachable(card, real, gaps);
    if (property.temporal()) {
      std::ranges::copy(verdicts::spoiling(findings_.observed.weak_orders, criteria), std::back_inserter(gaps));
      add_temporal_gaps(index, gaps);
    }
    const bool untested = !findings_.observed.tested.contains(index);
    if (untested && property.kind != Kind::Step) {
      gaps.push_back(
          {Reason::Vacuous, property.at,
           property.kind == Kind::AtEnd
               ? "No run ends with every handler finished or excused and these cells in existence. Excuse waits with "
                 "riffle::may_idle or riffle::terminal, or use an invariant."
               : "No shared object ever holds these cells. Check that the handlers are the right ones."});
    }
    if (property.temporal()) return judge_temporal(index, card, real, gaps);
    const bool despite_gaps = property.kind != Kind::AtEnd;
    const Witness* stepwise = witness_in(atomic_, {Concern::Kind::Property, index});
    if (!stands(real, gaps, despite_gaps) || stands(stepwise, gaps, despite_gaps) || real->weak) {
      add(card, stands(stepwise, gaps, despite_gaps) ? stepwise : real, gaps, despite_gaps,
          "True in every interleaving.");
      return;
    }
    const std::vector<Gap> all_gaps = gaps;
    std::erase_if(gaps, [](const Gap& gap) { return gap.reason == Reason::DataRace; });
    add_atomic_budget(gaps);
    add(card, stepwise, gaps, despite_gaps,
        fmt::format("True only if nobody runs between a handler's read and its write: see stale-read:{}.",
                    property.name));
    Card& stale =
        add({.name = "stale-read:" + property.name, .declared_at = property.at}, real, all_gaps, despite_gaps, {});
    stale.stale_read = repair::find_stale_read(*stale.trace);
    if (stale.stale_read)
      stale.message = tell_stale_read(report_, *stale.trace, *stale.stale_read) + " " + stale.message;
  }

  void judge_binding(int index) {
    const spec::Handler& handler = spec_.handlers[index];
    Criteria criteria = 0;
    for (const spec::Row& row : handler.rows) criteria |= model::cell_criterion(row.cell);
    std::vector<Gap> gaps = spoiling(criteria);
    std::erase_if(gaps, [&](const Gap& gap) {
      return (gap.handler >= 0 && gap.handler != index) || gap.reason == Reason::DataRace ||
             gap.reason == Reason::WeakMemory;
    });
    for (const spec::Row& row : handler.rows) add_broken(row.code, "row", handler.at, gaps);
    const Witness* witness = witness_in(atomic_, {Concern::Kind::Binding, index});
    if (const auto supplied = findings_.observed.supplied.find(index);
        !witness && supplied != findings_.observed.supplied.end()) {
      gaps.push_back({Reason::UnknownValue, supplied->second,
                      "The value written here is not known, so the row stands in for it unchecked. Add the source that "
                      "computes it."});
    }
    add_atomic_budget(gaps);
    const Verdict verdict = add({.name = "binding:" + handler.name(), .declared_at = handler.at}, witness, gaps, false,
                                "The code writes what its rows say.")
                                .verdict;
    if (verdict == Verdict::Violated || report_.binding == "drifted") {
      report_.binding = "drifted";
    } else {
      report_.binding =
          verdict == Verdict::Inconclusive || report_.binding == "declared-only" ? "declared-only" : "verified";
    }
  }

  void add_hints() {
    for (Card& card : report_.cards) {
      const std::optional<Concern> concern = concern_of(spec_, card.name);
      if (card.verdict == Verdict::Violated && !card.hint && concern) card.hint = hint_in(findings_, *concern);
    }
  }

  void add_bound() {
    report_.spec = spec_.name;
    for (int index = 0; const spec::Handler& handler : spec_.handlers) {
      report_.handlers.push_back(handler.name());
      if (index++ != model_.constructors && !spec_.pooled(handler))
        report_.instances.emplace_back(handler.name(), spec_.instances(handler));
    }
    if (const model::Model& other = memory_.model.constructors ? memory_.model : outcomes_.model;
        other.constructors && !model_.constructors)
      report_.handlers.push_back(other.spec.handlers.back().name());
    if (spec_.pool != 0) (spec_.pool_repeats ? report_.workers : report_.requests) = spec_.pool;
    const Observations& observed = findings_.observed;
    report_.assumptions = model_.assumptions;
    report_.assumptions.insert(report_.assumptions.end(), observed.assumptions.begin(), observed.assumptions.end());
    std::set<std::string> more;
    for (const Searched* other : {&memory_, &outcomes_}) {
      more.insert(other->findings.observed.assumptions.begin(), other->findings.observed.assumptions.end());
      more.insert(other->model.assumptions.begin(), other->model.assumptions.end());
    }
    for (const std::string& listed : report_.assumptions) more.erase(listed);
    report_.assumptions.insert(report_.assumptions.end(), more.begin(), more.end());
    report_.objects = model_.populations;
    report_.raised = model_.raised;
    report_.constraints = observed.holding_back;
    const std::set<std::string>& of_memory = memory_.findings.observed.holding_back;
    report_.constraints.insert(of_memory.begin(), of_memory.end());
  }

  const model::Model& model_;
  const Searched& memory_;
  const Searched& outcomes_;
  const spec::Declarations& spec_;
  const Findings& findings_;
  const Exploration* atomic_;
  std::set<Gap> gaps_;
  std::set<Gap> memory_gaps_;
  std::set<Gap> outcome_gaps_;
  Report report_;
};

}  // namespace

Report judge(const model::Model& model, const Findings& findings, const Searched& memory, const Searched& outcomes) {
  return Judge(model, findings, memory, outcomes).run();
}

model::Scope scope_of(const Card& card) {
  const auto numbered = [](const Step& step) { return step.op != 0; };
  if (!card.trace || std::ranges::any_of(*card.trace, numbered)) return model::Scope::Declared;
  if (card.is_about_memory() || card.name.starts_with("race-free:")) return model::Scope::Memory;
  return card.name == spec::kSerializable ? model::Scope::Outcomes : model::Scope::Declared;
}

std::vector<std::string> card_names(const spec::Declarations& spec) { return judge({.spec = spec}, {}).card_names(); }

std::optional<Concern> concern_of(const spec::Declarations& spec, std::string_view card) {
  if (card == "deadlock-free") return Concern{Concern::Kind::Deadlock};
  if (card == spec::kMemorySafe) return Concern{Concern::Kind::MemoryError};
  if (card == spec::kDataRaceFree) return Concern{Concern::Kind::DataRace};
  if (card == spec::kSerializable && spec.serializable) return Concern{Concern::Kind::Outcome};
  if (card == "assertions") return Concern{Concern::Kind::Assertion};
  for (int index = 0; index < std::ssize(spec.properties); ++index) {
    if (card == spec.properties[index].name || card == "stale-read:" + spec.properties[index].name)
      return Concern{Concern::Kind::Property, index};
  }
  for (int index = 0; index < std::ssize(spec.cells); ++index) {
    if (card == "race-free:" + spec.cells[index].name && spec.cells[index].kind != spec::Cell::Kind::Calls)
      return Concern{Concern::Kind::Race, index};
  }
  for (int index = 0; index < std::ssize(spec.handlers); ++index) {
    if (card == "binding:" + spec.handlers[index].name() && !spec.handlers[index].rows.empty())
      return Concern{Concern::Kind::Binding, index};
  }
  return std::nullopt;
}

}  // namespace riffle::verdicts
