// The instructions of a model: a register machine that keeps only what can matter to a card.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "interleave/model/arithmetic.hpp"
#include "interleave/model/value.hpp"

namespace riffle::model {

enum class Order : std::uint8_t { Plain, Relaxed, Acquire, Release, AcquireRelease, Sequential };

constexpr bool acquires(Order order) {
  return order == Order::Acquire || order == Order::AcquireRelease || order == Order::Sequential;
}
constexpr bool releases(Order order) {
  return order == Order::Release || order == Order::AcquireRelease || order == Order::Sequential;
}

/// Added to the mode of a `Lock` that riffle cannot follow if the thread holds the mutex already.
inline constexpr int kNoReentry = 4;

/// Whether `Join` waits for the thread's end and frees its handle, only waits, or only looks.
enum class Joining : std::uint8_t { Frees, Waits, Looks };

/// What `Await` waits for in a 32-bit word, and what it then does to it.
enum class Awaited : std::uint8_t { Zero, NonZero, PositiveThenDecrement, ZeroThenSet };

constexpr bool only_reads(Awaited awaited) { return awaited == Awaited::Zero || awaited == Awaited::NonZero; }

/// Operands are in parentheses, `=` marks results, and the payload, if there is one, is in brackets.
enum class Opcode : std::uint8_t {
  Move,          // = (value)
  Compute,       // = (left, right) [Compute]
  Compare,       // = (left, right, the loop's other rising counters...) [Compare]
  CompareReals,  // = (left, right) [CompareReals]
  Convert,       // = (value) [Convert]
  Select,        // = (condition, if true, if false)
  Index,         // = (index) into an array [Index]
  Unknown,       // = a fresh unknown [Unknown]
  Input,         // = the next word handed to a predicate

  Jump,      // targets[0]
  Switch,    // (value, cases...); targets: default, then one for each case
  Call,      // = (callee, arguments...) [Unwind]; targets: return, and the landing pad if there is one
  Return,    // (values...)
  Throw,     // (exception, optionally its type) [Unwind]; targets as for Call
  MayThrow,  // (even outside a try, whether it does) [Unwind]: throws an unknown exception; targets as for Call
  Land,      // = exception, selector (caught types...) [Unwind]
  Round,     // (counter, accumulators...) [Round]: a loop starts an iteration; see machine/loops.cpp
  ExitTest,  // = (count, left, right): whether a loop has compared unknown values to end, and in a scan how often

  Allocate,         // = a zeroed private object [Allocate]
  ThreadLocal,      // = (global): this thread's copy of it
  Load,             // = (address) [Load]
  Store,            // (address, value) [Write]
  Copy,             // (to, from, size) [Write]; at most one side is shared
  Fill,             // (address, byte, size) [Write]
  Forget,           // (address, size) [Write]: havoc; unseen code has written there
  Update,           // = old value (address, operand) [Update]
  CompareExchange,  // = old value, success (address, expected, desired) [CompareExchange]
  Fence,            // [Fence]

  Via,       // = (pointer, key): the pointer, marked with the path that led to it
  Shadow,    // = (pointer): where a library model keeps what does not fit in the object
  IsObject,  // = (pointer): whether it points to memory that the model holds
  IsKnown,   // = (value)
  InSetup,   // = whether this is set-up code
  Nesting,   // = how many calls of this function are under way
  Text,      // = (pointer, length): a token, which stands for the string's contents
  Joined,    // = (number, number, Combination): a function of the two, which is an unknown if either is
  Key,       // = (map, kind of map, token, KeyUse): which modelled key this is; -1 if the map is to hold it exactly
  Counter,   // = (pointer): the `calls` cell of the callable stored there, or null
  Count,     // (counter), unless it is null

  Touch,     // (address, size, flags): an access whose value does not matter; of no bytes, only the pointer is checked
  Life,      // (address, size, LifeEvent, from)
  Lend,      // = (pointer, lender, Lending): the pointer as a loan; see life.hpp
  Relend,    // = (pointer, loan): the pointer, on the terms of that loan
  Redeem,    // = (loan): its pointer, if it is still valid
  Untested,  // = (value): whether it is an unknown of which the thread has tested nothing

  Time,    // = (Clock): the earliest that the clock can show now
  Elapse,  // (Clock, since, span): the clock shows at least `span` more than `since`

  Lock,       // (mutex, LockMode)
  TryLock,    // = success (mutex, LockMode, may fail spuriously)
  Unlock,     // (mutex, LockMode)
  Holds,      // = (mutex): whether this thread does
  Pretend,    // = true (mutex): for a mutant, the thread goes on as if it held it, up to its Unlock
  Enqueue,    // (queue): joins its waiters
  Park,       // = joined (address, size, value): joins the waiters if that value is there
  Sleep,      // = notified (queue, timed, may wake spuriously)
  Notify,     // (queue, all)
  Await,      // (address, Awaited)
  Spawn,      // = handle (function, argument)
  Post,       // (function, argument, strand or null): a thread that nobody joins, put in line for the strand
  Split,      // = whether the frames from the innermost that starts a task have become a thread of their own
  JoinTasks,  // waits for the threads that nobody joins
  Strand,     // = the strand that this thread runs on
  SetStrand,  // (strand)
  LineUp,     // (strand)
  Join,       // = whether it has ended (handle, optionally Joining)
  Detach,     // (handle)
  Self,       // = this thread's handle
  Exit,
  Alone,   // set-up waits until its threads hold no lock, and then runs by itself
  Retire,  // ends a thread of set-up that is in no function of the user's yet

  Fail,     // [Fail]
  Gap,      // (optionally a callee: no gap if that is a function of the model) [Gap]
  Abandon,  // an assumption is false, so the run is left out [Abandon]
  Pass,     // the assumption of the Abandon with the same site is true here
};

/// Whether no instruction of the function runs after it.
constexpr bool ends_path(Opcode opcode) {
  return opcode == Opcode::Return || opcode == Opcode::Abandon || opcode == Opcode::Exit || opcode == Opcode::Fail;
}

/// What an exception would meet at a call: nothing special, a `try` of the user's, or `noexcept`.
enum class Guard : std::uint8_t { None, Try, NoThrow };

/// A register, or `~index` of a constant.
using Operand = std::int32_t;
using GapId = std::uint32_t;  // in Model::gaps

/// Register 0 holds an exception between its throw and its landing. Parameters come next.
inline constexpr Operand kInFlight = 0;
inline constexpr Operand kFirstParameter = 1;

/// What an instruction says beside its operands, and is fixed when it is lowered.
namespace payload {

struct Compute {
  Arithmetic operation = Arithmetic::Add;
  bool is_signed = false;  // so that overflow is undefined
};
struct Compare {
  Relation relation = Relation::Equal;
  bool negated = false;
  std::optional<Operand> counter;  // if this is the exit test of a counted loop: the register of its counter
};
struct CompareReals {
  RealOutcomes outcomes = RealOutcomes::Equal;
};
struct Convert {
  Conversion conversion = Conversion::Truncate;
  int from_width = 64;
};
struct Index {
  std::int64_t length = 0;
};
struct Unknown {
  UnknownId unknown = 0;
};
struct Unwind {
  Guard guard = Guard::None;
  bool catches_all = false;  // the landing pad leads to a `catch (...)` of the user's
};
struct Round {
  int loop = 0;
  bool first = false;
};
struct Allocate {
  ObjectId origin = 0;
};
struct Load {
  Order order = Order::Plain;
};
struct Write {
  Order order = Order::Plain;
  bool by_unseen_code = false;  // a function with no body, which is never taken to write a declared cell
  /// Set where the code names a cell: the gap that it is if the address turns out not to be one of that cell's.
  std::optional<GapId> if_unwatched;
};
struct Update {
  Arithmetic operation = Arithmetic::Add;
  Order order = Order::Sequential;
  std::optional<GapId> if_unwatched;
};
struct CompareExchange {
  Order order = Order::Sequential;
  Order failure_order = Order::Sequential;
  bool weak = false;
  std::optional<GapId> if_unwatched;
};
struct Fence {
  Order order = Order::Sequential;
};
struct Fail {
  std::uint32_t message = 0;  // in Model::messages
  bool memory_error = false;
};
struct Gap {
  GapId gap = 0;
};
struct Abandon {
  std::optional<GapId> assumption;  // none where no run can get there
  bool has_pass = false;
};

}  // namespace payload

using Payload = std::variant<std::monostate, payload::Compute, payload::Compare, payload::CompareReals,
                             payload::Convert, payload::Index, payload::Unknown, payload::Unwind, payload::Round,
                             payload::Allocate, payload::Load, payload::Write, payload::Update,
                             payload::CompareExchange, payload::Fence, payload::Fail, payload::Gap, payload::Abandon>;

struct Instruction {
  Opcode opcode = Opcode::Move;
  std::uint8_t width = 64;    // in bits: of the result, or of the values that are compared or stored
  std::uint16_t results = 0;  // how many registers it sets, from `result` on
  Operand result = 0;
  SiteId site = 0;
  Payload payload;
  std::vector<Operand> operands;
  std::vector<std::uint32_t> targets;

  /// Throws std::bad_variant_access unless the opcode has that payload.
  template <class T>
  const T& as() const {
    return std::get<T>(payload);
  }
  template <class T>
  const T* as_if() const {
    return std::get_if<T>(&payload);
  }
  bool tests_count() const { return opcode == Opcode::Compare && as<payload::Compare>().counter; }
};

struct Function {
  std::string name;
  int parameters = 0;
  int registers = kFirstParameter;
  bool may_idle = false;
  bool starts_task = false;
  std::vector<Value> constants;
  std::vector<Instruction> code;
};

}  // namespace riffle::model
