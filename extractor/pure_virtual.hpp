#pragma once

namespace riffle::extractor {

/// The function that a pure virtual one leads to while its object is made or destroyed; see frontend/vtables.hpp.
inline constexpr const char* kPureVirtualCall = "riffle.pure_virtual";

}  // namespace riffle::extractor
