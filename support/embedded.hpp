#pragma once

#include <map>
#include <string_view>

namespace riffle {

/// Texts by their paths. They travel in the binary, so it finds them wherever it is. `riffle_embed` defines one.
using EmbeddedFiles = std::map<std::string_view, std::string_view>;

}  // namespace riffle
