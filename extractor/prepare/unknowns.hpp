// Code that makes "any value of this type": for parameters, for the results of functions with no body,
// and for objects that exist before the handlers.
#pragma once

#include <span>

#include "extractor/bind/population.hpp"
#include "extractor/prepare/hidden_state.hpp"

namespace riffle::extractor {

class Objects;

/// What kind of unknown value is wanted.
struct FillOptions {
  enum class Extent : std::uint8_t {
    All,
    Contents,  // what unseen code may change in a shared object: not what it points to, or its callbacks
    Blank,     // before a constructor runs: containers are empty
  };

  Extent extent = Extent::All;
  bool setup = false;        // it is made by set-up, and not by a handler
  bool constructed = false;  // a constructor runs next
  bool element = false;      // of a container: only essential classes lead to shared objects
  /// Pointers to shared objects are marked with their path: 0 by where they are made, else by this key; -1 not at all.
  std::int64_t path = 0;
  int depth = 0;             // of fresh objects behind pointers
  bool alive = false;        // the object exists, so it keeps its dynamic type
  bool derived = false;      // see kDerivedMetadata
  bool older = false;        // a constructor's argument, which existed before its object
  bool given = false;        // to a handler, by its caller
  std::string_view why_any;  // see model::Unknown

  model::Provenance provenance() const {
    return setup || given ? model::Provenance::Input : model::Provenance::Outside;
  }
};

class Unknowns {
 public:
  Unknowns(Program& program, Synthesizer& synthesizer, Population& population, Objects& objects);

  HiddenState& hidden_state() { return hidden_state_; }

  /// Havocs the object at the address: stores any value of the type. `name` is for traces.
  void fill(Builder& builder, llvm::Value* address, const TypeKey& key, const std::string& name, FillOptions options);
  llvm::Value* pointer_to(Builder& builder, const TypeKey& pointee, bool nullable, const std::string& name,
                          FillOptions options);
  /// Throws InputError if the type cannot hold such constants.
  void fill_with_one_of(Builder& builder, llvm::Value* address, const TypeKey& key, const std::string& name,
                        std::span<const spec::Constant> values, const Location& at);

  /// `given` may fill in a parameter's memory, and returns whether it did.
  using Given = std::function<bool(std::size_t parameter, llvm::Value* address)>;
  llvm::CallInst* call(Builder& builder, llvm::Function& callee, FillOptions options, const Given& given);
  /// As a `Given`, with the constants of the item's `.args`.
  bool give_constants(Builder& builder, const spec::Handler& item, const Function& callee, std::size_t parameter,
                      llvm::Value* address);

 private:
  void fill_record(Builder& builder, llvm::Value* address, const Type& type, const std::string& name,
                   FillOptions options);
  void forget_foreign(Builder& builder, llvm::Value* address, const Type& type, const std::string& name,
                      FillOptions options);
  void fill_object(Builder& builder, llvm::Value* address, const TypeKey& key, const std::string& name,
                   FillOptions options);
  void fill_array(Builder& builder, llvm::Value* address, const Type& type, const std::string& name,
                  FillOptions options);
  void fill_library(Builder& builder, llvm::Value* address, const Type& type, const std::string& name,
                    FillOptions options);
  void fill_shared_pointer(Builder& builder, llvm::Value* address, const Type& type, const std::string& name,
                           FillOptions options);
  bool gives_up_ownership(const FillOptions& options) const { return options.given && program_.spec.scan_rules; }
  void let_go(Builder& builder, llvm::Value* address, const TypeKey& key, bool to_constructor);
  void fill_map(Builder& builder, llvm::Value* address, const Type& type, const std::string& name, FillOptions of_map);
  llvm::Value* fresh_object(Builder& builder, const TypeKey& pointee, const std::string& name, FillOptions options);
  llvm::Value* function_pointer(Builder& builder, const TypeKey& type, const std::string& name);
  llvm::Value* foreign(Builder& builder, bool nullable, const std::string& name);

  Program& program_;
  const Catalog& catalog_;
  Synthesizer& synthesizer_;
  Population& population_;
  Objects& objects_;
  HiddenState hidden_state_;
  std::map<TypeKey, std::vector<llvm::Function*>> address_taken_;
};

}  // namespace riffle::extractor
