#include "extractor/survey/folders.hpp"

#include <llvm/Support/Regex.h>

namespace riffle::extractor {

bool is_test(const std::filesystem::path& file, const std::filesystem::path& base) {
  static const llvm::Regex kWord(
      "(^|[-/_.])(unit)?(tests?|testing|test(util|helper|suite)s?|mocks?|bench(es|marks?)?|fuzz(ers?|ing)?|examples?|"
      "samples|demos?)[0-9]*[-/_.]",
      llvm::Regex::IgnoreCase);
  static const llvm::Regex kCamelCase("[a-z](Tests?|Benchmark)[/.]");
  const std::string path = file.lexically_proximate(base);
  return kWord.match(path) || kCamelCase.match(path);
}

bool is_borrowed(const std::filesystem::path& file, const std::filesystem::path& base) {
  static const llvm::Regex kPattern(
      "(^|/"
      ")((third|3rd)[-_]?party|vendor(ed)?|extern(als?)?|_?deps|dependencies|contrib|subprojects|submodules|bundled|"
      "generated|vcpkg_installed|node_modules)/|\\.pb\\.(cc|h)$|(^|/)moc_|_generated\\.",
      llvm::Regex::IgnoreCase);
  return kPattern.match(file.lexically_proximate(base).string());
}

}  // namespace riffle::extractor
