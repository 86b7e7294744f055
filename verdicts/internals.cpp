#include "verdicts/internals.hpp"

#include <algorithm>
#include <functional>
#include <ranges>
#include <span>
#include <utility>

namespace riffle::verdicts {
namespace {

using Names = std::set<std::string>;
/// The steps that one thread takes in a row, at one place in the source.
using Statement = std::span<Step>;

std::vector<Statement> statements_of(std::vector<Step>& steps) {
  std::vector<Statement> statements;
  for (auto first = steps.begin(); first != steps.end();) {
    const auto last = std::find_if(first, steps.end(), [&](const Step& step) {
      return step.thread != first->thread || step.at != first->at || step.in_cycle != first->in_cycle;
    });
    statements.emplace_back(std::exchange(first, last), last);
  }
  return statements;
}

/// The names whose value changes from one of these steps to the next, with no write between.
Names names_that_jump(std::ranges::range auto&& steps) {
  Names names;
  std::map<std::string, std::string> values;
  for (const Step& step : steps) {
    if (step.before.empty() || step.declared || step.lags) continue;
    const auto [last, is_first] = values.try_emplace(step.cell);
    if (!is_first && last->second != step.before) names.insert(step.cell);
    last->second = step.after;
  }
  return names;
}

Names declared_names(const Card& card) {
  Names names;
  for (const Step& step : *card.trace) {
    if (step.declared) names.insert(step.cell);
  }
  return names;
}

/// The names that stand for several places: a declared cell has them too, or one statement sees two values.
Names objects_in(std::span<Card* const> cards, const Names& scalars) {
  Names objects;
  for (Card* card : cards) {
    objects.merge(declared_names(*card));
    for (const Statement statement : statements_of(*card->trace)) objects.merge(names_that_jump(statement));
  }
  std::erase_if(objects, [&](const std::string& name) { return scalars.contains(name); });
  return objects;
}

bool is_part_of(const Names& objects, const Step& step) {
  return !step.declared && !step.before.empty() && objects.contains(step.cell);
}

/// Of a statement's accesses to the parts of objects, leaves the one that tells most, or none if it has another access.
void fold(Card& card, const Names& objects) {
  const auto weight = [&](const Step& step) {
    return std::tuple(!step.minor && !step.before.empty(), !is_part_of(objects, step), step.before != step.after,
                      step.after != "set", &step);
  };
  std::vector<Step>& steps = *card.trace;
  for (const Statement statement : statements_of(steps)) {
    const Step* const most = &*std::ranges::max_element(statement, {}, weight);
    for (Step& step : statement) step.minor |= &step != most && is_part_of(objects, step);
  }
  for (Step& step : steps) {
    if (step.missed) step.minor = steps[*step.missed].minor = false;
  }
  // The last two may be the accesses that race.
  if (!steps.empty()) steps.back().minor = false;
  if (steps.size() >= 2 && steps.end()[-2].thread != steps.back().thread) steps.end()[-2].minor = false;
  if (const auto& stale = card.stale_read)
    steps[stale->read].minor = steps[stale->overtaken_by].minor = steps[stale->used_by].minor = false;
}

}  // namespace

Names scalar_names(const model::Model& model) {
  Names names;
  for (const model::Object& object : model.objects) {
    for (const model::Field& field : object.fields) {
      if (field.part == model::Field::Part::Whole && field.size == field.type.size) names.insert(field.name);
    }
  }
  return names;
}

void mark_internals(Report& report, const Names& scalars) {
  std::vector<Card*> cards;
  for (Card& card : report.cards) cards.push_back(&card);
  for (Violation& violation : report.violations) cards.push_back(&violation.card);
  std::erase_if(cards, [](const Card* card) { return !card->trace; });
  const Names objects = objects_in(cards, scalars);
  // Values that make one history, as those of a container's length do, are worth showing.
  Names incoherent;
  for (Card* card : cards) {
    fold(*card, objects);
    incoherent.merge(names_that_jump(*card->trace | std::views::filter(std::not_fn(&Step::minor))));
  }
  for (Card* card : cards) {
    const Names declared = declared_names(*card);
    for (std::size_t index = 0; const Step& step : *card->trace) {
      const bool misleads =
          incoherent.contains(step.cell) || declared.contains(step.cell) || step.before == "set" || step.after == "set";
      if (misleads && is_part_of(objects, step)) card->inside.insert(index);
      ++index;
    }
  }
}

Step told_step(const Card& card, std::size_t index) {
  Step step = (*card.trace)[index];
  if (!card.inside.contains(index)) return step;
  // As model::Field words what a library's model keeps beside an object.
  constexpr std::string_view kInner = "the inner state of ";
  if (!step.cell.starts_with(kInner)) step.cell.insert(0, kInner);
  step.before = step.after = "";
  return step;
}

}  // namespace riffle::verdicts
