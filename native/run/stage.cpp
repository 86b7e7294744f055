#include "native/run/stage.hpp"

#include <llvm/Demangle/Demangle.h>

#include <algorithm>
#include <cstring>

#include "native/outcome.hpp"

namespace riffle::native {

using Kind = Event::Kind;

Stage::Stage(const Program& program, const Script& script, Child& child)
    : program_(program), script_(script), child_(child), memory_(child), choices_(script), actors_(1) {}

void Stage::set_up() {
  Actor& main = actors_.front();
  main.pending = child_.receive();
  const auto run_until = [&](Kind kind) {
    while (next(main).kind != kind) {
      check_alive(next(main));
      // A constructor may wait for a thread that it has started.
      if (!proceed(main) &&
          std::ranges::none_of(llvm::drop_begin(actors_), [&](Actor& other) { return proceed(other); }))
        throw CannotRun("an initializer or a constructor {}, and gets no further. {}", describe(next(main)),
                        kWriteADriver);
    }
  };
  run_until(Kind::Begin);
  for (const auto& [size, routine] : program_.setup) {
    perform(main, routine);
    run_until(Kind::End);
    perform(main);
    run_until(Kind::Begin);
  }
  setting_up_ = false;
  for (const spec::Cell& cell : script_.spec().cells) {
    for (const Slot& slot : memory_.preexisting(cell.name)) {
      if (slot.leaf->installer) child_.ask(Command::Kind::Call, *slot.leaf->installer, slot.address);
    }
  }
}

Actor& Stage::add_actor(Role role) {
  if (child_.ask(Command::Kind::AddThread, 0) == 0) throw CannotRun("the system refuses another thread.");
  return actors_.emplace_back(Actor{static_cast<int>(actors_.size()), std::move(role)});
}

const Location& Stage::place(const Event& event) const { return program_.sites.at(event.site); }

Event Stage::resume(Actor& actor) { return child_.exchange({Command::Kind::Resume, actor.number, 0, actor.answer}); }

Event Stage::next(Actor& actor) {
  for (;; actor.pending.reset()) {
    if (!actor.pending) actor.pending = resume(actor);
    const Event& event = *actor.pending;
    if (event.kind == Kind::Object) {
      memory_.add(event.address, program_.layouts.at(event.value), setting_up_);
    } else if (event.kind == Kind::Ask) {
      if (setting_up_) made_up_.insert(program_.unknowns.at(event.value).name);
      actor.answer = choices_.value(program_.unknowns.at(event.value), actor.role);
    } else if (event.kind == Kind::Find) {
      actor.answer = static_cast<std::int64_t>(memory_.object(program_.classes.at(event.value), event.address));
      const auto obstacle = program_.no_object.find(static_cast<int>(event.value));
      if (actor.answer == 0 && obstacle != program_.no_object.end())
        throw CannotRun("{} {}", obstacle->second, kWriteADriver);
    } else {
      return event;
    }
  }
}

std::int64_t Stage::answer_to_entry(const Actor& actor, const Callee& callee) {
  if (choices_.throws(callee.name, actor.role)) return kThrow;
  const bool missing = std::ranges::count(program_.missing, callee.symbol) != 0;
  if (!callee.replaced && !(missing && (!callee.counters.empty() || choices_.concerns(callee.name)))) return kProceed;
  if (!callee.no_result.empty())
    throw CannotRun("riffle cannot stand in for {}: {} Define it in the spec file.", callee.name, callee.no_result);
  stand_ins_.insert(callee.name);
  return kStandIn;
}

void Stage::record(Actor& actor, const Event& event, std::int64_t result) {
  if (event.kind == Kind::Lock && result != 0) holders_.emplace(event.address, &actor);
  if (event.kind == Kind::Unlock) {
    const auto [first, last] = holders_.equal_range(event.address);
    const auto own = std::find_if(first, last, [&](const auto& held) { return held.second == &actor; });
    if (first != last) holders_.erase(own == last ? first : own);
  }
  if (event.kind == Kind::Wait) actor.waits_on = event.address;
  if (event.kind == Kind::Wake) actor.waits_on = 0;
  if (event.kind == Kind::Spawn && result != 0) actors_.push_back({static_cast<int>(actors_.size())});
  if (event.kind != Kind::Notify) return;
  std::vector<const Actor*> woken = waiters(event.address);
  if ((event.value & kAll) == 0 && !woken.empty())
    woken = {std::ranges::count(woken, favoured_) != 0 ? favoured_ : woken.front()};
  for (const Actor* one : woken) actors_[one->number].waits_on = 0;
}

std::int64_t Stage::perform(Actor& actor, std::int64_t answer) {
  const Event event = next(actor);
  const bool once_is_running =
      event.kind == Kind::Lock && (event.value & kOnce) != 0 && holders_.contains(event.address);
  actor.answer = event.kind == Kind::Enter ? answer_to_entry(actor, program_.callees.at(event.value))
                 : once_is_running         ? kFail
                                           : answer;
  actor.pending.reset();
  if (event.kind >= Kind::Done) return 0;
  const Event result = resume(actor);
  if (result.kind != Kind::Done) {
    actor.pending = result;
    check_alive(result);
  }
  record(actor, event, result.value);
  return result.value;
}

bool Stage::proceed(Actor& actor) {
  const Event event = next(actor);
  switch (event.kind) {
    case Kind::Lock: return perform(actor, kKeepWaiting) != 0 || (event.value & kTries) != 0;
    case Kind::Wake:
      if (actor.waits_on != 0) return false;
      break;
    case Kind::Join:
      if (const auto& last = actors_.at(event.value).pending; !last || last->kind != Kind::End) return false;
      break;
    case Kind::Begin:
    case Kind::End:
    case Kind::Exit:
    case Kind::Threw:
    case Kind::AssertionFails:
    case Kind::Terminate:
    case Kind::Signal:
    case Kind::Missing: return false;
    default: break;
  }
  perform(actor);
  return true;
}

std::vector<const Actor*> Stage::waiters(std::uint64_t condition) const {
  std::vector<const Actor*> all;
  for (const Actor& actor : actors_) {
    if (actor.waits_on == condition) all.push_back(&actor);
  }
  return all;
}

std::vector<const Actor*> Stage::holders(std::uint64_t lock) const {
  std::vector<const Actor*> all;
  for (const auto& [address, holder] : llvm::make_range(holders_.equal_range(lock))) all.push_back(holder);
  return all;
}

void Stage::check_alive(const Event& event) const {
  if (event.kind == Kind::Missing) {
    const Location& at = place(event);
    throw CannotRun("the symbol {} is missing{}. {}", llvm::demangle(program_.missing.at(event.value)),
                    at.known() ? ", and is called at " + at.str() : "", kSupplyTheSymbol);
  }
  if (event.kind >= Kind::Threw && event.kind <= Kind::Signal && event.kind != Kind::EmptyCallback)
    throw CannotRun("the code {}. It may need objects or arguments that riffle cannot make up. {}", describe(event),
                    kWriteADriver);
}

std::string Stage::describe(const Event& event) const {
  const std::vector<Slot> slots = memory_.touched_by(event);
  const std::string subject =
      slots.empty() || slots[0].leaf->path.empty() ? "something else" : slots[0].leaf->path.back().front();
  const std::string at = place(event).known() ? " at " + place(event).str() : "";
  switch (event.kind) {
    case Kind::Write:
    case Kind::Update:
    case Kind::CompareExchange: return "writes " + subject + at;
    case Kind::Lock: return "locks " + (slots.empty() ? "a mutex" : subject) + at;
    case Kind::Wake: return "waits for a notification" + at;
    case Kind::Join: return "waits for a thread" + at;
    case Kind::Enter: return "calls " + program_.callees.at(event.value).name + at;
    case Kind::Begin:
    case Kind::End: return "ends";
    case Kind::Exit: return "exits" + at;
    case Kind::Threw: return "throws an exception that nothing catches";
    case Kind::AssertionFails: return "fails an assertion" + at;
    case Kind::Terminate: return "reaches std::terminate" + at;
    case Kind::Signal: return fmt::format("crashes ({}){}", strsignal(static_cast<int>(event.value)), at);
    default: return "goes on" + at;
  }
}

}  // namespace riffle::native
