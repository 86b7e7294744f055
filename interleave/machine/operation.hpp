// The seam between one thread's own computation and everything that threads share.
#pragma once

#include <cstdint>
#include <vector>

#include "interleave/model/model.hpp"

namespace riffle::machine {

using LocalId = std::uint32_t;

/// Where a private object keeps the locks that its thread holds on it.
inline constexpr std::int64_t kHeldBase = std::int64_t{1} << 60;

/// What a thread must ask the world for before it can go on.
struct Operation {
  enum class Kind : std::uint8_t {
    Read,             // answer: `data`
    Write,            // of `data`
    Update,           // with `operand`; answer: the old `data`
    CompareExchange,  // `operand` for `data`; answer: the old `data`, and success
    Count,
    Fence,
    Lock,
    TryLock,  // answer: success
    Unlock,
    Enqueue,
    Park,   // answer: whether it joined the waiters
    Sleep,  // answer: whether it was woken
    Notify,
    Await,
    LineUp,
    Spawn,  // of `subject`, in line for the strand at `address` if that is one; answer: its handle
    JoinTasks,
    Join,
    Detach,
    Exit,
    Fail,
    Abandon,
    // No other thread can see the rest.
    Self,   // answer: the thread's handle
    Holds,  // answer: whether it holds the mutex
    Gap,
    Choose,   // one of `options` for an unknown; answer: the domain that it is left with
    Anchor,   // makes an unknown one that all threads agree on; answer: its id, or -1
    Publish,  // makes `objects` shared; answer: their ids, as `data`
    Round,    // of counted loop `subject`, with its counter unknown; or with `flag`, its start
    Pause,    // a long computation lets the search check its budgets
    End,      // with `operand` as the result
  };

  struct Published {
    model::ObjectId origin = 0;
    model::Bytes bytes;  // a Private pointer in here is an index into `objects`
  };

  Kind kind = Kind::End;
  std::uint8_t variant = 0;
  bool flag = false;  // Write: by unseen code; CompareExchange, TryLock: weak; Lock: no reentry; Sleep: timed; Spawn:
                      // detached; Choose: a doubtful guess
  bool may_idle = false;
  bool in_loop = false;
  bool tests_count = false;  // Choose: whether a counted loop goes on; Spawn: in such a loop, whose count is unknown
  model::Order order = model::Order::Plain;
  model::Order failure_order = model::Order::Plain;
  model::SiteId site = 0;
  model::SiteId at = 0;  // the innermost site in the user's own code
  model::Value address;  // for Choose and Anchor, the unknown; for Join and Detach, the handle
  std::int64_t size = 0;
  model::Value operand;
  model::Bytes data;
  std::vector<model::DomainId> options;
  std::int64_t subject = -1;  // Choose, Anchor: in Model::unknowns, if it has a name; Spawn: the child's LocalId
  std::vector<Published> objects;
  model::Gap gap;  // for Fail, only its message counts
};

struct Answer {
  std::int64_t number = 0;
  model::Bytes data;

  auto operator<=>(const Answer&) const = default;
};

}  // namespace riffle::machine
