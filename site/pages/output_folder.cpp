#include "site/pages/output_folder.hpp"

#include <fmt/format.h>

#include <set>
#include <sstream>

#include "support/digest.hpp"
#include "support/error.hpp"
#include "support/files.hpp"

namespace riffle::site {
namespace {

namespace fs = std::filesystem;

constexpr const char* kListName = ".riffle-site";
constexpr std::uintmax_t kMaxBytes = std::uintmax_t{1} << 30;

/// Lines in the form of sha256sum's.
using List = std::set<std::string>;

std::string entry(const std::string& name, std::string_view text) { return digest_of(text) + "  " + name; }

List read_list(const fs::path& folder) {
  List list;
  std::istringstream lines(read_file(folder / kListName, kMaxBytes).value_or(""));
  for (std::string line; std::getline(lines, line);) list.insert(line);
  return list;
}

void write_list(const List& list, const fs::path& folder) {
  write_file(folder / kListName, {fmt::format("{}\n", fmt::join(list, "\n"))});
}

bool is_listed(const List& list, const fs::path& folder, const std::string& name) {
  const std::optional<std::string> text = read_file(folder / name, kMaxBytes);
  return text && !fs::is_symlink(folder / name) && list.contains(entry(name, *text));
}

void replace_site(const SiteFiles& files, const fs::path& folder) {
  List current;
  std::set<fs::path> subfolders;
  for (const auto& [name, text] : files) {
    current.insert(entry(name, text));
    subfolders.insert(fs::path(name).parent_path());
  }
  List known = read_list(folder);
  known.insert(current.begin(), current.end());
  for (const auto& [name, text] : files) {
    if (fs::exists(fs::symlink_status(folder / name)) && !is_listed(known, folder, name))
      throw InputError("{}: riffle did not write this file, or it has been edited. Move it, or pick another --output.",
                       (folder / name).string());
  }

  for (const fs::path& subfolder : subfolders) fs::create_directories(folder / subfolder);
  // Old and new together, so that a run that is interrupted can be repeated.
  write_list(known, folder);
  for (const auto& [name, text] : files) write_file(folder / name, {text});
  for (const fs::path& subfolder : subfolders) {
    for (const fs::directory_entry& found : fs::directory_iterator(folder / subfolder)) {
      const std::string name = subfolder / found.path().filename();
      if (!files.contains(name) && is_listed(known, folder, name)) fs::remove(found);
    }
  }
  write_list(current, folder);
}

}  // namespace

void publish(const SiteFiles& files, const fs::path& folder) {
  if (folder.empty()) throw InputError("--output '': needs the name of a folder");
  try {
    replace_site(files, folder);
  } catch (const fs::filesystem_error& error) {
    throw InputError("--output {}: {}", folder.string(), error.code().message());
  }
}

}  // namespace riffle::site
