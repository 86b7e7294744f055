// The harness's way into handlers, and its stand-ins for the functions that the spec or a trace speaks of.
#pragma once

#include "native/compile/value_factory.hpp"

namespace riffle::native {

/// For the handlers that this unit defines, unless an earlier one has.
void add_entries(const Demand& demand, const extractor::Origins& origins, const extractor::UserCode& code,
                 Harness& harness, ValueFactory& factory, Program& program);

/// By canonical declaration, places among the Program's callees.
std::map<const clang::Decl*, int> add_callees(const Demand& demand, const extractor::Origins& origins,
                                              const extractor::UserCode& code, Harness& harness, ValueFactory& factory,
                                              Program& program);

}  // namespace riffle::native
