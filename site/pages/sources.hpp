#pragma once

#include <filesystem>
#include <nlohmann/json.hpp>
#include <vector>

namespace riffle::site {

/// For each of the artifact's inputs, by path, its `state`: "same", "changed" or "missing". It is looked for under each
/// of `roots`. With `quotes`, one that is the same, and in which the artifact names a line, also has its `text`.
/// So an artifact can put no file into a page whose contents its author did not know.
nlohmann::json find_sources(const nlohmann::json& artifact, const std::vector<std::filesystem::path>& roots,
                            bool quotes);

}  // namespace riffle::site
