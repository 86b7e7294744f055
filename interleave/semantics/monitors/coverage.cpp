// Which handlers, sites and arguments the search has exercised, and which threads an assumption has stopped.
#include "interleave/semantics/monitors/monitors.hpp"

namespace riffle::semantics::monitors {
namespace {

namespace op = machine::op;

class Coverage final : public Monitor {
 public:
  void after_choice(Action& action, std::optional<model::UnknownId> name, model::DomainId values) override {
    if (!is_argument(action, name)) return;
    std::erase_if(action.state.arguments, [&](const auto& earlier) { return earlier.first == *name; });
    action.state.arguments.emplace_back(*name, values);
  }

  void after_operation(Action& action, const machine::Answer* answer) override {
    Observations& observed = action.world.observed();
    const machine::Operation* operation = action.operation;
    if (!operation) {
      if (answer) observed.started.insert(action.self.handler);
      return;
    }
    if (operation->is<op::End>() || action.state.move.halts) observed.ended.insert(action.thread);
    if (operation->visible() && (operation->in_loop || !answer)) observed.looped.insert(action.thread);
    if (answer && !operation->is<op::End>()) observed.executed.insert(operation->site);
    if (const auto* abandon = operation->as_if<op::Abandon>())
      observed.drops.insert({action.thread, operation->site, operation->at, abandon->has_pass});
    // An argument that goes into shared memory is used with every value that it can have.
    if (const auto* share = operation->as_if<op::Share>(); share && is_argument(action, share->name))
      after_choice(action, share->name,
                   action.world.machine().domains().intern(action.model.unknowns[*share->name].domain));
  }

 private:
  static bool is_argument(const Action& action, std::optional<model::UnknownId> name) {
    return name && action.model.unknowns[*name].argument_of >= 0;
  }
};

}  // namespace

std::unique_ptr<Monitor> coverage() { return std::make_unique<Coverage>(); }

}  // namespace riffle::semantics::monitors
