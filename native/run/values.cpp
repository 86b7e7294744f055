#include "native/run/values.hpp"

#include <llvm/ADT/StringExtras.h>

#include <limits>

namespace riffle::native {

using llvm::StringRef;
using model::Domain;
using model::ValueType;

namespace {

constexpr std::int64_t kLowest = std::numeric_limits<std::int64_t>::min();
constexpr std::int64_t kHighest = std::numeric_limits<std::int64_t>::max();

Domain all_but(const Domain& values) { return Domain::between(kLowest, kHighest).without(values); }

std::optional<std::int64_t> exactly(StringRef text, const ValueType& type) {
  return text == "null" ? 0 : type.parse(text);
}

std::optional<Domain> range_in(StringRef text, const ValueType& type) {
  if (text == "very large") return Domain::between(kLowest, -1);
  const auto [first, last] = text.split(" to ");
  const auto low =
      text.consume_front("at most ") ? kLowest : exactly(text.starts_with("at least ") ? text.substr(9) : first, type);
  const auto high = low == kLowest                  ? exactly(text, type)
                    : text.starts_with("at least ") ? kHighest
                    : last.empty()                  ? low
                                                    : exactly(last, type);
  return low && high && *low <= *high ? std::optional(Domain::between(*low, *high)) : std::nullopt;
}

}  // namespace

std::optional<Domain> values_in(std::string_view whole, const ValueType& type) {
  StringRef text = whole;
  if (const auto value = exactly(text, type)) return Domain::only(*value);
  if (text == "set") return all_but(Domain::only(0));
  if (text.consume_front("not ")) {
    const auto value = exactly(text, type);
    return value ? std::optional(all_but(Domain::only(*value))) : std::nullopt;
  }
  Domain others = all_but({});
  for (const StringRef part : llvm::split(text, " or ")) {
    const std::optional<Domain> range = range_in(part, type);
    if (!range) return std::nullopt;
    others = others.without(*range);
  }
  return all_but(others);
}

std::int64_t plainest(const Domain& values, const ValueType& type) {
  for (const auto& [value, name] : type.enumerators) {
    if (!values.intersect(Domain::only(value)).empty()) return value;
  }
  const Domain natural = values.intersect(Domain::between(0, kHighest));
  return natural.empty() ? values.high() : natural.low();
}

}  // namespace riffle::native
