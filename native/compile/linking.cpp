#include "native/compile/linking.hpp"

#include <llvm/IR/DiagnosticInfo.h>
#include <llvm/IR/DiagnosticPrinter.h>
#include <llvm/Linker/Linker.h>

namespace riffle::native {

std::optional<std::string> link_into(llvm::Module& whole, std::unique_ptr<llvm::Module> part) {
  std::string complaints;
  whole.getContext().setDiagnosticHandlerCallBack(
      [](const llvm::DiagnosticInfo* diagnostic, void* text) {
        if (diagnostic->getSeverity() != llvm::DS_Error) return;
        llvm::raw_string_ostream out(*static_cast<std::string*>(text));
        llvm::DiagnosticPrinterRawOStream printer(out);
        diagnostic->print(printer);
      },
      &complaints);
  const bool failed = llvm::Linker::linkModules(whole, std::move(part));
  whole.getContext().setDiagnosticHandlerCallBack(nullptr);
  return failed ? std::optional(complaints) : std::nullopt;
}

}  // namespace riffle::native
