#include "extractor/prepare/lock_effects.hpp"

#include <algorithm>

namespace riffle::extractor {

using llvm::Value;
using Root = LockEffect::Root;

namespace {

/// The lock's address; null if it is not known.
Value* address_of(Program& program, Builder& builder, llvm::Function& stub, const Function& described,
                  const LockEffect& effect) {
  Value* address = nullptr;
  if (effect.root == Root::Parameter && described.has_signature)
    address = stub.getArg(described.parameters[effect.parameter].first);
  if (effect.root == Root::Global) address = program.module.getOrInsertGlobal(effect.global, builder.getInt64Ty());
  for (std::size_t step = 0; address && step < effect.path.size(); ++step)
    address = builder.at(step == 0 ? address : builder.load_pointer(address), effect.path[step]);
  return address;
}

}  // namespace

Value* write_lock_effects(Program& program, Synthesizer& synthesizer, Builder& builder, llvm::Function& stub,
                          const Function& described) {
  const auto run = [&](const char* name, llvm::ArrayRef<Value*> arguments) {
    return builder.CreateCall(synthesizer.runtime(name), arguments);
  };
  const bool makes_guard = described.of_guard && described.role == Function::Role::Constructor;
  const Type& guard = program.catalog.type(
      described.of_guard ? program.catalog.type(described.parameters.at(0).type).element : described.result);
  // Where the guard's class has code of its own, that most likely keeps the lock in the first field.
  Value* has_field = builder.getInt32((guard.user || guard.has_code) && guard.size >= 8 && !guard.dynamic ? 1 : 0);
  Value* succeeded = nullptr;
  for (int kept = 0; const LockEffect& effect : described.locking) {
    Value* kind = builder.getInt32(static_cast<int>(effect.kind));
    Value* mode = builder.getInt32(static_cast<int>(effect.mode));
    Value* done = nullptr;
    if (effect.root == Root::Guard || (described.of_guard && effect.root == Root::Parameter && effect.parameter == 0)) {
      done = run("riffle_use_guard", {stub.getArg(described.parameters[0].first), has_field, kind, mode});
    } else if (Value* lock = address_of(program, builder, stub, described, effect)) {
      done = run("riffle_use_lock", {lock, kind, mode});
      if (makes_guard || (described.result_in_memory && effect.kind == LockEffect::Kind::Acquire))
        run("riffle_keep_lock", {stub.getArg(0), has_field, builder.getInt32(kept++), lock});
    } else {
      builder.unsupported(builder.null(), "the lock that this function's attribute names");
    }
    if (done && effect.kind == LockEffect::Kind::Try) succeeded = builder.CreateIsNotNull(done);
  }
  return succeeded;
}

bool leads_to_its_lock(const Function& described, std::size_t parameter) {
  return (parameter == 0 && described.role != Function::Role::Free) ||
         std::ranges::any_of(described.locking, [&](const LockEffect& effect) {
           return effect.root == Root::Parameter && effect.parameter == parameter;
         });
}

}  // namespace riffle::extractor
