#include "site/pages/sources.hpp"

#include <algorithm>

#include "support/digest.hpp"
#include "support/files.hpp"
#include "support/utf8.hpp"

namespace riffle::site {
namespace {

using Json = nlohmann::json;

constexpr std::uintmax_t kMaxSourceBytes = std::uintmax_t{64} << 20;

void add_cited_files(const Json& value, std::set<std::string>& files) {
  if (!value.is_structured()) return;
  if (const auto file = value.find("file"); file != value.end() && file->is_string()) files.insert(*file);
  for (const Json& part : value) add_cited_files(part, files);
}

}  // namespace

std::set<std::string> cited_files(const Json& part) {
  std::set<std::string> files;
  add_cited_files(part, files);
  return files;
}

Json find_sources(const Json& artifact, const std::vector<std::filesystem::path>& roots, bool quotes) {
  const std::set<std::string> quoted = quotes ? cited_files(artifact) : std::set<std::string>();
  Json sources = Json::object();
  for (const Json& input : artifact.at("inputs")) {
    const std::string path = input.at("path");
    Json& source = sources[path] = {{"state", "missing"}};
    for (const std::filesystem::path& root : roots) {
      const std::optional<std::string> text = read_file(root / from_utf8(path), kMaxSourceBytes);
      if (!text) continue;
      const bool same = input.at("sha256") == digest_of(*text);
      source["state"] = same ? "same" : "changed";
      if (!same) continue;
      if (quoted.contains(path)) source["text"] = *text;
      break;
    }
  }
  return sources;
}

Json freshness_of(const Json& sources) {
  const auto any_is = [&](const char* state) {
    return std::any_of(sources.begin(), sources.end(), [&](const Json& source) { return source["state"] == state; });
  };
  return {{"changed", any_is("changed")}, {"missing", any_is("missing")}};
}

}  // namespace riffle::site
