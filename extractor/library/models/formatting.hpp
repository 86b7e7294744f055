// std::format and its kin count as having no body, so they do not call a formatter of the user's. That is a gap for the
// cards that depend on what the formatter touches.
#pragma once
#pragma clang system_header

#include "base.hpp"

namespace __riffle {

RIFFLE_DETECT(kHasFormatter, decltype(std::formatter<T, char>().format(some<T&>(), some<std::format_context&>())));

template <class T>
constexpr bool has_own_formatter() {
  if constexpr (__is_class(T) || __is_enum(T)) {
    if constexpr (!is_called<T>("std::")) return kHasFormatter<T>;
  }
  return false;
}

template <class T>
void skip_formatter(const T& value) {
  if constexpr (has_own_formatter<T>())
    skip([&] { std::formatter<T, char>().format(const_cast<T&>(value), derived<std::format_context&>()); });
}

namespace functions {
struct format {
  RIFFLE_MODEL(class... A, class = If<(has_own_formatter<Bare<A>>() || ...)>)(Result<R>, A&&... arguments) {
    (skip_formatter(arguments), ...);
    return derived<R>();
  }
};
using formatted_size = format;
using print = format;
using println = format;
}  // namespace functions

}  // namespace __riffle
