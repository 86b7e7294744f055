#include "interleave/machine/calculator.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <vector>

namespace riffle::machine {
namespace {

namespace payload = model::payload;
using model::Opcode;
using model::Value;

static_assert(std::endian::native == std::endian::little);

constexpr int kMaxSteps = 1'000'000;
constexpr int kMaxDepth = 64;
constexpr std::uint64_t kMaxObjectBytes = 1 << 16;
// A pointer is its kind, its object and its offset, side by side.
constexpr int kKindShift = 56;
constexpr int kObjectShift = 32;

std::int64_t word_of(const Value& value) {
  if (value.known()) return value.bits;
  return (std::int64_t{static_cast<int>(value.kind)} << kKindShift | std::int64_t{value.id} << kObjectShift) +
         value.bits;
}

/// The number of what a word points to, or one that is too high if that is of another kind.
std::uint64_t id_of(std::int64_t word, Value::Kind kind) {
  return (static_cast<std::uint64_t>(word) - word_of(Value(kind, 0))) >> kObjectShift;
}

class Calculator {
 public:
  Calculator(const model::Model& model, std::span<const std::int64_t> inputs)
      : model_(model), inputs_(inputs), frames_(kMaxDepth + 1) {}

  std::optional<std::int64_t> run(model::FunctionId function) {
    std::int64_t result = 0;
    enter(model_.functions[function], 0);
    return execute(model_.functions[function], 0, {&result, 1}) ? std::optional(result) : std::nullopt;
  }

 private:
  /// Gives register 0. The constants lie below it, where their operands point.
  std::int64_t* enter(const model::Function& function, int depth) {
    std::vector<std::int64_t>& frame = frames_[depth];
    frame.assign(function.constants.size() + function.registers, 0);
    std::transform(function.constants.rbegin(), function.constants.rend(), frame.begin(), word_of);
    return frame.data() + function.constants.size();
  }

  std::byte* memory(std::int64_t pointer, std::uint64_t size) {
    const std::uint64_t object = id_of(pointer, Value::Kind::Private);
    const std::uint64_t offset = static_cast<std::uint32_t>(pointer);
    if (object >= objects_.size() || size > kMaxObjectBytes || offset > kMaxObjectBytes) return nullptr;
    std::vector<std::byte>& bytes = objects_[object];
    // A load reads a whole word.
    if (bytes.size() < offset + size + sizeof(std::int64_t)) bytes.resize(2 * (offset + size + sizeof(std::int64_t)));
    return bytes.data() + offset;
  }

  bool execute(const model::Function& function, int depth, std::span<std::int64_t> results) {
    std::int64_t* const registers = frames_[depth].data() + function.constants.size();
    for (std::uint32_t pc = 0; ++steps_ < kMaxSteps;) {
      const model::Instruction& now = function.code[pc++];
      const auto get = [&](std::size_t operand) { return registers[now.operands[operand]]; };
      std::int64_t value = 0;
      switch (now.opcode) {
        case Opcode::Move:
        case Opcode::Index: value = get(0); break;
        case Opcode::Compute: {
          const model::Arithmetic operation = now.as<payload::Compute>().operation;
          if (get(1) == 0 && model::divides(operation)) return false;
          value = model::compute(operation, get(0), get(1), now.width);
          break;
        }
        case Opcode::Compare: {
          const auto& test = now.as<payload::Compare>();
          value = model::holds(test.relation, get(0), get(1), now.width) != test.negated ? 1 : 0;
          break;
        }
        case Opcode::Convert: {
          const auto& cast = now.as<payload::Convert>();
          value = model::convert(cast.conversion, get(0), cast.from_width, now.width);
          break;
        }
        case Opcode::Select: value = get(get(0) != 0 ? 1 : 2); break;
        case Opcode::Input:
          if (inputs_.empty()) return false;
          value = inputs_.front();
          inputs_ = inputs_.subspan(1);
          break;
        case Opcode::Jump: pc = now.targets[0]; continue;
        case Opcode::Switch: {
          std::size_t target = now.operands.size() - 1;
          while (target > 0 && get(target) != get(0)) --target;
          pc = now.targets[target];
          continue;
        }
        case Opcode::Call: {
          const std::uint64_t id = id_of(get(0), Value::Kind::Code);
          if (id >= model_.functions.size() || depth == kMaxDepth) return false;
          const model::Function& callee = model_.functions[id];
          std::int64_t* const parameters = enter(callee, depth + 1) + model::kFirstParameter;
          for (std::size_t index = 0; index < std::min<std::size_t>(now.operands.size() - 1, callee.parameters);
               ++index)
            parameters[index] = get(index + 1);
          if (!execute(callee, depth + 1, {registers + now.result, now.results})) return false;
          pc = now.targets[0];
          continue;
        }
        case Opcode::Return:
          for (std::size_t index = 0; index < std::min(results.size(), now.operands.size()); ++index)
            results[index] = get(index);
          return true;
        case Opcode::Allocate:
          value = word_of(Value::own_object(objects_.size()));
          objects_.emplace_back();
          break;
        case Opcode::Load: {
          const std::byte* const from = memory(get(0), 0);
          if (!from) return false;
          std::memcpy(&value, from, sizeof value);
          value = model::wrap(value, now.width);
          break;
        }
        case Opcode::Store: {
          std::byte* const to = memory(get(0), 0);
          if (!to) return false;
          value = get(1);
          std::memcpy(to, &value, (now.width + 7) / 8);
          continue;
        }
        case Opcode::Fill:
          if (!memory(get(0), get(2))) return false;
          std::memset(memory(get(0), get(2)), static_cast<int>(get(1)), get(2));
          continue;
        case Opcode::Copy:
          if (!memory(get(0), get(2)) || !memory(get(1), get(2))) return false;
          std::memmove(memory(get(0), get(2)), memory(get(1), get(2)), get(2));
          continue;
        default: return false;
      }
      if (now.results != 0) registers[now.result] = value;
    }
    return false;
  }

  const model::Model& model_;
  std::span<const std::int64_t> inputs_;
  std::vector<std::vector<std::int64_t>> frames_;
  std::vector<std::vector<std::byte>> objects_;
  int steps_ = 0;
};

}  // namespace

std::optional<std::int64_t> calculate(const model::Model& model, model::FunctionId function,
                                      std::span<const std::int64_t> inputs) {
  return Calculator(model, inputs).run(function);
}

}  // namespace riffle::machine
