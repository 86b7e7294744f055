#include "support/files.hpp"

#include <llvm/Support/Error.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/raw_ostream.h>

#include <cstdlib>
#include <cstring>

#include "support/error.hpp"

namespace riffle {

namespace fs = std::filesystem;

std::optional<std::string> read_file(const fs::path& path, std::uintmax_t max_bytes) {
  std::error_code error;
  if (!fs::is_regular_file(path, error) || fs::file_size(path, error) > max_bytes) return std::nullopt;
  const auto buffer = llvm::MemoryBuffer::getFile(path.string());
  if (!buffer) return std::nullopt;
  return (*buffer)->getBuffer().str();
}

void write_file(const fs::path& path, std::initializer_list<std::string_view> parts) {
  llvm::Error error = llvm::writeToOutput(path.string(), [&](llvm::raw_ostream& out) {
    for (const std::string_view part : parts) out << part;
    auto& file = static_cast<llvm::raw_fd_ostream&>(out);
    file.flush();
    const std::error_code failure = file.error();
    file.clear_error();
    return llvm::errorCodeToError(failure);
  });
  if (error) throw InputError("cannot write {}: {}", path.string(), llvm::toString(std::move(error)));
}

TemporaryFolder::TemporaryFolder() : removal_([this] { make(); }, [this] { remove(); }) {}

TemporaryFolder::~TemporaryFolder() { remove(); }

void TemporaryFolder::make() {
  std::error_code error;
  std::string folder = fs::absolute(fs::temp_directory_path(error) / "riffle-XXXXXX");
  if (error || !mkdtemp(folder.data()))
    throw InputError("cannot make a temporary folder: {}", error ? error.message() : std::strerror(errno));
  path_ = folder;
}

void TemporaryFolder::remove() const {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

}  // namespace riffle
