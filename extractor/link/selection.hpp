// The part of a program that one spec can concern. Only that is linked, however large the build is.
//
// It is a reachability closure, as in a linker's garbage collection, from the spec and what it names. Three kinds of
// edge make it hold all that the later stages can come to use:
//
//   symbol -> symbol    its definition refers to it, or the catalog names it as its model or stand-in
//   type   -> symbol    riffle makes up values of the types that functions take and give. That can need the
//                       constructors and vtable of a class or of one derived from it, the globals that hold one, or
//                       the functions that a pointer or a std::function of that type can lead to.
//   state  -> symbol    an initializer that can reach a selected variable may set it before the handlers run
//
// Code that is left out still counts where the question is who writes what, since the catalog covers all units.
#pragma once

#include <llvm/ADT/StringSet.h>

#include "extractor/bind/bindings.hpp"
#include "extractor/link/index.hpp"

namespace riffle::extractor {

struct Selection {
  /// By unit, the symbols to take from it.
  std::map<std::size_t, std::vector<llvm::StringRef>> symbols;
  std::vector<Initializer> initializers;
  llvm::StringSet<> types;  // whose values may be made up
  std::set<std::string> beyond_horizon;
};

Selection select(const Units& units, const Index& index, const CompiledSpec& spec, const Bindings& bindings);

}  // namespace riffle::extractor
