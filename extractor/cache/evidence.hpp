// All that a compilation learned from the file system: what it read, and also what it looked for and did not find,
// since a new header can hide an old one. While that is all still so, the compilation would give the same again.
#pragma once

#include <llvm/ADT/StringMap.h>
#include <llvm/Support/VirtualFileSystem.h>

#include <array>
#include <mutex>
#include <set>
#include <string>
#include <tuple>

namespace riffle::extractor {

enum class Asked : std::uint8_t { Kind, Contents, Listing };

/// The answer about the kind of a file that is not there.
inline constexpr std::uint64_t kAbsent = 0;

/// The question, the absolute path, and a hash of the answer.
using Evidence = std::set<std::tuple<Asked, std::string, std::uint64_t>>;

/// The real file system, with its own working directory. It adds to `evidence`, and is for one thread.
llvm::IntrusiveRefCntPtr<llvm::vfs::FileSystem> watched_files(Evidence& evidence);

/// Compares contents, never times. Units share most of their headers, so it asks each question only once. Threads may
/// share it.
class EvidenceChecker {
 public:
  bool still_true(const Evidence& evidence);

 private:
  std::mutex mutex_;
  std::array<llvm::StringMap<std::uint64_t>, 3> answers_;  // by question, then by path
};

}  // namespace riffle::extractor
