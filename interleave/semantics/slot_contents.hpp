// What the slots hold that are not the program's data. Each is stored as one Value, and its default as zero.
#pragma once

#include <optional>

#include "interleave/semantics/thread_moves.hpp"

namespace riffle::semantics {

/// Of a mutex or a strand. Without an owner, it is stored as the set of its readers is.
struct LockState {
  std::optional<ThreadId> owner;
  std::int64_t depth = 0;  // how often the owner has locked it
  ThreadSet readers;

  ThreadSet holders() const { return owner ? ThreadSet::of(*owner) : readers; }
  model::Value pack(Slots& slots) const {
    return owner ? model::Value(model::Value::Kind::Bits, kOwned + *owner, depth) : slots.pack_threads(readers);
  }
  static LockState unpack(const model::Value& value, const Slots& slots) {
    if (value.id < kOwned) return {.readers = slots.unpack_threads(value)};
    return {.owner = static_cast<ThreadId>(value.id - kOwned), .depth = value.bits};
  }

  static constexpr std::uint32_t kOwned = 1U << 31;
};

/// Of a thread that a handler can spawn.
struct ThreadStatus {
  enum class Phase : std::uint8_t { Free, Running, Detached, Finished };

  Phase phase = Phase::Free;
  std::uint32_t spawn_point = 0;  // equal for the threads that one loop with no known bound has started

  model::Value pack() const { return {model::Value::Kind::Bits, spawn_point, static_cast<std::int64_t>(phase)}; }
  static ThreadStatus unpack(const model::Value& value) { return {static_cast<Phase>(value.bits), value.id}; }
};

/// The one thread that may run, under atomic steps or in an AtomicStretch.
struct Turn {
  std::optional<ThreadId> holder;
  std::uint32_t stretch = 0;  // counted from 1

  model::Value pack() const { return {model::Value::Kind::Bits, stretch, holder ? *holder + 1 : 0}; }
  static Turn unpack(const model::Value& value) {
    return {value.bits != 0 ? std::optional(static_cast<ThreadId>(value.bits) - 1) : std::nullopt, value.id};
  }
};

/// Which handler a thread runs or has run.
struct Call {
  static constexpr int kNotYet = -1;
  static constexpr int kLeftOut = -2;

  int handler = kNotYet;

  model::Value pack() const { return model::Value::of(handler + 1); }
  static Call unpack(const model::Value& value) { return {static_cast<int>(value.bits) - 1}; }
};

}  // namespace riffle::semantics
