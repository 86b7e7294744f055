// What one of the playground's checks may use.
#pragma once

#include <cstdint>

namespace riffle::site {

inline constexpr std::uint64_t kMaxRequestBytes = 256 << 10;
inline constexpr std::uint64_t kMaxAnswerBytes = 16 << 20;

/// The check's own budgets end it first, so that it still gets its cards.
inline constexpr unsigned kBudgetSeconds = 8;
inline constexpr std::uint64_t kBudgetBytes = 512 << 20;
inline constexpr unsigned kCheckSeconds = 15;
inline constexpr std::uint64_t kCheckBytes = 1 << 30;

/// The exit codes of a check that met a limit.
inline constexpr int kOutOfTime = 3;
inline constexpr int kOutOfMemory = 4;

/// Holds the calling process to kCheckSeconds and kCheckBytes, whatever becomes of the server.
void limit_this_process();

}  // namespace riffle::site
