#include "interleave/search/concrete_values.hpp"

#include <algorithm>

#include "interleave/semantics/narrator.hpp"

namespace riffle::search {
namespace {

using solver::Variable;

bool names_a_variable(const Step& step) { return step.primitive == Primitive::Choose && step.terms[1]; }

/// What a variable is, if it was made before the handlers started.
std::optional<model::Unknown> start_of(const Variable& variable, semantics::Semantics& semantics) {
  const model::Model& model = semantics.model();
  if (variable.maker == Variable::kCell) {
    const semantics::Instance& instance = semantics.cells().instances()[variable.place];
    return model::Unknown{instance.name, model.cells[instance.cell].type};
  }
  if (variable.maker == Variable::kImage) {
    const auto [field, name] = model.field_at(semantics.machine().origin(variable.place), variable.ordinal);
    return model::Unknown{name, field ? field->type : model::ValueType()};
  }
  if (variable.maker != semantics::Semantics::kSetupThread || !variable.name) return std::nullopt;
  return model.unknowns[*variable.name];
}

// Set-up is no part of a trace, so its choices are put down to whoever moves first.
void add_starts(std::vector<Step>& steps, const solver::Assignment& values, semantics::Semantics& semantics) {
  const auto first = std::ranges::find_if(
      steps, [](const Step& step) { return !step.marks_only() && step.primitive != Primitive::Choose; });
  if (first == steps.end()) return;
  const solver::Terms& terms = semantics.machine().terms();
  std::vector<Step> starts;
  for (const auto& [leaf, value] : values) {
    const auto is_its = [&](const Step& step) { return names_a_variable(step) && step.terms[1]->term == leaf; };
    if (terms[leaf].kind != solver::Term::Kind::Variable || std::ranges::any_of(steps, is_its)) continue;
    const Variable& variable = terms.variable_of(leaf);
    const std::optional<model::Unknown> start = start_of(variable, semantics);
    Step step{.thread = first->thread,
              .handler = first->handler,
              .instance = first->instance,
              .task = first->task,
              .note = "at the start"};
    if (start && semantics::tell_variable(step, {leaf, variable.domain}, *start)) starts.push_back(std::move(step));
  }
  steps.insert(steps.begin(), starts.begin(), starts.end());
}

// A thread narrows a parameter by itself until it needs a variable for it. The value then says it all.
void drop_superseded_ranges(std::vector<Step>& steps) {
  std::set<std::pair<int, std::string>> valued;
  for (std::size_t index = steps.size(); index-- > 0;) {
    const Step& step = steps[index];
    const std::pair own(step.thread, step.cell);
    if (step.primitive == Primitive::Start)
      std::erase_if(valued, [&](const auto& one) { return one.first == step.thread; });
    if (names_a_variable(step)) {
      // Each call of a function has its own result.
      if (!step.cell.ends_with(')') && step.terms[1]->name) valued.insert(own);
    } else if (step.primitive == Primitive::Choose && step.note.empty() && valued.contains(own)) {
      steps.erase(steps.begin() + static_cast<std::ptrdiff_t>(index));
    }
  }
}

}  // namespace

Witness with_concrete_values(semantics::Semantics& semantics, std::vector<solver::Fact> facts,
                             const std::function<Witness()>& tell) {
  std::optional<solver::Assignment>& values = semantics.paths().shown_values;
  values = semantics.machine().solver().small_solution(std::move(facts));
  Witness witness;
  try {
    witness = tell();
  } catch (...) {
    values.reset();
    throw;
  }
  std::vector<Step>& steps = witness.steps;
  std::erase_if(steps,
                [&](const Step& step) { return names_a_variable(step) && !values->contains(step.terms[1]->term); });
  drop_superseded_ranges(steps);
  add_starts(steps, *values, semantics);
  for (Step& step : steps) {
    if (names_a_variable(step)) step.after = step.type.show(values->at(step.terms[1]->term));
  }
  values.reset();
  return witness;
}

}  // namespace riffle::search
