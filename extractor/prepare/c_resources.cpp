#include "extractor/prepare/c_resources.hpp"

namespace riffle::extractor {

bool is_c_stream(const Type& type) { return !type.user && type.name == "_IO_FILE"; }

// A stream has a lock of its own, so its uses race only with its end, as reads do.
void use_c_stream(Builder& builder, llvm::Value* stream, const Function& callee, bool surely) {
  if (surely && (callee.name == "fclose" || callee.name == "pclose"))
    return builder.change_life(model::LifeEvent::Free, stream, 0);
  builder.touch(stream, 1, surely && !callee.user ? 0 : model::kMayNotRace | model::kMayNotUse);
}

bool write_allocation(Builder& builder, const Function& function) {
  if (function.name != "strdup" && function.name != "strndup") return false;
  llvm::Value* letters = builder.allocate();
  builder.forget(letters, 0);
  builder.CreateRet(letters);
  return true;
}

// Only a call through a pointer gets to the stub of `free`.
bool write_release(Builder& builder, const Function& function) {
  if (function.name != "free") return false;
  builder.change_life(model::LifeEvent::Free, builder.argument(0), 0);
  return true;
}

}  // namespace riffle::extractor
