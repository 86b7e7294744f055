#include "extractor/bind/mutexes.hpp"

#include <llvm/Support/Regex.h>

#include "extractor/bind/types.hpp"
#include "interleave/model/approximation.hpp"
#include "spec/names.hpp"

namespace riffle::extractor {
namespace {

const model::Narrower kNoMutex{"The spec", model::Reason::UnknownCell,
                               "The sources never call '{function}' on an object of '{class}'. Correct the name, or "
                               "drop it from riffle::mutex_class."};

LockEffect effect_of(llvm::StringRef operation, bool recursive) {
  using Kind = LockEffect::Kind;
  using Mode = LockEffect::Mode;
  return {.kind = operation.starts_with("try")  ? Kind::Try
                  : operation.starts_with("un") ? Kind::Release
                                                : Kind::Acquire,
          .mode = operation.ends_with("shared") ? Mode::Shared
                  : recursive                   ? Mode::Recursive
                                                : Mode::Exclusive,
          .root = LockEffect::Root::Parameter,
          .path = {0}};
}

/// The first parameter that points to one of the classes, or to a base of one.
std::optional<unsigned> parameter_for(const Catalog& catalog, const Function& function,
                                      const std::set<TypeKey>& classes) {
  for (unsigned index = 0; const Parameter& parameter : function.parameters) {
    const Type& type = catalog.type(parameter.type);
    const auto derives = [&](const TypeKey& key) { return base_offset(catalog, key, type.element).has_value(); };
    if (type.kind == Type::Kind::Pointer && std::ranges::any_of(classes, derives)) return index;
    ++index;
  }
  return std::nullopt;
}

}  // namespace

std::vector<model::Gap> declare_mutexes(const spec::Declarations& spec, Catalog& catalog) {
  std::vector<model::Gap> gaps;
  for (const spec::Directive& mutex : spec.directives) {
    if (mutex.kind != spec::Directive::Kind::Mutex) continue;
    std::set<TypeKey> classes;
    for (auto& [key, type] : catalog.types) {
      if (type.kind != Type::Kind::Record || !spec::names(mutex.name, type.name)) continue;
      classes.insert(key);
      type.lock_wrapper = LockWrapper::Pure;
    }
    for (std::size_t index = 0; index < mutex.values.size(); index += 2) {
      const auto& operation = std::get<std::string>(mutex.values[index]);
      const auto& name = std::get<std::string>(mutex.values[index + 1]);
      bool found = false;
      for (auto& [symbol, function] : catalog.functions) {
        const auto parameter = named(name, function) ? parameter_for(catalog, function, classes) : std::nullopt;
        if (!parameter) continue;
        function.locking = {effect_of(operation, mutex.repeats)};
        function.locking[0].parameter = *parameter;
        function.locks_by_spec = found = true;
      }
      // One description serves many specs, whose sources need not use its other operations.
      if (!found && operation == "unlock")
        gaps.push_back(kNoMutex.gap_at(mutex.at, model::kEverything, name, mutex.name));
    }
  }
  return gaps;
}

std::set<std::string> guess_mutexes(Catalog& catalog) {
  static const llvm::Regex kOperation("::(try_?)?(read|write)?_?(un)?lock(_?shared)?(impl)?$", llvm::Regex::IgnoreCase);
  static const llvm::Regex kLockName("([^Bbc]|^)([lL]ock|[mM]utex)$");
  const auto is_lock = [&](const Type& type) {
    return type.lock_wrapper >= LockWrapper::WithNumber || kLockName.match(type.name);
  };
  std::set<std::string> guessed;
  for (auto& [symbol, function] : catalog.functions) {
    if (!function.user || function.linkage != Linkage::Undefined || function.role == Function::Role::Free ||
        function.parameters.empty() || !is_lock(catalog.type(receiver_of(catalog, symbol))))
      continue;
    llvm::SmallVector<llvm::StringRef> parts;
    if (function.parameters.size() != 1 || !kOperation.match(function.name, &parts)) continue;
    const bool is_shared = parts[2].equals_insensitive("read") || !parts[4].empty();
    const std::string operation = (!parts[1].empty()   ? "try"
                                   : !parts[3].empty() ? "un"
                                                       : "") +
                                  std::string(is_shared ? "shared" : "");
    if (!function.locking.empty() && function.locking[0].mode == LockEffect::Mode::Exclusive) continue;
    function.locking = {effect_of(operation, /*recursive=*/true)};
    guessed.insert(symbol);
  }
  return guessed;
}

}  // namespace riffle::extractor
