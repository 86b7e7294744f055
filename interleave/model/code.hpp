// The instructions of a model: a register machine that keeps only what can matter to a card.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "interleave/model/value.hpp"

namespace riffle::model {

enum class Order : std::uint8_t { Plain, Relaxed, Acquire, Release, AcquireRelease, Sequential };

constexpr bool acquires(Order order) { return order == Order::Acquire || order >= Order::AcquireRelease; }
constexpr bool releases(Order order) { return order >= Order::Release; }

enum class LockMode : std::uint8_t { Exclusive, Recursive, Shared, Strand };
/// Added to the mode of a `Lock` that riffle cannot follow if the thread holds the mutex already.
inline constexpr int kNoReentry = 4;

/// Whether `Join` waits for the thread's end and frees its handle, only waits, or only looks.
enum class Joining : std::uint8_t { Frees, Waits, Looks };

/// What `Await` waits for in a 32-bit word, and what it then does to it.
enum class Awaited : std::uint8_t { Zero, NonZero, PositiveThenDecrement, ZeroThenSet };

/// Operands are in parentheses; `=` marks results.
enum class Opcode : std::uint8_t {
  Move,     // = (value)
  Compute,  // = (left, right); variant: Arithmetic
  Compare,  // = (left, right, the loop's other rising counters...); variant: Relation; flag: negated; immediate: loop
            // counter's register, or -1
  CompareReals,  // = (left, right); variant: outcomes
  Convert,       // = (value); variant: Conversion; immediate: the value's width
  Select,        // = (condition, if true, if false)
  Index,         // = (index) into an array of `immediate` elements
  Unknown,       // = a fresh unknown, described by Model::unknowns[immediate]
  Input,         // = the next word handed to a predicate

  Jump,      // targets[0]
  Switch,    // (value, cases...); targets: default, then one for each case
  Call,      // = (callee, arguments...); targets: return, unwind if caught here; variant: Guard; flag: as Land
  Return,    // (values...)
  Throw,     // (exception[, type]); targets as for Call
  MayThrow,  // (even outside a try, whether it does): throws an unknown exception; targets as for Call
  Land,      // = exception, selector (caught types...); flag: the user's `catch (...)` is among them
  Round,     // (counter): counted loop number `immediate` goes round; flag: it is entered

  Allocate,         // = a zeroed private object, born at Model::objects[immediate]
  ThreadLocal,      // = (global): this thread's copy of it
  Load,             // = (address)
  Store,            // (address, value); flag: by unseen code, so never to a declared cell; immediate, also of the
                    // writes below: the gap that it is to write memory which the model does not hold, or -1
  Copy,             // (to, from, size); at most one side is shared
  Fill,             // (address, byte, size)
  Forget,           // (address, size): unseen code has written there
  Update,           // = old value (address, operand); variant: Arithmetic
  CompareExchange,  // = old value, success (address, expected, desired); flag: weak
  Fence,

  Via,       // = (pointer, key): the pointer, marked with the path that led to it
  Shadow,    // = (pointer): where a library model keeps what does not fit in the object
  IsObject,  // = (pointer): whether it points to memory that the model holds
  IsKnown,   // = (value)
  InSetup,   // = whether this is set-up code
  Nesting,   // = how many calls of this function are under way
  Text,      // = (pointer): a number that stands for the string's contents
  Joined,    // = (number, number): an unknown that is the same whenever both are
  Key,  // = (map, kind of map, token, 1 in a literal table or -1 for a store): which modelled key this is; -1 if the
        // map is to hold it exactly
  Counter,  // = (pointer): the `calls` cell of the callable stored there, or null
  Count,    // (counter), unless it is null

  Lock,       // (mutex, LockMode)
  TryLock,    // = success (mutex, LockMode, may fail spuriously)
  Unlock,     // (mutex, LockMode)
  Holds,      // = (mutex): whether this thread does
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
  Join,       // = whether it has ended (handle[, Joining])
  Detach,     // (handle)
  Self,       // = this thread's handle
  Exit,

  Fail,     // Model::messages[immediate]
  Gap,      // Model::gaps[immediate] ([callee]: unless that is a function of the model)
  Abandon,  // the assumption Model::gaps[immediate] is false, so the path is left out; flag: a Pass has its site
  Pass,     // that assumption is true here
};

/// What an exception would meet at a call: nothing special, a `try` of the user's, or `noexcept`.
enum class Guard : std::uint8_t { None, Try, NoThrow };

/// A register, or `~index` of a constant.
using Operand = std::int32_t;

/// Register 0 holds an exception between its throw and its landing. Parameters come next.
inline constexpr Operand kInFlight = 0;
inline constexpr Operand kFirstParameter = 1;

struct Instruction {
  Opcode opcode = Opcode::Move;
  std::uint8_t variant = 0;
  std::uint8_t width = 64;
  bool flag = false;
  Order order = Order::Plain;
  Order failure_order = Order::Plain;
  std::uint16_t results = 0;
  Operand result = 0;
  SiteId site = 0;
  std::int64_t immediate = -1;
  std::vector<Operand> operands;
  std::vector<std::uint32_t> targets;

  bool tests_count() const { return opcode == Opcode::Compare && immediate >= 0; }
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
