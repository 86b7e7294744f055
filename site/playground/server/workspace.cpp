#include "site/playground/server/workspace.hpp"

#include <llvm/Support/Program.h>

#include "site/playground/server/limits.hpp"
#include "support/error.hpp"
#include "support/files.hpp"

namespace riffle::site {

namespace fs = std::filesystem;
using Json = nlohmann::json;

Workspace::Workspace() { fs::create_directory(root_.path() / "files"); }

Json Workspace::check(const Json& files, std::uint64_t number) {
  constexpr const char* kCancelled = "A later check took the place of this one.";
  Turns::Turn turn(turns_, number);
  if (turn.cancelled()) return {{"error", kCancelled}};
  const std::string folder = root_.path() / "files";
  const std::string cache = root_.path() / "cache";
  const std::string out = root_.path() / "out";
  const std::string err = root_.path() / "err";
  for (const char* name : kPlaygroundFiles) write_file(fs::path(folder) / name, {files.at(name).get<std::string>()});
  fs::remove(out);
  fs::remove(err);

  // No environment, since variables such as CPATH would add to what the compiler may read.
  std::string failure;
  const llvm::sys::ProcessInfo child =
      llvm::sys::ExecuteNoWait("/proc/self/exe", {"riffle", kCheckCommand, folder, cache},
                               llvm::ArrayRef<llvm::StringRef>(), {{""}, {out}, {err}}, 0, &failure);
  if (child.Pid == llvm::sys::ProcessInfo::InvalidPid) return {{"error", "The check did not start: " + failure}};
  turn.await(child.Pid);
  const int exit = llvm::sys::Wait(child, std::nullopt, &failure).ReturnCode;
  if (turn.cancelled()) return {{"error", kCancelled}};
  if (exit == 0 || exit == 1) {
    const std::optional<std::string> artifact = read_file(out, kMaxAnswerBytes);
    if (!artifact) return {{"error", "The result is too large for the playground. Use riffle check."}};
    return {{"artifact", Json::parse(*artifact)}};
  }
  if (exit == kOutOfTime)
    return {{"error", fmt::format("The check was stopped after {} seconds, the playground's limit.", kCheckSeconds)}};
  if (exit == kOutOfMemory)
    return {{"error", fmt::format("The check was stopped at {} MiB, the playground's limit.", kCheckBytes >> 20)}};
  if (exit < 0) return {{"error", "The check was stopped: " + failure}};
  return {{"error", read_file(err, kMaxAnswerBytes).value_or("The compiler's messages are too long to show.")}};
}

}  // namespace riffle::site
