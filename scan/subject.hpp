// What a scan checks in one go, and what the sources say of how it is meant to be used.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "spec/declarations.hpp"

namespace riffle::scan {

struct Entry {
  spec::Handler handler;
  bool synchronizes = false;  // it takes one of the subject's locks, or uses one of its atomics
  bool is_callback = false;   // that outside code is given
  bool is_route = false;
  bool controls_thread = false;  // it starts, joins or runs the subject's loop
  bool has_one_thread = false;   // its only caller in the sources is one thread's function
  bool callers_lock = false;     // all its callers in the sources hold the subject's lock
};

struct Subject {
  std::string name;
  Location at;
  std::set<std::string> files;  // that define its entries
  std::vector<Entry> entries;
  std::set<std::string> without_code;  // public functions that would be entries
  std::vector<spec::Handler> constructors;
  std::vector<spec::Handler> destructors;
  bool is_program = false;              // its one entry is `main`
  std::set<std::string> idle_counters;  // the identifiers of those that no branch reads
  bool asks_callbacks = false;          // it uses what one of them returns
};

/// The function that a place lies in, by where each one starts.
class Functions {
 public:
  void add(const Location& start, const std::string& name) { names_.try_emplace(start, name); }
  /// Empty if there is none.
  std::string around(const Location& place) const {
    const auto next = names_.upper_bound({place.file, place.line + 1, 0});
    return next == names_.begin() || std::prev(next)->first.file != place.file ? "" : std::prev(next)->second;
  }

 private:
  std::map<Location, std::string> names_;
};

}  // namespace riffle::scan
