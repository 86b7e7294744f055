#include "interleave/model/approximation.hpp"

namespace riffle::model {
namespace {

constexpr std::string_view kLimit = "limit";

std::vector<const Approximation*>& declared() {
  static std::vector<const Approximation*> all;
  return all;
}

/// Some text, and then a word in braces. The last one has no word.
struct Phrase {
  std::string_view text;
  std::string_view word;
};

std::vector<Phrase> phrases_of(std::string_view text) {
  std::vector<Phrase> phrases;
  for (std::size_t close = 0; (close = text.find('}', text.find('{'))) != std::string_view::npos;) {
    const std::size_t open = text.find('{');
    phrases.push_back({text.substr(0, open), text.substr(open + 1, close - open - 1)});
    text.remove_prefix(close + 1);
  }
  phrases.push_back({text, {}});
  return phrases;
}

/// As against a description, such as "the callback".
bool is_name(std::string_view text) {
  const bool has_words = text.substr(0, text.find_first_of("<(")).find(' ') != std::string_view::npos;
  return !text.empty() && !has_words && text.find('"') == std::string_view::npos;
}

/// Empty unless each of its words has a name.
std::string filled_line(SpecLine line, std::map<std::string_view, std::string>& given) {
  std::string filled;
  for (const auto& [text, word] : phrases_of(line.text)) {
    if (!word.empty() && !is_name(given[word])) return {};
    filled.append(text).append(given[word]);
  }
  return filled;
}

}  // namespace

Approximation::Approximation(Gap::Effect effect, Reason reason, std::string_view topic, std::string_view text,
                             std::int64_t limit, SpecLine line)
    : effect(effect), reason(reason), topic(topic), limit(limit), text_(text), line_(line) {
  declared().push_back(this);
}

const std::vector<const Approximation*>& Approximation::all() { return declared(); }

Gap Approximation::filled(const Location& at, Criteria criteria, std::initializer_list<std::string> arguments) const {
  Gap gap{.reason = reason, .at = at, .criteria = criteria, .effect = effect};
  std::map<std::string_view, std::string> given;
  const auto* next = arguments.begin();
  for (const auto& [text, word] : phrases_of(text_)) {
    gap.message += text;
    if (word == kLimit) {
      gap.message += std::to_string(limit);
    } else if (!word.empty() && next == arguments.end()) {
      gap.message += fmt::format("{{{}}}", word);
    } else if (!word.empty()) {
      const GapSubject::Kind kind = subject_kind_called(word);
      if (gap.subject.kind == GapSubject::Kind::None && kind != GapSubject::Kind::None) gap.subject = {kind, *next};
      given.try_emplace(word, *next);
      gap.message += *next++;
    }
  }
  gap.spec_line = filled_line(line_, given);
  return gap;
}

std::optional<std::vector<std::string_view>> Approximation::arguments_in(std::string_view sentence) const {
  const std::vector<Phrase> phrases = phrases_of(text_);
  if (!sentence.starts_with(phrases.front().text) || !sentence.ends_with(phrases.back().text)) return std::nullopt;
  sentence.remove_prefix(phrases.front().text.size());
  std::vector<std::string_view> arguments;
  for (std::size_t index = 1; index < phrases.size(); ++index) {
    const std::string_view after = phrases[index].text;
    const std::size_t end = index + 1 == phrases.size() ? sentence.rfind(after) : sentence.find(after);
    if (end == std::string_view::npos) return std::nullopt;
    if (phrases[index - 1].word != kLimit) arguments.push_back(sentence.substr(0, end));
    sentence.remove_prefix(end + after.size());
  }
  return sentence.empty() ? std::optional(arguments) : std::nullopt;
}

std::string listed(const Gap& assumption) {
  if (!assumption.at.known()) return assumption.message;
  return fmt::format("{}:{}: {}", assumption.at.file, assumption.at.line, assumption.message);
}

}  // namespace riffle::model
