#include "extractor/policy/registry.hpp"

#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringSet.h>
#include <llvm/ADT/StringSwitch.h>

#include <algorithm>

#include "extractor/library/embedded.hpp"

namespace riffle::extractor {

using namespace clang;

namespace {

/// A name as a model writes it, from the outermost scope in.
using Path = llvm::SmallVector<llvm::StringRef, 5>;

struct Entry {
  Path path;
  Registration registration;
};

/// By the last identifier.
using Table = llvm::StringMap<std::vector<Entry>>;

struct Registry {
  Table classes;
  Table bases;
  Table scopes_of_functions;
  Table left_out;
  Table headers;
  Table macros;
};

Family family_called(llvm::StringRef word) {
  return llvm::StringSwitch<Family>(word)
      .Case("Opaque", Family::Opaque)
      .Case("Sync", Family::Sync)
      .Case("Sequence", Family::Sequence)
      .Case("Map", Family::Map)
      .Case("Iterator", Family::Iterator)
      .Case("SharedPointer", Family::SharedPointer)
      .Case("Thread", Family::Thread)
      .Case("Handle", Family::Handle)
      .Default(Family::None);
}

/// The arguments of each use of the macro are a namespace of models and a family, as far as it has them, and names.
void read_uses(llvm::StringRef text, llvm::StringRef macro, bool follow, Table& table) {
  const std::string start = ("\n" + macro + "(").str();
  while (!(text = text.split(start).second).empty()) {
    Registration registration{.treatment = {.follow = follow}};
    for (llvm::StringRef argument : llvm::split(text.split(')').first, ',')) {
      argument = argument.trim();
      if (argument.starts_with("\"")) {
        Path path;
        argument.trim('"').split(path, "::");
        table[path.back()].push_back({path, registration});
      } else if (registration.treatment.models.empty()) {
        registration.treatment.models = argument;
      } else {
        registration.family = family_called(argument);
      }
    }
  }
}

const Registry& registry() {
  static const Registry known = [] {
    Registry read;
    for (const auto& [path, text] : kEmbedded) {
      read_uses(text, "RIFFLE_CLASSES", false, read.classes);
      read_uses(text, "RIFFLE_GENERATED", true, read.bases);
      read_uses(text, "RIFFLE_FUNCTIONS", true, read.scopes_of_functions);
      read_uses(text, "RIFFLE_LEAVE_OUT", false, read.left_out);
      read_uses(text, "RIFFLE_HEADERS", false, read.headers);
      read_uses(text, "RIFFLE_MACROS", false, read.macros);
    }
    return read;
  }();
  return known;
}

const NamedDecl* outer_scope(const Decl* decl) {
  for (const DeclContext* scope = decl->getDeclContext(); scope; scope = scope->getParent()) {
    if (isa<NamedDecl>(scope) && !scope->isInlineNamespace()) return cast<NamedDecl>(scope);
  }
  return nullptr;
}

bool has_path(const NamedDecl* decl, const Path& path) {
  for (const llvm::StringRef part : llvm::reverse(path)) {
    if (!decl || !decl->getIdentifier() || (part != "*" && part != decl->getName())) return false;
    decl = outer_scope(decl);
  }
  return !decl;
}

const Registration* entry_for(const Table& table, const NamedDecl* decl) {
  const auto entries = decl && decl->getIdentifier() ? table.find(decl->getName()) : table.end();
  if (entries == table.end()) return nullptr;
  const auto found = std::ranges::find_if(entries->second, [&](const Entry& one) { return has_path(decl, one.path); });
  return found == entries->second.end() ? nullptr : &found->registration;
}

const Registration* by_base(const Decl* decl) {
  const auto* record = dyn_cast<CXXRecordDecl>(decl);
  if (!record || !record->hasDefinition() || !record->isPolymorphic()) return nullptr;
  for (const CXXBaseSpecifier& base : record->getDefinition()->bases()) {
    if (const Registration* found = entry_for(registry().bases, base.getType()->getAsRecordDecl())) return found;
  }
  return nullptr;
}

}  // namespace

const Registration* registration_of(const RecordDecl* record) {
  const Registration* named = entry_for(registry().classes, record);
  return named ? named : by_base(record);
}

llvm::StringRef models_of_free_function(const FunctionDecl* function) {
  const Registration* found = entry_for(registry().scopes_of_functions, outer_scope(function));
  return found ? found->treatment.models : "";
}

bool is_generated(const Decl* decl) {
  for (; decl && !isa<NamespaceDecl>(decl); decl = outer_scope(decl)) {
    if (by_base(decl)) return true;
  }
  return false;
}

std::vector<llvm::StringRef> starts_of_library_headers() {
  const auto keys = registry().headers.keys();
  return {keys.begin(), keys.end()};
}

bool is_read_by_a_model(llvm::StringRef macro) { return registry().macros.contains(macro); }

bool is_left_out(const NamedDecl* decl) {
  if (is_generated(decl)) return false;
  for (; decl; decl = outer_scope(decl)) {
    if (entry_for(registry().left_out, decl)) return true;
  }
  return false;
}

}  // namespace riffle::extractor
