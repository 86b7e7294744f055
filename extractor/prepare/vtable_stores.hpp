// Each destructor first points its object to its own class's virtual table. The most derived one thereby changes
// nothing, so it may go on to stop a thread that makes virtual calls. ThreadSanitizer does not count that store either.
#pragma once

#include <llvm/IR/Function.h>

namespace riffle::extractor {

/// Makes each such store happen only where it changes the pointer.
void skip_idle_vtable_stores(llvm::Function& destructor);

}  // namespace riffle::extractor
