#pragma once

#include <nlohmann/json.hpp>
#include <string>

namespace riffle::site {

/// Reads an artifact and holds it against the schema. Fields and words that the schema does not know are let through,
/// since a later release may add them. Throws InputError.
nlohmann::json read_artifact(const std::string& path);

}  // namespace riffle::site
