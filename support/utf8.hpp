// JSON holds only UTF-8, and a file's name may be any bytes. Each byte that is not UTF-8 is written as a private
// character, from U+EF80 to U+EFFF, so that it can be read back.
#pragma once

#include <string>
#include <string_view>

namespace riffle {

std::string to_utf8(std::string_view bytes);
std::string from_utf8(std::string_view text);

}  // namespace riffle
