#include "site/pages/artifact_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <valijson/adapters/nlohmann_json_adapter.hpp>
#include <valijson/schema_parser.hpp>
#include <valijson/validator.hpp>

#include "site/assets.hpp"
#include "support/error.hpp"
#include "verdicts/artifact_reader.hpp"
#include "verdicts/json_file.hpp"

namespace riffle::site {
namespace {

using Json = nlohmann::json;
using Adapter = valijson::adapters::NlohmannJsonAdapter;

/// The version that cards/artifact.ts describes.
constexpr int kSchemaVersion = 1;
constexpr int kMaxDepth = 32;

bool deeper_than(const Json& value, int depth) {
  return value.is_structured() && (depth == 0 || std::any_of(value.begin(), value.end(), [&](const Json& part) {
                                     return deeper_than(part, depth - 1);
                                   }));
}

// A verdict that the page does not know could not be shown truthfully, so that list stays closed.
void allow_additions(Json& schema) {
  if (!schema.is_object()) return;
  if (schema.value("additionalProperties", Json()) == false) schema.erase("additionalProperties");
  if (schema.contains("enum") && schema["enum"].front().is_string()) schema = {{"type", "string"}};
  for (const auto& [name, part] : schema.items()) {
    if (name != "verdict") allow_additions(part);
  }
}

void validate(const Json& artifact, const std::string& path) {
  Json document = Json::parse(asset("verdicts.schema.json"));
  allow_additions(document);
  valijson::Schema schema;
  valijson::SchemaParser().populateSchema(Adapter(document), schema);
  valijson::ValidationResults results;
  if (valijson::Validator().validate(schema, Adapter(artifact), &results)) return;
  const auto& first = *results.begin();
  throw InputError("{}: is damaged at artifact{}: {}", path,
                   fmt::join(first.context.begin() + 1, first.context.end(), ""), first.description);
}

/// What a schema cannot say.
void check_agreement(const verdicts::Field& artifact) {
  for (const verdicts::Field& card : artifact["cards"].items()) {
    if (artifact["outcome"].text() == "clean" && card["gates"].flag() && card["verdict"].text() != "holds")
      artifact["outcome"].fail("does not agree with the cards");
    const std::optional<verdicts::Field> trace = card.find("trace");
    if (!trace) continue;
    const auto check_index = [&](const verdicts::Field& index) {
      if (index.count() >= (*trace)["steps"].value().size()) index.fail("is past the last step");
    };
    if (const auto start = trace->find("loopStart")) check_index(*start);
    if (const auto stale = trace->find("staleRead")) {
      for (const char* role : {"read", "overtakenBy", "usedBy"}) check_index((*stale)[role]);
    }
  }
}

}  // namespace

ArtifactFile read_artifact(const std::string& path) {
  Json artifact = verdicts::read_json(path, "an artifact", kSchemaVersion);
  // Copying and writing JSON recurse.
  if (deeper_than(artifact, kMaxDepth)) throw InputError("{}: is not an artifact: it is nested too deeply", path);
  ArtifactFile file;
  if (const verdicts::Field root(artifact, path); verdicts::is_of_scan(root)) {
    file.scan = verdicts::scan_in(root);
  } else {
    validate(artifact, path);
    check_agreement(root);
  }
  file.json = std::move(artifact);
  return file;
}

}  // namespace riffle::site
