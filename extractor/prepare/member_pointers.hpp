// A call through a pointer to a member function adds that pointer's adjustment to `this`, and may look in a virtual
// table. To the points-to analysis both are steps of unknown length, which merge all the fields of the object. Yet in
// most programs no such pointer has an adjustment or is virtual: it is what `std::thread(&Pool::work, this)` makes.
#pragma once

#include <llvm/IR/InstrTypes.h>
#include <llvm/IR/Module.h>

namespace riffle::extractor {

/// Removes from those calls the cases that no pointer in the module needs. One from outside is a gap in any case.
void simplify_member_calls(llvm::Module& module);

bool calls_member_pointer(const llvm::CallBase& call);

}  // namespace riffle::extractor
