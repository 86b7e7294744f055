#include "interleave/temporal/liveness.hpp"

#include "interleave/temporal/evaluator.hpp"
#include "interleave/temporal/fair_cycle.hpp"
#include "interleave/temporal/graph_builder.hpp"
#include "interleave/temporal/witness.hpp"

namespace riffle::temporal {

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

void LivenessChecker::judge(int index, const RunGraph& graph) {
  semantics::Semantics& semantics = context_.semantics;
  const spec::Declarations& spec = semantics.model().spec;
  const spec::Property& property = spec.properties[index];
  const Alphabet alphabet = [&](const std::string& name) { return *spec.predicate(name); };
  Automaton automaton(spec.formula_of(property), alphabet);
  TemporalSearch result;
  for (int subject = 0; subject < std::ssize(semantics.cells().subjects()) && open(index); ++subject) {
    if (semantics.cells().subjects()[subject].property != index) continue;
    const Labelling labelling = label(sweep_, context_, subject);
    for (const Labelling::Label& label : labelling.labels) {
      if (!label.letter || property.kind != spec::Property::Kind::LeadsTo) continue;
      result.triggered |= is_true_of(spec.condition(property.formulas[0]), alphabet, {&*label.letter, 1}, 0);
      result.awaited |= !is_true_of(spec.condition(property.formulas[1]), alphabet, {&*label.letter, 1}, 0);
    }
    try {
      Product product(graph, labelling, automaton);
      const FairCycle cycle = find_fair_cycle(product, context_.budget);
      result.product_states += cycle.product_size;
      if (cycle.region.nodes.empty() ||
          !context_.recorder.wants({Concern::Kind::Property, index}, product.doubtful(cycle.region.nodes[0]), 0))
        continue;
      const Lasso lasso = lasso_through(cycle.region, product, context_.budget);
      const semantics::Assignments& initial =
          context_.recorder.initial_states()[sweep_.schedule_to(lasso.start).initial];
      std::optional<Witness> witness = witness_of(lasso, initial, subject, semantics);
      if (!witness) throw std::logic_error("a lasso does not replay against the model");
      context_.recorder.keep({Concern::Kind::Property, index}, *std::move(witness), 0);
    } catch (const AutomatonTooLarge&) {
      result.automaton_too_large = true;
    }
  }
  result.automaton_states = automaton.size();
  result.finished = sweep_.finished();
  exploration_.temporal[index] = result;
}

}  // namespace riffle::temporal
