// The option --shard of a scan.
#pragma once

#include <optional>
#include <string>

#include "verdicts/scan.hpp"

namespace riffle::cli {

inline constexpr std::string_view kShardOfLauncher = "mpi";
inline constexpr std::string_view kShardPlaceholder = "{shard}";

/// Of "K/N" or "mpi". Throws InputError.
verdicts::Scan::Shard shard_of(const std::string& given);

/// An output's path with K in place of the placeholder. Throws InputError if it has one and `shard` gives no K.
std::string path_for_shard(std::string path, const std::optional<std::string>& shard);

}  // namespace riffle::cli
