#include "interleave/mutation.hpp"

#include <algorithm>
#include <utility>

namespace riffle {
namespace {

using model::Function;
using model::Instruction;
using model::Opcode;
using model::Operand;
using model::Safeguard;
using model::Value;
namespace payload = model::payload;

std::uint32_t end_of(const Function& function) { return static_cast<std::uint32_t>(function.code.size()); }

Instruction jump_to(std::uint32_t target) { return {.opcode = Opcode::Jump, .targets = {target}}; }

Instruction move(Operand to, Operand from) {
  return {.opcode = Opcode::Move, .results = 1, .result = to, .operands = {from}};
}

Operand add_constant(Function& function, const Value& value) {
  function.constants.push_back(value);
  return ~static_cast<Operand>(function.constants.size() - 1);
}

/// A read and then a write. They go to the end of the code, and the update becomes a jump to them.
void split_update(Function& function, std::uint32_t pc) {
  const Instruction update = std::exchange(function.code[pc], jump_to(end_of(function)));
  const Operand address = update.operands[0];
  // The update's results may share registers with its operands.
  const Operand old = function.registers++;
  const Operand computed = function.registers++;
  const auto add = [&](Opcode opcode, std::vector<Operand> operands, model::Payload details,
                       std::optional<Operand> result = std::nullopt) {
    function.code.push_back(
        {opcode, update.width, result.has_value(), result.value_or(0), update.site, details, std::move(operands)});
  };
  if (const auto* exchange = update.as_if<payload::CompareExchange>()) {
    add(Opcode::Load, {address}, payload::Load{exchange->order}, old);
    add(Opcode::Compare, {old, update.operands[1]}, payload::Compare{}, computed);
    add(Opcode::Switch, {computed, add_constant(function, Value::of(0))}, {});
    function.code.back().targets = {end_of(function), end_of(function) + 1};
    add(Opcode::Store, {address, update.operands[2]},
        payload::Write{.order = exchange->order, .if_unwatched = exchange->if_unwatched});
    function.code.push_back(move(update.result + 1, computed));
  } else {
    const auto& [operation, order, if_unwatched] = update.as<payload::Update>();
    const bool swaps = operation == model::Arithmetic::Exchange;
    add(Opcode::Load, {address}, payload::Load{order}, old);
    if (!swaps) add(Opcode::Compute, {old, update.operands[1]}, payload::Compute{operation}, computed);
    add(Opcode::Store, {address, swaps ? update.operands[1] : computed},
        payload::Write{.order = order, .if_unwatched = if_unwatched});
  }
  function.code.push_back(move(update.result, old));
  function.code.push_back(jump_to(pc + 1));
}

/// The test-and-set or compare-exchange of a spinlock finds it free, and leaves it as it is.
void skip_spinlock(Function& function, std::uint32_t pc) {
  const Instruction take = std::exchange(function.code[pc], jump_to(end_of(function)));
  const bool compares = take.opcode == Opcode::CompareExchange;
  function.code.push_back({.opcode = Opcode::Pretend, .site = take.site, .operands = {take.operands[0]}});
  function.code.push_back(move(take.result, compares ? take.operands[1] : add_constant(function, Value::of(0))));
  if (compares) function.code.push_back(move(take.result + 1, add_constant(function, Value::of(1))));
  function.code.push_back(jump_to(pc + 1));
}

/// Makes `while` into `if`: from the wait on, the thread runs a copy of the loop whose test always leads out.
void leave_after_wait(Function& function, std::uint32_t wait, const Safeguard::Loop& loop) {
  const std::uint32_t size = end_of(function);
  for (std::uint32_t pc = 0; pc < size; ++pc) {
    Instruction copy = function.code[pc];
    if (copy.site != 0 && std::ranges::count(loop.body, copy.site) == 0) {
      copy = jump_to(pc);
    } else if (copy.opcode == Opcode::Switch && copy.site == loop.test) {
      copy = jump_to(copy.targets[loop.way_out]);
    } else {
      for (std::uint32_t& target : copy.targets) target += size;
    }
    function.code.push_back(std::move(copy));
  }
  function.code[wait] = jump_to(wait + size);
}

/// The thread is detached instead, and a wait for its end finds that at once.
void skip_join(Function& function, Instruction& join) {
  if (join.results != 0) {
    join = move(join.result, add_constant(function, Value::of(1)));
  } else {
    join.opcode = Opcode::Detach;
  }
}

void take_away(const Safeguard& safeguard, Function& function) {
  for (std::uint32_t pc = 0, size = end_of(function); pc < size; ++pc) {
    Instruction& instruction = function.code[pc];
    switch (instruction.site == safeguard.site ? instruction.opcode : Opcode::Move) {
      case Opcode::Lock:
      case Opcode::TryLock: instruction.opcode = Opcode::Pretend; break;
      case Opcode::Notify: instruction = jump_to(pc + 1); break;
      case Opcode::Sleep: leave_after_wait(function, pc, safeguard.loop); break;
      case Opcode::Join: skip_join(function, instruction); break;
      case Opcode::Update:
      case Opcode::CompareExchange:
        safeguard.kind == Safeguard::Kind::Lock ? skip_spinlock(function, pc) : split_update(function, pc);
        break;
      default: break;
    }
  }
}

/// Other lines call the same functions of the library, so each call on the way gets a copy of its own.
void take_away(const Safeguard& safeguard, std::vector<Function>& functions) {
  const model::SiteId outermost = safeguard.calls.empty() ? safeguard.site : safeguard.calls[0];
  if (safeguard.site == 0 || outermost == 0) return;
  const auto has_it = [&](const Function& one) {
    return std::ranges::count(one.code, outermost, &Instruction::site) != 0;
  };
  auto current = static_cast<std::size_t>(std::ranges::find_if(functions, has_it) - functions.begin());
  if (current == functions.size()) return;
  for (const model::SiteId site : safeguard.calls) {
    Function& caller = functions[current];
    const auto call = std::ranges::find_if(
        caller.code, [&](const Instruction& one) { return one.site == site && one.opcode == Opcode::Call; });
    if (call == caller.code.end()) return;
    Function copy = functions[caller.constants[~call->operands[0]].id];
    current = functions.size();
    call->operands[0] = add_constant(caller, Value::code(static_cast<model::FunctionId>(current)));
    functions.push_back(std::move(copy));
  }
  take_away(safeguard, functions[current]);
}

}  // namespace

model::Model without(const Safeguard& safeguard, model::Model model) {
  for (const Safeguard& part : model.safeguards) {
    if (part.is_same_as(safeguard)) take_away(part, model.functions);
  }
  // A call may have been one atomic step only thanks to it.
  model.splits.assign(model.splits.size(), true);
  return model;
}

}  // namespace riffle
