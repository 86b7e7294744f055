// Artifacts to a static site. The pages are shells: <riffle-cards> draws everything, from data that it loads as a
// script, since a page that is opened from a file may not fetch one.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace riffle::site {

struct SiteOptions {
  std::vector<std::string> artifacts;
  std::string output;
  /// Where the checks ran. By default, the working directory or the artifact's folder.
  std::optional<std::string> source_root;
  bool omits_sources = false;
};

/// Returns warnings. Throws InputError, and writes nothing if an artifact is at fault.
std::vector<std::string> write_site(const SiteOptions& options);

}  // namespace riffle::site
