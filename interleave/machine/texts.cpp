// Strings as tokens. A known token stands for letters that the machine keeps; an unknown one is a symbol, and what is
// computed from it is a symbol that is the same whenever its inputs are.
#include <algorithm>

#include "interleave/machine/interpreter.hpp"
#include "interleave/model/approximation.hpp"
#include "interleave/model/library_words.hpp"

namespace riffle::machine {

using enum model::Inquiry;
using enum model::Possibility;
using model::Combination;
using model::Domain;
using model::Value;

namespace {

const model::Wider kTextInLoop{"Strings", "A string that a loop has made longer than {limit} letters is any string.",
                               12};
const model::Assumed kOutsideText{
    "Strings",
    "The letters behind the pointer from outside that is read here do not change while the handler uses it."};
const model::Narrower kGivenText{
    "Strings", model::Reason::Unsupported,
    "This reads a text that the spec gives to a pointer, and code may write through that pointer. Make the buffer in a "
    "handler in the spec file."};
// A text of more unknown parts is not remembered, so that a loop that appends has finitely many states.
constexpr int kMaxParts = 6;
constexpr std::int64_t kMaxLength = 0x7fffffff;

/// Marks lie apart, so the next number tells one that was ruled out from one that was never possible.
model::Possibility possibility_of(std::int64_t mark, const Domain& values) {
  return values.contains(mark) ? kPossible : values.contains(mark + 1) ? kRuledOut : kNotFree;
}

Symbol::Expression expression_of(Combination how, const Value& left, const Value& right = {}) {
  return {.source = Symbol::Source::Joined, .op = how, .left = left, .right = right};
}

bool joins_texts(const Symbol::Expression& expression) {
  return expression.applies(Combination::Concatenation) || expression.applies(Combination::Letter);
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

// The letters of a known token never change, which is wrong for a literal that the spec gives as a buffer.
bool Interpreter::check_given_text(const Value& address) {
  const auto gives_it = [&](const model::Unknown& choice) {
    return choice.type.kind == model::ValueType::Kind::Pointer &&
           choice.type.enumerators.contains(address.bits & ~model::kMaxTextSize);
  };
  return model_.outside_text != model::OutsideText::Changing || std::ranges::none_of(model_.unknowns, gives_it) ||
         gap(kGivenText.gap());
}

// The token for the letters at an unknown address. That address may be a string's own token, as `c_str()` gives it,
// and then the letters are fixed. Otherwise it points into memory that the model does not hold. If code writes letters
// there, each read gives a new unknown; the second is doubtful, since the write may not have come in between.
std::optional<Value> Interpreter::outside_text(const Value& pointer) {
  Value base = pointer;
  while (symbol(base).expression.applies(model::Arithmetic::Add) &&
         symbol(base).expression.left.is(Value::Kind::Symbol))
    base = symbol(base).expression.left;
  const model::Unknown* named = symbol(base).name ? &model_.unknowns[*symbol(base).name] : nullptr;
  const Symbol::Source source = symbol(base).expression.source;
  const bool is_token = source == Symbol::Source::Joined || source == Symbol::Source::Letters ||
                        (named && (named->type.kind == model::ValueType::Kind::Text || named->domain.few()));
  if (is_token) return pointer;
  const Domain any = Domain::of_width(64);
  if (model_.outside_text == model::OutsideText::Changing) {
    const Symbol::Expression first_read{.source = Symbol::Source::Letters, .left = base};
    const bool again = symbol(base).anchor || std::ranges::count(local_.symbols, first_read, &Symbol::expression) != 0;
    const Value token = again ? fresh(any) : derive(first_read, any);
    symbol(token).doubtful = again;
    return token;
  }
  if (model_.outside_text == model::OutsideText::AssumedConstant && !gap(kOutsideText.gap())) return std::nullopt;
  if (!named || named->type.kind != model::ValueType::Kind::Pointer) return pointer;
  // An address says nothing of its letters: one that is not null may hold "", and two may hold the same. Each thread
  // has its own symbol for them, so where threads share the address they may disagree.
  const Value token = derive({.source = Symbol::Source::Letters, .left = pointer}, any);
  if (token.is(Value::Kind::Symbol) && symbol(base).anchor) symbol(token).doubtful = true;
  return token;
}

std::optional<Value> Interpreter::text(const Value& pointer, const Value& length) {
  const Domain any = Domain::of_width(64);
  const bool whole = length.same(Value::of(model::kUpToNull));
  if (length.same(Value::of(model::kAnyLength))) {
    std::vector<Value> inputs;
    roots(pointer, inputs);
    const Value token = fresh(any);
    symbol(token).doubtful = std::ranges::any_of(inputs, [&](const Value& input) {
      return symbol(input).name && !model_.unknowns[*symbol(input).name].doubt.empty();
    });
    return token;
  }
  if (length.same(Value::of(0))) return Value::of(0);
  if (const auto letters = length.known() ? machine_.letters_at(pointer) : std::nullopt) {
    if (!check_given_text(pointer)) return std::nullopt;
    return machine_.token_of(std::string(letters->substr(0, whole ? letters->find('\0') : length.bits)));
  }
  if (!pointer.pointer()) {
    const std::optional<Value> token = pointer.is(Value::Kind::Symbol) ? outside_text(pointer) : pointer;
    if (!token) return std::nullopt;
    const auto size = std::ranges::find(local_.symbols, expression_of(Combination::Size, *token), &Symbol::expression);
    if (whole || (size != local_.symbols.end() && simplified(Value::symbol(size - local_.symbols.begin())) == length))
      return token;
    const bool doubtful = token != pointer && token->is(Value::Kind::Symbol) && symbol(*token).doubtful;
    const Value part = derive(expression_of(Combination::Tuple, *token, length), any);
    if (doubtful && part.is(Value::Kind::Symbol)) symbol(part).doubtful = true;
    return part;
  }
  if (!pointer.is(Value::Kind::Shared) || pointer.picked() || pointer.offset_unknown() || !length.known())
    return Value::of(model::kInMemory);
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

Value Interpreter::join_unknowns(Symbol::Expression expression, const Domain& values) {
  const auto parts = [&](const Value& part) { return part.is(Value::Kind::Symbol) ? symbol(part).depth + 1 : 1; };
  const auto doubted = [&](const Value& part) { return part.is(Value::Kind::Symbol) && symbol(part).doubtful; };
  const int count = std::min(parts(expression.left) + parts(expression.right), kMaxParts + 1);
  const bool doubtful = doubted(expression.left) || doubted(expression.right);
  const bool grows = joins_texts(expression);
  const Value made = grows && count > kMaxParts ? fresh(values) : derive(std::move(expression), values);
  if (!made.is(Value::Kind::Symbol)) return made;
  symbol(made).depth = count - 1;
  symbol(made).doubtful = symbol(made).doubtful || doubtful;
  return made;
}

bool Interpreter::combine() {
  Value left = get(0);
  Value right = get(1);
  if (!split_if_listed(left) || !split_if_listed(right)) return false;
  const auto inquire = [&](std::int64_t what) {
    if (!left.is(Value::Kind::Symbol)) return yield(what == kDoubt ? left : Value::of(what == kMayBe ? kNotFree : 1));
    Symbol& own = symbol(left);
    if (what == kDoubt) return own.doubtful = true, yield(left);
    // Runs that are compared for their outcomes must keep the same inputs, so there a mark stays in its thread.
    const bool shared = own.anchor && !own.guess() && !model_.checks_outcomes();
    const auto narrow_for_all = [&](const Domain& values) {
      return stop_at(op::Choose{
          .symbol = left, .anchor = anchor_of(left), .name = own.name, .options = {machine_.domains().intern(values)}});
    };
    // To choose among all values fetches what other threads have learned.
    if (shared && own.decided_at != now().site + 1) return narrow_for_all(Domain::of_width(64));
    std::vector<Value> inputs{left};
    roots(left, inputs);
    const bool doubted = std::ranges::any_of(inputs, [&](const Value& input) { return symbol(input).doubtful; });
    if (what == kMayBe) return yield(Value::of(doubted ? kDoubted : possibility_of(right.bits, domain(left))));
    const Domain rest = domain(left).without(Domain::only(right.bits));
    if (shared && rest != domain(left)) return narrow_for_all(rest);
    own.domain = machine_.domains().intern(rest);
    return yield(Value::of(1));
  };
  if (get(2).bits >= kMayBe) return inquire(get(2).bits);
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
      if (std::ssize(*first) + std::ssize(*second) <= kTextInLoop.limit || !here().in_loop)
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
      if (left.is(Value::Kind::Symbol) && has_letters(left) && joins_texts(symbol(left).expression)) {
        // Nothing ties it to the sizes of the parts.
        const Value size = join_unknowns(expression_of(how, left, right), values);
        if (size.is(Value::Kind::Symbol)) symbol(size).doubtful = true;
        return yield(size);
      }
      break;
    case Combination::Order: {
      if (first && second) return yield(Value::of(*first < *second ? -1 : 1));
      // One symbol serves both ways round. It is a guess, as nothing keeps the order of three texts transitive.
      const auto [low, high] = std::minmax(left, right);
      Value sign = join_unknowns(expression_of(how, low, high), Domain::of_values({-1, 1}));
      if (sign.is(Value::Kind::Symbol)) symbol(sign).doubtful = true;
      return split_if_few(sign) && yield(Value::of(low == left ? sign.bits : -sign.bits));
    }
    case Combination::Hash: return execute_hash();
    case Combination::Tuple:
      for (const Value& part : {left, right}) {
        if (part.is(Value::Kind::Private)) return publish({part});
      }
      values = any;
      if (left.symbolic() || right.symbolic()) break;
      return yield(
          Value::of(model::text_token(fmt::format("{} {} {} {} {} {}", static_cast<int>(left.kind), left.id, left.bits,
                                                  static_cast<int>(right.kind), right.id, right.bits))));
  }
  return yield(join_unknowns(expression_of(how, left, right), values));
}

}  // namespace riffle::machine
