#pragma once

#include <filesystem>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>

#include "support/interrupt.hpp"

namespace riffle {

/// Nothing unless it is a regular file that can be read, of at most `max_bytes`.
std::optional<std::string> read_file(const std::filesystem::path& path, std::uintmax_t max_bytes = UINTMAX_MAX);

/// All or nothing. Throws InputError.
void write_file(const std::filesystem::path& path, std::initializer_list<std::string_view> parts);

/// Private to the user, empty at first, and removed again, also on an interrupt.
class TemporaryFolder {
 public:
  /// Throws InputError.
  TemporaryFolder();
  ~TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;

  const std::filesystem::path& path() const { return path_; }

 private:
  void make();
  void remove() const;

  std::filesystem::path path_;
  OnInterrupt removal_;
};

}  // namespace riffle
