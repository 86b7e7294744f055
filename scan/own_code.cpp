#include "scan/own_code.hpp"

#include <algorithm>

#include "extractor/survey/folders.hpp"

namespace riffle::scan {
namespace {

namespace fs = std::filesystem;

fs::path whole(const fs::path& path) { return (fs::absolute(path) / "").lexically_normal().parent_path(); }

bool lies_in(const fs::path& path, const fs::path& folder) {
  return !folder.empty() && std::ranges::mismatch(folder, path).in1 == folder.end();
}

fs::path folder_of_both(const fs::path& file, fs::path folder) {
  while (!lies_in(file, folder)) folder = folder.parent_path();
  return folder;
}

}  // namespace

OwnCode::OwnCode(const std::vector<std::string>& units, const std::vector<std::string>& named,
                 const std::optional<std::string>& build_directory) {
  for (const std::string& file : named) named_.insert(whole(file));
  if (build_directory)
    build_ = fs::is_directory(*build_directory) ? whole(*build_directory) : whole(*build_directory).parent_path();
  if (std::ranges::all_of(units, [&](const std::string& unit) { return lies_in(whole(unit), build_); })) build_.clear();
  for (const std::string& unit : named.empty() ? units : named) {
    if (!lies_in(whole(unit), build_))
      base_ = folder_of_both(whole(unit), base_.empty() ? whole(unit).parent_path() : base_);
  }
  // A library of headers has no units but its tests.
  if (named.empty() && extractor::is_test(base_ / "", base_.parent_path())) base_ = base_.parent_path();
  root_ = lies_in(base_, fs::current_path()) ? fs::current_path() : base_.parent_path();
}

bool OwnCode::is_named(const std::string& file) const { return named_.contains(whole(file)); }

bool OwnCode::is_test(const std::string& file) const {
  return !is_named(file) && extractor::is_test(whole(file), base_);
}

bool OwnCode::has(const std::string& file) const {
  const fs::path path = whole(file);
  return named_.contains(path) ||
         (lies_in(path, root_) && !lies_in(path, build_) && !is_test(file) && !extractor::is_borrowed(path, base_));
}

}  // namespace riffle::scan
