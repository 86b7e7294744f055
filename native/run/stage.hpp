// The child's threads. It runs one at a time from event to event, and knows who holds and who waits for what.
#pragma once

#include <deque>
#include <map>
#include <optional>
#include <set>

#include "native/run/choices.hpp"

namespace riffle::native {

struct Actor {
  int number = 0;
  Role role;
  std::optional<Event> pending;
  std::int64_t answer = 0;  // to the event that it last reported
  std::uint64_t waits_on = 0;
  int rounds = 0;
  std::size_t round_began = 0;  // at this step of its role
  bool lags = false;            // some of its steps have been passed over
};

/// Members throw CannotRun.
class Stage {
 public:
  Stage(const Program& program, const Script& script, Child& child);

  /// Runs the initializers and constructs the objects.
  void set_up();
  Actor& add_actor(Role role);
  std::deque<Actor>& actors() { return actors_; }
  Memory& memory() { return memory_; }
  Choices& choices() { return choices_; }
  const Location& place(const Event& event) const;

  /// What the thread does next. It runs up to there, unless it is there already.
  Event next(Actor& actor);
  /// Lets that happen, and gives its result.
  std::int64_t perform(Actor& actor, std::int64_t answer = kProceed);
  /// Lets it happen as it would with nobody watching. False if the thread must wait, or can go no further.
  bool proceed(Actor& actor);
  /// The next notification to wake one thread prefers this one.
  void favour(const Actor* actor) { favoured_ = actor; }
  std::vector<const Actor*> waiters(std::uint64_t condition) const;
  std::vector<const Actor*> holders(std::uint64_t lock) const;
  const std::multimap<std::uint64_t, const Actor*>& locks() const { return holders_; }
  /// The functions that have been called and have not run.
  const std::set<std::string>& stand_ins() const { return stand_ins_; }
  /// Throws if the event is one that no run gets past, such as a crash.
  void check_alive(const Event& event) const;
  /// Such as "writes balance at bank.cpp:9:3".
  std::string describe(const Event& event) const;

  /// The constructors' arguments that set-up has made up. A trace does not tell which the model took.
  const std::set<std::string>& made_up() const { return made_up_; }

 private:
  std::set<std::string> made_up_;
  Event resume(Actor& actor);
  std::int64_t answer_to_entry(const Actor& actor, const Callee& callee);
  void record(Actor& actor, const Event& event, std::int64_t result);

  const Program& program_;
  const Script& script_;
  Child& child_;
  Memory memory_;
  Choices choices_;
  std::deque<Actor> actors_;
  bool setting_up_ = true;
  std::multimap<std::uint64_t, const Actor*> holders_;
  const Actor* favoured_ = nullptr;
  std::set<std::string> stand_ins_;
};

}  // namespace riffle::native
