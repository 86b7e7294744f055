#include "cli/shard.hpp"

#include <llvm/ADT/StringRef.h>
#include <llvm/Support/Process.h>

#include "support/error.hpp"

namespace riffle::cli {

verdicts::Scan::Shard shard_of(const std::string& given) {
  verdicts::Scan::Shard shard;
  if (given == kShardOfLauncher) {
    const auto rank = llvm::sys::Process::GetEnv("OMPI_COMM_WORLD_RANK");
    const auto size = llvm::sys::Process::GetEnv("OMPI_COMM_WORLD_SIZE");
    if (!rank || !size || llvm::StringRef(*rank).getAsInteger(10, shard.index))
      throw InputError("--shard mpi: this process has no rank. Start it with Open MPI's mpirun.");
    return shard_of(fmt::format("{}/{}", shard.index + 1, *size));
  }
  const auto [index, count] = llvm::StringRef(given).split('/');
  if (index.getAsInteger(10, shard.index) || count.getAsInteger(10, shard.count) || shard.index < 1 ||
      shard.index > shard.count)
    throw InputError("--shard {}: must be K/N, with K from 1 to N, or mpi", given);
  return shard;
}

std::string path_for_shard(std::string path, const std::optional<std::string>& shard) {
  for (std::size_t place = 0; (place = path.find(kShardPlaceholder, place)) != std::string::npos;) {
    if (!shard) throw InputError("{}: {} stands for the K of --shard, which is not given", path, kShardPlaceholder);
    path.replace(place, kShardPlaceholder.size(), std::to_string(shard_of(*shard).index));
  }
  return path;
}

}  // namespace riffle::cli
