// A cause is a card with the functions or the field that are to blame. It has no file or line in it, so it also serves
// as the finding's id.
#include "scan/findings.hpp"

#include <fmt/format.h>
#include <llvm/Support/xxhash.h>

#include <algorithm>
#include <ranges>

#include "scan/confidence.hpp"
#include "spec/names.hpp"

namespace riffle::scan {
namespace {

using verdicts::Card;
using verdicts::Scan;

/// Null if no other thread has changed anything before the last step.
const Step* last_change_by_another(const std::vector<Step>& steps) {
  const auto all = std::views::reverse(steps);
  const auto found = std::ranges::find_if(all, [&](const Step& step) {
    return step.thread != steps.back().thread && step.at.known() && (step.writes() || step.ends_a_life());
  });
  return found == all.end() ? nullptr : &*found;
}

struct Candidate {
  const verdicts::Violation* violation = nullptr;
  std::string doubt;
  std::set<std::string> blamed;
  Location at;
  /// It shows nothing new once findings have explained all of one of these sets. Each finding adds its `explains`.
  std::vector<std::set<std::string>> explained_by;
  std::set<std::string> explains;
  int order = 0;  // those that explain others come first
};

class Sorter {
 public:
  Sorter(const Subject& subject, const verdicts::Report& report, const Functions& functions)
      : subject_(subject), report_(report), functions_(functions) {}

  std::vector<Scan::Finding> run() const {
    std::vector<Candidate> candidates;
    for (const verdicts::Violation& violation : report_.violations) candidates.push_back(describe(violation));
    std::ranges::sort(candidates, {}, [](const Candidate& one) {
      const Card& card = one.violation->card;
      return std::tuple(!one.doubt.empty(), one.violation->doubtful, one.order, one.blamed.size(), one.blamed,
                        card.trace->size(), card.message);
    });
    std::vector<Scan::Finding> findings;
    std::set<std::string> explained;
    for (const Candidate& one : candidates) {
      Card card = one.violation->card;
      const std::string cause = fmt::format("{} {} {}", card.name, one.doubt.empty(), fmt::join(one.blamed, " "));
      const auto is_explained = [&](const std::set<std::string>& all) { return std::ranges::includes(explained, all); };
      const bool is_known = explained.contains(cause);
      if (!is_known && std::ranges::any_of(one.explained_by, is_explained)) continue;
      explained.insert(one.explains.begin(), one.explains.end());
      if (is_known) continue;
      explained.insert(cause);
      card.at = one.at;
      findings.push_back({.id = fmt::format("{:016x}", llvm::xxh3_64bits(cause)),
                          .subject = subject_.name,
                          .doubt = one.doubt,
                          .card = std::move(card),
                          .handlers = report_.handlers});
    }
    return findings;
  }

 private:
  /// For a step inside a helper of another file, such as a smart pointer, that is where its thread last was.
  std::string function_of(const std::vector<Step>& steps, const Step& step) const {
    const auto earlier = std::views::reverse(std::span(steps.data(), &step + 1));
    const auto own = std::ranges::find_if(earlier, [&](const Step& one) {
      return one.thread == step.thread && (subject_.files.contains(one.at.file) || one.at.file == subject_.at.file);
    });
    const std::string function =
        own == earlier.end() && step.task.empty() ? "" : functions_.around(own == earlier.end() ? step.at : own->at);
    return function.empty() ? spec::without_template_arguments(report_.handlers[step.handler]) : function;
  }

  /// The destructor that has ended a life in the trace, if one has.
  std::optional<std::string> destructor_in(const std::vector<Step>& steps) const {
    for (const Step& step : steps) {
      const std::string& handler = report_.handlers[step.handler];
      if (step.task.empty() && handler.find('~') != std::string::npos) return spec::without_template_arguments(handler);
    }
    return std::nullopt;
  }

  Candidate describe(const verdicts::Violation& violation) const {
    const Card& card = violation.card;
    const std::vector<Step>& steps = *card.trace;
    Candidate one{.violation = &violation,
                  .doubt = doubt_about(violation, subject_, report_),
                  .at = card.at.known() ? card.at : subject_.at};
    if (const auto race = racing_steps(card)) {
      describe_race(one, *race);
    } else if (card.name == "deadlock-free") {
      describe_deadlock(one);
    } else if (card.name == spec::kSerializable) {
      describe_outcome(one);
    } else if (!steps.empty()) {
      describe_failure(one);
    }
    if (one.blamed.empty()) one.blamed = {subject_.name};
    one.explained_by.push_back({fmt::format("{} true {}", card.name, fmt::join(one.blamed, " "))});
    return one;
  }

  // If one side holds a lock, the other's function has forgotten it. If neither does, the field has no guard.
  void describe_race(Candidate& one, std::array<std::size_t, 2> sides) const {
    const std::vector<Step>& steps = *one.violation->card.trace;
    const std::string field = spec::without_template_arguments(
        one.violation->subjects.empty() ? steps[sides[0]].cell : one.violation->subjects[0]);
    std::ranges::sort(sides, {}, [&](std::size_t side) {
      return std::tuple(!steps[side].ends_a_life(), holds_lock(steps, side), !steps[side].writes());
    });
    const Step& culprit = steps[sides[0]];
    const std::set<std::string> functions{"race in " + function_of(steps, culprit),
                                          "race in " + function_of(steps, steps[sides[1]])};
    one.at = culprit.at;
    one.explains = {"race on " + field, "race at " + culprit.at.str()};
    if (const auto destructor = destructor_in(steps); destructor && culprit.ends_a_life()) {
      one.order = 3;
      one.blamed = {*destructor};
      one.explained_by = {{"death in " + *destructor}};
    } else if (holds_lock(steps, sides[1])) {
      one.order = 1;
      one.blamed = {function_of(steps, culprit)};
      one.explains.insert("race in " + function_of(steps, culprit));
    } else {
      one.order = 2;
      one.blamed = {field.substr(0, field.find('['))};
      one.explained_by = {functions, {"race on " + field, "race in " + function_of(steps, culprit)}};
      one.explains.insert(functions.begin(), functions.end());
    }
  }

  void describe_failure(Candidate& one) const {
    const std::vector<Step>& steps = *one.violation->card.trace;
    const auto destructor = destructor_in(steps);
    one.blamed = {function_of(steps, steps.back())};
    one.explains = {"failure in " + function_of(steps, steps.back())};
    if (one.violation->card.name != spec::kMemorySafe) {
      one.order = 5;
      one.explained_by = {one.explains};
    } else if (destructor && !steps.back().task.empty()) {
      one.blamed = {*destructor};
      one.explains = {"death in " + *destructor};
    } else if (const Step* change = last_change_by_another(steps)) {
      // A function that has forgotten its lock makes many others fail, and one of those shows it.
      const std::string culprit = function_of(steps, *change);
      one.order = 4;
      one.explains.insert("failure beside " + culprit);
      one.explained_by = {{"race in " + culprit, "failure beside " + culprit}};
    }
  }

  // More threads may be stuck behind those that are to blame.
  void describe_deadlock(Candidate& one) const {
    const std::vector<Step>& steps = *one.violation->card.trace;
    for (const Step& step : steps) {
      if (step.primitive != Primitive::Blocked || !step.at.known()) continue;
      one.blamed.insert(function_of(steps, step));
      one.explains.insert("wait at " + step.at.str());
      one.explained_by.push_back({"wait at " + step.at.str()});
    }
    one.order = 6;
  }

  void describe_outcome(Candidate& one) const {
    const Card& card = one.violation->card;
    one.order = 7;
    if (!card.stale_read) return;
    const std::vector<Step>& steps = *card.trace;
    for (const std::size_t index : {card.stale_read->read, card.stale_read->used_by}) {
      const Step& step = steps[index];
      one.blamed.insert(function_of(steps, step));
      one.explained_by.push_back({"race at " + step.at.str()});
      if (!step.atomic && !holds_lock(steps, index))
        one.explained_by.push_back({"race on " + spec::without_template_arguments(step.cell)});
    }
  }

  const Subject& subject_;
  const verdicts::Report& report_;
  const Functions& functions_;
};

}  // namespace

std::vector<Scan::Finding> findings_of(const Subject& subject, const verdicts::Report& report,
                                       const Functions& functions) {
  return Sorter(subject, report, functions).run();
}

}  // namespace riffle::scan
