// What riffle and the child process say to each other. Only one thread of the child runs at a time: it reports an
// Event and then serves Commands, until one of them resumes it or another thread.
#pragma once

#include <stdint.h>

namespace riffle::native {

struct Event {
  enum class Kind : int32_t {
    // Operations, reported beforehand. Once resumed, the thread carries that one out and reports Done.
    Read,
    Write,
    Update,
    CompareExchange,
    Lock,
    Unlock,
    Wait,  // joins a condition's waiters
    Wake,
    Notify,
    Spawn,
    Join,
    Detach,
    // The rest need no Done.
    Done,
    Use,    // a library function is handed the address
    Used,   // and has returned
    Reach,  // under a sanitizer, in place of the accesses; the address is that of the stack frame
    Enter,
    IndirectCall,
    Begin,  // asks which routine to run
    End,
    Exit,
    Threw,
    AssertionFails,
    EmptyCallback,
    Terminate,
    Signal,
    Missing,
    Object,  // one with the layout `value` lies at the address
    Find,    // asks for object number `address` of the class `value`
    Ask,     // for the value of an Unknown
    Time,    // asks what a clock reads here; a negative answer leaves that to the child
  };

  Kind kind;
  int32_t site;
  uint64_t address;
  int64_t value;  // a result, an index into a table of the Program, or Flags
  int64_t size;   // of an access

  bool writes() const { return kind == Kind::Write || kind == Kind::Update || kind == Kind::CompareExchange; }
  bool is_access() const { return kind == Kind::Read || writes(); }
  /// Whether it is reported beforehand, and followed by Done.
  bool is_operation() const {
    return is_access() || kind == Kind::Lock || kind == Kind::Unlock || kind == Kind::Wait || kind == Kind::Wake ||
           kind == Kind::Notify || kind == Kind::Spawn || kind == Kind::Join || kind == Kind::Detach;
  }
};

enum Flags : uint8_t {
  kShared = 1,
  kTries = 2,
  kTimed = 4,
  kOnce = 8,
  kAll = 16,
  kWeak = 32,
  kWrites = 64,
  kEndsLife = 128,  // of an allocation, a scope or a frame
};

/// What a thread is resumed with, where it has not asked for a value.
enum Answer : uint8_t { kProceed, kFail, kKeepWaiting, kStandIn, kThrow };

struct Command {
  enum class Kind : int32_t { Resume, Peek, Poke, Watch, Call, AddThread, StartAfter };

  Kind kind;
  int32_t index;  // a thread, a routine or a size
  uint64_t address;
  int64_t value;
};

}  // namespace riffle::native
