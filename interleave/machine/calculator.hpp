// Runs a predicate on plain integers and flat memory, much faster than the Interpreter.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "interleave/machine/machine.hpp"
#include "interleave/machine/situation.hpp"

namespace riffle::machine {

class Calculator {
 public:
  explicit Calculator(Machine& machine);

  /// Empty if the function does anything but compute on its inputs, fails, or runs for long: the Interpreter can tell
  /// why. To copy or convert an input is not to look at it.
  std::optional<std::int64_t> run(model::FunctionId function, std::span<const std::int64_t> inputs,
                                  const InputObserver* observer = nullptr);

 private:
  /// Numbers a way in which a value is a function of one input alone. 0 for any other value, and for all without an
  /// observer.
  using Origin = std::uint32_t;

  struct Derivation {
    std::uint32_t input = 0;
    Origin from = 0;  // 0 for the input itself
    std::uint32_t conversion = 0;
    std::uint16_t from_width = 0;
    std::uint16_t width = 0;

    bool operator==(const Derivation&) const = default;
  };
  struct Word {
    std::int64_t bits = 0;
    Origin origin = 0;
  };
  struct Frame {
    model::FunctionId function = 0;
    std::uint32_t pc = 0;
    std::vector<Word> words;  // the constants lie below register 0, where their operands point
    Word* registers = nullptr;
  };
  struct Object {
    std::vector<std::uint8_t> bytes;
    std::vector<std::uint32_t> origins;    // for each byte: 8 times its value's Origin, plus its place in that value
    std::optional<std::uint32_t> content;  // its number in `contents_`, unless it has changed since
  };
  struct Range {
    Object* object = nullptr;
    std::size_t offset = 0;
  };

  Word* enter(model::FunctionId function, int depth);
  bool execute(int depth, std::span<Word> results);
  std::optional<Range> range(std::int64_t pointer, std::uint64_t size);
  Word load(const Range& from, int width);
  void store(const Range& to, const Word& value, int width);
  Origin converted(Origin origin, model::Conversion conversion, int from_width, int width);
  void look_at(std::span<const Origin> origins);
  Situation situation();

  Machine& machine_;
  const model::Model& model_;
  model::Interner<Derivation> derivations_;
  model::Interner<std::vector<std::uint32_t>> contents_;

  // Of the run under way.
  const InputObserver* observer_ = nullptr;
  std::span<const std::int64_t> inputs_;
  std::uint32_t next_input_ = 0;
  std::vector<Frame> frames_;
  int depth_ = 0;
  std::vector<Object> objects_;
  int steps_ = 0;
};

}  // namespace riffle::machine
