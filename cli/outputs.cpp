#include "cli/outputs.hpp"

namespace riffle::cli {

Outputs::Outputs(const std::optional<std::string>& artifact, const std::optional<std::string>& sarif) {
  if (artifact) artifact_.emplace("--output", *artifact);
  if (sarif) sarif_.emplace("--sarif", *sarif);
  if (artifact_ && sarif_ && artifact_->collides_with(*sarif_))
    throw InputError("--output and --sarif cannot both be {}", *artifact);
}

bool Outputs::prints_text() const {
  return !(artifact_ && artifact_->is_standard_output()) && !(sarif_ && sarif_->is_standard_output());
}

bool Outputs::have_contents() const {
  return (artifact_ && artifact_->has_contents()) || (sarif_ && sarif_->has_contents());
}

void Outputs::spare(const std::set<std::string>& inputs) const {
  if (artifact_) artifact_->spare(inputs);
  if (sarif_) sarif_->spare(inputs);
}

}  // namespace riffle::cli
