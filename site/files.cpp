#include "site/files.hpp"

#include <llvm/Support/Error.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/raw_ostream.h>

#include "spec/error.hpp"

namespace riffle::site {

namespace fs = std::filesystem;

std::optional<std::string> read_file(const fs::path& path, std::uintmax_t max_bytes) {
  std::error_code error;
  if (!fs::is_regular_file(path, error) || fs::file_size(path, error) > max_bytes) return std::nullopt;
  const auto buffer = llvm::MemoryBuffer::getFile(path.string());
  if (!buffer) return std::nullopt;
  return (*buffer)->getBuffer().str();
}

void write_file(const fs::path& path, std::string_view text) {
  llvm::Error error = llvm::writeToOutput(path.string(), [&](llvm::raw_ostream& out) {
    out << text;
    auto& file = static_cast<llvm::raw_fd_ostream&>(out);
    file.flush();
    const std::error_code failure = file.error();
    file.clear_error();
    return llvm::errorCodeToError(failure);
  });
  if (error) throw InputError("cannot write {}: {}", path.string(), llvm::toString(std::move(error)));
}

}  // namespace riffle::site
