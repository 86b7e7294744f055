// Turns what the executor does into the steps of a trace. It changes no state, and during the search it does nothing:
// a schedule is only narrated when it is replayed.
#pragma once

#include <string>
#include <string_view>

#include "interleave/semantics/monitor.hpp"
#include "interleave/semantics/thread_moves.hpp"

namespace riffle::semantics {

/// Makes a step of the choice of a variable's value. False if that is no number, which a trace does not give.
bool tell_variable(Step& step, const model::Anchor& variable, const model::Unknown& described);
void tell_doubt(Step& step, const model::Gap& why);

class Narrator {
 public:
  enum class ReadKind : std::uint8_t { Plain, FailedExchange, SpuriouslyFailedExchange };
  enum class Wakeup : std::uint8_t { Notified, NotifiedTooLate, TimedOut, Spurious };

  Narrator(Action& action, bool enabled) : action_(action), enabled_(enabled) {}

  /// For a start, an end, a fence or an exit, of which there is nothing more to say.
  void did(Primitive primitive) { add(primitive); }
  void failed(const std::string& message) { add(Primitive::Fail, {}, message); }
  void guessed(const model::Gap& why);
  /// An unknown has become a variable, whose value the trace is to give.
  void named(const model::Anchor& variable);
  void chose(const machine::op::Choose& choice, model::DomainId values);

  void read(const DataAccess& access, ReadKind kind);
  void wrote(const DataWrite& write);
  /// Gives the operation's steps their memory order.
  void ordered(model::Order order);
  /// Only if the operation has no step yet, as when its value does not matter.
  void accessed(const Access& access);
  void changed_life(const machine::op::ChangeLife& change);

  void locked(const model::Value& mutex, model::LockMode mode);
  void locked_before_sharing(const model::Value& mutex, const model::HeldLock& lock);
  void failed_to_lock(const model::Value& mutex, model::LockMode mode, bool spuriously);
  void unlocked(const model::Value& mutex, model::LockMode mode);
  void began_to_wait(const model::Value& queue) { add_sync(Primitive::Wait, SlotKey::Kind::Waiters, queue); }
  void woke(const model::Value& queue, Wakeup how);
  void notified(const model::Value& queue, ThreadSet woken);
  void awaited(const model::Value& word) { add_sync(Primitive::Await, SlotKey::Kind::Waiters, word); }

  /// For a spawn, a join or a detach.
  void did_to(Primitive primitive, ThreadId other);
  void joined_tasks() { add(Primitive::Await, {}, "all tasks are done"); }

  void blocked_on_mutex(const model::Value& mutex, ThreadSet holders);
  void blocked_on_strand(const model::Value& strand, ThreadId ahead);
  void blocked_on_queue(const model::Value& queue) { add_blocked(&queue, "no notification comes"); }
  void blocked_on_word(const model::Value& word) { add_blocked(&word, "it is never released"); }
  void blocked_on_join(ThreadId other);
  void blocked_on_task(ThreadId task);
  void blocked_on_handler(const spec::Handler& earlier);

 private:
  /// These give null unless narrating.
  Step* add(Primitive primitive, std::string_view cell = {}, std::string_view note = {});
  Step* add_sync(Primitive primitive, SlotKey::Kind kind, const model::Value& object, std::string_view note = {});
  Step* add_lock(Primitive primitive, const model::Value& mutex, model::LockMode mode, std::string_view note = {});
  void add_blocked(const model::Value* object, std::string_view note);
  void add_access(Primitive primitive, const DataAccess& access, Reader& before, std::string_view note);
  std::string label(ThreadId thread) const;
  bool follows_from_numbers(const machine::op::Choose& choice) const;

  Action& action_;
  bool enabled_;
  std::optional<std::size_t> first_;  // of the move's steps: the first of this operation
};

}  // namespace riffle::semantics
