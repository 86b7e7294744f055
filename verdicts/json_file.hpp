// Reading a JSON file that a user names.
#pragma once

#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <vector>

#include "support/error.hpp"

namespace riffle::verdicts {

/// Throws InputError unless the file is a whole JSON object of this `schemaVersion`. `kind` is what it should be.
nlohmann::json read_json(const std::string& path, std::string_view kind, int version);

/// A place in a document. Members throw InputError, naming the file and the place.
class Field {
 public:
  Field(const nlohmann::json& root, const std::string& file) : value_(&root), file_(&file) {}

  Field operator[](const std::string& key) const;
  /// Empty if it is missing or null.
  std::optional<Field> find(const std::string& key) const;
  std::vector<Field> items() const;
  /// Of a list that may be missing.
  std::vector<Field> items(const std::string& key) const;
  std::vector<std::pair<std::string, Field>> members() const;

  std::string text() const;
  bool flag() const;
  double number() const;
  std::uint64_t count() const;
  std::string text(const std::string& key) const;
  std::vector<std::string> texts(const std::string& key) const;
  const nlohmann::json& value() const { return *value_; }

  [[noreturn]] void fail(std::string_view complaint) const;

 private:
  Field below(const nlohmann::json& value, const std::string& step) const;

  const nlohmann::json* value_;
  const std::string* file_;
  std::string place_;
};

}  // namespace riffle::verdicts
