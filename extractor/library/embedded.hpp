#pragma once

#include "support/embedded.hpp"

namespace riffle::extractor {

/// Where the compiler finds those files.
inline constexpr const char* kEmbeddedFolder = "/<built-in>";

/// The spec's header and the library models.
extern const EmbeddedFiles kEmbedded;

}  // namespace riffle::extractor
