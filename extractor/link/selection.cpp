#include "extractor/link/selection.hpp"

#include <llvm/ADT/DenseSet.h>

#include <deque>

#include "extractor/bind/overrides.hpp"
#include "extractor/bind/types.hpp"
#include "extractor/library/candidates.hpp"
#include "extractor/link/horizon.hpp"
#include "extractor/writers/conversions.hpp"

namespace riffle::extractor {
namespace {

using Symbol = Index::Symbol;

constexpr std::size_t kNoUnit = -1;

/// What making up a value of a type can need, beyond what the type itself names.
struct Related {
  std::vector<llvm::StringRef> symbols;
  std::vector<llvm::StringRef> derived_classes;
};

/// The type whose values can lead to this function, if there is one.
const TypeKey* reached_through(const Function& function, const Catalog& catalog) {
  if (function.user && function.address_taken && !function.type.empty()) return &function.type;
  if (is_candidate(function)) return &function.result;
  const bool takes_object = function.user ? function.name.ends_with("operator()") : function.name == "__riffle::drive";
  return takes_object && !function.parameters.empty() ? &catalog.type(function.parameters[0].type).element : nullptr;
}

bool derives_from_users(const Catalog& catalog, const TypeKey& key) {
  const Type& type = catalog.type(key);
  return type.user || std::ranges::any_of(type.fields, [&](const Field& field) {
           return field.base && derives_from_users(catalog, field.type);
         });
}

llvm::StringMap<Related> relate(const Catalog& catalog, bool scans) {
  llvm::StringMap<Related> related;
  for (const auto& [symbol, function] : catalog.functions) {
    if (const TypeKey* type = reached_through(function, catalog)) related[*type].symbols.emplace_back(symbol);
  }
  if (scans) return related;
  for (const auto& [key, type] : catalog.types) {
    for (const Field& field : type.fields) {
      // A library's template may stand between two classes of the user's.
      if (field.base && derives_from_users(catalog, field.type)) related[field.type].derived_classes.emplace_back(key);
    }
  }
  for (const auto& entry : catalog.globals) {
    if (!entry.second.user) continue;
    contains(catalog, entry.second.type, [&](const TypeKey& key, const Type& part) {
      if (part.user) related[key].symbols.emplace_back(entry.first);
      return false;
    });
  }
  return related;
}

class Selector {
 public:
  Selector(const Units& units, const Index& index, const CompiledSpec& spec)
      : units_(units), index_(index), catalog_(index.catalog()), spec_(spec), related_(relate(catalog_, scans())) {
    reverse_uses_of_initializers();
  }

  Selection run(const Bindings& bindings) && {
    if (scans()) horizon_.emplace(index_, bindings);
    add_roots(bindings);
    // The handlers' own code comes first, so that it is their units that supply the inline functions.
    for (;;) {
      if (!open_symbols_.empty()) {
        const auto [symbol, user] = open_symbols_.pop_back_val();
        horizon_&& user != kNoUnit && horizon_->is_far(*symbol) ? far_.push_back(symbol) : take(*symbol, user);
      } else if (!open_types_.empty()) {
        take(open_types_.pop_back_val().str());
      } else if (!open_initializers_.empty()) {
        need(open_initializers_.pop_back_val(), kNoUnit);
      } else if (!far_.empty()) {
        take_if_admitted(*far_.front());
        far_.pop_front();
      } else {
        break;
      }
    }
    std::ranges::copy_if(index_.initializers(), std::back_inserter(selection_.initializers),
                         [&](const Initializer& one) { return needed_.contains(index_.find(one.function)); });
    return std::move(selection_);
  }

 private:
  /// A scan makes up no object of a derived class, and takes none from a global.
  bool scans() const { return spec_.declarations.scan_rules; }

  void add_roots(const Bindings& bindings) {
    need(spec_.symbol);
    for (const std::string& callable : spec_.callables) need(callable);
    for (const BoundConstructor& constructor : bindings.constructors) need(constructor.symbol);
    for (const Symbol* symbol : index_.runtime()) need(symbol, kNoUnit);
    for (const std::vector<std::string>& symbols : bindings.handlers) {
      for (const std::string& symbol : symbols) need(symbol);
    }
    for (const BoundCell& cell : bindings.cells) {
      need_type(cell.type);
      for (const Home& home : cell.homes) {
        need(home.global);
        need_type(home.owner);
      }
      for (const std::string& counted : cell.functions) need_initializers_that_reach(index_.find(counted));
    }
    for (const auto& [symbol, uses] : bindings.stores) need_initializers_that_reach(index_.find(symbol));
    for (const auto& [type, count] : bindings.populations) need_type(type);
    for (const auto& [symbol, function] : catalog_.functions) {
      if (!function.user) continue;
      // Objects also come from functions with no body, and a replaced `new` or `delete` serves all its forms.
      if (!scans() && function.linkage == Linkage::Undefined &&
          catalog_.type(function.result).kind == Type::Kind::Pointer)
        need_type(function.result);
      if (function.name.starts_with("operator new") || function.name.starts_with("operator delete")) need(symbol);
    }
  }

  void need(llvm::StringRef name, std::size_t user = kNoUnit) { need(index_.find(name), user); }

  void need(const Symbol* symbol, std::size_t user) {
    if (symbol && needed_.insert(symbol).second) open_symbols_.emplace_back(symbol, user);
  }

  void need_type(llvm::StringRef key) {
    if (!key.empty() && selection_.types.insert(key).second) open_types_.push_back(key);
  }

  /// Any unit's copy of an inline function would do, but one that has the library's code saves compiling another. Then
  /// comes that of the unit which uses it, since it was compiled with the same flags.
  const Index::Definition& choose(const Symbol& symbol, std::size_t user) const {
    if (symbol.linkage != Linkage::Inline) return symbol.definitions.front();
    return *std::ranges::max_element(symbol.definitions, {}, [&](const Index::Definition& one) {
      return std::pair(units_[one.unit].header.has_library_code, one.unit == user);
    });
  }

  void take_if_admitted(const Symbol& function) {
    if (horizon_->admits(function, needed_)) return take(function, kNoUnit);
    selection_.beyond_horizon.emplace(function.name);
    need_signature(*catalog_.function(function.name.str()));
  }

  void need_signature(const Function& function) {
    for (const Parameter& parameter : function.parameters) need_type(parameter.type);
    need_type(function.result);
    need_type(function.type);
  }

  void take(const Symbol& symbol, std::size_t user) {
    const Index::Definition& definition = choose(symbol, user);
    const std::size_t unit = definition.unit;
    if (symbol.linkage != Linkage::Local) selection_.symbols[unit].push_back(symbol.name);
    for (const Symbol* used : definition.uses) need(used, unit);

    const std::string name = symbol.name.str();
    if (const Function* function = catalog_.function(name)) {
      need_signature(*function);
      need(function->stand_in, unit);
      for (const LockEffect& effect : function->locking) need(effect.global, unit);
      need_converted_functions(*function);
      if (function->alternative) {
        need(function->alternative->model, unit);
        need(function->alternative->guard, unit);
      }
    }
    const auto global = catalog_.globals.find(name);
    if (global != catalog_.globals.end()) {
      need_type(global->second.type);
      need(global->second.accessor, unit);
    }
    // What the system declares, such as std::cout, has no state that riffle tracks.
    const bool tracked =
        symbol.linkage != Linkage::Undefined || (global != catalog_.globals.end() && global->second.user);
    if (symbol.is_state && tracked) need_initializers_that_reach(&symbol);
  }

  /// See writers/conversions.hpp.
  void need_converted_functions(const Function& user) {
    const auto usage = has_converted_ || scans() ? catalog_.usage.end() : catalog_.usage.find(user.key);
    if (usage == catalog_.usage.end() || !usage->second.mentions.contains(kMayCallConverted)) return;
    has_converted_ = true;
    for (const auto& [symbol, function] : catalog_.functions) {
      if (function.user && has_conversion(catalog_, converted_from_key(catalog_.type(function.type).name)))
        need_type(function.type);
    }
    for (const auto& [key, type] : catalog_.types) {
      if (class_is_converted(catalog_, key)) need_type(key);
    }
  }

  void take(const TypeKey& key) {
    const Type& type = catalog_.type(key);
    need_type(type.element);
    for (const Field& field : type.fields) need_type(field.type);
    for (const std::string& constructor : type.constructors) need(constructor);
    need(type.havoc);
    if (!scans()) {
      need(type.vtable);
      for (const std::string& method : overrides_of_library_class(catalog_, key)) need(method);
    }
    const auto related = related_.find(key);
    if (related == related_.end()) return;
    for (const llvm::StringRef symbol : related->second.symbols) need(symbol);
    for (const llvm::StringRef derived : related->second.derived_classes) need_type(derived);
  }

  void reverse_uses_of_initializers() {
    std::vector<const Symbol*> open;
    for (const Initializer& initializer : index_.initializers()) {
      open.push_back(index_.find(initializer.function));
      initializers_.insert(open.back());
      users_.try_emplace(open.back());
    }
    while (!open.empty()) {
      const Symbol* user = open.back();
      open.pop_back();
      for (const Symbol* used : user->definitions.front().uses) {
        const auto [entry, is_new] = users_.try_emplace(used);
        entry->second.push_back(user);
        if (is_new) open.push_back(used);
      }
    }
  }

  // Each edge is walked back only once, since whatever lies behind it is needed from then on.
  void need_initializers_that_reach(const Symbol* state) {
    for (std::vector<const Symbol*> open{state}; !open.empty();) {
      const auto found = users_.find(open.back());
      open.pop_back();
      if (found == users_.end()) continue;
      if (initializers_.contains(found->first)) open_initializers_.push_back(found->first);
      llvm::append_range(open, std::exchange(found->second, {}));
    }
  }

  const Units& units_;
  const Index& index_;
  const Catalog& catalog_;
  const CompiledSpec& spec_;
  llvm::StringMap<Related> related_;
  llvm::DenseSet<const Symbol*> initializers_;
  llvm::DenseMap<const Symbol*, std::vector<const Symbol*>> users_;  // among what initializers can reach
  llvm::DenseSet<const Symbol*> needed_;
  llvm::SmallVector<std::pair<const Symbol*, std::size_t>> open_symbols_;  // each with the unit that uses it
  llvm::SmallVector<llvm::StringRef> open_types_;
  llvm::SmallVector<const Symbol*> open_initializers_;
  std::optional<Horizon> horizon_;
  std::deque<const Symbol*> far_;
  bool has_converted_ = false;
  Selection selection_;
};

}  // namespace

Selection select(const Units& units, const Index& index, const CompiledSpec& spec, const Bindings& bindings) {
  return Selector(units, index, spec).run(bindings);
}

}  // namespace riffle::extractor
