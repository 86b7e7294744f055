#include "interleave/model/model.hpp"

#include <fmt/format.h>

#include <array>
#include <charconv>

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

std::optional<std::int64_t> ValueType::parse(std::string_view text) const {
  for (const auto& [value, name] : enumerators) {
    if (name == text) return value;
  }
  if (text == "false" || text == "true") return text == "true" ? 1 : 0;
  const auto read = [&](auto& number) {
    const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
    return error == std::errc() && end == text.end();
  };
  const int width = bits_in(size);
  if (double real = 0; kind == Kind::Real) return read(real) ? std::optional(real_bits(real, width)) : std::nullopt;
  if (std::uint64_t natural = 0; read(natural)) {
    const auto bits = static_cast<std::int64_t>(natural);
    return kind == Kind::Unsigned && natural == as_unsigned(bits, width) ? wrap(bits, width) : bits;
  }
  std::int64_t negative = 0;
  return read(negative) ? std::optional(negative) : std::nullopt;
}

Domain ValueType::values_in(const spec::Range& range, int width) const {
  if (kind == Kind::Bool) width = 1;
  if (range.is_any) {
    std::vector<std::int64_t> named;
    for (const auto& [value, name] : enumerators) named.push_back(wrap(value, width));
    return named.empty() ? Domain::of_width(width) : Domain::of_values(std::move(named));
  }
  const spec::IntegerRange own{kind == Kind::Signed ? width - 1 : width, kind == Kind::Signed};
  if (kind == Kind::Real || !is_number() || !own.holds(range)) return {};
  return kind == Kind::Signed ? Domain::between(range.low, range.high)
                              : Domain::between_unsigned(range.low, range.high, width);
}

std::string Field::name_at(std::int64_t offset) const {
  if (part == Part::Whole)
    return where.stride == 0 ? name : fmt::format("{}[{}]", name, (offset - where.offset) / where.stride);
  if (part == Part::Upkeep || offset >= slots.end) return "the inner state of " + name;
  const std::string key = fmt::format("key{}", (offset - slots.offset) / slots.stride + 1);
  return part == Part::Presence ? fmt::format("{}.contains({})", name, key)
         : part == Part::Key    ? fmt::format("{} of {}", key, name)
                                : fmt::format("{}[{}]", name, key);
}

std::pair<const Field*, std::string> Model::field_at(ObjectId object, std::int64_t offset) const {
  // Where an array ends is not always known, so what follows it is asked first.
  for (const Field& field : objects[object].fields) {
    if (field.where.stride == 0 && field.where.offset == offset) return {&field, field.name_at(offset)};
  }
  for (const Field& field : objects[object].fields) {
    const auto& [first, stride, end] = field.where;
    if (stride != 0 && offset >= first && offset < end && (offset - first) % stride == 0)
      return {&field, field.name_at(offset)};
  }
  return {nullptr, objects[object].name};
}

}  // namespace riffle::model
