// A scan, for people.
#pragma once

#include "verdicts/scan.hpp"

namespace riffle::verdicts {

/// Colour only repeats a word.
std::string render_scan(const Scan& scan, bool colour);

/// What one line says of a subject, after its standing and its name.
std::string tell_subject(const Scan::Subject& subject);
/// The counts, and whether the gate passes.
std::string tell_scan(const Scan& scan);

}  // namespace riffle::verdicts
