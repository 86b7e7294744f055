#pragma once

#include <cstdint>
#include <vector>

#include "interleave/model/code.hpp"

namespace riffle::machine {

/// Which registers of a function still matter at each instruction.
class Liveness {
 public:
  explicit Liveness(const model::Function& function);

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
