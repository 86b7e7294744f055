// A plugin for clang-tidy, which would otherwise run each check over all the libraries' headers in every source, and
// then drop what it finds there. That is most of its time. clangd limits its checks in the same way.
#include <clang/AST/ASTConsumer.h>
#include <clang/AST/ASTContext.h>
#include <clang/Basic/SourceManager.h>
#include <clang/Frontend/FrontendPluginRegistry.h>

namespace {

struct ScopeSetter : clang::ASTConsumer {
  void HandleTranslationUnit(clang::ASTContext& context) override {
    const clang::SourceManager& sources = context.getSourceManager();
    std::vector<clang::Decl*> own;
    for (clang::Decl* decl : context.getTranslationUnitDecl()->decls()) {
      if (decl->getLocation().isValid() && !sources.isInSystemHeader(sources.getExpansionLoc(decl->getLocation())))
        own.push_back(decl);
    }
    context.setTraversalScope(own);
  }
};

struct OwnCode : clang::PluginASTAction {
  std::unique_ptr<clang::ASTConsumer> CreateASTConsumer(clang::CompilerInstance&, llvm::StringRef) override {
    return std::make_unique<ScopeSetter>();
  }
  bool ParseArgs(const clang::CompilerInstance&, const std::vector<std::string>&) override { return true; }
  ActionType getActionType() override { return AddBeforeMainAction; }
};

const clang::FrontendPluginRegistry::Add<OwnCode> kRegistration("own-code", "Keeps checks out of system headers");

}  // namespace
