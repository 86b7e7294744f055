// Reads the constexpr Spec, as the compiler evaluated it.
#pragma once

#include <optional>
#include <vector>

#include "extractor/frontend/instantiator.hpp"

namespace riffle::extractor {

struct ReadSpec {
  spec::Declarations declarations;
  clang::VarDecl* variable = nullptr;
  std::vector<clang::FunctionDecl*> callables;
};

/// Throws InputError.
ReadSpec read_spec(const std::string& file, const std::optional<std::string>& wanted, const Origins& origins,
                   Instantiator& instantiator);

}  // namespace riffle::extractor
