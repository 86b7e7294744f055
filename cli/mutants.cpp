#include "cli/mutants.hpp"

#include <algorithm>

#include "interleave/model/approximation.hpp"
#include "interleave/mutation.hpp"
#include "verdicts/mutants.hpp"

namespace riffle::cli {
namespace {

using model::Raised;
using model::Safeguard;
using model::Scope;

const model::Narrower kStatesOfMutant{
    "Mutants", model::Reason::Budget,
    "A mutant is undecided after {limit} states, or four times as many as the plain check had if that is more. Give "
    "--max-states to let it go on.",
    200'000};
constexpr std::uint64_t kTimesPlainStates = 4;
// Most mutants are caught early, and the search need not go on for the sake of further cards.
constexpr std::uint64_t kStatesAtFirst = 20'000;

bool ran_out(const verdicts::Report& report) {
  return std::ranges::count(report.cards, model::code_of(model::Reason::Budget), &verdicts::Card::code) != 0;
}

}  // namespace

class Mutator::Models {
 public:
  explicit Models(extractor::Extraction extraction) : extraction_(std::move(extraction)) {
    known_.emplace(key_of(Scope::Declared, extraction_.model.raised), extraction_.model);
  }

  const std::vector<Safeguard>& safeguards() const { return extraction_.model.safeguards; }

  const model::Model& get(Scope scope, const Raised& raised) {
    if (const auto found = known_.find(key_of(scope, raised)); found != known_.end()) return found->second;
    return keep(
        scope, raised,
        scope == Scope::Declared ? extraction_.with_counts(raised).model : extraction_.other_model(scope, raised));
  }

  extractor::Extraction with_counts(const Raised& raised) {
    extractor::Extraction larger = extraction_.with_counts(raised);
    keep(Scope::Declared, raised, larger.model);
    return larger;
  }

 private:
  using Key = std::tuple<Scope, std::map<std::string, int>, int>;

  static Key key_of(Scope scope, const Raised& raised) { return {scope, raised.objects, raised.keys}; }

  const model::Model& keep(Scope scope, const Raised& raised, model::Model model) {
    return known_[key_of(scope, raised)] = std::move(model);
  }

  extractor::Extraction extraction_;
  std::map<Key, model::Model> known_;
};

Mutator::Mutator(extractor::Extraction& extraction) : models_(std::make_shared<Models>(extraction)) {
  extraction.other_model = std::bind_front(&Models::get, models_);
  extraction.with_counts = std::bind_front(&Models::with_counts, models_);
}

verdicts::Report Mutator::check(const Safeguard& safeguard, const Raised& raised, const Searches& searches) const {
  const auto make = [models = models_, safeguard](Scope scope, const Raised& counts) {
    const bool unguarded = scope == Scope::Memory && safeguard.kind == Safeguard::Kind::Lock;
    return without(safeguard, models->get(unguarded ? Scope::Unguarded : scope, counts));
  };
  extractor::Extraction mutant{
      .model = make(Scope::Declared, raised), .other_model = make, .with_counts = [make](const Raised& counts) {
        return extractor::Extraction{.model = make(Scope::Declared, counts)};
      }};
  return search_and_judge(mutant, searches);
}

verdicts::Mutant Mutator::judge(const Safeguard& safeguard, const verdicts::Report& plain, Searches searches) const {
  search::Budget& budget = searches.options.budget;
  const std::uint64_t most =
      searches.options.patient
          ? budget.max_states
          : std::max<std::uint64_t>(kStatesOfMutant.limit, kTimesPlainStates * plain.exploration.states);
  verdicts::Mutant mutant = verdicts::untried_mutant(safeguard);
  for (const std::uint64_t states : std::set{std::min(kStatesAtFirst, most), most}) {
    if (!searches.supervisor.can_go_on()) break;
    budget.max_states = states;
    const verdicts::Report report = check(safeguard, plain.raised, searches);
    verdicts::judge_mutant(mutant, plain, report);
    if (mutant.caught() || !ran_out(report)) break;
  }
  return mutant;
}

std::vector<verdicts::Mutant> Mutator::run(const verdicts::Report& plain, const Searches& searches) const {
  Searches quiet = searches;
  quiet.options.explains = false;
  std::vector<Safeguard> safeguards;
  std::ranges::unique_copy(models_->safeguards(), std::back_inserter(safeguards), &Safeguard::is_same_as);
  std::vector<verdicts::Mutant> mutants;
  for (const Safeguard& safeguard : safeguards) {
    searches.status.set_task(fmt::format("mutant {} of {}", mutants.size() + 1, safeguards.size()));
    mutants.push_back(judge(safeguard, plain, quiet));
  }
  return mutants;
}

}  // namespace riffle::cli
