// What the stages of extraction share: the IR, the spec bound to it, and the tables that its primitives index.
#pragma once

#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/Module.h>

#include <algorithm>
#include <filesystem>
#include <set>
#include <stdexcept>
#include <string>
#include <vector>

#include "extractor/bind/bindings.hpp"
#include "extractor/prepare/library_code.hpp"
#include "extractor/prepare/representations.hpp"
#include "interleave/model/model.hpp"

namespace riffle::extractor {

/// The symbol of the coroutine of which this function is a part; otherwise its own.
inline llvm::StringRef whole_coroutine(llvm::StringRef symbol) {
  if (!symbol.consume_back(".resume")) symbol.consume_back(".destroy");
  return symbol;
}

inline std::string path_of(const llvm::DILocation& place) {
  return (std::filesystem::path(place.getDirectory().str()) / place.getFilename().str()).lexically_normal();
}

struct OutsideCall {
  std::string name;
  bool user = false;  // so it may write the user's globals
};

struct Program {
  llvm::Module& module;
  const Catalog& catalog;
  const spec::Declarations& spec;
  Bindings bindings;
  LibraryCode library_code;
  Representations representations;
  std::vector<model::Unknown> unknowns;
  std::vector<OutsideCall> outside;
  std::set<std::string> assumptions;
  std::vector<model::Gap> gaps;     // those that stand whatever the search meets
  llvm::Function* setup = nullptr;  // once Objects has made it
  model::Scope scope = model::Scope::Declared;

  bool checks_memory() const { return scope == model::Scope::Memory; }
  bool checks_outcomes() const { return scope == model::Scope::Outcomes; }
  /// Whether the user wrote the instruction itself, and not only a call that it was inlined into.
  bool is_users(const llvm::Instruction& instruction) const {
    const llvm::DILocation* place = instruction.getDebugLoc().get();
    return place && !catalog.system_files.contains(path_of(*place));
  }
  bool temporal() const {
    return scope == model::Scope::Declared && std::ranges::any_of(spec.properties, &spec::Property::temporal);
  }
  const Function* described(const llvm::Function& function) const {
    return catalog.function(whole_coroutine(function.getName()).str());
  }
  /// Whether any unit uses the function, in code that is linked or not.
  bool mentions(llvm::StringRef symbol) const { return module.getFunction(symbol) || catalog.function(symbol.str()); }
  /// The function or variable of a symbol from the catalog; null for an empty one. link/selection.hpp must have
  /// foreseen the need for it.
  template <class Global = llvm::Function>
  Global* linked(const std::string& symbol) const {
    llvm::GlobalValue* global = module.getNamedValue(symbol);
    if (!global && (catalog.functions.contains(symbol) || catalog.globals.contains(symbol)))
      throw std::logic_error(symbol + " is needed and was not linked");
    return llvm::dyn_cast_or_null<Global>(global);
  }
};

}  // namespace riffle::extractor
