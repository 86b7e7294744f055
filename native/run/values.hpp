// Reads back the values that a trace shows as text.
#pragma once

#include <optional>
#include <string_view>

#include "interleave/model/model.hpp"

namespace riffle::native {

/// All that the text stands for, such as "Open", "at least 3" or "not null". Nothing if it is not of that type.
std::optional<model::Domain> values_in(std::string_view text, const model::ValueType& type);

/// An enumerator if there is one, and else the nearest to zero. The domain is not empty.
std::int64_t plainest(const model::Domain& values, const model::ValueType& type);

}  // namespace riffle::native
