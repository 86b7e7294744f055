#include "verdicts/json_file.hpp"

#include <filesystem>
#include <fstream>
#include <set>

#include "support/utf8.hpp"

namespace riffle::verdicts {
namespace {

constexpr std::uintmax_t kMaxMebibytes = 128;

/// Finds duplicate keys, of which the parser would silently keep the last.
class RepeatFinder final : public nlohmann::json::json_sax_t {
 public:
  std::string repeated;

  bool start_object(std::size_t) override {
    keys_.emplace_back();
    return true;
  }
  bool key(string_t& key) override {
    if (keys_.back().insert(key).second) return true;
    repeated = key;
    return false;
  }
  bool end_object() override {
    keys_.pop_back();
    return true;
  }

  bool null() override { return true; }
  bool boolean(bool) override { return true; }
  bool number_integer(number_integer_t) override { return true; }
  bool number_unsigned(number_unsigned_t) override { return true; }
  bool number_float(number_float_t, const string_t&) override { return true; }
  bool string(string_t&) override { return true; }
  bool binary(binary_t&) override { return true; }
  bool start_array(std::size_t) override { return true; }
  bool end_array() override { return true; }
  bool parse_error(std::size_t, const std::string&, const nlohmann::json::exception&) override { return false; }

 private:
  std::vector<std::set<std::string>> keys_;
};

}  // namespace

nlohmann::json read_json(const std::string& path, std::string_view kind, int version) {
  std::error_code error;
  const std::uintmax_t size = std::filesystem::file_size(path, error);
  if (error) throw InputError("{}: {}", path, error.message());
  if (size > kMaxMebibytes << 20)
    throw InputError("{}: is too large; the limit for {} is {} MiB", path, kind, kMaxMebibytes);
  std::string text(size, 0);
  if (!std::ifstream(path).read(text.data(), static_cast<std::streamsize>(size)))
    throw InputError("{}: cannot be read", path);
  nlohmann::json document;
  try {
    document = nlohmann::json::parse(text);
  } catch (const nlohmann::json::exception& fault) {
    const std::string_view message = fault.what();
    throw InputError("{}: is damaged or cut short: {:.200}", path, message.substr(message.find(']') + 2));
  }
  if (RepeatFinder finder; !nlohmann::json::sax_parse(text, &finder))
    throw InputError("{}: has the key \"{:.200}\" twice in one object", path, finder.repeated);
  if (!document.contains("schemaVersion")) throw InputError("{}: is not {}: it has no schemaVersion", path, kind);
  const std::uint64_t found = Field(document, path)["schemaVersion"].count();
  if (found > static_cast<std::uint64_t>(version))
    throw InputError("{}: has schemaVersion {}, which is newer than this riffle's {}. Upgrade riffle.", path, found,
                     version);
  if (found == 0) Field(document, path)["schemaVersion"].fail("is not a version");
  return document;
}

void Field::fail(std::string_view complaint) const {
  throw InputError("{}: {} {}", *file_, place_.empty() ? "the top level" : place_.substr(1), complaint);
}

Field Field::below(const nlohmann::json& value, const std::string& step) const {
  Field inner(value, *file_);
  inner.place_ = place_ + step;
  return inner;
}

std::optional<Field> Field::find(const std::string& key) const {
  if (!value_->is_object()) fail("must be an object");
  const auto found = value_->find(key);
  return found == value_->end() || found->is_null() ? std::nullopt : std::optional(below(*found, "." + key));
}

Field Field::operator[](const std::string& key) const {
  std::optional<Field> found = find(key);
  if (!found) fail(fmt::format("has no \"{}\"", key));
  return *std::move(found);
}

std::vector<Field> Field::items() const {
  if (!value_->is_array()) fail("must be a list");
  std::vector<Field> all;
  for (const nlohmann::json& item : *value_) all.push_back(below(item, fmt::format("[{}]", all.size())));
  return all;
}

std::vector<Field> Field::items(const std::string& key) const {
  const std::optional<Field> list = find(key);
  return list ? list->items() : std::vector<Field>();
}

std::vector<std::pair<std::string, Field>> Field::members() const {
  if (!value_->is_object()) fail("must be an object");
  std::vector<std::pair<std::string, Field>> all;
  for (auto member = value_->begin(); member != value_->end(); ++member)
    all.emplace_back(member.key(), below(*member, "." + member.key()));
  return all;
}

std::string Field::text() const {
  if (!value_->is_string()) fail("must be a string");
  return from_utf8(value_->get_ref<const std::string&>());
}

bool Field::flag() const {
  if (!value_->is_boolean()) fail("must be true or false");
  return *value_;
}

double Field::number() const {
  if (!value_->is_number() || *value_ < 0) fail("must be a number, 0 or more");
  return *value_;
}

std::uint64_t Field::count() const {
  if (!value_->is_number_unsigned()) fail("must be a whole number, 0 or more");
  return *value_;
}

std::string Field::text(const std::string& key) const {
  const std::optional<Field> found = find(key);
  return found ? found->text() : "";
}

std::vector<std::string> Field::texts(const std::string& key) const {
  std::vector<std::string> all;
  for (const Field& item : items(key)) all.push_back(item.text());
  return all;
}

}  // namespace riffle::verdicts
