#include "extractor/prepare/contexts.hpp"

#include <llvm/IR/InstIterator.h>

#include <algorithm>

#include "interleave/model/approximation.hpp"

namespace riffle::extractor {

namespace {

const model::Narrower kSharedThread{
    "Tasks", model::Reason::Unsupported,
    "A task uses the thread_local {name}, and riffle does not know which tasks share a thread. Keep the value in the "
    "task, or start a std::thread."};

enum Runners : std::uint8_t { kHandlers = 1, kOthers = 2, kStatic = 4 };

std::vector<llvm::CallBase*> calls_of(const Program& program, llvm::StringRef primitive) {
  std::vector<llvm::CallBase*> calls;
  if (llvm::Function* function = program.module.getFunction(primitive)) {
    for (llvm::User* user : function->users()) calls.push_back(llvm::cast<llvm::CallBase>(user));
  }
  return calls;
}

}  // namespace

void find_runners_of_contexts(const Program& program, const PointsTo& points_to, const Slice::Functions& running) {
  const bool closed = program.spec.closed_world ||
                      std::ranges::any_of(program.bindings.handlers,
                                          [](const auto& symbols) { return std::ranges::count(symbols, "main") != 0; });
  std::vector<Place> run;
  for (const llvm::CallBase* call : calls_of(program, "__riffle_runs_context")) {
    if (running.contains(call->getFunction()))
      std::ranges::copy(points_to.places(*call->getArgOperand(1)), std::back_inserter(run));
  }
  for (llvm::CallBase* call : calls_of(program, "__riffle_who_runs")) {
    int runners = 0;
    for (const Place& place : points_to.places(*call->getArgOperand(1))) {
      const auto same = [&](const Place& other) {
        return other.object == place.object && overlap(other.offsets, 1, place.offsets, 1);
      };
      runners |= closed || std::ranges::any_of(run, same) ? kHandlers : kOthers;
      if (llvm::isa_and_nonnull<llvm::GlobalVariable>(points_to.origin(place.object))) runners |= kStatic;
    }
    call->setArgOperand(0, llvm::ConstantInt::get(call->getType(), runners));
  }
}

std::vector<model::Gap> gaps_of_shared_threads(const Program& program, const PointsTo& points_to, const Flow& flow,
                                               const Slice::Functions& running, const Slice& slice) {
  std::vector<const llvm::Function*> tasks;
  for (const llvm::CallBase* call : calls_of(program, "__riffle_post")) {
    if (running.contains(call->getFunction())) std::ranges::copy(points_to.callees(*call), std::back_inserter(tasks));
  }
  std::map<const Global*, model::Criteria> used;
  for (const llvm::Function* function : flow.closure(tasks)) {
    for (const llvm::Instruction& instruction : llvm::instructions(*function)) {
      const auto* call = llvm::dyn_cast<llvm::CallBase>(&instruction);
      if (!call || call->getIntrinsicID() != llvm::Intrinsic::threadlocal_address) continue;
      const auto global = program.catalog.globals.find(call->getArgOperand(0)->getName().str());
      if (global != program.catalog.globals.end() && global->second.user) used[&global->second] |= slice.of(*call);
    }
  }
  std::vector<model::Gap> gaps;
  for (const auto& [symbol, global] : program.catalog.globals) {
    if (used.contains(&global) && (used[&global] & ~model::kKept) != 0)
      gaps.push_back(kSharedThread.gap_at(global.at, used[&global], global.name));
  }
  return gaps;
}

void hand_context(Builder& builder, llvm::Value* address, const Type& type) {
  if (type.family != Family::Executor || !type.name.ends_with("asio::io_context")) return;
  builder.when(builder.is_object(builder.load_pointer(address)), [&] {
    builder.when(
        builder.CreateIsNotNull(emit(builder, "in_setup", builder.getInt32Ty(), {})),
        [&] { builder.CreateStore(builder.null(), address); },
        [&] { builder.unsupported(builder.null(), "handing an io_context to a function with no body"); });
  });
}

}  // namespace riffle::extractor
