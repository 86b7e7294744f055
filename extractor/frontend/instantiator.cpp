// How a call of a library function becomes a call of its model. `follows` decides once for each function in use. If the
// policy names a namespace of models for it, `substitute` finds the struct with the function's name there, and
// instantiates `__riffle::bridge` (models/base.hpp) with that struct and the function's exact signature. If the struct
// has no `run` that fits, the instantiation fails quietly, and a member falls to the namespace's `other`.
//
// No call is rewritten. `redirect` gives the library's function the bridge's symbol as an asm label, so Clang's own
// code generator emits calls of the bridge. Models of C functions take another way: see models/runtime.hpp.
#include "extractor/frontend/instantiator.hpp"

#include <clang/AST/Attr.h>
#include <clang/AST/GlobalDecl.h>
#include <clang/CodeGen/ModuleBuilder.h>

#include "extractor/frontend/model_loader.hpp"
#include "extractor/policy/asio_policy.hpp"
#include "extractor/policy/registry.hpp"
#include "spec/names.hpp"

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

/// Whether a library's function with no body is a part of its left-out code, and no way to the world.
bool only_computes(const FunctionDecl* function) {
  return !function->isCXXInstanceMember() &&
         (is_left_out(function) || function->hasAttr<PureAttr>() || function->hasAttr<ConstAttr>());
}

bool is_plain_method(const CXXMethodDecl* member) {
  return member->getIdentifier() && member->getNumParams() == 0 && !member->isStatic();
}

/// The methods that a generated class has beside an accessor, if it has them all. Each pattern is a start, followed by
/// the field's name. Among the patterns of an accessor its own comes first, and a comma ends them.
std::vector<const CXXMethodDecl*> companions_of(const FunctionDecl* function, llvm::StringRef patterns) {
  const auto* accessor = dyn_cast<CXXMethodDecl>(function);
  if (patterns.empty() || !accessor || !is_plain_method(accessor)) return {};
  for (const llvm::StringRef row : llvm::split(patterns, ',')) {
    const auto [own, others] = row.split(' ');
    llvm::StringRef field = accessor->getName();
    if (!field.consume_front(own)) continue;
    std::vector<const CXXMethodDecl*> found;
    for (const CXXMethodDecl* member : accessor->getParent()->methods()) {
      const auto fits = [&](llvm::StringRef start) {
        return member->getName().starts_with(start) && member->getName().drop_front(start.size()) == field;
      };
      if (is_plain_method(member) && llvm::any_of(llvm::split(others, ' '), fits)) found.push_back(member);
    }
    if (found.size() == others.count(' ') + 1) return found;
  }
  return {};
}

/// A namespace of models takes over those of another one with a using-directive.
DeclContextLookupResult lookup_in(const DeclContext* scope, DeclarationName name) {
  DeclContextLookupResult results = scope->lookup(name);
  if (!results.empty() || !scope->isNamespace()) return results;
  for (const UsingDirectiveDecl* other : scope->using_directives()) {
    if (results.empty()) results = lookup_in(other->getNominatedNamespace(), name);
  }
  return results;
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
        scope ? lookup_in(scope, &sema_.Context.Idents.get(name)) : DeclContextLookupResult();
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

llvm::StringRef Instantiator::text_constant(llvm::StringRef family, llvm::StringRef name) {
  const auto* constant = dyn_cast_or_null<VarDecl>(lookup({"__riffle", family, name}));
  return constant ? cast<StringLiteral>(constant->getInit()->IgnoreImplicit())->getString() : "";
}

// No template can ask for a class's members, so a model that is a template is given the class and the wanted ones among
// its methods that take nothing.
const NamedDecl* Instantiator::with_members(const NamedDecl* any, const FunctionDecl* function,
                                            llvm::function_ref<bool(const CXXMethodDecl*)> wanted) {
  const auto* model = dyn_cast_or_null<ClassTemplateDecl>(any);
  const auto* method = dyn_cast<CXXMethodDecl>(function);
  if (!model || !method) return any;
  const CXXRecordDecl* record = method->getParent();
  ASTContext& context = sema_.Context;
  const SourceLocation location = model->getLocation();
  TemplateArgumentListInfo arguments;
  arguments.addArgument(sema_.getTrivialTemplateArgumentLoc(context.getRecordType(record), {}, location));
  for (CXXMethodDecl* member : record->methods()) {
    if (!is_plain_method(member) || !wanted(member)) continue;
    const QualType type = context.getMemberPointerType(member->getType(), record->getTypeForDecl());
    // A model that takes one member of any type is given that type first.
    if (!model->getTemplateParameters()->hasParameterPack())
      arguments.addArgument(sema_.getTrivialTemplateArgumentLoc(type, {}, location));
    arguments.addArgument(sema_.getTrivialTemplateArgumentLoc(TemplateArgument(member, type), type, location));
  }
  const QualType made =
      sema_.CheckTemplateIdType(TemplateName(const_cast<ClassTemplateDecl*>(model)), location, arguments);
  return made.isNull() ? nullptr : made->getAsCXXRecordDecl();
}

// Many functions share the model that stands for none in particular, so it is told which one it must report.
const NamedDecl* Instantiator::with_name(const NamedDecl* any, const FunctionDecl* function) {
  ASTContext& context = sema_.Context;
  const auto* type = dyn_cast_or_null<TypeDecl>(any);
  const CXXRecordDecl* record = type ? context.getTypeDeclType(type)->getAsCXXRecordDecl() : nullptr;
  auto* model = record ? record->lookup(&context.Idents.get("reporting")).find_first<ClassTemplateDecl>() : nullptr;
  if (!model) return any;
  const SourceLocation location = model->getLocation();
  const auto name_of = [&](const FunctionDecl* one) { return spec::without_template_arguments(origins_.name(one)); };
  const bool is_internal = llvm::StringRef(name_of(function)).contains("::_");
  TemplateArgumentListInfo letters;
  for (const char letter : "this use of " + name_of(is_internal ? use_behind(function) : function)) {
    const TemplateArgument argument(context, context.MakeIntValue(letter, context.CharTy), context.CharTy);
    letters.addArgument(sema_.getTrivialTemplateArgumentLoc(argument, context.CharTy, location));
  }
  const QualType made = sema_.CheckTemplateIdType(TemplateName(model), location, letters);
  return made.isNull() ? nullptr : made->getAsCXXRecordDecl();
}

Instantiator::Substitute Instantiator::substitute(FunctionDecl* function, llvm::StringRef family,
                                                  llvm::StringRef section) {
  if (family.empty() || function->isTrivial() || function->isVariadic() ||
      function->getReturnType()->isUndeducedType() || (function->getAccess() == AS_private && is_standard(function)))
    return {};
  const llvm::StringRef name = model_name(function);
  models_.load(family, name);
  const NamedDecl* model =
      section.empty() ? lookup({"__riffle", family, name}) : lookup({"__riffle", family, section, name});
  const NamedDecl* other = lookup({"__riffle", family, "other"});
  const auto* alias = dyn_cast_or_null<TypedefNameDecl>(model ? model : other);
  if (alias && alias->getUnderlyingType()->getAsRecordDecl()->getName() == "native") return {.native = true};
  const bool has_this = function->isCXXInstanceMember();
  const std::vector<TemplateArgument> parameters = parameters_of(function);
  const llvm::StringRef start = text_constant(family, "kMembersStartWith");
  model = with_members(model, function, [&](const CXXMethodDecl* member) {
    return member->isDefined() && member->getName().starts_with(start) && member->getAccess() == AS_public;
  });
  if (!model && has_this && !start.empty() && name.starts_with(start)) {
    const llvm::StringRef starts =
        text_constant(family, has_body_to_follow(function) ? "kBetterSiblingsStartWith" : "kSiblingsStartWith");
    const auto is_sibling = [&](const CXXMethodDecl* member) {
      return member->getIdentifier() && member->isDefined() &&
             llvm::any_of(llvm::split(starts, " "), [&](llvm::StringRef other) {
               return member->getName() == (other + name.drop_front(start.size())).str();
             });
    };
    if (llvm::any_of(cast<CXXMethodDecl>(function)->getParent()->methods(), is_sibling))
      model = with_members(lookup({"__riffle", family, "by_sibling"}), function, is_sibling);
  }
  if (const auto companions = companions_of(function, text_constant(family, "kAccessors"));
      !model && !companions.empty()) {
    model = with_members(lookup({"__riffle", family, "accessor"}), function,
                         [&](const CXXMethodDecl* member) { return llvm::is_contained(companions, member); });
  }
  FunctionDecl* replacement = bridge(with_name(model, function), function->getReturnType(), parameters);
  if (!replacement && has_this && !name.starts_with("_"))
    replacement = bridge(with_name(other, function), function->getReturnType(), parameters);
  if (replacement) needed_by_.try_emplace(replacement->getCanonicalDecl(), function);
  if (const NamedDecl* havoc = has_this ? lookup({"__riffle", family, "havoc"}) : nullptr) {
    const CXXRecordDecl* record = cast<CXXMethodDecl>(function)->getParent();
    const QualType self = sema_.Context.getPointerType(sema_.Context.getRecordType(record));
    FunctionDecl*& known = havoc_functions_[record];
    if (!known) known = bridge(havoc, sema_.Context.VoidTy, {TemplateArgument(self.getCanonicalType())});
  }
  return {replacement};
}

// Whether the function's own body is compiled. `modelled` says whether it has a model. Both can be true for a class
// with two representations, since the choice between them waits for the analysis (prepare/representations.hpp).
// Members and operators are looked up among their class's models. Any other function is looked up in the `non_members`
// of the class that it takes or returns, and then in `functions`.
bool Instantiator::follows_library(FunctionDecl* function, const Treatment& treatment, bool& modelled) {
  const bool method = isa<CXXMethodDecl>(function);
  const bool standard = is_standard(function) && top_namespace(function) != "__riffle" && !origins_.is_user(function);
  const bool library_operator = !method && function->isOverloadedOperator() && is_third_party(function, origins_);
  const RecordDecl* subject = standard || library_operator ? subject_of(function) : nullptr;
  const Treatment of_class = subject && (method || !in_asio(function)) ? treatment_of(subject) : Treatment();
  const bool two_ways = !of_class.group.empty() && !function->isTrivial();
  const llvm::StringRef section = method || function->isOverloadedOperator() ? "" : "non_members";
  Substitute found;
  if (!method || two_ways) {
    if (!two_ways || has_standard_allocator(subject)) found = substitute(function, of_class.models, section);
    const bool needs_model = function->isCXXInstanceMember() && of_class.models != kPointerIterator && !found.native;
    if (two_ways && (found.model || needs_model)) {
      const llvm::StringRef name = model_name(function);
      models_.load(of_class.models, name);
      const bool inexact = bridge(lookup({"__riffle", of_class.models, "inexact", name}), function->getReturnType(),
                                  parameters_of(function)) != nullptr;
      TwoWays ways{subject, function->isCXXInstanceMember(), inexact, found.model};
      if (library_code && ways.member)
        ways.guard = bridge(lookup({"__riffle", of_class.models, "guards", name}), sema_.Context.VoidTy,
                            {parameters_of(function).front()});
      two_ways_[function] = ways;
      if (found.model) two_ways_[found.model] = ways;
      if (found.model && !library_code) bridges_[function] = found.model;
      modelled = found.model != nullptr;
      return library_code;
    }
  }
  if (!found.model && !found.native && !(method && two_ways)) found = substitute(function, treatment.models);
  if (found.model) bridges_[function] = found.model;
  modelled = found.model != nullptr;
  return !modelled && (treatment.follow || found.native);
}

const Instantiator::TwoWays* Instantiator::two_ways(const FunctionDecl* function) const {
  const auto found = two_ways_.find(function->getCanonicalDecl());
  return found == two_ways_.end() ? nullptr : &found->second;
}

// A function with no body may call a callable that it is handed, so the analysis needs the callable's code. The unit
// may have no call of it, and then Clang emits it only if it is marked as used.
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
  DiagnosticsEngine& diagnostics = sema_.getDiagnostics();
  const bool quiet = diagnostics.getSuppressAllDiagnostics();
  diagnostics.setSuppressAllDiagnostics(true);
  bool modelled = false;
  const bool followed = follows_library(function, treatment, modelled);
  if (!modelled && (!followed || treatment.on_demand || !has_body_to_follow(function))) keep_callables(function);
  diagnostics.setSuppressAllDiagnostics(quiet);
  if (!modelled && is_third_party(function, origins_)) {
    const bool has_body = has_body_to_follow(function);
    if (has_body && followed && treatment.on_demand) following_[function] = Function::Following::OnDemand;
    if (has_body ? !followed : only_computes(function)) following_[function] = Function::Following::Never;
  }
  return followed_[function] = followed;
}

void Instantiator::add_stand_in(const FunctionDecl* function, llvm::StringRef role) {
  if (!sema_.getLangOpts().CPlusPlus || function->isVariadic()) return;
  models_.load("stand_ins", role);
  stand_ins_[function->getCanonicalDecl()] =
      bridge(lookup({"__riffle", "stand_ins", role}), function->getReturnType(), parameters_of(function), "stand_in");
}

std::vector<FunctionDecl*> Instantiator::extras() const {
  std::vector<FunctionDecl*> all = handed_;
  for (const auto& [record, havoc] : havoc_functions_) all.push_back(havoc);
  for (const auto& [function, model] : stand_ins_) all.push_back(model);
  for (const auto& [function, ways] : two_ways_) {
    if (library_code) all.insert(all.end(), {ways.model, ways.guard});
  }
  std::erase(all, nullptr);
  return all;
}

// While errors are still reported, the models' templates are left in the queue, since an error in one is not the
// user's. `instantiate_models` gets to them with diagnostics off.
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
        const std::size_t waiting = sema_.PendingInstantiations.size();
        sema_.InstantiateFunctionDefinition(location, function, /*Recursive=*/false, false, /*AtEndOfTU=*/true);
        if (trap.hasErrorOccurred()) broken_.insert(function->getCanonicalDecl());
        if (origins_.is_user(function)) continue;
        for (const auto& [needed, where] : llvm::drop_begin(sema_.PendingInstantiations, waiting))
          needed_by_.try_emplace(needed->getCanonicalDecl(), function->getCanonicalDecl());
      }
    }
  }
  sema_.PendingInstantiations = std::move(models);
}

const FunctionDecl* Instantiator::use_behind(const FunctionDecl* function) const {
  llvm::SmallPtrSet<const FunctionDecl*, 8> seen;
  while (const FunctionDecl* outer = needed_by_.lookup(function->getCanonicalDecl())) {
    if (origins_.is_user(function) || !seen.insert(outer).second) break;
    function = outer;
  }
  return function;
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
    auto* definition = const_cast<FunctionDecl*>(function->getDefinition());
    if (!definition) continue;
    // It must not become the class's key function, which would take the type's information out of the unit.
    const auto* method = dyn_cast<CXXMethodDecl>(definition);
    if (method && method->isVirtual() && method->isInlined() && !is_standard(method))
      definition->setInlineSpecified(true);
    definition->setBody(nullptr);
  }
}

}  // namespace riffle::extractor
