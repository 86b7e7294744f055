#include "extractor/frontend/describer.hpp"

#include <clang/AST/RecordLayout.h>
#include <clang/AST/VTableBuilder.h>
#include <clang/CodeGen/CGFunctionInfo.h>
#include <clang/CodeGen/CodeGenABITypes.h>
#include <fmt/format.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>

#include <algorithm>

#include "extractor/frontend/lock_attributes.hpp"
#include "extractor/library/candidates.hpp"
#include "extractor/mutable_members.hpp"
#include "extractor/policy/coroutine_policy.hpp"
#include "extractor/policy/library_policy.hpp"
#include "extractor/policy/lock_wrappers.hpp"
#include "extractor/policy/registry.hpp"
#include "extractor/units/symbols.hpp"

namespace riffle::extractor {

using namespace clang;

namespace {

constexpr std::int64_t kMaxInlineItem = 256;

std::optional<std::int64_t> first_integer(const APValue& value) {
  if (value.isInt()) return value.getInt().getExtValue();
  if (!value.isStruct()) return std::nullopt;
  if (value.getStructNumFields() != 0) return first_integer(value.getStructField(0));
  return value.getStructNumBases() != 0 ? first_integer(value.getStructBase(0)) : std::nullopt;
}

void describe_capture(const LambdaCapture& capture, const Origins& origins, Field& field) {
  field.name = "this";
  const auto* variable = capture.capturesVariable() ? dyn_cast<VarDecl>(capture.getCapturedVar()) : nullptr;
  if (!variable) return;
  field.name = variable->getNameAsString();
  if (capture.getCaptureKind() != LCK_ByRef) return;
  field.key = origins.key(variable);
  field.captures_local = true;
  if (isa<ParmVarDecl>(variable) || !variable->hasInit() || variable->getType()->isReferenceType()) return;
  if (Expr::EvalResult result; variable->getInit()->EvaluateAsRValue(result, origins.context()))
    field.initial = first_integer(result.Val);
}

/// What an integer's or an atomic integer's own initializer gives it, if that is a constant.
std::optional<std::int64_t> default_value(const FieldDecl* member) {
  const Expr* given = member->isBitField() ? nullptr : member->getInClassInitializer();
  if (const auto* made = dyn_cast_or_null<CXXConstructExpr>(given ? given->IgnoreImplicit() : nullptr);
      made && made->getNumArgs() == 1 && family_of(made->getConstructor()->getParent()) == Family::Atomic)
    given = made->getArg(0);
  Expr::EvalResult result;
  if (!given || given->isValueDependent() || !given->EvaluateAsInt(result, member->getASTContext()))
    return std::nullopt;
  return result.Val.getInt().extOrTrunc(64).getExtValue();
}

bool starts_eagerly(const CXXRecordDecl* task) {
  const auto member = [](const CXXRecordDecl* record, llvm::StringRef name) -> const NamedDecl* {
    const DeclContextLookupResult found = record->lookup(&record->getASTContext().Idents.get(name));
    return found.empty() ? nullptr : found.front();
  };
  const auto* named = dyn_cast_or_null<TypeDecl>(member(task, "promise_type"));
  const CXXRecordDecl* promise = named ? task->getASTContext().getTypeDeclType(named)->getAsCXXRecordDecl() : nullptr;
  if (!promise || !promise->hasDefinition()) return false;
  const auto never_suspends = [&](const CXXRecordDecl* part) {
    const auto* start = dyn_cast_or_null<FunctionDecl>(member(part, "initial_suspend"));
    return start && start->getReturnType().getCanonicalType().getAsString().ends_with("suspend_never");
  };
  return never_suspends(promise) ||
         !promise->forallBases([&](const CXXRecordDecl* base) { return !never_suspends(base); });
}

bool overrides_a_body(const CXXRecordDecl* record) {
  return std::ranges::any_of(record->methods(), [](const CXXMethodDecl* method) {
    return !isa<CXXDestructorDecl>(method) &&
           std::ranges::any_of(method->overridden_methods(),
                               [](const CXXMethodDecl* base) { return !base->isPureVirtual(); });
  });
}

/// Whether it leads into an optional, a variant or the like, so that prepare/alternatives.cpp checks its calls.
bool uses_tagged_value(const FunctionDecl* function) {
  const llvm::StringRef name = function->getIdentifier() ? function->getName() : "";
  if (name == "__element_by_index_or_cookie" || name == "__get_alt") return true;
  if (isa<CXXConstructorDecl, CXXDestructorDecl>(function) || name.starts_with("_")) return false;
  const RecordDecl* subject = nullptr;
  if (const auto* method = dyn_cast<CXXMethodDecl>(function)) {
    subject = method->getParent();
  } else if (const QualType first = function->param_empty() ? QualType() : function->parameters()[0]->getType();
             !first.isNull() && !first->getPointeeType().isNull()) {
    subject = first->getPointeeType()->getAsRecordDecl();
  }
  return subject && llvm::is_contained({"optional", "expected", "variant", "any"}, subject->getName());
}

}  // namespace

Describer::Describer(const Origins& origins, const Instantiator& instantiator, CodeGenerator& generator,
                     std::string suffix, Catalog& catalog)
    : origins_(origins),
      instantiator_(instantiator),
      context_(origins.context()),
      generator_(generator),
      module_(*generator.GetModule()),
      suffix_(std::move(suffix)),
      catalog_(catalog),
      mangler_(context_.createMangleContext()) {}

std::string Describer::symbol(GlobalDecl decl) {
  const llvm::StringRef mangled = generator_.GetMangledName(decl);
  const auto found = renamed_.find(mangled);
  return found == renamed_.end() ? mangled.str() : found->second;
}

// In C, each file may have its own struct of one name, and files that declare the same one share it.
std::string Describer::suffix_of(QualType type) const {
  if (!isExternallyVisible(type->getLinkage())) return suffix_;
  if (context_.getLangOpts().CPlusPlus) return {};
  while (type->isPointerType() || type->isArrayType()) type = QualType(type->getPointeeOrArrayElementType(), 0);
  const TagDecl* tag = type->getAsTagDecl();
  if (tag && !tag->hasNameForLinkage()) return suffix_;
  auto* record = dyn_cast_or_null<RecordDecl>(tag ? tag->getDefinition() : nullptr);
  const bool in_no_header = record && context_.getSourceManager().isInMainFile(record->getFirstDecl()->getLocation());
  return in_no_header ? fmt::format(".{}", record->getODRHash()) : "";
}

TypeKey Describer::describe(QualType given) {
  const QualType canonical = given.getCanonicalType().getUnqualifiedType();
  if (canonical->isVoidType()) return {};
  if (const auto* atomic = canonical->getAs<AtomicType>()) return describe(atomic->getValueType());
  // Pointers to a function type lead to the same functions, whether those are noexcept or not.
  if (const auto* function = canonical->getAs<FunctionProtoType>(); function && function->hasExceptionSpec())
    return describe(context_.getFunctionTypeWithExceptionSpec(canonical, EST_None));
  if (const auto known = keys_.find(canonical.getTypePtr()); known != keys_.end()) return known->second;
  TypeKey key;
  llvm::raw_string_ostream out(key);
  mangler_->mangleCanonicalTypeName(canonical, out);
  key += suffix_of(canonical);
  keys_[canonical.getTypePtr()] = key;

  Type& type = catalog_.types[key];
  const bool sized =
      !canonical->isIncompleteType() && !canonical->isFunctionType() && !canonical->isVariablyModifiedType();
  type.name = origins_.name(canonical);
  if (sized)
    type.size =
        context_.getTypeSizeInChars(canonical->isReferenceType() ? context_.VoidPtrTy : canonical).getQuantity();
  type.is_signed = canonical->isSignedIntegerOrEnumerationType();
  if (canonical->isBooleanType()) {
    type.kind = Type::Kind::Bool;
  } else if (const auto* enumeration = canonical->getAs<EnumType>()) {
    type.kind = Type::Kind::Enum;
    const EnumDecl* definition = enumeration->getDecl()->getDefinition();
    for (const EnumConstantDecl* one : (definition ? definition : enumeration->getDecl())->enumerators()) {
      type.enumerators.try_emplace(one->getInitVal().extOrTrunc(std::min<unsigned>(8 * type.size, 64)).getSExtValue(),
                                   one->getNameAsString());
    }
  } else if (type.size <= 8 && (canonical->isIntegerType() || canonical->isRealFloatingType())) {
    type.kind = canonical->isIntegerType() ? Type::Kind::Integer : Type::Kind::Real;
  } else if (canonical->isPointerType() || canonical->isReferenceType()) {
    type.kind = Type::Kind::Pointer;
    type.reference = canonical->isReferenceType();
    type.to_const = canonical->getPointeeType().isConstQualified();
    type.element = describe(canonical->getPointeeType());
  } else if (const ConstantArrayType* array = context_.getAsConstantArrayType(canonical)) {
    type.kind = Type::Kind::Array;
    type.count = array->getSExtSize();
    type.element = describe(array->getElementType());
  } else if (const RecordDecl* record = canonical->getAsRecordDecl()) {
    describe_record(record, type);
  } else if (canonical->isFunctionType()) {
    type.kind = Type::Kind::Function;
  }
  return key;
}

void Describer::describe_record(const RecordDecl* record, Type& type) {
  type.kind = Type::Kind::Record;
  type.library = is_third_party(record->getDefinition() ? record->getDefinition() : record, origins_);
  if (type.size == 0) return;
  record = record->getDefinition();
  type.user = origins_.is_user(record);
  type.family = type.user ? Family::None : family_of(record);
  type.foreign = !type.user && !is_standard(record) && type.family == Family::None &&
                 (registration_of(record) || !is_wrapper(record, origins_));
  type.has_code = type.library && has_code(record);
  type.lock_wrapper = lock_wrapper(context_.getRecordType(record));
  type.is_union = record->isUnion();
  if (!type.user && type.family != Family::Iterator) type.group = describe_group(record);
  if (type.user) type.key = origins_.key(record);
  if (const auto* with_members = dyn_cast<CXXRecordDecl>(record)) {
    type.dynamic = with_members->isDynamicClass();
    type.abstract = with_members->isAbstract();
    type.closure = with_members->isLambda();
    const auto has = [&](DeclarationName name) { return !with_members->lookup(name).empty(); };
    type.awaitable = has(&context_.Idents.get("await_ready")) || has(&context_.Idents.get("promise_type")) ||
                     has(context_.DeclarationNames.getCXXOperatorName(OO_Coawait));
    type.callable = has(context_.DeclarationNames.getCXXOperatorName(OO_Call));
    type.eager = starts_eagerly(with_members);
    type.overrides = type.user && overrides_a_body(with_members);
    if (type.user && type.dynamic) {
      llvm::raw_string_ostream out(type.vtable);
      mangler_->mangleCXXVTable(with_members, out);
      if (!record->isExternallyVisible()) out << suffix_;
      const VTableLayout& table =
          cast<ItaniumVTableContext>(context_.getVTableContext())->getVTableLayout(with_members);
      type.vtable_offset =
          std::int64_t{8} * table.getAddressPoint(BaseSubobject(with_members, CharUnits::Zero())).AddressPointIndex;
    }
  }
  if (const auto* instance = dyn_cast<ClassTemplateSpecializationDecl>(record);
      instance && (type.family != Family::None || instance->getName() == "optional")) {
    describe_library(instance, type);
  }
  if (type.family == Family::None || type.family == Family::Atomic || type.family == Family::UniquePointer)
    describe_fields(record, type);
}

void Describer::describe_library(const ClassTemplateSpecializationDecl* instance, Type& type) {
  const auto argument = [&](unsigned index) { return instance->getTemplateArgs()[index].getAsType(); };
  const Family family = type.family;
  if (family == Family::None || family == Family::Sequence || family == Family::SharedPointer ||
      family == Family::UniquePointer || family == Family::Atomic) {
    type.element = describe(argument(0));
    type.to_const = argument(0).isConstQualified();
  }
  if (family != Family::Map) return;
  const QualType key = member_type(instance, "key_type");
  const QualType mapped = member_type(instance, "mapped_type");
  if (key.isNull()) return;
  const QualType value = mapped.isNull() ? key : mapped;
  if (!mapped.isNull()) type.element = describe(value);
  if (!value->isScalarType() || key->isIncompleteType()) return;
  // As std::pair lays them out.
  const auto size = [&](QualType of) { return context_.getTypeSizeInChars(of).getQuantity(); };
  const auto alignment = [&](QualType of) { return context_.getTypeAlignInChars(of).getQuantity(); };
  type.value_offset = type.element.empty() ? 0 : static_cast<std::int64_t>(llvm::alignTo(size(key), alignment(value)));
  type.item_size = static_cast<std::int64_t>(
      llvm::alignTo(type.value_offset + size(value), std::max(alignment(key), alignment(value))));
  if (type.item_size > kMaxInlineItem) type.item_size = 0;
}

// What a library keeps behind its own pointers has invariants that riffle does not know, so it makes none of that up.
bool Describer::is_listed(const FieldDecl* member, const Type& foreign) const {
  if (member->getAccess() == AS_public || member->getAccess() == AS_none) return true;
  const QualType target = member->getType()->getPointeeType();
  if (!foreign.has_code || target.isNull()) return foreign.has_code;
  const RecordDecl* record = target->getAsRecordDecl();
  return target->isFunctionType() || (record && (origins_.is_user(record) || is_generated(record)));
}

void Describer::describe_fields(const RecordDecl* record, Type& type) {
  const ASTRecordLayout& layout = context_.getASTRecordLayout(record);
  const auto* with_members = dyn_cast<CXXRecordDecl>(record);
  std::vector<Field> fields;
  std::vector<Field> mutables;
  if (with_members) {
    for (const CXXBaseSpecifier& base : with_members->bases()) {
      const CXXRecordDecl* parent = base.getType()->getAsCXXRecordDecl();
      const CharUnits offset =
          base.isVirtual() ? layout.getVBaseClassOffset(parent) : layout.getBaseClassOffset(parent);
      if (!parent->isEmpty())
        fields.push_back({.type = describe(base.getType()), .offset = offset.getQuantity(), .base = true});
    }
  }
  for (const FieldDecl* member : record->fields()) {
    if (member->isZeroSize(context_) || member->isUnnamedBitField() || (type.foreign && !is_listed(member, type)))
      continue;
    const auto bits = static_cast<std::int64_t>(layout.getFieldOffset(member->getFieldIndex()));
    Field field{.name = member->getNameAsString(),
                .key = type.user ? origins_.key(member) : "",
                .type = describe(member->getType()),
                .offset = bits / 8};
    if (member->isBitField()) {
      field.bit_offset = static_cast<int>(bits % 8);
      field.bit_width = static_cast<int>(member->getBitWidthValue(context_));
    }
    if (with_members && with_members->isAggregate()) field.initial = default_value(member);
    if (type.closure) describe_capture(with_members->captures_begin()[member->getFieldIndex()], origins_, field);
    if (type.user && member->isMutable()) mutables.push_back(field);
    fields.push_back(std::move(field));
  }
  if (!mutables.empty())
    catalog_.types[mutable_members_of(describe(context_.getRecordType(record)))].fields = std::move(mutables);
  type.fields = std::move(fields);
}

void Describer::describe_signature(const FunctionDecl* decl, const llvm::Function& code, Function& function) {
  std::vector<CanQualType> types;
  if (function.role != Function::Role::Free) {
    const QualType self = cast<CXXMethodDecl>(decl)->getThisType();
    types.push_back(context_.getCanonicalType(self));
    function.parameters.push_back({"this", describe(self)});
  }
  for (const ParmVarDecl* parameter : decl->parameters()) {
    types.push_back(context_.getCanonicalParamType(parameter->getType()));
    function.parameters.push_back({parameter->getNameAsString(), describe(meant_type(parameter, decl, origins_))});
  }
  const QualType result = decl->getReturnType();
  if (result->isUndeducedType() || !has_complete_signature(decl)) return;
  function.result = describe(result);
  const CodeGen::CGFunctionInfo& abi =
      CodeGen::arrangeFreeFunctionCall(generator_.CGM(), context_.getCanonicalType(result).getUnqualifiedType(), types,
                                       FunctionType::ExtInfo(), CodeGen::RequiredArgs::All);
  function.result_in_memory = abi.getReturnInfo().isIndirect();
  unsigned next = function.result_in_memory ? 1 : 0;
  for (std::size_t index = 0; index < types.size(); ++index) {
    const CodeGen::ABIArgInfo& passed = abi.arguments()[index].info;
    const auto* parts = passed.isDirect() && passed.getCanBeFlattened()
                            ? dyn_cast<llvm::StructType>(passed.getCoerceToType())
                            : nullptr;
    Parameter& parameter = function.parameters[index];
    parameter.first = next;
    parameter.count = passed.isIgnore() ? 0 : parts ? parts->getNumElements() : 1;
    parameter.indirect = passed.isIndirect();
    next += parameter.count;
  }
  function.has_signature = next == code.arg_size();
}

std::string Describer::describe_group(const RecordDecl* record) {
  const std::optional<Group> group = group_of(record);
  if (!group) return {};
  return group->kind.str() + (group->element.isNull() ? "" : describe(group->element));
}

std::optional<Alternative> Describer::describe_alternative(const FunctionDecl* decl) {
  const Instantiator::TwoWays* ways = instantiator_.two_ways(decl);
  const RecordDecl* subject = ways ? ways->subject : class_opened_by(decl);
  const std::optional<Group> group = subject ? group_of(subject) : std::nullopt;
  if (!group) return std::nullopt;
  Alternative alternative{describe_group(subject), family_of(subject), ways && ways->member, group->kind == "hash",
                          ways && ways->inexact};
  if (ways && ways->model) alternative.model = symbol(ways->model);
  if (ways && ways->guard) alternative.guard = symbol(ways->guard);
  return alternative;
}

void Describer::describe_function(const FunctionDecl* decl, const llvm::Function& code) {
  if (const FunctionDecl* definition = decl->getDefinition()) decl = definition;
  Function function = origins_.outline(decl);
  function.linkage = linkage_of(code);
  function.address_taken = code.hasAddressTaken();
  function.user = origins_.is_user(decl);
  function.standard = !function.user && is_standard(decl);
  function.library = is_third_party(decl, origins_);
  function.following = instantiator_.following(decl);
  describe_locking(decl, [&](const VarDecl* global) { return symbol(global); }, function);
  if (function.user) {
    function.key = origins_.key(decl);
    function.at = origins_.locate(decl->getLocation());
  }
  if (const auto* method = dyn_cast<CXXMethodDecl>(decl); method && method->isImplicitObjectMemberFunction()) {
    function.role = isa<CXXConstructorDecl>(decl)  ? Function::Role::Constructor
                    : isa<CXXDestructorDecl>(decl) ? Function::Role::Destructor
                                                   : Function::Role::Method;
  } else if (function.user) {
    function.type = describe(decl->getType());
  }
  function.instantiated = decl->isTemplateInstantiation();
  function.may_throw = !decl->isExternC() && !code.doesNotThrow();
  function.broken = instantiator_.broken(decl);
  if (const FunctionDecl* stand_in = instantiator_.stand_in(decl)) function.stand_in = symbol(stand_in);
  // Of followed library code, only the targets of callables are ever called with made-up arguments.
  const bool target = (decl->getIdentifier() && decl->getName() == "call") || is_candidate(function);
  if (function.standard) function.alternative = describe_alternative(decl);
  if (!function.standard || code.isDeclaration() || target || function.alternative || is_driver(decl) ||
      uses_tagged_value(decl))
    describe_signature(decl, code, function);
  if (is_candidate(function)) function.type = describe(decl->getTemplateSpecializationArgs()->get(0).getAsType());
  // All that is left of a broken function is a message, and the user knows only the call that they wrote.
  if (function.broken) {
    const FunctionDecl* use = instantiator_.use_behind(decl);
    function.name = origins_.name(use);
    function.signature = origins_.signature(use);
  }
  catalog_.functions[code.getName().str()] = std::move(function);
}

void Describer::describe_global(const VarDecl* decl, const llvm::GlobalObject& object) {
  if (const VarDecl* definition = decl->getDefinition()) decl = definition;
  const RecordDecl* record = decl->getType()->getAsRecordDecl();
  if (record && top_namespace(record) == "riffle") return;
  Global global{.name = origins_.name(decl),
                .key = origins_.key(decl),
                .type = describe(decl->getType()),
                .at = origins_.locate(decl->getLocation()),
                .linkage = linkage_of(object),
                .user = origins_.is_user(decl),
                .external = !decl->isStaticLocal() && decl->hasExternalFormalLinkage()};
  if (const auto* owner = dyn_cast<FunctionDecl>(decl->getDeclContext());
      owner && owner->getNumParams() == 0 && !owner->isCXXInstanceMember()) {
    const QualType returned = owner->getReturnType()->getPointeeType();
    if (!returned.isNull() && context_.hasSameUnqualifiedType(returned, decl->getType()))
      global.accessor = symbol(owner);
  }
  catalog_.globals[object.getName().str()] = std::move(global);
}

void Describer::describe_module() {
  std::vector<std::pair<llvm::GlobalObject*, const NamedDecl*>> symbols;
  for (llvm::GlobalObject& object : module_.global_objects()) {
    object.setComdat(nullptr);
    const auto* decl = dyn_cast_or_null<NamedDecl>(generator_.GetDeclForMangledName(object.getName()));
    if (decl) symbols.emplace_back(&object, decl);
  }
  // The linker would drop what no code refers to, and merge or rename what is local.
  for (const auto& [object, decl] : symbols) {
    if (object->hasLocalLinkage() || (object->isDeclaration() && !decl->isExternallyVisible())) {
      const std::string name = object->getName().str();
      object->setName(name + suffix_);
      renamed_[name] = object->getName();
      object->setLinkage(llvm::GlobalValue::ExternalLinkage);
    } else if (object->hasLinkOnceLinkage() || object->hasAvailableExternallyLinkage()) {
      object->setLinkage(llvm::GlobalValue::WeakODRLinkage);
    }
  }
  for (const auto& [object, decl] : symbols) {
    if (const auto* function = dyn_cast<FunctionDecl>(decl); function && isa<llvm::Function>(object)) {
      describe_function(function, *cast<llvm::Function>(object));
      note_allocations(function, *cast<llvm::Function>(object));
    } else if (const auto* variable = dyn_cast<VarDecl>(decl)) {
      describe_global(variable, *object);
    }
  }
}

void Describer::note_allocations(const FunctionDecl* decl, const llvm::Function& code) {
  if (llvm::none_of(llvm::instructions(code), is_new)) return;
  std::vector<const Stmt*> open{decl->getBody()};
  if (const auto* constructor = dyn_cast_or_null<CXXConstructorDecl>(decl->getDefinition())) {
    for (const CXXCtorInitializer* member : constructor->inits()) open.push_back(member->getInit());
  }
  while (!open.empty()) {
    const Stmt* node = open.back();
    open.pop_back();
    if (!node || isa<LambdaExpr>(node)) continue;
    if (const auto* member = dyn_cast<CXXDefaultInitExpr>(node)) open.push_back(member->getExpr());
    if (const auto* made = dyn_cast<CXXNewExpr>(node); made && !made->isArray()) {
      const SourceManager& sources = context_.getSourceManager();
      allocations_[&code].push_back({sources.getPresumedLineNumber(made->getExprLoc()),
                                     sources.getPresumedColumnNumber(made->getExprLoc()),
                                     CodeGen::convertTypeForMemory(generator_.CGM(), made->getAllocatedType())});
    }
    llvm::append_range(open, node->children());
  }
}

void Describer::mark_views(const UserCode& code) {
  ViewedClasses classes;
  for (const RecordDecl* record : code.records) {
    const QualType type = context_.getRecordType(record);
    const auto* with_members = dyn_cast<CXXRecordDecl>(record);
    const bool as_bytes = !with_members || (!with_members->isEmpty() && (with_members->hasTrivialCopyConstructor() ||
                                                                         with_members->hasTrivialMoveConstructor()));
    classes[CodeGen::convertTypeForMemory(generator_.CGM(), type)] = {describe(type), as_bytes};
  }
  extractor::mark_views(module_, classes, allocations_, catalog_);
}

void Describer::describe_user_code(const UserCode& code, const Forced& forced) {
  mark_views(code);
  for (const CXXConstructorDecl* constructor : forced.constructors) {
    catalog_.types[describe(context_.getRecordType(constructor->getParent()))].constructors.insert(
        symbol(global_decl(constructor)));
  }
  for (const auto& [record, havoc] : instantiator_.havoc_functions()) {
    if (havoc) catalog_.types[describe(context_.getRecordType(record))].havoc = symbol(havoc);
  }
  for (const auto& [host, sites] : forced.lambdas) {
    const auto described = catalog_.functions.find(symbol(global_decl(host)));
    if (described == catalog_.functions.end()) continue;
    for (const LambdaSite& site : sites) {
      Lambda& lambda = described->second.lambdas.emplace_back(static_cast<const Lambda&>(site));
      for (const FunctionDecl* call : site.calls) {
        if (!instantiator_.broken(call)) lambda.symbols.push_back(symbol(call));
      }
    }
  }
}

}  // namespace riffle::extractor
