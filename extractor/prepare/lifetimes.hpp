// Makes births, deaths and uses explicit, in the code that is analysed for `memory-safe` and `data-race-free`.
#pragma once

#include "extractor/prepare/synthesizer.hpp"

namespace riffle::extractor {

/// On an access that riffle's own code makes, and the program does not.
inline constexpr const char* kBookkeepingMetadata = "riffle.bookkeeping";
/// On a model's load that is the first use in an operation of the program's: what that does, such as "locked".
inline constexpr const char* kVerbMetadata = "riffle.verb";
/// On an allocation that the program may read before it writes there.
inline constexpr const char* kZeroedMetadata = "riffle.zeroed";

/// Removes the markers of scopes, where no card needs them.
void drop_scopes(llvm::Function& function);
/// For a function as Clang generated it: marks constructors, destructors, and references that go to a library.
/// The locals of a coroutine's start are its frame, which outlives the call.
void mark_lives(Program& program, llvm::Function& function, bool starts_coroutine);
/// Only the first, for the library's own code.
void mark_special_member(Program& program, llvm::Function& function);
/// In the stub of a constructor, or of a function that makes its result in memory, where an earlier object may have
/// died.
void mark_birth_in_stub(const Program& program, Builder& builder, const Function& described);
/// For those that lead to no known destructor.
void free_after_virtual_deletes(Program& program, llvm::Function& function);
void mark_bookkeeping(llvm::Function& generated);
/// For a local of the user's function that Clang did not make, so that it too dies as the function is left.
void mark_own_local(llvm::Instruction& local);
/// Removes the marks on locals that nothing else keeps in memory.
void drop_marks_of_private_locals(llvm::Function& function);
/// For a function of the user's that has its final form: the locals that are still in memory die as it is left.
void end_locals(Program& program, llvm::Function& function);
/// Ends the running thread's copy of each thread_local whose address is taken.
void end_thread_locals(Program& program, llvm::Instruction& before);
/// Whether the instruction is one of those marks.
bool is_mark(const llvm::Instruction& instruction);

}  // namespace riffle::extractor
