#include <fmt/core.h>

#include <algorithm>

#include "extractor/lower/emitter.hpp"
#include "extractor/lower/registers.hpp"

namespace riffle::extractor {

using llvm::BasicBlock;
using model::Operand;

namespace {

const model::Narrower kLostCallee{
    "Pointers", model::Reason::Unsupported,
    "riffle lost track of the pointer that this calls through. Name the calling function in riffle::ignore."};
const model::Narrower kUnsupported{
    "Language", model::Reason::Unsupported,
    "riffle cannot follow {a construct}. Replace the function around it with a definition "
    "in the spec file, riffle::returns or riffle::ignore."};

}  // namespace

std::vector<std::pair<llvm::Type*, std::int64_t>> scalars_of(llvm::Type* type, const llvm::DataLayout& layout) {
  if (type->isVoidTy()) return {};
  if (!type->isAggregateType()) return {{type, 0}};
  std::vector<std::pair<llvm::Type*, std::int64_t>> all;
  auto* record = llvm::dyn_cast<llvm::StructType>(type);
  for (unsigned index = 0; index < (record ? record->getNumElements() : type->getArrayNumElements()); ++index) {
    llvm::Type* part = record ? record->getElementType(index) : type->getArrayElementType();
    const std::uint64_t base =
        record ? layout.getStructLayout(record)->getElementOffset(index) : index * layout.getTypeAllocSize(part);
    for (const auto& [scalar, offset] : scalars_of(part, layout))
      all.emplace_back(scalar, static_cast<std::int64_t>(base) + offset);
  }
  return all;
}

model::Function lower_function(const llvm::Function& function, Lowering& lowering) {
  const Function* described = lowering.analysis().program.described(function);
  model::Function lowered;
  if (!function.isDeclaration() && lowering.analysis().flow.of(function.getEntryBlock())) {
    lowered = Emitter(function, lowering).run();
    allocate_registers(lowered);
  } else {
    // Only its address was of interest, so a call to it means that the analysis has missed something.
    model::Gap lost = kLostCallee.gap();
    lost.stops = true;
    lowered.code = {{.opcode = model::Opcode::Gap, .payload = payload::Gap{lowering.gap(std::move(lost))}},
                    {.opcode = model::Opcode::Abandon, .payload = payload::Abandon{}}};
  }
  lowered.name = described ? described->name : function.getName().str();
  lowered.starts_task = function.hasFnAttribute(kStartsTask);
  lowered.may_idle = lowering.analysis().program.bindings.may_idle.contains(whole_coroutine(function.getName()).str());
  return lowered;
}

Emitter::Emitter(const llvm::Function& source, Lowering& lowering)
    : source_(source),
      lowering_(lowering),
      analysis_(lowering.analysis()),
      layout_(source.getDataLayout()),
      loops_(source) {}

Operand Emitter::temporary(int count) { return std::exchange(out_.registers, out_.registers + count); }

Operand Emitter::registers_of(const llvm::Value& value) {
  if (const auto known = registers_.find(&value); known != registers_.end()) return known->second;
  return registers_[&value] = temporary(static_cast<int>(scalars_of(value.getType(), layout_).size()));
}

Operand Emitter::constant(const model::Value& value) {
  const auto [found, added] = constants_.try_emplace(value, ~static_cast<Operand>(out_.constants.size()));
  if (added) out_.constants.push_back(value);
  return found->second;
}

std::vector<Operand> Emitter::parts(const llvm::Value& value) {
  std::vector<Operand> all;
  if (const auto* fixed = llvm::dyn_cast<llvm::Constant>(&value)) {
    if (!value.getType()->isAggregateType()) {
      const std::optional<model::Value> scalar = lowering_.scalar(*fixed);
      if (!scalar) unsupported("a constant of this kind");
      return {constant(scalar.value_or(model::Value{}))};
    }
    for (unsigned index = 0; const llvm::Constant* part = fixed->getAggregateElement(index); ++index)
      std::ranges::copy(parts(*part), std::back_inserter(all));
    return all;
  }
  const bool needed = analysis_.slice.needed(value);
  const auto count = static_cast<int>(scalars_of(value.getType(), layout_).size());
  all.reserve(count);
  for (int index = 0; index < count; ++index) all.push_back(needed ? registers_of(value) + index : number(0));
  return all;
}

Operand Emitter::operand(const llvm::Value& value) { return parts(value).at(0); }

model::Instruction& Emitter::add(Opcode opcode, std::vector<Operand> operands, model::Payload payload) {
  const bool shows = opcode != Opcode::Move && opcode != Opcode::Jump;
  if (shows && !site_) site_ = lowering_.site(*current_, loops_.in_loop(*current_->getParent()), action_);
  return out_.code.emplace_back(model::Instruction{
      .opcode = opcode, .site = shows ? *site_ : 0, .payload = payload, .operands = std::move(operands)});
}

model::Instruction& Emitter::add_result(Opcode opcode, Operand result, std::vector<Operand> operands,
                                        model::Payload payload) {
  model::Instruction& instruction = add(opcode, std::move(operands), payload);
  instruction.result = result;
  instruction.results = 1;
  return instruction;
}

void Emitter::move(Operand first, const std::vector<Operand>& from) {
  for (const Operand one : from) add_result(Opcode::Move, first++, {one});
}

void Emitter::add_gap(model::Gap gap) { add(Opcode::Gap, {}, payload::Gap{lowering_.gap(std::move(gap))}); }

void Emitter::unsupported(const std::string& what, bool stops) {
  model::Gap gap = kUnsupported.gap_at({}, stops ? model::kEverything : analysis_.slice.of(*current_), what);
  gap.stops = stops;
  if (const std::string around = lowering_.replaceable_around(*current_); !around.empty())
    gap.spec_line = fmt::format(fmt::runtime(model::kIgnoreFunction.text), fmt::arg("function", around));
  add_gap(std::move(gap));
}

void Emitter::go(const BasicBlock* to) {
  const Edge edge{to ? current_->getParent() : nullptr, to};
  out_.code.back().targets.push_back(static_cast<std::uint32_t>(edges_.try_emplace(edge).first - edges_.begin()));
}

// A loop that carries no value from round to round comes back to a state, so it needs no bound.
void Emitter::find_exit_tests() {
  const auto is_needed = [&](const llvm::PHINode& phi) { return analysis_.slice.needed(phi); };
  for (const llvm::Loop* loop : loops_.all()) {
    if (std::ranges::none_of(loop->getHeader()->phis(), is_needed)) continue;
    for (const llvm::ICmpInst* test : loops_.exit_tests(*loop)) exit_tests_[test] = temporary();
  }
}

// The library models settle by themselves what their loops do with unknown values.
void Emitter::find_open_loops() {
  for (const llvm::Loop* loop : loops_.all()) {
    if (!analysis_.program.is_users(*loop->getHeader()->getTerminator())) continue;
    std::vector<Loops::Accumulator> accumulators = Loops::accumulators(*loop);
    std::erase_if(accumulators, [&](const Loops::Accumulator& one) { return !analysis_.slice.needed(*one.phi); });
    if (accumulators.empty()) continue;
    const OpenLoop& open = open_loops_[loop] = {temporary(), temporary(), std::move(accumulators)};
    for (const llvm::Instruction* test : loops_.deciders(*loop)) exit_tests_[test] = open.tested;
  }
}

void Emitter::mark_exit_test() {
  const auto counted = exit_tests_.find(current_);
  if (counted == exit_tests_.end()) return;
  const auto side = [&](unsigned index) {
    const llvm::Value* value = index < current_->getNumOperands() ? current_->getOperand(index) : nullptr;
    return llvm::isa_and_present<llvm::Instruction, llvm::Argument>(value) ? operand(*value) : number(0);
  };
  add_result(Opcode::ExitTest, counted->second, {counted->second, side(0), side(1)});
}

std::vector<Operand> Emitter::watch_accumulators(const llvm::Loop& loop, const BasicBlock& from) {
  const auto found = open_loops_.find(&loop);
  if (found == open_loops_.end()) return {};
  const OpenLoop& open = found->second;
  if (!loop.contains(&from)) {
    for (const Operand count : {open.tested, open.rounds}) move(count, {number(0)});
    return {};
  }
  std::vector<Operand> operands{number(0), open.tested, open.rounds};
  for (const auto& [phi, sign] : open.accumulators) {
    const Operand before = temporary();
    move(before, {registers_of(*phi)});
    operands.insert(operands.end(), {registers_of(*phi), before, number(width_of(phi->getType())), number(sign)});
  }
  return operands;
}

void Emitter::mark_round(const llvm::Loop& loop, const BasicBlock& from) {
  for (const auto& [test, count] : exit_tests_) {
    if (!loop.contains(&from) && loop.contains(test)) move(count, {number(0)});
  }
  const llvm::PHINode* counter = analysis_.program.temporal() ? Loops::ending_counter(loop) : nullptr;
  if (!counter || !analysis_.slice.needed(*counter)) return;
  action_ = {};
  add(Opcode::Round, {registers_of(*counter)},
      payload::Round{.loop = lowering_.loop(*loop.getHeader()), .first = !loop.contains(&from)});
}

void Emitter::emit_edge(const Edge& edge) {
  const auto [from, to] = edge;
  if (!to) return static_cast<void>(out_.code.push_back({.opcode = Opcode::Return}));
  if (!from) return emit_block(*to);
  current_ = from->getTerminator();
  site_.reset();
  // Phi nodes become moves on the edge. They go through temporaries, since one phi may be the source of another.
  std::vector<std::pair<const llvm::PHINode*, std::vector<Operand>>> moves;
  for (const llvm::PHINode& phi : to->phis()) {
    if (analysis_.slice.needed(phi) && phi.getBasicBlockIndex(from) >= 0)
      moves.emplace_back(&phi, parts(*phi.getIncomingValueForBlock(from)));
  }
  for (auto& [phi, sources] : moves) {
    for (Operand& source : sources) {
      if (source < 0 || moves.size() == 1) continue;
      const Operand copy = temporary();
      move(copy, {std::exchange(source, copy)});
    }
  }
  const llvm::Loop* loop = loops_.headed_by(*to);
  std::vector<Operand> accumulators = loop ? watch_accumulators(*loop, *from) : std::vector<Operand>();
  for (const auto& [phi, sources] : moves) move(registers_of(*phi), sources);
  if (!accumulators.empty()) {
    action_ = {};
    add(Opcode::Round, std::move(accumulators), payload::Round{});
  }
  mark_preconditions(edge);
  if (loop) mark_round(*loop, *from);
  out_.code.push_back(
      {.opcode = Opcode::Jump,
       .targets = {static_cast<std::uint32_t>(edges_.try_emplace({nullptr, to}).first - edges_.begin())}});
}

void Emitter::add_call_targets(const llvm::CallBase& call) {
  const BasicBlock& block = *call.getParent();
  const BlockFlow& flow = *analysis_.flow.of(block);
  const auto* invoke = llvm::dyn_cast<llvm::InvokeInst>(&call);
  const BasicBlock* pad = invoke && analysis_.flow.of(*invoke->getUnwindDest()) ? invoke->getUnwindDest() : nullptr;
  const BasicBlock* next = block.getTerminator()->getSuccessor(0);
  out_.code.back().payload = payload::Unwind{guard_of(call), invoke && catches_all(*invoke->getLandingPadInst())};
  const bool can_throw = flow.decider == &call && (!invoke || flow.successors.back() == pad);
  if (!can_throw || analysis_.slice.decides(block) || flow.dead_end || out_.code.back().opcode == Opcode::Throw) {
    go(analysis_.flow.of(*next) ? next : nullptr);
    if (pad && can_throw) go(pad);
    return;
  }
  // No card depends on whether the callee throws, so the slice may have dropped its throws. Both the return and the
  // unwinding go to the post-dominator.
  go(flow.post_dominator);
  go(pad && analysis_.flow.of(*pad)->dead_end ? pad : flow.post_dominator);
}

void Emitter::emit_end(const BasicBlock& block, const BlockFlow& flow) {
  const llvm::Instruction& terminator = *block.getTerminator();
  const bool decides = analysis_.slice.decides(block) || analysis_.slice.of(terminator) != 0;
  const auto* branch = llvm::dyn_cast<llvm::BranchInst>(&terminator);
  const auto* choice = llvm::dyn_cast<llvm::SwitchInst>(&terminator);
  if (decides) mark_exit_test();
  if (llvm::isa<llvm::ReturnInst>(terminator)) {
    add(Opcode::Return,
        decides && terminator.getNumOperands() != 0 ? parts(*terminator.getOperand(0)) : std::vector<Operand>());
  } else if (llvm::isa<llvm::ResumeInst>(terminator)) {
    add(Opcode::Throw, {operand(*terminator.getOperand(0))}, payload::Unwind{});
    go(nullptr);
  } else if (decides && branch && branch->isConditional()) {
    add(Opcode::Switch, {operand(*branch->getCondition()), number(0)});
    go(branch->getSuccessor(0));
    go(branch->getSuccessor(1));
  } else if (decides && choice) {
    std::vector<Operand> operands{operand(*choice->getCondition())};
    for (const auto& one : choice->cases()) operands.push_back(operand(*one.getCaseValue()));
    add(Opcode::Switch, std::move(operands));
    for (const BasicBlock* target : llvm::successors(&block)) go(target);
  } else if (decides && llvm::isa<llvm::IndirectBrInst, llvm::CallBrInst>(terminator)) {
    unsupported("a computed goto");
  } else if (flow.successors.size() == 1 && !flow.leaves) {
    add(Opcode::Jump);
    go(flow.successors[0]);
  } else if (flow.dead_end) {
    emit_dead_end(terminator);
  } else {
    add(Opcode::Jump);
    go(flow.post_dominator);
  }
}

void Emitter::emit_block(const BasicBlock& block) {
  const BlockFlow& flow = *analysis_.flow.of(block);
  for (const llvm::Instruction& instruction : block) {
    current_ = &instruction;
    site_.reset();
    action_ = {};
    if (llvm::isa<llvm::LandingPadInst>(instruction) && !analysis_.slice.needed(instruction)) {
      add_result(Opcode::Move, model::kInFlight, {number(0)});
    } else if (analysis_.slice.keeps(instruction) && !llvm::isa<llvm::PHINode>(instruction) &&
               (!instruction.isTerminator() || llvm::isa<llvm::InvokeInst>(instruction))) {
      if (!instruction.isTerminator()) mark_exit_test();
      const std::size_t before = out_.code.size();
      emit(instruction);
      if (out_.code.size() > before && !out_.code.back().targets.empty()) return;
    } else if (analysis_.slice.of_access(instruction) != 0) {
      emit_touch(instruction);
    }
  }
  emit_end(block, flow);
}

model::Function Emitter::run() && {
  for (const llvm::Argument& parameter : source_.args()) registers_of(parameter);
  out_.parameters = out_.registers - model::kFirstParameter;
  find_preconditions();
  analysis_.program.spec.scan_rules ? find_exit_tests() : find_open_loops();
  edges_.try_emplace({nullptr, &source_.getEntryBlock()});
  for (std::size_t index = 0; index < edges_.size(); ++index) {
    edges_.begin()[index].second = static_cast<std::uint32_t>(out_.code.size());
    emit_edge(Edge(edges_.begin()[index].first));
  }
  for (std::size_t index = 0; index < out_.code.size(); ++index) {
    if (std::ranges::binary_search(forks_, index)) continue;
    for (std::uint32_t& target : out_.code[index].targets) target = edges_.begin()[target].second;
  }
  // Jump threading: most jumps only cross code that the slice has dropped.
  for (model::Instruction& instruction : out_.code) {
    for (std::uint32_t& target : instruction.targets) {
      for (std::size_t hops = 0; out_.code[target].opcode == Opcode::Jump && hops < out_.code.size(); ++hops)
        target = out_.code[target].targets[0];
    }
  }
  return std::move(out_);
}

}  // namespace riffle::extractor
