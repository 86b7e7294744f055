#include "interleave/repair/remedies.hpp"

#include <algorithm>

#include "interleave/repair/guards.hpp"
#include "interleave/repair/lifetimes.hpp"
#include "interleave/search/probe.hpp"

namespace riffle::repair {
namespace {

using Kind = Remedy::Kind;

const Concern kDataRace{Concern::Kind::DataRace};
constexpr int kMaxRounds = 8;

class Mender {
 public:
  Mender(machine::Machine& machine, semantics::Refinements refinements, const Findings& findings, SearchOptions options)
      : machine_(machine),
        model_(machine.model()),
        refinements_(std::move(refinements)),
        findings_(findings),
        options_(std::move(options)),
        guards_(guards_for(findings.observed.races)) {}

  std::map<Concern, Repair> run() && {
    for (const auto& [concern, witness] : findings_.capture.witnesses) {
      if (witness.doubtful || witness.excusable || witness.weak) continue;
      if (concern.kind == Concern::Kind::MemoryError && options_.budget.max_states != 0) mend_lifetimes(concern);
      if (concern.kind == Concern::Kind::DataRace && !concern.cause.empty()) guard_field(concern, witness.subjects[0]);
    }
    if (is_violated(kDataRace) && !findings_.observed.races.empty()) mend_races();
    return std::move(repairs_);
  }

 private:
  bool is_violated(const Concern& concern) const {
    const auto witness = findings_.capture.witnesses.find(concern);
    return witness != findings_.capture.witnesses.end() && !witness->second.doubtful && !witness->second.weak;
  }

  /// Whether something other than a race keeps a search from seeing all that the card is about.
  bool has_gap(const Concern& concern) const {
    const model::Criteria criteria =
        (concern.kind == Concern::Kind::DataRace ? model::kRaces : model::kLifetimes) | model::kScheduling;
    const auto spoils = [&](const model::Gap& gap) {
      return gap.reason != model::Reason::DataRace && (gap.criteria & criteria) != 0;
    };
    return std::ranges::any_of(model_.standing_gaps, spoils) || std::ranges::any_of(findings_.observed.gaps, spoils) ||
           std::ranges::any_of(findings_.observed.weak_orders, spoils);
  }

  Exploration search(const Plan& plan, const Concern& concern) {
    Exploration tried =
        search::probe(machine_, refinements_, concern, {.max_ops = options_.max_ops, .patches = plan.patches},
                      options_.budget, options_.graph.jobs);
    options_.budget.max_states -= std::min(options_.budget.max_states, tried.states);
    return tried;
  }

  bool changes_life(model::SiteId site) const {
    return std::ranges::any_of(model_.functions, [&](const model::Function& function) {
      return std::ranges::any_of(function.code, [&](const model::Instruction& instruction) {
        return instruction.site == site && instruction.opcode == model::Opcode::Life;
      });
    });
  }

  // A join that never returns would leave nothing to find, so the death behind it must have been reached.
  bool passes_joins(const Plan& plan, const Exploration& tried) const {
    return std::ranges::all_of(plan.remedies, [&](const Remedy& remedy) {
      return remedy.kind != Kind::Join || std::ranges::any_of(tried.operations, [&](const auto& one) {
               return line_of(model_.sites[one.first.at].at) == line_of(remedy.to) && changes_life(one.first.site);
             });
    });
  }

  Repair repair_of(const Plan& plan, const Concern& concern, const Exploration& tried) const {
    return {.remedies = plan.remedies,
            .checked = tried.bounded_by == Bound::None && !has_gap(concern) && passes_joins(plan, tried)};
  }

  bool try_out(const Plan& plan, const Concern& concern) {
    if (plan.patches.empty()) return false;
    const Exploration tried = search(plan, concern);
    if (tried.witnesses.empty()) repairs_[concern] = repair_of(plan, concern, tried);
    return tried.witnesses.empty();
  }

  /// Adds remedies of one kind for as long as new counterexamples suggest them. Empty if one is left.
  std::optional<std::pair<Plan, Repair>> grow(Kind kind, const Concern& error) {
    Plan plan;
    std::vector<Step> steps = findings_.capture.witnesses.at(error).steps;
    for (int round = 0; round < kMaxRounds && extend(plan, kind, model_, steps); ++round) {
      Exploration tried = search(plan, error);
      if (tried.witnesses.empty()) return std::pair(plan, repair_of(plan, error, tried));
      steps = std::move(tried.witnesses.begin()->second.steps);
    }
    return std::nullopt;
  }

  bool mend_with(Kind kind, const Concern& error) {
    const auto found = grow(kind, error);
    if (found) std::tie(for_lifetimes_, repairs_[error]) = *found;
    return found.has_value();
  }

  void mend_lifetimes(const Concern& error) {
    if (mend_with(Kind::KeepLock, error)) {
      // That has shown the object to be alive at the unlock, which a copy of its owner needs.
      if (const auto copied = grow(Kind::CopyOwner, error); copied && copied->second.checked)
        std::ranges::copy(copied->second.remedies, std::back_inserter(repairs_[error].remedies));
      return;
    }
    if (mend_with(Kind::JoinEarlier, error) || mend_with(Kind::Join, error)) return;
    if (!guards_can_be_tried() || !try_out(guards_.plan, error)) mend_with(Kind::OneSection, error);
  }

  bool guards_can_be_tried() const { return guards_.plan.patches.size() == guards_.plan.remedies.size(); }

  // Added locks only take schedules away. So if both sides of every race that a whole search has met would hold one
  // mutex, that search is the check.
  void mend_races() {
    if (try_out(for_lifetimes_, kDataRace) || guards_.plan.remedies.empty()) return;
    // What a destructor does before a death is no matter for a lock either.
    const auto guards_a_death = [&](const Remedy& remedy) {
      return (remedy.kind == Kind::Join || remedy.kind == Kind::JoinEarlier) &&
             std::ranges::count(guards_.plan.remedies, remedy.to, &Remedy::from) != 0;
    };
    if (std::ranges::any_of(for_lifetimes_.remedies, guards_a_death)) {
      repairs_[kDataRace] = {.remedies = for_lifetimes_.remedies};
      return;
    }
    const bool proved = guards_.complete && is_complete(findings_.capture.bounded_by);
    if (!proved && guards_can_be_tried() && try_out(guards_.plan, kDataRace)) return;
    repairs_[kDataRace] = {.remedies = guards_.plan.remedies, .checked = proved && !has_gap(kDataRace)};
  }

  /// The same for one cause of a scan, which leaves the other fields as they are.
  void guard_field(const Concern& concern, const std::string& field) {
    std::set<Race> races = findings_.observed.races;
    std::erase_if(races, [&](const Race& race) { return race.field != field; });
    const Guards guards = guards_for(races);
    if (guards.plan.remedies.empty()) return;
    repairs_[concern] = {.remedies = guards.plan.remedies,
                         .checked = guards.complete && is_complete(findings_.capture.bounded_by) && !has_gap(concern)};
  }

  machine::Machine& machine_;
  const model::Model& model_;
  semantics::Refinements refinements_;
  const Findings& findings_;
  SearchOptions options_;
  Guards guards_;
  Plan for_lifetimes_;
  std::map<Concern, Repair> repairs_;
};

}  // namespace

std::map<Concern, Repair> find_remedies(machine::Machine& machine, const semantics::Refinements& refinements,
                                        const Findings& findings, const SearchOptions& options) {
  if (findings.capture.witnesses.empty()) return {};
  return Mender(machine, refinements, findings, options).run();
}

}  // namespace riffle::repair
