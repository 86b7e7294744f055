#include "native/compile/entries.hpp"

#include <clang/AST/StmtCXX.h>
#include <fmt/format.h>
#include <llvm/ADT/SetVector.h>

#include <algorithm>

#include "native/outcome.hpp"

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
  if (isa<CXXConstructorDecl, CXXDestructorDecl>(function)) throw CannotRun("it is a constructor or a destructor.");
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

void add_called(const Stmt* statement, llvm::SetVector<const FunctionDecl*>& called) {
  if (!statement) return;
  if (const auto* call = dyn_cast<CallExpr>(statement); call && call->getDirectCallee())
    called.insert(call->getDirectCallee()->getCanonicalDecl());
  for (const Stmt* child : statement->children()) add_called(child, called);
}

}  // namespace

void add_entries(const Demand& demand, const Origins& origins, const extractor::UserCode& code, Harness& harness,
                 ValueFactory& factory, Program& program) {
  for (const auto& [index, handler] : llvm::enumerate(demand.spec.handlers)) {
    if (!demand.handlers.contains(handler.name())) continue;
    std::vector<Entry>& entries = program.entries[handler.name()];
    for (const FunctionDecl* function : functions_of(handler, origins, code)) {
      const std::string name = origins.name(function);
      if (std::ranges::count(entries, name, &Entry::function) != 0) continue;
      try {
        entries.push_back({name, harness.routine(call_of(function, handler, origins, harness, factory))});
      } catch (const CannotRun& error) {
        program.no_entry[handler.name()] = error.what();
      }
    }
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
    if (callee.counters.empty() && !callee.replaced && !demand.choices.contains(request.name)) continue;
    const QualType result = function->getReturnType();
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
