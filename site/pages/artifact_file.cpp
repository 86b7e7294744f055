#include "site/pages/artifact_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <valijson/adapters/nlohmann_json_adapter.hpp>
#include <valijson/schema_parser.hpp>
#include <valijson/validator.hpp>

#include "site/assets.hpp"
#include "site/files.hpp"
#include "spec/error.hpp"

namespace riffle::site {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;
using Adapter = valijson::adapters::NlohmannJsonAdapter;

constexpr int kSchemaVersion = 1;
constexpr std::uintmax_t kMaxMebibytes = 64;
constexpr int kMaxDepth = 32;

Json parse(const std::string& path) {
  std::error_code error;
  if (!fs::exists(path, error)) throw InputError("{}: no such file", path);
  if (!fs::is_regular_file(path, error)) throw InputError("{}: is not a regular file", path);
  if (fs::file_size(path, error) > kMaxMebibytes << 20)
    throw InputError("{}: is larger than {} MiB, too much for a page", path, kMaxMebibytes);
  const std::optional<std::string> text = read_file(path, kMaxMebibytes << 20);
  if (!text) throw InputError("{}: cannot be read", path);
  try {
    return Json::parse(*text);
  } catch (const Json::parse_error& failure) {
    throw InputError("{}: is not JSON: it is {}", path,
                     failure.byte > text->size() ? "cut short" : fmt::format("damaged at byte {}", failure.byte));
  } catch (const Json::out_of_range&) {
    throw InputError("{}: is damaged: a number in it is too large", path);
  }
}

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

}  // namespace

Json read_artifact(const std::string& path) {
  Json artifact = parse(path);
  const auto version = artifact.find("schemaVersion");
  if (version == artifact.end() || !version->is_number_integer() || deeper_than(artifact, kMaxDepth))
    throw InputError("{}: is not an artifact of riffle check --output", path);
  if (*version > kSchemaVersion)
    throw InputError("{}: has schema version {}, and this riffle reads version {}. Use a newer riffle.", path,
                     version->dump(), kSchemaVersion);
  validate(artifact, path);
  return artifact;
}

}  // namespace riffle::site
