#include "extractor/cache/cache.hpp"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/CachePruning.h>
#include <llvm/Support/EndianStream.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Process.h>
#include <llvm/Support/xxhash.h>

#include <filesystem>

#include "support/digest.hpp"
#include "support/error.hpp"
#include "support/files.hpp"

namespace riffle::extractor {
namespace {

namespace fs = llvm::sys::fs;
using Json = nlohmann::json;

// An entry is its blob, then its other parts as MessagePack, then these three words: the blob's size and both hashes.
constexpr std::size_t kTrailerBytes = 3 * sizeof(std::uint64_t);
constexpr std::uint64_t kMaxFolderBytes = std::uint64_t{1} << 30;

}  // namespace

Cache::Cache(std::optional<std::string> folder) : folder_(std::move(folder)) {
  // The program's file stands for its version, so that two builds of one version share nothing.
  fs::file_status program;
  if (!folder_ || fs::status(fs::getMainExecutable("riffle", nullptr), program)) {
    folder_.reset();
    return;
  }
  setting_ = {program.getSize(), program.getLastModificationTime().time_since_epoch().count(),
              std::filesystem::current_path().string()};
  for (const char* variable : {"CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH", "SOURCE_DATE_EPOCH"})
    setting_.push_back(llvm::sys::Process::GetEnv(variable).value_or(""));
}

// The prefix is the one that pruneCache looks for.
std::string Cache::path_for(const Json& key) const {
  return *folder_ + "/llvmcache-" + digest_of(llvm::toStringRef(Json::to_msgpack(Json::array({setting_, key}))));
}

std::optional<Cache::Entry> Cache::load(const Json& key) const {
  if (!folder_) return std::nullopt;
  auto file = llvm::MemoryBuffer::getFile(path_for(key), /*IsText=*/false, /*RequiresNullTerminator=*/false);
  if (!file || (*file)->getBufferSize() < kTrailerBytes) return std::nullopt;
  const llvm::StringRef body = (*file)->getBuffer().drop_back(kTrailerBytes);
  const auto trailer = [&](int word) {
    return llvm::support::endian::read64le(body.end() + word * sizeof(std::uint64_t));
  };
  const llvm::StringRef blob = body.take_front(trailer(0));
  const llvm::StringRef packed = body.substr(blob.size());
  if (llvm::xxh3_64bits(blob) != trailer(1) || llvm::xxh3_64bits(packed) != trailer(2)) return std::nullopt;
  Json parts = Json::from_msgpack(packed.begin(), packed.end());
  Entry entry{std::move(parts[0]), parts[1].get<Evidence>(), blob, std::move(*file)};
  if (!still_true(entry.evidence)) return std::nullopt;
  return entry;
}

void Cache::save(const Json& key, const Evidence& evidence, const Json& data, llvm::StringRef blob) const {
  if (!folder_ || fs::create_directories(*folder_, /*IgnoreExisting=*/true, fs::owner_all)) return;
  const std::vector<std::uint8_t> packed = Json::to_msgpack(Json::array({data, evidence}));
  std::string trailer;
  llvm::raw_string_ostream out(trailer);
  for (const std::uint64_t word : {blob.size(), llvm::xxh3_64bits(blob), llvm::xxh3_64bits(packed)})
    llvm::support::endian::write(out, word, llvm::endianness::little);
  try {
    write_file(path_for(key), {blob, llvm::toStringRef(packed), trailer});
  } catch (const InputError&) {
    return;  // A full disk costs only time.
  }
  llvm::pruneCache(*folder_, {.Interval = std::chrono::minutes(1), .MaxSizeBytes = kMaxFolderBytes});
}

}  // namespace riffle::extractor
