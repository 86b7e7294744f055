#include "site/pages/scan_pages.hpp"

#include "site/pages/pages.hpp"
#include "site/pages/sources.hpp"
#include "support/digest.hpp"
#include "support/utf8.hpp"
#include "verdicts/scan_text.hpp"

namespace riffle::site {
namespace {

using Json = nlohmann::json;
using verdicts::Scan;

/// Many subjects quote one header, so each text moves to a script that their pages share.
Json with_texts_in_scripts(Json sources, SiteFiles& files) {
  for (Json& source : sources) {
    if (!source.contains("text")) continue;
    const std::string name = "source-" + digest_of(source["text"].get_ref<const std::string&>()) + ".js";
    files[kPagesFolder + name] = data_script({{"text", source["text"]}});
    source.erase("text");
    source["script"] = name;
  }
  return sources;
}

Json sources_of(const Json& page, const Json& sources) {
  Json own = Json::object();
  for (const std::string& file : cited_files(page)) {
    if (sources.contains(file)) own[file] = sources[file];
  }
  return own;
}

Json head_of(const Json& finding, const std::string& page) {
  Json head{{"page", page}};
  for (const char* key : {"id", "subject", "card", "confidence", "known", "message", "at"}) head[key] = finding[key];
  return head;
}

}  // namespace

Json add_scan(const Scan& scan, const Json& artifact, const Json& sources, SiteFiles& files) {
  const Json shared = with_texts_in_scripts(sources, files);
  const Json freshness = freshness_of(sources);
  std::map<std::string, std::vector<Json>> findings;  // by subject
  for (const Json& finding : artifact["findings"]) findings[finding["subject"]].push_back(finding);

  Json overview{{"summary", to_utf8(verdicts::tell_scan(scan, scan.failures()))},
                {"gate", artifact["gate"]},
                {"findings", Json::array()},
                {"subjects", Json::array()},
                {"skipped", Json::array()}};
  std::map<std::string, std::string> pages;  // likewise
  for (std::size_t index = 0; const Json& subject : artifact["subjects"]) {
    const Scan::Subject& read = scan.subjects[index++];
    const std::string name = subject["name"];
    Json data{{"subject", subject}, {"findings", findings[name]}};
    data["subject"]["standing"] = standing_of(read);
    data["sources"] = sources_of(data, shared);
    data.update(freshness);
    pages[name] = add_page(name, "All subjects", data, files);
    overview["subjects"].push_back({{"name", name},
                                    {"standing", standing_of(read)},
                                    {"at", subject["at"]},
                                    {"details", to_utf8(verdicts::tell_subject(scan, read))},
                                    {"page", pages[name]}});
  }
  for (const Json& finding : artifact["findings"])
    overview["findings"].push_back(head_of(finding, pages[finding["subject"]]));
  for (const Scan::Skipped& unit : scan.skipped)
    overview["skipped"].push_back({{"path", to_utf8(unit.path)}, {"error", to_utf8(verdicts::tell_skipped(unit))}});
  return overview;
}

}  // namespace riffle::site
