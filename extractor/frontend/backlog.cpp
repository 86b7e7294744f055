#include "extractor/frontend/backlog.hpp"

#include "extractor/frontend/helper_calls.hpp"
#include "extractor/policy/coroutine_policy.hpp"
#include "extractor/policy/library_policy.hpp"

namespace riffle::extractor {

using namespace clang;

bool Backlog::HandleTopLevelDecl(DeclGroupRef group) {
  for (Decl* decl : group) {
    bind_helper_calls(decl);
    add(decl, Event::TopLevel);
  }
  return true;
}

void Backlog::HandleTagDeclDefinition(TagDecl* tag) {
  add(tag, Event::Tag);
  answer_about_bodies(tag, origins_);
}

void Backlog::add(Decl* decl, Event event) {
  events_.emplace_back(decl, event);
  // From here on, the compiler asks the models which promise a coroutine has.
  const auto* space = dyn_cast<NamespaceDecl>(decl);
  if (space && space->getName() == "__riffle_coroutines")
    sema->StdCoroutineTraitsCache = cast<ClassTemplateDecl>(*space->decls_begin());
}

// The standard library's bodies are most of what a unit parses, and most of them are never followed.
bool Backlog::shouldSkipFunctionBody(Decl* decl) {
  const FunctionDecl* function = decl->getAsFunction();
  if (!function || !is_standard(function) || top_namespace(function) == "__riffle" || origins_.is_user(function))
    return false;
  const Treatment treatment = treatment_of(function, origins_);
  const llvm::StringRef name = model_name(function);
  return !treatment.follow && treatment.models != "string_view" && !name.contains("begin") && !name.contains("end");
}

bool Backlog::left_out_of_preamble(const Decl* decl) const {
  const auto* space = dyn_cast<NamespaceDecl>(decl);
  const bool standard = is_standard(decl) || (space && space->isStdNamespace());
  return standard && !top_namespace(decl).starts_with("__riffle") && !origins_.is_user(decl);
}

std::vector<std::pair<Decl*, Backlog::Event>> Backlog::events_for_preamble() const {
  std::vector<std::pair<Decl*, Event>> kept = events_;
  std::erase_if(kept,
                [&](const auto& one) { return one.second != Event::StaticMember && left_out_of_preamble(one.first); });
  return kept;
}

void Backlog::replay(ASTConsumer& generator) const {
  // Looking for a definition may load more, but marks nothing as used.
  for (Decl* decl : used.all) {
    auto* function = dyn_cast<FunctionDecl>(decl);
    Decl* definition = function ? static_cast<Decl*>(function->getDefinition()) : cast<VarDecl>(decl)->getDefinition();
    if (definition && definition->isFromASTFile() && !definition->isTemplated() && left_out_of_preamble(definition))
      generator.HandleTopLevelDecl(DeclGroupRef(definition));
  }
  for (const auto& [decl, event] : events_) {
    switch (event) {
      case Event::TopLevel: hand_over(decl, generator); break;
      case Event::Inline:
        if (decl->isUsed()) generator.HandleInlineFunctionDefinition(cast<FunctionDecl>(decl));
        break;
      case Event::Tag:
        if (origins_.is_user(decl)) generator.HandleTagDeclDefinition(cast<TagDecl>(decl));
        break;
      case Event::StaticMember: generator.HandleCXXStaticMemberVarInstantiation(cast<VarDecl>(decl)); break;
      case Event::Tentative: generator.CompleteTentativeDefinition(cast<VarDecl>(decl)); break;
      case Event::Vtable:
        if (origins_.is_user(decl)) generator.HandleVTable(cast<CXXRecordDecl>(decl));
        break;
    }
  }
}

// The generator mangles the name of each definition that it is given, even one that it never emits. To save that time,
// it gets a library's definitions only if they are in use. It gets every `__riffle_model_` function, since calls are
// sent to those only after linking.
void Backlog::hand_over(Decl* decl, ASTConsumer& generator) const {
  if (isa<NamespaceDecl, LinkageSpecDecl, CXXRecordDecl>(decl) && !origins_.is_user(decl)) {
    for (Decl* inner : cast<DeclContext>(decl)->decls()) {
      if (!inner->isTemplated() && !(isa<CXXRecordDecl>(decl) && isa<FunctionDecl>(inner))) hand_over(inner, generator);
    }
    return;
  }
  const auto* function = dyn_cast<FunctionDecl>(decl);
  const bool model = function && function->getIdentifier() && function->getName().starts_with("__riffle_model_");
  if (model || origins_.is_user(decl) || (isa<FunctionDecl, VarDecl>(decl) && decl->isUsed()))
    generator.HandleTopLevelDecl(DeclGroupRef(decl));
}

}  // namespace riffle::extractor
