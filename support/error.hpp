#pragma once

#include <fmt/core.h>

#include <stdexcept>
#include <utility>

namespace riffle {

/// Input that riffle cannot check. The message names the file or the name at fault.
class InputError : public std::runtime_error {
 public:
  template <class... Arguments>
  explicit InputError(fmt::format_string<Arguments...> format, Arguments&&... arguments)
      : std::runtime_error(fmt::format(format, std::forward<Arguments>(arguments)...)) {}
};

}  // namespace riffle
