// Says where in a unit's code an address is that of an object of the user's class, which LLVM's pointers do not tell.
// analysis/memory.cpp finds the cells of allocated objects by these *views*.
#pragma once

#include <llvm/IR/Module.h>

#include "extractor/catalog.hpp"

namespace riffle::extractor {

struct ViewedClass {
  TypeKey key;
  bool copied_as_bytes = false;
};
using ViewedClasses = llvm::DenseMap<llvm::Type*, ViewedClass>;
/// A `new` expression.
struct Allocation {
  unsigned line = 0;
  unsigned column = 0;
  llvm::Type* type = nullptr;
};
using Allocations = llvm::DenseMap<const llvm::Function*, std::vector<Allocation>>;

/// Whether it calls a global `operator new` for one object.
bool is_new(const llvm::Instruction& instruction);
void mark_views(llvm::Module& module, const ViewedClasses& classes, const Allocations& allocations,
                const Catalog& catalog);

}  // namespace riffle::extractor
