#include "verdicts/assumptions.hpp"

#include <fmt/format.h>
#include <llvm/ADT/SmallVector.h>
#include <llvm/ADT/StringRef.h>
#include <llvm/Support/Regex.h>

#include <algorithm>
#include <array>
#include <span>

#include "interleave/model/approximation.hpp"

namespace riffle::verdicts {
namespace {

// Runs that are left out and code that is not seen come first. The empty name stands for all other topics.
constexpr std::array<std::string_view, 12> kTopicsByRisk{"Preconditions", "Build",     "Scans",    "Calls",
                                                         "Other code",    "Libraries", "Pointers", "Lifetimes",
                                                         "Loops",         "",          "Objects",  "The spec"};

struct Assumption {
  std::string text;
  std::string place;
  std::string subject;
  std::string pattern;  // the same for all of a group
  std::ptrdiff_t rank = 0;
};

std::ptrdiff_t rank_of(std::string_view topic, std::string_view sentence) {
  if (sentence.ends_with("as the spec says.")) topic = kTopicsByRisk.back();
  const auto* known = std::ranges::find(kTopicsByRisk, topic);
  return (known != kTopicsByRisk.end() ? known : std::ranges::find(kTopicsByRisk, "")) - kTopicsByRisk.begin();
}

/// An artifact keeps only the sentences, so each is matched with the approximation that words it.
Assumption parse(const std::string& text) {
  static const llvm::Regex kPlace("^(([^:]|:[^: ])+:[0-9]+): ");
  llvm::SmallVector<llvm::StringRef> place;
  const std::string_view sentence = std::string_view(text).substr(kPlace.match(text, &place) ? place[0].size() : 0);
  Assumption parsed{text, place.empty() ? "" : place[1].str(), "", std::string(sentence), rank_of("", sentence)};
  for (const model::Approximation* one : model::Approximation::all()) {
    const auto arguments = one->effect == model::Gap::Effect::Assumes ? one->arguments_in(sentence) : std::nullopt;
    if (!arguments) continue;
    parsed.rank = rank_of(one->topic, sentence);
    if (arguments->empty()) break;
    parsed.subject = arguments->front();
    parsed.pattern = fmt::format("{}{}", one->sentence(), fmt::join(std::span(*arguments).subspan(1), "\n"));
    break;
  }
  return parsed;
}

std::string tell(const std::vector<Assumption>& group) {
  const Assumption& first = group.front();
  const bool one_subject = std::ranges::count(group, first.subject, &Assumption::subject) == std::ssize(group);
  std::vector<std::string> others;
  for (const Assumption& other : std::span(group).subspan(1)) {
    others.push_back(other.place.empty() ? other.subject
                     : one_subject       ? other.place
                                         : fmt::format("{} ({})", other.place, other.subject));
  }
  return others.empty() ? first.text : fmt::format("{} Likewise: {}.", first.text, fmt::join(others, ", "));
}

}  // namespace

std::vector<std::string> grouped_assumptions(const std::vector<std::string>& assumptions) {
  std::vector<std::vector<Assumption>> groups;
  std::map<std::pair<std::string, bool>, std::size_t> numbers;
  for (const std::string& text : assumptions) {
    Assumption one = parse(text);
    const auto [number, added] = numbers.try_emplace({one.pattern, one.place.empty()}, groups.size());
    (added ? groups.emplace_back() : groups[number->second]).push_back(std::move(one));
  }
  std::ranges::sort(groups, {}, [](const auto& group) { return std::tie(group.front().rank, group.front().text); });
  std::vector<std::string> told;
  std::ranges::transform(groups, std::back_inserter(told), tell);
  return told;
}

}  // namespace riffle::verdicts
