#include <fmt/core.h>

#include <algorithm>
#include <stdexcept>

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
    "The thread that is joined here has ended: other code started it, or a declared handler stands in for it."};
const model::Assumed kPrivateTryLock{"Locks",
                                     "try_lock does not fail spuriously on a mutex that no other thread can reach."};

const model::Assumed kIndexInRange{
    "Lifetimes", "This index is in range: it or the length comes from outside, and the code tests nothing of it."};

LockMode lock_mode(std::int64_t operand) { return static_cast<LockMode>(operand & ~model::kNoReentry); }

}  // namespace

bool Interpreter::execute_primitive() {
  switch (now().opcode) {
    case Opcode::Via: return via();
    case Opcode::ThreadLocal: {
      auto& copies = local_.thread_locals;
      const auto known = std::ranges::find(copies, get(0).id, [](const auto& copy) { return copy.first; });
      if (known != copies.end()) return yield(known->second);
      local_.objects.push_back({get(0).id, model_.objects[get(0).id].initial});
      copies.emplace_back(get(0).id, Value::own_object(local_.objects.size() - 1));
      return yield(copies.back().second);
    }
    case Opcode::Shadow: {
      Value pointer = get(0);
      if (pointer.pointer()) pointer.bits = model::shadow_of(pointer.bits);
      return yield(relend(pointer, raw(0)));
    }
    case Opcode::Touch: return execute_touch();
    case Opcode::Life: return change_life();
    case Opcode::Lend:
    case Opcode::Relend:
    case Opcode::Redeem: return execute_loan();
    case Opcode::Untested:
      if (!get(0).is(Value::Kind::Symbol) || symbol(get(0)).decided_at != 0) return yield(Value::of(0));
      return gap(kIndexInRange.gap()) && yield(Value::of(1));
    case Opcode::Alone: return (local_.handler != Local::kSetup || !model_.constructors || ask(op::Alone{})) && next();
    case Opcode::Retire: return retire();
    case Opcode::IsObject: return yield(Value::of(get(0).pointer() ? 1 : 0));
    case Opcode::IsKnown: return yield(Value::of(get(0).symbolic() ? 0 : 1));
    case Opcode::InSetup: return yield(Value::of(local_.handler == Local::kSetup ? 1 : 0));
    case Opcode::Nesting:
      return yield(Value::of(std::ranges::count(local_.frames, frame().function, &Frame::function)));
    case Opcode::Text: return yield(text(get(0), get(1)));
    case Opcode::Joined: return combine();
    case Opcode::Key: return select_key();
    case Opcode::Time:
    case Opcode::Elapse: return execute_clock();
    case Opcode::Counter: {
      const model::CellSite* site = cell_at(get(0), true);
      const auto counter = site ? model_.cells[site->cell].counter : std::nullopt;
      return yield(counter ? Value::shared(*counter) : Value{});
    }
    case Opcode::Count:
      return (!get(0).is(Value::Kind::Shared) || local_.handler == Local::kSetup ||
              ask(op::Count{.target = {get(0), 4}})) &&
             next();
    case Opcode::Lock:
    case Opcode::TryLock:
    case Opcode::Enqueue:
    case Opcode::Park:
    case Opcode::Sleep:
    case Opcode::Await:
    case Opcode::LineUp: return synchronize();
    case Opcode::Unlock: return keep_up_pretence() || synchronize();
    case Opcode::Pretend: local_.pretended.push_back(get(0)); return yield(Value::of(1));
    case Opcode::Holds: {
      if (keep_up_pretence()) return true;
      const Value mutex = get(0);
      if (mutex.is(Value::Kind::Shared)) return synchronize();
      const bool held =
          mutex.pointer() && !local_.objects[mutex.id].bytes.slice(kHeldBase + mutex.bits, 1).pieces().empty();
      return yield(Value::of(held ? 1 : 0));
    }
    case Opcode::Notify: return get(0).is(Value::Kind::Private) ? next() : synchronize();
    case Opcode::Spawn:
    case Opcode::Post: return spawn();
    case Opcode::Split: return split();
    case Opcode::JoinTasks: return ask(op::JoinTasks{}) && next();
    case Opcode::Strand: return yield(local_.strand);
    case Opcode::SetStrand: local_.strand = get(0); return next();
    case Opcode::Join:
    case Opcode::Detach: return use_handle();
    case Opcode::Self: {
      const Answer* answer = ask(op::Self{});
      return answer && yield(Value::of(answer->number));
    }
    default: throw std::logic_error("the interpreter does not know an opcode");
  }
}

bool Interpreter::via() {
  const Value pointer = get(0);
  if (!pointer.is(Value::Kind::Shared)) return yield(pointer);
  std::vector<std::int64_t> path{get(1).bits};
  if (path[0] == 0) {
    for (const Frame& outer : local_.frames) path.push_back(std::int64_t{outer.function} << 32 | outer.pc);
  }
  return yield(pointer.with_path(static_cast<model::PathId>(machine_.paths_.intern(path) % 0xffff + 1)));
}

bool Interpreter::keep_up_pretence() {
  const auto mutex = std::ranges::find_if(local_.pretended, [&](const Value& one) { return one.same(get(0)); });
  if (mutex == local_.pretended.end()) return false;
  // Any write to a spinlock's flag is its unlock.
  if (now().opcode != Opcode::Holds) local_.pretended.erase(mutex);
  if (now().opcode == Opcode::CompareExchange) frame().registers[now().result + 1] = Value::of(1);
  return yield(Value::of(1));
}

// A mutex that no other thread can reach orders nothing, and locking it must not make its object shared.
bool Interpreter::lock_privately(const Value& mutex, LockMode mode) {
  Bytes& memory = local_.objects[mutex.id].bytes;
  const Bytes state = memory.slice(kHeldBase + mutex.bits, 1);
  model::HeldLock held =
      state.pieces().empty() ? model::HeldLock{mode, here().at} : state.pieces()[0].value.as_held_lock();
  const bool unlocks = now().opcode == Opcode::Unlock;
  const bool nests = mode != LockMode::Exclusive && held.mode == mode;
  if (unlocks ? held.depth == 0 : held.depth != 0 && !nests) return false;
  held.depth += unlocks ? -1 : 1;
  memory.write(kHeldBase + mutex.bits, 1, held.depth == 0 ? Bytes{} : Bytes::of(Value::of(held), 1));
  return true;
}

// False unless it is known which object is meant. Only the solver can tie an index that riffle picked to other
// threads'.
bool Interpreter::check_sync_address(const Value& address) {
  if (!outside(address).has_value()) return false;
  if (!address.pointer() || address.offset_unknown()) return gap(kUnknownLock.gap(), true);
  return !address.picked() || (machine_.exact() ? require_several_keys() : gap(kUnknownLock.gap()));
}

// `detail` is the second operand, whose meaning code.hpp gives for each opcode.
std::optional<Operation::Request> Interpreter::sync_request(const Value& address, std::int64_t detail) {
  constexpr model::Order kOrder = model::Order::Sequential;
  switch (now().opcode) {
    case Opcode::Lock:
      return op::Lock{.mutex = address, .mode = lock_mode(detail), .no_reentry = (detail & model::kNoReentry) != 0};
    case Opcode::TryLock:
      return op::TryLock{.mutex = address, .mode = lock_mode(detail), .may_fail_spuriously = get(2).bits != 0};
    case Opcode::Unlock: return op::Unlock{.mutex = address, .mode = lock_mode(detail)};
    case Opcode::Holds: return op::Holds{address};
    case Opcode::Enqueue: return op::Enqueue{.queue = address};
    case Opcode::Park: {
      Value expected = get(2);
      if (!split_if_few(expected) || (machine_.exact() && !anchor(expected))) return std::nullopt;
      return op::Park{.target = {address, detail, kOrder}, .expected = exported(expected)};
    }
    case Opcode::Sleep:
      return op::Sleep{.queue = address, .timed = detail != 0, .may_wake_spuriously = get(2).bits != 0};
    case Opcode::Notify: return op::Notify{.queue = address, .all = detail != 0};
    case Opcode::Await:
      return op::Await{.target = {address, 4, kOrder}, .awaited = static_cast<model::Awaited>(detail)};
    default: return op::LineUp{.strand = address};
  }
}

bool Interpreter::synchronize() {
  const Opcode opcode = now().opcode;
  const Value address = get(0);
  Value detail = now().operands.size() > 1 ? get(1) : Value{};
  if (!check_sync_address(address) || !split_if_few(detail)) return false;
  if (address.is(Value::Kind::Private)) {
    if (opcode == Opcode::TryLock && get(2).bits != 0 && !gap(kPrivateTryLock.gap())) return false;
    const bool locks = (opcode == Opcode::Lock || opcode == Opcode::TryLock || opcode == Opcode::Unlock) &&
                       lock_mode(detail.bits) != LockMode::Strand;
    return locks && lock_privately(address, lock_mode(detail.bits)) ? yield(Value::of(1)) : publish({address});
  }
  std::optional<Request> request = sync_request(address, detail.bits);
  const Answer* answer = request ? ask(*std::move(request)) : nullptr;
  return answer && yield(Value::of(answer->number));
}

// Escape analysis at a spawn. What only the new thread can reach moves to it and stays private; what both can reach
// becomes shared first.
const Answer* Interpreter::hand_off(Local child, Local parent, op::Spawn spawn) {
  Reachable kept(parent);
  parent.for_each_root([&](const Value& value) { kept.add(value); });
  Reachable handed(child);
  child.keys.clear();
  child.for_each_root([&](const Value& value) { handed.add(value); });
  std::vector<Value> common;
  for (const std::uint32_t id : handed.objects()) {
    // Cells count once they are handed to another thread. A coroutine that is split off is still the same task.
    const bool watched = now().opcode != Opcode::Split && !model_.objects[local_.objects[id].origin].cells.empty();
    if (const Value object = Value::own_object(id); (watched || kept.has(object)) && !is_loan(object))
      common.push_back(object);
  }
  if (spawn.strand.is(Value::Kind::Private)) common.push_back(spawn.strand);
  if (!common.empty() && !publish(common)) return nullptr;
  for (const std::uint32_t id : handed.symbols()) {
    if (const Value unknown = Value::symbol(id); kept.has(unknown) && !anchor(unknown)) return nullptr;
  }
  if (describing_) {
    for (Symbol& unknown : child.symbols) unknown.doubtful = unknown.doubtful || unknown.unshareable;
    std::ranges::copy_if(local_.keys, std::back_inserter(child.keys),
                         [&](const auto& key) { return handed.has(key.second); });
    child.born_at = here().at;
    for (PrivateObject& object : child.objects) object.dated = false;
    spawn.child = machine_.run(std::move(child));
  }
  return ask(spawn);
}

bool Interpreter::spawn() {
  const std::optional<int> handler = local_.handler == Local::kSetup ? model_.constructors : local_.handler;
  if (!handler) return yield(Value::of(model::kOutsideThread));
  const Value entry = get(0);
  if (!entry.is(Value::Kind::Code)) return gap(kUnknownEntry.gap(), true);
  Local parent = local_;
  machine_.live_registers(frame().function).clear_after(frame().pc, parent.frames.back().registers);
  Local child{.handler = *handler, .objects = local_.objects, .symbols = local_.symbols};
  child.frames.push_back({entry.id, 0, std::vector<Value>(model_.functions[entry.id].registers)});
  if (model_.functions[entry.id].parameters > 0) child.frames[0].registers[model::kFirstParameter] = raw(1);
  const bool posts = now().opcode == Opcode::Post;
  const op::Spawn request{
      .detached = posts,
      .strand = posts ? get(2) : Value{},
      .in_unbounded_loop = here().in_loop && std::ranges::any_of(local_.symbols, &Symbol::bounds_loop)};
  const Answer* answer = hand_off(std::move(child), std::move(parent), request);
  return answer && yield(Value::of(answer->number));
}

// A coroutine suspends: its frames go on as a new thread, and this one returns to the coroutine's caller.
bool Interpreter::split() {
  std::ptrdiff_t first = std::ssize(local_.frames) - 1;
  while (first > 0 && !model_.functions[local_.frames[first].function].starts_task) --first;
  if (first == 0) return yield(Value::of(0));
  const auto part = [&](Local& caller) { caller.frames.resize(first); };
  if (local_.handler != Local::kSetup) {
    Local child = local_;
    machine_.live_registers(frame().function).clear_after(frame().pc, child.frames.back().registers);
    child.thread_locals.clear();
    child.frames.erase(child.frames.begin(), child.frames.begin() + first);
    child.frames.back().registers[now().result] = Value::of(now().results);
    ++child.frames.back().pc;
    Local parent = local_;
    part(parent);
    if (!hand_off(std::move(child), std::move(parent), {.detached = true})) return false;
  }
  part(local_);
  return jump(now().targets[0]);
}

// The declared handler that this thread would now run stands in for it.
bool Interpreter::retire() {
  const auto in_users_code = [&](const Frame& outer) { return model_.sites[at(outer).site].user; };
  if (local_.handler != model_.constructors ||
      std::any_of(local_.frames.begin(), local_.frames.end() - 1, in_users_code))
    return next();
  return finish(Value::of(model::kOutsideThread));
}

bool Interpreter::use_handle() {
  const bool detaches = now().opcode == Opcode::Detach;
  Value handle = get(0);
  if (!split_if_few(handle)) return false;
  if (!handle.known() || handle.bits == model::kOutsideThread) {
    if (detaches) return next();
    return gap(handle.known() ? kOutsideThreadEnds.gap() : kUnknownHandle.gap()) && yield(Value::of(1));
  }
  const auto joining = now().operands.size() > 1 ? static_cast<model::Joining>(get(1).bits) : model::Joining::Frees;
  const Answer* answer =
      detaches ? ask(op::Detach{.handle = handle.bits}) : ask(op::Join{.handle = handle.bits, .joining = joining});
  return answer && yield(Value::of(answer->number));
}

}  // namespace riffle::machine
