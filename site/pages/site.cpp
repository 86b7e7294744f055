#include "site/pages/site.hpp"

#include "site/assets.hpp"
#include "site/pages/artifact_file.hpp"
#include "site/pages/output_folder.hpp"
#include "site/pages/pages.hpp"
#include "site/pages/scan_pages.hpp"
#include "site/pages/sources.hpp"
#include "support/error.hpp"

namespace riffle::site {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;

/// Gives its row of the overview.
Json add_check(const Json& artifact, const Json& sources, SiteFiles& files) {
  Json cards = Json::array();
  for (const Json& card : artifact["cards"])
    cards.push_back({{"name", card["name"]}, {"verdict", card["verdict"]}, {"gates", card["gates"]}});
  const Json& coverage = artifact["coverage"];
  Json row{{"cards", cards},
           {"coverage", {{"neverRun", coverage["neverRun"]}, {"vacuous", coverage["vacuous"]}}},
           {"page", add_page(artifact["spec"], "All specs", {{"artifact", artifact}, {"sources", sources}}, files)}};
  for (const char* key : {"spec", "outcome", "gate", "command", "mutants"}) {
    if (artifact.contains(key)) row[key] = artifact[key];
  }
  return row;
}

/// The shortest end of an artifact's path that no other has. More would only tell readers of this machine's folders.
std::string distinct_name(const std::string& file, const std::vector<std::string>& all) {
  const auto whole = [](const std::string& path) { return fs::absolute(path).lexically_normal().string(); };
  const std::string own = whole(file);
  std::size_t start = own.rfind('/');
  for (const std::string& other : all) {
    const std::string path = whole(other);
    while (start != 0 && path != own && path.ends_with(own.substr(start))) start = own.rfind('/', start - 1);
  }
  return own.substr(start + 1);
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
    const auto [artifact, scan] = read_artifact(file);
    const Json sources = find_sources(artifact,
                                      options.source_root ? std::vector<fs::path>{*options.source_root}
                                                          : std::vector<fs::path>{".", fs::path(file).parent_path()},
                                      !options.omits_sources);
    warn_of_sources(file, sources, warnings);
    overview.push_back(scan ? add_scan(*scan, artifact, sources, files) : add_check(artifact, sources, files));
    overview.back().update(freshness_of(sources));
    overview.back()["file"] = distinct_name(file, options.artifacts);
  }
  files["overview.js"] = data_script(overview);
  publish(files, options.output);
  return warnings;
}

}  // namespace riffle::site
