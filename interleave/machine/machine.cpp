#include "interleave/machine/machine.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include "interleave/machine/interpreter.hpp"

namespace riffle::machine {

using model::Opcode;
using model::Value;

namespace {

// The last byte of an entry.
constexpr char kStopped = 'o';
constexpr char kPaused = 'p';
constexpr char kBare = 'b';
constexpr char kAnswered = 'a';

Local entering(const model::Model& model, int handler, model::FunctionId function) {
  Local local{.handler = handler};
  local.frames.push_back({function, 0, std::vector<Value>(model.functions[function].registers)});
  return local;
}

bool selects_keys(const model::Function& function) {
  return std::ranges::count(function.code, Opcode::Key, &model::Instruction::opcode) != 0;
}

bool is_weak(const model::Instruction& instruction) {
  const auto weak_order = [](model::Order order) {
    return order != model::Order::Plain && order != model::Order::Sequential;
  };
  namespace payload = model::payload;
  if (instruction.opcode == model::Opcode::Touch) return false;
  if (const auto* load = instruction.as_if<payload::Load>()) return weak_order(load->order);
  if (const auto* write = instruction.as_if<payload::Write>()) return weak_order(write->order);
  if (const auto* update = instruction.as_if<payload::Update>()) return weak_order(update->order);
  const auto* exchange = instruction.as_if<payload::CompareExchange>();
  return exchange && (weak_order(exchange->order) || weak_order(exchange->failure_order));
}

bool has_weak_order(const model::Function& function) { return std::ranges::any_of(function.code, is_weak); }

}  // namespace

Machine::Machine(const model::Model& model, Precision precision)
    : model_(model),
      precision_(precision),
      selects_keys_(std::ranges::any_of(model.functions, selects_keys)),
      has_weak_orders_(!model.spec.sequential && std::ranges::any_of(model.functions, has_weak_order)),
      live_registers_(model.functions.size()) {
  lives_.intern({});
  token_of("");
  // The texts that a spec gives.
  for (const model::Unknown& choice : model.unknowns) {
    for (const auto& [token, quoted] : choice.type.enumerators) {
      if (quoted.starts_with('"')) token_of(quoted.substr(1, quoted.size() - 2));
    }
  }
}

template <class Describe>
LocalId Machine::intern(std::string packed, Describe describe) {
  const std::uint64_t hash = std::hash<std::string>()(packed);
  const auto is_same = [&](LocalId other) { return entries_[other].packed == packed; };
  if (const std::optional<LocalId> known = entry_index_.find(hash, is_same)) return *known;
  // Describing it may add others, such as a thread that it spawns.
  Entry entry{.packed = std::move(packed)};
  describe(entry);
  entry.continuation = entry_index_.insert(hash, [](LocalId) { return false; }).first;
  return entries_.emplace_back(std::move(entry)).continuation;
}

LocalId Machine::start(int handler, model::FunctionId function, std::span<const std::int64_t> arguments,
                       std::optional<LocalId> earlier) {
  Local local = entering(model_, handler, function);
  if (earlier) {
    Local last = entries_[*earlier].local();
    local.objects = std::move(last.objects);
    local.symbols = std::move(last.symbols);
    local.thread_locals = std::move(last.thread_locals);
  }
  std::ranges::transform(arguments, local.frames[0].registers.begin() + model::kFirstParameter,
                         [](std::int64_t bits) { return Value::of(bits); });
  return run(std::move(local));
}

LocalId Machine::call(model::FunctionId function, std::span<const Value> inputs) {
  Local local = entering(model_, Local::kCallable, function);
  local.inputs.assign(inputs.rbegin(), inputs.rend());
  return run(std::move(local));
}

LocalId Machine::advance(LocalId local, const Answer& answer) {
  Step step{local, answers_.intern(answer)};
  if (entries_[local].bare) {
    // After a successful compare-and-swap the thread may need the operands again, so they are part of the result.
    const bool keeps_operands = entries_[local].operation.is<op::CompareExchange>() && answer.number != 0;
    const std::array<std::uint32_t, 2> result{step.answer, keeps_operands ? local + 1 : 0};
    const auto bytes = std::bit_cast<std::array<char, sizeof result>>(result);
    return intern(std::string(bytes.begin(), bytes.end()) + kAnswered,
                  [](Entry& entry) { entry.operation = {op::Pause{}}; });
  }
  const std::uint64_t hash = model::hash_of(step.from, step.answer);
  const auto is_same = [&](std::uint32_t other) {
    return steps_[other].from == local && steps_[other].answer == step.answer;
  };
  if (const auto known = step_index_.find(hash, is_same)) return steps_[*known].to;
  step.to = run(entries_[local].local(), &entries_[local].operation, &answer);
  if (step_index_.insert(hash, is_same).second) steps_.push_back(step);
  return step.to;
}

model::ObjectId Machine::shared_id(model::ObjectId origin, int thread, std::int64_t ordinal) {
  return static_cast<model::ObjectId>(model_.objects.size()) + made_.intern({origin, thread, ordinal});
}

model::ObjectId Machine::origin(model::ObjectId shared) const {
  const auto fixed = static_cast<model::ObjectId>(model_.objects.size());
  return shared < fixed ? shared : std::get<0>(made_[shared - fixed]);
}

std::optional<int> Machine::maker(model::ObjectId shared) const {
  const auto fixed = static_cast<model::ObjectId>(model_.objects.size());
  return shared < fixed ? std::nullopt : std::optional(std::get<1>(made_[shared - fixed]));
}

const LiveRegisters& Machine::live_registers(model::FunctionId function) {
  std::optional<LiveRegisters>& known = live_registers_[function];
  return known ? *known : known.emplace(model_.functions[function]);
}

void Machine::canonicalize(Local& local) {
  if (!local.frames.empty()) {
    Frame& top = local.frames.back();
    live_registers(top.function).clear_before(top.pc, top.registers);
  }
  if (!local.symbols.empty()) {
    const auto substitute = [&](Value& value) {
      if (!value.is(Value::Kind::Symbol)) return;
      const model::Domain& domain = domains_[local.symbols[value.id].domain];
      if (domain.single()) value = Value::of(domain.low());
    };
    for (Frame& frame : local.frames) std::ranges::for_each(frame.registers, substitute);
  }
  local.collect();
}

LocalId Machine::bare_operation(LocalId id) {
  const Local whole = entries_[id].local();
  // All that the operation is made from: where the thread is, and the operands.
  Local bare{.handler = whole.handler, .born_at = whole.born_at};
  for (const Frame& frame : whole.frames) bare.frames.push_back({frame.function, frame.pc});
  const Frame& top = whole.frames.back();
  for (const model::Operand operand : model_.functions[top.function].code[top.pc].operands) {
    if (operand >= 0) bare.frames.back().registers.push_back(top.registers[operand]);
  }
  return intern(bare.packed() + kBare, [&](Entry& entry) {
    entry.operation = entries_[id].operation;
    entry.bare = true;
  });
}

LocalId Machine::run(Local local, const Operation* asked, const Answer* answer) {
  if (has_weak_orders_ && asked && asked->may_release()) {
    for (PrivateObject& object : local.objects) object.dated = true;
  }
  Interpreter interpreter(*this, local);
  if (asked) interpreter.resume(*asked, *answer);
  const bool paused = !interpreter.run();
  canonicalize(local);
  bool separable = false;
  const LocalId id = intern(local.packed() + (paused ? kPaused : kStopped), [&](Entry& entry) {
    // The operation speaks of objects and unknowns by number, so it is asked for again now that they have theirs.
    Interpreter again(*this, local);
    entry.operation = paused ? again.pause() : again.repeat();
    if (std::string described = local.packed(); !entry.packed.starts_with(described))
      entry.described = std::move(described);
    if (has_weak_orders_ && entry.operation.may_release()) {
      for (const PrivateObject& object : local.objects) {
        if (!object.dated) entry.operation.private_writes.push_back(object.origin);
      }
    }
    entry.has_thread_locals = !local.thread_locals.empty();
    entry.separable = separable =
        entry.operation.is<op::Write, op::Update, op::CompareExchange>() && has_plain_operands(local);
  });
  if (separable) entries_[id].continuation = continuation_of(local, id);
  return id;
}

}  // namespace riffle::machine
