#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace riffle::site {

/// Nothing unless it is a regular file that can be read, of at most `max_bytes`.
std::optional<std::string> read_file(const std::filesystem::path& path, std::uintmax_t max_bytes);

/// All or nothing. Throws InputError.
void write_file(const std::filesystem::path& path, std::string_view text);

}  // namespace riffle::site
