#include "extractor/link/index.hpp"

#include <llvm/ADT/StringSet.h>
#include <llvm/Demangle/Demangle.h>

#include <algorithm>

#include "support/error.hpp"

namespace riffle::extractor {

using Role = Command::Role;

Index::Index(const Units& units) {
  std::vector<Initializer> of_spec;
  for (std::size_t unit = 0; unit < units.size(); ++unit) {
    UnitSummary summary = units[unit].summary();
    rival_types_.push_back(catalog_.merge(std::move(summary.catalog)));
    add_symbols(units, unit, summary.symbols);
    std::ranges::move(summary.initializers,
                      std::back_inserter(units.command(unit).role == Role::Spec ? of_spec : initializers_));
  }
  // The spec's globals may build on those of the sources.
  for (Initializer& one : of_spec) {
    if (one.priority == kDefaultPriority && one.shared_variable.empty()) ++one.priority;
  }
  std::ranges::move(of_spec, std::back_inserter(initializers_));
  // Inline variables and templates' statics come first, as code in any unit may rely on them.
  std::ranges::stable_sort(initializers_, {},
                           [](const Initializer& one) { return std::pair(one.priority, one.shared_variable.empty()); });
  llvm::StringSet<> initialized;
  std::erase_if(initializers_, [&](const Initializer& one) {
    return !one.shared_variable.empty() && !initialized.insert(one.shared_variable).second;
  });
}

const Index::Symbol* Index::find(llvm::StringRef name) const {
  const auto found = symbols_.find(name);
  return found == symbols_.end() ? nullptr : &found->second;
}

void Index::add_symbols(const Units& units, std::size_t unit, const std::vector<UnitSymbol>& symbols) {
  std::vector<Symbol*> shared;
  shared.reserve(symbols.size());
  for (const UnitSymbol& symbol : symbols) {
    auto& entry = *symbols_.try_emplace(symbol.name).first;
    shared.emplace_back(&entry.second)->name = entry.getKey();
  }
  const Command& command = units.command(unit);
  for (const auto& [own, symbol] : llvm::zip(symbols, shared)) {
    if (own.linkage < symbol->linkage || (own.linkage == Linkage::Undefined && !symbol->definitions.empty())) continue;
    if (own.linkage > symbol->linkage) symbol->definitions.clear();
    if (own.linkage == Linkage::Strong && command.role == Role::Named && !symbol->definitions.empty()) {
      const Command& earlier = units.command(symbol->definitions.back().unit);
      if (earlier.role == Role::Named)
        throw InputError("{}: '{}' is also defined in {}", command.shown(), llvm::demangle(own.name), earlier.shown());
    }
    symbol->linkage = own.linkage;
    symbol->is_state = own.is_state;
    Definition& definition = symbol->definitions.emplace_back(Definition{unit});
    definition.uses.reserve(own.uses.size());
    for (const std::uint32_t used : own.uses) definition.uses.push_back(shared[used]);
    if (command.role == Role::Runtime && own.linkage == Linkage::Strong) runtime_.push_back(symbol);
  }
}

}  // namespace riffle::extractor
