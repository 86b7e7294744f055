#pragma once

#include "verdicts/scan.hpp"

namespace riffle::verdicts {

/// The cards as a pull request comment, within GitHub's limit on its length. `failures` are the gate's.
std::string render_markdown(const Report& report, const std::vector<std::string>& failures);
/// The same for a scan. What matters least comes last, and is cut first.
std::string render_markdown(const Scan& scan);

}  // namespace riffle::verdicts
