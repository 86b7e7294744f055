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
  return memory.seen_by_declared && findings.capture.bounded_by == Bound::None &&
         std::ranges::none_of(declared.standing_gaps, spoils) && std::ranges::none_of(findings.observed.gaps, spoils);
}

}  // namespace

verdicts::MemoryCheck check_memory(const extractor::Extraction& extraction, const Findings& declared,
                                   Supervisor& supervisor, SearchOptions options, bool required) {
  verdicts::MemoryCheck check;
  try {
    options.budget.check();
    check.model = supervisor.run(extraction.memory_model);
  } catch (const search::OutOfBudget& stop) {
    check.findings.capture.bounded_by = stop.bound;
    return check;
  }
  if (is_decided_by(extraction.model, declared, check.model)) return check;
  const bool limited = !required && options.budget.max_states == search::Budget().max_states;
  if (limited) options.budget.max_states = kStatesUnlessRequired.limit;
  options.on_witness = nullptr;
  check.findings = explore(check.model, options);
  if (limited && check.findings.capture.bounded_by == Bound::MaxStates) {
    check.findings.capture.bounded_by = Bound::None;
    check.findings.observed.gaps.insert(kStatesUnlessRequired.gap());
  }
  return check;
}

}  // namespace riffle::cli
