// Tells a project's own code from its tests, and from what it has vendored, fetched or generated, by their paths.
#pragma once

#include <filesystem>

namespace riffle::extractor {

/// These go by the part of the path that it does not share with the folder `base`.
bool is_test(const std::filesystem::path& file, const std::filesystem::path& base);
bool is_borrowed(const std::filesystem::path& file, const std::filesystem::path& base);

}  // namespace riffle::extractor
