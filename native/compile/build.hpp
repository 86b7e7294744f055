#pragma once

#include <filesystem>

#include "extractor/commands/commands.hpp"
#include "native/program.hpp"

namespace riffle::native {

/// Compiles, instruments and links the units, the spec's first, in that folder. Throws CannotRun.
Program build(const std::vector<extractor::Command>& units, std::vector<std::string> link_flags, const Demand& demand,
              const std::filesystem::path& folder);

}  // namespace riffle::native
