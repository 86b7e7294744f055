// What the stages of extraction share: the IR, the spec bound to it, and the tables that its primitives index.
#pragma once

#include <llvm/IR/Module.h>

#include <algorithm>
#include <set>
#include <string>
#include <vector>

#include "extractor/bind/bindings.hpp"
#include "extractor/prepare/representations.hpp"
#include "interleave/model/model.hpp"

namespace riffle::extractor {

/// Added to a coroutine's symbol for the part of it that runs when it is awaited.
inline constexpr const char* kCoroutineBody = ".body";

struct OutsideCall {
  std::string name;
  bool user = false;  // so it may write the user's globals
};

struct Program {
  llvm::Module& module;
  const Catalog& catalog;
  const spec::Declarations& spec;
  Bindings bindings;
  Representations representations;
  std::vector<model::Unknown> unknowns;
  std::vector<OutsideCall> outside;
  std::set<std::string> assumptions;

  bool temporal() const { return std::ranges::any_of(spec.properties, &spec::Property::temporal); }
  const Function* described(const llvm::Function& function) const {
    llvm::StringRef symbol = function.getName();
    symbol.consume_back(kCoroutineBody);
    return catalog.function(symbol.str());
  }
};

}  // namespace riffle::extractor
