// Finds the subjects in a survey, and their entries. docs/scan.md has the rules.
#pragma once

#include "extractor/survey/survey.hpp"
#include "scan/own_code.hpp"
#include "scan/subject.hpp"

namespace riffle::scan {

/// In the order of their names, which are distinct. `everywhere`: also in code that is not the project's own.
std::vector<Subject> find_subjects(const extractor::Survey& survey, const OwnCode& own, bool everywhere);

Functions functions_in(const extractor::Survey& survey);

}  // namespace riffle::scan
