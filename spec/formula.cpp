#include "spec/formula.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <utility>

#include "support/error.hpp"

namespace riffle::spec {
namespace {

bool is_temporal(Formula::Op op) {
  using enum Formula::Op;
  return op == Next || op == Always || op == Eventually || op == Until || op == WeakUntil || op == Release;
}

using Op = Formula::Op;

constexpr int kMaxParts = 500;
constexpr int kUnary = 5;

struct Spelling {
  std::string_view text;
  Op op;
  int level;  // higher binds tighter
};

constexpr std::array kOperators{Spelling{"<->", Op::Iff, 0},
                                Spelling{"->", Op::Implies, 1},
                                Spelling{"||", Op::Or, 2},
                                Spelling{"\\/", Op::Or, 2},
                                Spelling{"&&", Op::And, 3},
                                Spelling{"/\\", Op::And, 3},
                                Spelling{"U", Op::Until, 4},
                                Spelling{"W", Op::WeakUntil, 4},
                                Spelling{"R", Op::Release, 4},
                                Spelling{"!", Op::Not, kUnary},
                                Spelling{"~", Op::Not, kUnary},
                                Spelling{"X", Op::Next, kUnary},
                                Spelling{"@", Op::Next, kUnary},
                                Spelling{"[]", Op::Always, kUnary},
                                Spelling{"G", Op::Always, kUnary},
                                Spelling{"<>", Op::Eventually, kUnary},
                                Spelling{"F", Op::Eventually, kUnary}};

class Parser {
 public:
  Parser(std::string_view text, Logic logic) : text_(text), logic_(logic) {}

  Formula whole() {
    Formula formula = parse(0);
    if (!rest().empty()) fail(rest()[0] == ')' ? "this ')' closes nothing" : "expected an operator");
    return formula;
  }

 private:
  [[noreturn]] void fail(std::string_view complaint) const { throw InputError("{}", fault_in(text_, at_, complaint)); }

  std::string_view rest() {
    at_ = std::min(text_.find_first_not_of(" \t\r\n", at_), text_.size());
    return text_.substr(at_);
  }

  std::string_view word() {
    const std::string_view text = rest();
    std::size_t end = 0;
    for (; end < text.size() && !text.substr(end).starts_with("->"); ++end) {
      const auto letter = static_cast<unsigned char>(text[end]);
      if (letter < 0x80 && std::isalnum(letter) == 0 &&
          std::string_view("_-.:").find(text[end]) == std::string_view::npos)
        break;
    }
    return text.substr(0, end);
  }

  const Spelling* operator_ahead() {
    const auto* found = std::ranges::find_if(kOperators, [&](const Spelling& one) {
      if (logic_ == Logic::Propositional && is_temporal(one.op)) return false;
      return word().empty() ? rest().starts_with(one.text) : word() == one.text;
    });
    return found == kOperators.end() ? nullptr : found;
  }

  Formula part(Op op, std::size_t length) {
    if (++parts_ > kMaxParts) fail(fmt::format("a formula may have at most {} parts", kMaxParts));
    return {.op = op, .offset = std::exchange(at_, at_ + length)};
  }

  // Every binary operator groups to the right, which matters for `->`, `U`, `W` and `R`.
  Formula parse(int level) {
    Formula left = operand();
    for (const Spelling* next = operator_ahead(); next && next->level >= level && next->level != kUnary;
         next = operator_ahead()) {
      Formula both = part(next->op, next->text.size());
      both.operands.push_back(std::move(left));
      both.operands.push_back(parse(next->level));
      left = std::move(both);
    }
    return left;
  }

  Formula operand() {
    const Spelling* prefix = operator_ahead();
    if (prefix && prefix->level == kUnary) {
      Formula formula = part(prefix->op, prefix->text.size());
      formula.operands.push_back(operand());
      return formula;
    }
    if (rest().starts_with('(')) {
      const std::size_t opened = part(Op::True, 1).offset;
      Formula inner = parse(0);
      if (rest().empty()) throw InputError("{}", fault_in(text_, opened, "this '(' is never closed"));
      if (!rest().starts_with(')')) fail("expected an operator or ')'");
      ++at_;
      return inner;
    }
    const bool quoted = rest().starts_with('\'');
    if (quoted && rest().find('\'', 1) == std::string_view::npos) fail("this quote is never closed");
    const std::string_view name = quoted ? rest().substr(1, rest().find('\'', 1) - 1) : word();
    if (prefix || name.empty()) fail("expected a name, 'true', 'false' or '('");
    if (!quoted && (name == "true" || name == "false")) return part(name == "true" ? Op::True : Op::False, name.size());
    Formula formula = part(Op::Name, name.size() + (quoted ? 2 : 0));
    formula.name = name;
    if (text_.substr(at_).starts_with('(')) formula.name += argument();
    return formula;
  }

  /// Of a family, with its parentheses and without spaces.
  std::string argument() {
    ++at_;
    const std::string_view value = word();
    if (value.empty()) fail("expected a value, or the variable of .for_each");
    at_ += value.size();
    if (!rest().starts_with(')')) fail("expected ')': a family takes one value, or the variable of .for_each");
    ++at_;
    return fmt::format("({})", value);
  }

  std::string_view text_;
  Logic logic_;
  std::size_t at_ = 0;
  int parts_ = 0;
};

}  // namespace

std::string fault_in(std::string_view text, std::size_t offset, std::string_view complaint) {
  std::string line(text);
  std::ranges::replace_if(line, [](char letter) { return letter == '\n' || letter == '\t' || letter == '\r'; }, ' ');
  const auto column =
      std::ranges::count_if(text.substr(0, offset), [](char byte) { return (byte & 0xc0) != 0x80; }) + 1;
  return fmt::format("column {}: {}\n  {}\n  {:>{}}", column, complaint, line, '^', column);
}

Formula parse_formula(std::string_view text, Logic logic) { return Parser(text, logic).whole(); }

}  // namespace riffle::spec
