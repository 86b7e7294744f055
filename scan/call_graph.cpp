#include "scan/call_graph.hpp"

#include <algorithm>

namespace riffle::scan {

using extractor::Survey;

CallGraph::CallGraph(const Survey& survey, const OwnCode& own) : survey_(survey) {
  std::map<std::string, bool> in_test;
  for (const auto& [key, routine] : survey.routines) {
    const auto [file, is_new] = in_test.try_emplace(routine.at.file);
    if (is_new) file->second = own.is_test(routine.at.file);
    if (file->second) continue;
    for (const Key& started : routine.starts) {
      if (const Routine* body = find(started); body && body->owner == routine.owner) threads_.insert(body);
    }
    if (routine.kind == Routine::Kind::Special) continue;
    for (const Key& callee : routine.calls) callers_[callee].push_back(&routine);
    for (const auto& [callee, lock] : routine.locked_calls) callers_[callee].push_back(&routine);
  }
}

const Survey::Routine* CallGraph::find(const Key& key) const {
  const auto found = survey_.routines.find(key);
  return found == survey_.routines.end() ? nullptr : &found->second;
}

std::vector<const Survey::Routine*> CallGraph::closure(const Key& start, const Test& near) const {
  std::vector<const Routine*> all;
  std::set<const Routine*> seen{nullptr};
  const auto add = [&](const Key& key) {
    if (const Routine* routine = find(key); seen.insert(routine).second && (all.empty() || near(*routine)))
      all.push_back(routine);
  };
  add(start);
  for (std::size_t next = 0; next < all.size(); ++next) {
    std::ranges::for_each(all[next]->calls, add);
    for (const auto& [callee, lock] : all[next]->locked_calls) add(callee);
  }
  return all;
}

std::vector<const Survey::Routine*> CallGraph::callers_of(const Routine& callee) const {
  std::vector<const Routine*> all;
  const auto add = [&](const Key& key) {
    if (const auto found = callers_.find(key); found != callers_.end())
      all.insert(all.end(), found->second.begin(), found->second.end());
  };
  add(callee.named.key);
  std::ranges::for_each(callee.overridden, add);
  std::erase(all, &callee);
  return all;
}

bool CallGraph::callers_hold(const Key& key, const std::function<bool(const Key&)>& is_lock) const {
  std::map<const Routine*, bool> known;
  return find(key) && callers_hold(*find(key), is_lock, known);
}

bool CallGraph::callers_hold(const Routine& callee, const std::function<bool(const Key&)>& is_lock,
                             std::map<const Routine*, bool>& known) const {
  if (const auto [answer, is_new] = known.try_emplace(&callee, true); !is_new) return answer->second;
  std::set<Key> names = callee.overridden;
  names.insert(callee.named.key);
  const auto holds = [&](const Routine* caller) {
    const bool locks_itself = std::ranges::all_of(names, [&](const Key& name) {
      const auto locked = caller->locked_calls.find(name);
      return !caller->calls.contains(name) && (locked == caller->locked_calls.end() || is_lock(locked->second));
    });
    const bool needs_it = (caller->traits & Survey::kNeedsLock) != 0 && caller->owner == callee.owner;
    return locks_itself || needs_it || callers_hold(*caller, is_lock, known);
  };
  const std::vector<const Routine*> callers = callers_of(callee);
  return known[&callee] = !is_thread(callee) && !callers.empty() && std::ranges::all_of(callers, holds);
}

}  // namespace riffle::scan
