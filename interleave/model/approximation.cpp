#include "interleave/model/approximation.hpp"

namespace riffle::model {
namespace {

std::vector<const Approximation*>& declared() {
  static std::vector<const Approximation*> all;
  return all;
}

}  // namespace

Approximation::Approximation(Gap::Effect effect, Reason reason, std::string_view topic, std::string_view text,
                             std::int64_t limit)
    : effect(effect), reason(reason), topic(topic), limit(limit), text_(text) {
  declared().push_back(this);
}

const std::vector<const Approximation*>& Approximation::all() { return declared(); }

Gap Approximation::filled(const Location& at, Criteria criteria, std::initializer_list<std::string> arguments) const {
  Gap gap{.reason = reason, .at = at, .criteria = criteria, .effect = effect};
  const auto* next = arguments.begin();
  for (std::string_view rest = text_;;) {
    const std::size_t open = rest.find('{');
    const std::size_t close = rest.find('}', open);
    gap.message += rest.substr(0, close == std::string_view::npos ? close : open);
    if (close == std::string_view::npos) return gap;
    const std::string_view word = rest.substr(open + 1, close - open - 1);
    if (word == "limit") {
      gap.message += std::to_string(limit);
    } else if (next == arguments.end()) {
      gap.message += rest.substr(open, close + 1 - open);
    } else {
      const GapSubject::Kind kind = subject_kind_called(word);
      if (gap.subject.kind == GapSubject::Kind::None && kind != GapSubject::Kind::None) gap.subject = {kind, *next};
      gap.message += *next++;
    }
    rest.remove_prefix(close + 1);
  }
}

std::string listed(const Gap& assumption) {
  if (!assumption.at.known()) return assumption.message;
  return fmt::format("{}:{}: {}", assumption.at.file, assumption.at.line, assumption.message);
}

}  // namespace riffle::model
