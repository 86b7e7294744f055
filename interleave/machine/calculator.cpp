#include "interleave/machine/calculator.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <utility>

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

bool shifts(model::Arithmetic operation) {
  using enum model::Arithmetic;
  return operation == ShiftLeft || operation == ShiftRight || operation == ShiftRightUnsigned;
}

/// How many of its first operands an instruction needs the values of. The others are at most passed on.
std::size_t operands_looked_at(const model::Instruction& instruction) {
  switch (instruction.opcode) {
    case Opcode::Move:
    case Opcode::Index:
    case Opcode::Convert:
    case Opcode::ExitTest:
    case Opcode::Round:
    case Opcode::Return: return 0;
    case Opcode::Select:
    case Opcode::Call:
    case Opcode::Store: return 1;
    default: return instruction.operands.size();
  }
}

}  // namespace

Calculator::Calculator(Machine& machine) : machine_(machine), model_(machine.model()), frames_(kMaxDepth + 1) {
  derivations_.intern({.input = ~0U});
}

std::optional<std::int64_t> Calculator::run(model::FunctionId function, std::span<const std::int64_t> inputs,
                                            const InputObserver* observer) {
  observer_ = observer;
  inputs_ = inputs;
  next_input_ = 0;
  steps_ = 0;
  objects_.clear();
  Word result;
  enter(function, 0);
  if (!execute(0, {&result, 1})) return std::nullopt;
  look_at({&result.origin, 1});
  return result.bits;
}

/// Gives register 0.
Calculator::Word* Calculator::enter(model::FunctionId function, int depth) {
  const model::Function& code = model_.functions[function];
  Frame& frame = frames_[depth];
  frame.function = function;
  frame.words.assign(code.constants.size() + code.registers, {});
  std::transform(code.constants.rbegin(), code.constants.rend(), frame.words.begin(),
                 [](const Value& constant) { return Word{word_of(constant)}; });
  return frame.registers = frame.words.data() + code.constants.size();
}

std::optional<Calculator::Range> Calculator::range(std::int64_t pointer, std::uint64_t size) {
  const std::uint64_t id = id_of(pointer, Value::Kind::Private);
  const std::uint64_t offset = static_cast<std::uint32_t>(pointer);
  if (id >= objects_.size() || size > kMaxObjectBytes || offset > kMaxObjectBytes) return std::nullopt;
  Object& object = objects_[id];
  // A load reads a whole word.
  if (const std::size_t end = offset + size + sizeof(std::int64_t); object.bytes.size() < end) {
    object.bytes.resize(2 * end);
    if (observer_) object.origins.resize(2 * end);
  }
  return Range{&object, offset};
}

Calculator::Word Calculator::load(const Range& from, int width) {
  Word value;
  std::memcpy(&value.bits, &from.object->bytes[from.offset], sizeof value.bits);
  value.bits = model::wrap(value.bits, width);
  if (!observer_) return value;
  std::array<Origin, sizeof value.bits> origins{};
  const std::uint32_t* const bytes = &from.object->origins[from.offset];
  bool is_one_value = bytes[0] != 0 && bytes[0] % 8 == 0;
  for (int byte = 0; byte < (width + 7) / 8; ++byte) {
    origins[byte] = bytes[byte] / 8;
    is_one_value = is_one_value && bytes[byte] == bytes[0] + byte;
  }
  if (is_one_value) return {value.bits, converted(origins[0], model::Conversion::Truncate, 64, width)};
  look_at(origins);
  return value;
}

void Calculator::store(const Range& to, const Word& value, int width) {
  const int size = (width + 7) / 8;
  std::memcpy(&to.object->bytes[to.offset], &value.bits, size);
  for (int byte = 0; observer_ && byte < size; ++byte)
    to.object->origins[to.offset + byte] = value.origin == 0 ? 0 : 8 * value.origin + byte;
  to.object->content.reset();
}

Calculator::Origin Calculator::converted(Origin origin, model::Conversion conversion, int from_width, int width) {
  if (origin == 0) return 0;
  return derivations_.intern({derivations_[origin].input, origin, static_cast<std::uint32_t>(conversion),
                              static_cast<std::uint16_t>(from_width), static_cast<std::uint16_t>(width)});
}

void Calculator::look_at(std::span<const Origin> origins) {
  std::vector<std::uint32_t> inputs;
  for (const Origin origin : origins) {
    if (origin != 0) inputs.push_back(derivations_[origin].input);
  }
  if (!inputs.empty()) (*observer_)([this] { return situation(); }, inputs);
}

// A value with an Origin is described by that, and not by its bits.
Situation Calculator::situation() {
  Situation all{next_input_, static_cast<std::uint32_t>(depth_)};
  for (const Frame& frame : std::span(frames_).first(depth_ + 1)) {
    all.insert(all.end(), {frame.function, frame.pc});
    const LiveRegisters& live = machine_.live_registers(frame.function);
    for (int index = 0; index < model_.functions[frame.function].registers; ++index) {
      if (!live.live_before(frame.pc, index)) continue;
      const auto [bits, origin] = frame.registers[index];
      all.push_back(origin);
      if (origin == 0)
        all.insert(all.end(), {static_cast<std::uint32_t>(bits), static_cast<std::uint32_t>(bits >> 32)});
    }
  }
  for (Object& object : objects_) {
    if (!object.content) {
      constexpr std::uint32_t kByteValues = 256;
      std::vector<std::uint32_t> bytes(object.bytes.begin(), object.bytes.end());
      for (std::size_t at = 0; at < bytes.size(); ++at) {
        if (object.origins[at] != 0) bytes[at] = kByteValues + object.origins[at];
      }
      while (!bytes.empty() && bytes.back() == 0) bytes.pop_back();
      object.content = contents_.intern(bytes);
    }
    all.push_back(*object.content);
  }
  return all;
}

bool Calculator::execute(int depth, std::span<Word> results) {
  Frame& frame = frames_[depth];
  const model::Function& function = model_.functions[frame.function];
  Word* const registers = frame.registers;
  std::vector<Origin> origins;
  for (std::uint32_t pc = 0; ++steps_ < kMaxSteps;) {
    const model::Instruction& now = function.code[pc];
    const auto word = [&](std::size_t operand) -> const Word& { return registers[now.operands[operand]]; };
    const auto get = [&](std::size_t operand) { return word(operand).bits; };
    if (observer_) {
      depth_ = depth;
      frame.pc = pc;
      origins.resize(operands_looked_at(now));
      for (std::size_t operand = 0; operand < origins.size(); ++operand) origins[operand] = word(operand).origin;
      look_at(origins);
      // A load may look at more, which must not be from the same situation.
      if (now.opcode == Opcode::Load && origins[0] != 0) return false;
    }
    ++pc;
    Word value;
    switch (now.opcode) {
      case Opcode::Round: continue;
      case Opcode::Move:
      case Opcode::ExitTest:
      case Opcode::Index: value = word(0); break;
      case Opcode::Compute: {
        const model::Arithmetic operation = now.as<payload::Compute>().operation;
        if (get(1) == 0 && model::divides(operation)) return false;
        if (shifts(operation) && (get(1) < 0 || get(1) >= now.width)) return false;
        value.bits = model::compute(operation, get(0), get(1), now.width);
        break;
      }
      case Opcode::Compare: {
        const auto& test = now.as<payload::Compare>();
        value.bits = model::holds(test.relation, get(0), get(1), now.width) != test.negated ? 1 : 0;
        break;
      }
      case Opcode::CompareReals:
        value.bits = model::compare_reals(now.as<payload::CompareReals>().outcomes, get(0), get(1), now.width) ? 1 : 0;
        break;
      case Opcode::Convert: {
        const auto& [conversion, from_width] = now.as<payload::Convert>();
        value = {model::convert(conversion, get(0), from_width, now.width),
                 converted(word(0).origin, conversion, from_width, now.width)};
        break;
      }
      case Opcode::Select: value = word(get(0) != 0 ? 1 : 2); break;
      case Opcode::Input:
        if (next_input_ == inputs_.size()) return false;
        value = {inputs_[next_input_], observer_ ? derivations_.intern({next_input_}) : 0};
        ++next_input_;
        break;
      case Opcode::Jump: pc = now.targets[0]; continue;
      case Opcode::Switch: {
        std::size_t target = now.operands.size() - 1;
        while (target > 0 && get(target) != get(0)) --target;
        pc = now.targets[target];
        continue;
      }
      case Opcode::Call: {
        const std::uint64_t callee = id_of(get(0), Value::Kind::Code);
        if (callee >= model_.functions.size() || depth == kMaxDepth) return false;
        Word* const parameters = enter(callee, depth + 1) + model::kFirstParameter;
        const std::size_t passed = std::min<std::size_t>(now.operands.size() - 1, model_.functions[callee].parameters);
        for (std::size_t index = 0; index < passed; ++index) parameters[index] = word(index + 1);
        if (!execute(depth + 1, {registers + now.result, now.results})) return false;
        pc = now.targets[0];
        continue;
      }
      case Opcode::Return:
        for (std::size_t index = 0; index < std::min(results.size(), now.operands.size()); ++index)
          results[index] = word(index);
        return true;
      case Opcode::Allocate:
        value.bits = word_of(Value::own_object(objects_.size()));
        objects_.emplace_back();
        break;
      case Opcode::Load: {
        const std::optional<Range> from = range(get(0), 0);
        if (!from) return false;
        value = load(*from, now.width);
        break;
      }
      case Opcode::Store: {
        const std::optional<Range> to = range(get(0), 0);
        if (!to) return false;
        store(*to, word(1), now.width);
        continue;
      }
      case Opcode::Fill: {
        const std::optional<Range> to = range(get(0), get(2));
        if (!to) return false;
        for (std::size_t byte = 0; std::cmp_less(byte, get(2)); ++byte)
          store({to->object, to->offset + byte}, {get(1)}, 8);
        continue;
      }
      case Opcode::Copy: {
        const std::optional<Range> to = range(get(0), get(2));
        const std::optional<Range> from = range(get(1), get(2));
        if (!to || !from) return false;
        const auto move = [&]<class T>(std::vector<T> Object::* part) {
          std::memmove(&(to->object->*part)[to->offset], &(from->object->*part)[from->offset], get(2) * sizeof(T));
        };
        move(&Object::bytes);
        if (observer_) move(&Object::origins);
        to->object->content.reset();
        continue;
      }
      default: return false;
    }
    if (now.results != 0) registers[now.result] = value;
  }
  return false;
}

}  // namespace riffle::machine
