// Functions named `__riffle_*` stand for what the machine does itself. Library models call most of them;
// the rest are put in by the extractor.
#pragma once

#include <llvm/IR/IRBuilder.h>

#include <optional>
#include <string_view>

#include "interleave/model/code.hpp"

namespace riffle::extractor {

enum class Intrinsic : std::uint8_t {
  Plain,  // becomes its opcode, and matters only if its result does
  Sync,   // becomes its opcode, and always matters
  Allocate,
  Shadow,
  Via,
  Counter,
  Count,
  Await,
  Claim,  // an Await on the second word of a static's guard, which matters only if the guard does
  Park,
  Spawn,
  Strand,
  Unknown,  // (index in Program::unknowns)
  ChosenNull,
  View,     // (address): an object that holds a cell lies there; unlike a field's address, this is never folded away
  Forget,   // (address, size); a size below 0 is a guess that an array around the address overrides; 0 is unknown
  Outside,  // (index in Program::outside): a function with no body is called
  Hand,     // (that index, whether it is an object of a class, address, size): it may write there
  Probe,    // (that index, function, first argument): it may call that
  MayThrow,
  Throw,        // (exception, type)
  Rethrow,      // (exception)
  Held,         // (pointer): the same, where the model is known to hold what it points to, or it is null
  NotHeld,      // (pointer): the same, where it is known to be no object that the model holds
  Assertion,    // (message): an assert fails; it is a precondition unless shared state leads there
  Misuse,       // (message): likewise, and only looked for on shared state
  Terminate,    // (message)
  Unsupported,  // (address, what): a gap if what lies there matters; always, if the address is null
  Wider,        // (sentence): the run may not be one of the code's
  Assume,       // (sentence)
  Guess,        // (sentence): an unknown that may have values which the code does not produce
  Touch,        // see Opcode for these five
  Life,
  Lend,
  Relend,
  Redeem,
  OnDemand,        // becomes its opcode, and matters only where set-up starts threads
  SetQuietly,      // (address, word): a store that is no access of the program's
  ChecksMemory,    // whether the model is for `memory-safe` and `data-race-free`
  ChecksOutcomes,  // whether it is for `serializable`
  Elapse,          // becomes its opcode, and matters only if a reading of that clock does
  Timeouts,        // whether timed waits may time out
  Keys,            // how many keys of a map are modelled
};

struct Primitive {
  std::string_view name;
  Intrinsic kind = Intrinsic::Plain;
  model::Opcode opcode = model::Opcode::Move;
  std::string_view action;  // for showing a model
  /// Of a Misuse: the library throws next. Inside a `try` and on private state, only that exception counts.
  bool catchable = false;
  bool memory_error = false;  // of a Misuse
};

const llvm::Function* direct_callee(const llvm::CallBase& call);
/// Null unless the value is a call to a primitive.
const Primitive* primitive_of(const llvm::Value& value);
bool is(const llvm::Value& value, Intrinsic kind);

/// `name` is without its prefix, and `result` null for void.
llvm::CallInst* emit(llvm::IRBuilderBase& builder, std::string_view name, llvm::Type* result,
                     llvm::ArrayRef<llvm::Value*> arguments);
std::int64_t constant_argument(const llvm::CallBase& call, unsigned index);

/// On a store by unseen code.
inline constexpr const char* kUnseenMetadata = "riffle.unseen";
/// On an unknown that a function of the user's gives, or one that the spec replaces.
inline constexpr const char* kAnswerMetadata = "riffle.answer";
/// On a store with which an entry keeps its handler's result for `serializable`.
inline constexpr const char* kResultMetadata = "riffle.result";
/// On an unknown that is a clock's reading: the number of the model::Clock.
inline constexpr const char* kClockMetadata = "riffle.clock";
/// On an unknown that stands for a field before its constructor has run.
inline constexpr const char* kBlankMetadata = "riffle.blank";
/// On an allocation of pre-existing objects: their class, or for a captured variable its type.
inline constexpr const char* kPreexistingMetadata = "riffle.preexisting";
/// On a call that is only followed once the object that it is handed is touched.
inline constexpr const char* kDeferredMetadata = "riffle.deferred";
/// On a function whose frame, and those above it, can become a thread.
inline constexpr const char* kStartsTask = "riffle.starts-task";
/// On a generated function whose calls stay calls, since it is reached from many places and mostly returns at once.
inline constexpr const char* kNeverInlined = "riffle.never-inlined";
/// On a generated function whose body runs at most once, however often it is called.
inline constexpr const char* kRunsOnce = "riffle.runs-once";
/// On a `view` of a container, where a member that may invalidate its iterators runs as the library's own code.
inline constexpr const char* kOwnCodeMetadata = "riffle.own-code";
/// On the generated function with which a handler's thread starts.
inline constexpr const char* kHandlerEntry = "riffle.handler-entry";
/// On a call of a C++ virtual function.
inline constexpr const char* kVirtualCall = "riffle.virtual";
/// On a call that is not run, and on a function that only such calls lead to. See analysis/summaries.hpp.
inline constexpr const char* kSummarized = "riffle.summarized";
/// On a global that holds the address of a pre-existing object.
inline constexpr const char* kObjectSlotMetadata = "riffle.object-slot";
/// On a thread_local variable of the models or of generated code. No other thread is ever given its address.
inline constexpr const char* kRuntimeMetadata = "riffle.runtime";
/// Landing pads list these among their clauses: the first one says what an exception would meet.
inline constexpr const char* kTryMarker = "riffle.try";
inline constexpr const char* kNoThrowMarker = "riffle.noexcept";
inline constexpr const char* kCatchAllMarker = "riffle.catch-all";

/// Whether a clause of a landing pad is one of those markers, and not a type.
bool is_marker(const llvm::Value& clause);
/// Adds metadata that has no content.
void set_flag(llvm::GlobalObject& global, const char* kind);
void set_text(llvm::Instruction& instruction, const char* kind, llvm::StringRef text);
llvm::StringRef text_of(const llvm::Instruction& instruction, const char* kind);
model::Guard guard_of(const llvm::CallBase& call);
/// Whether the pad leads to a `catch (...)` of the user's.
bool catches_all(const llvm::LandingPadInst& pad);

}  // namespace riffle::extractor
