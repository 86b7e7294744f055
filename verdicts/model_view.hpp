// What riffle understood of a program, for `riffle extract`.
#pragma once

#include "verdicts/artifact.hpp"

namespace riffle::verdicts {

Json describe_model(const model::Model& model);
/// Both take what `describe_model` gave.
std::string render_model_text(const Json& description);
std::string render_model_dot(const Json& description);

}  // namespace riffle::verdicts
