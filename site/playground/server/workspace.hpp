#pragma once

#include <array>
#include <nlohmann/json.hpp>

#include "site/playground/server/turns.hpp"
#include "support/files.hpp"

namespace riffle::site {

/// The editors' files. A request cannot choose a name.
inline constexpr const char* kSpecFile = "spec.cpp";
inline constexpr const char* kHandlersFile = "handlers.cpp";
inline constexpr std::array kPlaygroundFiles{"door.hpp", kHandlersFile, kSpecFile};

/// The hidden subcommand that runs one check. Its arguments are the files' folder and the cache's.
inline constexpr const char* kCheckCommand = "playground-check";

/// A private temporary folder in which checks run, one at a time and each in a child process. It stays the same
/// between checks, so that they share precompiled headers.
class Workspace {
 public:
  Workspace();

  /// `files` has a string for each of kPlaygroundFiles. Gives `{"artifact": ...}` or `{"error": "..."}`.
  /// It cancels the checks whose `number` is lower.
  nlohmann::json check(const nlohmann::json& files, std::uint64_t number);

 private:
  TemporaryFolder root_;
  Turns turns_;
};

}  // namespace riffle::site
