#include "extractor/analysis/outside_calls.hpp"

#include <fmt/core.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/InstIterator.h>

#include "extractor/library/embedded.hpp"
#include "extractor/writers/conversions.hpp"

namespace riffle::extractor {

using llvm::CallBase;
using llvm::Value;

namespace {

constexpr const char* kPreparedMetadata = "riffle.prepared";

const model::Assumed kOutsideTarget{
    "Calls",
    "A function that is called here through a pointer from outside returns, touches no tracked state that it is not "
    "handed, and throws only inside a try."};
const model::Wider kConvertedTarget{
    "Calls", "A pointer from outside is taken to lead to {function}, whose address may have been given another type."};

Value* is_unknown(Builder& builder, Value* pointer) {
  return builder.CreateIsNull(emit(builder, "is_known", builder.getInt32Ty(), {pointer}));
}

bool is_in_sources(const CallBase& call) {
  const llvm::DILocation* place = call.getDebugLoc().get();
  return place && !place->getFilename().starts_with(kEmbeddedFolder);
}

// An argument may be a function, or start with a pointer to a table of them, as a class with virtual functions and the
// model of std::function do.
void probe_argument(Builder& builder, Value* callee, Value* argument) {
  emit(builder, "probe", nullptr, {callee, argument, builder.null()});
  Value* table = builder.load_pointer(argument);
  Value* slot = builder.CreateGEP(builder.getPtrTy(), table, builder.unknown(builder.getInt64Ty(), "a function"));
  for (Value* closure : {argument, table})
    emit(builder, "probe", nullptr, {callee, builder.load_pointer(slot), closure});
}

void prepare(Program& program, PointsTo& points_to, Synthesizer& synthesizer, CallBase& call) {
  std::vector<Value*> arguments = handed_outside(call);
  const bool throws = !call.doesNotThrow() && is_in_sources(call);
  const bool hidden_callable = !is_in_sources(call) && has_conversion(program.catalog, kConvertedCallable);
  arguments.insert(arguments.begin(), call.getCalledOperand());
  const std::size_t index = program.outside.size();
  program.outside.emplace_back("The function called through this pointer");
  const auto write = [index, throws, hidden_callable, count = arguments.size()](Builder& builder) {
    // The same call may also lead to a function that is known.
    builder.when(is_unknown(builder, builder.argument(0)), [&] {
      if (hidden_callable) builder.unsupported(builder.null(), "a std::function behind a pointer from outside");
      builder.approximate(kOutsideTarget);
      for (unsigned position = 1; position < count; ++position)
        probe_argument(builder, builder.getInt64(index), builder.argument(position));
      if (!throws) return;
      const model::Unknown outcome{"a call through a pointer from outside",
                                   {.enumerators = {{0, "returns"}, {1, "throws"}}},
                                   model::Domain::between(0, 1)};
      emit(builder, "may_throw", nullptr, {builder.getInt32(0), builder.unknown(builder.getInt1Ty(), outcome)});
    });
  };
  const std::vector parameters(arguments.size(), synthesizer.pointer());
  call_before(call, *synthesizer.function(fmt::format("outside.{}", index), synthesizer.nothing(), parameters, write),
              arguments, points_to);
}

void call_converted_functions(Program& program, PointsTo& points_to, Synthesizer& synthesizer, UnknownTargets& targets,
                              CallBase& call) {
  if (!program.catalog.usage.contains(kConversions) || program.spec.scan_rules) return;
  std::vector<llvm::Function*> fitting;
  std::vector<std::string> names;
  for (llvm::Function& function : program.module) {
    if (function.getFunctionType() != call.getFunctionType()) continue;
    const Function* described = program.catalog.function(function.getName().str());
    if (!described || !address_is_converted(program.catalog, *described) ||
        (described->role != Function::Role::Free) != call.hasFnAttr(kVirtualCall))
      continue;
    fitting.push_back(&function);
    names.push_back(described->name);
  }
  if (fitting.empty()) return;
  names.emplace_back("outside code");
  std::vector<Value*> arguments(call.arg_begin(), call.arg_end());
  arguments.push_back(call.getCalledOperand());
  std::vector<llvm::Type*> parameters;
  for (const Value* argument : arguments) parameters.push_back(argument->getType());
  const auto write = [&targets, fitting, names, count = call.arg_size()](Builder& builder) {
    std::vector<Value*> passed;
    for (unsigned index = 0; index < count; ++index) passed.push_back(builder.argument(index));
    builder.when(is_unknown(builder, builder.argument(count)), [&] {
      if (!targets.follow(builder, fitting.size())) return;
      builder.pick("the function", names, [&](std::size_t index) {
        if (index == fitting.size()) return;
        builder.approximate(kConvertedTarget, names[index]);
        builder.CreateCall(fitting[index], passed);
      });
    });
  };
  const std::string name = fmt::format("converted.{}", program.module.size());
  call_before(call, *synthesizer.function(name, synthesizer.nothing(), parameters, write), arguments, points_to);
}

}  // namespace

std::vector<Value*> handed_outside(const CallBase& call) {
  std::vector<Value*> pointers;
  if (!is_in_sources(call)) return pointers;
  const unsigned skipped = (call.hasStructRetAttr() ? 1 : 0) + (call.hasFnAttr(kVirtualCall) ? 1 : 0);
  for (Value* argument : llvm::drop_begin(call.args(), skipped)) {
    if (argument->getType()->isPointerTy() && !llvm::isa<llvm::ConstantData>(argument)) pointers.push_back(argument);
  }
  return pointers;
}

void call_before(CallBase& call, llvm::Function& function, llvm::ArrayRef<Value*> arguments, PointsTo& points_to) {
  llvm::BasicBlock* before = call.getParent();
  llvm::BasicBlock* rest = before->splitBasicBlock(&call);
  llvm::IRBuilder<> builder(before->getTerminator());
  builder.SetCurrentDebugLocation(call.getDebugLoc());
  auto* invoke = llvm::dyn_cast<llvm::InvokeInst>(&call);
  if (!invoke) return points_to.add_instruction(*builder.CreateCall(&function, arguments));
  for (llvm::PHINode& phi : invoke->getUnwindDest()->phis())
    phi.addIncoming(phi.getIncomingValueForBlock(rest), before);
  points_to.add_instruction(*builder.CreateInvoke(&function, rest, invoke->getUnwindDest(), arguments));
  before->getTerminator()->eraseFromParent();
}

bool prepare_outside_calls(Program& program, PointsTo& points_to, Synthesizer& synthesizer, UnknownTargets& targets) {
  std::vector<CallBase*> calls;
  for (llvm::Function* function : points_to.functions()) {
    for (llvm::Instruction& instruction : llvm::instructions(*function)) {
      auto* call = llvm::dyn_cast<CallBase>(&instruction);
      if (call && points_to.calls_outside(*call) && call->getDebugLoc() && !call->hasMetadata(kPreparedMetadata))
        calls.push_back(call);
    }
  }
  for (CallBase* call : calls) {
    set_text(*call, kPreparedMetadata, "yes");
    call_converted_functions(program, points_to, synthesizer, targets, *call);
    prepare(program, points_to, synthesizer, *call);
  }
  return !calls.empty();
}

}  // namespace riffle::extractor
