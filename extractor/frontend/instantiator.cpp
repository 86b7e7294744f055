#include "extractor/frontend/instantiator.hpp"

#include <clang/AST/Attr.h>
#include <clang/AST/GlobalDecl.h>
#include <clang/CodeGen/ModuleBuilder.h>

#include "extractor/frontend/library_policy.hpp"

namespace riffle::extractor {

using namespace clang;

namespace {

std::vector<TemplateArgument> parameters_of(const FunctionDecl* function) {
  std::vector<TemplateArgument> parameters;
  const auto* method = dyn_cast<CXXMethodDecl>(function);
  if (method && method->isImplicitObjectMemberFunction())
    parameters.emplace_back(method->getThisType().getCanonicalType());
  for (const QualType type : function->getType()->castAs<FunctionProtoType>()->param_types())
    parameters.emplace_back(type.getCanonicalType());
  return parameters;
}

bool has_body_to_follow(const FunctionDecl* function) {
  const FunctionDecl* pattern = function->getTemplateInstantiationPattern();
  return (pattern ? pattern : function)->isDefined();
}

}  // namespace

void UsedDecls::DeclarationMarkedUsed(const Decl* decl) {
  const auto* variable = dyn_cast<VarDecl>(decl);
  if (isa<FunctionDecl>(decl) || (variable && variable->isFileVarDecl())) all.push_back(const_cast<Decl*>(decl));
}

NamedDecl* Instantiator::lookup(std::initializer_list<llvm::StringRef> path) const {
  NamedDecl* found = nullptr;
  const DeclContext* scope = sema_.Context.getTranslationUnitDecl();
  for (const llvm::StringRef name : path) {
    const DeclContextLookupResult results =
        scope ? scope->lookup(&sema_.Context.Idents.get(name)) : DeclContextLookupResult();
    if (results.empty()) return nullptr;
    found = results.front();
    for (NamedDecl* result : results) {
      if (!isa<UsingDecl>(result)) found = result->getUnderlyingDecl();
    }
    scope = dyn_cast<NamespaceDecl>(found);
  }
  return found;
}

FunctionDecl* Instantiator::specialize(FunctionTemplateDecl* pattern, llvm::ArrayRef<TemplateArgument> arguments) {
  const SourceLocation location = pattern->getLocation();
  FunctionDecl* function = nullptr;
  {
    const Sema::SFINAETrap trap(sema_, /*AccessCheckingSFINAE=*/true);
    function = sema_.InstantiateFunctionDeclaration(pattern, TemplateArgumentList::CreateCopy(sema_.Context, arguments),
                                                    location);
    if (!function || function->isInvalidDecl() || trap.hasErrorOccurred()) return nullptr;
  }
  sema_.MarkFunctionReferenced(location, function);
  return function;
}

FunctionDecl* Instantiator::bridge(const NamedDecl* model, QualType result, std::vector<TemplateArgument> parameters,
                                   llvm::StringRef pattern) {
  const auto* type = dyn_cast_or_null<TypeDecl>(model);
  if (!type) return nullptr;
  ASTContext& context = sema_.Context;
  return specialize(
      cast<FunctionTemplateDecl>(lookup({"__riffle", pattern})),
      {TemplateArgument(context.getTypeDeclType(type).getCanonicalType()), TemplateArgument(result.getCanonicalType()),
       TemplateArgument::CreatePackCopy(context, parameters)});
}

bool Instantiator::substitute(FunctionDecl* function, llvm::StringRef family, bool& native) {
  const llvm::StringRef name = model_name(function);
  if (name.starts_with("_") || function->isTrivial() || function->isVariadic() ||
      function->getReturnType()->isUndeducedType())
    return false;
  const NamedDecl* model = lookup({"__riffle", family, name});
  if (const auto* alias = dyn_cast_or_null<TypedefNameDecl>(model)) {
    native = alias->getUnderlyingType()->getAsRecordDecl()->getName() == "native";
    if (native) return false;
  }
  const auto* method = dyn_cast<CXXMethodDecl>(function);
  const bool has_this = method && method->isImplicitObjectMemberFunction();
  const NamedDecl* other = has_this ? lookup({"__riffle", family, "other"}) : nullptr;
  if ((!model && !other) || (method && !has_this)) return false;

  const std::vector<TemplateArgument> parameters = parameters_of(function);
  FunctionDecl* replacement = bridge(model, function->getReturnType(), parameters);
  if (!replacement) replacement = bridge(other, function->getReturnType(), parameters);
  if (replacement) bridges_[function] = replacement;

  if (const NamedDecl* unsettle = has_this ? lookup({"__riffle", family, "unsettle"}) : nullptr) {
    const QualType self = sema_.Context.getPointerType(sema_.Context.getRecordType(method->getParent()));
    FunctionDecl*& known = unsettlers_[method->getParent()];
    if (!known) known = bridge(unsettle, sema_.Context.VoidTy, {TemplateArgument(self.getCanonicalType())});
  }
  return replacement != nullptr;
}

// Nothing may call a callable that is handed to a function with no body, yet what it would do must be known.
void Instantiator::keep_callables(const FunctionDecl* function) {
  for (const ParmVarDecl* parameter : function->parameters()) {
    const CXXRecordDecl* record = parameter->getType().getNonReferenceType()->getAsCXXRecordDecl();
    if (!record || !record->hasDefinition() || !origins_.is_user(record)) continue;
    for (NamedDecl* found : record->lookup(sema_.Context.DeclarationNames.getCXXOperatorName(OO_Call))) {
      if (auto* call = dyn_cast<FunctionDecl>(found); call && !call->isDeleted())
        sema_.MarkFunctionReferenced(call->getLocation(), handed_.emplace_back(call));
    }
  }
}

bool Instantiator::follows(FunctionDecl* function) {
  function = function->getCanonicalDecl();
  if (const auto known = followed_.find(function); known != followed_.end()) return known->second;
  const Treatment treatment = treatment_of(function, origins_);
  bool native = false;
  DiagnosticsEngine& diagnostics = sema_.getDiagnostics();
  const bool quiet = diagnostics.getSuppressAllDiagnostics();
  diagnostics.setSuppressAllDiagnostics(true);
  const bool modelled = !treatment.models.empty() && substitute(function, treatment.models, native);
  const llvm::StringRef role =
      role_of && sema_.getLangOpts().CPlusPlus && !function->isVariadic() ? role_of(function) : "";
  if (!role.empty())
    stand_ins_[function] =
        bridge(lookup({"__riffle", "stand_ins", role}), function->getReturnType(), parameters_of(function), "stand_in");
  if (!modelled && role.empty() && (!treatment.follow || !has_body_to_follow(function))) keep_callables(function);
  diagnostics.setSuppressAllDiagnostics(quiet);
  return followed_[function] = !modelled && role.empty() && (treatment.follow || native);
}

std::vector<FunctionDecl*> Instantiator::extras() const {
  std::vector<FunctionDecl*> all = handed_;
  for (const auto& [record, unsettle] : unsettlers_) all.push_back(unsettle);
  for (const auto& [function, model] : stand_ins_) all.push_back(model);
  std::erase(all, nullptr);
  return all;
}

void Instantiator::instantiate_pending() {
  DiagnosticsEngine& diagnostics = sema_.getDiagnostics();
  const bool quiet = diagnostics.getSuppressAllDiagnostics();
  std::deque<Sema::PendingImplicitInstantiation> models;
  while (sema_.DefineUsedVTables() || !sema_.PendingInstantiations.empty()) {
    while (!sema_.PendingInstantiations.empty()) {
      const auto [decl, location] = sema_.PendingInstantiations.front();
      sema_.PendingInstantiations.pop_front();
      auto* function = dyn_cast<FunctionDecl>(decl);
      if (!quiet && top_namespace(decl) == "__riffle") {
        models.emplace_back(decl, location);
      } else if (!function) {
        sema_.InstantiateVariableDefinition(location, cast<VarDecl>(decl), /*Recursive=*/false, false,
                                            /*AtEndOfTU=*/true);
      } else if (follows(function)) {
        const DiagnosticErrorTrap trap(diagnostics);
        sema_.InstantiateFunctionDefinition(location, function, /*Recursive=*/false, false, /*AtEndOfTU=*/true);
        if (trap.hasErrorOccurred()) broken_.insert(function->getCanonicalDecl());
      }
    }
  }
  sema_.PendingInstantiations = std::move(models);
}

void Instantiator::instantiate_models() {
  do {
    for (; next_used_ < used_.all.size(); ++next_used_) {
      auto* function = dyn_cast<FunctionDecl>(used_.all[next_used_]);
      if (function && !function->isDependentContext()) follows(function);
    }
    instantiate_pending();
  } while (next_used_ < used_.all.size());
}

void Instantiator::redirect(CodeGenerator& generator) {
  for (const auto& [function, replacement] : bridges_) {
    auto* label =
        AsmLabelAttr::CreateImplicit(sema_.Context, generator.GetMangledName(replacement), /*IsLiteralLabel=*/false);
    for (FunctionDecl* each : function->redecls()) {
      each->dropAttr<AsmLabelAttr>();
      each->addAttr(label);
    }
  }
  for (const auto& [function, followed] : followed_) {
    if (followed && !broken(function)) continue;
    if (auto* definition = const_cast<FunctionDecl*>(function->getDefinition())) definition->setBody(nullptr);
  }
}

}  // namespace riffle::extractor
