#include "interleave/machine/machine.hpp"

#include <algorithm>

#include "interleave/machine/interpreter.hpp"

namespace riffle::machine {

using model::Value;

namespace {

Local entering(const model::Model& model, int handler, model::FunctionId function) {
  Local local{.handler = handler};
  local.frames.push_back({function, 0, std::vector<Value>(model.functions[function].registers)});
  return local;
}

bool selects_keys(const model::Function& function) {
  return std::ranges::count(function.code, model::Opcode::Key, &model::Instruction::opcode) != 0;
}

}  // namespace

Machine::Machine(const model::Model& model, Precision precision)
    : model_(model),
      precision_(precision),
      selects_keys_(std::ranges::any_of(model.functions, selects_keys)),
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

LocalId Machine::run(Local local, const Operation* asked, const Answer* answer) {
  Interpreter interpreter(*this, local);
  if (asked) interpreter.resume(*asked, *answer);
  const bool paused = !interpreter.run();
  canonicalize(local);
  const std::string packed = local.packed() + (paused ? 'p' : 'o');
  const std::uint64_t hash = std::hash<std::string>()(packed);
  const auto is_same = [&](LocalId other) { return entries_[other].packed == packed; };
  if (const std::optional<LocalId> known = entry_index_.find(hash, is_same)) return *known;

  // The operation speaks of objects and unknowns by number, so it is asked for again now that they have theirs.
  Interpreter again(*this, local);
  Operation operation = paused ? again.pause() : again.repeat();
  const std::string described = local.packed();
  entries_.push_back({packed, packed.starts_with(described) ? std::string() : described, std::move(operation),
                      !local.thread_locals.empty()});
  return entry_index_.insert(hash, is_same).first;
}

}  // namespace riffle::machine
