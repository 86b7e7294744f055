#include "extractor/cache/cache.hpp"

#include <llvm/Support/CachePruning.h>
#include <llvm/Support/Endian.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Process.h>
#include <llvm/Support/xxhash.h>

#include <filesystem>

#include "extractor/cache/codec.hpp"
#include "support/digest.hpp"
#include "support/error.hpp"
#include "support/files.hpp"

namespace riffle::extractor {
namespace {

namespace fs = llvm::sys::fs;

// An entry is its parts, then a table of their sizes and the evidence, then two words: where the table starts, and the
// hash of all that comes before.
constexpr std::size_t kWord = sizeof(std::uint64_t);
constexpr std::uint64_t kMaxFolderBytes = std::uint64_t{4} << 30;

void append_word(std::string& bytes, std::uint64_t word) {
  bytes.resize(bytes.size() + kWord);
  llvm::support::endian::write64le(&bytes[bytes.size() - kWord], word);
}

std::uint64_t take_word(llvm::StringRef& bytes) {
  bytes = bytes.drop_back(kWord);
  return llvm::support::endian::read64le(bytes.end());
}

}  // namespace

Cache::Cache(std::optional<std::string> folder) : folder_(std::move(folder)) {
  // The program's file stands for its version, so that two builds of one version share nothing.
  fs::file_status program;
  if (!folder_ || fs::status(fs::getMainExecutable("riffle", nullptr), program)) {
    folder_.reset();
    return;
  }
  setting_ = to_bytes(program.getSize(), program.getLastModificationTime().time_since_epoch().count(),
                      std::filesystem::current_path().string());
  for (const char* variable : {"CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH", "SOURCE_DATE_EPOCH"})
    setting_ += to_bytes(llvm::sys::Process::GetEnv(variable).value_or(""));
}

// The prefix is the one that pruneCache looks for.
std::string Cache::path_for(const Key& key) const {
  return *folder_ + "/llvmcache-" + digest_of(to_bytes(setting_, key));
}

bool Cache::has(const Key& key) const { return folder_ && fs::exists(path_for(key)); }

std::optional<Cache::Entry> Cache::load(const Key& key) const {
  if (!folder_) return std::nullopt;
  auto file = llvm::MemoryBuffer::getFile(path_for(key), /*IsText=*/false, /*RequiresNullTerminator=*/false);
  if (!file || (*file)->getBufferSize() < 2 * kWord) return std::nullopt;
  llvm::StringRef bytes = (*file)->getBuffer();
  if (const std::uint64_t hash = take_word(bytes); hash != llvm::xxh3_64bits(bytes)) return std::nullopt;
  const std::uint64_t table = take_word(bytes);
  Entry entry{.file = std::move(*file)};
  std::vector<std::uint64_t> sizes;
  from_bytes(bytes.substr(table), sizes, entry.evidence);
  if (!checker_.still_true(entry.evidence)) return std::nullopt;
  for (const std::uint64_t size : sizes) {
    entry.parts.push_back(bytes.take_front(size));
    bytes = bytes.drop_front(size);
  }
  return entry;
}

void Cache::save(const Key& key, const Evidence& evidence, llvm::ArrayRef<llvm::StringRef> parts) const {
  if (!folder_ || fs::create_directories(*folder_, /*IgnoreExisting=*/true, fs::owner_all)) return;
  std::string bytes;
  std::vector<std::uint64_t> sizes;
  for (const llvm::StringRef part : parts) {
    bytes += part;
    sizes.push_back(part.size());
  }
  const std::uint64_t table = bytes.size();
  bytes += to_bytes(sizes, evidence);
  append_word(bytes, table);
  append_word(bytes, llvm::xxh3_64bits(bytes));
  try {
    write_file(path_for(key), {bytes});
  } catch (const InputError&) {
    return;  // A full disk costs only time.
  }
  llvm::pruneCache(*folder_, {.Interval = std::chrono::minutes(1), .MaxSizeBytes = kMaxFolderBytes});
}

}  // namespace riffle::extractor
