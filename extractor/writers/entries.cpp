#include "extractor/writers/entries.hpp"

namespace riffle::extractor {

void walk_calls(const CallGraph& graph, const DeclKey& from, std::set<DeclKey>& seen,
                const std::function<const std::set<DeclKey>*(const DeclKey&, const Usage&)>& visit) {
  for (std::vector<const DeclKey*> open{&from}; !open.empty();) {
    const auto found = graph.find(*open.back());
    open.pop_back();
    if (found == graph.end() || !seen.insert(found->first).second) continue;
    for (const DeclKey& overrider : found->second.overriders) open.push_back(&overrider);
    if (const std::set<DeclKey>* next = visit(found->first, found->second)) {
      for (const DeclKey& key : *next) open.push_back(&key);
    }
  }
}

std::vector<DeclKey> find_entries(const CallGraph& graph, const std::set<DeclKey>& known,
                                  const std::function<bool(const DeclKey&, const DeclKey&)>& is_call) {
  std::set<DeclKey> called;
  for (const auto& [caller, usage] : graph) {
    // What an initializer registers can be called by anyone.
    if (usage.variable) continue;
    for (const DeclKey& mentioned : usage.mentions) {
      if (mentioned == caller) continue;
      std::set<DeclKey> targets;
      walk_calls(graph, mentioned, targets, [](const DeclKey&, const Usage&) { return nullptr; });
      for (const DeclKey& target : targets) {
        if (is_call(caller, target)) called.insert(target);
      }
    }
  }
  std::vector<DeclKey> entries;
  std::set<DeclKey> covered;
  for (const auto& [key, usage] : graph) {
    if (usage.entry && !called.contains(key)) entries.push_back(key);
    if (!called.contains(key) || known.contains(key))
      walk_calls(graph, key, covered, [](const DeclKey&, const Usage& one) { return &one.mentions; });
  }
  for (const auto& [key, usage] : graph) {
    if (usage.entry && !covered.contains(key)) entries.push_back(key);
  }
  return entries;
}

}  // namespace riffle::extractor
