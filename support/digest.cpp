#include "support/digest.hpp"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/SHA256.h>

namespace riffle {

std::string digest_of(std::string_view bytes) {
  return llvm::toHex(llvm::SHA256::hash(llvm::arrayRefFromStringRef(llvm::StringRef(bytes))), /*LowerCase=*/true);
}

}  // namespace riffle
