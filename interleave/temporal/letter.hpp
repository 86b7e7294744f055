#pragma once

#include <cstdint>
#include <functional>
#include <string>

namespace riffle::temporal {

/// The atoms that are true in a state, one bit each.
using Letter = std::uint64_t;
/// Gives the bit of the atom that a formula names.
using Alphabet = std::function<int(const std::string& name)>;

}  // namespace riffle::temporal
