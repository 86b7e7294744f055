// Reads what AddressSanitizer and ThreadSanitizer write.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "native/program.hpp"

namespace riffle::native {

struct SanitizerReport {
  struct Stack {
    std::string heading;  // such as "READ of size 4 at 0x502000000010 thread T1"
    /// Of its innermost frame in the user's files, if it has one.
    Location at;
    std::string function;
    bool frees = false;
  };

  std::string kind;  // such as "heap-use-after-free" or "data race"
  /// First the access, and for a race then the earlier one.
  std::vector<Stack> stacks;

  /// Its first stacks, each with the user's frame alone.
  std::string excerpt() const;
};

/// The settings of the environment under which the program writes reports that can be read here. They go to a file
/// whose name is `log`, a dot and the id of the process.
std::vector<std::string> sanitizer_settings(const Program& program, const std::filesystem::path& log);

std::vector<SanitizerReport> read_reports(const Program& program, std::string_view log);

}  // namespace riffle::native
