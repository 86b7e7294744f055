#pragma once

#include <string>
#include <string_view>

namespace riffle::cli {

/// Removes an older output, so that it cannot pass for this run's. Throws InputError if the path cannot
/// be written, or names a source file.
void clear_output(std::string_view option, const std::string& path);

/// All or nothing; "-" is standard output. Throws InputError.
void write_output(const std::string& path, std::string_view text);

/// Whether the descriptor is a terminal that understands escape sequences.
bool is_smart_terminal(int descriptor);
bool colour_is_welcome();

}  // namespace riffle::cli
