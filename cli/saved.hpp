// What the subcommands that start from an artifact share.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "extractor/sources.hpp"
#include "verdicts/report.hpp"

namespace riffle::cli {

/// The named card, or its stale-read card if that has the trace. With no name, the violated ones that have traces, and
/// of those only the gating ones if there are any. Throws InputError for an unknown name.
std::vector<const verdicts::Card*> cards_to_tell(const verdicts::Report& report,
                                                 const std::optional<std::string>& name);

/// As an artifact may keep it: with paths that move with the checkout, and no macro that could be a secret.
verdicts::Command recorded(const extractor::Sources& sources);

}  // namespace riffle::cli
