#include <fmt/core.h>

#include <algorithm>
#include <ranges>
#include <stdexcept>

#include "interleave/machine/interpreter.hpp"
#include "interleave/model/approximation.hpp"

namespace riffle::machine {

using model::Instruction;
using model::Opcode;
using model::Reason;
using model::Value;

namespace {

constexpr int kStepsBetweenPauses = 100'000;
const model::Narrower kCallDepth{
    "Recursion", Reason::Unsupported,
    "Calls nest deeper than {limit} here. Bound the recursion with .args or riffle::returns.", 256};

const model::Narrower kThrownTypes{"Exceptions", Reason::Unsupported,
                                   "This throws in a model of more than {limit} objects. Check fewer handlers at once.",
                                   Value::kMaxThrownTypes};
const model::Assumed kRecursionInScan{"Scans", "This recursion goes at most {limit} calls deep.", 3};

}  // namespace

void Interpreter::resume(const Operation& asked, const Answer& answer) {
  if (const auto* choice = asked.as_if<op::Choose>()) {
    narrow(choice->symbol, static_cast<model::DomainId>(answer.number));
  } else if (const auto* share = asked.as_if<op::Share>()) {
    symbol(share->symbol).unshareable = answer.number < 0;
    if (answer.number >= 0) symbol(share->symbol).anchor = static_cast<model::TermId>(answer.number);
    if (machine_.exact()) symbol(share->symbol).doubtful = share->doubtful;
  } else if (const auto* published = asked.as_if<op::Publish>()) {
    adopt(*published, answer);
  } else if (asked.is<op::Note>()) {
    local_.gap_noted = true;
  } else if (!asked.is<op::Pause>()) {
    answer_ = &answer;
    answered_ = asked.request.index();
  }
}

bool Interpreter::run() {
  for (int steps = 0; steps < kStepsBetweenPauses; ++steps) {
    if (local_.frames.empty() || !execute()) return true;
    answer_ = nullptr;
    local_.gap_noted = false;
    local_.checks_done = 0;
  }
  return local_.frames.empty();
}

Operation Interpreter::repeat() {
  if (local_.frames.empty()) return {op::End{local_.result}};
  describing_ = true;
  // Canonicalizing may have replaced the symbol that the instruction stopped for by its only value.
  if (!run()) return pause();
  return asked_ ? *std::move(asked_) : repeat();
}

Operation Interpreter::pause() {
  stop_at(op::Pause{});
  return *std::move(asked_);
}

Value Interpreter::raw(std::size_t operand) {
  const model::Operand index = now().operands[operand];
  return index >= 0 ? frame().registers[index] : model_.functions[frame().function].constants[~index];
}

bool Interpreter::next() {
  ++frame().pc;
  return true;
}

bool Interpreter::yield(const std::optional<Value>& value) {
  if (!value) return false;
  if (now().results != 0) frame().registers[now().result] = *value;
  return next();
}

bool Interpreter::jump(std::uint32_t target) {
  frame().pc = target;
  return true;
}

Operation Interpreter::here() {
  Operation wanted{.site = now().site, .at = local_.born_at};
  for (const Frame& outer : local_.frames) {
    const model::SiteId site = at(outer).site;
    if (model_.sites[site].user) wanted.at = site;
    wanted.in_loop = wanted.in_loop || model_.sites[site].in_loop;
    wanted.may_idle = wanted.may_idle || model_.functions[outer.function].may_idle;
  }
  return wanted;
}

bool Interpreter::stop_at(Request request) {
  asked_ = here();
  asked_->request = std::move(request);
  return false;
}

const Answer* Interpreter::ask(Request request) {
  if (answer_ && answered_ == request.index()) return answer_;
  stop_at(std::move(request));
  return nullptr;
}

bool Interpreter::gap(model::Gap met, bool stops) {
  if (local_.gap_noted && !stops) return true;
  met.at = model_.sites[here().at].at;
  met.criteria = stops ? model::kEverything : model_.sites[now().site].criteria;
  met.stops = stops;
  return stop_at(op::Note{std::move(met)});
}

bool Interpreter::abandon(std::optional<model::Gap> assumption, bool has_pass) {
  return stop_at(op::Abandon{std::move(assumption), has_pass});
}

bool Interpreter::fail(std::string message) { return stop_at(op::Fail{.message = std::move(message)}); }

bool Interpreter::execute() {
  const Instruction& instruction = now();
  if (model_.checks_memory() && model_.sites[instruction.site].checks.any() && !check_uses()) return false;
  switch (instruction.opcode) {
    case Opcode::Move: return yield(raw(0));
    case Opcode::Compute: return execute_compute();
    case Opcode::Compare: return execute_compare();
    case Opcode::CompareReals: return execute_compare_reals();
    case Opcode::Convert: {
      const auto& cast = instruction.as<payload::Convert>();
      return yield(convert(cast.conversion, get(0), cast.from_width, instruction.width));
    }
    case Opcode::Select: {
      const std::optional<bool> first = truth(get(0));
      return first && yield(raw(*first ? 1 : 2));
    }
    case Opcode::Index: return execute_index();
    case Opcode::Unknown: return execute_unknown();
    case Opcode::Input: {
      const Value word = local_.inputs.at(local_.inputs.size() - 1);
      local_.inputs.pop_back();
      return yield(word.known() ? word : imported(word));
    }
    case Opcode::Jump: return jump(instruction.targets[0]);
    case Opcode::Switch: return branch();
    case Opcode::Call: return call();
    case Opcode::Return: return leave();
    case Opcode::Throw: {
      Value exception = get(0);
      if (instruction.operands.size() > 1 && exception.pointer()) {
        if (get(1).id >= kThrownTypes.limit) return gap(kThrownTypes.gap(), true);
        exception = exception.thrown_as(get(1).id);
      }
      return raise(exception);
    }
    case Opcode::MayThrow: return may_throw();
    case Opcode::Land: return land();
    case Opcode::Round: return round();
    case Opcode::ExitTest: return count_exit_test();
    case Opcode::Allocate:
      local_.objects.push_back({instruction.as<payload::Allocate>().origin, {}});
      return yield(Value::own_object(local_.objects.size() - 1));
    case Opcode::Load: return execute_load();
    case Opcode::Store: {
      if (!local_.pretended.empty() && keep_up_pretence()) return true;
      const std::int64_t size = (instruction.width + 7) / 8;
      const bool plain = instruction.as<payload::Write>().order == model::Order::Plain;
      const Value value = plain && size == 8 && is_loan(raw(1)) ? raw(1) : get(1);
      return (plain || drops_loan(1)) && write(get(0), size, to_bytes(value, size)) && next();
    }
    case Opcode::Copy:
    case Opcode::Fill:
    case Opcode::Forget: return execute_block();
    case Opcode::Update: return keep_up_pretence() || (drops_loan(1) && execute_update());
    case Opcode::CompareExchange: return keep_up_pretence() || (drops_loan(2) && execute_compare_exchange());
    case Opcode::Fence: return ask(op::Fence{.order = instruction.as<payload::Fence>().order}) && next();
    case Opcode::Exit: return ask(op::Exit{}) != nullptr;
    case Opcode::Abandon: {
      const auto& [assumption, has_pass] = instruction.as<payload::Abandon>();
      return abandon(assumption ? std::optional(model_.gaps[*assumption]) : std::nullopt, has_pass);
    }
    case Opcode::Pass: machine_.ran_unseen_.insert(instruction.site); return next();
    case Opcode::Fail: {
      const auto& [message, memory_error] = instruction.as<payload::Fail>();
      return stop_at(op::Fail{.message = model_.messages[message], .memory_error = memory_error});
    }
    case Opcode::Gap: {
      if (local_.gap_noted || (!instruction.operands.empty() && get(0).is(Value::Kind::Code))) return next();
      model::Gap met = model_.gaps[instruction.as<payload::Gap>().gap];
      met.at = model_.sites[here().at].at;
      return stop_at(op::Note{std::move(met)});
    }
    default: return execute_primitive();
  }
}

bool Interpreter::branch() {
  const Instruction& instruction = now();
  const Value value = get(0);
  if (!value.is(Value::Kind::Symbol)) {
    for (std::size_t index = 1; index < instruction.operands.size(); ++index) {
      if (raw(index).same(value)) return jump(instruction.targets[index]);
    }
    return jump(instruction.targets[0]);
  }
  std::map<std::uint32_t, std::vector<std::int64_t>> cases;
  for (std::size_t index = 1; index < instruction.operands.size(); ++index) {
    cases[instruction.targets[index]].push_back(raw(index).bits);
  }
  std::vector<Domain> options;
  std::uint32_t target = instruction.targets[0];
  Domain rest = domain(value);
  for (auto& [goal, values] : cases) {
    Domain taken = rest.intersect(Domain::of_values(std::move(values)));
    if (taken.empty()) continue;
    rest = rest.without(taken);
    options.push_back(std::move(taken));
    target = goal;
  }
  if (!rest.empty()) options.push_back(std::move(rest));
  return options.size() == 1 ? jump(target) : choose(value, options);
}

bool Interpreter::call() {
  const Value callee = get(0);
  if (!callee.is(Value::Kind::Code)) {
    if (callee == Value::chosen_null()) return outside(callee).has_value();
    if (callee.known() && callee.bits == 0) return fail("an empty callback is called");
    return call_outside();
  }
  if (std::ssize(local_.frames) >= kCallDepth.limit) return gap(kCallDepth.gap(), true);
  if (model_.spec.scan_rules && model_.sites[now().site].user && local_.handler >= 0 &&
      std::ranges::count(local_.frames, callee.id, &Frame::function) >= kRecursionInScan.limit)
    return abandon(kRecursionInScan.gap_at(model_.sites[now().site].at, model::kEverything));
  const model::Function& function = model_.functions[callee.id];
  Frame inner{callee.id, 0, std::vector<Value>(function.registers)};
  const std::size_t passed = std::min<std::size_t>(now().operands.size() - 1, function.parameters);
  for (std::size_t index = 0; index < passed; ++index) inner.registers[model::kFirstParameter + index] = raw(index + 1);
  machine_.live_registers(frame().function).clear_after(frame().pc, frame().registers);
  local_.frames.push_back(std::move(inner));
  return true;
}

// A call through a pointer that outside code made, such as a virtual call on a library's object.
bool Interpreter::call_outside() {
  for (std::size_t index = 1; index < now().operands.size(); ++index) {
    if (const Value handed = get(index); handed.is(Value::Kind::Private)) havoc_from(handed);
  }
  for (int index = 0; index < now().results; ++index) {
    frame().registers[now().result + index] = fresh(Domain::of_width(now().width));
  }
  return jump(now().targets[0]);
}

bool Interpreter::leave() {
  if (local_.frames.size() == 1) {
    const Value result = now().operands.empty() ? Value{} : get(0);
    if (local_.handler == Local::kCallable) return express(result) && finish(exported(result));
    return finish(result.known() ? result : Value::unknown());
  }
  Frame& caller = local_.frames[local_.frames.size() - 2];
  const Instruction& site = at(caller);
  const std::size_t count = std::min<std::size_t>(site.results, now().operands.size());
  for (std::size_t index = 0; index < count; ++index) caller.registers[site.result + index] = raw(index);
  local_.frames.pop_back();
  return jump(site.targets[0]);
}

// A worker keeps the thread_local variables that it has changed for its next request, whichever handler serves that.
bool Interpreter::finish(const Value& result) {
  const spec::Handler* handler = local_.handler >= 0 ? &model_.spec.handlers[local_.handler] : nullptr;
  const bool repeats = handler && (handler->repeats || (model_.spec.pool_repeats && model_.spec.pooled(*handler)));
  std::erase_if(local_.thread_locals, [&](const auto& copy) {
    return !repeats || (copy.second.is(Value::Kind::Private) &&
                        local_.objects[copy.second.id].bytes == model_.objects[copy.first].initial);
  });
  std::ranges::sort(local_.thread_locals);
  local_ = local_.thread_locals.empty() ? Local{.handler = local_.handler, .result = result}
                                        : Local{.objects = std::move(local_.objects),
                                                .symbols = std::move(local_.symbols),
                                                .thread_locals = std::move(local_.thread_locals)};
  return true;
}

bool Interpreter::raise(Value exception) {
  while (!local_.frames.empty() && now().targets.size() < 2) local_.frames.pop_back();
  if (local_.frames.empty()) return finish(Value::unknown());
  // Where nothing depends on whether it was thrown, both ways lead to the same place.
  if (now().targets[0] != now().targets[1]) {
    frame().registers[model::kInFlight] = exception.pointer() || exception.is(Value::Kind::Symbol)
                                              ? exception
                                              : fresh(Domain::of_width(64).without(Domain::only(0)));
  }
  return jump(now().targets[1]);
}

bool Interpreter::may_throw() {
  auto guard = model::Guard::None;
  for (const Frame& outer : local_.frames) {
    const model::Guard inner = at(outer).as<payload::Unwind>().guard;
    if (inner != model::Guard::None) guard = inner;
  }
  const bool possible = guard == model::Guard::Try || get(0).bits != 0;
  const std::optional<bool> throws = possible ? truth(get(1)) : false;
  return throws && (*throws ? raise({}) : jump(now().targets[0]));
}

bool Interpreter::derives(model::ObjectId type, model::ObjectId base) const {
  return type == base || std::ranges::count(model_.objects[type].bases, base) != 0;
}

// The clause that is sure to catch an exception from outside code, if the earlier ones do not. That exception is
// assumed to be a std::exception, or else of the type of the last later clause that is for something else.
std::optional<std::size_t> Interpreter::fallback_clause() {
  const auto catches_all = [&](const Frame& outer) { return at(outer).as<payload::Unwind>().catches_all; };
  if (std::ranges::any_of(local_.frames, catches_all)) return std::nullopt;
  std::optional<std::size_t> last;
  for (std::size_t clause = 0; clause < now().operands.size() && !raw(clause).known(); ++clause) {
    const model::ObjectId type = raw(clause).id;
    if (type == model_.base_exception ? !last : last && !derives(type, *model_.base_exception)) last = clause;
  }
  return last;
}

bool Interpreter::land() {
  const Value exception = frame().registers[model::kInFlight];
  const std::optional<std::size_t> sure = exception.pointer() ? std::nullopt : fallback_clause();
  Value selector = Value::of(0);
  for (std::size_t clause = 0; clause < now().operands.size() && selector.known(); ++clause) {
    const Value type = raw(clause);
    if (type.known()) break;
    const std::optional<bool> caught =
        exception.thrown_type() ? derives(*exception.thrown_type(), type.id)
        : clause == sure        ? true
                                : truth(derive({.source = Symbol::Source::Choice, .left = exception, .right = type},
                                               Domain::between(0, 1)));
    if (!caught) return false;
    if (*caught) selector = type;
  }
  frame().registers[model::kInFlight] = {};
  frame().registers[now().result + 1] = selector;
  return yield(exception);
}

}  // namespace riffle::machine
