// A page is a shell and a script with its data.
#pragma once

#include <nlohmann/json.hpp>

#include "site/pages/output_folder.hpp"

namespace riffle::site {

/// Where the pages lie, with the scripts that they load.
inline constexpr const char* kPagesFolder = "specs/";

/// A script from which cards/load.ts takes the data.
std::string data_script(const nlohmann::json& data);

/// Adds a page of cards, and gives its path. `back` is the text of its link to the overview.
std::string add_page(const std::string& title, std::string_view back, const nlohmann::json& data, SiteFiles& files);

}  // namespace riffle::site
