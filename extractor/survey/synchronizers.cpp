#include "extractor/survey/synchronizers.hpp"

#include <clang/AST/DeclTemplate.h>

#include "extractor/policy/library_policy.hpp"
#include "extractor/policy/lock_wrappers.hpp"

namespace riffle::extractor {

using namespace clang;

namespace {

constexpr int kMaxDepth = 4;

bool has_method(const RecordDecl* record, llvm::StringRef name) {
  const auto* type = dyn_cast_or_null<CXXRecordDecl>(record->getDefinition());
  if (!type) return false;
  return llvm::any_of(type->methods(), [&](const CXXMethodDecl* one) { return lower_name(one) == name; }) ||
         llvm::any_of(type->bases(), [&](const CXXBaseSpecifier& base) {
           const RecordDecl* parent = base.getType()->getAsRecordDecl();
           return parent && base.getAccessSpecifier() == AS_public && has_method(parent, name);
         });
}

bool only_locks(const RecordDecl* record) {
  const auto* type = cast<CXXRecordDecl>(record->getDefinition());
  return type->getNumBases() == 0 && llvm::all_of(type->methods(), [](const CXXMethodDecl* one) {
           return !one->getIdentifier() || lower_name(one).find("lock") != std::string::npos;
         });
}

Synchronizer by_alias(QualType type) {
  for (const TypedefType* alias = nullptr; (alias = type->getAs<TypedefType>()); type = alias->desugar()) {
    const llvm::StringRef name = alias->getDecl()->getName();
    if (name == "pthread_t" || name == "thrd_t" || name == "uv_thread_t") return Synchronizer::Thread;
    if (name == "pthread_spinlock_t") return Synchronizer::Lock;
  }
  return Synchronizer::None;
}

Synchronizer of_wrapper(const RecordDecl* record, QualType type) {
  const std::string name = lower_name(record);
  const auto says = [&](const char* word) { return name.find(word) != std::string::npos; };
  if (lock_wrapper(type) == LockWrapper::Pure) return Synchronizer::Lock;
  if (is_standard(record)) return Synchronizer::None;
  if (name.ends_with("thread") && (has_method(record, "join") || has_method(record, "wait")))
    return Synchronizer::Thread;
  if (has_method(record, "unlock") && (says("mutex") || says("lock") || only_locks(record))) return Synchronizer::Lock;
  if (says("cond") && has_method(record, "wait")) return Synchronizer::Lock;
  return name.starts_with("atomic") ? Synchronizer::Atomic : Synchronizer::None;
}

bool is_implementation_of(const RecordDecl* part, const RecordDecl* whole) {
  const std::string name = lower_name(part);
  const std::string outer = lower_name(whole);
  return is_plain(part) ||
         (whole->Encloses(part) && (name.starts_with("impl") || name.ends_with("impl") || name == "private")) ||
         name == outer + "impl" || name == outer + "_impl" || name == outer + "private" ||
         (std::ranges::distance(whole->fields()) == 1 && whole->Encloses(part));
}

bool is_thread(const FieldDecl* field) { return synchronizer_within(field->getType()) == Synchronizer::Thread; }

}  // namespace

std::string lower_name(const NamedDecl* decl) { return decl && decl->getIdentifier() ? decl->getName().lower() : ""; }

bool is_plain(const RecordDecl* record) {
  const auto* type = dyn_cast<CXXRecordDecl>(record);
  return !type || type->isLambda() || llvm::none_of(type->decls(), [](const Decl* one) {
    const FunctionDecl* function = one->getAsFunction();
    return function && !isa<CXXConstructorDecl, CXXDestructorDecl>(function) &&
           !llvm::is_contained({OO_Equal, OO_EqualEqual, OO_ExclaimEqual, OO_Less, OO_Greater, OO_Spaceship},
                               function->getOverloadedOperator());
  });
}

Synchronizer synchronizer(QualType type) {
  if (type->isAtomicType()) return Synchronizer::Atomic;
  if (const Synchronizer found = by_alias(type); found != Synchronizer::None) return found;
  const RecordDecl* record = type->getAsRecordDecl();
  if (!record || type->isDependentType()) return Synchronizer::None;
  switch (family_of(record)) {
    case Family::Sync: return Synchronizer::Lock;
    case Family::Atomic: return Synchronizer::Atomic;
    case Family::Thread: return Synchronizer::Thread;
    case Family::Executor: return lower_name(record) == "strand" ? Synchronizer::Lock : Synchronizer::None;
    case Family::None: return of_wrapper(record, type);
    default: return Synchronizer::None;
  }
}

QualType innermost(QualType type) {
  if (const ArrayType* array = type->getAsArrayTypeUnsafe()) return innermost(array->getElementType());
  if (!type->getPointeeType().isNull()) return innermost(type->getPointeeType());
  const auto* instance = dyn_cast_or_null<ClassTemplateSpecializationDecl>(type->getAsRecordDecl());
  if (!instance || instance->getTemplateArgs().size() == 0) return type;
  const Family family = family_of(instance);
  const llvm::StringRef name = instance->getName();
  const bool holds = family == Family::Sequence || family == Family::Map || family == Family::UniquePointer ||
                     (family == Family::SharedPointer && name != "weak_ptr") || name == "array" || name == "optional" ||
                     name.ends_with("Ptr");
  const TemplateArgument& held = instance->getTemplateArgs()[family == Family::Map && name.contains("map") ? 1 : 0];
  return holds && held.getKind() == TemplateArgument::Type ? innermost(held.getAsType()) : type;
}

Synchronizer synchronizer_within(QualType type) { return synchronizer(innermost(type)); }

bool guards_itself(QualType type, const Origins& origins) {
  const RecordDecl* record = innermost(type)->getAsRecordDecl();
  record = record && origins.is_user(record) ? record->getDefinition() : nullptr;
  if (!record || is_plain(record) || synchronizer_within(type) != Synchronizer::None) return false;
  const Holdings holdings(record, origins);
  return holdings.is_composite || !holdings.own.empty();
}

Holdings::Holdings(const RecordDecl* record, const Origins& origins) : whole_(record), origins_(origins) {
  add(record, own, 0);
  is_composite = own.empty() && inherited.empty() &&
                 llvm::any_of(of_parts, [](const FieldDecl* one) { return !one->getType()->isReferenceType(); }) &&
                 llvm::none_of(of_parts, is_thread);
}

void Holdings::add(const RecordDecl* record, Fields& found, int depth) {
  if (const auto* derived = dyn_cast<CXXRecordDecl>(record)) {
    for (const CXXBaseSpecifier& base : derived->bases()) {
      const RecordDecl* parent = base.getType()->getAsRecordDecl();
      if (!parent || !(parent = parent->getDefinition()) || !origins_.is_user(parent)) continue;
      if ((depth == 0 ? bases : parts).insert(parent)) add(parent, depth == 0 ? inherited : found, depth);
    }
  }
  for (const FieldDecl* field : record->fields()) {
    const QualType type = field->getType();
    const Synchronizer kind = synchronizer_within(type);
    if (kind != Synchronizer::None) (type->isReferenceType() ? of_parts : found).insert(field);
    has_data = has_data || kind != Synchronizer::Lock;
    const RecordDecl* part = innermost(type)->getAsRecordDecl();
    if (!part || !(part = part->getDefinition()) || part == whole_ || !origins_.is_user(part) || depth == kMaxDepth)
      continue;
    // What a plain pointer leads to is usually another's.
    const bool is_implementation = is_implementation_of(part, record);
    if (!type->getPointeeType().isNull() && !record->Encloses(part) && (is_plain(part) || !is_implementation)) continue;
    if (!parts.insert(part)) continue;
    if (is_implementation && &found != &of_parts) hidden.insert(part);
    add(part, is_implementation && kind == Synchronizer::None ? found : of_parts, depth + 1);
  }
}

}  // namespace riffle::extractor
