#include "cli/searches.hpp"

#include <algorithm>

#include "cli/raised_counts.hpp"
#include "interleave/model/approximation.hpp"

namespace riffle::cli {
namespace {

using model::Scope;

const model::Narrower kStatesUnlessRequired{
    "Lifetimes", model::Reason::Budget,
    "The search for memory errors and data races stopped after {limit} states. Name the card in --require-holds, or "
    "give --max-states, to let it go on.",
    200'000};
const model::Narrower kStatesInScan{"Scans", model::Reason::Budget,
                                    "The search stopped after {limit} states. Raise that with --max-states.",
                                    2'000'000};

// A search with raised counts leaves this part of its time, so that the later cards are not lost if it does not end.
constexpr int kShareOfTimeKept = 4;

bool is_decided_by(const verdicts::Searched& declared, const model::Model& memory) {
  const auto spoils = [&](const model::Gap& gap) {
    return !gap.only_values && (gap.criteria & (*memory.seen_by_declared | model::kScheduling)) != 0;
  };
  return memory.seen_by_declared && is_complete(declared.findings.capture.bounded_by) &&
         std::ranges::none_of(declared.model.standing_gaps, spoils) &&
         std::ranges::none_of(declared.findings.observed.gaps, spoils);
}

/// Calls that are each one atomic step make a serial run in any order.
bool needs_search(const verdicts::Searched& declared, const model::Model& other) {
  if (other.checks_memory()) return !is_decided_by(declared, other);
  return std::ranges::count(other.splits, true) != 0;
}

Rounds unchecked(Bound stopped_by) { return {.all = {{.findings = {.capture = {.bounded_by = stopped_by}}}}}; }

class Searcher {
 public:
  Searcher(extractor::Extraction& extraction, const Searches& searches)
      : extraction_(extraction), searches_(searches), spec_(extraction.model.spec) {}

  verdicts::Report run() && {
    const auto extract = [&](const model::Raised& raised) {
      extractor::Extraction larger = searches_.supervisor.run(std::bind_front(extraction_.with_counts, raised));
      extraction_.inputs.merge(larger.inputs);
      return std::move(larger.model);
    };
    const Rounds declared = search(std::move(extraction_.model), extract);
    const verdicts::Searched& standing = declared.all[declared.standing];
    const Rounds memory = search_other(Scope::Memory, standing);
    verdicts::Report report = judge_rounds(
        declared, memory, spec_.serializable ? search_other(Scope::Outcomes, standing) : unchecked(Bound::None));
    report.stats.emplace();
    for (const auto& [property, searched] : standing.findings.capture.temporal) {
      report.stats->automata.push_back(
          {spec_.properties[property].name, searched.automaton_states, searched.product_states});
    }
    return report;
  }

 private:
  /// Null if the search may go on until the user's own budget is used up.
  const model::Narrower* default_limit(Scope scope) const {
    if (searches_.options.patient) return nullptr;
    if (spec_.scan_rules) return &kStatesInScan;
    const bool required = std::ranges::any_of(searches_.gate.require_holds, [](const std::string& card) {
      return card == spec::kMemorySafe || card == spec::kDataRaceFree;
    });
    return scope == Scope::Memory && !required ? &kStatesUnlessRequired : nullptr;
  }

  Findings search_one(const model::Model& model) {
    SearchOptions options = searches_.options;
    search::Budget& budget = options.budget;
    if (const model::Narrower* limit = default_limit(model.scope))
      budget.max_states = std::min<std::uint64_t>(budget.max_states, limit->limit);
    if (model.scope == Scope::Declared && (model.raised.any() || spec_.scan_rules))
      budget.deadline -= (budget.deadline - search::Budget::Clock::now()) / (spec_.scan_rules ? 2 : kShareOfTimeKept);
    options.graph.counts_interleavings = options.explains && !spec_.scan_rules;
    Progress progress(model, searches_.status, searches_.prints_text);
    options.on_progress = [&](const Exploration& exploration) { progress.tick(exploration); };
    if (model.scope == Scope::Declared && options.explains)
      options.on_witness = [&](const Findings& so_far) { progress.found(so_far); };
    return explore(model, options);
  }

  Rounds search(model::Model first, const std::function<model::Model(const model::Raised&)>& extract) {
    const model::Narrower* limit = default_limit(first.scope);
    Rounds rounds = search_with_enough(std::move(first), extract, std::bind_front(&Searcher::search_one, this));
    if (rounds.stopped_by != Bound::None && rounds.standing + 1 == rounds.all.size()) abandoned_by_ = rounds.stopped_by;
    if (Findings& findings = rounds.all[rounds.standing].findings;
        limit && findings.capture.bounded_by == Bound::MaxStates) {
      findings.capture.bounded_by = Bound::None;
      findings.observed.gaps.insert(limit->gap());
    }
    return rounds;
  }

  /// It starts from the counts of `declared`.
  Rounds search_other(Scope scope, const verdicts::Searched& declared) {
    if (abandoned_by_ != Bound::None) return unchecked(abandoned_by_);
    const auto extract = [&](const model::Raised& raised) {
      search::Budget(searches_.options.budget).check();
      return searches_.supervisor.run(std::bind_front(extraction_.other_model, scope, raised));
    };
    model::Model first;
    try {
      first = extract(declared.model.raised);
    } catch (const search::OutOfBudget& stop) {
      return unchecked(abandoned_by_ = stop.bound);
    }
    return needs_search(declared, first) ? search(std::move(first), extract)
                                         : Rounds{.all = {{.model = std::move(first)}}};
  }

  extractor::Extraction& extraction_;
  const Searches& searches_;
  const spec::Declarations spec_;
  /// An extraction that has run out of budget is still running, so no other can start.
  Bound abandoned_by_ = Bound::None;
};

}  // namespace

verdicts::Report search_and_judge(extractor::Extraction& extraction, const Searches& searches) {
  return Searcher(extraction, searches).run();
}

verdicts::Report judge_unchecked(const spec::Declarations& spec, const model::Gap& why, Bound stopped_by) {
  const verdicts::Searched none{.model = {.spec = spec, .standing_gaps = {why}}};
  return verdicts::judge(none.model, {.capture = {.bounded_by = stopped_by}}, none, none);
}

}  // namespace riffle::cli
