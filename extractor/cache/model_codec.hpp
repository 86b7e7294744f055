// A Model as bytes, for the cache alone: only the build that wrote it reads it.
#pragma once

#include <llvm/ADT/StringRef.h>

#include "interleave/model/model.hpp"

namespace riffle::extractor {

std::string encode_model(const model::Model& model);
model::Model decode_model(llvm::StringRef bytes);

}  // namespace riffle::extractor
