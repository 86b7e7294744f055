// The system's Clang, which turns IR and the runtime into an executable.
#pragma once

#include <llvm/IR/Module.h>

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "native/program.hpp"

namespace riffle::native {

/// What a source is compiled with, to run under that sanitizer.
std::vector<const char*> flags_for(Sanitizer sanitizer);

/// Members throw CannotRun.
class Toolchain {
 public:
  Toolchain(std::filesystem::path folder, std::vector<std::string> link_flags, Sanitizer sanitizer);

  /// The folder that holds <riffle/spec.hpp>.
  std::string headers() const { return folder_; }
  std::string executable() const { return folder_ / "handlers"; }
  static std::string symbolizer();
  /// The symbols that are missing. With none, the executable is there.
  std::vector<std::string> link(const llvm::Module& module);

 private:
  /// What it printed, if it failed.
  std::optional<std::string> run_clang(const std::vector<std::string>& arguments) const;

  std::filesystem::path folder_;
  std::vector<std::string> link_flags_;
  Sanitizer sanitizer_;
};

}  // namespace riffle::native
