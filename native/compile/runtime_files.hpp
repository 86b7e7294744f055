#pragma once

#include "extractor/frontend/embedded.hpp"

namespace riffle::native {

/// The files of runtime/. They travel in the binary, so it finds them wherever it is.
extern const std::vector<extractor::EmbeddedFile> kRuntimeFiles;

}  // namespace riffle::native
