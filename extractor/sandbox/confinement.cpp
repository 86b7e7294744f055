#include "extractor/sandbox/confinement.hpp"

#include <algorithm>
#include <filesystem>

#include "extractor/sandbox/confined_files.hpp"

namespace riffle::extractor {
namespace {

namespace fs = std::filesystem;
namespace vfs = llvm::vfs;

bool confined = false;

class ConfinedFiles final : public vfs::ProxyFileSystem {
 public:
  ConfinedFiles(llvm::IntrusiveRefCntPtr<vfs::FileSystem> files, const clang::HeaderSearchOptions& search)
      : ProxyFileSystem(std::move(files)) {
    allow(".");
    for (const clang::HeaderSearchOptions::Entry& entry : search.UserEntries) allow(entry.Path);
  }

  llvm::ErrorOr<vfs::Status> status(const llvm::Twine& path) override {
    return allows(path) ? ProxyFileSystem::status(path) : absent();
  }

  bool exists(const llvm::Twine& path) override { return static_cast<bool>(status(path)); }

  llvm::ErrorOr<std::unique_ptr<vfs::File>> openFileForRead(const llvm::Twine& path) override {
    if (!allows(path)) return absent();
    return ProxyFileSystem::openFileForRead(path);
  }

  vfs::directory_iterator dir_begin(const llvm::Twine& folder, std::error_code& error) override {
    if (allows(folder)) return ProxyFileSystem::dir_begin(folder, error);
    error = absent();
    return {};
  }

 private:
  static std::error_code absent() { return std::make_error_code(std::errc::no_such_file_or_directory); }

  /// With links and `..` followed. Empty if that fails.
  fs::path resolve(const llvm::Twine& path) const {
    llvm::SmallString<256> whole;
    path.toVector(whole);
    if (makeAbsolute(whole)) return {};
    std::error_code ignored;
    return fs::weakly_canonical(whole.c_str(), ignored);
  }

  void allow(const std::string& folder) {
    if (fs::path resolved = resolve(folder); !resolved.empty()) folders_.push_back(std::move(resolved));
  }

  bool allows(const llvm::Twine& path) const {
    const fs::path resolved = resolve(path);
    return std::ranges::any_of(
        folders_, [&](const fs::path& folder) { return std::ranges::mismatch(folder, resolved).in1 == folder.end(); });
  }

  std::vector<fs::path> folders_;
};

}  // namespace

void confine_compiler() { confined = true; }

llvm::IntrusiveRefCntPtr<vfs::FileSystem> readable_files(llvm::IntrusiveRefCntPtr<vfs::FileSystem> files,
                                                         const clang::HeaderSearchOptions& search) {
  if (!confined) return files;
  return llvm::makeIntrusiveRefCnt<ConfinedFiles>(std::move(files), search);
}

}  // namespace riffle::extractor
