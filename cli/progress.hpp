// What a long command shows while it runs.
#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <set>
#include <string>

#include "interleave/findings.hpp"

namespace riffle::cli {

/// On standard error. A terminal gets one line that is kept up to date, and a log gets a new one now and then.
class StatusLine {
 public:
  using Clock = std::chrono::steady_clock;

  StatusLine() = default;
  StatusLine(const StatusLine&) = delete;
  StatusLine& operator=(const StatusLine&) = delete;
  ~StatusLine() { erase(); }

  /// Call it often. It asks for the text only when that is due.
  void show(const std::function<std::string()>& text);
  void erase();
  /// What all later texts are a part of.
  void set_task(const std::string& task) { task_ = task + ": "; }

 private:
  Clock::time_point start_ = Clock::now();
  Clock::time_point last_ = start_;
  bool drawn_ = false;
  std::string task_;
};

/// Of the search.
class Progress {
 public:
  /// Violations go to standard output if the cards will, and otherwise to standard error.
  Progress(const model::Model& model, StatusLine& status, bool cards_are_printed)
      : model_(model), status_(status), cards_are_printed_(cards_are_printed) {}

  void found(const Findings& so_far) { unshown_ = so_far; }
  void tick(const Exploration& exploration);

 private:
  void show_violations();

  const model::Model& model_;
  StatusLine& status_;
  bool cards_are_printed_;
  StatusLine::Clock::time_point start_ = StatusLine::Clock::now();
  std::optional<Findings> unshown_;
  std::set<std::string> shown_;
};

}  // namespace riffle::cli
