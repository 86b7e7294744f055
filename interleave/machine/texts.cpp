// Strings as tokens. A known token stands for letters that the machine keeps; an unknown one is a symbol, and what is
// computed from it is a symbol that is the same whenever its inputs are.
#include <algorithm>

#include "interleave/machine/interpreter.hpp"
#include "interleave/model/approximation.hpp"
#include "interleave/model/library_words.hpp"

namespace riffle::machine {

using model::Combination;
using model::Domain;
using model::Value;

namespace {

const model::Wider kTextInLoop{"Strings", "A string that a loop has made longer than {limit} letters is any string.",
                               12};
// A text of more unknown parts is not remembered, so that a loop that appends has finitely many states.
constexpr int kMaxParts = 6;
constexpr std::int64_t kMaxLength = 0x7fffffff;

Symbol::Recipe recipe_of(Combination how, const Value& left, const Value& right = {}) {
  return {.source = Symbol::Source::Joined, .variant = static_cast<std::uint8_t>(how), .left = left, .right = right};
}

}  // namespace

Value Machine::token_of(std::string letters) {
  const std::int64_t token = model::text_token(letters);
  if (std::ssize(letters) < model::kMaxTextSize) texts_.try_emplace(token, std::move(letters));
  return Value::of(token);
}

std::optional<std::string_view> Machine::letters_at(const Value& address) const {
  const auto text = address.known() ? texts_.find(address.bits & ~model::kMaxTextSize) : texts_.end();
  const auto offset = static_cast<std::size_t>(address.bits & model::kMaxTextSize);
  if (text == texts_.end() || offset > text->second.size()) return std::nullopt;
  return std::string_view(text->second).substr(offset);
}

Value Interpreter::text(const Value& pointer, const Value& length) {
  const Domain any = Domain::of_width(64);
  const bool whole = length.same(Value::of(model::kUpToNull));
  if (length.same(Value::of(model::kAnyLength))) return fresh(any);
  if (length.same(Value::of(0))) return Value::of(0);
  if (const auto letters = length.known() ? machine_.letters_at(pointer) : std::nullopt)
    return machine_.token_of(std::string(letters->substr(0, whole ? letters->find('\0') : length.bits)));
  if (!pointer.pointer()) {
    const auto size = std::ranges::find(local_.symbols, recipe_of(Combination::Size, pointer), &Symbol::recipe);
    const Value own{.kind = Value::Kind::Symbol, .id = static_cast<std::uint32_t>(size - local_.symbols.begin())};
    if (whole || (size != local_.symbols.end() && settled(own) == length)) return pointer;
    return derive(recipe_of(Combination::Tuple, pointer, length), any);
  }
  if (!pointer.is(Value::Kind::Shared) || pointer.flags != 0 || !length.known()) return Value::of(model::kInMemory);
  const model::Object& object = model_.objects[machine_.origin(pointer.id)];
  if (object.kind != model::Object::Kind::Constant) return Value::of(model::kInMemory);
  std::string letters;
  for (std::int64_t at = 0; at != length.bits; ++at) {
    const std::optional<Value> letter = object.initial.slice(pointer.bits + at, 1).whole(1);
    if (!letter || !letter->known()) return fresh(any);
    if (whole && letter->bits == 0) break;
    letters += static_cast<char>(letter->bits);
  }
  return machine_.token_of(std::move(letters));
}

Value Interpreter::join_unknowns(Symbol::Recipe recipe, const Domain& values) {
  const auto parts = [&](const Value& part) { return part.is(Value::Kind::Symbol) ? symbol(part).depth + 1 : 1; };
  const auto doubted = [&](const Value& part) { return part.is(Value::Kind::Symbol) && symbol(part).doubtful; };
  const int count = std::min(parts(recipe.left) + parts(recipe.right), kMaxParts + 1);
  const bool doubtful = doubted(recipe.left) || doubted(recipe.right);
  const bool grows = recipe.variant <= static_cast<int>(Combination::Letter);
  const Value made = grows && count > kMaxParts ? fresh(values) : derive(std::move(recipe), values);
  if (!made.is(Value::Kind::Symbol)) return made;
  symbol(made).depth = count - 1;
  symbol(made).doubtful = symbol(made).doubtful || doubtful;
  return made;
}

bool Interpreter::combine() {
  const Value left = get(0);
  const Value right = get(1);
  const auto how = static_cast<Combination>(get(2).bits);
  const std::optional<std::string_view> first = machine_.letters_at(left);
  const std::optional<std::string_view> second = machine_.letters_at(right);
  const auto has_letters = [&](const Value& part) {
    return part.is(Value::Kind::Symbol) ? domain(part).intersect(Domain::only(0)).empty() : part.bits != 0;
  };
  const Domain any = Domain::of_width(64);
  Domain values = any.without(Domain::only(0));
  switch (how) {
    case Combination::Concatenation:
      if (left.same(Value::of(0)) || right.same(Value::of(0))) return yield(left.same(Value::of(0)) ? right : left);
      if (!has_letters(left) && !has_letters(right)) values = any;
      if (!first || !second) break;
      if (std::ssize(*first) + std::ssize(*second) <= kTextInLoop.limit || !operation(Kind::Gap).in_loop)
        return yield(machine_.token_of(std::string(*first) + std::string(*second)));
      return gap(kTextInLoop.gap()) && yield(fresh(values));
    case Combination::Letter:
      if (first && right.known()) return yield(machine_.token_of(std::string(*first) + static_cast<char>(right.bits)));
      break;
    case Combination::Decimal:
      if (left.known()) return yield(machine_.token_of(std::to_string(left.bits)));
      break;
    case Combination::Size:
      if (first) return yield(Value::of(std::ssize(*first)));
      values = Domain::between(has_letters(left) ? 1 : 0, kMaxLength);
      break;
    case Combination::Order: {
      if (first && second) return yield(Value::of(*first < *second ? -1 : 1));
      // One symbol serves both ways round. It is a guess, as nothing keeps the order of three texts transitive.
      const auto [low, high] = std::minmax(left, right);
      Value sign = join_unknowns(recipe_of(how, low, high), Domain::of_values({-1, 1}));
      if (sign.is(Value::Kind::Symbol)) symbol(sign).doubtful = true;
      return settle_if_few(sign) && yield(Value::of(low == left ? sign.bits : -sign.bits));
    }
    case Combination::Tuple:
      for (const Value& part : {left, right}) {
        if (part.is(Value::Kind::Private)) return publish({part});
      }
      values = any;
      if (left.unsettled() || right.unsettled()) break;
      return yield(
          Value::of(model::text_token(fmt::format("{} {} {} {} {} {}", static_cast<int>(left.kind), left.id, left.bits,
                                                  static_cast<int>(right.kind), right.id, right.bits))));
  }
  return yield(join_unknowns(recipe_of(how, left, right), values));
}

}  // namespace riffle::machine
