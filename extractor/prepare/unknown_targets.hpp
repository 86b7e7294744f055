// A call through a callback or a pointer that riffle did not see being set may go to any function that fits. In a whole
// build, following them all can draw in so much code that the points-to analysis does not finish. The pipeline then
// starts again, and makes such a call a gap for the runs that get to it.
#pragma once

#include "extractor/prepare/synthesizer.hpp"

namespace riffle::extractor {

class UnknownTargets {
 public:
  enum class Policy : std::uint8_t { Follow, Gap };

  UnknownTargets(Program& program, Policy policy) : program_(program), policy_(policy) {}

  /// Whether to call the `count` functions that fit. If not, this has added the gap.
  bool follow(Builder& builder, std::size_t count);
  /// Whether the other policy would leave less code to analyse.
  bool any_followed() const { return any_followed_; }

 private:
  Program& program_;
  Policy policy_;
  bool any_followed_ = false;
};

}  // namespace riffle::extractor
