#include "support/utf8.hpp"

#include <llvm/Support/ConvertUTF.h>

namespace riffle {
namespace {

constexpr std::size_t kEscapeBytes = 3;

bool starts_with_escape(std::string_view text) {
  return text.size() >= kEscapeBytes && (text.starts_with("\xEE\xBE") || text.starts_with("\xEE\xBF"));
}

}  // namespace

std::string to_utf8(std::string_view bytes) {
  std::string text;
  text.reserve(bytes.size());
  while (!bytes.empty()) {
    const auto* first = reinterpret_cast<const llvm::UTF8*>(bytes.data());
    const unsigned size = *first < 0x80 ? 1 : llvm::getUTF8SequenceSize(first, first + bytes.size());
    if (size == 0 || starts_with_escape(bytes)) {
      text += {'\xEE', static_cast<char>(0xBC | *first >> 6), static_cast<char>(*first & 0xBF)};
      bytes.remove_prefix(1);
    } else {
      text += bytes.substr(0, size);
      bytes.remove_prefix(size);
    }
  }
  return text;
}

std::string from_utf8(std::string_view text) {
  std::string bytes;
  while (!text.empty()) {
    const bool escape = starts_with_escape(text);
    bytes += escape ? static_cast<char>((text[1] & 0x03) << 6 | (text[2] & 0x3F)) : text[0];
    text.remove_prefix(escape ? kEscapeBytes : 1);
  }
  return bytes;
}

}  // namespace riffle
