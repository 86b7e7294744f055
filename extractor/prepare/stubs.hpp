// Bodies for the functions that have none, or whose own the spec sets aside, and the entries of threads.
#pragma once

#include "extractor/prepare/objects.hpp"

namespace riffle::extractor {

class Stubs {
 public:
  Stubs(Program& program, Workshop& workshop, Objects& objects) : program_(program), catalog_(program.catalog), workshop_(workshop), unknowns_(objects.unknowns()) {}

  /// Leaves the function with the body that the model is to have.
  void define(llvm::Function& function);
  /// Says of a variadic call what its callee's body cannot see.
  void hand_variadic_arguments(llvm::CallBase& call);
  /// Takes the instance's number, and calls the handler.
  llvm::Function* entry(std::size_t handler);
  llvm::Function* callable(const std::string& symbol, const std::string& spec_symbol);
  /// Calls a callback with unknown arguments, the first one aside if it is a closure.
  llvm::Function* prober(llvm::Function& callback);

 private:
  void write_outside(Builder& builder, llvm::Function& function, const Function& described);
  void hand_parameter(Builder& builder, llvm::Function& function, const Function& described, std::size_t index, llvm::Value* call);
  void hand_object(Builder& builder, llvm::Value* address, const TypeKey& key, llvm::Value* call);
  void write_result(Builder& builder, llvm::Function& function, const Function& described, const spec::Directive* replaced);
  void write_fitting(Builder& builder, const Function& described);
  void may_throw(Builder& builder, const std::string& name, bool always);
  bool counted(const llvm::Function& function) const;

  Program& program_;
  const Catalog& catalog_;
  Workshop& workshop_;
  Unknowns& unknowns_;
};

}  // namespace riffle::extractor
