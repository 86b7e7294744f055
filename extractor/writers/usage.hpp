// Who writes what and who mentions whom, by name, in all of the user's code: also in functions that nothing
// calls, for which the compiler emits nothing.
#pragma once

#include "extractor/frontend/user_code.hpp"

namespace riffle::extractor {

/// Functions of the spec's own unit are not entries: they run only as handlers.
void record_usage(const UserCode& code, const Origins& origins, bool is_spec, Catalog& catalog);

}  // namespace riffle::extractor
