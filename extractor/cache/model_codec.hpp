// A Model as data, for the cache alone: only the build that wrote it reads it.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include "interleave/model/model.hpp"

namespace riffle::extractor {

nlohmann::json encode(const model::Model& model);
model::Model decode(const nlohmann::json& data);

}  // namespace riffle::extractor
