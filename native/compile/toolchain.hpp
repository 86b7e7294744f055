// The system's Clang, which turns IR and the runtime into an executable.
#pragma once

#include <llvm/IR/Module.h>

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace riffle::native {

/// Members throw CannotRun.
class Toolchain {
 public:
  Toolchain(std::filesystem::path folder, std::vector<std::string> link_flags);

  /// The folder that holds <riffle/spec.hpp>.
  std::string headers() const { return folder_; }
  std::string executable() const { return folder_ / "handlers"; }
  /// The symbols that are missing. With none, the executable is there.
  std::vector<std::string> link(const llvm::Module& module);

 private:
  /// What it printed, if it failed.
  std::optional<std::string> run_clang(const std::vector<std::string>& arguments) const;

  std::filesystem::path folder_;
  std::vector<std::string> link_flags_;
};

}  // namespace riffle::native
