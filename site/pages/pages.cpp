#include "site/pages/pages.hpp"

#include <fmt/format.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/raw_ostream.h>

#include "site/assets.hpp"

namespace riffle::site {
namespace {

using Json = nlohmann::json;

constexpr std::size_t kMaxNameLength = 80;

std::string html_text(llvm::StringRef text) {
  std::string escaped;
  llvm::raw_string_ostream out(escaped);
  llvm::printHTMLEscaped(text, out);
  return escaped;
}

/// Without a folder or an extension, fit for any file system and any URL, and not yet in `files`.
std::string free_name(std::string_view title, const SiteFiles& files) {
  std::string first = title.empty() ? "spec" : "";
  for (const char letter : title.substr(0, kMaxNameLength))
    first += llvm::isAlnum(letter) ? llvm::toLower(letter) : '_';
  std::string name = first;
  for (int copy = 2; files.contains(kPagesFolder + name + ".html"); ++copy) name = fmt::format("{}-{}", first, copy);
  return name;
}

}  // namespace

// As a string to parse: an object literal would give a key named __proto__ a meaning.
std::string data_script(const Json& data) {
  const Json text = data.dump(-1, ' ', false, Json::error_handler_t::replace);
  return fmt::format("document.currentScript.riffleData = JSON.parse({});\n",
                     text.dump(-1, ' ', /*ensure_ascii=*/true));
}

std::string add_page(const std::string& title, std::string_view back, const Json& data, SiteFiles& files) {
  const std::string name = free_name(title, files);
  const std::string page = kPagesFolder + name + ".html";
  files[page] = fmt::format(fmt::runtime(asset("spec.html")), fmt::arg("title", html_text(title)),
                            fmt::arg("back", back), fmt::arg("data", name + ".js"));
  files[kPagesFolder + name + ".js"] = data_script(data);
  return page;
}

}  // namespace riffle::site
