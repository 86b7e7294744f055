// Runs the spec's predicates and rows. On unknown values, every way through the code is followed, and the results are
// merged into one term.
#pragma once

#include <memory>
#include <span>

#include "interleave/machine/situation.hpp"
#include "interleave/semantics/path_conditions.hpp"

namespace riffle::machine {
class Calculator;
}  // namespace riffle::machine

namespace riffle::semantics {

class Predicates {
 public:
  Predicates(machine::Machine& machine, Slots& slots, PathConditions& paths, Observations& observed);
  ~Predicates();

  /// The words are known or anchors, and so is the result. Empty if the callable is broken, which is then noted.
  std::optional<model::Value> evaluate(int callable, std::span<const model::Value> words, Reader& state);
  /// Empty unless the words are all known, and the callable only computes on them.
  std::optional<std::int64_t> calculate(int callable, std::span<const model::Value> words,
                                        const machine::InputObserver* observer = nullptr);

 private:
  /// One evaluation.
  struct Call {
    int callable = 0;
    Reader& state;
    std::int64_t cases = 0;
  };

  model::Value follow(machine::LocalId local, const model::Value& reached, Call& call);
  model::Value follow_each(machine::LocalId local, const model::Value& reached, Call& call);
  bool read_constant(const machine::Operation& read, machine::Answer& answer, Reader& state);
  /// Marks the callable as broken, if it can get there.
  model::Value fail(const machine::Operation& at, const std::string& why, const model::Value& reached, Call& call);

  machine::Machine& machine_;
  Slots& slots_;
  PathConditions& paths_;
  Observations& observed_;
  std::unique_ptr<machine::Calculator> calculator_;
};

}  // namespace riffle::semantics
