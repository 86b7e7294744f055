// A thread at a write, taken apart: the operation, and all that the thread needs in order to go on after it.
#include <algorithm>

#include "interleave/machine/machine.hpp"

namespace riffle::machine {

using model::Opcode;
using model::Operand;
using model::Value;

namespace {

/// Liveness on the way that a failed compare-and-swap takes, as far as that is known. The expected value is otherwise
/// live because a success keeps it.
bool live_after_failure(const model::Function& function, const LiveRegisters& live, std::uint32_t pc, Operand wanted) {
  constexpr int kMaxSteps = 32;
  std::vector<Operand> false_registers{function.code[pc].result + 1};
  ++pc;
  for (int steps = 0; live.live_before(pc, wanted); ++steps) {
    const model::Instruction& next = function.code[pc];
    if (steps == kMaxSteps || std::ranges::count(next.operands, wanted) != 0) return true;
    const bool takes_false = !next.operands.empty() && std::ranges::count(false_registers, next.operands[0]) != 0;
    if (next.opcode == Opcode::Move) {
      if (next.result == wanted) return false;
      std::erase(false_registers, next.result);
      if (takes_false) false_registers.push_back(next.result);
      ++pc;
    } else if (next.opcode == Opcode::Jump) {
      pc = next.targets[0];
    } else if (next.opcode == Opcode::Switch && takes_false && next.operands.size() == 2 && next.operands[1] < 0) {
      pc = next.targets[function.constants[~next.operands[1]].same(Value::of(0)) ? 1 : 0];
    } else {
      return true;
    }
  }
  return false;
}

}  // namespace

bool Machine::has_plain_operands(const Local& local) const {
  const Frame& top = local.frames.back();
  const model::Instruction& write = model_.functions[top.function].code[top.pc];
  const auto is_plain = [&](Operand operand) {
    return operand < 0 || top.registers[operand].known() || top.registers[operand].is(Value::Kind::Shared);
  };
  return (write.opcode == Opcode::Store || write.opcode == Opcode::Update || write.opcode == Opcode::CompareExchange) &&
         std::ranges::all_of(write.operands, is_plain);
}

// The instruction runs again when the answer has come, but then needs only its first operand, the address. What a
// compare-and-swap needs only after a success is left out too: see `advance`.
LocalId Machine::continuation_of(Local& local, LocalId id) {
  Frame& top = local.frames.back();
  const model::Function& function = model_.functions[top.function];
  const model::Instruction& write = function.code[top.pc];
  const LiveRegisters& live = live_registers(top.function);
  bool forgets = false;
  for (const Operand operand : std::span(write.operands).subspan(1)) {
    if (operand < 0 || operand == write.operands[0]) continue;
    if (live.live_after(top.pc, operand) &&
        (write.opcode != Opcode::CompareExchange || live_after_failure(function, live, top.pc, operand)))
      continue;
    top.registers[operand] = {};
    forgets = true;
  }
  return forgets ? continuations_.try_emplace(local.packed(), id).first->second : id;
}

}  // namespace riffle::machine
