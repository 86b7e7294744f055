#include "site/pages/site.hpp"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/raw_ostream.h>

#include "site/assets.hpp"
#include "site/pages/artifact_file.hpp"
#include "site/pages/output_folder.hpp"
#include "site/pages/sources.hpp"
#include "support/error.hpp"

namespace riffle::site {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;

constexpr std::size_t kMaxNameLength = 80;

std::string html_text(llvm::StringRef text) {
  std::string escaped;
  llvm::raw_string_ostream out(escaped);
  llvm::printHTMLEscaped(text, out);
  return escaped;
}

// As a string to parse: an object literal would give a key named __proto__ a meaning.
std::string data_script(const Json& data) {
  const Json text = data.dump(-1, ' ', false, Json::error_handler_t::replace);
  return fmt::format("document.currentScript.riffleData = JSON.parse({});\n",
                     text.dump(-1, ' ', /*ensure_ascii=*/true));
}

/// Without an extension, fit for any file system and any URL, and not yet in `files`.
std::string free_path(std::string_view spec, const SiteFiles& files) {
  std::string name;
  for (const char letter : spec.substr(0, kMaxNameLength)) name += llvm::isAlnum(letter) ? llvm::toLower(letter) : '_';
  const std::string first = "specs/" + (name.empty() ? "spec" : name);
  std::string path = first;
  for (int copy = 2; files.contains(path + ".html"); ++copy) path = fmt::format("{}-{}", first, copy);
  return path;
}

Json summary(const Json& artifact, const Json& sources) {
  Json cards = Json::array();
  for (const Json& card : artifact["cards"])
    cards.push_back({{"name", card["name"]}, {"verdict", card["verdict"]}, {"gates", card["gates"]}});
  const auto any_is = [&](const char* state) {
    return std::any_of(sources.begin(), sources.end(), [&](const Json& source) { return source["state"] == state; });
  };
  return {{"spec", artifact["spec"]},
          {"outcome", artifact["outcome"]},
          {"cards", cards},
          {"changed", any_is("changed")},
          {"missing", any_is("missing")}};
}

void warn_of_sources(const std::string& artifact, const Json& sources, std::vector<std::string>& warnings) {
  for (const auto& [path, source] : sources.items()) {
    if (source["state"] == "changed")
      warnings.push_back(fmt::format("{}: {} has changed since the check", artifact, path));
    if (source["state"] == "missing")
      warnings.push_back(fmt::format("{}: {} was not found; --source-root names where the check ran", artifact, path));
  }
}

}  // namespace

std::vector<std::string> write_site(const SiteOptions& options) {
  if (std::error_code error; options.source_root && !fs::is_directory(*options.source_root, error))
    throw InputError("--source-root {}: no such folder", *options.source_root);
  SiteFiles files;
  for (const char* name : {"index.html", "page.css", "palette.css", "riffle-cards.js"}) files[name] = asset(name);
  std::vector<std::string> warnings;
  Json overview = Json::array();
  for (const std::string& file : options.artifacts) {
    Json artifact = read_artifact(file);
    Json sources = find_sources(artifact,
                                options.source_root ? std::vector<fs::path>{*options.source_root}
                                                    : std::vector<fs::path>{".", fs::path(file).parent_path()},
                                !options.omits_sources);
    warn_of_sources(file, sources, warnings);
    const std::string spec = artifact["spec"];
    const std::string path = free_path(spec, files);
    overview.push_back(summary(artifact, sources));
    overview.back().update({{"page", path + ".html"}, {"file", fs::path(file).filename()}});
    files[path + ".html"] = fmt::format(fmt::runtime(asset("spec.html")), fmt::arg("title", html_text(spec)),
                                        fmt::arg("data", fs::path(path + ".js").filename().string()));
    files[path + ".js"] = data_script({{"artifact", std::move(artifact)}, {"sources", std::move(sources)}});
  }
  files["overview.js"] = data_script(overview);
  publish(files, options.output);
  return warnings;
}

}  // namespace riffle::site
