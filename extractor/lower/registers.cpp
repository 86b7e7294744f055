#include "extractor/lower/registers.hpp"

#include <llvm/ADT/SmallBitVector.h>
#include <llvm/ADT/SmallVector.h>

#include <numeric>

namespace riffle::extractor {
namespace {

using model::Instruction;
using model::Operand;

template <class Visit>
void for_each_use(Instruction& instruction, Visit visit) {
  for (Operand& operand : instruction.operands) {
    if (operand >= 0) visit(operand);
  }
  if (auto* test = std::get_if<model::payload::Compare>(&instruction.payload); test && test->counter)
    visit(*test->counter);
}

/// Greedy colouring. The registers that one instruction sets together stay side by side.
class Allocator {
 public:
  explicit Allocator(model::Function& function)
      : code_(function.code),
        fixed_(model::kFirstParameter + function.parameters),
        before_(code_.size()),
        uses_(function.registers),
        sets_(function.registers),
        joins_next_(function.registers),
        taken_(code_.size()),
        visited_(code_.size(), -1),
        numbers_(function.registers) {
    std::iota(numbers_.begin(), numbers_.end(), 0);
    for (std::uint32_t pc = 0; pc < code_.size(); ++pc) {
      Instruction& one = code_[pc];
      for (const std::uint32_t target : one.targets) before_[target].push_back(pc);
      if (one.targets.empty() && !model::ends_path(one.opcode) && pc + 1 < code_.size()) before_[pc + 1].push_back(pc);
      for_each_use(one, [&](Operand used) { uses_[used].push_back(pc); });
      for (int index = 0; index < one.results; ++index) {
        sets_[one.result + index].push_back(pc);
        if (index + 1 < one.results) joins_next_[one.result + index] = true;
      }
    }
  }

  /// Gives the number of registers.
  int run() && {
    int count = fixed_;
    for (Operand first = fixed_, size = 1; first < std::ssize(numbers_); first += std::exchange(size, 1)) {
      while (joins_next_[first + size - 1]) ++size;
      count = std::max(count, place(first, size) + size);
    }
    for (Instruction& one : code_) {
      for_each_use(one, [&](Operand& used) { used = numbers_[used]; });
      if (one.results != 0) one.result = numbers_[one.result];
    }
    return count;
  }

 private:
  /// Adds the instructions that set it, use it, or lie between the two.
  void add_live_range(Operand value, std::vector<std::uint32_t>& range) {
    llvm::append_range(range, sets_[value]);
    for (llvm::SmallVector<std::uint32_t> open(uses_[value].begin(), uses_[value].end()); !open.empty();) {
      const std::uint32_t pc = open.pop_back_val();
      if (std::exchange(visited_[pc], value) == value) continue;
      range.push_back(pc);
      for (const std::uint32_t earlier : before_[pc]) {
        const Instruction& one = code_[earlier];
        if (value < one.result || value >= one.result + one.results) open.push_back(earlier);
      }
    }
  }

  Operand place(Operand first, int size) {
    std::vector<std::uint32_t> range;
    for (Operand value = first; value < first + size; ++value) add_live_range(value, range);
    llvm::SmallBitVector taken;
    for (const std::uint32_t pc : range) taken |= taken_[pc];
    int start = 0;
    for (int free = 0; free < size; ++free) {
      if (start + free < static_cast<int>(taken.size()) && taken[start + free]) start += std::exchange(free, -1) + 1;
    }
    for (const std::uint32_t pc : range) {
      taken_[pc].resize(std::max<unsigned>(taken_[pc].size(), start + size));
      taken_[pc].set(start, start + size);
    }
    std::iota(numbers_.begin() + first, numbers_.begin() + first + size, fixed_ + start);
    return fixed_ + start;
  }

  using Places = std::vector<llvm::SmallVector<std::uint32_t, 2>>;

  std::vector<Instruction>& code_;
  Operand fixed_;  // the registers below it keep their numbers
  Places before_;  // by instruction
  Places uses_;    // by value
  Places sets_;
  std::vector<bool> joins_next_;
  std::vector<llvm::SmallBitVector> taken_;  // by instruction
  std::vector<Operand> visited_;
  std::vector<Operand> numbers_;
};

}  // namespace

void allocate_registers(model::Function& function) { function.registers = Allocator(function).run(); }

}  // namespace riffle::extractor
