#include "extractor/prepare/unknown_targets.hpp"

#include <fmt/core.h>

namespace riffle::extractor {
namespace {

const model::Assumed kOutsideInSetup{
    "Constructors and initializers",
    "Too many functions fit the callbacks and pointers that riffle did not see being set. Where a constructor or an "
    "initializer calls one, it leads to outside code."};

}  // namespace

bool UnknownTargets::follow(Builder& builder, std::size_t count) {
  if (policy_ == Policy::Follow) return any_followed_ = true;
  program_.assumptions.insert(kOutsideInSetup.sentence());
  builder.unsupported(builder.null(), fmt::format("a call that may go to any of {} functions in the sources", count));
  return false;
}

}  // namespace riffle::extractor
