// The built scripts, the pages and the artifact's schema, which are part of the binary.
#pragma once

#include <map>
#include <string_view>

namespace riffle::site {

/// By file name. The build writes its definition.
extern const std::map<std::string_view, std::string_view> kAssets;

/// Throws InputError if riffle was built without the front end.
std::string_view asset(std::string_view name);

}  // namespace riffle::site
