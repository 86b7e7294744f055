// Once riffle has raised a count, a cell that the spec wrote as one value stands for each of several objects or keys.
#pragma once

#include <optional>
#include <vector>

#include "interleave/semantics/cells.hpp"

namespace riffle::semantics {

class Multiples {
 public:
  Multiples(const machine::Machine& machine, const std::vector<Instance>& instances);

  /// Adds an index to the names of such a cell's instances, so that a trace tells them apart.
  void number(std::vector<Instance>& instances) const;
  /// A gap if the property joins two cells, and nothing says which value of one goes with which of the other.
  std::optional<model::Gap> mismatch_in(const spec::Property& property) const;

 private:
  /// Where the values of one cell lie, if the spec does not ask for them all at once.
  struct Spread {
    bool over_objects = false;
    bool within_one = false;  // over the keys of a map or a store, or the elements of an array
    bool over_raised_objects = false;
    bool over_raised_keys = false;
  };

  bool is_at_odds(int cell, int other) const;

  const model::Model& model_;
  std::vector<Spread> spreads_;  // for each cell
};

}  // namespace riffle::semantics
