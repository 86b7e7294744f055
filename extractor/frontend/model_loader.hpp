// The library models are C++ headers inside the binary. To parse them all would cost a third of a small check, so each
// is parsed only when the unit turns out to use its family, after the unit's own code.
#pragma once

#include <clang/Parse/Parser.h>
#include <llvm/ADT/StringSet.h>

namespace riffle::extractor {

class ModelLoader {
 public:
  /// From here on, the user's macros are hidden from each model, also from one that <coroutine> includes.
  ModelLoader(clang::Parser& parser, clang::ASTConsumer& consumer);

  /// Makes sure that `__riffle::family::name` is declared, if a model has it. The parser must be at the end of the
  /// unit.
  void load(llvm::StringRef family, llvm::StringRef name);

 private:
  void parse(llvm::StringRef header);

  clang::Parser& parser_;
  clang::ASTConsumer& consumer_;
  llvm::StringSet<> loaded_;
};

}  // namespace riffle::extractor
