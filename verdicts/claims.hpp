// Claims cite other cards, in three-valued logic.
#pragma once

#include <span>

#include "verdicts/report.hpp"

namespace riffle::verdicts {

/// Gives every claim its verdict. `other.card` cites a card of the one of `citable` whose spec is `other`.
void resolve_claims(std::span<Report* const> reports, std::span<Report* const> citable);

}  // namespace riffle::verdicts
