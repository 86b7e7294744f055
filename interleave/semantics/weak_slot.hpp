// The slot that holds a state's weak::Memory, in a search that follows the memory model.
#pragma once

#include <string>

#include "interleave/semantics/working_state.hpp"
#include "interleave/weak/memory.hpp"

namespace riffle::semantics {

enum class MemoryModel : std::uint8_t {
  Sequential,
  HappensBefore,  // every access takes the latest write, but only what synchronizes keeps two from racing
  Weak,
  Widened,  // as Weak, until `Refinements::has_widened`; from then on it allows more
};

class WeakSlot {
 public:
  /// `threads` are those that nobody spawns.
  WeakSlot(machine::Machine& machine, Slots& slots, Refinements& refinements, weak::Fences fences,
           const std::vector<ThreadId>& threads, MemoryModel model);

  SlotId slot() const { return slot_; }
  weak::Memory load(Reader& state) const;
  void save(weak::Memory memory, WorkingState& state);

  /// The places in the history that an access can take, the latest first. Throws Restart if the thread turns out to
  /// lag behind where it was guessed not to.
  std::vector<std::size_t> sources(const weak::Memory& memory, const weak::History& history, ThreadId thread,
                                   const weak::AtomicAccess& access, bool may_only_read, bool needs_later_values);

  /// A weak::Write's value is the contents of its slots.
  model::Interner<std::vector<Content>> values;

 private:
  struct Packed {
    std::string bytes;

    std::uint64_t hash() const { return std::hash<std::string>()(bytes); }
    bool operator==(const Packed&) const = default;
  };

  weak::Laggards& laggards_of(const Address& at) {
    return refinements_.laggards[{machine_.origin(at.first), at.second}];
  }

  machine::Machine& machine_;
  Slots& slots_;
  Refinements& refinements_;
  weak::Fences fences_;
  MemoryModel model_;
  SlotId slot_;
  model::Interner<Packed> memories_;
};

}  // namespace riffle::semantics
