#include "interleave/model/model.hpp"

#include <fmt/format.h>

#include <array>

#include "interleave/model/library_words.hpp"

namespace riffle::model {

std::int64_t text_token(std::string_view text) {
  if (text.empty()) return 0;
  const auto hash = static_cast<std::int64_t>(std::hash<std::string_view>{}(text) >> 2 | std::uint64_t{1} << 62);
  return hash & ~kMaxTextSize;
}

std::string_view code_of(Reason reason) {
  static constexpr std::array<std::string_view, 14> kCodes{"unimplemented-operation",
                                                           "unknown-cell",
                                                           "unmodeled-write",
                                                           "cell-escapes",
                                                           "unknown-call",
                                                           "several-objects",
                                                           "unknown-value",
                                                           "unsupported",
                                                           "unresolved-citation",
                                                           "truncated",
                                                           "budget",
                                                           "data-race",
                                                           "weak-memory",
                                                           "vacuous"};
  return kCodes.at(static_cast<std::size_t>(reason));
}

std::string_view word_for(GapSubject::Kind kind) {
  switch (kind) {
    case GapSubject::Kind::Function: return "function";
    case GapSubject::Kind::Cell: return "cell";
    case GapSubject::Kind::Class: return "class";
    case GapSubject::Kind::None: break;
  }
  return {};
}

GapSubject::Kind subject_kind_called(std::string_view word) {
  using enum GapSubject::Kind;
  for (const GapSubject::Kind kind : {Function, Cell, Class}) {
    if (word == word_for(kind)) return kind;
  }
  return None;
}

std::string ValueType::show(std::int64_t bits) const {
  const int width = bits_in(size);
  if (const auto named = enumerators.find(wrap(bits, width)); named != enumerators.end()) return named->second;
  switch (kind) {
    case Kind::Signed: return fmt::format("{}", bits);
    case Kind::Unsigned: return fmt::format("{}", as_unsigned(bits, width));
    case Kind::Bool: return bits != 0 ? "true" : "false";
    case Kind::Real: return fmt::format("{}", as_real(bits, width));
    case Kind::Pointer: return bits != 0 ? "set" : "null";
    case Kind::Text: return bits != 0 ? "a given text" : "empty";
  }
  return {};
}

std::string ValueType::show(const Domain& domain) const {
  if (domain.single()) return show(domain.low());
  const Domain all = Domain::of_width(bits_in(size));
  const Domain rest = all.without(domain);
  if (rest.single()) return "not " + show(rest.low());
  if (kind == Kind::Text) return "another text";
  std::vector<std::string> parts;
  if (!enumerators.empty() && domain.few()) {
    for (const std::int64_t value : domain.values()) parts.push_back(show(value));
    return fmt::format("{}", fmt::join(parts, " or "));
  }
  for (const auto& [low, high] : domain.intervals()) {
    if (low == high) {
      parts.push_back(show(low));
    } else if (high >= all.high()) {
      parts.push_back("at least " + show(low));
    } else if (low > all.low()) {
      parts.push_back(show(low) + " to " + show(high));
    } else {
      parts.push_back(kind == Kind::Signed ? "at most " + show(high) : "very large");
    }
  }
  return fmt::format("{}", fmt::join(parts, " or "));
}

std::pair<const Field*, std::string> Model::field_at(ObjectId object, std::int64_t offset) const {
  // Where an array ends is not always known, so what follows it is asked first.
  for (const Field& field : objects[object].fields) {
    if (field.where.stride == 0 && field.where.offset == offset) return {&field, field.name};
  }
  for (const Field& field : objects[object].fields) {
    const auto& [first, stride, end] = field.where;
    if (stride != 0 && offset >= first && offset < end && (offset - first) % stride == 0) {
      return {&field, fmt::format("{}[{}]", field.name, (offset - first) / stride)};
    }
  }
  return {nullptr, objects[object].name};
}

}  // namespace riffle::model
