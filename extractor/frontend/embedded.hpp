#pragma once

#include "support/embedded.hpp"

namespace riffle::extractor {

/// The spec's header and the library models.
extern const EmbeddedFiles kEmbedded;

}  // namespace riffle::extractor
