#include "cli/memory_check.hpp"

#include <algorithm>

#include "interleave/model/approximation.hpp"

namespace riffle::cli {
namespace {

const model::Narrower kStatesUnlessRequired{
    "Lifetimes", model::Reason::Budget,
    "The search for memory errors and data races stopped after {limit} states. Name the card in --require-holds, or "
    "give --max-states, to let it go on.",
    200'000};

bool is_decided_by(const model::Model& declared, const Findings& findings, const model::Model& memory) {
  const auto spoils = [&](const model::Gap& gap) {
    return !gap.only_values && (gap.criteria & (*memory.seen_by_declared | model::kScheduling)) != 0;
  };
  return memory.seen_by_declared && is_complete(findings.capture.bounded_by) &&
         std::ranges::none_of(declared.standing_gaps, spoils) && std::ranges::none_of(findings.observed.gaps, spoils);
}

}  // namespace

Rounds check_memory(const extractor::Extraction& extraction, const verdicts::Searched& declared, Supervisor& supervisor,
                    SearchOptions options, bool required) {
  const auto extract = [&](const model::Raised& raised) {
    options.budget.check();
    return supervisor.run(std::bind_front(extraction.memory_model, raised));
  };
  model::Model first;
  try {
    first = extract(declared.model.raised);
  } catch (const search::OutOfBudget& stop) {
    return unchecked_memory(stop.bound);
  }
  if (is_decided_by(declared.model, declared.findings, first)) return {.all = {{.model = std::move(first)}}};
  const bool limited = !required && options.budget.max_states == search::Budget().max_states;
  if (limited) options.budget.max_states = kStatesUnlessRequired.limit;
  options.on_witness = nullptr;
  Rounds rounds =
      search_with_enough(std::move(first), extract, [&](const model::Model& model) { return explore(model, options); });
  if (Findings& findings = rounds.all[rounds.standing].findings;
      limited && findings.capture.bounded_by == Bound::MaxStates) {
    findings.capture.bounded_by = Bound::None;
    findings.observed.gaps.insert(kStatesUnlessRequired.gap());
  }
  return rounds;
}

Rounds unchecked_memory(Bound stopped_by) { return {.all = {{.findings = {.capture = {.bounded_by = stopped_by}}}}}; }

}  // namespace riffle::cli
