#include "verdicts/digest.hpp"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/SHA256.h>

namespace riffle::verdicts {

std::string digest_of(std::string_view bytes) {
  return llvm::toHex(llvm::SHA256::hash(llvm::arrayRefFromStringRef(llvm::StringRef(bytes))), /*LowerCase=*/true);
}

std::optional<std::string> digest_of_file(const std::string& path) {
  if (!llvm::sys::fs::is_regular_file(path)) return std::nullopt;
  const auto file = llvm::MemoryBuffer::getFile(path);
  return file ? std::optional(digest_of((*file)->getBuffer())) : std::nullopt;
}

}  // namespace riffle::verdicts
