// An unknown in shared memory that has no anchor, so that its readers need not agree, but whose range is known. As with
// a symbol, that is the range of the whole value, and a piece of it records which part it is.
#pragma once

#include <optional>

#include "interleave/model/value.hpp"

namespace riffle::model {

constexpr Value unknown_among(DomainId values) { return {Value::Kind::Unknown, values + 1}; }

inline std::optional<DomainId> range_of(const Value& value) {
  return value.is(Value::Kind::Unknown) && value.id != 0 ? std::optional(value.id - 1) : std::nullopt;
}

}  // namespace riffle::model
