// Marks where a local variable's scope is left.
//
// Clang's own lifetime markers would change how it lays out cleanups, and so the control dependences of all code. These
// are found afterwards instead, from the source positions of the instructions.
#pragma once

#include <llvm/IR/Instructions.h>

namespace riffle::extractor {

struct Position {
  unsigned line = 0;
  unsigned column = 0;

  auto operator<=>(const Position&) const = default;
};

/// Puts `llvm.lifetime.start` at `birth`, and `llvm.lifetime.end` wherever control leaves the source from `begin` to
/// `end` for good.
void mark_scope(llvm::AllocaInst& local, llvm::Instruction& birth, Position begin, Position end);

}  // namespace riffle::extractor
