// SHA-256, in lower-case hexadecimal.
#pragma once

#include <string>
#include <string_view>

namespace riffle {

std::string digest_of(std::string_view bytes);

}  // namespace riffle
