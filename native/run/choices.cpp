#include "native/run/choices.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "native/run/values.hpp"

namespace riffle::native {
namespace {

constexpr std::string_view kAtTheStart = "at the start";

bool reads_clock(const Step& step) {
  return step.primitive == Primitive::Choose &&
         llvm::is_contained({"std::chrono::steady_clock::now()", "std::chrono::system_clock::now()", "clock_gettime()",
                             "gettimeofday()", "timespec_get()", "time()"},
                            step.cell);
}

bool is_about_throwing(const Step& step) { return step.after == "throws" || step.after == "returns"; }

std::int64_t bits_of(const spec::Constant& constant, const model::ValueType& type) {
  const int width = model::bits_in(type.size);
  return type.kind == model::ValueType::Kind::Real ? model::real_bits(number_in<double>(constant), width)
                                                   : model::wrap(number_in<std::int64_t>(constant), width);
}

}  // namespace

std::vector<const Step*> Choices::ahead(const std::string& name,
                                        const std::function<bool(const Step&)>& eligible) const {
  std::vector<const Step*> found;
  for (const Step& step : trace_.steps()) {
    if (step.primitive == Primitive::Choose && step.cell == name && !is_about_throwing(step) && eligible(step))
      found.push_back(&step);
  }
  return found;
}

std::optional<std::int64_t> Choices::value_for(const std::vector<const Step*>& choices, const model::ValueType& type) {
  std::optional<model::Domain> values;
  for (const Step* choice : choices) {
    const std::optional<model::Domain> narrower = values_in(choice->after, type);
    if (!narrower || (values && (*narrower == *values || !narrower->without(*values).empty()))) break;
    values = narrower;
    imposed_.insert(choice);
  }
  return values ? std::optional(plainest(*values, type)) : std::nullopt;
}

std::int64_t Choices::value(const Unknown& unknown, const ThreadProgress& progress) {
  if (unknown.source == Unknown::Source::InstanceIndex) return progress.instance;
  const bool result = unknown.source == Unknown::Source::Result;
  const auto eligible = [&](const Step& step) {
    if (trace_.index_of(step) < progress.next) return false;
    if (result) return trace_.thread_name(step) == progress.name && !imposed_.contains(&step);
    // An argument may be handed on to a task before anything depends on it.
    return progress.name.empty() || trace_.instance(trace_.handler(step), step.instance) == progress.name;
  };
  const std::optional<std::int64_t> chosen = value_for(ahead(unknown.name, eligible), unknown.type);
  if (!result) return chosen.value_or(unknown.fallback);
  // An earlier call, whose result decided nothing, may have taken this one's choice.
  std::int64_t& last = last_results_.try_emplace({progress.name, unknown.name}, unknown.fallback).first->second;
  return last = chosen.value_or(last);
}

std::optional<std::int64_t> Choices::reading(const Location& at, const ThreadProgress& progress, bool setting_up) {
  for (const Step& step : trace_.steps()) {
    if (!reads_clock(step) || imposed_.contains(&step)) continue;
    const bool is_here = step.note.starts_with(kAtTheStart) ? setting_up
                                                            : trace_.thread_name(step) == progress.name &&
                                                                  step.at.line == at.line && step.at.file == at.file;
    if (is_here) return value_for({&step}, {});
  }
  return std::nullopt;
}

bool Choices::throws(const std::string& function, const ThreadProgress& progress) {
  for (const Step& step : trace_.steps().subspan(progress.next)) {
    if (trace_.thread_name(step) != progress.name) continue;
    if (step.primitive != Primitive::Choose) break;
    if (step.cell == function + "()" && is_about_throwing(step) && imposed_.insert(&step).second)
      return step.after == "throws";
  }
  return false;
}

bool Choices::concerns(const std::string& function) const {
  return std::ranges::count(trace_.steps(), function + "()", &Step::cell) != 0;
}

bool Choices::set_initially(const spec::Cell& cell, Memory& memory) {
  std::vector<Slot> slots = memory.preexisting(cell.name);
  std::erase_if(slots, [](const Slot& slot) { return slot.member->kind != Member::Kind::Scalar; });
  for (const auto& [index, slot] : llvm::enumerate(slots)) {
    const model::ValueType& type = slot.member->type;
    const std::string numbered = fmt::format("{}[{}]", cell.name, index);
    const auto first = std::ranges::find_if(trace_.steps(), [&](const Step& step) {
      return (step.declared || step.note.starts_with(kAtTheStart)) && (step.cell == cell.name || step.cell == numbered);
    });
    const auto shown =
        first == trace_.steps().end() ? std::nullopt : type.parse(first->declared ? first->before : first->after);
    // The trace picks among the spec's values, and cannot bring in one of its own.
    const bool allowed = shown && std::ranges::any_of(cell.initially, [&](const spec::Constant& one) {
                           const auto* range = std::get_if<spec::Range>(&one);
                           return range ? type.values_in(*range, model::bits_in(type.size)).contains(*shown)
                                        : bits_of(one, type) == *shown;
                         });
    memory.write(slot, allowed ? *shown : bits_of(cell.initially.front(), type));
  }
  return !slots.empty();
}

bool Choices::set_start(const Program& program, Memory& memory) {
  std::set<std::string> seen;
  for (const Step& step : trace_.steps()) {
    if (step.primitive != Primitive::Choose || !seen.insert(step.cell).second ||
        std::ranges::count(program.unknowns, step.cell, &Unknown::name) != 0)
      continue;
    const std::vector<Slot> slots = memory.preexisting(step.cell);
    if (slots.size() != 1 || slots[0].member->kind != Member::Kind::Scalar) continue;
    const model::ValueType& type = slots[0].member->type;
    if (type.kind == model::ValueType::Kind::Pointer) continue;
    if (const auto chosen = value_for(ahead(step.cell, [](const Step&) { return true; }), type))
      memory.write(slots[0], *chosen);
  }
  bool complete = true;
  for (const spec::Cell& cell : trace_.spec().cells) {
    const auto is_its = [&](const Step& step) { return step.declared && step.cell.starts_with(cell.name); };
    if (!cell.initially.empty() && !set_initially(cell, memory) && std::ranges::any_of(trace_.steps(), is_its))
      complete = false;
  }
  return complete;
}

}  // namespace riffle::native
