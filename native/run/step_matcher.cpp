#include "native/run/step_matcher.hpp"

#include <algorithm>
#include <csignal>

namespace riffle::native {

using Kind = Event::Kind;

namespace {

/// A step on such an object can only be matched by its source line.
bool is_nameless(const Step& step) {
  return step.cell.starts_with('*') || step.cell.starts_with("a part of") ||
         step.cell.starts_with("the object made at");
}

}  // namespace

StepMatcher::StepMatcher(const Program& program, const Trace& trace, Scheduler& scheduler, bool lines_hold)
    : program_(program), trace_(trace), scheduler_(scheduler), lines_hold_(lines_hold) {
  for (const Step& step : trace.steps()) counterparts_.push_back(classify(step));
}

Counterpart StepMatcher::classify(const Step& step) const {
  const std::set<Member::Kind> kinds = program_.kinds_of(step.cell);
  const auto if_kind = [&](Member::Kind kind, Counterpart counterpart) {
    return kinds.contains(kind) || is_nameless(step) ? counterpart : Counterpart::None;
  };
  switch (step.primitive) {
    case Primitive::Read:
      if (says(step, "try_lock")) return if_kind(Member::Kind::Mutex, Counterpart::Lock);
      [[fallthrough]];
    case Primitive::Write:
    case Primitive::Update:
    case Primitive::CompareExchange:
      if (says(step, "no body")) return Counterpart::None;
      if (kinds.contains(Member::Kind::Sequence)) return step.declared ? Counterpart::Library : Counterpart::None;
      if (kinds.contains(Member::Kind::Callable)) return Counterpart::Library;
      // A name that also covers a library's object may mean the model's form of that.
      return kinds.contains(Member::Kind::Scalar) && (step.declared || !kinds.contains(Member::Kind::Opaque))
                 ? Counterpart::Access
                 : Counterpart::None;
    case Primitive::Call: return Counterpart::Call;
    case Primitive::Lock: return if_kind(Member::Kind::Mutex, Counterpart::Lock);
    case Primitive::Unlock: return if_kind(Member::Kind::Mutex, Counterpart::Unlock);
    case Primitive::Wait:
      return kinds.contains(Member::Kind::Scalar) ? Counterpart::Wait
                                                  : if_kind(Member::Kind::Condition, Counterpart::Wait);
    case Primitive::Wake:
      return kinds.contains(Member::Kind::Scalar) ? Counterpart::Wake
                                                  : if_kind(Member::Kind::Condition, Counterpart::Wake);
    case Primitive::Notify:
      return kinds.contains(Member::Kind::Scalar) ? Counterpart::Notify
                                                  : if_kind(Member::Kind::Condition, Counterpart::Notify);
    case Primitive::Spawn: return Counterpart::Spawn;
    case Primitive::Join: return Counterpart::Join;
    case Primitive::Detach: return Counterpart::Detach;
    case Primitive::Blocked: return says(step, "starts after") ? Counterpart::None : Counterpart::Blocked;
    case Primitive::Fail: return Counterpart::Fail;
    case Primitive::Exit: return Counterpart::Exit;
    default: return Counterpart::None;
  }
}

std::vector<Slot> StepMatcher::slots(const Step& step, const Event& event) const {
  std::vector<Slot> named = scheduler_.memory().touched_by(event);
  std::erase_if(named, [&](const Slot& slot) {
    return !designates(step.cell, slot.member->path) ||
           (of(step) == Counterpart::Access && slot.member->kind != Member::Kind::Scalar) ||
           (of(step) == Counterpart::Library && !slot.member->probe);
  });
  return named;
}

bool StepMatcher::is_at(const Step& step, const Event& event) const {
  return !lines_hold_ || !step.at.known() || scheduler_.place(event) == step.at;
}

bool StepMatcher::is_on(const Step& step, const Event& event) const {
  return is_at(step, event) && (is_nameless(step) || !slots(step, event).empty());
}

bool StepMatcher::is_access(const Step& step, const Event& event) const {
  switch (step.primitive) {
    case Primitive::Read: return event.kind == (says(step, "compare-exchange") ? Kind::CompareExchange : Kind::Read);
    case Primitive::Write: return event.kind == Kind::Write;
    // A semaphore takes its count down with a compare-exchange.
    case Primitive::Update:
      return event.kind == Kind::Update || (event.kind == Kind::CompareExchange && !step.declared);
    default: return event.kind == Kind::CompareExchange;
  }
}

bool StepMatcher::is_call(const Step& step, const Event& event) const {
  if (event.kind == Kind::Enter) return std::ranges::count(program_.callees.at(event.value).counters, step.cell) != 0;
  return event.kind == Kind::IndirectCall && scheduler_.place(event) == step.at &&
         !program_.kinds_of(step.cell).empty();
}

bool StepMatcher::is_block(const Step& step, const Event& event) const {
  if (says(step, kLoopsForEver))
    return (event.is_access() || event.kind == Kind::Lock) &&
           (step.cell.empty() ? is_at(step, event) : is_on(step, event));
  if (says(step, "held by")) return event.kind == Kind::Lock && is_on(step, event);
  if (says(step, "joins")) return event.kind == Kind::Join && is_at(step, event);
  // A semaphore of the C library waits as a lock does.
  const bool semaphore = event.kind == Kind::Lock && says(step, "never released") && !slots(step, event).empty();
  return (event.kind == Kind::Wake || semaphore) && is_at(step, event);
}

bool StepMatcher::is_failure(const Step& step, const Event& event) const {
  const int signal = event.kind == Kind::Signal ? static_cast<int>(event.value) : 0;
  if (step.note.starts_with("assert")) return event.kind == Kind::AssertionFails && is_at(step, event);
  if (says(step, "terminate") && event.kind == Kind::Terminate) return true;
  const bool fits = says(step, "callback")   ? event.kind == Kind::EmptyCallback || signal == SIGSEGV
                    : says(step, "division") ? signal == SIGFPE
                                             : signal == SIGABRT || signal == SIGILL || signal == SIGTRAP;
  return fits && is_at(step, event);
}

bool StepMatcher::matches(const Step& step, const Event& event) const {
  switch (of(step)) {
    case Counterpart::None: return false;
    case Counterpart::Access: return is_access(step, event) && is_on(step, event);
    case Counterpart::Library: return event.kind == Kind::Use && is_on(step, event);
    case Counterpart::Call: return is_call(step, event);
    case Counterpart::Lock: return event.kind == Kind::Lock && is_on(step, event);
    case Counterpart::Unlock: return event.kind == Kind::Unlock && is_on(step, event);
    // An atomic may wait on a word of the library's, and notifies only if it sees a waiter.
    case Counterpart::Wait: return event.kind == Kind::Wait && is_at(step, event);
    case Counterpart::Wake: return event.kind == Kind::Wake && is_at(step, event);
    case Counterpart::Notify:
      return event.kind == (program_.kinds_of(step.cell).contains(Member::Kind::Scalar) ? Kind::Use : Kind::Notify) &&
             is_on(step, event);
    case Counterpart::Spawn: return event.kind == Kind::Spawn && is_at(step, event);
    case Counterpart::Join: return event.kind == Kind::Join && is_at(step, event);
    case Counterpart::Detach: return event.kind == Kind::Detach && is_at(step, event);
    case Counterpart::Blocked: return is_block(step, event);
    case Counterpart::Fail: return is_failure(step, event);
    case Counterpart::Exit:
      return event.kind == Kind::Exit || (event.kind == Kind::End && trace_.handler(step).function.ends_with("main"));
  }
  return false;
}

const Step* StepMatcher::upcoming(const std::string& thread, std::size_t from) const {
  for (const Step& step : trace_.steps().subspan(from)) {
    if (of(step) != Counterpart::None && trace_.thread_name(step) == thread) return &step;
  }
  return nullptr;
}

std::vector<Slot> StepMatcher::cells_written_by(const Event& event) const {
  if (!event.writes()) return {};
  std::vector<Slot> cells = scheduler_.memory().touched_by(event);
  std::erase_if(cells, [&](const Slot& slot) {
    return !slot.preexisting || slot.member->kind != Member::Kind::Scalar ||
           std::ranges::none_of(trace_.spec().cells, [&](const spec::Cell& cell) {
             return cell.kind == spec::Cell::Kind::Variable && designates(cell.name, slot.member->path);
           });
  });
  return cells;
}

bool StepMatcher::is_counted(const Event& event) const {
  return event.kind == Kind::Enter && !program_.callees.at(event.value).counters.empty();
}

}  // namespace riffle::native
