// The functions and globals that the extractor generates. A function is declared when something refers to it, and gets
// its body only when the points-to analysis reaches it.
#pragma once

#include <llvm/IR/IRBuilder.h>

#include <functional>
#include <map>

#include "extractor/library/primitives.hpp"
#include "extractor/program.hpp"
#include "interleave/model/approximation.hpp"

namespace riffle::extractor {

/// An IRBuilder with the few idioms that generated code needs.
class Builder : public llvm::IRBuilder<> {
 public:
  Builder(Program& program, llvm::BasicBlock* block) : IRBuilder(block), program_(program) {}
  Builder(Program& program, llvm::Instruction* before) : IRBuilder(before), program_(program) {}

  llvm::Value* argument(unsigned index) const { return GetInsertBlock()->getParent()->getArg(index); }
  /// So many bytes further on.
  llvm::Value* at(llvm::Value* base, std::int64_t offset);
  llvm::Value* load_pointer(llvm::Value* address) { return CreateLoad(getPtrTy(), address); }
  llvm::Value* null() { return llvm::ConstantPointerNull::get(getPtrTy()); }
  /// A new local variable.
  llvm::Value* scratch(std::int64_t size);
  llvm::Value* allocate() { return emit(*this, "allocate", getPtrTy(), {}); }
  /// Whether it points to memory that the model holds: it is not null, and not from outside.
  llvm::Value* is_object(llvm::Value* pointer) {
    return CreateIsNotNull(emit(*this, "is_object", getInt32Ty(), {pointer}));
  }
  llvm::Value* unknown(llvm::Type* type, model::Unknown description);
  /// Any value of an IR type about which nothing else is known.
  llvm::Value* unknown(llvm::Type* type, const std::string& name);
  /// Havocs the bytes: they become unknown.
  void forget(llvm::Value* address, std::int64_t size);
  /// A store that stands for code which riffle does not see. It is never reported as a write of the program.
  void unseen_store(llvm::Value* value, llvm::Value* address);
  void unsupported(llvm::Value* address, llvm::StringRef what) {
    emit(*this, "unsupported", nullptr, {address, CreateGlobalString(what)});
  }
  void change_life(model::LifeEvent event, llvm::Value* address, std::int64_t size) {
    emit(*this, "life", nullptr, {address, getInt64(size), getInt32(static_cast<int>(event)), getInt64(0)});
  }
  /// A size below 0 is not known.
  void touch(llvm::Value* address, std::int64_t size, int flags) {
    emit(*this, "touch", nullptr, {address, getInt64(size), getInt32(flags)});
  }
  /// Gives what follows the line on which the function starts, if it has one.
  void at_start_of(const llvm::Function& function) {
    llvm::DISubprogram* source = function.getSubprogram();
    SetCurrentDebugLocation(source ? llvm::DILocation::get(getContext(), source->getLine(), 1, source) : nullptr);
  }
  void approximate(const model::Wider& wider, const auto&... words) {
    emit(*this, "wider", nullptr, {CreateGlobalString(wider.sentence(words...))});
  }
  void approximate(const model::Assumed& assumed, const auto&... words) {
    emit(*this, "assume", nullptr, {CreateGlobalString(assumed.sentence(words...))});
  }

  // These continue at the end of the current block.
  void when(llvm::Value* condition, const std::function<void()>& then, const std::function<void()>& otherwise = {});
  void for_each_element(llvm::Value* array, std::int64_t count, std::int64_t size,
                        const std::function<void(llvm::Value*)>& body);
  /// A free choice among ways to go on; each is named for traces.
  void pick(const std::string& subject, const std::vector<std::string>& options,
            const std::function<void(std::size_t)>& way);
  llvm::Value* pick_pointer(const std::string& subject, const std::vector<std::string>& options,
                            const std::function<llvm::Value*(std::size_t)>& way);

  /// While it is set, each unknown that is made is a guess, for that reason.
  const model::Wider* doubt = nullptr;

 private:
  Program& program_;
};

class Synthesizer {
 public:
  using Body = std::function<void(Builder&)>;

  explicit Synthesizer(Program& program) : program_(program) {}

  /// The same name gives the same function. A body that does not return ends in `ret void`.
  llvm::Function* function(const std::string& name, llvm::Type* result, llvm::ArrayRef<llvm::Type*> parameters,
                           Body body);
  /// Writes the body, if the function is one of these.
  bool complete(llvm::Function& function);
  void write(llvm::Function& function, const Body& body);

  llvm::Type* pointer() const { return llvm::PointerType::getUnqual(program_.module.getContext()); }
  llvm::Type* nothing() const { return llvm::Type::getVoidTy(program_.module.getContext()); }
  /// A zeroed global, by name.
  llvm::GlobalVariable* variable(const std::string& name, llvm::Type* type);
  /// Null unless `variable` has made it.
  llvm::GlobalVariable* find_variable(const std::string& name) const {
    return program_.module.getNamedGlobal("riffle." + name);
  }
  /// Where a `calls` or a `store` cell lies: a word for each key.
  llvm::GlobalVariable* counter(std::size_t cell);
  /// The object that stands for the strand with this label.
  llvm::GlobalVariable* strand(const std::string& label);
  /// A function of library/models/posix.hpp.
  llvm::Function* runtime(const std::string& name) const {
    return program_.module.getFunction("__riffle_model_" + name);
  }

 private:
  Program& program_;
  std::map<llvm::Function*, Body> bodies_;
};

}  // namespace riffle::extractor
