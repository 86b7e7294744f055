// From the many ways in which a subject's cards are violated to its findings: one for each cause, `likely` or
// `possible`. docs/scan.md has the rules.
#pragma once

#include "scan/subject.hpp"
#include "verdicts/scan.hpp"

namespace riffle::scan {

std::vector<verdicts::Scan::Finding> findings_of(const Subject& subject, const verdicts::Report& report,
                                                 const Functions& functions);

}  // namespace riffle::scan
