#include "extractor/survey/call_kinds.hpp"

#include <clang/AST/Attr.h>
#include <llvm/Support/Regex.h>

#include "extractor/policy/asio_policy.hpp"
#include "extractor/policy/library_policy.hpp"
#include "extractor/survey/synchronizers.hpp"

namespace riffle::extractor {

using namespace clang;

namespace {

/// The object, or else the first argument.
Synchronizer operand_of(const Invocation& call) {
  const Expr* operand = call.object ? call.object : call.arguments.empty() ? nullptr : call.arguments[0];
  return operand ? synchronizer_within(operand->IgnoreParenImpCasts()->getType()) : Synchronizer::None;
}

CallKind effect_on_lock(const Invocation& call, const std::string& name) {
  static const llvm::Regex kLocks(
      "(^|_|try|rd|wr|read|write|timed|spin|shared|mutex)lock(_?shared|_for|_until|read|write)?$");
  static const llvm::Regex kWaits("^(timed_?)?wait(_?for.*|_until)?$|(cond|cnd)_(timed)?wait$");
  if (isa<CXXConstructorDecl, CXXDestructorDecl>(call.callee)) return CallKind::Other;
  const bool on_lock = operand_of(call) == Synchronizer::Lock;
  if (call.callee->hasAttr<ReleaseCapabilityAttr>() || name.find("unlock") != std::string::npos)
    return CallKind::Unlocks;
  // Those of a weak_ptr and of std::lock are not meant.
  if (call.callee->hasAttr<AcquireCapabilityAttr>() || call.callee->hasAttr<TryAcquireCapabilityAttr>() ||
      (kLocks.match(name) && !call.result->isRecordType() &&
       (call.object || call.arguments.size() < 2 || name != "lock")))
    return CallKind::Locks;
  if (call.callee->hasAttr<AssertCapabilityAttr>() || (on_lock && name.starts_with("assert")))
    return CallKind::NeedsLock;
  if (!on_lock) return CallKind::Other;
  if (kWaits.match(name)) {
    const RecordDecl* on = call.object ? innermost(call.object->getType())->getAsRecordDecl() : nullptr;
    return !on || lower_name(on).find("cond") != std::string::npos ? CallKind::NeedsLock : CallKind::Other;
  }
  if (call.object) return CallKind::Other;
  return name.ends_with("_init")      ? CallKind::InitializesLock
         : name.ends_with("_destroy") ? CallKind::DestroysLock
                                      : CallKind::Other;
}

CallKind effect_on_threads(const Invocation& call, const std::string& name) {
  static const llvm::Regex kCreates("^(pthread|thrd|uv_thread)_create$");
  static const llvm::Regex kJoins("^(pthread|thrd|uv_thread)_(join|detach)$");
  static const llvm::Regex kPosts("^(post|submit|enqueue|schedule|execute|spawn|async|dispatch|defer)");
  const bool hands_code =
      llvm::any_of(call.arguments, [](const Expr* one) { return is_callable(one->IgnoreParenImpCasts()->getType()); });
  const bool on_thread = call.object && operand_of(call) == Synchronizer::Thread;
  const bool makes_thread = !call.result->isReferenceType() && synchronizer_within(call.result) == Synchronizer::Thread;
  if (kCreates.match(name) || (hands_code && (on_thread || makes_thread)) ||
      (on_thread && (name.starts_with("start") || name == "launch")))
    return CallKind::StartsThread;
  if (kJoins.match(name) || (on_thread && (name == "join" || name == "detach" || name == "wait")))
    return CallKind::Joins;
  return hands_code && (in_asio(call.callee) || kPosts.match(name)) ? CallKind::PostsTask : CallKind::Other;
}

/// Into a smart pointer or an atomic.
bool stores_pointer(const Invocation& call, const std::string& name) {
  static const llvm::Regex kStores("^(reset|store|exchange|compare_exchange_.*|swap)$");
  const auto is_pointer = [](const Expr* argument) {
    const QualType type = argument->IgnoreParenImpCasts()->getType();
    const RecordDecl* record = type->getAsRecordDecl();
    return record ? family_of(record) == Family::SharedPointer || family_of(record) == Family::UniquePointer
                  : type->isPointerType() && !isa<CXXDefaultArgExpr>(argument);
  };
  return call.object && (kStores.match(name) || call.callee->getOverloadedOperator() == OO_Equal) &&
         (operand_of(call) == Synchronizer::Atomic || is_pointer(call.object)) &&
         llvm::any_of(call.arguments, is_pointer);
}

}  // namespace

std::optional<Invocation> Invocation::of(const Stmt* node) {
  if (const auto* made = dyn_cast<CXXConstructExpr>(node))
    return Invocation{made->getConstructor(), nullptr, {made->getArgs(), made->getNumArgs()}, made->getType()};
  const auto* call = dyn_cast<CallExpr>(node);
  if (!call) return std::nullopt;
  Invocation found{call->getDirectCallee(), nullptr, {call->getArgs(), call->getNumArgs()}, call->getType()};
  if (const auto* member = dyn_cast<CXXMemberCallExpr>(call)) {
    found.object = member->getImplicitObjectArgument();
  } else if (isa<CXXOperatorCallExpr>(call) && found.callee && found.callee->isCXXInstanceMember()) {
    found.object = found.arguments.front();
    found.arguments = found.arguments.drop_front();
  }
  return found;
}

CallKind kind_of(const Invocation& call) {
  static const llvm::Regex kInserts("^(try_?)?(push|insert|emplace|add|append|put|enqueue|splice)");
  if (!call.callee) return CallKind::Other;
  const std::string name = lower_name(call.callee);
  for (const auto effect : {effect_on_lock, effect_on_threads}) {
    if (const CallKind kind = effect(call, name); kind != CallKind::Other) return kind;
  }
  const RecordDecl* on = call.object ? call.object->getType()->getAsRecordDecl() : nullptr;
  const OverloadedOperatorKind symbol = call.callee->getOverloadedOperator();
  if (operand_of(call) == Synchronizer::Atomic &&
      (name.starts_with("fetch_") ||
       llvm::is_contained({OO_PlusPlus, OO_MinusMinus, OO_PlusEqual, OO_MinusEqual}, symbol)))
    return CallKind::Counts;
  const bool inserts = on && family_of(on) != Family::Text &&
                       (kInserts.match(name) || (symbol == OO_Subscript && family_of(on) == Family::Map));
  return inserts || stores_pointer(call, name) ? CallKind::Inserts : CallKind::Other;
}

bool is_guard(QualType type) {
  static const llvm::Regex kName("(^|[^bc])lock|guard");
  const CXXRecordDecl* record = type->getAsCXXRecordDecl();
  if (!record || !record->hasDefinition() || record->hasTrivialDestructor()) return false;
  if (record->hasAttr<ScopedLockableAttr>()) return true;
  const std::string name = lower_name(record);
  if (is_standard(record)) return kName.match(name) && family_of(record) == Family::None;
  return llvm::any_of(record->ctors(), [&](const CXXConstructorDecl* one) {
    return !one->isCopyOrMoveConstructor() && !one->param_empty() &&
           (synchronizer_within(one->getParamDecl(0)->getType()) == Synchronizer::Lock
                ? name.find("cond") == std::string::npos && std::ranges::distance(record->fields()) <= 2
                : name.ends_with("lock") && kName.match(name));
  });
}

bool is_borrowing(QualType type) {
  static const llvm::Regex kName("(span|view|iterator|slice)$");
  const RecordDecl* record = type->getAsRecordDecl();
  if (record) return kName.match(lower_name(record));
  return (type->isPointerType() || type->isReferenceType()) &&
         synchronizer_within(type->getPointeeType()) == Synchronizer::None;
}

bool is_callable(QualType type) {
  const CXXRecordDecl* record = type.getNonReferenceType()->getAsCXXRecordDecl();
  if (!record) return type->isFunctionType() || type->isFunctionPointerType() || type->isMemberFunctionPointerType();
  return record->isLambda() || family_of(record) == Family::Callable ||
         lower_name(record).find("_bind") != std::string::npos;
}

}  // namespace riffle::extractor
