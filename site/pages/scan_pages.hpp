// A scan has a page for each subject, so that its overview loads no trace and no source.
#pragma once

#include <nlohmann/json.hpp>

#include "site/pages/output_folder.hpp"
#include "verdicts/scan.hpp"

namespace riffle::site {

/// Adds the pages, and gives the scan's part of the overview. `scan` is what was read from `artifact`, and `sources`
/// is what `find_sources` gives.
nlohmann::json add_scan(const verdicts::Scan& scan, const nlohmann::json& artifact, const nlohmann::json& sources,
                        SiteFiles& files);

}  // namespace riffle::site
