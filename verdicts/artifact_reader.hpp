#pragma once

#include "verdicts/scan.hpp"

namespace riffle::verdicts {

/// These throw InputError, which names the file and what is wrong with it.
Report read_artifact(const std::string& path);
Scan read_scan(const std::string& path);
/// Of an artifact that this riffle has just written.
Scan parse_scan(const std::string& text);

}  // namespace riffle::verdicts
