#include "extractor/frontend/lock_attributes.hpp"

#include <clang/AST/Attr.h>
#include <clang/AST/ExprCXX.h>
#include <clang/AST/RecordLayout.h>

namespace riffle::extractor {

using namespace clang;

namespace {

using Root = LockEffect::Root;

class Reader {
 public:
  Reader(const FunctionDecl* function, llvm::function_ref<std::string(const VarDecl*)> symbol_of)
      : function_(function), context_(function->getASTContext()), symbol_of_(symbol_of) {
    const auto* method = dyn_cast<CXXMethodDecl>(function);
    if (method && method->isImplicitObjectMemberFunction()) owner_ = method->getParent();
  }

  bool of_guard() const { return owner_ && owner_->hasAttr<ScopedLockableAttr>(); }

  std::vector<LockEffect> read() {
    // A later declaration inherits the attributes of an earlier one, and may repeat them.
    for (const FunctionDecl* each = function_->getMostRecentDecl(); each; each = each->getPreviousDecl()) {
      for (const Attr* attribute : each->attrs()) read(attribute);
      if (!effects_.empty()) break;
    }
    if (!of_guard() || !isa<CXXDestructorDecl>(function_)) return std::move(effects_);
    // A destructor's attribute speaks of the guard, whose end undoes what its constructor did.
    if (const ReleaseCapabilityAttr* gives = release_by_constructor())
      return {own_lock({LockEffect::Kind::Acquire, mode(gives->isShared())})};
    if (effects_.empty()) keep(own_lock({LockEffect::Kind::Release}));
    return std::move(effects_);
  }

 private:
  static LockEffect::Mode mode(bool shared) { return shared ? LockEffect::Mode::Shared : LockEffect::Mode::Exclusive; }

  const ReleaseCapabilityAttr* release_by_constructor() const {
    for (const CXXConstructorDecl* constructor : owner_->ctors()) {
      if (const auto* gives = constructor->getAttr<ReleaseCapabilityAttr>(); gives && gives->args_size() != 0)
        return gives;
    }
    return nullptr;
  }

  void read(const Attr* attribute) {
    using Kind = LockEffect::Kind;
    const bool makes_guard = of_guard() && isa<CXXConstructorDecl>(function_);
    if (const auto* takes = dyn_cast<AcquireCapabilityAttr>(attribute)) {
      add({Kind::Acquire, mode(takes->isShared())}, takes->args());
    } else if (const auto* gives = dyn_cast<ReleaseCapabilityAttr>(attribute)) {
      add({Kind::Release}, gives->args());
    } else if (const auto* tries = dyn_cast<TryAcquireCapabilityAttr>(attribute)) {
      add_try(tries->isShared(), tries->getSuccessValue(), tries->args());
    } else if (const auto* alone = dyn_cast<ExclusiveTrylockFunctionAttr>(attribute)) {
      add_try(false, alone->getSuccessValue(), alone->args());
    } else if (const auto* shared = dyn_cast<SharedTrylockFunctionAttr>(attribute)) {
      add_try(true, shared->getSuccessValue(), shared->args());
    } else if (const auto* adopts = dyn_cast<RequiresCapabilityAttr>(attribute); adopts && makes_guard) {
      add({Kind::Keep}, adopts->args());
    } else if (const auto* defers = dyn_cast<LocksExcludedAttr>(attribute); defers && makes_guard) {
      add({Kind::Keep}, defers->args());
    } else if (const auto* asserts = dyn_cast<AssertCapabilityAttr>(attribute)) {
      add({Kind::Keep}, asserts->args());
    } else if (const auto* asserts_alone = dyn_cast<AssertExclusiveLockAttr>(attribute)) {
      add({Kind::Keep}, asserts_alone->args());
    } else if (const auto* asserts_shared = dyn_cast<AssertSharedLockAttr>(attribute)) {
      add({Kind::Keep}, asserts_shared->args());
    }
  }

  void add_try(bool shared, const Expr* success, llvm::iterator_range<Expr**> locks) {
    LockEffect effect{LockEffect::Kind::Try, mode(shared)};
    if (Expr::EvalResult value; !success->isValueDependent() && success->EvaluateAsInt(value, context_))
      effect.success = value.Val.getInt().getExtValue();
    add(effect, locks);
  }

  void add(const LockEffect& plain, llvm::iterator_range<Expr**> locks) {
    if (locks.empty()) keep(own_lock(plain));
    for (const Expr* lock : locks) {
      LockEffect effect = plain;
      if (!lock_in(lock, effect)) effect.root = Root::Unknown;
      keep(effect);
    }
  }

  void keep(const LockEffect& effect) {
    const auto same = [&](const LockEffect& one) {
      return std::tie(one.root, one.parameter, one.global, one.path) ==
                 std::tie(effect.root, effect.parameter, effect.global, effect.path) &&
             (one.kind == effect.kind || one.kind == LockEffect::Kind::Keep || effect.kind == LockEffect::Kind::Keep);
    };
    const auto earlier = std::ranges::find_if(effects_, same);
    if (earlier == effects_.end()) return effects_.push_back(effect);
    if (earlier->kind == LockEffect::Kind::Keep) *earlier = effect;
  }

  LockEffect own_lock(LockEffect effect) const {
    if (!owner_) return effect;
    effect.root = of_guard() ? Root::Guard : Root::Parameter;
    if (!of_guard()) effect.path = {0};
    return effect;
  }

  /// Follows the expression to the lock that it is or points to.
  bool lock_in(const Expr* lock, LockEffect& effect) const {
    lock = lock->IgnoreParenImpCasts();
    if (lock->isTypeDependent()) return false;
    if (isa<CXXThisExpr>(lock)) return effect = own_lock(effect), true;
    const RecordDecl* record = lock->getType()->getAsRecordDecl();
    const bool smart = record && record->getName().ends_with("_ptr");
    return lock->getType()->isPointerType() || smart ? target_of(lock, effect) : address_of(lock, effect);
  }

  bool target_of(const Expr* pointer, LockEffect& effect) const {
    pointer = pointer->IgnoreParenImpCasts();
    if (isa<CXXThisExpr>(pointer)) return start(effect, 0);
    if (const auto* unary = dyn_cast<UnaryOperator>(pointer); unary && unary->getOpcode() == UO_AddrOf)
      return address_of(unary->getSubExpr(), effect);
    if (const Expr* smart = smart_pointer_in(pointer)) return target_of(smart, effect);
    const auto* name = dyn_cast<DeclRefExpr>(pointer);
    if (const auto* parameter = name ? dyn_cast<ParmVarDecl>(name->getDecl()) : nullptr;
        parameter && parameter->getType()->isPointerType())
      return start(effect, position_of(parameter));
    return address_of(pointer, effect) && load(effect);
  }

  bool address_of(const Expr* object, LockEffect& effect) const {
    object = object->IgnoreParenImpCasts();
    if (const auto* unary = dyn_cast<UnaryOperator>(object))
      return unary->getOpcode() == UO_Deref && target_of(unary->getSubExpr(), effect);
    if (const Expr* smart = smart_pointer_in(object)) return target_of(smart, effect);
    const auto* member = dyn_cast<MemberExpr>(object);
    const auto* name = dyn_cast<DeclRefExpr>(object);
    const ValueDecl* decl = member ? member->getMemberDecl() : name ? name->getDecl() : nullptr;
    if (!decl) return false;
    const bool refers = decl->getType()->isReferenceType();
    if (const auto* parameter = dyn_cast<ParmVarDecl>(decl)) return refers && start(effect, position_of(parameter));
    if (const auto* global = dyn_cast<VarDecl>(decl)) {
      effect.root = Root::Global;
      effect.global = symbol_of_(global);
      effect.path = {0};
      return !refers || load(effect);
    }
    const auto* field = dyn_cast<FieldDecl>(decl);
    if (!field || !member) return false;
    const Expr* base = member->getBase();
    if (!(member->isArrow() ? target_of(base, effect) : address_of(base, effect))) return false;
    effect.path.back() += offset_of_base(base) + static_cast<std::int64_t>(context_.getFieldOffset(field) / 8);
    return !refers || load(effect);
  }

  /// What the conversions to a base class around the expression add to its address.
  std::int64_t offset_of_base(const Expr* converted) const {
    const auto* step = dyn_cast<ImplicitCastExpr>(converted->IgnoreParens());
    if (!step) return 0;
    std::int64_t offset = offset_of_base(step->getSubExpr());
    const QualType from = step->getSubExpr()->getType();
    const CXXRecordDecl* derived = (from->isPointerType() ? from->getPointeeType() : from)->getAsCXXRecordDecl();
    for (const CXXBaseSpecifier* base : step->path()) {
      const ASTRecordLayout& layout = context_.getASTRecordLayout(derived);
      derived = base->getType()->getAsCXXRecordDecl();
      offset +=
          (base->isVirtual() ? layout.getVBaseClassOffset(derived) : layout.getBaseClassOffset(derived)).getQuantity();
    }
    return offset;
  }

  /// The operand of a smart pointer's `*`, `->` or `get`. Its first word is what those give.
  static const Expr* smart_pointer_in(const Expr* use) {
    const auto* call = dyn_cast<CallExpr>(use);
    const auto* method = call ? dyn_cast_or_null<CXXMethodDecl>(call->getDirectCallee()) : nullptr;
    if (!method || method->getNumParams() != 0 || !method->getParent()->getName().contains("_ptr")) return nullptr;
    const auto* named = dyn_cast<CXXMemberCallExpr>(call);
    return named ? named->getImplicitObjectArgument() : call->getArg(0);
  }

  unsigned position_of(const ParmVarDecl* parameter) const {
    return parameter->getFunctionScopeIndex() + (owner_ ? 1 : 0);
  }
  static bool start(LockEffect& effect, unsigned parameter) {
    effect.root = Root::Parameter;
    effect.parameter = parameter;
    effect.path = {0};
    return true;
  }
  static bool load(LockEffect& effect) { return effect.path.push_back(0), true; }

  const FunctionDecl* function_;
  const ASTContext& context_;
  llvm::function_ref<std::string(const VarDecl*)> symbol_of_;
  const CXXRecordDecl* owner_ = nullptr;
  std::vector<LockEffect> effects_;
};

}  // namespace

void describe_locking(const FunctionDecl* decl, llvm::function_ref<std::string(const VarDecl*)> symbol_of,
                      Function& function) {
  Reader reader(decl, symbol_of);
  function.locking = reader.read();
  function.of_guard = reader.of_guard();
}

}  // namespace riffle::extractor
