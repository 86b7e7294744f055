// A handler's operations and their order, with calls spelled out: the model as people read it.
#pragma once

#include <set>
#include <vector>

#include "interleave/model/model.hpp"

namespace riffle::model {

struct Outline {
  struct Operation {
    SiteId site = 0;
    Location at;  // the innermost line in the user's own code
    std::set<std::size_t> next;
    std::set<std::size_t> spawns;
    bool first = false;
  };

  std::vector<Operation> operations;
  std::set<Gap> gaps;
  bool complete = true;  // false if calls were too many to spell out
};

/// `with_checks` adds the accesses that have no number, but that a search for memory errors and races looks at.
Outline outline(const Model& model, FunctionId entry, bool with_checks = false);
/// The operations alone, without their order, which can take quadratic time to find.
std::vector<Outline::Operation> operations_of(const Model& model, FunctionId entry);

/// Gives each operation its number, handler by handler in program order.
void number_operations(Model& model);

}  // namespace riffle::model
