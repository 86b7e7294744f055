#pragma once

#include "extractor/survey/fitting.hpp"
#include "extractor/survey/survey.hpp"

namespace riffle::extractor {

/// Of one unit.
Survey survey(const UserCode& code, const Origins& origins, const Fitted& fitted);

}  // namespace riffle::extractor
