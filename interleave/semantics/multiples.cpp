#include "interleave/semantics/multiples.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "interleave/model/approximation.hpp"
#include "interleave/model/raising.hpp"
#include "interleave/semantics/semantics.hpp"

namespace riffle::semantics {
namespace {

const model::Narrower kUnrelatedCells{
    "Objects", model::Reason::SeveralObjects,
    "The handlers need {counts}, so {cell} and {another} each have several values, and nothing says which go together. "
    "Give each its number with .objects<N>(), and pair them in the predicate."};

bool is_keyed(const spec::Cell& cell) {
  return cell.kind == spec::Cell::Kind::Entry || cell.kind == spec::Cell::Kind::Store;
}

}  // namespace

Multiples::Multiples(const machine::Machine& machine, const std::vector<Instance>& instances)
    : model_(machine.model()), spreads_(model_.cells.size()) {
  for (int cell = 0; model_.raised.any() && cell < std::ssize(spreads_); ++cell) {
    const spec::Cell& declared = model_.spec.cells[cell];
    std::map<Address, int> hosts;
    std::set<Address> preexisting;
    for (const Instance& instance : instances) {
      if (instance.cell != cell || !instance.counts) continue;
      const Address host{instance.object, instance.site.host};
      ++hosts[host];
      if (instance.live && machine.maker(instance.object) == Semantics::kSetupThread) preexisting.insert(host);
    }
    if (hosts.empty() || (declared.count != 0 && declared.kind != spec::Cell::Kind::Entry)) continue;
    const bool within_one = declared.count == 0 && hosts.begin()->second > 1;
    spreads_[cell] = {.over_objects = hosts.size() > 1,
                      .within_one = within_one,
                      .over_raised_objects = !model_.raised.objects.empty() && preexisting.size() > 1,
                      .over_raised_keys = within_one && is_keyed(declared) && model_.raised.keys > 1};
  }
}

void Multiples::number(std::vector<Instance>& instances) const {
  std::vector<int> next(spreads_.size());
  for (Instance& instance : instances) {
    const Spread& spread = spreads_[instance.cell];
    if (model_.spec.cells[instance.cell].count == 0 && (spread.over_raised_objects || spread.over_raised_keys))
      instance.name += fmt::format("[{}]", next[instance.cell]++);
  }
}

// The fields of one class are taken from one object, where each may then have a single value.
bool Multiples::is_at_odds(int cell, int other) const {
  const std::string& owner = model_.cells[cell].owner;
  const bool of_one_class = !owner.empty() && owner == model_.cells[other].owner;
  const Spread& mine = spreads_[cell];
  const Spread& theirs = spreads_[other];
  if (of_one_class) return mine.over_raised_keys && theirs.within_one;
  return (mine.over_raised_keys || mine.over_raised_objects) && (theirs.within_one || theirs.over_objects);
}

std::optional<model::Gap> Multiples::mismatch_in(const spec::Property& property) const {
  for (const int cell : property.cells) {
    for (const int other : property.cells) {
      if (cell == other || !is_at_odds(cell, other)) continue;
      return kUnrelatedCells.gap_at(property.at, model::kEverything, model::describe(model_.raised),
                                    model_.spec.cells[cell].name, model_.spec.cells[other].name);
    }
  }
  return std::nullopt;
}

}  // namespace riffle::semantics
