// Every virtual function of the user's gets an entry that names it, also where it is pure or where the unit
// that would define the vtable is not among the sources. A call to one then is a call to a function with no body,
// except while the constructor or the destructor of its abstract class runs.
#pragma once

#include <clang/CodeGen/ModuleBuilder.h>

#include "extractor/frontend/user_code.hpp"

namespace riffle::extractor {

class Vtables {
 public:
  /// Before code generation ends, so that the functions are emitted.
  Vtables(const UserCode& code, clang::ASTContext& context, clang::CodeGenerator& generator);
  /// After it. The table of a class that is local to the unit gets the unit's suffix.
  void complete(const std::string& suffix);

 private:
  struct Table {
    std::string symbol;
    bool local = false;
    std::vector<std::string> entries;  // empty where there is no function
    std::vector<bool> pure;
  };

  clang::CodeGenerator& generator_;
  std::vector<Table> tables_;
};

}  // namespace riffle::extractor
