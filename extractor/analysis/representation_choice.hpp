// Which groups of library classes are better represented by their own code. See prepare/representations.hpp.
#pragma once

#include "extractor/analysis/slice.hpp"

namespace riffle::extractor {

/// A model is needed for contents that are unknown or are a cell. The library's own code is needed for a member that
/// has no model, and is preferred where the model would not be exact. Either is sound, since what it cannot do is a
/// gap.
class RepresentationChoice {
 public:
  const Groups& followed() const { return followed_; }

  /// Learns from an analysis that used `followed()`. False if it would choose the same again. Each group changes at
  /// most twice: to its own code, and back for good.
  bool revise(const Program& program, const PointsTo& points_to, const Slice& slice, const Slice::Functions& running);
  /// Goes back to the models of sequences wherever they can serve, since only they show every invalidation.
  void prefer_models_of_sequences();

 private:
  Groups followed_;
  Groups needed_;
  Groups refused_;
};

}  // namespace riffle::extractor
