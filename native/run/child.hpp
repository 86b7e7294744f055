// The process that runs the user's code.
#pragma once

#include <llvm/Support/Program.h>

#include <chrono>
#include <filesystem>
#include <string>
#include <vector>

#include "native/runtime/protocol.hpp"

namespace riffle::native {

/// Members throw CannotRun once the process has ended, or has used up its time.
class Child {
 public:
  static constexpr std::chrono::seconds kTimeLimit{10};

  /// The settings, each NAME=VALUE, take the place of those in riffle's own environment.
  explicit Child(const std::filesystem::path& executable, const std::vector<std::string>& settings = {});
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child();

  Event receive();
  Event exchange(const Command& command);
  /// For the commands that run none of the threads.
  std::int64_t ask(Command::Kind kind, std::int64_t index, std::uint64_t address = 0, std::int64_t value = 0) {
    return exchange({kind, static_cast<std::int32_t>(index), address, value}).value;
  }
  int id() const { return id_; }
  /// What it has printed.
  std::string output() const;

 private:
  /// How it had ended by itself, if it had.
  std::string stop();

  std::string output_file_;
  int socket_ = -1;
  int id_ = 0;
  llvm::sys::ProcessInfo process_;
  std::chrono::steady_clock::time_point deadline_ = std::chrono::steady_clock::now() + kTimeLimit;
};

}  // namespace riffle::native
