#include "native/run/scheduler.hpp"

#include <llvm/Demangle/Demangle.h>

#include <algorithm>
#include <cstring>

#include "native/outcome.hpp"

namespace riffle::native {

using Kind = Event::Kind;

Scheduler::Scheduler(const Program& program, const Trace& trace, Child& child)
    : program_(program),
      trace_(trace),
      child_(child),
      memory_(child),
      choices_(trace),
      threads_(1),
      starts_as_traced_(
          std::ranges::all_of(trace.spec().cells, [](const spec::Cell& cell) { return cell.initially.empty(); })),
      next_to_construct_(program.setup.begin()) {}

void Scheduler::start() {
  threads_.front().pending = child_.receive();
  const auto first =
      std::ranges::find_if(trace_.steps(), [&](const Step& step) { return Trace::is_set_up(trace_.handler(step)); });
  if (first == trace_.steps().end()) return finish_set_up();
  threads_.front().progress.name = trace_.instance(trace_.handler(*first), 0);
  threads_.front().rounds = 1;
}

void Scheduler::finish_set_up() {
  ChildThread& main = threads_.front();
  while (next(main).kind != Kind::End) {
    check_alive(next(main));
    // A constructor may wait for a thread that it has started.
    if (!proceed(main) &&
        std::ranges::none_of(llvm::drop_begin(threads_), [&](ChildThread& other) { return proceed(other); }))
      throw CannotRun("an initializer or a constructor {}, and gets no further. {}", describe(next(main)),
                      kWriteADriver);
  }
}

void Scheduler::end_set_up() {
  setting_up_ = false;
  for (const spec::Cell& cell : trace_.spec().cells) {
    for (const Slot& slot : memory_.preexisting(cell.name)) {
      if (slot.member->installer) child_.ask(Command::Kind::Call, *slot.member->installer, slot.address);
    }
  }
  starts_as_traced_ = choices_.set_start(program_, memory_);
}

ChildThread* Scheduler::find(const std::string& name) {
  const auto found = std::ranges::find(threads_, name, [](const ChildThread& thread) { return thread.progress.name; });
  return found == threads_.end() ? nullptr : &*found;
}

ChildThread& Scheduler::thread_of(const spec::Handler& handler, int instance) {
  if (Trace::is_set_up(handler)) return threads_.front();
  const std::string name = trace_.instance(handler, instance);
  if (ChildThread* known = find(name)) return *known;
  if (child_.ask(Command::Kind::AddThread, 0) == 0) throw CannotRun("the system refuses another thread.");
  return threads_.emplace_back(ChildThread{static_cast<int>(threads_.size()), {name, instance}});
}

ChildThread& Scheduler::thread_of(const Step& step) {
  if (step.task.empty()) return thread_of(trace_.handler(step), step.instance);
  if (ChildThread* known = find(trace_.thread_name(step))) return *known;
  throw Mismatch("nothing has started that thread.");
}

void Scheduler::name_spawned(const Step& step) {
  // The model reuses the name of a thread that has ended.
  if (ChildThread* earlier = find(step.note)) {
    earlier->progress.name.clear();
    earlier->lags = true;
  }
  threads_.back().progress = {step.note, step.instance, trace_.index_of(step)};
}

void Scheduler::begin(ChildThread& thread, const spec::Handler& handler) {
  const auto all = program_.entries.find(handler.name());
  if (all == program_.entries.end() || all->second.empty()) {
    const auto obstacle = program_.no_entry.find(handler.name());
    throw CannotRun("{} cannot be called: {} {}", handler.name(),
                    obstacle == program_.no_entry.end() ? "the sources do not define it." : obstacle->second,
                    kWriteADriver);
  }
  child_.ask(Command::Kind::StartAfter, thread.number, 0, threads_.front().number);
  for (const int index : handler.after) {
    const spec::Handler& earlier = trace_.spec().handlers[index];
    for (int instance = 0; instance < trace_.spec().instances(earlier); ++instance)
      child_.ask(Command::Kind::StartAfter, thread.number, 0, thread_of(earlier, instance).number);
  }
  Unknown which{.name = "the function"};
  for (const Entry& entry : all->second) which.type.enumerators[entry.routine] = entry.function;
  which.fallback = all->second.front().routine;
  const std::int64_t routine = choices_.value(which, thread.progress);
  perform(thread, which.type.enumerators.contains(routine) ? routine : which.fallback);
  ++thread.rounds;
  thread.round_began = thread.progress.next;
}

const Location& Scheduler::place(const Event& event) const { return program_.sites.at(event.site); }

Event Scheduler::resume(ChildThread& thread) {
  return child_.exchange({Command::Kind::Resume, thread.number, 0, thread.answer});
}

Event Scheduler::next(ChildThread& thread) {
  for (;; thread.pending.reset()) {
    if (!thread.pending) thread.pending = resume(thread);
    const Event& event = *thread.pending;
    if (event.kind == Kind::Object) {
      memory_.add(event.address, program_.layouts.at(event.value), setting_up_);
    } else if (event.kind == Kind::Ask) {
      if (setting_up_) made_up_.insert(program_.unknowns.at(event.value).name);
      thread.answer = choices_.value(program_.unknowns.at(event.value), thread.progress);
    } else if (event.kind == Kind::Time) {
      thread.answer = choices_.reading(place(event), thread.progress, is_setting_up(thread)).value_or(-1);
    } else if (event.kind == Kind::Find) {
      thread.answer = static_cast<std::int64_t>(memory_.object(program_.classes.at(event.value), event.address));
      const auto obstacle = program_.no_object.find(static_cast<int>(event.value));
      if (thread.answer == 0 && obstacle != program_.no_object.end())
        throw CannotRun("{} {}", obstacle->second, kWriteADriver);
    } else if (is_setting_up(thread) && event.kind == Kind::Begin && next_to_construct_ == program_.setup.end()) {
      // To the trace, all of set-up is one run of a handler.
      thread.pending->kind = Kind::End;
      end_set_up();
      return event;
    } else if (is_setting_up(thread) && (event.kind == Kind::Begin || event.kind == Kind::End)) {
      if (event.kind == Kind::Begin) thread.answer = (next_to_construct_++)->second;
    } else {
      return event;
    }
  }
}

std::int64_t Scheduler::answer_to_entry(const ChildThread& thread, const Callee& callee) {
  if (choices_.throws(callee.name, thread.progress)) return kThrow;
  const bool missing = std::ranges::count(program_.missing, callee.symbol) != 0;
  const bool dispensable =
      program_.sanitizer != Sanitizer::None || !callee.counters.empty() || choices_.concerns(callee.name);
  if (!callee.replaced && !(missing && dispensable)) return kProceed;
  if (!callee.no_result.empty())
    throw CannotRun("riffle cannot stand in for {}: {} Define it in the spec file.", callee.name, callee.no_result);
  stand_ins_.insert(callee.name);
  return kStandIn;
}

void Scheduler::record(ChildThread& thread, const Event& event, std::int64_t result) {
  if (event.kind == Kind::Lock && result != 0) holders_.emplace(event.address, &thread);
  if (event.kind == Kind::Unlock) {
    const auto [first, last] = holders_.equal_range(event.address);
    const auto own = std::find_if(first, last, [&](const auto& held) { return held.second == &thread; });
    if (first != last) holders_.erase(own == last ? first : own);
  }
  if (event.kind == Kind::Wait) thread.waits_on = event.address;
  if (event.kind == Kind::Wake) thread.waits_on = 0;
  if (event.kind == Kind::Spawn && result != 0) threads_.push_back({static_cast<int>(threads_.size())});
  if (event.kind != Kind::Notify) return;
  std::vector<const ChildThread*> woken = waiters(event.address);
  if ((event.value & kAll) == 0 && !woken.empty())
    woken = {std::ranges::count(woken, favoured_) != 0 ? favoured_ : woken.front()};
  for (const ChildThread* one : woken) threads_[one->number].waits_on = 0;
}

std::int64_t Scheduler::perform(ChildThread& thread, std::int64_t answer) {
  const Event event = next(thread);
  const bool once_is_running =
      event.kind == Kind::Lock && (event.value & kOnce) != 0 && holders_.contains(event.address);
  thread.answer = event.kind == Kind::Enter ? answer_to_entry(thread, program_.callees.at(event.value))
                  : once_is_running         ? std::int64_t{kFail}
                                            : answer;
  thread.pending.reset();
  if (!event.is_operation()) return 0;
  const Event result = resume(thread);
  if (result.kind != Kind::Done) {
    thread.pending = result;
    check_alive(result);
  }
  record(thread, event, result.value);
  return result.value;
}

bool Scheduler::proceed(ChildThread& thread) {
  const Event event = next(thread);
  switch (event.kind) {
    case Kind::Lock: return perform(thread, kKeepWaiting) != 0 || (event.value & kTries) != 0;
    case Kind::Wake:
      if (thread.waits_on != 0) return false;
      break;
    case Kind::Join:
      if (const auto& last = threads_.at(event.value).pending; !last || last->kind != Kind::End) return false;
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
  perform(thread);
  return true;
}

std::vector<const ChildThread*> Scheduler::waiters(std::uint64_t condition) const {
  std::vector<const ChildThread*> all;
  for (const ChildThread& thread : threads_) {
    if (thread.waits_on == condition) all.push_back(&thread);
  }
  return all;
}

std::vector<const ChildThread*> Scheduler::holders(std::uint64_t lock) const {
  std::vector<const ChildThread*> all;
  for (const auto& [address, holder] : llvm::make_range(holders_.equal_range(lock))) all.push_back(holder);
  return all;
}

void Scheduler::check_alive(const Event& event) const {
  if (event.kind == Kind::Missing) {
    const Location& at = place(event);
    throw CannotRun("the symbol {} is missing{}. {}", llvm::demangle(program_.missing.at(event.value)),
                    at.known() ? ", and is called at " + at.str() : "", kSupplyTheSymbol);
  }
  if (event.kind == Kind::Threw || event.kind == Kind::AssertionFails || event.kind == Kind::Terminate ||
      event.kind == Kind::Signal)
    throw CannotRun("the code {}. It may need objects or arguments that riffle cannot make up. {}", describe(event),
                    kWriteADriver);
}

std::string Scheduler::describe(const Event& event) const {
  const std::vector<Slot> slots = memory_.touched_by(event);
  const std::string subject =
      slots.empty() || slots[0].member->path.empty() ? "something else" : slots[0].member->path.back().front();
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
