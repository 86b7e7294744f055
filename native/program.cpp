#include "native/program.hpp"

#include <llvm/ADT/StringExtras.h>

#include <algorithm>

#include "spec/names.hpp"

namespace riffle::native {

bool designates(std::string_view name, const Path& path) {
  const std::string plain = spec::without_template_arguments(name);
  std::vector<std::string_view> parts;
  for (const llvm::StringRef part : llvm::split(plain, '.')) parts.push_back(part.split('[').first);
  const auto is_called = [](const std::vector<std::string>& names, std::string_view part) {
    return std::ranges::any_of(names, [&](const std::string& one) { return spec::names(part, one); });
  };
  return !std::ranges::search(path, parts, is_called).empty();
}

std::set<Leaf::Kind> Program::kinds_of(std::string_view name) const {
  std::set<Leaf::Kind> kinds;
  for (const Layout& layout : layouts) {
    for (const Leaf& leaf : layout.leaves) {
      if (!kinds.contains(leaf.kind) && designates(name, leaf.path)) kinds.insert(leaf.kind);
    }
  }
  return kinds;
}

}  // namespace riffle::native
