// Which groups of library classes are better represented by their own code. See prepare/representations.hpp.
#pragma once

#include "extractor/analysis/slice.hpp"

namespace riffle::extractor {

class RepresentationChoice {
 public:
  const Groups& followed() const { return followed_; }

  /// Learns from an analysis that used `followed()`. False if it would choose the same again. Each group changes at
  /// most twice: to its own code, and back for good.
  bool revise(const Program& program, const PointsTo& points_to, const Slice& slice, const Slice::Functions& running);

 private:
  Groups followed_;
  Groups refused_;
};

}  // namespace riffle::extractor
