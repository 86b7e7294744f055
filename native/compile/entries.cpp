#include "native/compile/entries.hpp"

#include <clang/AST/StmtCXX.h>
#include <fmt/format.h>
#include <llvm/ADT/SetVector.h>

#include <algorithm>

#include "native/outcome.hpp"
#include "spec/names.hpp"

namespace riffle::native {

using namespace clang;
using extractor::Origins;

namespace {

std::vector<const FunctionDecl*> functions_of(const spec::Handler& handler, const Origins& origins,
                                              const extractor::UserCode& code) {
  std::map<extractor::Lambda::Match, std::vector<const FunctionDecl*>> found;
  for (const FunctionDecl* function : code.functions) {
    if (!function->doesThisDeclarationHaveABody() || !extractor::named(handler.function, origins.outline(function)))
      continue;
    if (handler.lambda.empty()) {
      found[extractor::Lambda::Match::None].push_back(function);
      continue;
    }
    const std::vector<extractor::LambdaSite> lambdas = extractor::lambdas_in(function, origins);
    for (const extractor::LambdaSite* lambda : extractor::lambdas_after(handler.lambda, lambdas)) {
      std::vector<const FunctionDecl*>& calls = found[lambda->match(handler.lambda)];
      if (calls.empty() && !lambda->calls.empty()) calls.push_back(lambda->calls.front());
    }
  }
  return found.empty() ? std::vector<const FunctionDecl*>() : found.rbegin()->second;
}

std::string call_of(const FunctionDecl* function, const spec::Handler& handler, const Origins& origins,
                    Harness& harness, ValueFactory& factory) {
  if (isa_and_nonnull<CoroutineBodyStmt>(function->getBody()))
    throw CannotRun("it is a coroutine, and riffle has no executor for it.");
  if (isa<CXXConstructorDecl>(function)) throw CannotRun("it is a constructor.");
  std::vector<std::string> arguments;
  for (const ParmVarDecl* parameter : function->parameters()) {
    ValueFactory::Request request{parameter->getName().str()};
    if (handler.arguments && arguments.size() < handler.arguments->size()) {
      const spec::Argument& given = (*handler.arguments)[arguments.size()];
      request.choices = given.choices;
      if (given.kind == spec::Argument::Kind::InstanceIndex) request.source = Unknown::Source::InstanceIndex;
    }
    arguments.push_back(factory.value(extractor::meant_type(parameter, function, origins), request));
  }
  std::string callee = (harness.is_c() ? "" : "::") + origins.name(function);
  if (const auto* method = dyn_cast<CXXMethodDecl>(function)) {
    const QualType owner = origins.context().getRecordType(method->getParent());
    callee = harness.name_of(owner) + "::" + method->getNameAsString();
    if (method->isInstance())
      callee =
          fmt::format("({})->{}", factory.shared_object(method->getFunctionObjectParameterType(), {"this"}), callee);
  }
  return fmt::format("(void){}({});", callee, fmt::join(arguments, ", "));
}

/// By class, since a destructor may be implicit.
std::vector<QualType> classes_destroyed_by(const spec::Handler& handler, const Origins& origins,
                                           const extractor::UserCode& code) {
  const std::string wanted = handler.function.substr(0, handler.function.rfind("::~"));
  std::vector<QualType> found;
  for (const RecordDecl* record : code.records) {
    const QualType type = origins.context().getRecordType(record);
    if (isa<CXXRecordDecl>(record) && spec::names(wanted, origins.name(type))) found.push_back(type);
  }
  return found;
}

// A global or a member is only destroyed. What the harness has made is also freed.
std::string destruction_of(QualType type, Harness& harness, ValueFactory& factory) {
  return fmt::format(
      "{0}* __riffle_dying = {1}; "
      "if (__riffle_owns(__riffle_dying)) ::delete __riffle_dying; else __riffle_dying->~{0}();",
      harness.name_of(type), factory.shared_object(type, {"this", Unknown::Source::InstanceIndex}));
}

/// Whether a value of it can be made up without constructing an object that handlers could share.
bool is_mere_value(QualType type) {
  if (type->isDependentType()) return false;
  if (type->isVoidType() || type->isArithmeticType() || standard_name(type) == "basic_string") return true;
  const RecordDecl* record = type->getAsRecordDecl();
  return record && record->isCompleteDefinition() && type->isAggregateType() &&
         std::ranges::all_of(record->fields(), [](const FieldDecl* field) { return is_mere_value(field->getType()); });
}

void add_called(const Stmt* statement, llvm::SetVector<const FunctionDecl*>& called) {
  if (!statement) return;
  if (const auto* call = dyn_cast<CallExpr>(statement); call && call->getDirectCallee())
    called.insert(call->getDirectCallee()->getCanonicalDecl());
  for (const Stmt* child : statement->children()) add_called(child, called);
}

}  // namespace

void add_entries(const Demand& demand, const Origins& origins, const extractor::UserCode& code, Harness& harness,
                 ValueFactory& factory, Program& program) {
  for (const spec::Handler& handler : demand.spec.handlers) {
    if (!demand.handlers.contains(handler.name())) continue;
    std::vector<Entry>& entries = program.entries[handler.name()];
    const auto add = [&](const std::string& name, const auto& body) {
      if (std::ranges::count(entries, name, &Entry::function) != 0) return;
      try {
        entries.push_back({name, harness.routine(body())});
      } catch (const CannotRun& error) {
        program.no_entry[handler.name()] = error.what();
      }
    };
    if (handler.is_destructor()) {
      for (const QualType type : classes_destroyed_by(handler, origins, code))
        add(origins.name(type), [&] { return destruction_of(type, harness, factory); });
      continue;
    }
    for (const FunctionDecl* function : functions_of(handler, origins, code))
      add(origins.name(function), [&] { return call_of(function, handler, origins, harness, factory); });
  }
}

std::map<const Decl*, int> add_callees(const Demand& demand, const Origins& origins, const extractor::UserCode& code,
                                       Harness& harness, ValueFactory& factory, Program& program) {
  llvm::SetVector<const FunctionDecl*> functions;
  for (const FunctionDecl* function : code.functions) {
    functions.insert(function->getCanonicalDecl());
    if (function->doesThisDeclarationHaveABody()) add_called(function->getBody(), functions);
  }
  std::map<const Decl*, int> places;
  for (const FunctionDecl* function : functions) {
    const extractor::Function outline = origins.outline(function);
    Callee callee{.name = outline.name};
    ValueFactory::Request request{callee.name + "()", Unknown::Source::Result};
    for (const spec::Cell& cell : demand.spec.cells) {
      if (cell.kind == spec::Cell::Kind::Calls && extractor::named(cell.name, outline))
        callee.counters.push_back(cell.name);
    }
    for (const spec::Directive& directive : demand.spec.directives) {
      const bool replaces =
          directive.kind == spec::Directive::Kind::Returns || directive.kind == spec::Directive::Kind::Ignore;
      if (!replaces || !extractor::named(directive.name, outline)) continue;
      callee.replaced = true;
      if (!directive.values.empty()) request.choices = directive.values;
    }
    const QualType result = function->getReturnType();
    // A sanitizer judges by itself, so no value has to be the real one.
    const bool dispensable = demand.sanitizer != Sanitizer::None && !function->isDefined() &&
                             origins.is_user(function) && !isa<CXXConstructorDecl>(function) && is_mere_value(result);
    if (callee.counters.empty() && !callee.replaced && !demand.choices.contains(request.name) && !dispensable) continue;
    try {
      if (!result->isVoidType() && !result->isUndeducedType() && (callee.replaced || !function->isDefined()))
        callee.result = harness.routine(harness.place(result, "__riffle_address", factory.value(result, request)));
    } catch (const CannotRun& error) {
      callee.no_result = error.what();
    }
    places[function] = append(program.callees, std::move(callee));
  }
  return places;
}

}  // namespace riffle::native
