#include "interleave/temporal/liveness.hpp"

#include "interleave/temporal/evaluator.hpp"
#include "interleave/temporal/fair_cycle.hpp"
#include "interleave/temporal/graph_builder.hpp"
#include "interleave/temporal/witness.hpp"

namespace riffle::temporal {

Liveness::Liveness(semantics::Semantics& semantics, search::Recorder& recorder, search::Budget& budget,
                   Exploration& exploration, std::size_t jobs)
    : exploration_(exploration),
      crew_(jobs),
      space_(semantics, recorder.initial_states().front(), {}, budget),
      no_symmetry_(semantics, space_.layout(), {}),
      bench_{semantics, recorder, budget, crew_, space_, no_symmetry_},
      sweep_(bench_, {.inspects = false}) {}

bool Liveness::open(int property) const {
  return bench_.semantics.model().spec.properties[property].temporal() &&
         bench_.recorder.wants({Concern::Kind::Property, property}, false, 0);
}

void Liveness::search(std::uint64_t states) {
  while (!sweep_.finished() && sweep_.states().size() <= states) sweep_.advance();
  const RunGraph graph = graph_of(sweep_, bench_);
  bool any_open = false;
  for (int property = 0; property < std::ssize(bench_.semantics.model().spec.properties); ++property) {
    if (open(property)) judge(property, graph);
    any_open = any_open || open(property);
  }
  finished_ = sweep_.finished() || !any_open;
}

void Liveness::judge(int index, const RunGraph& graph) {
  semantics::Semantics& semantics = bench_.semantics;
  const spec::Declarations& spec = semantics.model().spec;
  const spec::Property& property = spec.properties[index];
  const Alphabet alphabet = [&](const std::string& name) { return *spec.predicate(name); };
  Automaton automaton(spec.formula_of(property), alphabet);
  TemporalSearch result;
  for (int subject = 0; subject < std::ssize(semantics.cells().subjects()) && open(index); ++subject) {
    if (semantics.cells().subjects()[subject].property != index) continue;
    const Labelling labelling = label(sweep_, bench_, subject);
    for (const Labelling::Label& label : labelling.labels) {
      if (!label.letter || property.kind != spec::Property::Kind::LeadsTo) continue;
      result.triggered |= is_true_of(spec.condition(property.formulas[0]), alphabet, {&*label.letter, 1}, 0);
      result.awaited |= !is_true_of(spec.condition(property.formulas[1]), alphabet, {&*label.letter, 1}, 0);
    }
    try {
      Product product(graph, labelling, automaton);
      const FairCycle cycle = find_fair_cycle(product, bench_.budget);
      result.product_states += cycle.product_size;
      if (cycle.region.nodes.empty() ||
          !bench_.recorder.wants({Concern::Kind::Property, index}, product.doubtful(cycle.region.nodes[0]), 0))
        continue;
      const Lasso lasso = lasso_through(cycle.region, product, bench_.budget);
      const semantics::Assignments& initial = bench_.recorder.initial_states()[sweep_.schedule_to(lasso.start).initial];
      std::optional<Witness> witness = tell(lasso, initial, subject, semantics);
      if (!witness) throw std::logic_error("a lasso does not replay against the model");
      bench_.recorder.keep({Concern::Kind::Property, index}, *std::move(witness), 0);
    } catch (const TooIntricate&) {
      result.too_intricate = true;
    }
  }
  result.automaton_states = automaton.size();
  result.finished = sweep_.finished();
  exploration_.temporal[index] = result;
}

}  // namespace riffle::temporal
