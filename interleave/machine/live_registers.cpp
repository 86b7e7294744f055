#include "interleave/machine/live_registers.hpp"

namespace riffle::machine {
namespace {

std::uint64_t bit(std::size_t index) { return std::uint64_t{1} << (index % 64); }

bool falls_through(const model::Instruction& instruction) {
  return instruction.targets.empty() && !model::ends_path(instruction.opcode);
}

void keep(const std::vector<std::uint64_t>& live, std::vector<model::Value>& registers) {
  for (std::size_t index = 0; index < registers.size(); ++index) {
    if ((live[index / 64] & bit(index)) == 0) registers[index] = {};
  }
}

}  // namespace

LiveRegisters::LiveRegisters(const model::Function& function)
    : function_(function), words_(function.registers / 64 + 1), before_(function.code.size(), Set(words_)) {
  for (bool changed = true; changed;) {
    changed = false;
    for (auto pc = static_cast<std::uint32_t>(function.code.size()); pc-- > 0;) {
      Set live = after(pc);
      live[0] |= bit(model::kInFlight);
      for (const model::Operand operand : function.code[pc].operands) {
        if (operand >= 0) live[operand / 64] |= bit(operand);
      }
      changed = changed || live != before_[pc];
      before_[pc] = std::move(live);
    }
  }
}

LiveRegisters::Set LiveRegisters::after(std::uint32_t pc) const {
  const model::Instruction& instruction = function_.code[pc];
  Set live(words_);
  const auto add = [&](std::uint32_t next) {
    for (std::size_t word = 0; word < words_; ++word) live[word] |= before_[next][word];
  };
  if (falls_through(instruction) && pc + 1 < before_.size()) add(pc + 1);
  for (const std::uint32_t target : instruction.targets) add(target);
  for (int index = instruction.result; index < instruction.result + instruction.results; ++index) {
    live[index / 64] &= ~bit(index);
  }
  return live;
}

bool LiveRegisters::live_before(std::uint32_t pc, model::Operand index) const {
  return (before_[pc][index / 64] & bit(index)) != 0;
}

bool LiveRegisters::live_after(std::uint32_t pc, model::Operand index) const {
  return (after(pc)[index / 64] & bit(index)) != 0;
}

void LiveRegisters::clear_before(std::uint32_t pc, std::vector<model::Value>& registers) const {
  keep(before_[pc], registers);
}

void LiveRegisters::clear_after(std::uint32_t pc, std::vector<model::Value>& registers) const {
  keep(after(pc), registers);
}

}  // namespace riffle::machine
