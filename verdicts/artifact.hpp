// The report as data; docs/verdicts.schema.json describes it.
#pragma once

#include <nlohmann/json.hpp>

#include "verdicts/report.hpp"

namespace riffle::verdicts {

using Json = nlohmann::ordered_json;

Json artifact(const Report& report);
Json to_json(const Location& location);
/// Bytes that are not UTF-8 are replaced.
std::string dump(const Json& json);

}  // namespace riffle::verdicts
