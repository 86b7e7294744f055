#include "verdicts/coverage.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "interleave/model/outline.hpp"

namespace riffle::verdicts {
namespace {

using Kind = spec::Property::Kind;

class Surveyor {
 public:
  Surveyor(const model::Model& model, const Findings& findings)
      : model_(model), spec_(model.spec), explored_(findings.capture), observed_(findings.observed) {
    coverage_.lower_bounds = explored_.bounded_by != Bound::None;
  }

  Coverage run(const std::vector<Card>& cards) && {
    count_operations();
    find_never_run();
    find_unused_arguments();
    for (int cell = 0; cell < std::ssize(model_.cells); ++cell) survey_cell(cell);
    for (int index = 0; const spec::Property& property : spec_.properties) {
      const auto card = std::ranges::find(cards, property.name, &Card::name);
      const bool stale = std::ranges::count(cards, "stale-read:" + property.name, &Card::name) != 0;
      survey_property(index++, card != cards.end() && card->verdict == Verdict::Holds && !stale);
    }
    return std::move(coverage_);
  }

 private:
  /// Only a finished search shows that something never happens.
  void warn(std::string kind, const Location& at, std::string message) {
    if (!coverage_.lower_bounds) coverage_.warnings.push_back({std::move(kind), std::move(message), at});
  }

  void count_operations() {
    for (const spec::Handler& handler : spec_.handlers) coverage_.handlers.push_back({.name = handler.name()});
    std::map<std::tuple<int, int, Location>, Coverage::Operation> merged;
    for (const auto& [key, counts] : explored_.operations) {
      if (key.handler < 0) continue;
      coverage_.handlers[key.handler].counts += counts;
      const model::Site& site = model_.sites[key.site];
      if (site.op == 0) continue;
      const Location& at = model_.sites[key.at].at;
      const std::string action =
          fmt::format("{}{}{}", site.action, site.subjects.empty() ? "" : " ", fmt::join(site.subjects, " or "));
      merged.try_emplace({key.handler, site.op, at}, Coverage::Operation{site.op, action, at}).first->second.counts +=
          counts;
    }
    for (const auto& [key, operation] : merged) coverage_.handlers[std::get<0>(key)].operations.push_back(operation);
  }

  void find_never_run() {
    // A line may have been compiled into several sites, and has run if any of them has.
    std::map<std::pair<Location, std::string>, bool> writes;
    for (int index = 0; index < std::ssize(model_.handlers); ++index) {
      const spec::Handler& handler = spec_.handlers[index];
      if (index == model_.constructors) continue;
      if (!observed_.started.contains(index)) coverage_.never_run.push_back({handler.name(), {}, handler.at});
      if (!model_.handlers[index]) continue;
      if (!observed_.started.contains(index))
        warn("never-run", handler.at, fmt::format("{} never ran.", handler.name()));
      const std::vector<model::Outline::Operation> operations = model::operations_of(model_, *model_.handlers[index]);
      std::set<Location> ran;
      for (const model::Outline::Operation& operation : operations) {
        if (observed_.executed.contains(operation.site)) ran.insert(operation.at);
      }
      for (const model::Outline::Operation& operation : operations) {
        const model::Site& site = model_.sites[operation.site];
        for (const std::string& subject : site.writes_cell ? site.subjects : std::vector<std::string>()) {
          const auto cell = std::ranges::find(spec_.cells, subject, &spec::Cell::name);
          if (cell == spec_.cells.end()) continue;
          // A call on a map has run, whether or not it had anything to insert or erase.
          writes[{operation.at, subject}] |= cell->kind == spec::Cell::Kind::Entry
                                                 ? ran.contains(operation.at)
                                                 : observed_.executed.contains(operation.site);
        }
      }
    }
    // A call with another key is no write of a keyed store, so of those only one that is never written is reported.
    std::set<std::string> excused;
    for (const auto& [write, ran] : writes) {
      if (ran && !std::ranges::find(spec_.cells, write.second, &spec::Cell::name)->keys.empty())
        excused.insert(write.second);
    }
    for (const auto& [write, ran] : writes) {
      const auto& [at, cell] = write;
      if (ran || excused.contains(cell)) continue;
      coverage_.never_run.push_back({{}, cell, at});
      warn("never-run", at, fmt::format("the write to {} at {} never ran.", cell, at.str()));
    }
  }

  void find_unused_arguments() {
    // A handler with overrides has an unknown for each.
    std::map<std::pair<int, std::string>, std::map<std::string, bool>> used;
    for (int index = 0; const model::Unknown& unknown : model_.unknowns) {
      const auto chosen = observed_.arguments.find(index++);
      if (!observed_.started.contains(unknown.argument_of) || unknown.domain.single() || !unknown.domain.few())
        continue;
      for (const std::int64_t value : unknown.domain.values()) {
        used[{unknown.argument_of, unknown.name}][unknown.type.show(value)] |=
            chosen != observed_.arguments.end() && chosen->second.contains(value);
      }
    }
    for (const auto& [parameter, values] : used) {
      std::vector<std::string> unused;
      for (const auto& [value, taken] : values) {
        if (!taken) unused.push_back(value);
      }
      const spec::Handler& handler = spec_.handlers[parameter.first];
      if (unused.empty()) continue;
      warn("unused-argument", handler.at,
           fmt::format("{} never acts on {} being {}.", handler.name(), parameter.second, fmt::join(unused, " or ")));
    }
  }

  void survey_cell(int index) {
    const model::ValueType& type = model_.cells[index].type;
    const auto history = observed_.histories.find(index);
    if (type.enumerators.empty() || history == observed_.histories.end()) return;
    const auto show = [&](std::int64_t value) { return value == model::kAbsentWord ? "absent" : type.show(value); };
    Coverage::Cell& cell = coverage_.cells.emplace_back(Coverage::Cell{.name = spec_.cells[index].name});
    for (const std::int64_t value : history->second.initial) cell.initial.push_back(show(value));
    std::set<std::string> reached(cell.initial.begin(), cell.initial.end());
    for (const auto& [change, legal] : history->second.changes) {
      cell.transitions.push_back({show(change.first), show(change.second), legal});
      reached.insert(show(change.second));
    }
    for (const auto& [value, name] : type.enumerators) {
      cell.values.push_back(name);
      if (!reached.contains(name) && !history->second.overflowed) cell.never_reached.push_back(name);
    }
    if (!cell.never_reached.empty())
      warn("never-reached", spec_.cells[index].at,
           fmt::format("{} is never {}.", cell.name, fmt::join(cell.never_reached, " or ")));
  }

  std::string why_vacuous(int index) const {
    const spec::Property& property = spec_.properties[index];
    if (property.kind == Kind::Step && !observed_.tested.contains(index)) return "its cells are never written";
    const auto search = explored_.temporal.find(index);
    if (property.kind != Kind::LeadsTo || search == explored_.temporal.end()) return {};
    std::vector<std::string> reasons;
    for (int one_case = 0; one_case < property.cases(); ++one_case) {
      const std::string naming = property.naming(one_case);
      if ((search->second.triggered >> one_case & 1) == 0) {
        reasons.push_back(fmt::format("its trigger, '{}', is never true{}", property.formulas[0], naming));
      } else if ((search->second.awaited >> one_case & 1) == 0) {
        reasons.push_back(fmt::format("its response, '{}', is always true{}", property.formulas[1], naming));
      }
    }
    return fmt::format("{}", fmt::join(reasons, "; "));
  }

  void survey_property(int index, bool holds) {
    const spec::Property& property = spec_.properties[index];
    if (property.has_card() && property.kind != Kind::Claim) {
      coverage_.properties.push_back({property.name});
      for (const auto& [key, counts] : explored_.operations)
        coverage_.properties.back().writes += (key.properties >> index & 1) != 0 ? counts.ran : 0;
    }
    if (observed_.loose_terminals.contains(index)) {
      coverage_.warnings.push_back(
          {"terminal-can-move",
           fmt::format("terminal {} is true of a state from which handlers can still move.", property.name),
           property.at});
    }
    if (!holds) return;
    if (const std::string reason = why_vacuous(index); !reason.empty()) {
      coverage_.vacuous.push_back(property.name);
      warn("vacuous", property.at, fmt::format("{} is vacuous: {}.", property.name, reason));
    }
    if (!observed_.never_at_risk.contains(index)) return;
    const bool changed = std::ranges::any_of(property.cells, [&](int cell) {
      return observed_.histories.contains(cell) &&
             std::ranges::any_of(observed_.histories.at(cell).changes,
                                 [](const auto& one) { return one.first.first != one.first.second; });
    });
    warn("never-at-risk", property.at,
         fmt::format("{} was never at risk: {}.", property.name,
                     changed ? "nothing came within one write of breaking it" : "its cells never changed"));
  }

  const model::Model& model_;
  const spec::Declarations& spec_;
  const Exploration& explored_;
  const Observations& observed_;
  Coverage coverage_;
};

}  // namespace

Coverage coverage_of(const model::Model& model, const Findings& findings, const std::vector<Card>& cards) {
  return Surveyor(model, findings).run(cards);
}

}  // namespace riffle::verdicts
