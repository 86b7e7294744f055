#include "extractor/cache/evidence.hpp"

#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/xxhash.h>

#include <algorithm>
#include <map>

namespace riffle::extractor {
namespace {

namespace vfs = llvm::vfs;
using Buffer = llvm::ErrorOr<std::unique_ptr<llvm::MemoryBuffer>>;

std::uint64_t answer(const llvm::ErrorOr<vfs::Status>& status) {
  return status ? static_cast<std::uint64_t>(status->getType()) + 1 : kAbsent;
}

std::uint64_t answer(const Buffer& contents) { return contents ? llvm::xxh3_64bits((*contents)->getBuffer()) : 0; }

std::uint64_t listing(vfs::FileSystem& files, const std::string& folder) {
  std::uint64_t sum = 0;
  std::error_code error;
  for (vfs::directory_iterator entry = files.dir_begin(folder, error); !error && entry != vfs::directory_iterator();
       entry.increment(error))
    sum += llvm::xxh3_64bits(entry->path());
  return sum;
}

class WatchedFile final : public vfs::File {
 public:
  WatchedFile(std::unique_ptr<vfs::File> file, std::string path, Evidence& evidence)
      : file_(std::move(file)), path_(std::move(path)), evidence_(evidence) {}

  llvm::ErrorOr<vfs::Status> status() override { return file_->status(); }
  llvm::ErrorOr<std::string> getName() override { return file_->getName(); }
  std::error_code close() override { return file_->close(); }
  // A copy, not a mapping: the hash must be that of what is compiled, even if the file is saved meanwhile.
  Buffer getBuffer(const llvm::Twine& name, std::int64_t size, bool terminated, bool /*changes*/) override {
    Buffer contents = file_->getBuffer(name, size, terminated, true);
    evidence_.emplace(Asked::Contents, path_, answer(contents));
    return contents;
  }

 private:
  std::unique_ptr<vfs::File> file_;
  std::string path_;
  Evidence& evidence_;
};

class WatchedFiles final : public vfs::ProxyFileSystem {
 public:
  explicit WatchedFiles(Evidence& evidence)
      : ProxyFileSystem(vfs::createPhysicalFileSystem().release()), evidence_(evidence) {}

  llvm::ErrorOr<vfs::Status> status(const llvm::Twine& path) override {
    llvm::ErrorOr<vfs::Status> found = ProxyFileSystem::status(path);
    note(absolute(path), found);
    return found;
  }

  bool exists(const llvm::Twine& path) override { return static_cast<bool>(status(path)); }

  llvm::ErrorOr<std::unique_ptr<vfs::File>> openFileForRead(const llvm::Twine& path) override {
    llvm::ErrorOr<std::unique_ptr<vfs::File>> file = ProxyFileSystem::openFileForRead(path);
    note(absolute(path), file ? (*file)->status() : file.getError());
    if (!file) return file;
    return std::make_unique<WatchedFile>(std::move(*file), absolute(path), evidence_);
  }

  vfs::directory_iterator dir_begin(const llvm::Twine& folder, std::error_code& error) override {
    evidence_.emplace(Asked::Listing, absolute(folder), listing(getUnderlyingFS(), absolute(folder)));
    return ProxyFileSystem::dir_begin(folder, error);
  }

 private:
  // The compiler reads a file once, however many names it has. Each name may later lead to another.
  void note(const std::string& path, const llvm::ErrorOr<vfs::Status>& status) {
    evidence_.emplace(Asked::Kind, path, answer(status));
    if (status && status->isRegularFile() &&
        first_names_.try_emplace(status->getUniqueID(), path).first->second != path)
      evidence_.emplace(Asked::Contents, path, answer(getUnderlyingFS().getBufferForFile(path, -1, false, true)));
  }

  std::string absolute(const llvm::Twine& path) const {
    llvm::SmallString<256> whole;
    path.toVector(whole);
    static_cast<void>(makeAbsolute(whole));
    return whole.str().str();
  }

  Evidence& evidence_;
  std::map<llvm::sys::fs::UniqueID, std::string> first_names_;
};

}  // namespace

llvm::IntrusiveRefCntPtr<vfs::FileSystem> watched_files(Evidence& evidence) {
  return llvm::makeIntrusiveRefCnt<WatchedFiles>(evidence);
}

bool EvidenceChecker::still_true(const Evidence& evidence) {
  const llvm::IntrusiveRefCntPtr<vfs::FileSystem> files = vfs::getRealFileSystem();
  const std::lock_guard lock(mutex_);
  return std::ranges::all_of(evidence, [&](const auto& fact) {
    const auto& [asked, path, said] = fact;
    const auto [now, is_new] = answers_[static_cast<std::size_t>(asked)].try_emplace(path);
    if (is_new)
      now->second = asked == Asked::Kind       ? answer(files->status(path))
                    : asked == Asked::Contents ? answer(files->getBufferForFile(path, -1, false, true))
                                               : listing(*files, path);
    return said == now->second;
  });
}

}  // namespace riffle::extractor
