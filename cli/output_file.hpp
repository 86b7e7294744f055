#pragma once

#include <string>
#include <string_view>

namespace riffle::cli {

/// Removes an older artifact, so that it cannot pass for this run's. Throws InputError if the path cannot
/// be written, or names a source file.
void clear_output(const std::string& path);

/// All or nothing; "-" is standard output. Throws InputError.
void write_output(const std::string& path, std::string_view text);

}  // namespace riffle::cli
