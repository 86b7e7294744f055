// The lines by which a long command tells a log that it is still at work.
#pragma once

#include <chrono>
#include <string>
#include <string_view>

namespace riffle {

std::string progress_line(std::chrono::seconds elapsed, std::string_view status);
/// The output as it would be had the command been quick.
std::string without_progress(std::string output);

}  // namespace riffle
