// The graph of which symbols of a module refer to which.
#pragma once

#include "extractor/units/compiled_unit.hpp"

namespace llvm {
class GlobalValue;
class Module;
}  // namespace llvm

namespace riffle::extractor {

Linkage linkage_of(const llvm::GlobalValue& value);

/// Moves the module's initializers into the summary, so that each can be linked by itself, and lists its symbols there.
/// `suffix` is unique to the unit.
void summarize_symbols(llvm::Module& module, const std::string& suffix, UnitSummary& summary);

}  // namespace riffle::extractor
