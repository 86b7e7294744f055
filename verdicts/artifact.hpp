// The report as data; docs/verdicts.schema.json describes it.
#pragma once

#include <nlohmann/json.hpp>

#include "verdicts/scan.hpp"

namespace riffle::verdicts {

using Json = nlohmann::ordered_json;

inline constexpr int kSchemaVersion = 1;

/// A digest of the card's trace, by which an edit shows. It is no signature: anyone can compute it.
std::string seal_of(const Card& card, const Report& report);
Json artifact(const Report& report);
Json artifact(const Scan& scan);
Json to_json(const Location& location);
/// Bytes that are not UTF-8 are escaped as support/utf8.hpp says.
std::string dump(Json json);

}  // namespace riffle::verdicts
