// What all the units define and use, as a linker's symbol table has it, and their catalogs merged into one.
#pragma once

#include <llvm/ADT/SmallVector.h>
#include <llvm/ADT/StringMap.h>

#include "extractor/units/units.hpp"

namespace riffle::extractor {

class Index {
 public:
  struct Symbol;

  struct Definition {
    std::size_t unit = 0;
    std::vector<const Symbol*> uses;
  };

  struct Symbol {
    llvm::StringRef name;
    Linkage linkage = Linkage::Undefined;  // the strongest that any unit gives it
    bool is_state = false;
    /// Those with that linkage, in the units' order. If it is undefined, its first declaration.
    llvm::SmallVector<Definition, 1> definitions;
  };

  /// Throws InputError if two sources that the user named define one symbol.
  explicit Index(const Units& units);
  Index(const Index&) = delete;
  Index& operator=(const Index&) = delete;

  const Catalog& catalog() const { return catalog_; }
  Catalog& catalog() { return catalog_; }
  /// Null if no unit has it.
  const Symbol* find(llvm::StringRef name) const;
  /// Of all units, in the order in which they run. A variable that many units initialize has only one.
  const std::vector<Initializer>& initializers() const { return initializers_; }
  /// What the runtime's unit defines.
  const std::vector<const Symbol*>& runtime() const { return runtime_; }
  /// The classes that a unit lays out otherwise than the catalog says.
  const std::vector<TypeKey>& rival_types(std::size_t unit) const { return rival_types_[unit]; }

 private:
  void add_symbols(const Units& units, std::size_t unit, const std::vector<UnitSymbol>& symbols);

  Catalog catalog_;
  llvm::StringMap<Symbol> symbols_;
  std::vector<Initializer> initializers_;
  std::vector<const Symbol*> runtime_;
  std::vector<std::vector<TypeKey>> rival_types_;
};

}  // namespace riffle::extractor
