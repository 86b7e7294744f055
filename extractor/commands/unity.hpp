// A unity build lists generated files that include the real sources. riffle compiles each source by itself, so that
// places, file-local names and the cache are as in any other build.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "extractor/commands/flags.hpp"

namespace riffle::extractor {

/// The sources that a build's entry stands for: those in a unity file of CMake's, which then goes into `read`, and
/// otherwise the file itself.
std::vector<std::filesystem::path> sources_behind(const std::filesystem::path& file, Digests& read);

}  // namespace riffle::extractor
