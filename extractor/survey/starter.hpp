#pragma once

#include "extractor/survey/survey.hpp"

namespace riffle::extractor {

/// The texts of specs for the riskiest shared state, to be saved in the working directory. Each takes in less of the
/// code than the one before. Throws InputError if there is nothing to speak of.
std::vector<std::string> starter_specs(const Survey& survey);

}  // namespace riffle::extractor
