#include "interleave/misuse.hpp"

#include <fmt/format.h>

#include "interleave/model/approximation.hpp"

namespace riffle {
namespace {

const model::Assumed kMisuse{"Scans", "Callers avoid what also fails when they call one after another: {failure}"};

bool is_failure(const Concern& concern) {
  using enum Concern::Kind;
  return concern.kind == Assertion || concern.kind == MemoryError || concern.kind == Deadlock;
}

bool is_of_a_task(const Step& step) {
  return !step.task.empty() && step.primitive != Primitive::Choose && !step.marks_only();
}

/// Whether a call fails after it has read what a thread or a task of the subject wrote.
bool fails_on_work_of_a_task(const std::vector<Step>& steps) {
  std::set<std::int64_t> written_by_a_task;
  for (const Step& step : steps) {
    if (step.thread == steps.back().thread && written_by_a_task.contains(step.location)) return step.task.empty();
    if (!step.writes()) continue;
    if (step.task.empty()) {
      written_by_a_task.erase(step.location);
    } else {
      written_by_a_task.insert(step.location);
    }
  }
  return false;
}

/// Whether the thread that fails has come out of a wait. No caller can avoid that, since it may be spurious.
bool fails_after_waking(const Concern& concern, const std::vector<Step>& steps) {
  return concern.kind != Concern::Kind::Deadlock && std::ranges::any_of(steps, [&](const Step& step) {
           return step.thread == steps.back().thread && step.task.empty() && step.primitive == Primitive::Wake;
         });
}

/// Whether the trace's own two calls are among the pairs that are done.
bool has_swept(const search::SweptPairs& swept, const Witness& witness, int requests) {
  std::map<int, int> handlers;
  for (const Step& step : witness.steps) {
    if (step.primitive == Primitive::Start && step.task.empty() && step.instance < requests)
      handlers.try_emplace(step.instance, step.handler);
  }
  return handlers.size() == 2 && swept.finished.contains(std::minmax(handlers[0], handlers[1]));
}

}  // namespace

bool has_failures(const Exploration& exploration) {
  return std::ranges::any_of(exploration.witnesses, [](const auto& found) { return is_failure(found.first); });
}

void excuse_misuse(Findings& findings, const Exploration& serial, const search::SweptPairs& swept, int requests) {
  std::map<Concern, Witness>& witnesses = findings.capture.witnesses;
  for (auto found = witnesses.begin(); found != witnesses.end();) {
    auto& [concern, witness] = *found;
    const auto alone = serial.witnesses.find(concern);
    if (is_failure(concern) && alone == serial.witnesses.end()) {
      witness.excusable = witness.excusable || (is_budget(serial.bounded_by) && !has_swept(swept, witness, requests));
    } else if (is_failure(concern) && fails_after_waking(concern, alone->second.steps)) {
      witness.excusable = false;
    } else if (is_failure(concern) && std::ranges::none_of(alone->second.steps, is_of_a_task)) {
      const bool waits = concern.kind == Concern::Kind::Deadlock && !witness.steps.empty();
      findings.observed.assumptions.insert(kMisuse.sentence(
          waits ? fmt::format("At {}, a call never returns.", witness.steps.back().at.str()) : witness.message));
      found = witnesses.erase(found);
      continue;
    } else if (is_failure(concern) && concern.kind != Concern::Kind::Deadlock) {
      // A thread that finds something unset may only have been started too soon.
      witness.excusable =
          std::ranges::none_of(witness.steps, &Step::ends_a_life) && !fails_on_work_of_a_task(witness.steps);
    }
    ++found;
  }
}

}  // namespace riffle
