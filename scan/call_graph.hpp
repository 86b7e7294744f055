// Questions about the survey that go beyond one function.
#pragma once

#include <functional>

#include "extractor/survey/survey.hpp"
#include "scan/own_code.hpp"

namespace riffle::scan {

class CallGraph {
 public:
  using Key = extractor::DeclKey;
  using Routine = extractor::Survey::Routine;
  using Test = std::function<bool(const Routine&)>;

  /// Tests, constructors and destructors count as no callers.
  CallGraph(const extractor::Survey& survey, const OwnCode& own);

  /// Null if the sources do not define it.
  const Routine* find(const Key& key) const;
  /// The routine, and what it calls directly or not, as far as that is `near`. Threads and tasks are left out.
  std::vector<const Routine*> closure(const Key& start, const Test& near) const;
  /// Whether it has callers, and they all hold such a lock, themselves or through their own callers.
  bool callers_hold(const Key& key, const std::function<bool(const Key& lock)>& is_lock) const;
  /// Those that call it, or one that it overrides.
  std::vector<const Routine*> callers_of(const Routine& callee) const;
  bool is_thread(const Routine& routine) const { return threads_.contains(&routine); }

 private:
  bool callers_hold(const Routine& callee, const std::function<bool(const Key&)>& is_lock,
                    std::map<const Routine*, bool>& known) const;

  const extractor::Survey& survey_;
  std::map<Key, std::vector<const Routine*>> callers_;
  std::set<const Routine*> threads_;  // and tasks
};

}  // namespace riffle::scan
