// Containers, shared_ptr and std::function can be represented in two ways: by the library's own code, which is exact,
// or by riffle's model, which is smaller and can also stand for unknown contents, unknown keys and declared cells.
//
// Classes that share iterators or convert to one another form a *group*, which has one representation in the whole
// program. Extraction starts with the models, and is repeated with the library's code for the groups that want it.
#pragma once

#include <llvm/IR/Module.h>

#include <set>
#include <string>

#include "extractor/catalog.hpp"

namespace riffle::extractor {

struct Program;
class Builder;

using Groups = std::set<std::string>;

/// On a `view` primitive: the group whose map lies at its operand, or to which its operand is a key or a length.
inline constexpr const char* kMapMetadata = "riffle.map";
inline constexpr const char* kKeyMetadata = "riffle.key";

class Representations {
 public:
  /// Sends the calls of each modelled group to its models.
  Representations(llvm::Module& module, const Catalog& catalog, const Groups& followed, bool has_library_code);

  bool modelled(const std::string& group) const { return group.empty() || modelled_.contains(group) || !own_code_; }

  /// Notes that an object of this type gets contents that only a model can stand for.
  void require_model(const Type& type);

  /// To be called before and after Stubs::define.
  void before_definition(Program& program, llvm::Function& function);
  void after_definition(Program& program, llvm::Function& function);

  // What the code that has been prepared says of each group.
  Groups called;
  Groups required;      // it needs the model
  Groups missing;       // a function is called that has no model
  Groups inexact;       // one is called whose model is wider or assumes something
  Groups unhashable;    // its keys are addresses, which the library's code cannot hash
  bool broken = false;  // a model could not be compiled for its types

 private:
  void mark_arguments(Builder& builder, llvm::Function& function, const Function& described);

  const Catalog& catalog_;
  bool own_code_;
  Groups modelled_;
  std::string stubbing_;
};

}  // namespace riffle::extractor
