// A body is read in the order of its text, with a stack of the locks that are held. A lambda counts as a part of the
// function around it, unless that starts or registers it.
#include "extractor/survey/routines.hpp"

#include <clang/AST/ASTLambda.h>
#include <clang/AST/Attr.h>
#include <clang/AST/StmtCXX.h>
#include <llvm/ADT/DenseSet.h>
#include <llvm/Support/Regex.h>
#include <llvm/Support/SaveAndRestore.h>

#include "extractor/policy/library_policy.hpp"
#include "extractor/survey/call_kinds.hpp"
#include "extractor/survey/synchronizers.hpp"

namespace riffle::extractor {

using namespace clang;
using Routine = Survey::Routine;

namespace {

constexpr int kMaxLocals = 3;

const ValueDecl* named_by(const Stmt* node) {
  if (const auto* member = dyn_cast<MemberExpr>(node)) return member->getMemberDecl();
  const auto* name = dyn_cast<DeclRefExpr>(node);
  return name ? name->getDecl() : nullptr;
}

bool is_of_this(const MemberExpr* member) { return isa<CXXThisExpr>(member->getBase()->IgnoreParenImpCasts()); }

bool is_state(const ValueDecl* decl) {
  const auto* variable = dyn_cast_or_null<VarDecl>(decl);
  return variable ? variable->hasGlobalStorage() : isa_and_nonnull<FieldDecl>(decl);
}

/// Visits an expression, and the initializers of the locals in it, but not the bodies of lambdas.
void trace(const Stmt* node, llvm::function_ref<void(const Stmt*)> visit, int depth = 0) {
  if (!node) return;
  visit(node);
  const auto* local = dyn_cast_or_null<VarDecl>(named_by(node));
  if (local && local->isLocalVarDecl() && depth < kMaxLocals) trace(local->getInit(), visit, depth + 1);
  if (isa<LambdaExpr>(node)) return;
  for (const Stmt* child : node->children()) trace(child, visit, depth);
}

bool leaves(const Stmt* node) {
  const auto* block = dyn_cast<CompoundStmt>(node);
  if (block) return !block->body_empty() && leaves(block->body_back());
  const auto* expression = dyn_cast<Expr>(node);
  return isa<ReturnStmt, BreakStmt, ContinueStmt, GotoStmt, CXXThrowExpr>(expression ? expression->IgnoreImplicit()
                                                                                     : node);
}

const RecordDecl* plain_pointee(QualType type, const Origins& origins) {
  const RecordDecl* record = type->getPointeeType().isNull() ? nullptr : type->getPointeeType()->getAsRecordDecl();
  record = record ? record->getDefinition() : nullptr;
  return record && origins.is_user(record) && is_plain(record) ? record : nullptr;
}

/// The first plain struct with a lock, an atomic or a thread that it is handed, or else its first parameter's.
const RecordDecl* struct_served_by(const FunctionDecl* function, const Origins& origins) {
  for (const ParmVarDecl* parameter : function->parameters()) {
    const RecordDecl* record = plain_pointee(parameter->getType(), origins);
    if (record && !Holdings(record, origins).own.empty()) return record;
  }
  return function->param_empty() ? nullptr : plain_pointee(function->getParamDecl(0)->getType(), origins);
}

/// The code that a call is handed.
struct Handed {
  llvm::SmallVector<const FunctionDecl*, 1> functions;
  bool with_this = false;
  bool borrows_locals = false;  // so it is called before they are gone
};

Handed handed_to(const Invocation& call) {
  Handed handed;
  llvm::DenseSet<const Stmt*> callees;
  const auto visit = [&](const Stmt* node) {
    if (const auto* inner = dyn_cast<CallExpr>(node)) callees.insert(inner->getCallee()->IgnoreParenImpCasts());
    if (const auto* member = dyn_cast<MemberExpr>(node);
        member && lower_name(member->getMemberDecl()) != "shared_from_this")
      callees.insert(member->getBase()->IgnoreParenImpCasts());
    if (callees.contains(node)) return;
    handed.with_this |= isa<CXXThisExpr>(node);
    if (const auto* function = dyn_cast_or_null<FunctionDecl>(named_by(node))) handed.functions.push_back(function);
    const auto* lambda = dyn_cast<LambdaExpr>(node);
    if (!lambda) return;
    if (!lambda->isGenericLambda()) handed.functions.push_back(lambda->getCallOperator());
    for (const LambdaCapture& capture : lambda->captures()) {
      const bool by_reference = capture.capturesVariable() && capture.getCaptureKind() == LCK_ByRef;
      handed.with_this |=
          capture.capturesThis() || (capture.capturesVariable() && lower_name(capture.getCapturedVar()) == "self");
      handed.borrows_locals |= by_reference;
    }
  };
  for (const Expr* argument : call.arguments) trace(argument, visit);
  return handed;
}

class Reader {
 public:
  /// `host` is the function itself, or the one that has this lambda.
  Reader(const FunctionDecl* function, const FunctionDecl* host, Naming& naming, Survey& survey)
      : function_(function), host_(host), naming_(naming), origins_(naming.origins()), survey_(survey) {}

  void read() && {
    if (survey_.routines.contains(naming_.key(function_))) return;
    describe();
    if (const auto* constructor = dyn_cast<CXXConstructorDecl>(function_)) {
      for (const CXXCtorInitializer* member : constructor->inits()) walk(member->getInit());
    }
    walk(function_->getBody());
    if (!held_.empty()) routine_.traits |= Survey::kUnbalanced;
    if (is_borrowing(function_->getReturnType())) routine_.traits |= Survey::kLends;
    survey_.routines.emplace(naming_.key(function_), std::move(routine_));
  }

 private:
  struct Hold {
    DeclKey lock;
    const ValueDecl* guard = nullptr;
  };

  void describe() {
    const auto* method = dyn_cast<CXXMethodDecl>(host_);
    const bool is_method = method && method->isInstance();
    routine_ = {.named = naming_.callee(host_),
                .at = origins_.locate(function_->getLocation()),
                .kind = isa<CXXConstructorDecl, CXXDestructorDecl>(function_) ? Routine::Kind::Special
                        : !is_method                                          ? Routine::Kind::Free
                        : method->isConst()                                   ? Routine::Kind::ConstMethod
                                                                              : Routine::Kind::Method,
                .exported = function_ == host_ && function_->isExternallyVisible() &&
                            (!method || method->getAccess() == AS_public),
                .is_inline = function_->isInlined() || function_->isTemplateInstantiation()};
    const RecordDecl* owner = is_method ? method->getParent() : struct_served_by(host_, origins_);
    if (owner) routine_.owner = naming_.key(owner);
    if (function_ != host_) return;
    if (const RecordDecl* made = plain_pointee(function_->getReturnType(), origins_))
      routine_.makes = naming_.key(made);
    if (method) add_overridden(method);
    const FunctionDecl* newest = function_->getMostRecentDecl();
    if (newest->hasAttr<RequiresCapabilityAttr>() || llvm::any_of(function_->parameters(), [](const ParmVarDecl* one) {
          return is_guard(one->getType().getNonReferenceType());
        }))
      routine_.traits |= Survey::kNeedsLock;
    const CallKind own = kind_of({.callee = newest, .result = newest->getReturnType()});
    if (own == CallKind::Locks || own == CallKind::Unlocks || is_guard(function_->getReturnType()))
      routine_.traits |= Survey::kUnbalanced;
  }

  void add_overridden(const CXXMethodDecl* method) {
    for (const CXXMethodDecl* base : method->overridden_methods()) {
      routine_.overridden.insert(naming_.key(base));
      add_overridden(base);
    }
  }

  void walk(const Stmt* node) {
    if (!node) return;
    if (const auto* choice = dyn_cast<IfStmt>(node)) return walk_choice(choice);
    if (const auto* lambda = dyn_cast<LambdaExpr>(node)) {
      for (const Expr* capture : lambda->capture_inits()) walk(capture);
      if (!apart_.contains(lambda->getCallOperator())) walk(lambda->getBody());
      return;
    }
    if (const auto* initializer = dyn_cast<CXXDefaultInitExpr>(node)) return walk(initializer->getExpr());
    const std::optional<Invocation> call = Invocation::of(node);
    const CallKind kind = call ? kind_of(*call) : CallKind::Other;
    if (call && call->callee) note_handed_code(node, *call, kind);
    const llvm::SaveAndRestore inside(in_loop_, in_loop_ || isa<WhileStmt, DoStmt, ForStmt, CXXForRangeStmt>(node));
    for (const Stmt* child : node->children()) walk(child);
    if (const auto* member = dyn_cast<MemberExpr>(node); member && is_of_this(member))
      note_own_member(member->getMemberDecl());
    if (call) note_call(*call, kind);
    if (const ValueDecl* decl = named_by(node)) note_name(decl);
    if (const auto* block = dyn_cast<CompoundStmt>(node)) end_scope(block);
    if (const auto* declarations = dyn_cast<DeclStmt>(node)) begin_guards(declarations);
    note_values(node);
  }

  void walk_choice(const IfStmt* choice) {
    for (const Stmt* part : std::initializer_list<const Stmt*>{
             choice->getInit(), choice->getConditionVariableDeclStmt(), choice->getCond()})
      walk(part);
    note_test(choice->getCond());
    const std::vector<Hold> before = held_;
    std::optional<std::vector<Hold>> fewest;
    for (const Stmt* branch : {choice->getThen(), choice->getElse()}) {
      held_ = before;
      walk(branch);
      if ((!branch || !leaves(branch)) && (!fewest || held_.size() < fewest->size())) fewest = held_;
    }
    held_ = fewest.value_or(held_);
    if (const auto* declarations = dyn_cast_or_null<DeclStmt>(choice->getInit())) end_guards(declarations);
  }

  /// The last field, global or function of the user's that the expression names.
  DeclKey lock_named_in(const Stmt* expression) {
    const ValueDecl* lock = nullptr;
    trace(expression, [&](const Stmt* node) {
      const ValueDecl* decl = named_by(node);
      if (!lock && decl && origins_.is_user(decl) && (is_state(decl) || isa<FunctionDecl>(decl))) lock = decl;
    });
    return lock ? naming_.key(lock) : "";
  }

  void begin_guards(const DeclStmt* declarations) {
    for (const Decl* decl : declarations->decls()) {
      const auto* variable = dyn_cast<VarDecl>(decl);
      if (variable && is_guard(variable->getType())) held_.push_back({lock_named_in(variable->getInit()), variable});
    }
  }

  void end_guards(const DeclStmt* declarations) {
    std::erase_if(held_, [&](const Hold& one) { return llvm::is_contained(declarations->decls(), one.guard); });
  }

  void end_scope(const CompoundStmt* block) {
    for (const Stmt* statement :
         held_.empty() ? llvm::ArrayRef<Stmt*>() : llvm::ArrayRef(block->body_begin(), block->size())) {
      if (const auto* declarations = dyn_cast<DeclStmt>(statement)) end_guards(declarations);
    }
  }

  void note_locking(const Invocation& call, CallKind kind) {
    const Expr* operand = call.object ? call.object : call.arguments.empty() ? nullptr : call.arguments[0];
    const ValueDecl* guard =
        operand && is_guard(operand->getType()) ? named_by(operand->IgnoreParenImpCasts()) : nullptr;
    const DeclKey named = lock_named_in(operand);
    const DeclKey& lock = named.empty() && origins_.is_user(call.callee) ? naming_.key(call.callee) : named;
    if (kind == CallKind::Locks) {
      if (!guard || std::ranges::count(held_, guard, &Hold::guard) == 0) held_.push_back({lock, guard});
      has_locked_ = true;
    } else if (held_.empty()) {
      if (!has_locked_ && !guard) routine_.traits |= Survey::kNeedsLock;
    } else if (kind == CallKind::Unlocks) {
      const auto own = std::ranges::find(held_, lock, &Hold::lock);
      held_.erase(own == held_.end() ? own - 1 : own);
    }
  }

  void note_call(const Invocation& call, CallKind kind) {
    const RecordDecl* on = call.object ? call.object->getType()->getAsRecordDecl() : nullptr;
    const bool is_callback = on && (family_of(on) == Family::Callable || top_namespace(on) == "__riffle");
    if (is_callback && call.callee && call.callee->getOverloadedOperator() == OO_Call && !call.result->isVoidType())
      routine_.traits |= Survey::kAsksCallback;
    if (!call.callee) return;
    if (const auto* method = dyn_cast<CXXMethodDecl>(call.callee); method && call.object)
      note_method_call(method, call.object);
    if (is_standard(call.callee) && lower_name(call.callee).starts_with("atomic_") && !call.arguments.empty() &&
        call.arguments[0]->getType()->isPointerType() && !lock_named_in(call.arguments[0]).empty())
      routine_.traits |= Survey::kAccessesAtomically;
    if (isa<CXXConstructorDecl>(call.callee) && origins_.is_user(call.callee)) add_call(call.callee);
    note_constants(call);
    switch (kind) {
      case CallKind::Locks:
      case CallKind::Unlocks:
      case CallKind::NeedsLock: return note_locking(call, kind);
      case CallKind::InitializesLock: routine_.traits |= Survey::kInitializes; return;
      case CallKind::DestroysLock: routine_.traits |= Survey::kDestroys; return;
      case CallKind::StartsThread: routine_.traits |= Survey::kStarts; return;
      case CallKind::PostsTask: routine_.traits |= Survey::kPosts; return;
      case CallKind::Joins: routine_.traits |= Survey::kJoins; return;
      case CallKind::Inserts: return note_filled(call.object);
      case CallKind::Counts: return add_identifiers(call.object, routine_.counts);
      case CallKind::Other: break;
    }
    if (call.callee->getOverloadedOperator() == OO_Equal && call.object && call.arguments.size() == 1)
      note_assignment(call.object, call.arguments[0]);
    if (lower_name(call.callee) == "store" && call.object && !call.arguments.empty())
      note_assignment(call.object, call.arguments[0]);
  }

  // make_shared and its kin stand for the one constructor that takes so many arguments.
  const FunctionDecl* maker_for(const Invocation& call) const {
    if (origins_.is_user(call.callee)) {
      return isa<CXXConstructorDecl>(call.callee) || plain_pointee(call.result, origins_) ||
                     lower_name(call.callee).find("init") != std::string::npos
                 ? call.callee
                 : nullptr;
    }
    const CXXRecordDecl* made =
        lower_name(call.callee).starts_with("make_") ? innermost(call.result)->getAsCXXRecordDecl() : nullptr;
    if (!made || !made->hasDefinition() || !origins_.is_user(made)) return nullptr;
    llvm::SmallVector<const CXXConstructorDecl*> fitting;
    for (const CXXConstructorDecl* one : made->ctors()) {
      if (!one->isCopyOrMoveConstructor() && one->getMinRequiredArguments() <= call.arguments.size() &&
          call.arguments.size() <= one->getNumParams())
        fitting.push_back(one);
    }
    return fitting.size() == 1 ? fitting[0] : nullptr;
  }

  void note_constants(const Invocation& call) {
    const FunctionDecl* maker = maker_for(call);
    if (!maker || maker->isImplicit()) return;
    Survey::Constants given(maker->getNumParams());
    for (unsigned index = 0; index < std::min(given.size(), call.arguments.size()); ++index) {
      const Expr* argument = call.arguments[index]->IgnoreImplicit();
      if (Expr::EvalResult value; maker->getParamDecl(index)->getType()->isIntegralOrEnumerationType() &&
                                  !argument->isValueDependent() && argument->EvaluateAsInt(value, origins_.context()))
        given[index] = value.Val.getInt().extOrTrunc(64).getExtValue();
    }
    survey_.add_call(naming_.key(maker), given);
  }

  void note_handed_code(const Stmt* node, const Invocation& call, CallKind kind) {
    // `Post("/orders", handler)` posts no task.
    const bool starts = kind == CallKind::StartsThread || (kind == CallKind::PostsTask && !starts_with_path(call));
    const auto has_code = [](const Expr* one) { return is_callable(one->getType()); };
    if (!starts &&
        (is_standard(call.callee) || isa<CXXConstructorDecl>(call.callee) || llvm::none_of(call.arguments, has_code)))
      return;
    const Handed handed = handed_to(call);
    const bool is_route = !starts && names_a_path(node);
    if (starts && handed.with_this) routine_.traits |= Survey::kHandsItself;
    if (!starts && !is_route && (handed.borrows_locals || !handed.with_this)) return;
    for (const FunctionDecl* function : handed.functions) {
      if (!origins_.is_user(function)) continue;
      const bool is_lambda = isLambdaCallOperator(function);
      if (starts) routine_.starts.insert(naming_.key(function));
      if (const auto named = is_lambda ? naming_.lambda_in(host_, function) : naming_.callee(function);
          named && kind != CallKind::StartsThread && (is_route || origins_.is_user(call.callee) || !starts))
        routine_.registers.insert({*named, origins_.is_user(call.callee) ? naming_.key(call.callee) : "", is_route});
      apart_.insert(function);
      if (is_lambda) Reader(function, host_, naming_, survey_).read();
    }
  }

  static bool starts_with_path(const Invocation& call) {
    return !is_callable(call.arguments[0]->IgnoreParenImpCasts()->getType()) && names_a_path(call.arguments[0]);
  }

  static bool names_a_path(const Stmt* call) {
    bool found = false;
    trace(call, [&](const Stmt* node) {
      const auto* text = dyn_cast<StringLiteral>(node);
      found = found || (text && text->isOrdinary() && text->getString().starts_with("/"));
    });
    return found;
  }

  void add_call(const FunctionDecl* callee) {
    if (callee->isImplicit() || apart_.contains(callee)) return;
    if (held_.empty()) {
      routine_.calls.insert(naming_.key(callee));
    } else {
      routine_.locked_calls.try_emplace(naming_.key(callee), held_.front().lock);
    }
  }

  void note_own_member(const ValueDecl* member) {
    if (isa<FieldDecl>(member)) {
      routine_.names_state = true;
    } else if (!own_calls_.insert(member).second || in_loop_) {
      routine_.traits |= Survey::kRepeatsCall;
    }
  }

  void note_name(const ValueDecl* decl) {
    if (!isa<FunctionDecl>(decl) && !is_state(decl)) return;
    if (!origins_.is_user(decl)) return;
    if (const auto* function = dyn_cast<FunctionDecl>(decl)) return add_call(function);
    const Synchronizer kind = synchronizer_within(decl->getType());
    if (kind == Synchronizer::Lock || kind == Synchronizer::Atomic) routine_.synchronizers.insert(naming_.key(decl));
    if (!isa<VarDecl>(decl) || decl->getType().isConstQualified()) return;
    routine_.globals.insert(naming_.key(decl));
    routine_.names_state = true;
  }

  void add_identifiers(const Stmt* expression, std::set<std::string>& identifiers) const {
    trace(expression, [&](const Stmt* node) {
      if (const ValueDecl* decl = named_by(node); is_state(decl) && decl->getIdentifier() && origins_.is_user(decl))
        identifiers.emplace(decl->getName());
    });
  }

  /// Whether the expression names a field of the function's own object that passes the test.
  static bool names_own_field(const Expr* expression, llvm::function_ref<bool(QualType)> test) {
    bool found = false;
    trace(
        expression,
        [&](const Stmt* node) {
          const auto* member = dyn_cast<MemberExpr>(node);
          found = found || (member && isa<FieldDecl>(member->getMemberDecl()) && is_of_this(member) &&
                            test(member->getMemberDecl()->getType()));
        },
        /*depth=*/kMaxLocals);
    return found;
  }

  void note_change(const Expr* target) {
    const auto* variable = dyn_cast_or_null<VarDecl>(named_by(target->IgnoreParenImpCasts()));
    if (variable && variable->hasLocalStorage() && !variable->getType()->isReferenceType()) return;
    add_identifiers(target, routine_.changes);
    if (names_own_field(target,
                        [&](QualType type) { return !type.isConstQualified() && !guards_itself(type, origins_); }))
      routine_.traits |= Survey::kChangesUnguarded;
  }

  void note_method_call(const CXXMethodDecl* method, const Expr* object) {
    if (!method->isConst()) note_change(object);
    if (origins_.is_user(method) &&
        names_own_field(object, [&](QualType type) { return guards_itself(type, origins_); }) &&
        std::exchange(has_called_a_part_, true))
      routine_.traits |= Survey::kCombinesSteps;
  }

  void note_test(const Stmt* condition) {
    add_identifiers(condition, routine_.tests);
    trace(condition, [&](const Stmt* node) {
      const auto* method = dyn_cast_or_null<CXXMethodDecl>(named_by(node));
      if (method && origins_.is_user(method)) routine_.tested_calls.insert(naming_.key(method));
    });
  }

  void note_filled(const Expr* target) {
    std::set<std::string> identifiers;
    add_identifiers(target, identifiers);
    if (!identifiers.empty()) routine_.traits |= Survey::kFills;
  }

  void note_assignment(const Expr* target, const Expr* value) {
    const QualType type = target->getType();
    const RecordDecl* record = type->getAsRecordDecl();
    const bool leads_on =
        type->isPointerType() || is_callable(type) ||
        (record && (family_of(record) == Family::SharedPointer || family_of(record) == Family::UniquePointer));
    const auto* variable = dyn_cast_or_null<VarDecl>(named_by(target->IgnoreParenImpCasts()));
    if (variable && variable->hasLocalStorage() && !variable->getType()->isReferenceType()) return;
    if (leads_on && !value->isNullPointerConstant(origins_.context(), Expr::NPC_ValueDependentIsNotNull))
      note_filled(target);
    bool adds = false;
    trace(value, [&](const Stmt* node) {
      adds = adds || (isa<BinaryOperator>(node) && cast<BinaryOperator>(node)->isAdditiveOp());
    });
    if (adds && !leads_on) add_identifiers(target, routine_.counts);
  }

  void note_loop(const Expr* condition, const Stmt* body) {
    static const llvm::Regex kName("run|loop|work|main|process|serve|poll");
    note_test(condition);
    int calls = 0;
    trace(body, [&](const Stmt* node) {
      const std::optional<Invocation> call = Invocation::of(node);
      calls += call && isa<CallExpr>(node) && kind_of(*call) != CallKind::NeedsLock ? 1 : 0;
    });
    if (calls != 0 && kName.match(lower_name(host_))) routine_.traits |= Survey::kLoops;
  }

  void note_values(const Stmt* node) {
    if (const auto* loop = dyn_cast<WhileStmt>(node)) note_loop(loop->getCond(), loop->getBody());
    if (const auto* loop = dyn_cast<DoStmt>(node)) note_loop(loop->getCond(), loop->getBody());
    if (const auto* loop = dyn_cast<ForStmt>(node))
      loop->getInc() ? note_test(loop->getCond()) : note_loop(loop->getCond(), loop->getBody());
    if (const auto* choice = dyn_cast<SwitchStmt>(node)) note_test(choice->getCond());
    if (const auto* choice = dyn_cast<ConditionalOperator>(node)) note_test(choice->getCond());
    if (const auto* result = dyn_cast<ReturnStmt>(node)) add_identifiers(result->getRetValue(), routine_.returns);
    if (const auto* deletion = dyn_cast<CXXDeleteExpr>(node);
        deletion && isa<CXXThisExpr>(deletion->getArgument()->IgnoreParenCasts()))
      routine_.traits |= Survey::kDestroys;
    if (const auto* unary = dyn_cast<UnaryOperator>(node);
        unary && unary->isIncrementDecrementOp() && unary->getType()->isArithmeticType())
      add_identifiers(unary->getSubExpr(), routine_.counts);
    if (const auto* unary = dyn_cast<UnaryOperator>(node); unary && unary->isIncrementDecrementOp())
      note_change(unary->getSubExpr());
    const auto* binary = dyn_cast<BinaryOperator>(node);
    if (!binary) return;
    if (binary->isAssignmentOp()) note_change(binary->getLHS());
    if (binary->isComparisonOp()) note_test(binary);
    if (binary->getOpcode() == BO_Assign) note_assignment(binary->getLHS(), binary->getRHS());
    if (binary->getOpcode() == BO_AddAssign || binary->getOpcode() == BO_SubAssign)
      add_identifiers(binary->getLHS(), routine_.counts);
  }

  const FunctionDecl* function_;
  const FunctionDecl* host_;
  Naming& naming_;
  const Origins& origins_;
  Survey& survey_;
  Routine routine_;
  std::vector<Hold> held_;
  bool has_locked_ = false;
  bool has_called_a_part_ = false;
  bool in_loop_ = false;
  llvm::DenseSet<const ValueDecl*> own_calls_;
  llvm::DenseSet<const FunctionDecl*> apart_;  // what it has started or registered, and so does not call
};

}  // namespace

void survey_function(const FunctionDecl* function, Naming& naming, Survey& survey) {
  Reader(function, function, naming, survey).read();
}

}  // namespace riffle::extractor
