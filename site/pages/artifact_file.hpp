#pragma once

#include <nlohmann/json.hpp>
#include <optional>
#include <string>

#include "verdicts/scan.hpp"

namespace riffle::site {

struct ArtifactFile {
  nlohmann::json json;
  std::optional<verdicts::Scan> scan;  // if it is of one; its subjects and findings are in the order of the JSON's
};

/// Reads an artifact, and holds that of a check against the schema. Fields and words that the schema does not know are
/// let through, since a later release may add them. Throws InputError.
ArtifactFile read_artifact(const std::string& path);

}  // namespace riffle::site
