#pragma once

#include "extractor/survey/survey.hpp"

namespace riffle::extractor {

/// The text of a spec for the riskiest shared state, to be saved in the working directory. Throws InputError if there is
/// none to speak of.
std::string starter_spec(const Survey& survey);

}  // namespace riffle::extractor
