// Turns a trace's `choose` steps into the values that the harness asks for.
#pragma once

#include <functional>
#include <map>
#include <set>

#include "native/program.hpp"
#include "native/run/memory.hpp"
#include "native/run/trace.hpp"

namespace riffle::native {

/// A thread, and how far it has come.
struct ThreadProgress {
  std::string name;  // as Trace::thread_name gives it; empty for a thread that the trace does not know
  int instance = 0;
  std::size_t next = 0;  // its steps before this one have happened
};

class Choices {
 public:
  explicit Choices(const Trace& trace) : trace_(trace) {}

  /// A choice is shown where a branch first depends on it, so this looks ahead.
  std::int64_t value(const Unknown& unknown, const ThreadProgress& progress);
  /// What a clock that the thread reads at this line must show. None if that decides nothing.
  std::optional<std::int64_t> reading(const Location& at, const ThreadProgress& progress, bool setting_up);
  /// Whether the call that the thread makes now is one that throws.
  bool throws(const std::string& function, const ThreadProgress& progress);
  bool concerns(const std::string& function) const;
  /// Gives pre-existing state the values that the trace starts from. False if some cell was out of reach.
  bool set_start(const Program& program, Memory& memory);
  /// Whether the run was made to go that way.
  bool imposed(const Step& step) const { return imposed_.contains(&step) || step.after == "returns"; }

 private:
  std::vector<const Step*> ahead(const std::string& name, const std::function<bool(const Step&)>& eligible) const;
  /// The first of the choices, as far as the next ones narrow it.
  std::optional<std::int64_t> value_for(const std::vector<const Step*>& choices, const model::ValueType& type);
  bool set_initially(const spec::Cell& cell, Memory& memory);

  const Trace& trace_;
  std::set<const Step*> imposed_;
  std::map<std::pair<std::string, std::string>, std::int64_t> last_results_;  // by thread and function
};

}  // namespace riffle::native
