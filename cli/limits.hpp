#pragma once

#include <string>

namespace riffle::cli {

/// docs/limits.md: every approximation that riffle or one of its library models declares.
std::string limits_page();

}  // namespace riffle::cli
