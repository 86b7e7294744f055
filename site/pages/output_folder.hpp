#pragma once

#include <filesystem>
#include <map>
#include <string>

namespace riffle::site {

/// Contents, by path within the site.
using SiteFiles = std::map<std::string, std::string>;

/// Writes the files and removes those that are left of an earlier site. A list in the folder records what riffle wrote,
/// and nothing else is ever replaced or removed: if such a file is in the way, this throws InputError before it writes.
void publish(const SiteFiles& files, const std::filesystem::path& folder);

}  // namespace riffle::site
