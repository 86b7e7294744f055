#include "extractor/frontend/forcing.hpp"

#include <llvm/ADT/StringSet.h>

#include <algorithm>

#include "extractor/policy/library_policy.hpp"
#include "spec/names.hpp"

namespace riffle::extractor {

using namespace clang;

namespace {

/// Finds the spec's names among declarations, testing the last identifier first since that is cheap.
class Names {
 public:
  explicit Names(const std::set<std::string>& written) { add(written); }

  void add(const std::set<std::string>& written) {
    for (const std::string& one : written) {
      const auto [scope, identifier] = scope_and_identifier(declared_name(one));
      written_.emplace_back(spec::split_parameters(one).parameters.empty() ? declared_name(one) : one);
      identifiers_.insert(identifier);
      scoped_.insert(scope + "::" + identifier);
    }
  }

  bool empty() const { return written_.empty(); }

  bool match(const NamedDecl* decl, const Origins& origins) const {
    if (decl->getIdentifier() ? !identifiers_.contains(decl->getName())
                              : !isa<FunctionDecl>(decl) || !identifiers_.contains(decl->getNameAsString()))
      return false;
    const auto* function = dyn_cast<FunctionDecl>(decl);
    const Function outline = function ? origins.outline(function) : Function{.name = origins.name(decl)};
    return std::ranges::any_of(written_, [&](const std::string& written) { return named(written, outline); });
  }

  /// Matches only where the spec also wrote the class or namespace. A bare name such as "close" or "count" is taken to
  /// mean the user's own, since many libraries have one too.
  bool match_with_scope(const NamedDecl* decl, const Origins& origins) const {
    const auto* owner = dyn_cast<NamedDecl>(decl->getDeclContext());
    return owner && match(decl, origins) && scoped_.contains(owner->getNameAsString() + "::" + decl->getNameAsString());
  }

 private:
  std::vector<std::string> written_;
  llvm::StringSet<> identifiers_;
  llvm::StringSet<> scoped_;
};

/// Visits the namespaces and classes outside the standard library, and their members.
void walk_outside_standard(const Origins& origins, llvm::function_ref<void(const NamedDecl*)> visit) {
  walk_declarations(origins.context().getTranslationUnitDecl(), [&](Decl* decl) {
    const auto* with_name = dyn_cast<NamedDecl>(decl);
    if (!with_name) return isa<LinkageSpecDecl>(decl);
    if (isa<NamespaceDecl>(decl) && (with_name->getName() == "std" || with_name->getName().starts_with("__")))
      return false;
    visit(with_name);
    return !isa<FunctionDecl>(decl);
  });
}

/// The name of its pattern, which has no template arguments.
std::string plain_name(const NamedDecl* decl, const Origins& origins) {
  return spec::without_template_arguments(origins.name(decl));
}

/// Adds each name by which a spec can mean the function: its own, and those of what it overrides.
void add_plain_names(const FunctionDecl* function, const Origins& origins, std::set<std::string>& names) {
  names.insert(plain_name(function, origins));
  const auto* method = dyn_cast<CXXMethodDecl>(function);
  if (!method || method->size_overridden_methods() == 0) return;
  for (const std::string& overridden : origins.outline(function).overridden)
    names.insert(spec::without_template_arguments(overridden));
}

bool is_uninstantiated(const FunctionDecl* function) {
  return function->isImplicitlyInstantiable() && !function->isUsed() && !function->isImplicit();
}

// A declaration alone does not make the compiler instantiate its parameters' classes, and code cannot be generated
// without them.
bool complete_signature(const FunctionDecl* function, Sema& sema) {
  for (const ParmVarDecl* parameter : function->parameters())
    static_cast<void>(sema.isCompleteType(function->getLocation(), parameter->getType()));
  static_cast<void>(sema.isCompleteType(function->getLocation(), function->getReturnType()));
  return has_complete_signature(function);
}

void force_constructors(CXXRecordDecl* record, Sema& sema, Forced& forced) {
  if (record->isLambda() || record->isUnion() || record->isInvalidDecl() ||
      (record->isAbstract() && record->getNumVBases() != 0))
    return;
  if (CXXDestructorDecl* destructor = record->getDestructor();
      destructor && destructor->isDefaulted() && destructor->isUsed())
    forced.add(destructor, sema);
  for (NamedDecl* found : sema.LookupConstructors(record)) {
    std::vector<CXXConstructorDecl*> each;
    if (auto* constructor = dyn_cast<CXXConstructorDecl>(found)) each.push_back(constructor);
    if (const auto* pattern = dyn_cast<FunctionTemplateDecl>(found)) {
      for (FunctionDecl* instance : pattern->specializations()) {
        if (instance->isUsed()) each.push_back(cast<CXXConstructorDecl>(instance));
      }
    }
    for (CXXConstructorDecl* constructor : each) {
      if (!constructor->isCopyOrMoveConstructor() && forced.add(constructor, sema))
        forced.constructors.push_back(constructor);
    }
  }
}

}  // namespace

bool Forced::add(FunctionDecl* function, Sema& sema) {
  if (function->isDeleted() || function->isConsteval() || function->isTrivial() || !complete_signature(function, sema))
    return false;
  sema.MarkFunctionReferenced(function->getLocation(), function);
  decls.push_back(global_decl(function));
  return true;
}

void adopt_demanded(const Demands& demands, Origins& origins, Latent& latent) {
  walk_outside_standard(origins, [&](const NamedDecl* decl) {
    if (!isa<NamespaceDecl, RecordDecl>(decl) || !decl->getIdentifier() || origins.is_user(decl)) return;
    latent.scopes.emplace(decl->getName());
    const auto* record = dyn_cast<CXXRecordDecl>(decl);
    if (record && record->hasDefinition() && record->isPolymorphic()) latent.dynamic_classes.emplace(decl->getName());
  });
  const Demands relevant = demands.within(latent);
  const Names followed(relevant.followed);
  const Names called(relevant.called);
  if (followed.empty() && called.empty()) return;
  walk_outside_standard(origins, [&](const NamedDecl* decl) {
    if (!isa<FunctionDecl, FieldDecl, VarDecl>(decl) || origins.is_user(decl)) return;
    const auto* method = dyn_cast<CXXMethodDecl>(decl);
    if (followed.match_with_scope(decl, origins) ||
        (method && method->isVirtual() && called.match_with_scope(decl, origins)))
      origins.adopt(decl);
  });
}

void instantiate_demanded(const Demands& demands, const UserCode& code, const Origins& origins, Sema& sema,
                          Latent& latent) {
  std::vector<FunctionDecl*> functions;
  std::vector<VarDecl*> variables;
  llvm::DenseSet<const Decl*> patterns;
  for (FunctionDecl* function : code.functions) {
    if (!is_uninstantiated(function)) continue;
    functions.push_back(function);
    if (patterns.insert(function->getTemplateInstantiationPattern(false)).second)
      add_plain_names(function, origins, latent.templates);
  }
  // A destructor that the compiler writes has no code until something uses it.
  for (RecordDecl* record : code.records) {
    auto* type = dyn_cast<CXXRecordDecl>(record);
    if (!type || !type->getIdentifier() || type->isInvalidDecl() || type->hasTrivialDestructor()) continue;
    CXXDestructorDecl* destructor = sema.LookupDestructor(type);
    if (!destructor || !destructor->isDefaulted() || destructor->isDeleted() || destructor->isUsed()) continue;
    functions.push_back(destructor);
    add_plain_names(destructor, origins, latent.templates);
  }
  for (VarDecl* variable : code.variables) {
    if (!variable->getTemplateInstantiationPattern() || variable->isUsed() || variable->isStaticLocal() ||
        variable->getType().isConstQualified())
      continue;
    variables.push_back(variable);
    latent.templates.insert(plain_name(variable, origins));
  }

  const Demands relevant = demands.within(latent);
  Names names(relevant.followed);
  names.add(relevant.called);
  for (VarDecl* variable : variables) {
    if (names.match(variable, origins)) sema.MarkVariableReferenced(variable->getLocation(), variable);
  }
  for (FunctionDecl* function : functions) {
    if (!names.match(function, origins)) continue;
    sema.MarkFunctionReferenced(function->getLocation(), function);
    if (!function->isDefaulted()) sema.InstantiateFunctionDefinition(function->getLocation(), function);
  }
}

Forced force_user_code(const UserCode& code, const Origins& origins, Sema& sema) {
  Forced forced;
  for (FunctionDecl* function : code.functions) {
    const auto* method = dyn_cast<CXXMethodDecl>(function);
    if (method && method->isVirtual()) complete_signature(function, sema);
    const bool written = function->doesThisDeclarationHaveABody() && !function->isDefaulted() &&
                         !(method && method->getParent()->isLambda());
    if (!written || is_uninstantiated(function) || !forced.add(function, sema)) continue;
    std::vector<LambdaSite> lambdas = lambdas_in(function, origins);
    for (LambdaSite& lambda : lambdas)
      std::erase_if(lambda.calls, [&](FunctionDecl* call) { return !forced.add(call, sema); });
    if (!lambdas.empty()) forced.lambdas[function] = std::move(lambdas);
  }
  for (VarDecl* variable : code.variables) {
    const bool can_change = !origins.context().getBaseElementType(variable->getType()).isConstQualified();
    const bool exists = variable->getTemplateInstantiationPattern()
                            ? variable->isUsed()
                            : variable->isThisDeclarationADefinition() != VarDecl::DeclarationOnly;
    if (variable->isStaticLocal() || !can_change || !exists) continue;
    sema.MarkVariableReferenced(variable->getLocation(), variable);
    forced.decls.emplace_back(variable);
  }
  for (RecordDecl* record : code.records) {
    if (auto* with_members = dyn_cast<CXXRecordDecl>(record)) force_constructors(with_members, sema, forced);
  }
  return forced;
}

void add_stand_ins(const Demands& demands, llvm::ArrayRef<FunctionDecl*> functions, const Origins& origins,
                   Instantiator& instantiator, Forced& forced, Latent& latent) {
  llvm::SetVector<FunctionDecl*> candidates;
  llvm::DenseSet<const Decl*> patterns;
  for (FunctionDecl* function : functions) {
    if (is_standard(function) || function->isImplicit() || function->isDependentContext() ||
        !candidates.insert(function->getCanonicalDecl()))
      continue;
    const FunctionDecl* pattern = function->getTemplateInstantiationPattern(false);
    if (!pattern || patterns.insert(pattern).second) add_plain_names(function, origins, latent.functions);
  }
  const Demands relevant = demands.within(latent);
  const Names stores(relevant.stores);
  const Names spawns(relevant.spawns);
  for (FunctionDecl* function : candidates) {
    const char* role = stores.match(function, origins) ? "store" : spawns.match(function, origins) ? "spawns" : nullptr;
    if (role && forced.add(function, instantiator.sema())) instantiator.add_stand_in(function, role);
  }
}

}  // namespace riffle::extractor
