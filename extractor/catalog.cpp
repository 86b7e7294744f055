#include "extractor/catalog.hpp"

#include <algorithm>
#include <filesystem>

#include "spec/names.hpp"

namespace riffle::extractor {

bool named(const std::string& written, const Function& function) {
  const spec::FunctionName wanted = spec::split_parameters(written);
  const auto matches = [&](const std::string& name) { return spec::names(wanted.name, name); };
  return (matches(function.name) || std::ranges::any_of(function.overridden, matches)) &&
         (wanted.parameters.empty() || spec::same_parameters(wanted.parameters, function.signature));
}

std::string display_path(const std::string& absolute) {
  static const std::filesystem::path here = std::filesystem::current_path();
  return std::filesystem::path(absolute).lexically_normal().lexically_proximate(here).string();
}

}  // namespace riffle::extractor
