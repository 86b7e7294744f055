// The trace that is to be replayed, with the names of its threads.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "verdicts/report.hpp"

namespace riffle::native {

class Trace {
 public:
  /// Throws CannotRun if the spec no longer has one of the trace's handlers.
  Trace(const verdicts::Report& report, const verdicts::Card& card, const spec::Declarations& spec);

  const verdicts::Card& card() const { return card_; }
  const spec::Declarations& spec() const { return spec_; }
  const std::map<std::string, int>& objects() const { return report_.objects; }
  std::span<const Step> steps() const { return *card_.trace; }
  std::size_t index_of(const Step& step) const { return &step - steps().data(); }
  const spec::Handler& handler(const Step& step) const { return *handlers_[step.handler]; }
  /// Whether it stands for the initializers and constructors, which are a handler if they start threads.
  static bool is_set_up(const spec::Handler& handler) { return handler.function == "set-up"; }

  /// As the notes of steps name threads: "close[0]", "request 1" or "task 2 of close[0]".
  std::string thread_name(const Step& step) const;
  std::string instance(const spec::Handler& handler, int number) const;
  /// "step 3 (close[0]: lock mutex_ at session.cpp:9:3)"
  std::string describe(const Step& step) const;

 private:
  const verdicts::Report& report_;
  const verdicts::Card& card_;
  const spec::Declarations& spec_;
  std::vector<const spec::Handler*> handlers_;  // as steps number them
};

inline bool says(const Step& step, std::string_view words) { return step.note.find(words) != std::string::npos; }

}  // namespace riffle::native
