#include <fmt/core.h>

#include <algorithm>

#include "interleave/machine/interpreter.hpp"
#include "interleave/model/approximation.hpp"

namespace riffle::machine {

using model::Bytes;
using model::Domain;
using model::LockMode;
using model::Opcode;
using model::Reason;
using model::Value;

namespace {

const model::Narrower kUnknownLock{"Locks", Reason::UnknownValue,
                                   "Which object this synchronizes on is not known. Settle it with .args or "
                                   "riffle::returns, or construct the object in "
                                   "a handler in the spec file."};
const model::Narrower kUnknownEntry{"Threads", Reason::UnknownCall,
                                    "The function that this thread runs is not known. Add the source that defines it."};
const model::Narrower kUnknownHandle{"Threads", Reason::Unsupported,
                                     "Which thread this joins is not known. Start it in a handler, or name the "
                                     "function that joins it in riffle::ignore."};
const model::Assumed kOutsideThreadEnds{
    "Threads",
    "The thread that is joined here was started before the handlers. It does not run beside them, and has ended."};
const model::Assumed kPrivateTryLock{"Locks",
                                     "try_lock does not fail spuriously on a mutex that no other thread can reach."};

}  // namespace

bool Interpreter::execute_primitive() {
  switch (now().opcode) {
    case Opcode::Via: return via();
    case Opcode::ThreadLocal: {
      auto& copies = local_.thread_locals;
      const auto known = std::ranges::find(copies, get(0).id, [](const auto& copy) { return copy.first; });
      if (known != copies.end()) return yield(known->second);
      local_.objects.push_back({get(0).id, model_.objects[get(0).id].initial});
      copies.emplace_back(
          get(0).id, Value{.kind = Value::Kind::Private, .id = static_cast<std::uint32_t>(local_.objects.size() - 1)});
      return yield(copies.back().second);
    }
    case Opcode::Shadow: {
      Value pointer = get(0);
      if (pointer.pointer()) pointer.bits = model::shadow_of(pointer.bits);
      return yield(pointer);
    }
    case Opcode::IsObject: return yield(Value::of(get(0).pointer() ? 1 : 0));
    case Opcode::IsKnown: return yield(Value::of(get(0).unsettled() ? 0 : 1));
    case Opcode::InSetup: return yield(Value::of(local_.handler == Local::kSetup ? 1 : 0));
    case Opcode::Nesting:
      return yield(Value::of(std::ranges::count(local_.frames, frame().function, &Frame::function)));
    case Opcode::Text: return yield(text(get(0), get(1)));
    case Opcode::Joined: return combine();
    case Opcode::Key: return select_key();
    case Opcode::Counter: {
      const model::CellSite* site = cell_at(get(0), true);
      const auto counter = site ? model_.cells[site->cell].counter : std::nullopt;
      return yield(counter ? Value::shared(*counter) : Value{});
    }
    case Opcode::Count:
      return (!get(0).is(Value::Kind::Shared) || local_.handler == Local::kSetup ||
              ask(access(Kind::Count, get(0), 4))) &&
             next();
    case Opcode::Lock: return synchronize(Kind::Lock);
    case Opcode::TryLock: return synchronize(Kind::TryLock);
    case Opcode::Unlock: return synchronize(Kind::Unlock);
    case Opcode::Holds: {
      const Value mutex = get(0);
      if (mutex.is(Value::Kind::Shared)) return synchronize(Kind::Holds);
      const bool held =
          mutex.pointer() && !local_.objects[mutex.id].bytes.slice(kHeldBase + mutex.bits, 1).pieces().empty();
      return yield(Value::of(held ? 1 : 0));
    }
    case Opcode::Enqueue: return synchronize(Kind::Enqueue);
    case Opcode::Park: return synchronize(Kind::Park);
    case Opcode::Sleep: return synchronize(Kind::Sleep);
    case Opcode::Notify: return get(0).is(Value::Kind::Private) ? next() : synchronize(Kind::Notify);
    case Opcode::Await: return synchronize(Kind::Await);
    case Opcode::Spawn:
    case Opcode::Post: return spawn();
    case Opcode::Split: return split();
    case Opcode::JoinTasks: return ask(operation(Kind::JoinTasks)) && next();
    case Opcode::Strand: return yield(local_.strand);
    case Opcode::SetStrand: local_.strand = get(0); return next();
    case Opcode::LineUp: return synchronize(Kind::LineUp);
    case Opcode::Join: return use_handle(Kind::Join);
    case Opcode::Detach: return use_handle(Kind::Detach);
    default: {
      const Answer* answer = ask(operation(Kind::Self));
      return answer && yield(Value::of(answer->number));
    }
  }
}

bool Interpreter::via() {
  Value pointer = get(0);
  if (!pointer.is(Value::Kind::Shared)) return yield(pointer);
  std::vector<std::int64_t> path{get(1).bits};
  if (path[0] == 0) {
    for (const Frame& outer : local_.frames) path.push_back(std::int64_t{outer.function} << 32 | outer.pc);
  }
  pointer.tag = static_cast<std::uint16_t>(machine_.paths_.intern(path) % 0xffff + 1);
  return yield(pointer);
}

// A mutex that no other thread can reach orders nothing, and locking it must not make its object shared.
bool Interpreter::lock_privately(const Value& mutex, LockMode mode) {
  Bytes& memory = local_.objects[mutex.id].bytes;
  const Bytes state = memory.slice(kHeldBase + mutex.bits, 1);
  const Value held = state.pieces().empty() ? Value{} : state.pieces()[0].value;
  const bool unlocks = now().opcode == Opcode::Unlock;
  const bool nests = mode != LockMode::Exclusive && held.tag == static_cast<int>(mode);
  if (unlocks ? held.bits == 0 : held.bits != 0 && !nests) return false;
  const Value after{.kind = Value::Kind::Held,
                    .tag = unlocks ? held.tag : static_cast<std::uint16_t>(mode),
                    .id = held.bits == 0 ? operation(Kind::Lock).at : held.id,
                    .bits = held.bits + (unlocks ? -1 : 1)};
  memory.write(kHeldBase + mutex.bits, 1, after.bits == 0 ? Bytes{} : Bytes::of(after, 1));
  return true;
}

bool Interpreter::synchronize(Kind kind) {
  const Value address = get(0);
  if (!outside(address).has_value()) return false;
  if (!address.pointer() || (address.flags & (Value::kAnywhere | Value::kPicked)) != 0) {
    const bool guessed = address.pointer() && (address.flags & Value::kAnywhere) == 0;
    if (!gap(kUnknownLock.gap(), !guessed)) return false;
  }
  Operation wanted = access(kind, address, 4);
  Value detail = now().operands.size() > 1 ? get(1) : Value{};
  if (!settle_if_few(detail)) return false;
  wanted.variant = static_cast<std::uint8_t>(detail.bits);
  if (kind == Kind::Lock) {
    wanted.flag = (detail.bits & model::kNoReentry) != 0;
    wanted.variant &= ~model::kNoReentry;
  }
  if (address.is(Value::Kind::Private)) {
    if (kind == Kind::TryLock && get(2).bits != 0 && !gap(kPrivateTryLock.gap())) return false;
    const bool locks = (kind == Kind::Lock || kind == Kind::TryLock || kind == Kind::Unlock) &&
                       static_cast<LockMode>(wanted.variant) != LockMode::Strand;
    return locks && lock_privately(address, static_cast<LockMode>(wanted.variant)) ? yield(Value::of(1))
                                                                                   : publish({address});
  }
  if (kind == Kind::Park) {
    Value expected = get(2);
    if (!settle_if_few(expected)) return false;
    wanted.size = detail.bits;
    wanted.operand = exported(expected);
  } else if (kind == Kind::TryLock) {
    wanted.flag = get(2).bits != 0;
  } else if (kind == Kind::Sleep) {
    wanted.flag = detail.bits != 0;
    wanted.variant = static_cast<std::uint8_t>(get(2).bits);
  }
  const Answer* answer = ask(std::move(wanted));
  return answer && yield(Value::of(answer->number));
}

// What only the new thread can reach moves to it and stays private. What both can reach becomes shared first.
const Answer* Interpreter::hand_off(Local child, Local parent, Operation wanted) {
  Reach kept(parent);
  parent.for_each_root([&](const Value& value) { kept.add(value); });
  Reach handed(child);
  child.keys.clear();
  child.for_each_root([&](const Value& value) { handed.add(value); });
  std::vector<Value> common;
  for (const std::uint32_t id : handed.objects()) {
    // Cells count once they are handed to another thread. A coroutine that is split off is still the same task.
    const bool watched = now().opcode != Opcode::Split && !model_.objects[local_.objects[id].origin].cells.empty();
    if (const Value object{.kind = Value::Kind::Private, .id = id}; watched || kept.has(object))
      common.push_back(object);
  }
  if (wanted.address.is(Value::Kind::Private)) common.push_back(wanted.address);
  if (!common.empty() && !publish(common)) return nullptr;
  for (const std::uint32_t id : handed.symbols()) {
    if (const Value unknown{.kind = Value::Kind::Symbol, .id = id}; kept.has(unknown) && !anchor(unknown))
      return nullptr;
  }
  if (describing_) {
    for (Symbol& unknown : child.symbols) unknown.doubtful = unknown.doubtful || unknown.unshareable;
    std::ranges::copy_if(local_.keys, std::back_inserter(child.keys),
                         [&](const auto& key) { return handed.has(key.second); });
    child.born_at = wanted.at;
    wanted.subject = machine_.run(std::move(child));
  }
  return ask(std::move(wanted));
}

bool Interpreter::spawn() {
  if (local_.handler == Local::kSetup) return yield(Value::of(model::kOutsideThread));
  const Value entry = get(0);
  if (!entry.is(Value::Kind::Code)) return gap(kUnknownEntry.gap(), true);
  Local parent = local_;
  machine_.liveness(frame().function).clear_after(frame().pc, parent.frames.back().registers);
  Local child{.handler = local_.handler, .objects = local_.objects, .symbols = local_.symbols};
  child.frames.push_back({entry.id, 0, std::vector<Value>(model_.functions[entry.id].registers)});
  if (model_.functions[entry.id].parameters > 0) child.frames[0].registers[model::kFirstParameter] = get(1);
  Operation wanted = operation(Kind::Spawn);
  wanted.flag = now().opcode == Opcode::Post;
  if (wanted.flag) wanted.address = get(2);
  wanted.tests_count = wanted.in_loop && std::ranges::any_of(local_.symbols, &Symbol::bounds_loop);
  const Answer* answer = hand_off(std::move(child), std::move(parent), std::move(wanted));
  return answer && yield(Value::of(answer->number));
}

bool Interpreter::split() {
  std::ptrdiff_t first = std::ssize(local_.frames) - 1;
  while (first > 0 && !model_.functions[local_.frames[first].function].starts_task) --first;
  if (first == 0) return yield(Value::of(0));
  const auto part = [&](Local& caller) { caller.frames.resize(first); };
  if (local_.handler != Local::kSetup) {
    Local child = local_;
    machine_.liveness(frame().function).clear_after(frame().pc, child.frames.back().registers);
    child.thread_locals.clear();
    child.frames.erase(child.frames.begin(), child.frames.begin() + first);
    child.frames.back().registers[now().result] = Value::of(now().results);
    ++child.frames.back().pc;
    Local parent = local_;
    part(parent);
    Operation wanted = operation(Kind::Spawn);
    wanted.flag = true;
    if (!hand_off(std::move(child), std::move(parent), std::move(wanted))) return false;
  }
  part(local_);
  return jump(now().targets[0]);
}

bool Interpreter::use_handle(Kind kind) {
  Value handle = get(0);
  if (!settle_if_few(handle)) return false;
  if (!handle.known() || handle.bits == model::kOutsideThread) {
    if (kind == Kind::Detach) return next();
    return gap(handle.known() ? kOutsideThreadEnds.gap() : kUnknownHandle.gap()) && yield(Value::of(1));
  }
  Operation wanted = operation(kind);
  wanted.address = handle;
  if (now().operands.size() > 1) wanted.variant = static_cast<std::uint8_t>(get(1).bits);
  const Answer* answer = ask(std::move(wanted));
  return answer && yield(Value::of(answer->number));
}

}  // namespace riffle::machine
