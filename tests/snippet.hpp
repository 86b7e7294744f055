// Checking a program that is one string, in this process.
#pragma once

#include "interleave/explore.hpp"
#include "tests/support.hpp"

namespace riffle::testing {

inline const SearchOptions kWhole{.graph = {.reduces = false, .whole_up_to = std::numeric_limits<std::size_t>::max()}};
inline const SearchOptions kReduced{.graph = {.whole_up_to = 0}};

/// 0, unless `--gtest_random_seed` asks for other programs.
inline unsigned first_seed() { return GTEST_FLAG_GET(random_seed); }

/// The model of `code` under a Spec of `items`, which may use `once("handler")` and `never_hit`: the property
/// "p", that the global `hit` stays 0.
model::Model model_of(std::string_view code, std::string_view items, std::string_view file = "code.cpp");
Json artifact_of(const model::Model& model, SearchOptions options = {});

}  // namespace riffle::testing
