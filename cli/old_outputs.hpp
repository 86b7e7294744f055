// Older results must be gone even if the arguments are wrong, so their paths are picked out before those are parsed.
#pragma once

#include <functional>
#include <span>

namespace riffle::cli {

/// Clears the outputs that the command line names, and runs the command. Throws InputError.
int without_old_outputs(std::span<char*> words, const std::function<int()>& run);

}  // namespace riffle::cli
