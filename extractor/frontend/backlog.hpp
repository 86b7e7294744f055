// Code generation must wait until it is known which functions have models. Until then this keeps what the parser hands
// over, and afterwards it replays the part that is in use.
#pragma once

#include <clang/AST/ASTConsumer.h>

#include <functional>
#include <vector>

#include "extractor/frontend/instantiator.hpp"

namespace riffle::extractor {

/// Also keeps the three kinds of change that a precompiled header has only if its writer is told of them.
class Mutations final : public UsedDecls {
 public:
  void AddedManglingNumber(const clang::Decl* decl, unsigned number) override {
    for_writer.emplace_back([=](ASTMutationListener& writer) { writer.AddedManglingNumber(decl, number); });
  }
  void AddedStaticLocalNumbers(const clang::Decl* decl, unsigned number) override {
    for_writer.emplace_back([=](ASTMutationListener& writer) { writer.AddedStaticLocalNumbers(decl, number); });
  }
  void AddedAnonymousNamespace(const clang::TranslationUnitDecl* unit, clang::NamespaceDecl* space) override {
    for_writer.emplace_back([=](ASTMutationListener& writer) { writer.AddedAnonymousNamespace(unit, space); });
  }

  std::vector<std::function<void(ASTMutationListener&)>> for_writer;
};

class Backlog final : public clang::ASTConsumer {
 public:
  enum class Event : std::uint8_t { TopLevel, Inline, Tag, StaticMember, Tentative, Vtable };

  explicit Backlog(const Origins& origins) : origins_(origins) {}

  bool HandleTopLevelDecl(clang::DeclGroupRef group) override;
  void HandleInlineFunctionDefinition(clang::FunctionDecl* function) override { add(function, Event::Inline); }
  void HandleTagDeclDefinition(clang::TagDecl* tag) override;
  void HandleCXXStaticMemberVarInstantiation(clang::VarDecl* variable) override { add(variable, Event::StaticMember); }
  void CompleteTentativeDefinition(clang::VarDecl* variable) override { add(variable, Event::Tentative); }
  void HandleVTable(clang::CXXRecordDecl* record) override { add(record, Event::Vtable); }
  clang::ASTMutationListener* GetASTMutationListener() override { return &used; }
  bool shouldSkipFunctionBody(clang::Decl* decl) override;

  void add(clang::Decl* decl, Event event);
  /// Without those of the standard library: to load all of that would cost half a parse, and `used` has what matters.
  std::vector<std::pair<clang::Decl*, Event>> events_for_preamble() const;
  void replay(clang::ASTConsumer& generator) const;

  Mutations used;
  clang::Sema* sema = nullptr;

 private:
  void hand_over(clang::Decl* decl, clang::ASTConsumer& generator) const;
  bool left_out_of_preamble(const clang::Decl* decl) const;

  const Origins& origins_;
  std::vector<std::pair<clang::Decl*, Event>> events_;
};

}  // namespace riffle::extractor
