// Memory that the model does not hold. The extractor lists the writes to it that the slice drops, the machine the rest.
#pragma once

#include "interleave/model/approximation.hpp"

namespace riffle::model {

inline const Assumed kOutsideMemory{"Pointers",
                                    "What is written here is no tracked state: it is a library's memory, or lies more "
                                    "than {limit} pointers deep in an unknown value.",
                                    3};

}  // namespace riffle::model
