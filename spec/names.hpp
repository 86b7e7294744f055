// How the strings in a spec name code.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace riffle::spec {

std::string without_template_arguments(std::string_view name);

/// Whether `written` is `qualified` or a tail of it. `*` stands for any text, a leading `::` asks for the
/// whole name, and template arguments count only if `written` has some.
bool names(std::string_view written, std::string_view qualified);

/// "close(int)" as "close" and "(int)". The second part is empty where no overload is picked.
struct FunctionName {
  std::string_view name;
  std::string_view parameters;
};
FunctionName split_parameters(std::string_view written);

/// Whether two parameter lists agree, spaces and the scopes of type names aside. `written` may leave out a
/// trailing `const`.
bool same_parameters(std::string_view written, std::string_view declared);

/// " Did you mean 'x'?" for the candidate that is nearest to a mistyped name, or nothing if none is near.
std::string suggestion(std::string_view written, std::span<const std::string> candidates);

}  // namespace riffle::spec
