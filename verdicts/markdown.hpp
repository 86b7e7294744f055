#pragma once

#include "verdicts/report.hpp"

namespace riffle::verdicts {

/// The cards as a pull request comment, within GitHub's limit on its length. `failures` are the gate's.
std::string render_markdown(const Report& report, const std::vector<std::string>& failures);

}  // namespace riffle::verdicts
