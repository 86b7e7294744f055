// How far a scan follows calls into other files. A class of a real project leads to most of that project, by way of
// logging, parsing and its owners, and little of that bears on its own locks. So a function of another unit is followed
// if all that it leads to is small, or if it soon takes a lock or starts a thread. Any other counts as having no body.
#pragma once

#include <llvm/ADT/DenseSet.h>

#include "extractor/bind/bindings.hpp"
#include "extractor/link/index.hpp"

namespace riffle::extractor {

class Horizon {
 public:
  using Symbols = llvm::DenseSet<const Index::Symbol*>;

  Horizon(const Index& index, const Bindings& bindings);

  /// Whether it is a function of the user's in a unit that defines no handler or constructor.
  bool is_far(const Index::Symbol& symbol) const;
  /// For a far function, once `taken` has all that is nearer.
  bool admits(const Index::Symbol& function, const Symbols& taken);

 private:
  bool is_small(const Index::Symbol& function, const Symbols& taken) const;
  bool synchronizes(const Index::Symbol& symbol, int far_calls, Symbols& seen) const;

  const Index& index_;
  std::set<std::size_t> units_;
  std::optional<std::size_t> near_symbols_;
};

}  // namespace riffle::extractor
