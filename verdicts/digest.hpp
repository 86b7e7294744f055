// SHA-256, in lower-case hexadecimal.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace riffle::verdicts {

std::string digest_of(std::string_view bytes);
/// Empty unless it is a regular file that can be read.
std::optional<std::string> digest_of_file(const std::string& path);

}  // namespace riffle::verdicts
