#include "interleave/model/approximation.hpp"

namespace riffle::model {
namespace {

std::vector<const Approximation*>& declared() {
  static std::vector<const Approximation*> all;
  return all;
}

}  // namespace

Approximation::Approximation(Gap::Effect effect, Reason reason, std::string_view subject, std::string_view text,
                             std::int64_t limit)
    : effect(effect), reason(reason), subject(subject), limit(limit), text_(text) {
  declared().push_back(this);
}

const std::vector<const Approximation*>& Approximation::all() { return declared(); }

std::string Approximation::filled(std::initializer_list<std::string> arguments) const {
  std::string text;
  const auto* next = arguments.begin();
  for (std::string_view rest = text_;;) {
    const std::size_t open = rest.find('{');
    const std::size_t close = rest.find('}', open);
    if (close == std::string_view::npos) return text.append(rest);
    const std::string_view word = rest.substr(open, close + 1 - open);
    text += rest.substr(0, open);
    text += word == "{limit}" ? std::to_string(limit) : next != arguments.end() ? *next++ : std::string(word);
    rest.remove_prefix(close + 1);
  }
}

std::string listed(const Gap& assumption) {
  if (!assumption.at.known()) return assumption.message;
  return fmt::format("{}:{}: {}", assumption.at.file, assumption.at.line, assumption.message);
}

}  // namespace riffle::model
