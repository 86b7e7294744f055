#pragma once

#include "verdicts/report.hpp"

namespace riffle::verdicts {

/// Throws InputError, which names the file and what is wrong with it.
Report read_artifact(const std::string& path);

}  // namespace riffle::verdicts
