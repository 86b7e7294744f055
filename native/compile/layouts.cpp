#include "native/compile/layouts.hpp"

#include <clang/AST/Attr.h>
#include <clang/AST/RecordLayout.h>
#include <fmt/core.h>
#include <llvm/ADT/StringSet.h>

#include <algorithm>

#include "native/compile/marks.hpp"

namespace riffle::native {

using namespace clang;
using model::ValueType;

namespace {

constexpr std::int64_t kMaxElements = 4096;
constexpr std::int64_t kWordBytes = 8;

std::optional<Member::Kind> synchronization_kind(QualType type) {
  static const llvm::StringSet<> kPosixMutexes{"pthread_mutex_t", "pthread_rwlock_t", "mtx_t"};
  const RecordDecl* record = type->getAsRecordDecl();
  const TypedefNameDecl* alias = record->getTypedefNameForAnonDecl();
  const llvm::StringRef posix = alias ? alias->getName() : "";
  const llvm::StringRef standard = standard_name(type);
  if (standard.ends_with("mutex") || standard == "once_flag" || kPosixMutexes.contains(posix))
    return Member::Kind::Mutex;
  if (standard == "condition_variable" || posix == "pthread_cond_t" || posix == "cnd_t") return Member::Kind::Condition;
  return std::nullopt;
}

/// The model follows the code of these, or keeps the same count in them.
bool is_transparent(llvm::StringRef standard) {
  static const llvm::StringSet<> kTransparent{"atomic_flag", "array",      "optional",           "pair",
                                              "tuple",       "unique_ptr", "counting_semaphore", "latch"};
  return kTransparent.contains(standard);
}

}  // namespace

ValueType value_type(QualType type, const ASTContext& context) {
  ValueType result{.kind = type->isBooleanType()                      ? ValueType::Kind::Bool
                           : type->isRealFloatingType()               ? ValueType::Kind::Real
                           : type->isSignedIntegerOrEnumerationType() ? ValueType::Kind::Signed
                           : type->isIntegralOrEnumerationType()      ? ValueType::Kind::Unsigned
                                                                      : ValueType::Kind::Pointer,
                   .size = static_cast<int>(std::min(context.getTypeSizeInChars(type).getQuantity(), kWordBytes))};
  if (const auto* enumeration = type->getAs<EnumType>()) {
    for (const EnumConstantDecl* one : enumeration->getDecl()->enumerators())
      result.enumerators.emplace(one->getInitVal().sextOrTrunc(8 * result.size).getSExtValue(), one->getName());
  }
  return result;
}

llvm::StringRef standard_name(QualType type) {
  const RecordDecl* record = type->getAsRecordDecl();
  return record && record->isInStdNamespace() ? record->getName() : "";
}

QualType first_template_argument(QualType type) {
  return cast<ClassTemplateSpecializationDecl>(type->getAsRecordDecl())->getTemplateArgs()[0].getAsType();
}

std::optional<std::string> Layouts::idle_callback(QualType function) {
  const QualType result = first_template_argument(function)->castAs<FunctionType>()->getReturnType();
  const CXXRecordDecl* record = result->getAsCXXRecordDecl();
  if (result->isReferenceType() || (record && !(record->hasDefinition() && record->hasDefaultConstructor())))
    return std::nullopt;
  return fmt::format("{}(__riffle_callback<{}>())", harness_.name_of(function.getUnqualifiedType()),
                     harness_.name_of(result));
}

bool Layouts::is_cell(spec::Cell::Kind kind, const Member& member) const {
  return std::ranges::any_of(demand_.spec.cells, [&](const spec::Cell& cell) {
    return cell.kind == kind && designates(cell.name, member.path);
  });
}

void Layouts::add_member(Layout& layout, QualType type, Member member) {
  const auto means_it = [&](const std::string& name) { return designates(name, member.path); };
  if (std::ranges::none_of(demand_.cells, means_it) && std::ranges::none_of(demand_.choices, means_it)) return;
  if (member.size == 0) member.size = origins_.context().getTypeSizeInChars(type).getQuantity();
  const std::string object = fmt::format("(*({}*)__riffle_address)", harness_.name_of(type.getUnqualifiedType()));
  if (type->isScalarType() && member.size <= kWordBytes) {
    member.kind = Member::Kind::Scalar;
    member.type = value_type(type, origins_.context());
  } else if (standard_name(type) == "function") {
    member.kind = Member::Kind::Callable;
    member.type.kind = ValueType::Kind::Pointer;
    member.probe = harness_.routine(fmt::format("return (bool){};", object));
    if (const auto idle = is_cell(spec::Cell::Kind::Calls, member) ? idle_callback(type) : std::nullopt)
      member.installer = harness_.routine(fmt::format("if (!{0}) {0} = {1};", object, *idle));
  } else if (!standard_name(type).empty() && is_cell(spec::Cell::Kind::Size, member)) {
    member.kind = Member::Kind::Sequence;
    member.probe = harness_.routine(fmt::format("return {}.size();", object));
  }
  layout.members.push_back(std::move(member));
}

void Layouts::add_members(Layout& layout, const RecordDecl* record, const Member& whole, const std::string& heir) {
  const ASTContext& context = origins_.context();
  const ASTRecordLayout& places = context.getASTRecordLayout(record);
  const bool user = origins_.is_user(record);
  if (user) layout.objects.emplace_back(origins_.name(context.getRecordType(record)), whole.offset);
  if (const auto* derived = dyn_cast<CXXRecordDecl>(record)) {
    for (const CXXBaseSpecifier& base : derived->bases()) {
      if (base.isVirtual()) continue;
      Member part = whole;
      part.offset += places.getBaseClassOffset(base.getType()->getAsCXXRecordDecl()).getQuantity();
      user && !origins_.is_user(base.getType()->getAsRecordDecl())
          ? add(layout, base.getType(), part)
          : add_members(layout, base.getType()->getAsRecordDecl(), part, heir);
    }
  }
  for (const FieldDecl* field : record->fields()) {
    if (field->isZeroSize(context)) continue;
    Member part = whole;
    const auto bits = static_cast<std::int64_t>(places.getFieldOffset(field->getFieldIndex()));
    part.offset += bits / 8;
    part.in_library = !user;
    if (user && field->getIdentifier())
      part.path.push_back({origins_.name(field), heir + "::" + field->getName().str()});
    if (field->isBitField()) {
      part.bit_offset = static_cast<int>(bits % 8);
      part.bit_width = static_cast<int>(field->getBitWidthValue(context));
      part.size = (part.bit_offset + part.bit_width + 7) / 8;
    }
    add(layout, field->getType(), std::move(part));
  }
}

void Layouts::add(Layout& layout, QualType type, Member member) {
  const ASTContext& context = origins_.context();
  if (type->isReferenceType() || type->isIncompleteType() || type->isDependentType() || !type->isConstantSizeType())
    return;
  if (const auto* atomic = type->getAs<AtomicType>()) return add(layout, atomic->getValueType(), std::move(member));
  const llvm::StringRef standard = standard_name(type);
  if (standard == "atomic") return add(layout, first_template_argument(type), std::move(member));
  if (const ConstantArrayType* array = context.getAsConstantArrayType(type)) {
    Layout element;
    add(element, array->getElementType(), std::move(member));
    const std::int64_t step = context.getTypeSizeInChars(array->getElementType()).getQuantity();
    for (std::int64_t index = 0; index < std::min<std::int64_t>(array->getZExtSize(), kMaxElements); ++index) {
      for (const Member& one : element.members) layout.members.emplace_back(one).offset += index * step;
      for (const auto& [name, offset] : element.objects) layout.objects.emplace_back(name, offset + index * step);
    }
    return;
  }
  const RecordDecl* record = type->getAsRecordDecl();
  if (const auto kind = record ? synchronization_kind(type) : std::nullopt) {
    member.kind = *kind;
  } else if (record && (origins_.is_user(record) || is_transparent(standard) ||
                        (member.in_library && (record->getName().starts_with("_") || !record->getIdentifier())))) {
    return add_members(layout, record, member, origins_.name(record));
  }
  add_member(layout, type, std::move(member));
}

int Layouts::of(const RecordDecl* record) {
  if (const auto found = known_.find(record); found != known_.end()) return found->second;
  Layout layout;
  add(layout, origins_.context().getRecordType(record), {});
  return known_[record] = append(program_.layouts, std::move(layout));
}

int Layouts::of(const VarDecl* variable) {
  if (const auto found = known_.find(variable); found != known_.end()) return found->second;
  Layout layout{.made_on_first_use = variable->isStaticLocal() && !harness_.is_c() && variable->hasInit() &&
                                     !variable->hasConstantInitialization()};
  add(layout, variable->getType(), {.path = {{origins_.name(variable)}}});
  return known_[variable] = append(program_.layouts, std::move(layout));
}

void Layouts::annotate(Decl* decl, int layout, std::int64_t offset) {
  decl->addAttr(AnnotateAttr::CreateImplicit(origins_.context(), fmt::format("{}{}:{}", kLayoutMark, layout, offset),
                                             nullptr, 0));
}

void Layouts::mark(const extractor::UserCode& code) {
  const auto has_members = [&](int layout) { return !program_.layouts[layout].members.empty(); };
  for (RecordDecl* record : code.records) {
    if (!has_members(of(record))) continue;
    for (FieldDecl* field : record->fields())
      annotate(field, of(record), static_cast<std::int64_t>(origins_.context().getFieldOffset(field)) / 8);
  }
  for (VarDecl* variable : code.variables) {
    const bool defined = variable->isThisDeclarationADefinition() != VarDecl::DeclarationOnly;
    if (defined && variable->getTLSKind() == VarDecl::TLS_None) annotate(variable, of(variable), 0);
  }
  for (FunctionDecl* function : code.functions) {
    for (Decl* decl : function->decls()) {
      auto* local = dyn_cast<VarDecl>(decl);
      if (local && local->hasLocalStorage() && local->getIdentifier() && has_members(of(local)))
        annotate(local, of(local), 0);
    }
  }
}

}  // namespace riffle::native
