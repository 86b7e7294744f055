// A third party's code in a system header is followed at once if it is short, or can reach a lock, an atomic or the
// user's code. Any other is left out at first, and is followed in the next round if a card depends on its stub.
#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/IR/Module.h>

#include <set>
#include <string>

#include "extractor/catalog.hpp"

namespace riffle::extractor {

/// On each instruction of the stub for such a function: its symbol.
inline constexpr const char* kLeftOutMetadata = "riffle.left-out";

class LibraryCode {
 public:
  /// Call it before any function is prepared. `demanded` are the symbols that earlier rounds have found to matter.
  LibraryCode(const llvm::Module& module, const Catalog& catalog, const std::set<std::string>& demanded);

  enum class Choice : std::uint8_t { Follow, LeaveForNow, LeaveOut };
  Choice choose(const llvm::Function& function) const;

 private:
  struct Outline {
    std::size_t size = 0;
    bool reaches_out = false;
    std::vector<const llvm::Function*> callees;
  };
  /// The function and all that it calls, as one.
  Outline closure_of(const llvm::Function& function) const;

  const Catalog& catalog_;
  llvm::DenseMap<const llvm::Function*, Outline> outlines_;
  std::set<const llvm::Function*> demanded_;
};

}  // namespace riffle::extractor
