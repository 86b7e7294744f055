#include <clang/AST/ExprCXX.h>
#include <clang/Frontend/ASTUnit.h>
#include <clang/Frontend/TextDiagnosticPrinter.h>
#include <clang/Frontend/Utils.h>
#include <clang/Lex/Lexer.h>

#include <functional>

#include "extractor/commands/commands.hpp"
#include "extractor/policy/library_policy.hpp"
#include "extractor/policy/lock_wrappers.hpp"
#include "extractor/survey/survey.hpp"
#include "extractor/writers/usage.hpp"
#include "support/error.hpp"

namespace riffle::extractor {

using namespace clang;

namespace {

using Kind = Survey::State::Kind;

template <class Visit>
void walk(const Stmt* node, const Visit& visit) {
  if (!node || !visit(node)) return;
  for (const Stmt* child : node->children()) walk(child, visit);
}

Family family(QualType type) {
  const RecordDecl* record = type.getNonReferenceType()->getAsRecordDecl();
  return record ? family_of(record) : Family::None;
}

QualType argument(QualType type, unsigned index) {
  const auto* instance = dyn_cast_or_null<ClassTemplateSpecializationDecl>(type->getAsRecordDecl());
  const bool has = instance && index < instance->getTemplateArgs().size() &&
                   instance->getTemplateArgs()[index].getKind() == TemplateArgument::Type;
  return has ? instance->getTemplateArgs()[index].getAsType() : QualType();
}

bool is_sequence(QualType type) {
  const RecordDecl* record = type->getAsRecordDecl();
  const bool adapts = record && is_standard(record) && (record->getName() == "queue" || record->getName() == "stack");
  return adapts || family(type) == Family::Sequence;
}

bool is_number(QualType type) { return type->isArithmeticType() && !type->isBooleanType() && !type->isEnumeralType(); }

bool is_wait(const FunctionDecl* function) {
  return function->getIdentifier() && (function->getName().ends_with("wait") || function->getName() == "acquire");
}

const ValueDecl* named_by(const Stmt* node) {
  if (const auto* member = dyn_cast<MemberExpr>(node)) return member->getMemberDecl();
  const auto* name = dyn_cast<DeclRefExpr>(node);
  return name ? name->getDecl() : nullptr;
}

class Surveyor {
 public:
  Surveyor(const Origins& origins, int source, Survey& survey)
      : origins_(origins), context_(origins.context()), source_(source), survey_(survey) {}

  void add(const UserCode& code) {
    for (const VarDecl* variable : code.variables) {
      if (variable->getTLSKind() == VarDecl::TLS_None) add_state(variable, nullptr);
    }
    for (const RecordDecl* record : code.records) {
      for (const FieldDecl* field : record->fields()) add_state(field, record);
    }
    for (const FunctionDecl* function : code.functions) {
      add_relation(function);
      if (function->doesThisDeclarationHaveABody() && !function->isImplicit()) add_routine(function);
    }
  }

 private:
  std::optional<int> source_of(const Decl* decl) const {
    return context_.getSourceManager().isInMainFile(decl->getLocation()) ? std::optional(source_) : std::nullopt;
  }

  std::string spelling(QualType type) const {
    if (type.isNull() || !(type->isArithmeticType() || type->isEnumeralType())) return {};
    return type->isBooleanType()                                                                  ? "bool"
           : type->isFloatingType()                                                               ? "double"
           : context_.getTypeSize(type) > 32                                                      ? "long long"
           : type->isUnsignedIntegerType() && is_number(type) && context_.getTypeSize(type) == 32 ? "unsigned"
                                                                                                  : "int";
  }

  void add_state(const ValueDecl* decl, const RecordDecl* owner) {
    if (decl->getType().isConstQualified() || !decl->getIdentifier() || decl->getType()->isReferenceType()) return;
    const ConstantArrayType* array = context_.getAsConstantArrayType(decl->getType());
    const QualType whole = array ? array->getElementType() : decl->getType();
    Survey::State state{.name = origins_.name(decl),
                        .at = origins_.locate(decl->getLocation()),
                        .source = source_of(decl),
                        .atomic = family(whole) == Family::Atomic || whole->isAtomicType(),
                        .owner = owner ? origins_.key(owner) : ""};
    const QualType type = family(whole) == Family::Atomic ? argument(whole, 0) : whole.getAtomicUnqualifiedType();
    if (type.isNull()) return;
    if (!spelling(type).empty()) {
      state.kind = type->isBooleanType() ? Kind::Flag : type->isEnumeralType() ? Kind::Enum : Kind::Number;
      state.declaration = fmt::format("cell<{}>", spelling(type));
      if (type->isEnumeralType() && !array) state.type = origins_.name(type.getCanonicalType());
    } else if (is_sequence(type) || family(type) == Family::Map) {
      const bool maps = type->getAsRecordDecl()->getName().contains("map");
      const bool few = maps && !spelling(argument(type, 1)).empty();
      state.kind = few && is_number(argument(type, 1)) ? Kind::Number : Kind::Container;
      state.declaration =
          is_sequence(type) ? "size" : fmt::format("entry<{}>", few ? spelling(argument(type, 1)) : "bool");
    } else if (family(type) == Family::Callable) {
      state.kind = Kind::Callback;
      state.declaration = "calls";
    } else {
      return;
    }
    state.declaration = fmt::format("riffle::{}(\"{}\"){}", state.declaration, state.name,
                                    array ? fmt::format(".objects<{}>()", array->getZExtSize()) : "");
    state.beside_a_lock = owner && std::ranges::any_of(owner->fields(), [](const FieldDecl* field) {
                            return lock_wrapper(field->getType()) != LockWrapper::No;
                          });
    survey_.states.try_emplace(origins_.key(decl), std::move(state));
  }

  void add_relation(const FunctionDecl* function) {
    const auto* method = dyn_cast<CXXMethodDecl>(function);
    if (function->getNumParams() != 2 || !function->getReturnType()->isBooleanType() || !function->getIdentifier() ||
        (method && method->isInstance()) || function->isTemplateInstantiation())
      return;
    const QualType type =
        function->getParamDecl(0)->getType().getNonReferenceType().getCanonicalType().getUnqualifiedType();
    if (!type->isEnumeralType() ||
        !context_.hasSameUnqualifiedType(type, function->getParamDecl(1)->getType().getNonReferenceType()))
      return;
    const std::string name = function->getName().lower();
    const auto says = [&](const char* part) { return name.find(part) != std::string::npos; };
    if (std::ranges::none_of(std::array{"transition", "can", "may", "allow", "legal", "valid", "permit"}, says) ||
        std::ranges::any_of(std::array{"invalid", "illegal", "disallow", "cannot", "forbid"}, says))
      return;
    Survey::Relation relation{origins_.name(function), origins_.name(type)};
    const FunctionDecl* first = function->getFirstDecl();
    if (!context_.getSourceManager().isInMainFile(first->getLocation()))
      relation.preamble = fmt::format("#include \"{}\"", origins_.locate(first->getLocation()).file);
    survey_.relations.try_emplace(relation.type, relation);
  }

  std::string name_for_a_spec(const FunctionDecl* function) const {
    const auto rivals = function->getDeclContext()->getRedeclContext()->lookup(function->getDeclName());
    const bool overloaded = std::distance(rivals.begin(), rivals.end()) > 1;
    return origins_.name(function) + (overloaded ? origins_.signature(function) : "");
  }

  void add_routine(const FunctionDecl* function) {
    Survey::Routine& routine = survey_.routines[origins_.key(function)];
    const auto* method = dyn_cast<CXXMethodDecl>(function);
    if (routine.name.empty() && (!method || !method->getParent()->isLambda())) routine.name = name_for_a_spec(function);
    routine.owner = method ? origins_.key(method->getParent()) : "";
    routine.source = source_of(function);
    routine.is_public = !method || method->getAccess() == AS_public;
    routine.numbers.clear();
    for (const ParmVarDecl* parameter : function->parameters())
      routine.numbers.push_back(is_number(parameter->getType().getNonReferenceType()));
    walk(function->getBody(), [&](const Stmt* node) {
      if (const ValueDecl* decl = named_by(node); decl && isa<VarDecl, FieldDecl>(decl)) {
        if (origins_.is_user(decl)) routine.reads.insert(origins_.key(decl));
        routine.locks = routine.locks || lock_wrapper(decl->getType()) >= LockWrapper::Small;
      }
      if (const auto* assignment = dyn_cast<BinaryOperator>(node); assignment && assignment->isAssignmentOp())
        note_source(assignment->getLHS(), assignment->getRHS(), routine);
      if (const auto* call = dyn_cast<CallExpr>(node)) note_call(call, routine);
      return !isa<LambdaExpr>(node);
    });
  }

  void note_call(const CallExpr* call, Survey::Routine& routine) {
    const auto* member = dyn_cast<CXXMemberCallExpr>(call);
    const bool infix = isa<CXXOperatorCallExpr>(call) && call->getNumArgs() == 2;
    const Expr* object = member ? member->getImplicitObjectArgument() : infix ? call->getArg(0) : nullptr;
    if (object && call->getNumArgs() != 0 && family(object->getType()) == Family::Atomic)
      note_source(object, call->getArg(infix ? 1 : 0), routine);
    const FunctionDecl* callee = call->getDirectCallee();
    routine.waits = routine.waits || (callee && !origins_.is_user(callee) && is_wait(callee));
    // A library that is given a text and a lambda keeps the lambda under that text, as a route or a topic.
    if (routine.name.empty() || !callee || is_standard(callee) || (origins_.is_user(callee) && call->getNumArgs() != 2))
      return;
    std::string text;
    for (const Expr* given : call->arguments()) {
      walk(given, [&](const Stmt* node) {
        if (const auto* literal = dyn_cast<StringLiteral>(node);
            literal && text.empty() && literal->isOrdinary() && callee->getIdentifier())
          text = selector(call, literal);
        const auto* lambda = dyn_cast<LambdaExpr>(node);
        if (lambda && !text.empty() && !lambda->isGenericLambda()) {
          Survey::Routine& registered = survey_.routines[origins_.key(lambda->getCallOperator())];
          registered.name = routine.name;
          registered.selector = text;
        }
        return !lambda;
      });
    }
  }

  /// As it is written, from the callee's name to the end of the literal.
  std::string selector(const CallExpr* call, const StringLiteral* literal) const {
    return Lexer::getSourceText(CharSourceRange::getTokenRange(call->getCallee()->getEndLoc(), literal->getEndLoc()),
                                context_.getSourceManager(), context_.getLangOpts())
        .str();
  }

  void note_source(const Expr* target, const Expr* value, Survey::Routine& routine) const {
    const ValueDecl* written = nullptr;
    walk(target, [&](const Stmt* node) {
      const ValueDecl* decl = named_by(node);
      if (!written && decl && survey_.states.contains(origins_.key(decl))) written = decl;
      return !written;
    });
    if (!written) return;
    const std::function<bool(const Stmt*)> trace =
        [&, seen = std::make_shared<std::set<const Decl*>>()](const Stmt* node) {
          const ValueDecl* decl = named_by(node);
          const auto* function = dyn_cast_or_null<FunctionDecl>(decl);
          const auto* local = dyn_cast_or_null<VarDecl>(decl);
          if (function && !function->hasBody() && !isa<CXXMethodDecl>(function))
            routine.fills.insert(origins_.key(written));
          if (isa_and_nonnull<ParmVarDecl>(decl) && is_number(decl->getType().getNonReferenceType())) {
            routine.adds.insert(origins_.key(written));
          } else if (isa_and_nonnull<ParmVarDecl>(decl) && !origins_.is_user(decl)) {
            routine.fills.insert(origins_.key(written));
          } else if (local && local->isLocalVarDecl() && seen->insert(local).second) {
            walk(local->getInit(), trace);
          }
          return true;
        };
    walk(value, trace);
  }

  const Origins& origins_;
  ASTContext& context_;
  int source_;
  Survey& survey_;
};

std::unique_ptr<ASTUnit> parse(const Command& command) {
  std::string messages;
  llvm::raw_string_ostream stream(messages);
  auto* options = new DiagnosticOptions;
  options->ErrorLimit = 5;
  const IntrusiveRefCntPtr<DiagnosticsEngine> diagnostics =
      CompilerInstance::createDiagnostics(options, new TextDiagnosticPrinter(stream, options));
  std::vector<const char*> arguments{RIFFLE_CLANG};
  for (const std::string& flag : command.flags) arguments.push_back(flag.c_str());
  arguments.insert(arguments.end(), {"--", command.file.c_str()});
  const IntrusiveRefCntPtr<llvm::vfs::FileSystem> files = llvm::vfs::createPhysicalFileSystem().release();
  static_cast<void>(files->setCurrentWorkingDirectory(command.directory));
  const std::shared_ptr<CompilerInvocation> invocation =
      createInvocation(arguments, {.Diags = diagnostics, .VFS = files});
  std::unique_ptr<ASTUnit> unit =
      invocation ? ASTUnit::LoadFromCompilerInvocation(invocation, std::make_shared<PCHContainerOperations>(),
                                                       diagnostics, new FileManager({}, files))
                 : nullptr;
  if (!unit || diagnostics->hasErrorOccurred())
    throw InputError("{} does not compile:\n{}", command.file, llvm::StringRef(messages).rtrim().str());
  diagnostics->setClient(new IgnoringDiagConsumer);
  return unit;
}

}  // namespace

Survey survey(const Sources& sources) {
  Survey found;
  Catalog catalog;
  const Commands commands(sources);
  for (int source = 0; const Command& command : commands.all()) {
    if (command.role != Command::Role::Named) continue;
    const std::unique_ptr<ASTUnit> unit = parse(command);
    const Origins origins(unit->getASTContext(), command.directory);
    const UserCode code = index_user_code(origins);
    record_usage(code, origins, false, catalog);
    Surveyor(origins, source++, found).add(code);
  }
  found.usage = std::move(catalog.usage);
  return found;
}

}  // namespace riffle::extractor
