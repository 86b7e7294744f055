#pragma once

#include <cstdint>
#include <vector>

#include "interleave/model/code.hpp"

namespace riffle::machine {

/// Live-variable analysis of one function, by the usual backward fixed point. Dead registers are zeroed before a
/// thread's state is compared, so that states which differ only in them are one.
class LiveRegisters {
 public:
  explicit LiveRegisters(const model::Function& function);

  bool live_before(std::uint32_t pc, model::Operand index) const;
  bool live_after(std::uint32_t pc, model::Operand index) const;
  /// Zeroes the registers that are dead just before instruction `pc`.
  void clear_before(std::uint32_t pc, std::vector<model::Value>& registers) const;
  /// Zeroes those that nothing after it reads, and its results.
  void clear_after(std::uint32_t pc, std::vector<model::Value>& registers) const;

 private:
  using Set = std::vector<std::uint64_t>;

  Set after(std::uint32_t pc) const;

  const model::Function& function_;
  std::size_t words_;
  std::vector<Set> before_;
};

}  // namespace riffle::machine
