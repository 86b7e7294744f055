// The token of an unknown text says nothing of its letters, but how it was built does: "user:" + id is not "order:" +
// id.
#include <algorithm>
#include <charconv>
#include <deque>

#include "interleave/machine/interpreter.hpp"

namespace riffle::machine {

using model::Combination;
using model::Domain;
using model::Relation;
using model::Value;

namespace {

using Parts = std::deque<Value>;

bool is_letter(const Value& part) { return part.known(); }

/// Drops what both start and end with. False if they differ in a letter there.
bool drop_common_ends(Parts& one, Parts& other) {
  for (int end = 0; end < 2; ++end) {
    for (; !one.empty() && !other.empty(); one.pop_front(), other.pop_front()) {
      if (one.front() == other.front() && !one.front().is(Value::Kind::Unknown)) continue;
      if (is_letter(one.front()) && is_letter(other.front())) return false;
      break;
    }
    std::ranges::reverse(one);
    std::ranges::reverse(other);
  }
  return (!one.empty() || std::ranges::none_of(other, is_letter)) &&
         (!other.empty() || std::ranges::none_of(one, is_letter));
}

/// Empty unless std::to_string gives just these letters.
std::optional<std::int64_t> number_spelled(const std::string& letters) {
  std::int64_t number = 0;
  std::from_chars(letters.data(), letters.data() + letters.size(), number);
  return std::to_string(number) == letters ? std::optional(number) : std::nullopt;
}

}  // namespace

std::deque<Value> Interpreter::parts_of_text(Value token) {
  token = simplified(token);
  Parts parts;
  if (const std::optional<std::string_view> letters = machine_.letters_at(token)) {
    for (const char letter : *letters) parts.push_back(Value::of(letter));
    return parts;
  }
  if (!token.is(Value::Kind::Symbol)) return {Value::unknown()};
  const Symbol::Expression& made = symbol(token).expression;
  if (!made.applies(Combination::Concatenation) && !made.applies(Combination::Letter)) return {token};
  parts = parts_of_text(made.left);
  if (made.applies(Combination::Concatenation)) {
    std::ranges::copy(parts_of_text(made.right), std::back_inserter(parts));
  } else {
    parts.push_back(made.right.known() ? Value::of(static_cast<char>(made.right.bits)) : Value::unknown());
  }
  return parts;
}

std::optional<Value> Interpreter::size_asked_of(const Value& token) {
  const Symbol::Expression size{.source = Symbol::Source::Joined, .op = Combination::Size, .left = token};
  const auto found = std::ranges::find(local_.symbols, size, &Symbol::expression);
  return found == local_.symbols.end() ? std::nullopt : std::optional(Value::symbol(found - local_.symbols.begin()));
}

bool Interpreter::has_text_parts(const Value& value) {
  if (!value.is(Value::Kind::Symbol)) return false;
  const Symbol::Expression& made = symbol(value).expression;
  return made.applies(Combination::Concatenation) || made.applies(Combination::Letter) ||
         made.applies(Combination::Decimal) || size_asked_of(value);
}

// `one` and `other` are what is left of their parts without the common ends. Empty also if those settle nothing.
std::optional<bool> Interpreter::have_equal_middles(const Value& left, const Value& right, Parts one, Parts other) {
  if (one.empty() && other.empty()) return true;
  const auto is_one_text = [](const Parts& parts) { return parts.size() == 1 && parts[0].is(Value::Kind::Symbol); };
  if (!is_one_text(one)) std::swap(one, other);
  if (!is_one_text(one)) return std::nullopt;
  const auto number_in = [&](const Value& text) {
    const Symbol::Expression& made = symbol(text).expression;
    return made.applies(Combination::Decimal) ? std::optional(simplified(made.left)) : std::nullopt;
  };
  const std::optional<Value> number = number_in(one[0]);
  const bool is_shorter = one[0] != left && one[0] != right;
  if (is_one_text(other)) {
    if (const std::optional<Value> second = number_in(other[0]); number && second)
      return compare(Relation::Equal, *number, *second, 64);
    return is_shorter ? compare(Relation::Equal, one[0], other[0], 64) : std::nullopt;
  }
  if (!std::ranges::all_of(other, is_letter)) return std::nullopt;
  std::string letters;
  for (const Value& letter : other) letters += static_cast<char>(letter.bits);
  if (number) {
    const std::optional<std::int64_t> spelled = number_spelled(letters);
    return spelled ? compare(Relation::Equal, *number, Value::of(*spelled), 64) : false;
  }
  return is_shorter ? compare(Relation::Equal, one[0], machine_.token_of(std::move(letters)), 64) : std::nullopt;
}

std::optional<bool> Interpreter::compare_texts(const Value& left, const Value& right) {
  const Value& unknown = left.known() ? right : left;
  const std::optional<std::string_view> letters = machine_.letters_at(left.known() ? left : right);
  if (const std::optional<Value> size = letters && !letters->empty() ? size_asked_of(unknown) : std::nullopt) {
    const std::optional<bool> fits = within(*size, Domain::only(std::ssize(*letters)));
    if (fits != true) return fits;
  }
  Parts one = parts_of_text(left);
  Parts other = parts_of_text(right);
  if (!drop_common_ends(one, other)) return false;
  const std::optional<bool> by_parts = have_equal_middles(left, right, std::move(one), std::move(other));
  if (asked_) return std::nullopt;
  if (by_parts == false && (left.known() || right.known())) return false;
  // The tokens must learn the same, since they are what selects a key and what other threads see.
  const std::optional<bool> by_tokens = compare_symbol(Relation::Equal, left, right, 64);
  if (!by_parts || !by_tokens || by_parts == by_tokens) return by_tokens;
  abandon(std::nullopt);
  return std::nullopt;
}

}  // namespace riffle::machine
