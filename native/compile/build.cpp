#include "native/compile/build.hpp"

#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/Verifier.h>

#include <algorithm>

#include "native/compile/instrument.hpp"
#include "native/compile/linking.hpp"
#include "native/compile/toolchain.hpp"
#include "native/compile/unit.hpp"
#include "native/outcome.hpp"

namespace riffle::native {
namespace {

/// The earlier definition stands, as the spec's does against the sources'.
void merge(llvm::Module& whole, std::unique_ptr<llvm::Module> unit) {
  for (llvm::GlobalObject& object : unit->global_objects()) {
    const llvm::GlobalValue* earlier = whole.getNamedValue(object.getName());
    if (earlier && earlier->hasExternalLinkage() && !earlier->isDeclaration() && object.hasExternalLinkage() &&
        !object.isDeclaration())
      object.setLinkage(llvm::GlobalValue::WeakAnyLinkage);
  }
  const std::string name = unit->getSourceFileName();
  if (const auto complaints = link_into(whole, std::move(unit)))
    throw CannotRun("{} does not link with the other sources.", name).with_output(*complaints);
}

}  // namespace

Program build(const std::vector<extractor::Command>& units, std::vector<std::string> link_flags, const Demand& demand,
              const std::filesystem::path& folder) {
  std::ranges::copy_if(units.front().flags, std::back_inserter(link_flags),
                       [](const std::string& flag) { return flag.starts_with("-stdlib="); });
  Toolchain toolchain(folder, std::move(link_flags), demand.sanitizer);
  Program program{
      .executable = toolchain.executable(), .sanitizer = demand.sanitizer, .symbolizer = Toolchain::symbolizer()};
  llvm::LLVMContext context;
  const std::unique_ptr<llvm::Module> module =
      compile_unit(units.front(), toolchain.headers(), demand, context, program);
  for (const extractor::Command& unit : llvm::drop_begin(units))
    merge(*module, compile_unit(unit, toolchain.headers(), demand, context, program));
  instrument(*module, demand, program);
  if (demand.sanitizer == Sanitizer::None) llvm::StripDebugInfo(*module);
  std::string faults;
  if (llvm::raw_string_ostream stream(faults); llvm::verifyModule(*module, &stream))
    throw std::logic_error("the hooks have broken the code: " + faults);

  // A missing function is only in the way if the run gets there. A linker may name only the first few.
  for (std::vector<std::string> missing; !(missing = toolchain.link(*module)).empty();) {
    for (std::string& symbol : missing) define_missing(*module, symbol, append(program.missing, symbol));
  }
  return program;
}

}  // namespace riffle::native
