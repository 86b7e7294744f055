#pragma once

#include <filesystem>
#include <nlohmann/json.hpp>
#include <set>
#include <string>
#include <vector>

namespace riffle::site {

/// Those in which it names a line.
std::set<std::string> cited_files(const nlohmann::json& part);

/// For each of the artifact's inputs, by path, its `state`: "same", "changed" or "missing". It is looked for under each
/// of `roots`. With `quotes`, one that is the same, and in which the artifact names a line, also has its `text`.
/// So an artifact can put no file into a page whose contents its author did not know.
nlohmann::json find_sources(const nlohmann::json& artifact, const std::vector<std::filesystem::path>& roots,
                            bool quotes);

/// Of what that gives: whether any file is `changed`, and whether any is `missing`.
nlohmann::json freshness_of(const nlohmann::json& sources);

}  // namespace riffle::site
