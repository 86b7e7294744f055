// What a long search shows while it runs.
#pragma once

#include <chrono>
#include <optional>
#include <set>
#include <string>

#include "interleave/findings.hpp"

namespace riffle::cli {

class Progress {
 public:
  /// Violations go to standard output if the cards will, and otherwise to standard error.
  Progress(const model::Model& model, bool cards_are_printed) : model_(model), cards_are_printed_(cards_are_printed) {}
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress() { erase_line(); }

  void found(const Findings& so_far) { unshown_ = so_far; }
  void tick(const Exploration& exploration);
  void erase_line();

 private:
  using Clock = std::chrono::steady_clock;

  void show_violations();

  const model::Model& model_;
  bool cards_are_printed_;
  Clock::time_point start_ = Clock::now();
  Clock::time_point last_ = start_;
  std::optional<Findings> unshown_;
  std::set<std::string> shown_;
  bool line_drawn_ = false;
};

}  // namespace riffle::cli
