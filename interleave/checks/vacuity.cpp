#include "interleave/checks/vacuity.hpp"

#include "interleave/model/approximation.hpp"

namespace riffle::checks {
namespace {

const model::Narrower kEveryRunDropped{
    "Preconditions", model::Reason::Vacuous,
    "What is assumed here is false in every run that gets here, and no run gets past it, so nothing was checked. "
    "Correct the code, or the values that the spec gives it."};

}  // namespace

std::vector<model::Gap> find_dropped_threads(const model::Model& model, const Observations& observed) {
  std::vector<model::Gap> gaps;
  for (const Drop& drop : observed.drops) {
    // A thread that serves for ever never ends, so for it there has to be other evidence of a run that goes on.
    const bool goes_on = drop.tested ? observed.executed.contains(drop.site) : observed.looped.contains(drop.thread);
    if (!observed.ended.contains(drop.thread) && !goes_on)
      gaps.push_back(kEveryRunDropped.gap_at(model.sites[drop.at].at, model::kEverything));
  }
  return gaps;
}

}  // namespace riffle::checks
