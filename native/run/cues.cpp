#include "native/run/cues.hpp"

#include <algorithm>
#include <csignal>

namespace riffle::native {

using Kind = Event::Kind;

namespace {

/// So only its place tells the step.
bool is_nameless(const Step& step) { return step.cell.starts_with("the object made at"); }

bool may_write(const Event& event) { return event.kind >= Kind::Write && event.kind <= Kind::CompareExchange; }

}  // namespace

Cues::Cues(const Program& program, const Script& script, Stage& stage, bool lines_hold)
    : program_(program), script_(script), stage_(stage), lines_hold_(lines_hold) {
  for (const Step& step : script.steps()) cues_.push_back(classify(step));
}

Cue Cues::classify(const Step& step) const {
  const std::set<Leaf::Kind> kinds = program_.kinds_of(step.cell);
  const auto if_kind = [&](Leaf::Kind kind, Cue cue) {
    return kinds.contains(kind) || is_nameless(step) ? cue : Cue::None;
  };
  switch (step.primitive) {
    case Primitive::Read:
      if (says(step, "try_lock")) return if_kind(Leaf::Kind::Mutex, Cue::Lock);
      [[fallthrough]];
    case Primitive::Write:
    case Primitive::Update:
    case Primitive::CompareExchange:
      if (says(step, "no body")) return Cue::None;
      if (kinds.contains(Leaf::Kind::Sequence)) return step.declared ? Cue::Library : Cue::None;
      if (kinds.contains(Leaf::Kind::Callable)) return Cue::Library;
      // A name that also covers a library's object may mean the model's form of that.
      return kinds.contains(Leaf::Kind::Scalar) && (step.declared || !kinds.contains(Leaf::Kind::Opaque)) ? Cue::Access
                                                                                                          : Cue::None;
    case Primitive::Call: return Cue::Call;
    case Primitive::Lock: return if_kind(Leaf::Kind::Mutex, Cue::Lock);
    case Primitive::Unlock: return if_kind(Leaf::Kind::Mutex, Cue::Unlock);
    case Primitive::Wait:
      return kinds.contains(Leaf::Kind::Scalar) ? Cue::Wait : if_kind(Leaf::Kind::Condition, Cue::Wait);
    case Primitive::Wake:
      return kinds.contains(Leaf::Kind::Scalar) ? Cue::Wake : if_kind(Leaf::Kind::Condition, Cue::Wake);
    case Primitive::Notify:
      return kinds.contains(Leaf::Kind::Scalar) ? Cue::Notify : if_kind(Leaf::Kind::Condition, Cue::Notify);
    case Primitive::Spawn: return Cue::Spawn;
    case Primitive::Join: return Cue::Join;
    case Primitive::Detach: return Cue::Detach;
    case Primitive::Blocked: return says(step, "starts after") ? Cue::None : Cue::Blocked;
    case Primitive::Fail: return Cue::Fail;
    case Primitive::Exit: return Cue::Exit;
    default: return Cue::None;
  }
}

std::vector<Slot> Cues::slots(const Step& step, const Event& event) const {
  std::vector<Slot> named = stage_.memory().touched_by(event);
  std::erase_if(named, [&](const Slot& slot) {
    return !designates(step.cell, slot.leaf->path) ||
           (of(step) == Cue::Access && slot.leaf->kind != Leaf::Kind::Scalar) ||
           (of(step) == Cue::Library && !slot.leaf->probe);
  });
  return named;
}

bool Cues::is_at(const Step& step, const Event& event) const {
  return !lines_hold_ || !step.at.known() || stage_.place(event) == step.at;
}

bool Cues::is_on(const Step& step, const Event& event) const {
  return is_at(step, event) && (is_nameless(step) || !slots(step, event).empty());
}

bool Cues::is_access(const Step& step, const Event& event) const {
  switch (step.primitive) {
    case Primitive::Read: return event.kind == (says(step, "compare-exchange") ? Kind::CompareExchange : Kind::Read);
    case Primitive::Write: return event.kind == Kind::Write;
    // A semaphore takes its count down with a compare-exchange.
    case Primitive::Update:
      return event.kind == Kind::Update || (event.kind == Kind::CompareExchange && !step.declared);
    default: return event.kind == Kind::CompareExchange;
  }
}

bool Cues::is_call(const Step& step, const Event& event) const {
  if (event.kind == Kind::Enter) return std::ranges::count(program_.callees.at(event.value).counters, step.cell) != 0;
  return event.kind == Kind::IndirectCall && stage_.place(event) == step.at && !program_.kinds_of(step.cell).empty();
}

bool Cues::is_block(const Step& step, const Event& event) const {
  if (says(step, "loops for ever")) return event.kind <= Kind::Lock && is_on(step, event);
  if (says(step, "held by")) return event.kind == Kind::Lock && is_on(step, event);
  if (says(step, "joins")) return event.kind == Kind::Join && is_at(step, event);
  // A semaphore of the C library waits as a lock does.
  const bool semaphore = event.kind == Kind::Lock && says(step, "never released") && !slots(step, event).empty();
  return (event.kind == Kind::Wake || semaphore) && is_at(step, event);
}

bool Cues::is_failure(const Step& step, const Event& event) const {
  const int signal = event.kind == Kind::Signal ? static_cast<int>(event.value) : 0;
  if (step.note.starts_with("assert")) return event.kind == Kind::AssertionFails && is_at(step, event);
  if (says(step, "terminate") && event.kind == Kind::Terminate) return true;
  const bool fits = says(step, "callback")   ? event.kind == Kind::EmptyCallback || signal == SIGSEGV
                    : says(step, "division") ? signal == SIGFPE
                                             : signal == SIGABRT || signal == SIGILL || signal == SIGTRAP;
  return fits && is_at(step, event);
}

bool Cues::matches(const Step& step, const Event& event) const {
  switch (of(step)) {
    case Cue::None: return false;
    case Cue::Access: return is_access(step, event) && is_on(step, event);
    case Cue::Library: return event.kind == Kind::Use && is_on(step, event);
    case Cue::Call: return is_call(step, event);
    case Cue::Lock: return event.kind == Kind::Lock && is_on(step, event);
    case Cue::Unlock: return event.kind == Kind::Unlock && is_on(step, event);
    // An atomic may wait on a word of the library's, and notifies only if it sees a waiter.
    case Cue::Wait: return event.kind == Kind::Wait && is_at(step, event);
    case Cue::Wake: return event.kind == Kind::Wake && is_at(step, event);
    case Cue::Notify:
      return event.kind == (program_.kinds_of(step.cell).contains(Leaf::Kind::Scalar) ? Kind::Use : Kind::Notify) &&
             is_on(step, event);
    case Cue::Spawn: return event.kind == Kind::Spawn && is_at(step, event);
    case Cue::Join: return event.kind == Kind::Join && is_at(step, event);
    case Cue::Detach: return event.kind == Kind::Detach && is_at(step, event);
    case Cue::Blocked: return is_block(step, event);
    case Cue::Fail: return is_failure(step, event);
    case Cue::Exit:
      return event.kind == Kind::Exit || (event.kind == Kind::End && script_.handler(step).function.ends_with("main"));
  }
  return false;
}

const Step* Cues::upcoming(const std::string& actor, std::size_t from) const {
  for (const Step& step : script_.steps().subspan(from)) {
    if (of(step) != Cue::None && script_.actor(step) == actor) return &step;
  }
  return nullptr;
}

std::vector<Slot> Cues::cells_written_by(const Event& event) const {
  if (!may_write(event)) return {};
  std::vector<Slot> cells = stage_.memory().touched_by(event);
  std::erase_if(cells, [&](const Slot& slot) {
    return !slot.preexisting || slot.leaf->kind != Leaf::Kind::Scalar ||
           std::ranges::none_of(script_.spec().cells, [&](const spec::Cell& cell) {
             return cell.kind == spec::Cell::Kind::Variable && designates(cell.name, slot.leaf->path);
           });
  });
  return cells;
}

bool Cues::is_counted(const Event& event) const {
  return event.kind == Kind::Enter && !program_.callees.at(event.value).counters.empty();
}

}  // namespace riffle::native
