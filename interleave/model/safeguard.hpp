// What the user's code does to keep its threads apart or in step, and where the model has it.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "interleave/model/value.hpp"
#include "spec/declarations.hpp"

namespace riffle::model {

/// One instruction's share in a safeguard. Those of one kind and line make up the whole.
struct Safeguard {
  enum class Kind : std::uint8_t { Lock, Notify, WaitLoop, Join, Atomicity };

  /// The loop around a wait, in the wait's function.
  struct Loop {
    std::vector<SiteId> body;
    SiteId test = 0;
    std::uint32_t way_out = 0;  // among the targets of the test
  };

  Kind kind = Kind::Lock;
  Location at;
  std::string subject;        // the mutex, the condition or the atomic, if that is clear
  std::vector<SiteId> calls;  // that lead from the user's line to the instruction, outermost first
  SiteId site = 0;            // 0 if the slice has dropped it
  Loop loop;

  bool is_same_as(const Safeguard& other) const { return kind == other.kind && at == other.at; }
};

}  // namespace riffle::model
