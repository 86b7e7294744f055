#include "interleave/temporal/liveness.hpp"

#include <algorithm>
#include <deque>

#include "interleave/temporal/evaluator.hpp"
#include "interleave/temporal/fair_cycle.hpp"
#include "interleave/temporal/graph_builder.hpp"
#include "interleave/temporal/witness.hpp"

namespace riffle::temporal {
namespace {

bool is_somewhere(const spec::Formula& condition, bool truth, const Alphabet& alphabet, const Labelling& labelling) {
  return std::ranges::any_of(labelling.labels, [&](const Labelling::Label& label) {
    return label.letter && is_true_of(condition, alphabet, {&*label.letter, 1}, 0) == truth;
  });
}

}  // namespace

LivenessChecker::LivenessChecker(semantics::Semantics& semantics, search::Recorder& recorder, search::Budget& budget,
                                 Exploration& exploration, std::size_t jobs)
    : exploration_(exploration),
      pool_(jobs),
      space_(semantics, recorder.initial_states().front(), {}, budget),
      no_symmetry_(semantics, space_.layout(), {}),
      context_{semantics, recorder, budget, pool_, space_, no_symmetry_},
      sweep_(context_, {.inspects = false}) {}

bool LivenessChecker::open(int property) const {
  return context_.semantics.model().spec.properties[property].temporal() &&
         context_.recorder.wants({Concern::Kind::Property, property}, false, 0);
}

void LivenessChecker::search(std::uint64_t states) {
  while (!sweep_.finished() && sweep_.states().size() <= states) sweep_.advance();
  const RunGraph graph = graph_of(sweep_, context_);
  bool any_open = false;
  for (int property = 0; property < std::ssize(context_.semantics.model().spec.properties); ++property) {
    if (open(property)) judge(property, graph);
    any_open = any_open || open(property);
  }
  finished_ = sweep_.finished() || !any_open;
}

std::uint64_t LivenessChecker::find_lasso(int subject, Product& product) {
  const Concern concern{Concern::Kind::Property, context_.semantics.cells().subjects()[subject].property};
  const FairCycle cycle = find_fair_cycle(product, context_.budget);
  if (cycle.region.nodes.empty() || !context_.recorder.wants(concern, product.doubtful(cycle.region.nodes[0]), 0))
    return cycle.product_size;
  const Lasso lasso = lasso_through(cycle.region, product, context_.budget);
  const semantics::Assignments& initial = context_.recorder.initial_states()[sweep_.schedule_to(lasso.start).initial];
  std::optional<Witness> witness = witness_of(lasso, initial, subject, context_.semantics);
  if (!witness) throw std::logic_error("a lasso does not replay against the model");
  context_.recorder.keep(concern, *std::move(witness), 0);
  return cycle.product_size;
}

void LivenessChecker::judge(int index, const RunGraph& graph) {
  semantics::Semantics& semantics = context_.semantics;
  const spec::Declarations& spec = semantics.model().spec;
  const spec::Property& property = spec.properties[index];
  const auto alphabet = [&](int one_case) -> Alphabet {
    return [&spec, &property, one_case](const std::string& name) { return spec.atom(property, name, one_case); };
  };
  std::deque<Automaton> automata;
  for (int one_case = 0; one_case < property.cases(); ++one_case)
    automata.emplace_back(spec.formula_of(property), alphabet(one_case));
  TemporalSearch result;
  for (int subject = 0; subject < std::ssize(semantics.cells().subjects()) && open(index); ++subject) {
    if (semantics.cells().subjects()[subject].property != index) continue;
    const Labelling labelling = label(sweep_, context_, subject);
    for (int one_case = 0; one_case < property.cases() && open(index); ++one_case) {
      if (property.kind == spec::Property::Kind::LeadsTo) {
        const auto is_ever = [&](const std::string& text, bool truth) {
          return std::uint64_t{is_somewhere(spec.condition(text), truth, alphabet(one_case), labelling)} << one_case;
        };
        result.triggered |= is_ever(property.formulas[0], true);
        result.awaited |= is_ever(property.formulas[1], false);
      }
      try {
        Product product(graph, labelling, automata[one_case]);
        result.product_states += find_lasso(subject, product);
      } catch (const AutomatonTooLarge&) {
        result.automaton_too_large = true;
      }
    }
  }
  for (const Automaton& automaton : automata) result.automaton_states += automaton.size();
  result.finished = sweep_.finished();
  exploration_.temporal[index] = result;
}

}  // namespace riffle::temporal
