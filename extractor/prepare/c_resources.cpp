#include "extractor/prepare/c_resources.hpp"

#include <algorithm>

#include "extractor/variable_names.hpp"

namespace riffle::extractor {
namespace {

/// What the C library keeps for all threads, with no lock.
struct StaticState {
  const char* name;
  std::vector<llvm::StringRef> writers;
  std::vector<llvm::StringRef> readers;
  std::vector<llvm::StringRef> lenders;  // they return a pointer into it
};

const std::vector<StaticState>& static_states() {
  const auto buffer = [](const char* name, const std::vector<llvm::StringRef>& functions) {
    return StaticState{name, functions, {}, functions};
  };
  static const std::vector<StaticState> kStates{
      {"the result of localtime and gmtime", {"localtime", "gmtime", "ctime"}, {}, {"localtime", "gmtime"}},
      buffer("the result of asctime and ctime", {"asctime", "ctime"}),
      buffer("the result of getpwnam", {"getpwnam"}),
      buffer("the result of getpwuid", {"getpwuid"}),
      buffer("the result of getgrnam", {"getgrnam"}),
      buffer("the result of getgrgid", {"getgrgid"}),
      buffer("the result of gethostbyname", {"gethostbyname"}),
      buffer("the result of gethostbyaddr", {"gethostbyaddr"}),
      buffer("the result of getservbyname", {"getservbyname"}),
      buffer("the result of getservbyport", {"getservbyport"}),
      {"the position of strtok", {"strtok"}, {}, {}},
      {"the state of drand48", {"drand48", "lrand48", "mrand48", "srand48", "seed48", "lcong48"}, {}, {}},
      {"the environment", {"setenv", "putenv", "unsetenv", "clearenv"}, {"getenv", "secure_getenv"}, {}}};
  return kStates;
}

}  // namespace

void use_static_state(Synthesizer& synthesizer, Builder& builder, const Function& function) {
  for (const StaticState& state : static_states()) {
    const bool writes = llvm::is_contained(state.writers, function.name);
    if (!writes && !llvm::is_contained(state.readers, function.name)) continue;
    llvm::GlobalVariable* global = synthesizer.variable(state.name, builder.getInt64Ty());
    global->setMetadata(kVariableMetadata, variable_metadata(global->getContext(), state.name));
    llvm::Instruction* end = builder.GetInsertBlock()->getTerminator();
    if (end) builder.SetInsertPoint(end);
    builder.touch(global, 1, writes ? model::kWrites : 0);
    if (!end || !llvm::is_contained(state.lenders, function.name)) continue;
    end->setOperand(0, emit(builder, "lend", builder.getPtrTy(),
                            {end->getOperand(0), global, builder.getInt32(static_cast<int>(model::Lending::Apart))}));
  }
}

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
