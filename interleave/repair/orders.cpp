// Counterexample-guided: the orders in each trace are strengthened until a search is clean. Each is then weakened again
// as far as the search stays clean.
#include "interleave/repair/orders.hpp"

#include "interleave/search/probe.hpp"

namespace riffle::repair {
namespace {

using model::Order;
using Kind = Ordering::Kind;

Kind kind_of(const Step& step) {
  if (step.primitive == Primitive::Fence) return Kind::Fence;
  if (step.primitive == Primitive::Read) return step.note.empty() ? Kind::Load : Kind::FailedExchange;
  return step.primitive == Primitive::Write ? Kind::Store : Kind::Update;
}

/// Those that the language allows there, the weakest first.
std::vector<Order> orders_for(Kind kind) {
  using enum Order;
  if (kind == Kind::Store) return {Relaxed, Release, Sequential};
  if (kind == Kind::Load || kind == Kind::FailedExchange) return {Relaxed, Acquire, Sequential};
  return {Relaxed, Acquire, Release, AcquireRelease, Sequential};
}

class Strengthener {
 public:
  Strengthener(machine::Machine& machine, semantics::Refinements refinements, const Concern& concern,
               SearchOptions& options)
      : machine_(machine), refinements_(std::move(refinements)), concern_(concern), options_(options) {}

  Repair run(std::vector<Step> steps) && {
    for (;;) {
      if (!strengthen(steps)) return {};
      Exploration tried = search();
      if (tried.witnesses.empty() && !is_clean(tried)) return {};
      if (tried.witnesses.empty()) break;
      steps = std::move(tried.witnesses.begin()->second.steps);
    }
    Repair repair{.checked = true};
    for (const auto& [where, written] : written_) {
      weaken(where, written.order);
      if (rules_.orders.at(where) != written.order)
        repair.orders.push_back({where, written.cell, rules_.orders[where]});
    }
    return repair;
  }

 private:
  /// Releases and acquires are tried before seq_cst, which costs far more. False if the trace has nothing weaker.
  bool strengthen(const std::vector<Step>& steps) {
    for (const std::size_t from_strongest : {1, 0}) {
      bool has_changed = false;
      for (const Step& step : steps) {
        if (step.order == Order::Plain) continue;
        const Ordering where{step.at, kind_of(step)};
        const Order stronger = at_least(step.order, orders_for(where.kind).rbegin()[from_strongest]);
        if (stronger == step.order) continue;
        written_.try_emplace(where, step);
        rules_.orders[where] = stronger;
        has_changed = true;
      }
      if (has_changed) return true;
    }
    return false;
  }

  void weaken(const Ordering& where, Order written) {
    Order& order = rules_.orders.at(where);
    const Order enough = order;
    for (const Order weaker : orders_for(where.kind)) {
      if (weaker == enough || at_least(weaker, written) != weaker || options_.budget.max_states == 0) continue;
      order = weaker;
      if (at_least(weaker, enough) == enough && is_clean(search())) return;
    }
    order = enough;
  }

  static bool is_clean(const Exploration& tried) { return tried.witnesses.empty() && tried.bounded_by == Bound::None; }

  // Widening proves more, but its counterexample may be none.
  Exploration search() {
    Exploration tried = search(semantics::MemoryModel::Widened);
    return tried.witnesses.empty() || !refinements_.has_widened ? tried : search(semantics::MemoryModel::Weak);
  }

  Exploration search(semantics::MemoryModel memory) {
    rules_.memory = memory;
    refinements_.has_widened = false;
    Exploration tried = search::probe(machine_, refinements_, concern_, rules_, options_.budget, options_.graph.jobs);
    options_.budget.max_states -= std::min(options_.budget.max_states, tried.states);
    return tried;
  }

  machine::Machine& machine_;
  semantics::Refinements refinements_;
  const Concern& concern_;
  SearchOptions& options_;
  semantics::Rules rules_{.max_ops = options_.max_ops};
  std::map<Ordering, Step> written_;  // with the order in the source
};

}  // namespace

Repair find_stronger_orders(machine::Machine& machine, semantics::Refinements refinements, const Concern& concern,
                            const Witness& witness, SearchOptions& options) {
  return Strengthener(machine, std::move(refinements), concern, options).run(witness.steps);
}

}  // namespace riffle::repair
