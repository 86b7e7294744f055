#include "native/program.hpp"

#include <llvm/ADT/StringExtras.h>

#include <algorithm>

#include "spec/names.hpp"

namespace riffle::native {

std::string_view name_of(Sanitizer sanitizer) {
  return sanitizer == Sanitizer::Address ? "AddressSanitizer" : "ThreadSanitizer";
}

bool designates(std::string_view name, const Path& path) {
  const std::string plain = spec::without_template_arguments(name);
  std::vector<std::string_view> parts;
  for (const llvm::StringRef part : llvm::split(plain, '.')) parts.push_back(part.split('[').first);
  const auto is_called = [](const std::vector<std::string>& names, std::string_view part) {
    return std::ranges::any_of(names, [&](const std::string& one) { return spec::names(part, one); });
  };
  return !std::ranges::search(path, parts, is_called).empty();
}

std::set<Member::Kind> Program::kinds_of(std::string_view name) const {
  std::set<Member::Kind> kinds;
  for (const Layout& layout : layouts) {
    for (const Member& member : layout.members) {
      if (!kinds.contains(member.kind) && designates(name, member.path)) kinds.insert(member.kind);
    }
  }
  return kinds;
}

}  // namespace riffle::native
