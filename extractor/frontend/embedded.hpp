#pragma once

#include <string_view>
#include <vector>

namespace riffle::extractor {

struct EmbeddedFile {
  std::string_view path;
  std::string_view text;
};

/// The spec's header and the library models. They travel in the binary, so it finds them wherever it is.
extern const std::vector<EmbeddedFile> kEmbedded;

}  // namespace riffle::extractor
