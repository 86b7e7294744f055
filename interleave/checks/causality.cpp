#include "interleave/checks/causality.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "interleave/checks/axioms.hpp"

namespace riffle::checks {
namespace {

class History {
 public:
  History(const spec::Declarations& spec, std::span<const Step> steps) : spec_(spec), steps_(steps) {}

  /// Empty if the step is possible after those before it.
  std::string add(std::size_t index) {
    const Step& step = steps_[index];
    if (step.primitive == Primitive::End && !step.marks_only()) return {};
    // A doubt about a predicate is told last, under the thread that wrote its cell.
    if (step.primitive == Primitive::Choose && step.widens && index + 1 == steps_.size()) return {};
    if (step.primitive == Primitive::Start || (!step.task.empty() && running_.contains(step.thread)))
      ended_.erase(step.thread);
    if (ended_.contains(step.thread)) return "its thread has ended";
    if (!step.task.empty() && !running_.contains(step.thread)) return "its thread has not been spawned";
    switch (step.primitive) {
      case Primitive::Start: return start(step, steps_.subspan(index));
      case Primitive::End:
        for (const std::int64_t strand : strands_)
          std::erase_if(holders_[strand], [&](const Holder& holder) { return holder.thread == step.thread; });
        ended_.insert(step.thread);
        running_.erase(step.thread);
        return {};
      case Primitive::Spawn: return running_.insert(step.peer).second ? "" : "that thread is already running";
      case Primitive::Join: return running_.contains(step.peer) ? "the joined thread has not ended" : "";
      case Primitive::Lock:
      case Primitive::Enter: return lock(step);
      case Primitive::Suspend:
      case Primitive::Unlock: return unlock(step);
      default: return step.primitive == Primitive::Read || step.writes() ? access(step) : "";
    }
  }

 private:
  struct Holder {
    int thread;
    bool shared;
  };

  std::string start(const Step& step, std::span<const Step> later) const {
    const std::vector<int>& after = spec_.handlers[step.handler].after;
    const bool overtaken = std::ranges::any_of(
        later, [&](const Step& other) { return other.task.empty() && std::ranges::count(after, other.handler) != 0; });
    return overtaken ? "a handler that it is ordered after has not finished" : "";
  }

  std::string lock(const Step& step) {
    std::vector<Holder>& holders = holders_[step.location];
    const bool excluded = std::ranges::any_of(
        holders, [&](const Holder& holder) { return holder.thread != step.thread && !(holder.shared && step.shared); });
    holders.push_back({step.thread, step.shared});
    if (step.primitive == Primitive::Enter) strands_.insert(step.location);
    return excluded ? "another thread holds the mutex" : "";
  }

  // A thread may have locked a mutex while that was still its own, which no step shows.
  std::string unlock(const Step& step) {
    std::vector<Holder>& holders = holders_[step.location];
    const auto held = std::ranges::find(holders, step.thread, &Holder::thread);
    if (held == holders.end()) return holders.empty() || step.shared ? "" : "another thread holds the mutex";
    holders.erase(held);
    return {};
  }

  std::string access(const Step& step) {
    if (step.before.empty() || step.lags) return {};
    const auto [last, first] = values_.try_emplace(step.location, step.before);
    const std::string expected = std::exchange(last->second, step.after);
    return expected == step.before ? "" : fmt::format("it sees {}, but the last write left {}", step.before, expected);
  }

  const spec::Declarations& spec_;
  std::span<const Step> steps_;
  std::set<int> running_;  // spawned threads
  std::set<int> ended_;
  std::set<std::int64_t> strands_;
  std::map<std::int64_t, std::vector<Holder>> holders_;
  std::map<std::int64_t, std::string> values_;
};

}  // namespace

std::optional<std::string> find_acausal_step(const spec::Declarations& spec, std::span<const Step> steps) {
  History history(spec, steps);
  for (std::size_t index = 0; index < steps.size(); ++index) {
    if (const std::string fault = history.add(index); !fault.empty()) {
      return fmt::format("Step {} cannot happen: {}. This is a fault in riffle.", index + 1, fault);
    }
  }
  if (satisfies_axioms(steps) == false)
    return "The memory model allows no execution with these steps. This is a fault in riffle.";
  return std::nullopt;
}

}  // namespace riffle::checks
