// The built scripts, the pages and the artifact's schema, which are part of the binary.
#pragma once

#include <string_view>

namespace riffle::site {

/// By file name. Throws InputError if riffle was built without the front end.
std::string_view asset(std::string_view name);

}  // namespace riffle::site
