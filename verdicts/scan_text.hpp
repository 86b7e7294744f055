// A scan, for people.
#pragma once

#include "verdicts/scan.hpp"

namespace riffle::verdicts {

/// Colour only repeats a word.
std::string render_scan(const Scan& scan, bool colour);

/// What one line says of a subject, after its standing and its name.
std::string tell_subject(const Scan& scan, const Scan::Subject& subject);
/// The line of the compiler's output that says most.
std::string_view tell_skipped(const Scan::Skipped& unit);
/// The counts, and how the gate stands. `failures` are the gate's.
std::string tell_scan(const Scan& scan, const std::vector<std::string>& failures);

}  // namespace riffle::verdicts
