// Fills in each function's `Usage` from its syntax tree. There is no points-to analysis here, so a write is recorded
// against a name: a global, a field of every object of its class, or a whole class. indirect_writes.hpp has the keys
// for what is changed without being named.
//
// `Scanner::scan` works from the outside in. It takes an expression to be written unless its context shows otherwise,
// as a conversion to a value or to const does. A write through a local pointer or iterator is traced back, by way of
// its initializer and the assignments to it, to the variable or container that it came from.
#include "extractor/writers/usage.hpp"

#include <clang/AST/Attr.h>
#include <clang/AST/ExprCXX.h>
#include <clang/AST/StmtCXX.h>
#include <clang/Basic/SourceManager.h>
#include <llvm/ADT/StringSet.h>

#include "extractor/policy/globals.hpp"
#include "extractor/policy/library_policy.hpp"
#include "extractor/writers/conversion_finder.hpp"
#include "extractor/writers/indirect_writes.hpp"
#include "extractor/writers/variadics.hpp"

namespace riffle::extractor {

using namespace clang;

namespace {

bool is_mutable(QualType type) { return !(type->isPointerType() ? type->getPointeeType() : type).isConstQualified(); }

bool is_bitwise(OverloadedOperatorKind kind) {
  return llvm::is_contained({OO_Amp, OO_Pipe, OO_Caret, OO_Tilde, OO_AmpEqual, OO_PipeEqual, OO_CaretEqual}, kind);
}

/// Whether its value leads to an object that lies elsewhere.
bool points(QualType type) {
  const CXXRecordDecl* record = type->getAsCXXRecordDecl();
  if (!record || !record->hasDefinition()) return type->isPointerType();
  const llvm::StringRef name = record->getName();
  if (!is_standard(record)) return name.ends_with("_ptr") || family_of(record) == Family::Iterator;
  return name.contains_insensitive("iter") || name.contains("_ptr") || name == "span";
}

/// The positions of the arguments that one of the standard's algorithms may write through, as a half-open range.
std::pair<unsigned, unsigned> outputs_of(llvm::StringRef name) {
  static const llvm::StringSet<> kInPlace{"apply",
                                          "fill",
                                          "fill_n",
                                          "for_each",
                                          "for_each_n",
                                          "generate",
                                          "generate_n",
                                          "inplace_merge",
                                          "invoke",
                                          "iota",
                                          "iter_swap",
                                          "make_heap",
                                          "next_permutation",
                                          "nth_element",
                                          "partial_sort",
                                          "partition",
                                          "pop_heap",
                                          "prev_permutation",
                                          "push_heap",
                                          "remove",
                                          "remove_if",
                                          "replace",
                                          "replace_if",
                                          "reverse",
                                          "rotate",
                                          "shift_left",
                                          "shift_right",
                                          "shuffle",
                                          "sort",
                                          "sort_heap",
                                          "stable_partition",
                                          "stable_sort",
                                          "swap",
                                          "swap_ranges",
                                          "unique",
                                          "visit"};
  static const llvm::StringSet<> kToOutput{
      "adjacent_difference", "exclusive_scan", "inclusive_scan", "merge",    "move",
      "move_backward",       "partial_sum",    "sample",         "transform"};
  if (kInPlace.contains(name)) return {0, UINT_MAX};
  if (kToOutput.contains(name) || name.contains("copy") || name.starts_with("set_")) return {2, UINT_MAX};
  return {0, 0};
}

/// Whether the function only prints that argument. `%n` would write through it, and a format that is not a literal is
/// taken to have one for each pointer to a type that `%n` takes.
bool only_prints(const FunctionDecl* callee, llvm::ArrayRef<const Expr*> arguments, unsigned index) {
  const auto* attribute = callee ? callee->getAttr<FormatAttr>() : nullptr;
  if (!attribute || !attribute->getType()->getName().ends_with("printf") || index < callee->getNumParams())
    return false;
  const unsigned position = attribute->getFormatIdx() - (callee->isCXXInstanceMember() ? 2 : 1);
  const auto* format = dyn_cast<StringLiteral>(arguments[position]->IgnoreParenImpCasts());
  if (format) return !stores_count(format->getBytes());
  const QualType target = arguments[index]->getType()->getPointeeType();
  return target.isNull() || !target->isIntegerType() ||
         (target->isAnyCharacterType() && !target->isSpecificBuiltinType(BuiltinType::SChar));
}

class Scanner {
 public:
  Scanner(const Origins& origins, Usage& usage, Catalog& catalog)
      : origins_(origins), usage_(usage), catalog_(catalog) {}

  /// `writes`: whatever the node is part of may change the object that it denotes.
  void scan(const Stmt* node, bool writes) {
    if (!node || isa<UnaryExprOrTypeTraitExpr, CXXNoexceptExpr>(node)) return;
    note_conversions(node, origins_, usage_, catalog_);
    if (const auto* cast = dyn_cast<CastExpr>(node)) {
      const bool reads = cast->getCastKind() == CK_LValueToRValue || cast->getCastKind() == CK_ToVoid;
      return scan(cast->getSubExpr(), writes && !reads && is_mutable(cast->getType()));
    }
    if (const auto* name = dyn_cast<DeclRefExpr>(node)) return use(name->getDecl(), name, writes);
    if (const auto* member = dyn_cast<MemberExpr>(node)) {
      use(member->getMemberDecl(), member, writes);
      const bool whole = writes && !origins_.is_user(member->getMemberDecl()) && !is_users_class(member->getType());
      if (whole && member->isArrow()) write_through(member->getBase());
      return scan(member->getBase(), whole && !member->isArrow());
    }
    if (const auto* call = dyn_cast<CallExpr>(node)) return scan_call(call, writes);
    if (const auto* construction = dyn_cast<CXXConstructExpr>(node)) {
      mention(construction->getConstructor());
      mention(construction->getConstructor()->getParent()->getDestructor());
      return scan_arguments(construction->getConstructor(), {construction->getArgs(), construction->getNumArgs()});
    }
    if (const auto* lambda = dyn_cast<LambdaExpr>(node)) {
      mention(lambda->getCallOperator());
      usage_.hands_on.insert(origins_.key(lambda->getCallOperator()));
      for (const Expr* capture : lambda->capture_inits()) scan(capture, false);
      for (const LambdaCapture& capture : lambda->captures()) {
        if (capture.capturesVariable() && capture.getCaptureKind() == LCK_ByRef) note_written(capture.getCapturedVar());
      }
      return;
    }
    if (const auto* coroutine = dyn_cast<CoroutineBodyStmt>(node)) return scan(coroutine->getBody(), true);
    if (const auto* wait = dyn_cast<CoroutineSuspendExpr>(node)) return scan(wait->getOperand(), false);
    if (const auto* result = dyn_cast<CoreturnStmt>(node)) return scan(result->getOperand(), false);
    if (const auto* loop = dyn_cast<CXXForRangeStmt>(node)) {
      const QualType element = loop->getLoopVariable()->getType();
      scan(loop->getInit(), true);
      scan(loop->getBody(), true);
      return scan(loop->getRangeInit(),
                  element->isReferenceType() && !element.getNonReferenceType().isConstQualified() &&
                      !is_users_class(element.getNonReferenceType()) && written_.contains(loop->getLoopVariable()));
    }
    if (const auto* bits = dyn_cast<BinaryOperator>(node);
        bits && is_bitwise(BinaryOperator::getOverloadedOperator(bits->getOpcode())))
      note_flags({bits->getLHS(), bits->getRHS()});
    if (const auto* bits = dyn_cast<UnaryOperator>(node); bits && bits->getOpcode() == UO_Not)
      note_flags({bits->getSubExpr()});
    if (const auto* assignment = dyn_cast<BinaryOperator>(node); assignment && assignment->isAssignmentOp()) {
      overwrite(assignment->getLHS());
      aim(assignment->getLHS(), assignment->getRHS());
    }
    const auto* unary = dyn_cast<UnaryOperator>(node);
    if (writes && unary && unary->getOpcode() == UO_Deref) write_through(unary->getSubExpr());
    if (const auto* element = dyn_cast<ArraySubscriptExpr>(node); writes && element) write_through(element->getBase());
    const bool passes_on = isa<ParenExpr, ArraySubscriptExpr, ConditionalOperator, FullExpr>(node) ||
                           (unary && !unary->isIncrementDecrementOp());
    for (const Stmt* child : node->children()) scan(child, !passes_on || writes);
  }

 private:
  bool is_users_class(QualType type) const {
    const RecordDecl* record = type->getBaseElementTypeUnsafe()->getAsRecordDecl();
    return record && origins_.is_user(record);
  }

  /// Records that what the pointer or iterator leads to may change. An object of the user's class is left out, since a
  /// change to it is recorded where its field is named.
  void write_through(const Expr* pointer) {
    const QualType target = pointer->getType()->getPointeeType();
    if (target.isNull() || !(target.isConstQualified() || target->isFunctionType() || is_users_class(target)))
      write_origin(pointer);
  }

  void write_origin(const Expr* pointer) {
    if (!pointer || !followed_.insert(pointer).second) return;
    pointer = pointer->IgnoreParenCasts()->IgnoreImplicit();
    const auto* name = dyn_cast<DeclRefExpr>(pointer);
    const auto* member = dyn_cast<MemberExpr>(pointer);
    const ValueDecl* decl = name ? name->getDecl() : member ? member->getMemberDecl() : nullptr;
    const auto* variable = dyn_cast_or_null<VarDecl>(decl);
    const auto* call = dyn_cast<CallExpr>(pointer);
    const auto* method = call ? dyn_cast_or_null<CXXMethodDecl>(call->getDirectCallee()) : nullptr;
    if (const auto* binding = dyn_cast_or_null<BindingDecl>(decl))
      variable = dyn_cast_or_null<VarDecl>(binding->getDecomposedDecl());
    if (variable && variable->hasLocalStorage()) {
      written_through_.insert(variable);
      write_origin(variable->getInit());
      for (const Expr* source : aimed_.lookup(variable)) write_origin(source);
    } else if (decl && origins_.is_user(decl)) {
      if (points(decl->getType().getNonReferenceType()))
        usage_.writes.try_emplace(pointee_key(origins_.key(decl)), origins_.locate(pointer->getExprLoc()));
    } else if (method && method->isInstance() && !origins_.is_user(method)) {
      const auto* on = dyn_cast<CXXMemberCallExpr>(call);
      const Expr* object = on ? on->getImplicitObjectArgument() : call->getArg(0);
      if (algorithm_object(object) && call->getNumArgs() > 1) object = call->getArg(1);
      if (object->getType()->isPointerType() || points(object->getType())) {
        write_origin(object);
      } else {
        scan(object, true);
      }
    } else if (!isa<LambdaExpr>(pointer)) {
      for (const Stmt* child : pointer->children()) {
        if (const auto* part = dyn_cast_or_null<Expr>(child); part && (member || points(part->getType())))
          write_origin(part);
      }
    }
  }

  /// Remembers what is assigned to a pointer variable, since a write through it may come before or after in the text.
  void aim(const Expr* target, const Expr* source) {
    const auto* name = dyn_cast<DeclRefExpr>(target->IgnoreParenImpCasts());
    if (!name || !points(target->getType())) return;
    aimed_[name->getDecl()].push_back(source);
    if (written_through_.contains(name->getDecl())) write_origin(source);
  }

  /// The declaration of an algorithm that is an object and not a function, such as std::ranges::sort; otherwise null.
  static const NamedDecl* algorithm_object(const Expr* object) {
    const auto* name = dyn_cast<DeclRefExpr>(object->IgnoreParenImpCasts());
    return name && top_namespace(name->getDecl()) == "std" ? name->getDecl() : nullptr;
  }

  // A callee with no body is taken to overwrite an aggregate that it is handed, as an out-parameter. An object of any
  // other class is usually passed so that its methods can be called, and is not counted as written.
  void hand_over(const FunctionDecl* callee, const Expr* argument) {
    QualType type = argument->IgnoreParenCasts()->getType();
    const bool pointer = type->isPointerType();
    if (pointer) type = type->getPointeeType();
    if (!(pointer || argument->isLValue() || type->isArrayType()) || !is_users_class(type)) return;
    const auto* record = type->getBaseElementTypeUnsafe()->getAsRecordDecl()->getDefinition();
    const auto* with_members = dyn_cast_or_null<CXXRecordDecl>(record);
    if (!record || (with_members && !with_members->isAggregate())) return;
    const DeclKey key = origins_.key(record);
    usage_.writes.try_emplace(handed_key(origins_.key(callee), key), origins_.locate(argument->getExprLoc()));
  }

  void mention(const NamedDecl* decl) {
    if (decl && origins_.is_user(decl)) return static_cast<void>(usage_.mentions.insert(origins_.key(decl)));
    // What a third party's function does to globals, its caller does.
    const auto* function = dyn_cast_or_null<FunctionDecl>(decl);
    if (!function || is_standard(function) || !entered_.insert(function).second || !reaches_globals(function, origins_))
      return;
    const FunctionDecl* pattern = function->getTemplateInstantiationPattern();
    scan(function->hasBody() || !pattern ? function->getBody() : pattern->getBody(), true);
  }

  void note_flags(llvm::ArrayRef<const Expr*> operands) {
    for (const Expr* operand : operands) {
      operand = operand->IgnoreParenCasts();
      if (const auto* call = dyn_cast<CallExpr>(operand); call && call->getNumArgs() == 1 &&
                                                          call->getType()->isIntegerType() && call->getDirectCallee() &&
                                                          model_name(call->getDirectCallee()) == "to_underlying")
        operand = call->getArg(0)->IgnoreParenCasts();
      // In C an enumerator is an int.
      const auto* name = dyn_cast<DeclRefExpr>(operand);
      const auto* owner =
          name && isa<EnumConstantDecl>(name->getDecl()) ? cast<EnumDecl>(name->getDecl()->getDeclContext()) : nullptr;
      const QualType type = owner ? origins_.context().getEnumType(owner) : operand->getType();
      if (!type.isNull() && type->isEnumeralType())
        catalog_.flag_enums.insert(origins_.name(type.getCanonicalType().getUnqualifiedType()));
    }
  }

  void note_written(const ValueDecl* decl) {
    const auto* binding = dyn_cast<BindingDecl>(decl);
    written_.insert(binding ? binding->getDecomposedDecl() : decl);
  }

  void note_variadics(const FunctionDecl* callee, llvm::ArrayRef<const Expr*> arguments) {
    int pointers = 0;
    for (unsigned index = callee->getNumParams(); index < arguments.size(); ++index) {
      const Expr* argument = arguments[index];
      const QualType type = argument->getType();
      if (!type->isPointerType() && !type->isNullPtrType()) continue;
      if (type->isPointerType() && is_mutable(type) && !only_prints(callee, arguments, index))
        usage_.writes.try_emplace(variadic_key(origins_.name(callee), pointers),
                                  origins_.locate(argument->getExprLoc()));
      ++pointers;
    }
  }

  void write(const NamedDecl* decl, const Expr* at) {
    usage_.writes.try_emplace(origins_.key(decl), origins_.locate(at->getExprLoc()));
  }

  // What is done to an object of the user's class shows in its fields, unless it is overwritten whole.
  void use(const ValueDecl* decl, const Expr* at, bool writes) {
    const auto* variable = dyn_cast<VarDecl>(decl);
    if (isa<FunctionDecl>(decl) || (variable && variable->isFileVarDecl())) mention(decl);
    if (isa<FunctionDecl>(decl) && writes && origins_.is_user(decl)) usage_.hands_on.insert(origins_.key(decl));
    if (!writes || at->getType().isConstQualified() || is_users_class(at->getType())) return;
    note_written(decl);
    const bool global = variable && variable->isFileVarDecl() && !is_standard(variable);
    if (isa<VarDecl, FieldDecl>(decl) && (global || origins_.is_user(decl))) write(decl, at);
  }

  void overwrite(const Expr* target) {
    QualType type = target->IgnoreParenImpCasts()->getType();
    if (type->isPointerType() && !target->isLValue()) type = type->getPointeeType();
    if (is_users_class(type)) write(type->getBaseElementTypeUnsafe()->getAsRecordDecl(), target);
  }

  void scan_arguments(const FunctionDecl* callee, llvm::ArrayRef<const Expr*> arguments,
                      std::pair<unsigned, unsigned> outputs = {}) {
    static const llvm::StringSet<> kOverwriting{"swap",    "exchange", "memset", "memcpy",
                                                "memmove", "bzero",    "fill",   "fill_n"};
    if (callee && callee->isVariadic()) note_variadics(callee, arguments);
    const bool library = callee && !origins_.is_user(callee);
    const bool overwrites = library && callee->getIdentifier() && kOverwriting.contains(callee->getName());
    const FunctionDecl* pattern = library ? callee->getTemplateInstantiationPattern(false) : nullptr;
    const bool standard = library && is_standard(callee) && !callee->isExternC();
    for (unsigned index = 0; const Expr* argument : arguments) {
      const bool output = index >= outputs.first && index < outputs.second;
      const bool printed = only_prints(callee, arguments, index);
      if (output || (!standard && !printed && argument->getType()->isPointerType())) write_through(argument);
      if (callee && !standard && !printed && !callee->hasBody() && !callee->isTemplateInstantiation() &&
          !isa<CXXConstructorDecl>(callee) && !callee->isImplicit() && is_mutable(argument->getType()))
        hand_over(callee, argument);
      // A library takes `T&&` to pass it on, as in logging or emplace, and not to change it.
      bool forwarded = false;
      if (pattern && pattern->getNumParams() != 0 && argument->isLValue() && !output) {
        const QualType type =
            pattern->getParamDecl(std::min(index, pattern->getNumParams() - 1))->getType().getNonPackExpansionType();
        forwarded = type->isRValueReferenceType() && type->isDependentType();
      }
      if (overwrites && is_mutable(argument->getType())) overwrite(argument);
      scan(argument, !forwarded || argument->getType()->isFunctionType());
      ++index;
    }
  }

  void scan_call(const CallExpr* call, bool writes) {
    static const llvm::StringSet<> kAccessors{"find",        "begin",   "end",        "rbegin",      "rend",
                                              "at",          "front",   "back",       "top",         "data",
                                              "value",       "deref",   "arrow",      "lower_bound", "upper_bound",
                                              "equal_range", "reserve", "notify_one", "notify_all"};
    const FunctionDecl* callee = call->getDirectCallee();
    const auto* method = dyn_cast_or_null<CXXMethodDecl>(callee);
    llvm::ArrayRef<const Expr*> arguments(call->getArgs(), call->getNumArgs());
    if (const auto* bits = dyn_cast<CXXOperatorCallExpr>(call); bits && is_bitwise(bits->getOperator()))
      note_flags(arguments);
    if (callee && callee->isInStdNamespace() && callee->getIdentifier() && arguments.size() == 1 &&
        (callee->getName() == "move" || callee->getName() == "forward"))
      return scan(arguments[0], writes);
    const Expr* object = nullptr;
    if (const auto* member_call = dyn_cast<CXXMemberCallExpr>(call); member_call && method) {
      object = member_call->getImplicitObjectArgument();
    } else if (method && method->isInstance() && isa<CXXOperatorCallExpr>(call)) {
      object = arguments.front();
      arguments = arguments.drop_front();
    }
    if (object) {
      mention(method);
      const llvm::StringRef name = model_name(method);
      const bool inserts = family_of(method->getParent()) == Family::Map;
      const bool accesses = kAccessors.contains(name) || (name == "index" && !inserts);
      if (name == "assign" && !method->isUserProvided()) overwrite(object);
      if (name == "assign" && arguments.size() == 1) aim(object, arguments[0]);
      const bool element = writes && call->isLValue() && !is_users_class(call->getType());
      const bool changes = !method->isConst() && (!accesses || element);
      const bool dereferences = element && !call->getType().isConstQualified() && (accesses || name == "index");
      if (object->getType()->isPointerType() ? changes : dereferences && points(object->getType()))
        write_through(object);
      scan(object, changes);
    } else {
      scan(call->getCallee(), false);
    }
    const NamedDecl* algorithm = object ? algorithm_object(object) : callee && is_standard(callee) ? callee : nullptr;
    std::pair<unsigned, unsigned> outputs;
    if (algorithm && algorithm->getIdentifier()) outputs = outputs_of(algorithm->getName());
    // A std::ranges algorithm may take one range in place of two iterators, so its output can come one place earlier.
    if (object && outputs.first != 0) outputs.first = 1;
    scan_arguments(callee, arguments, outputs);
  }

  const Origins& origins_;
  Usage& usage_;
  Catalog& catalog_;
  llvm::DenseSet<const Decl*> written_;          // or captured by reference
  llvm::DenseSet<const FunctionDecl*> entered_;  // of third parties
  llvm::DenseSet<const Expr*> followed_;
  llvm::DenseSet<const Decl*> written_through_;
  llvm::DenseMap<const Decl*, std::vector<const Expr*>> aimed_;  // what has been assigned to a local pointer
};

/// In the spec's unit: whether it is the spec's own, or a library's function that a header of definitions supplies.
bool belongs_to_spec(const FunctionDecl* function, const SourceManager& sources) {
  const SourceLocation at = sources.getExpansionLoc(function->getLocation());
  const SourceLocation declared = sources.getExpansionLoc(function->getFirstDecl()->getLocation());
  return sources.isInMainFile(at) || (!function->isInlined() && !function->isTemplateInstantiation() &&
                                      sources.getFileID(at) != sources.getFileID(declared) &&
                                      sources.getFilename(at).rsplit('.').second.starts_with("h"));
}

}  // namespace

void record_usage(const UserCode& code, const Origins& origins, bool is_spec, Catalog& catalog) {
  const SourceManager& sources = origins.context().getSourceManager();
  for (const FunctionDecl* function : code.functions) {
    const auto* method = dyn_cast<CXXMethodDecl>(function);
    if (method && method->isVirtual()) {
      for (const CXXMethodDecl* base : method->overridden_methods()) {
        if (origins.is_user(base)) catalog.usage[origins.key(base)].overriders.insert(origins.key(method));
      }
    }
    if (!function->isImplicit() && !(method && method->getParent()->isLambda()))
      catalog.function_names.insert(origins.name(function));
    if (!function->doesThisDeclarationHaveABody() || function->isImplicit() || !function->getBody()) continue;
    Usage& usage = catalog.usage[origins.key(function)];
    usage.name = origins.name(function);
    usage.at = origins.locate(function->getLocation());
    usage.entry = !function->isDefaulted() && !(is_spec && belongs_to_spec(function, sources));
    if (isa<CXXConstructorDecl, CXXDestructorDecl>(function))
      usage.special_member_of = origins.key(method->getParent());
    Scanner scanner(origins, usage, catalog);
    scanner.scan(function->getBody(), true);
    if (const auto* constructor = dyn_cast<CXXConstructorDecl>(function)) {
      for (const CXXCtorInitializer* member : constructor->inits()) scanner.scan(member->getInit(), true);
    }
  }
  for (const VarDecl* variable : code.variables) {
    if (!variable->isFileVarDecl() || !variable->hasInit() || top_namespace(variable) == "riffle") continue;
    Usage scanned{.name = origins.name(variable), .variable = true};
    Scanner(origins, scanned, catalog).scan(variable->getInit(), true);
    std::erase_if(scanned.mentions, [&](const DeclKey& key) { return !scanned.hands_on.contains(key); });
    if (!scanned.writes.empty() || !scanned.mentions.empty())
      catalog.usage.emplace(origins.key(variable), std::move(scanned));
  }
}

}  // namespace riffle::extractor
