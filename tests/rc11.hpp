// The outcomes of a litmus program under RC11 with C++20's release sequences, found by trying every execution graph
// against the axioms. It shares no code with riffle.
#pragma once

#include <cstdint>
#include <set>
#include <vector>

namespace riffle::testing::rc11 {

enum class Kind : std::uint8_t { Load, Store, Add, Exchange, CompareExchange, Fence };
enum class Mode : std::uint8_t { Relaxed, Acquire, Release, AcqRel, SeqCst };

inline constexpr int kLocations = 3;
/// Values are kept below this, so that an outcome can have each as a digit.
inline constexpr int kBase = 16;

struct Instruction {
  int thread = 0;
  Kind kind = Kind::Load;
  int location = 0;
  Mode mode = Mode::Relaxed;
  Mode on_failure = Mode::Relaxed;
  int operand = 0;
  int expected = 0;
  bool observed = true;  // what it reads is part of the outcome

  bool reads() const { return kind != Kind::Store && kind != Kind::Fence; }
};

struct Program {
  std::vector<Instruction> code;  // each thread's in program order
  std::vector<int> observed;      // the locations whose last value is part of the outcome
};

/// The digits are the observed reads, and then the observed locations.
std::set<std::int64_t> outcomes(const Program& program);

}  // namespace riffle::testing::rc11
