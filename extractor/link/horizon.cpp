#include "extractor/link/horizon.hpp"

#include <llvm/ADT/SetVector.h>

namespace riffle::extractor {
namespace {

// These count symbols, most of which are the library's.
constexpr std::size_t kSmall = 120;
constexpr std::size_t kMaxFar = 1000;
constexpr int kCallsToLock = 2;

}  // namespace

Horizon::Horizon(const Index& index, const Bindings& bindings) : index_(index) {
  const auto add = [&](const std::string& name) {
    if (const Index::Symbol& symbol = *index.find(name); symbol.linkage != Linkage::Inline)
      units_.insert(symbol.definitions.front().unit);
  };
  for (const std::vector<std::string>& symbols : bindings.handlers) std::ranges::for_each(symbols, add);
  for (const BoundConstructor& constructor : bindings.constructors) add(constructor.symbol);
}

bool Horizon::is_far(const Index::Symbol& symbol) const {
  if (symbol.linkage != Linkage::Strong || units_.contains(symbol.definitions.front().unit)) return false;
  const Function* function = index_.catalog().function(symbol.name.str());
  return function && function->user;
}

bool Horizon::admits(const Index::Symbol& function, const Symbols& taken) {
  if (!near_symbols_) near_symbols_ = taken.size();
  Symbols seen;
  return is_small(function, taken) ||
         (taken.size() < *near_symbols_ + kMaxFar && synchronizes(function, kCallsToLock, seen));
}

bool Horizon::is_small(const Index::Symbol& function, const Symbols& taken) const {
  llvm::SetVector<const Index::Symbol*> reached;
  reached.insert(&function);
  for (std::size_t next = 0; next < reached.size() && reached.size() <= kSmall; ++next) {
    for (const Index::Symbol* used : reached[next]->definitions.front().uses) {
      if (!taken.contains(used) || is_far(*used)) reached.insert(used);
    }
  }
  return reached.size() <= kSmall;
}

bool Horizon::synchronizes(const Index::Symbol& symbol, int far_calls, Symbols& seen) const {
  if (symbol.name.starts_with("pthread_") || symbol.name == "__riffle_lock" || symbol.name == "__riffle_spawn")
    return true;
  // A virtual table leads to all the functions of its class.
  if (symbol.name.starts_with("_ZTV") || (is_far(symbol) && far_calls-- == 0) || !seen.insert(&symbol).second)
    return false;
  return std::ranges::any_of(symbol.definitions.front().uses,
                             [&](const Index::Symbol* used) { return synchronizes(*used, far_calls, seen); });
}

}  // namespace riffle::extractor
