#include "extractor/frontend/user_code.hpp"

#include <clang/AST/DeclFriend.h>
#include <clang/AST/ExprCXX.h>
#include <clang/AST/TypeOrdering.h>
#include <clang/Basic/SourceManager.h>
#include <llvm/ADT/StringSet.h>

#include <algorithm>

#include "extractor/frontend/library_policy.hpp"
#include "spec/names.hpp"

namespace riffle::extractor {

using namespace clang;

namespace {

/// Visits the declarations in a scope and all below it, as far as `visit` returns true.
template <class Visit>
void walk(const DeclContext* scope, const Visit& visit) {
  const auto one = [&](Decl* decl) {
    if (visit(decl) && isa<DeclContext>(decl)) walk(cast<DeclContext>(decl), visit);
  };
  const auto instances = [&](auto* pattern) {
    if (!pattern || !pattern->isFirstDecl() || !visit(pattern)) return;
    for (auto* instance : pattern->specializations()) {
      if (instance->getTemplateSpecializationKind() != TSK_ExplicitSpecialization) one(instance);
    }
  };
  for (Decl* decl : scope->decls()) {
    if (const auto* befriended = dyn_cast<FriendDecl>(decl)) decl = befriended->getFriendDecl();
    if (!decl) continue;
    instances(dyn_cast<ClassTemplateDecl>(decl));
    instances(dyn_cast<FunctionTemplateDecl>(decl));
    if (!decl->isTemplated()) one(decl);
  }
}

/// Finds the spec's names among declarations, testing the last identifier first since that is cheap.
class Names {
 public:
  void add(const std::string& written) {
    const llvm::StringRef name = spec::split_parameters(written).name;
    const llvm::StringRef head = name.split('.').first;
    written_.push_back(name.contains('.') ? head.str() : written);
    last_.insert(head.substr(head.rfind(':') + 1).split('<').first);
  }

  bool match(const NamedDecl* decl, const Origins& origins) const {
    if (decl->getIdentifier() ? !last_.contains(decl->getName())
                              : !isa<FunctionDecl>(decl) || !last_.contains(decl->getNameAsString()))
      return false;
    const auto* function = dyn_cast<FunctionDecl>(decl);
    const Function outline = function ? origins.outline(function) : Function{.name = origins.name(decl)};
    return std::ranges::any_of(written_, [&](const std::string& written) { return named(written, outline); });
  }

 private:
  std::vector<std::string> written_;
  llvm::StringSet<> last_;
};

Names handlers_and_cells(const spec::Declarations& spec) {
  Names names;
  for (const spec::Handler& handler : spec.handlers) names.add(handler.function);
  for (const spec::Cell& cell : spec.cells) {
    if (cell.kind != spec::Cell::Kind::Calls && cell.kind != spec::Cell::Kind::Store) names.add(cell.name);
  }
  return names;
}

Names callees(const spec::Declarations& spec) {
  Names names;
  for (const spec::Directive& directive : spec.directives) names.add(directive.name);
  for (const spec::Cell& cell : spec.cells) {
    if (cell.kind == spec::Cell::Kind::Calls) names.add(cell.name);
    for (const spec::StoreFunction& function : cell.functions) names.add(function.name);
  }
  return names;
}

class LambdaFinder {
 public:
  LambdaFinder(const Origins& origins, std::size_t handler, const std::string& text, Wanted& wanted)
      : origins_(origins), handler_(handler), text_(text), wanted_(wanted) {}

  /// True once a lambda of the statement has matched: a later one in it would match by the same text.
  bool search(const Stmt* node, SourceLocation statement) {
    if (const auto* lambda = dyn_cast<LambdaExpr>(node)) return test(lambda, statement);
    const bool block = isa<CompoundStmt>(node);
    return std::ranges::any_of(node->children(), [&](const Stmt* child) {
      const bool starts = child && (block || (!isa<Expr>(child) && !isa<Expr>(node)));
      return child && search(child, starts ? child->getBeginLoc() : statement) && !starts;
    });
  }

 private:
  bool test(const LambdaExpr* lambda, SourceLocation statement) {
    const SourceManager& sources = origins_.context().getSourceManager();
    const auto [file, begin] = sources.getDecomposedExpansionLoc(statement);
    const auto [same_file, end] = sources.getDecomposedLoc(sources.getFileLoc(lambda->getBeginLoc()));
    const llvm::StringRef before = file == same_file ? sources.getBufferData(file).slice(begin, end) : "";
    if (!before.contains(text_)) return false;
    const LambdaMatch match{
        "", origins_.locate(lambda->getBeginLoc()),
        before.contains(text_ + "\"") && (before.contains("\"" + text_) || llvm::StringRef(text_).contains('"'))};
    if (const FunctionTemplateDecl* generic = lambda->getDependentCallOperator()) {
      for (FunctionDecl* instance : generic->specializations()) wanted_.lambdas.push_back({handler_, instance, match});
    } else {
      wanted_.lambdas.push_back({handler_, lambda->getCallOperator(), match});
    }
    return true;
  }

  const Origins& origins_;
  std::size_t handler_;
  const std::string& text_;
  Wanted& wanted_;
};

// A declaration alone does not make the compiler instantiate its parameters' classes, and code cannot be generated
// without them.
bool complete_signature(const FunctionDecl* function, Sema& sema) {
  for (const ParmVarDecl* parameter : function->parameters())
    static_cast<void>(sema.isCompleteType(function->getLocation(), parameter->getType()));
  static_cast<void>(sema.isCompleteType(function->getLocation(), function->getReturnType()));
  return has_complete_signature(function);
}

void force_constructors(CXXRecordDecl* record, Sema& sema, Wanted& wanted) {
  if (record->isLambda() || record->isUnion() || record->isInvalidDecl() ||
      (record->isAbstract() && record->getNumVBases() != 0))
    return;
  for (NamedDecl* found : sema.LookupConstructors(record)) {
    std::vector<CXXConstructorDecl*> each;
    if (auto* constructor = dyn_cast<CXXConstructorDecl>(found)) each.push_back(constructor);
    if (const auto* pattern = dyn_cast<FunctionTemplateDecl>(found)) {
      for (FunctionDecl* instance : pattern->specializations()) {
        if (instance->isUsed()) each.push_back(cast<CXXConstructorDecl>(instance));
      }
    }
    for (CXXConstructorDecl* constructor : each) {
      if (constructor->isDeleted() || constructor->isTrivial() || constructor->isCopyOrMoveConstructor() ||
          constructor->isConsteval() || !complete_signature(constructor, sema))
        continue;
      sema.MarkFunctionReferenced(record->getLocation(), constructor);
      wanted.constructors.push_back(constructor);
      wanted.decls.push_back(global_decl(constructor));
    }
  }
}

void add_casts(const Stmt* node, const ParmVarDecl* parameter, llvm::SmallSetVector<QualType, 2>& types) {
  if (!node) return;
  const auto* cast = dyn_cast<CastExpr>(node);
  const auto* name = cast ? dyn_cast<DeclRefExpr>(cast->getSubExpr()->IgnoreParenImpCasts()) : nullptr;
  if (name && name->getDecl() == parameter && cast->getType()->isPointerType() && !cast->getType()->isVoidPointerType())
    types.insert(cast->getType().getCanonicalType());
  for (const Stmt* child : node->children()) add_casts(child, parameter, types);
}

}  // namespace

QualType meant_type(const ParmVarDecl* parameter, const FunctionDecl* function, const Origins& origins) {
  llvm::SmallSetVector<QualType, 2> types;
  if (parameter->getType()->isVoidPointerType() && origins.is_user(function))
    add_casts(function->getBody(), parameter, types);
  const RecordDecl* record = types.size() == 1 ? types[0]->getPointeeType()->getAsRecordDecl() : nullptr;
  return record && origins.is_user(record) ? types[0] : parameter->getType();
}

bool has_complete_signature(const FunctionDecl* function) {
  const auto complete = [](QualType type) { return type->isVoidType() || !type->isIncompleteType(); };
  return complete(function->getReturnType()) &&
         std::ranges::all_of(function->parameters(), complete, &ParmVarDecl::getType);
}

GlobalDecl global_decl(const FunctionDecl* function) {
  if (const auto* constructor = dyn_cast<CXXConstructorDecl>(function)) {
    return {constructor, constructor->getParent()->getNumVBases() == 0 ? Ctor_Base : Ctor_Complete};
  }
  if (const auto* destructor = dyn_cast<CXXDestructorDecl>(function)) return {destructor, Dtor_Complete};
  return {function};
}

void adopt_named(const spec::Declarations& spec, Origins& origins) {
  const Names followed = handlers_and_cells(spec);
  const Names called = callees(spec);
  walk(origins.context().getTranslationUnitDecl(), [&](Decl* decl) {
    const auto* with_name = dyn_cast<NamedDecl>(decl);
    if (!with_name) return isa<LinkageSpecDecl>(decl);
    if (const auto* space = dyn_cast<NamespaceDecl>(decl))
      return space->getName() != "std" && !space->getName().starts_with("__");
    if (!isa<FunctionDecl, FieldDecl, VarDecl>(decl)) return true;
    // A bare name such as "close" or "count" is the user's own, however many libraries have one too.
    const auto* method = dyn_cast<CXXMethodDecl>(decl);
    const auto* owner = dyn_cast<NamedDecl>(decl->getDeclContext());
    if (owner && !origins.is_user(decl) &&
        (followed.match(with_name, origins) || (method && method->isVirtual() && called.match(with_name, origins)))) {
      const std::string scoped = owner->getNameAsString() + "::" + with_name->getNameAsString();
      const auto spelled = [&](const std::string& name) { return name.find(scoped) != std::string::npos; };
      if (std::ranges::any_of(spec.handlers, spelled, &spec::Handler::function) ||
          std::ranges::any_of(spec.cells, spelled, &spec::Cell::name) ||
          std::ranges::any_of(spec.directives, spelled, &spec::Directive::name) ||
          std::ranges::any_of(spec.cells, [&](const spec::Cell& cell) {
            return std::ranges::any_of(cell.functions, spelled, &spec::StoreFunction::name);
          })) {
        origins.adopt(decl);
      }
    }
    return false;
  });
}

std::function<llvm::StringRef(const FunctionDecl*)> roles_in(const spec::Declarations& spec, const Origins& origins) {
  Names stores;
  Names spawns;
  for (const spec::Cell& cell : spec.cells) {
    for (const spec::StoreFunction& function : cell.functions) stores.add(function.name);
  }
  for (const spec::Directive& directive : spec.directives) {
    if (directive.kind == spec::Directive::Kind::Spawns) spawns.add(directive.name);
  }
  return [=, &origins](const FunctionDecl* function) -> llvm::StringRef {
    if (is_standard(function)) return "";
    return stores.match(function, origins) ? "store" : spawns.match(function, origins) ? "spawns" : "";
  };
}

UserCode index_user_code(const Origins& origins) {
  UserCode code;
  walk(origins.context().getTranslationUnitDecl(), [&](Decl* decl) {
    if (!origins.is_user(decl)) return isa<LinkageSpecDecl>(decl);
    if (auto* function = dyn_cast<FunctionDecl>(decl); function && !isa<CXXDeductionGuideDecl>(decl))
      code.functions.push_back(function);
    if (auto* variable = dyn_cast<VarDecl>(decl); variable && variable->hasGlobalStorage())
      code.variables.push_back(variable);
    if (auto* record = dyn_cast<RecordDecl>(decl); record && record->isThisDeclarationADefinition())
      code.records.push_back(record);
    return true;
  });
  return code;
}

Wanted force_wanted(const spec::Declarations& spec, const UserCode& code, const Origins& origins, Sema& sema) {
  const Names followed = handlers_and_cells(spec);
  const Names called = callees(spec);
  Wanted wanted;
  const auto force = [&](FunctionDecl* function) {
    if (function->isDeleted() || function->isConsteval() || function->isTrivial() ||
        !complete_signature(function, sema))
      return;
    sema.MarkFunctionReferenced(function->getLocation(), function);
    wanted.decls.push_back(global_decl(function));
  };
  for (FunctionDecl* function : code.functions) {
    if (const auto* method = dyn_cast<CXXMethodDecl>(function); method && method->isVirtual())
      complete_signature(function, sema);
    if (!followed.match(function, origins) && !called.match(function, origins)) continue;
    force(function);
    for (std::size_t index = 0; index < spec.handlers.size(); ++index) {
      const spec::Handler& handler = spec.handlers[index];
      if (handler.lambda.empty() || !named(handler.function, origins.outline(function))) continue;
      if (function->isImplicitlyInstantiable()) sema.InstantiateFunctionDefinition(function->getLocation(), function);
      if (!function->doesThisDeclarationHaveABody()) continue;
      LambdaFinder finder(origins, index, handler.lambda, wanted);
      finder.search(function->getBody(), function->getBody()->getBeginLoc());
      if (const auto* constructor = dyn_cast<CXXConstructorDecl>(function)) {
        for (const CXXCtorInitializer* member : constructor->inits()) {
          if (member->isWritten()) finder.search(member->getInit(), member->getSourceLocation());
        }
      }
    }
  }
  for (const Wanted::Lambda& lambda : wanted.lambdas) force(lambda.call);
  for (VarDecl* variable : code.variables) {
    if (variable->isStaticLocal() || (!followed.match(variable, origins) && !called.match(variable, origins))) continue;
    sema.MarkVariableReferenced(variable->getLocation(), variable);
    wanted.decls.emplace_back(variable);
  }
  for (RecordDecl* record : code.records) {
    if (auto* with_members = dyn_cast<CXXRecordDecl>(record)) force_constructors(with_members, sema, wanted);
  }
  return wanted;
}

}  // namespace riffle::extractor
