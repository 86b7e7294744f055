// Stubs: generated bodies for the functions that have none, or whose own the spec replaces. Also the entries of
// threads.
//
// A stub havocs what its arguments let it write, may throw, and returns any value of its type. What a havoc cannot
// cover, such as a cell, a lock or a callback, it names with a primitive, and analysis/gaps.cpp makes that a gap.
#pragma once

#include "extractor/prepare/objects.hpp"
#include "extractor/prepare/unknown_locks.hpp"
#include "extractor/prepare/unknown_targets.hpp"

namespace riffle::extractor {

/// What a Hand primitive hands over.
enum class Handed : std::uint8_t { Value, Object, Untyped, Lock, Elements, Synchronizer };

/// Whether it stands for the unknown target of a std::function.
bool is_callback(const Function& function);
/// How traces speak of its result.
std::string shown_name(const Function& function);

class Stubs {
 public:
  Stubs(Program& program, Synthesizer& synthesizer, Objects& objects, UnknownTargets& targets)
      : program_(program),
        catalog_(program.catalog),
        synthesizer_(synthesizer),
        objects_(objects),
        unknowns_(objects.unknowns()),
        targets_(targets),
        unknown_locks_(program, synthesizer) {}

  /// Leaves the function with the body that the model is to have.
  void define(llvm::Function& function);
  /// Hands over the variadic arguments at the call, since the callee's stub cannot name them.
  void hand_variadic_arguments(llvm::CallBase& call);
  /// Takes the instance's number, and calls the handler.
  llvm::Function* entry(std::size_t handler);
  /// For `serializable`: a pointer to the result of each instance. Null if the handler has none.
  llvm::GlobalVariable* results_of(std::size_t handler) const;
  llvm::Function* callable(const std::string& symbol, const std::string& spec_symbol);
  /// Calls a callback with unknown arguments, the first one aside if it is a closure.
  llvm::Function* prober(llvm::Function& callback);

 private:
  /// How a pointer is being handed to a function with no body.
  struct Handing {
    llvm::Value* call = nullptr;  // the index in Program::outside; null for a callee that is never a gap
    std::string name;
    int depth = 0;          // in pointers from the argument
    bool self = false;      // it is `this`
    bool may_lock = false;  // the callee is not the standard library's
    bool counted = false;   // an integer follows the pointer, so it may be to an array
    const Function* callee = nullptr;
    bool calls_back = true;  // the callee may call the code that the argument leads to
  };

  // handing.cpp
  void hand_parameter(Builder& builder, llvm::Function& function, const Function& described, std::size_t index,
                      llvm::Value* call);
  void touch(Builder& builder, llvm::Value* address, const Type& pointer, std::int64_t size, const Handing& handing);
  void touch_variadic_arguments(llvm::CallBase& call, const Function& described);
  void hand_pointer(Builder& builder, llvm::Value* address, const Type& pointer, const Handing& handing);
  void hand_deeper(Builder& builder, llvm::Value* address, const TypeKey& pointer, const Handing& handing);
  void hand_elements(Builder& builder, llvm::Value* address, const Type& type, const Handing& handing);
  void hand_locks(Builder& builder, llvm::Value* address, const TypeKey& key, const Handing& handing);
  void hand_synchronizer(Builder& builder, llvm::Value* call);
  void hand_members(Builder& builder, llvm::Value* address, const TypeKey& key, const Handing& handing);
  void hand_contents(Builder& builder, llvm::Value* address, const TypeKey& key, const Handing& handing);

  void write_outside(Builder& builder, llvm::Function& function, const Function& described);
  void write_effects(Builder& builder, llvm::Function& function, const Function& described, llvm::Value* call,
                     llvm::Value* answers);
  void write_locking(Builder& builder, llvm::Function& function, const Function& described);
  void write_result(Builder& builder, llvm::Function& function, const Function& described,
                    const spec::Directive* replaced, llvm::Value* answers = nullptr);
  void write_fitting(Builder& builder, const Function& described);
  void may_throw(Builder& builder, const std::string& name, bool always);
  void keep_result(Builder& builder, llvm::CallInst& call, const Function& described, std::size_t handler);
  bool counted(const llvm::Function& function) const;

  Program& program_;
  const Catalog& catalog_;
  Synthesizer& synthesizer_;
  Objects& objects_;
  Unknowns& unknowns_;
  UnknownTargets& targets_;
  UnknownLocks unknown_locks_;
};

}  // namespace riffle::extractor
