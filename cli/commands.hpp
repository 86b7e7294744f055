// One function a subcommand. Each returns the exit code, and throws InputError if nothing could be done.
#pragma once

#include <optional>
#include <string>

#include "extractor/sources.hpp"
#include "verdicts/gate.hpp"

namespace riffle::cli {

inline constexpr int kPassed = 0;
inline constexpr int kGateFailed = 1;
inline constexpr int kNotChecked = 2;

struct CheckOptions {
  std::optional<std::string> output;
  verdicts::Gate gate;
  verdicts::Limits limits{.timeout_seconds = 600};
  std::string backend = "graph";
  bool no_reduction = false;
  bool stats = false;
};

int check(const extractor::Sources& sources, const CheckOptions& options);

enum class ModelFormat : std::uint8_t { Text, Json, Dot };

int extract(const extractor::Sources& sources, ModelFormat format);

}  // namespace riffle::cli
