#include "extractor/writers/conversion_finder.hpp"

#include <clang/AST/DeclTemplate.h>
#include <clang/AST/ExprCXX.h>

#include "extractor/policy/library_policy.hpp"
#include "extractor/writers/conversions.hpp"

namespace riffle::extractor {

using namespace clang;

namespace {

class ConversionFinder {
 public:
  ConversionFinder(const Origins& origins, Usage& usage, Catalog& catalog)
      : origins_(origins), usage_(usage), catalog_(catalog) {}

  void convert(QualType from, QualType to) {
    hide(from);
    if (restore(to->isPointerType() ? to->getPointeeType() : to) && from->isIntegerType()) note(kConvertedInteger);
    // As in `*(void**)&pointer = dlsym(...)`, or a memcpy.
    if (from->isPointerType() && from->getPointeeType()->isFunctionPointerType())
      restore(from->getPointeeType()->getPointeeType());
  }

 private:
  /// False unless a pointer to the type leads to code.
  bool restore(QualType type) {
    const CXXRecordDecl* record = type->getAsCXXRecordDecl();
    if (!type->isFunctionType() &&
        !(record && record->hasDefinition() && record->isPolymorphic() && origins_.is_user(record)))
      return false;
    usage_.mentions.insert(kMayCallConverted);
    note(converted_to_key(name_of(type)));
    if (record) {
      for (const CXXBaseSpecifier& base : record->getDefinition()->bases()) restore(base.getType());
    }
    return true;
  }

  /// Notes each function type that a value of this type leads to.
  void hide(QualType given) {
    const clang::Type* type = given.getCanonicalType()->getBaseElementTypeUnsafe();
    if (type->isDependentType() || !seen_.insert(type).second) return;
    if (type->isFunctionType()) return note(converted_from_key(name_of(QualType(type, 0))));
    if (type->isPointerType() || type->isReferenceType()) return hide(type->getPointeeType());
    const RecordDecl* record = type->isRecordType() ? type->getAsRecordDecl()->getDefinition() : nullptr;
    if (!record) return;
    if (family_of(record) == Family::Callable) return note(kConvertedCallable);
    if (top_namespace(record) == "std") {
      const auto* instance = dyn_cast<ClassTemplateSpecializationDecl>(record);
      if (!instance) return;
      for (const TemplateArgument& argument : instance->getTemplateArgs().asArray()) {
        if (argument.getKind() == TemplateArgument::Type && !argument.getAsType()->isFunctionType())
          hide(argument.getAsType());
      }
      return;
    }
    for (const FieldDecl* field : record->fields()) hide(field->getType());
    if (const auto* derived = dyn_cast<CXXRecordDecl>(record)) {
      for (const CXXBaseSpecifier& base : derived->bases()) hide(base.getType());
    }
  }

  /// As in the catalog, which has no exception specifications.
  std::string name_of(QualType type) const {
    type = type.getCanonicalType().getUnqualifiedType();
    if (type->isFunctionProtoType()) type = origins_.context().getFunctionTypeWithExceptionSpec(type, EST_None);
    return origins_.name(type.getCanonicalType());
  }

  void note(const DeclKey& key) { catalog_.usage[kConversions].writes.try_emplace(key); }

  const Origins& origins_;
  Usage& usage_;
  Catalog& catalog_;
  llvm::SmallPtrSet<const clang::Type*, 8> seen_;
};

/// The member of a union that the node names or initializes.
const FieldDecl* union_member(const Stmt* node) {
  if (const auto* list = dyn_cast<InitListExpr>(node)) return list->getInitializedFieldInUnion();
  const auto* member = dyn_cast<MemberExpr>(node);
  const auto* field = member ? dyn_cast<FieldDecl>(member->getMemberDecl()) : nullptr;
  return field && field->getParent()->isUnion() ? field : nullptr;
}

}  // namespace

void note_conversions(const Stmt* node, const Origins& origins, Usage& usage, Catalog& catalog) {
  const auto* value = dyn_cast<Expr>(node);
  if (!value || value->getType().isNull()) return;
  const auto* cast = dyn_cast<CastExpr>(node);
  const auto* call = dyn_cast<CallExpr>(node);
  const bool named = cast && llvm::is_contained({CK_FunctionToPointerDecay, CK_BuiltinFnToFnPtr}, cast->getCastKind());
  if (value->getType()->isFunctionPointerType() && !named) usage.mentions.insert(kMayCallConverted);

  ConversionFinder finder(origins, usage, catalog);
  if (cast && llvm::is_contained({CK_BitCast, CK_LValueBitCast, CK_LValueToRValueBitCast, CK_PointerToIntegral,
                                  CK_IntegralToPointer, CK_ToUnion},
                                 cast->getCastKind())) {
    finder.convert(cast->getSubExpr()->getType(), cast->getType());
  } else if (const FunctionDecl* callee = call && call->getNumArgs() == 1 ? call->getDirectCallee() : nullptr) {
    if (callee->getIdentifier() && callee->getName() == "bit_cast")
      finder.convert(call->getArg(0)->getType(), call->getType());
  } else if (const FieldDecl* field = union_member(node)) {
    finder.convert(field->getType(), field->getType());
  }
}

}  // namespace riffle::extractor
