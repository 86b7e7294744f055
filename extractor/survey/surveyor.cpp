#include "extractor/survey/surveyor.hpp"

#include <clang/AST/ASTLambda.h>

#include "extractor/survey/call_kinds.hpp"
#include "extractor/survey/folders.hpp"
#include "extractor/survey/routines.hpp"
#include "extractor/survey/synchronizers.hpp"
#include "spec/names.hpp"

namespace riffle::extractor {

using namespace clang;

namespace {

bool has_body(const FunctionDecl* function) {
  return function->doesThisDeclarationHaveABody() && function->getBody() && !function->isImplicit() &&
         !function->isInvalidDecl() && !isLambdaCallOperator(function);
}

// As with an assignment, its callers must have both objects to themselves.
bool swaps_wholes(const CXXMethodDecl* method) {
  return lower_name(method) == "swap" && method->getNumParams() == 1 &&
         method->getParamDecl(0)->getType().getNonReferenceType()->getAsCXXRecordDecl() == method->getParent();
}

class Surveyor {
 public:
  Surveyor(const Origins& origins, const Fitted& fitted) : origins_(origins), naming_(origins), fitted_(fitted) {
    const SourceManager& sources = origins.context().getSourceManager();
    in_test_ = is_test(origins.locate(sources.getLocForStartOfFile(sources.getMainFileID())).file, ".");
  }

  Survey run(const UserCode& code) && {
    for (const FunctionDecl* function : code.functions) {
      const auto* method = dyn_cast<CXXMethodDecl>(function);
      if (method && has_body(method) && is_in_main_file(method)) defined_here_.insert(method->getParent());
    }
    for (const RecordDecl* record : code.records) add_class(record, /*is_shared=*/false);
    for (const FunctionDecl* function : code.functions) {
      if (is_wanted(function)) survey_function(function, naming_, survey_);
    }
    for (const FunctionDecl* function : code.functions) {
      const auto* method = dyn_cast<CXXMethodDecl>(function);
      constexpr int kShowsSharing = Survey::kHandsItself | Survey::kAccessesAtomically;
      if (method && is_wanted(method) && (survey_.routines.at(naming_.key(method)).traits & kShowsSharing) != 0)
        add_class(method->getParent(), /*is_shared=*/true);
    }
    for (const VarDecl* variable : code.variables) add_global(variable);
    return std::move(survey_);
  }

 private:
  // Most of a unit is the inline functions of its headers, which it does not use.
  bool is_wanted(const FunctionDecl* function) const {
    const auto* method = dyn_cast<CXXMethodDecl>(function);
    return has_body(function) && (function->isUsed() || !function->isInlined() ||
                                  (method && (of_subjects_.contains(method->getParent()) || is_in_main_file(method))));
  }

  bool is_in_main_file(const Decl* decl) const {
    return origins_.context().getSourceManager().isInMainFile(decl->getLocation());
  }

  void add_global(const VarDecl* variable) {
    if (variable->getType().isConstQualified() || variable->getTLSKind() != VarDecl::TLS_None ||
        variable->isThisDeclarationADefinition() == VarDecl::DeclarationOnly)
      return;
    const RecordDecl* record = innermost(variable->getType())->getAsRecordDecl();
    record = record && origins_.is_user(record) ? record->getDefinition() : nullptr;
    survey_.globals[naming_.key(variable)] = {
        origins_.locate(variable->getLocation()),
        synchronizer_within(variable->getType()) != Synchronizer::None ||
            (record && is_plain(record) && !Holdings(record, origins_).own.empty())};
  }

  template <class Decls>
  void add_keys(const Decls& decls, std::set<DeclKey>& keys) {
    for (const NamedDecl* decl : decls) keys.insert(naming_.key(decl));
  }

  /// `is_shared`: its code shows that, whatever it holds.
  void add_class(const RecordDecl* record, bool is_shared) {
    const auto* type = dyn_cast<CXXRecordDecl>(record);
    if (record->isInvalidDecl() || record->isLambda() || record->isUnion() || !record->hasNameForLinkage()) return;
    const Holdings holdings(record, origins_);
    if (!holdings.synchronizes() && !is_shared && !defined_here_.contains(record)) return;
    const QualType whole = origins_.context().getRecordType(record);
    const auto is_lock_or_thread = [](const FieldDecl* one) {
      return synchronizer_within(one->getType()) != Synchronizer::Atomic;
    };
    const auto is_own_thread = [&](const FieldDecl* one) {
      return synchronizer_within(one->getType()) == Synchronizer::Thread && type && type->hasUserDeclaredDestructor();
    };
    const auto overrides = [](const CXXMethodDecl* one) {
      return one->size_overridden_methods() != 0 && one->getIdentifier();
    };
    Survey::Class found{
        .at = origins_.locate(record->getLocation()),
        .holds = is_shared || (!holdings.own.empty() && holdings.has_data &&
                               synchronizer(whole) != Synchronizer::Lock && !is_guard(whole)),
        .inherits = llvm::any_of(holdings.inherited, is_lock_or_thread) && llvm::any_of(type->methods(), overrides),
        .composite = holdings.is_composite,
        .plain = is_plain(record) && holdings.bases.empty() && llvm::none_of(holdings.own, is_own_thread),
        .abstract = type && type->isAbstract(),
        .dies_quietly = !type || type->hasTrivialDestructor(),
        .rank = fitted_.made_up.contains(record)                              ? 2
                : in_test_ && type && type->getTemplateInstantiationPattern() ? 1
                                                                              : 0,
        .instance = origins_.name(whole)};
    found.name = spec::without_template_arguments(
        record->getIdentifier() ? origins_.name(record) : origins_.name(record->getTypedefNameForAnonDecl()));
    add_keys(holdings.bases, found.bases);
    add_keys(holdings.parts, found.parts);
    add_keys(holdings.hidden, found.hidden);
    add_keys(holdings.inherited, found.inherited);
    for (const Holdings::Fields* fields : {&holdings.own, &holdings.inherited, &holdings.of_parts})
      add_keys(*fields, found.synchronizers);
    for (const Holdings::Records* records : {&holdings.bases, &holdings.parts})
      of_subjects_.insert(records->begin(), records->end());
    of_subjects_.insert(record);
    if (type) add_functions(type, found);
    // Of the instances in this unit, only one has all its members.
    if (type && type->getTemplateInstantiationPattern() && !fitted_.completed.contains(record)) found.rank += 3;
    Survey one;
    one.classes.emplace(naming_.key(record), std::move(found));
    survey_.merge(std::move(one));
  }

  void add_functions(const CXXRecordDecl* type, Survey::Class& found) {
    for (const CXXMethodDecl* method : methods_of(type)) {
      const auto* constructor = dyn_cast<CXXConstructorDecl>(method);
      if (constructor && !constructor->isCopyOrMoveConstructor() && !constructor->isImplicit())
        found.constructors.insert(naming_.callee(method));
    }
    if (const CXXDestructorDecl* destructor = type->getDestructor();
        destructor && !destructor->isTrivial() && !destructor->isDeleted())
      found.destructor = naming_.callee(destructor);
    for (const Decl* decl : type->decls()) {
      const auto* pattern = dyn_cast<FunctionTemplateDecl>(decl);
      if (pattern && pattern->getIdentifier() && pattern->getAccess() == AS_public &&
          pattern->getTemplatedDecl()->isCXXInstanceMember() && !pattern->getTemplatedDecl()->isDeleted() &&
          !instance_of(pattern))
        found.unfit.insert(found.name + "::" + pattern->getName().str());
    }
    add_members(type, /*is_public=*/true, {}, found);
  }

  /// `hidden` are the names that the classes further down declare.
  void add_members(const CXXRecordDecl* type, bool is_public, llvm::DenseSet<DeclarationName> hidden,
                   Survey::Class& found) {
    const std::vector<CXXMethodDecl*> methods = methods_of(type);
    for (const CXXMethodDecl* method : methods) {
      const bool is_open = is_public && method->getAccess() == AS_public;
      if (isa<CXXConstructorDecl, CXXDestructorDecl>(method) || method->isStatic() || method->isImplicit() ||
          method->isPureVirtual() || method->getOverloadedOperator() == OO_Equal || swaps_wholes(method) ||
          hidden.contains(method->getDeclName()) || (!is_open && method->size_overridden_methods() == 0))
        continue;
      found.members.insert({naming_.callee(method), is_open, hidden.empty()});
    }
    for (const CXXMethodDecl* method : methods) hidden.insert(method->getDeclName());
    for (const CXXBaseSpecifier& base : type->bases()) {
      const CXXRecordDecl* parent = base.getType()->getAsCXXRecordDecl();
      if (parent && parent->hasDefinition() && origins_.is_user(parent))
        add_members(parent->getDefinition(), is_public && base.getAccessSpecifier() == AS_public, hidden, found);
    }
  }

  const Origins& origins_;
  Naming naming_;
  const Fitted& fitted_;
  bool in_test_ = false;
  llvm::DenseSet<const RecordDecl*> defined_here_;
  llvm::DenseSet<const RecordDecl*> of_subjects_;
  Survey survey_;
};

}  // namespace

Survey survey(const UserCode& code, const Origins& origins, const Fitted& fitted) {
  return Surveyor(origins, fitted).run(code);
}

}  // namespace riffle::extractor
