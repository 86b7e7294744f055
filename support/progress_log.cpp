#include "support/progress_log.hpp"

#include <fmt/core.h>
#include <llvm/ADT/StringRef.h>
#include <llvm/Support/Regex.h>

namespace riffle {

std::string progress_line(std::chrono::seconds elapsed, std::string_view status) {
  return fmt::format("riffle: {} s: {}\n", elapsed.count(), status);
}

std::string without_progress(std::string output) {
  const llvm::Regex line("^riffle: [0-9]+ s: [^\n]*\n", llvm::Regex::Newline);
  while (line.match(output)) output = line.sub("", output);
  return output;
}

}  // namespace riffle
