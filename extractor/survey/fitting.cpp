#include "extractor/survey/fitting.hpp"

#include <clang/Sema/TemplateDeduction.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Regex.h>

#include "extractor/survey/folders.hpp"
#include "extractor/survey/synchronizers.hpp"

namespace riffle::extractor {

using namespace clang;

namespace {

constexpr int kCountThatFits = 2;
/// A parameter that seems to be a function is tried with so many lists of parameters.
constexpr int kAttempts = 2;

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
  Fitter(const Origins& origins, Sema& sema) : origins_(origins), sema_(sema), context_(sema.Context) {
    const SourceManager& sources = context_.getSourceManager();
    folder_ =
        std::filesystem::path(origins.locate(sources.getLocForStartOfFile(sources.getMainFileID())).file).parent_path();
  }

  Fitted run() && {
    std::vector<ClassTemplateDecl*> patterns;
    walk_declarations(context_.getTranslationUnitDecl(), [&](Decl* decl) {
      if (!origins_.is_user(decl)) return isa<LinkageSpecDecl>(decl);
      if (auto* pattern = dyn_cast<ClassTemplateDecl>(decl); pattern && decl->getDeclContext()->isFileContext())
        patterns.push_back(pattern);
      return isa<NamespaceDecl, LinkageSpecDecl>(decl);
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
  const TypeDecl* standard_type(llvm::StringRef path) const {
    const NamedDecl* found = sema_.getStdNamespace();
    for (const llvm::StringRef name : llvm::split(path, "::")) {
      const auto* scope = dyn_cast_or_null<NamespaceDecl>(found);
      found = scope ? scope->lookup(&context_.Idents.get(name)).find_first<NamedDecl>() : nullptr;
    }
    return dyn_cast_or_null<TypeDecl>(found);
  }

  QualType type_that_fits(const NamedDecl* parameter, int attempt) {
    static const llvm::Regex kFunction("^(f|fn|cb|op)_?$|func|call|handler|pred|task|job|listener|visitor");
    const std::string name = lower_name(parameter);
    static const std::array<std::pair<llvm::Regex, llvm::StringRef>, 5> kStandardTypes{
        {{llvm::Regex("clock"), "chrono::steady_clock"},
         {llvm::Regex("mutex|lock"), "mutex"},
         {llvm::Regex("duration"), "chrono::milliseconds"},
         {llvm::Regex("period|^ratio"), "milli"},
         {llvm::Regex("^(str|string)_?(t|type)?$"), "string"}}};
    for (const auto& [names, path] : kStandardTypes) {
      if (const TypeDecl* type = names.match(name) ? standard_type(path) : nullptr)
        return context_.getTypeDeclType(type);
    }
    if (name.starts_with("signature") || name.starts_with("prototype")) return function_of(1);
    return kFunction.match(name) ? context_.getPointerType(function_of(attempt)) : context_.IntTy;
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
        arguments.addArgument(
            sema_.getTrivialTemplateArgumentLoc(is_function ? function_of(1) : type_that_fits(type, attempt), {}, at));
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
        arguments_that_fit(pattern->getMostRecentDecl(), 0, /*fills_packs=*/true,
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
    const auto is_used = [](const FunctionDecl* one) { return one->isUsed(); };
    for (int attempt = 0; attempt < kAttempts && llvm::none_of(pattern->specializations(), is_used); ++attempt) {
      // A pack is mostly passed on to a constructor or a callback. An `int` fits those of a class that is made up, and
      // nothing is likelier to fit those of a real one.
      const bool fills_packs = attempt != 0 || fitted_.made_up.contains(cast<RecordDecl>(pattern->getDeclContext()));
      std::optional<TemplateArgumentListInfo> arguments = arguments_that_fit(pattern, attempt, fills_packs);
      sema::TemplateDeductionInfo deduction(pattern->getLocation());
      FunctionDecl* instance = nullptr;
      if (!arguments ||
          sema_.DeduceTemplateArguments(pattern, &*arguments, instance, deduction) != TemplateDeductionResult::Success)
        return;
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
    for (Decl* decl : llvm::to_vector(type->decls())) {
      auto* method = dyn_cast<CXXMethodDecl>(decl);
      auto* pattern = dyn_cast<FunctionTemplateDecl>(decl);
      if (pattern && decl->getAccess() == AS_public && !isa<CXXConstructorDecl>(pattern->getTemplatedDecl()))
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
  std::filesystem::path folder_;
  Fitted fitted_;
};

}  // namespace

Fitted complete_subjects(const Origins& origins, Sema& sema) { return Fitter(origins, sema).run(); }

std::vector<CXXMethodDecl*> methods_of(const CXXRecordDecl* record) {
  std::vector<CXXMethodDecl*> methods;
  for (Decl* decl : record->decls()) {
    if (const auto* pattern = dyn_cast<FunctionTemplateDecl>(decl)) {
      const auto instances = pattern->specializations();
      const auto used =
          llvm::find_if(instances, [](const FunctionDecl* one) { return one->isUsed() && !one->isInvalidDecl(); });
      decl = used == instances.end() ? nullptr : *used;
    }
    if (auto* method = dyn_cast_or_null<CXXMethodDecl>(decl); method && !method->isDeleted()) methods.push_back(method);
  }
  return methods;
}

}  // namespace riffle::extractor
