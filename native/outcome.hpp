#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

namespace riffle::native {

struct Outcome {
  /// From best to worst. Unseen is for a run in which a sanitizer does not report the fault.
  enum class Kind : std::uint8_t { Confirmed, Unseen, CannotRun, Mismatch };

  Kind kind = Kind::Confirmed;
  std::string message;
  /// What was not compared, and what stood in for real code.
  std::vector<std::string> notes;
  /// The end of what a compiler, a sanitizer or the user's code printed.
  std::string output;
};

/// Ends a build or a run early.
template <Outcome::Kind Verdict>
class Ending : public std::runtime_error {
 public:
  template <class... Arguments>
  explicit Ending(fmt::format_string<Arguments...> format, Arguments&&... arguments)
      : std::runtime_error(fmt::format(format, std::forward<Arguments>(arguments)...)) {}

  Ending with_output(std::string text) && {
    output_ = std::move(text);
    return std::move(*this);
  }
  /// Where that is not the step under way.
  Ending at_step(std::size_t index) && {
    step_ = index;
    return std::move(*this);
  }
  std::optional<std::size_t> step() const { return step_; }
  Outcome outcome() const { return {Verdict, what(), {}, output_}; }

 private:
  std::string output_;
  std::optional<std::size_t> step_;
};

/// The message gives the cause and the way out.
using CannotRun = Ending<Outcome::Kind::CannotRun>;
using Mismatch = Ending<Outcome::Kind::Mismatch>;

inline constexpr const char* kWriteADriver =
    "Write a driver in the spec file that sets things up and calls the code, make it the handler, and check again.";
inline constexpr const char* kSupplyTheSymbol =
    "Give link flags or an object file after --, or define it in the spec file.";

}  // namespace riffle::native
