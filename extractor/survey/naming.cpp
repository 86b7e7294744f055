#include "extractor/survey/naming.hpp"

#include "extractor/frontend/user_code.hpp"

namespace riffle::extractor {

using namespace clang;

const DeclKey& Naming::key(const NamedDecl* decl) {
  const auto [known, is_new] = keys_.try_emplace(decl);
  if (is_new) known->second = origins_.key(decl);
  return known->second;
}

Survey::Callee Naming::callee(const FunctionDecl* function) {
  const auto rivals = function->getDeclContext()->getRedeclContext()->lookup(function->getDeclName());
  const bool overloaded = std::distance(rivals.begin(), rivals.end()) > 1 || function->getPrimaryTemplate();
  const FunctionDecl* definition = function->getDefinition();
  const bool is_local = definition && (!function->isExternallyVisible() || function->isMain());
  return {.key = key(function),
          .name = origins_.name(function) + (overloaded ? origins_.signature(function) : ""),
          .file = is_local ? origins_.locate(definition->getLocation()).file : ""};
}

std::optional<Survey::Callee> Naming::lambda_in(const FunctionDecl* host, const FunctionDecl* call) {
  const std::vector<LambdaSite> sites = lambdas_in(host, origins_);
  const auto site =
      std::ranges::find_if(sites, [&](const LambdaSite& one) { return llvm::is_contained(one.calls, call); });
  if (site == sites.end()) return std::nullopt;
  const llvm::StringRef lead = llvm::StringRef(site->lead).trim(" \t\r\n,");
  for (const llvm::StringRef text : {lead.substr(lead.rfind('\n') + 1).ltrim(), lead}) {
    const auto picked = lambdas_after(text.str(), sites);
    if (text.empty() || picked.size() != 1 || picked[0] != &*site) continue;
    Survey::Callee named = callee(host);
    named.key = key(call);
    named.lambda = text;
    return named;
  }
  return std::nullopt;
}

}  // namespace riffle::extractor
