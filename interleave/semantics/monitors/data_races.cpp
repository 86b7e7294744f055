// The input of `data-race-free`. As in races.cpp, two accesses are unordered if both can be next in one state. Here
// they are ranges of any object, and only those that the extractor could not clear are listed.
#include "interleave/semantics/monitors/monitors.hpp"

namespace riffle::semantics::monitors {
namespace {

class DataRaces final : public Monitor {
 public:
  void after_operation(Action& action, const machine::Answer* answer) override {
    if (!answer || action.state.move.halts) return;
    const std::optional<Access> access = racing_access(action, *answer);
    if (!access) return;
    if (access->writes) action.slots.mark_written(access->slot);
    if (!action.slots.read_is_visible(access->slot, access->site)) return;
    action.thread_moves.accesses.push_back(*access);
    action.narrator.accessed(*access);
  }
};

}  // namespace

std::optional<Access> racing_access(Action& action, const machine::Answer& answer) {
  using Kind = machine::Use::Kind;
  const machine::Operation* operation = action.operation;
  if (!operation || !action.model.sites[operation->site].checks.race) return std::nullopt;
  const std::optional<machine::Use> use = machine::use_of(operation->request);
  if (!use || use->kind == Kind::NoAccess) return std::nullopt;
  const bool failed = operation->is<machine::op::CompareExchange>() && answer.number == 0;
  const bool somewhere = use->address.offset_unknown();
  const bool open = use->size >= model::kWholeObject && use->kind == Kind::Plain;
  return Access{
      .slot = action.slots.life_of(use->address.id),
      .writes = use->writes() && !failed,
      .atomic = use->kind == Kind::Atomic,
      .site = operation->site,
      .at = operation->at,
      .begin = use->address.bits,
      .end = use->address.bits + (somewhere ? model::kWholeObject : use->size),
      .dies = use->kind == Kind::Death,
      .doubtful = somewhere || open || (use->flags & model::kMayNotRace) != 0,
      .locks = action.world.racing_fields().number_of(action.before.locks, action.before.shared),
      .caller = action.model.spec.scan_rules && action.world.makes_call(action.thread) ? action.before.handler : -1};
}

std::unique_ptr<Monitor> data_races() { return std::make_unique<DataRaces>(); }

}  // namespace riffle::semantics::monitors
