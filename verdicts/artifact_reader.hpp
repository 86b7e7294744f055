#pragma once

#include <variant>

#include "verdicts/scan.hpp"

namespace riffle::verdicts {

class Field;

/// These throw InputError, which names the file and what is wrong with it.
Report read_artifact(const std::string& path);
Scan read_scan(const std::string& path);
std::variant<Report, Scan> read_any_artifact(const std::string& path);
/// Of a document that has been read already.
bool is_of_scan(const Field& root);
Scan scan_in(const Field& root);
/// Of an artifact that this riffle has just written.
Scan parse_scan(const std::string& text);

}  // namespace riffle::verdicts
