// A subject as a spec: as data for the scan itself, and as text for `--specs` and `init`.
#pragma once

#include "scan/subject.hpp"

namespace riffle::scan {

/// With what `facts` says of the world, and none of its handlers, cells or properties.
spec::Declarations declare(const Subject& subject, const spec::Declarations& facts);

/// Of what `declare` gives. `facts_file` is included for its definitions, unless it is empty.
std::string spec_text(const spec::Declarations& spec, const std::string& facts_file);

/// Fit for a variable and for a file.
std::string identifier_for(const std::string& subject);

}  // namespace riffle::scan
