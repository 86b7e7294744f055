// The entry points of some code: the functions that only the outside world can be calling.
#pragma once

#include <functional>

#include "extractor/catalog.hpp"

namespace riffle::extractor {

using CallGraph = std::map<DeclKey, Usage>;

/// Visits `from`, its overriders, and all that they lead to, unless `seen` has them. `visit` says which of a function's
/// mentions to follow, if any.
void walk_calls(const CallGraph& graph, const DeclKey& from, std::set<DeclKey>& seen,
                const std::function<const std::set<DeclKey>*(const DeclKey&, const Usage&)>& visit);

/// Those that nothing calls, and those that only call each other. `is_call` says whether one function's mention of
/// another counts as a call. `known` are taken to be called from somewhere.
std::vector<DeclKey> find_entries(const CallGraph& graph, const std::set<DeclKey>& known,
                                  const std::function<bool(const DeclKey& caller, const DeclKey& callee)>& is_call);

}  // namespace riffle::extractor
