#include "extractor/survey/fitting.hpp"

#include <clang/Sema/TemplateDeduction.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Regex.h>

#include "extractor/frontend/model_loader.hpp"
#include "extractor/survey/folders.hpp"
#include "extractor/survey/synchronizers.hpp"

namespace riffle::extractor {

using namespace clang;

namespace {

constexpr int kCountThatFits = 2;
/// A parameter that seems to be a function is tried as each of these, and then as a pointer to a function with no
/// parameter and with one.
constexpr std::array kArchetypes{"__riffle::archetypes::Action", "__riffle::archetypes::Function"};
constexpr int kFirstPointer = kArchetypes.size();
constexpr int kAttempts = kFirstPointer + 2;

/// Whether it calls a variable of that type, also through `std::forward`.
bool calls_parameter(const Stmt* node, const TemplateTypeParmDecl* parameter) {
  const auto* call = dyn_cast_or_null<CallExpr>(node);
  const Expr* callee = call ? call->getCallee()->IgnoreParenImpCasts() : nullptr;
  if (const auto* forwarded = dyn_cast_or_null<CallExpr>(callee); forwarded && forwarded->getNumArgs() == 1)
    callee = forwarded->getArg(0);
  const auto* type = isa_and_nonnull<DeclRefExpr>(callee) ? callee->getType()->getAs<TemplateTypeParmType>() : nullptr;
  return (type && type->getDepth() == parameter->getDepth() && type->getIndex() == parameter->getIndex()) ||
         (node && llvm::any_of(node->children(), [&](const Stmt* child) { return calls_parameter(child, parameter); }));
}

bool may_hold_synchronizer(const CXXRecordDecl* pattern) {
  static const llvm::Regex kName("mutex|(^|[^bc])lock|atomic|thread", llvm::Regex::IgnoreCase);
  return pattern->hasDefinition() && llvm::any_of(pattern->getDefinition()->fields(), [](const FieldDecl* field) {
           const QualType type = field->getType();
           return type->isDependentType() ? kName.match(type.getAsString())
                                          : synchronizer_within(type) != Synchronizer::None;
         });
}

class Fitter {
 public:
  Fitter(const Origins& origins, Sema& sema, ModelLoader& models)
      : origins_(origins), sema_(sema), context_(sema.Context), models_(models) {
    const SourceManager& sources = context_.getSourceManager();
    folder_ =
        std::filesystem::path(origins.locate(sources.getLocForStartOfFile(sources.getMainFileID())).file).parent_path();
  }

  Fitted run() && {
    std::vector<ClassTemplateDecl*> patterns;
    walk_declarations(context_.getTranslationUnitDecl(), [&](Decl* decl) {
      if (!origins_.is_user(decl)) return isa<LinkageSpecDecl>(decl);
      if (auto* pattern = dyn_cast<ClassTemplateDecl>(decl); pattern && !decl->getDeclContext()->isDependentContext())
        patterns.push_back(pattern);
      return isa<NamespaceDecl, LinkageSpecDecl>(decl) || (isa<CXXRecordDecl>(decl) && !decl->isTemplated());
    });
    // A later template tends to use the earlier ones, and knows better what fits them.
    for (ClassTemplateDecl* pattern : llvm::reverse(patterns)) fit_class(pattern);
    llvm::DenseSet<const CXXRecordDecl*> done;
    for (RecordDecl* record : index_user_code(origins_).records) {
      auto* type = dyn_cast<CXXRecordDecl>(record);
      if (!type || type->isInvalidDecl() || type->isLambda() || !type->getIdentifier()) continue;
      if (!Holdings(type, origins_).synchronizes()) continue;
      const CXXRecordDecl* pattern = type->getTemplateInstantiationPattern();
      if (is_own(type) && (!pattern || done.insert(pattern).second)) complete(type);
    }
    return std::move(fitted_);
  }

 private:
  bool is_own(const Decl* decl) const {
    const std::string file = origins_.locate(decl->getLocation()).file;
    return !is_borrowed(file, folder_) && !is_test(file, folder_);
  }

  QualType function_of(int parameters) const {
    return context_.getFunctionType(context_.VoidTy, llvm::SmallVector<QualType>(parameters, context_.IntTy), {});
  }

  /// Null if the unit does not have it.
  NamedDecl* lookup(llvm::StringRef path) const {
    NamedDecl* found = nullptr;
    const DeclContext* scope = context_.getTranslationUnitDecl();
    for (const llvm::StringRef name : llvm::split(path, "::")) {
      found = scope ? scope->lookup(&context_.Idents.get(name)).find_first<NamedDecl>() : nullptr;
      scope = dyn_cast_or_null<NamespaceDecl>(found);
    }
    return found;
  }

  /// A class template is given `int`. Null if the unit does not have it.
  QualType type_named(llvm::StringRef path) const {
    NamedDecl* found = lookup(path);
    if (const auto* type = dyn_cast_or_null<TypeDecl>(found)) return context_.getTypeDeclType(type);
    auto* pattern = dyn_cast_or_null<ClassTemplateDecl>(found);
    if (!pattern) return {};
    TemplateArgumentListInfo arguments;
    arguments.addArgument(sema_.getTrivialTemplateArgumentLoc(QualType(context_.IntTy), {}, pattern->getLocation()));
    return sema_.CheckTemplateIdType(TemplateName(pattern), pattern->getLocation(), arguments);
  }

  QualType callable_for(int attempt) const {
    if (attempt >= kFirstPointer) return context_.getPointerType(function_of(attempt - kFirstPointer));
    models_.load("archetypes", {});
    return type_named(kArchetypes[attempt]);
  }

  QualType type_that_fits(const TemplateDecl* pattern, const TemplateTypeParmDecl* parameter, int attempt) const {
    static const llvm::Regex kFunction("^(f|fn|cb|op)_?$|func|call|handler|pred|task|job|listener|visitor|factory");
    static const std::array<std::pair<llvm::Regex, llvm::StringRef>, 6> kStandardTypes{
        {{llvm::Regex("clock"), "std::chrono::steady_clock"},
         {llvm::Regex("mutex|lock"), "std::mutex"},
         {llvm::Regex("duration"), "std::chrono::milliseconds"},
         {llvm::Regex("period|^ratio"), "std::milli"},
         {llvm::Regex("^(str|string)_?(t|type)?$"), "std::string"},
         {llvm::Regex("container|collection|range|sequence|^vec"), "std::vector"}}};
    const std::string name = lower_name(parameter);
    const auto* function = dyn_cast<FunctionDecl>(pattern->getTemplatedDecl());
    if (function && calls_parameter(function->getBody(), parameter)) return callable_for(attempt);
    for (const auto& [names, path] : kStandardTypes) {
      if (const QualType type = names.match(name) ? type_named(path) : QualType(); !type.isNull()) return type;
    }
    if (name.starts_with("signature") || name.starts_with("prototype")) return function_of(1);
    return kFunction.match(name) ? callable_for(attempt) : context_.IntTy;
  }

  /// Up to the first parameter with a default. `shape` has the arguments of a partial specialization.
  std::optional<TemplateArgumentListInfo> arguments_that_fit(const TemplateDecl* pattern, int attempt, bool fills_packs,
                                                             llvm::ArrayRef<TemplateArgument> shape = {}) {
    const SourceLocation at = pattern->getLocation();
    TemplateArgumentListInfo arguments(at, at);
    for (const NamedDecl* parameter : *pattern->getTemplateParameters()) {
      const auto* type = dyn_cast<TemplateTypeParmDecl>(parameter);
      const auto* value = dyn_cast<NonTypeTemplateParmDecl>(parameter);
      const unsigned index = arguments.size();
      if ((type && type->hasDefaultArgument()) || (value && value->hasDefaultArgument())) break;
      if (parameter->isParameterPack() && !fills_packs) break;
      if (type) {
        const bool is_function = index < shape.size() && shape[index].getKind() == TemplateArgument::Type &&
                                 shape[index].getAsType()->isFunctionType();
        arguments.addArgument(sema_.getTrivialTemplateArgumentLoc(
            is_function ? function_of(1) : type_that_fits(pattern, type, attempt), {}, at));
      } else if (value && value->getType()->isIntegerType()) {
        const QualType kind = value->getType();
        arguments.addArgument(sema_.getTrivialTemplateArgumentLoc(
            TemplateArgument(context_, context_.MakeIntValue(kind->isBooleanType() ? 0 : kCountThatFits, kind), kind),
            kind, at));
      } else {
        return std::nullopt;
      }
    }
    return arguments;
  }

  void fit_class(ClassTemplateDecl* pattern) {
    if (llvm::any_of(pattern->specializations(), [](const CXXRecordDecl* one) { return one->hasDefinition(); })) return;
    llvm::SmallVector<ClassTemplatePartialSpecializationDecl*> partials;
    pattern->getPartialSpecializations(partials);
    const auto partial = llvm::find_if(partials, may_hold_synchronizer);
    const bool is_primary = may_hold_synchronizer(pattern->getTemplatedDecl());
    if ((!is_primary && partial == partials.end()) || !is_own(pattern)) return;
    auto arguments =
        arguments_that_fit(pattern->getMostRecentDecl(), kFirstPointer, /*fills_packs=*/true,
                           is_primary ? llvm::ArrayRef<TemplateArgument>() : (*partial)->getTemplateArgs().asArray());
    const DiagnosticErrorTrap trap(sema_.getDiagnostics());
    const QualType type =
        arguments ? sema_.CheckTemplateIdType(TemplateName(pattern), pattern->getLocation(), *arguments) : QualType();
    if (type.isNull() || !sema_.isCompleteType(pattern->getLocation(), type)) return;
    RecordDecl* record = type->getAsRecordDecl();
    // GCC also takes a using-declaration of a type that lacks `typename`. The rest of such a class is sound.
    const auto broken = llvm::make_filter_range(record->decls(), [](const Decl* one) { return one->isInvalidDecl(); });
    if (trap.hasErrorOccurred())
      record->setInvalidDecl(broken.empty() || !llvm::all_of(broken, llvm::IsaPred<UsingDecl>));
    fitted_.made_up.insert(record);
  }

  void fit_member(FunctionTemplateDecl* pattern) {
    // The pattern of a class template's member has the body.
    const FunctionTemplateDecl* written = pattern;
    while (written->getInstantiatedFromMemberTemplate()) written = written->getInstantiatedFromMemberTemplate();
    for (int attempt = 0; attempt < kAttempts && !instance_of(pattern); ++attempt) {
      // A pack is mostly passed on to a constructor or a callback. An `int` fits those of a class that is made up, and
      // nothing is likelier to fit those of a real one.
      const bool fills_packs =
          attempt > kFirstPointer || fitted_.made_up.contains(cast<RecordDecl>(pattern->getDeclContext()));
      std::optional<TemplateArgumentListInfo> arguments = arguments_that_fit(written, attempt, fills_packs);
      sema::TemplateDeductionInfo deduction(pattern->getLocation());
      FunctionDecl* instance = nullptr;
      if (!arguments ||
          sema_.DeduceTemplateArguments(pattern, &*arguments, instance, deduction) !=
              TemplateDeductionResult::Success ||
          instance->isInvalidDecl())
        continue;
      const DiagnosticErrorTrap trap(sema_.getDiagnostics());
      sema_.InstantiateFunctionDefinition(pattern->getLocation(), instance);
      if (trap.hasErrorOccurred() || !instance->getBody()) {
        instance->setInvalidDecl();
        instance->setBody(nullptr);
      } else {
        sema_.MarkFunctionReferenced(pattern->getLocation(), instance);
      }
    }
  }

  void complete(CXXRecordDecl* type) {
    if (!fitted_.completed.insert(type).second) return;
    const bool has_constructor = llvm::any_of(type->ctors(), [](const CXXConstructorDecl* one) {
      return !one->isCopyOrMoveConstructor() && !one->isDeleted();
    });
    for (Decl* decl : llvm::to_vector(type->decls())) {
      auto* method = dyn_cast<CXXMethodDecl>(decl);
      auto* pattern = dyn_cast<FunctionTemplateDecl>(decl);
      if (pattern && decl->getAccess() == AS_public &&
          !(has_constructor && isa<CXXConstructorDecl>(pattern->getTemplatedDecl())))
        fit_member(pattern);
      if (method && method->isImplicitlyInstantiable() && !method->isDeleted() && !method->isDefaulted() &&
          method->getAccess() == AS_public && !method->getTrailingRequiresClause() &&
          !isa<CXXConstructorDecl>(method) && method->getOverloadedOperator() != OO_Equal)
        sema_.MarkFunctionReferenced(method->getLocation(), method);
    }
    if (CXXDestructorDecl* destructor = sema_.LookupDestructor(type);
        destructor && !destructor->isDeleted() && (!destructor->isDefaulted() || can_destroy_members(type))) {
      // Clang gives a trivial one no code, but a thread can outlive that too. The class itself stays as it is.
      destructor->setTrivial(false);
      sema_.MarkFunctionReferenced(destructor->getLocation(), destructor);
    }
    for (const CXXBaseSpecifier& base : type->bases()) {
      CXXRecordDecl* parent = base.getType()->getAsCXXRecordDecl();
      if (parent && parent->hasDefinition() && origins_.is_user(parent)) complete(parent->getDefinition());
    }
  }

  static bool can_destroy_members(const CXXRecordDecl* type) {
    return llvm::none_of(type->fields(), [](const FieldDecl* field) {
      const RecordDecl* holder = field->getType()->getAsRecordDecl();
      return holder && lower_name(holder) == "unique_ptr" && innermost(field->getType())->isIncompleteType();
    });
  }

  const Origins& origins_;
  Sema& sema_;
  ASTContext& context_;
  ModelLoader& models_;
  std::filesystem::path folder_;
  Fitted fitted_;
};

}  // namespace

Fitted complete_subjects(const Origins& origins, Sema& sema, ModelLoader& models) {
  return Fitter(origins, sema, models).run();
}

FunctionDecl* instance_of(const FunctionTemplateDecl* pattern) {
  const auto instances = pattern->specializations();
  const auto used =
      llvm::find_if(instances, [](const FunctionDecl* one) { return one->isUsed() && !one->isInvalidDecl(); });
  return used == instances.end() ? nullptr : *used;
}

std::vector<CXXMethodDecl*> methods_of(const CXXRecordDecl* record) {
  std::vector<CXXMethodDecl*> methods;
  for (Decl* decl : record->decls()) {
    if (const auto* pattern = dyn_cast<FunctionTemplateDecl>(decl)) decl = instance_of(pattern);
    if (auto* method = dyn_cast_or_null<CXXMethodDecl>(decl); method && !method->isDeleted()) methods.push_back(method);
  }
  return methods;
}

}  // namespace riffle::extractor
