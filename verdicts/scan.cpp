#include "verdicts/scan.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "verdicts/story.hpp"

namespace riffle::verdicts {

void Scan::add(Scan&& other) {
  std::ranges::move(other.subjects, std::back_inserter(subjects));
  std::ranges::move(other.findings, std::back_inserter(findings));
}

void Scan::settle() {
  std::ranges::sort(subjects, {}, &Subject::name);
  std::ranges::sort(findings, {},
                    [](const Finding& one) { return std::tuple(one.id, one.card.trace->size(), one.subject); });
  const auto repeated = std::ranges::unique(findings, {}, &Finding::id);
  findings.erase(repeated.begin(), repeated.end());
  std::ranges::sort(findings, {}, [](const Finding& one) { return std::tuple(!one.is_likely(), one.card.at, one.id); });
}

std::vector<std::string> Scan::failures() const {
  std::vector<std::string> reasons;
  const auto add = [&](std::int64_t count, const char* noun, const char* state) {
    if (count != 0) reasons.push_back(fmt::format("{} {} {}", counted(count, noun), count == 1 ? "is" : "are", state));
  };
  const auto news = [&](bool likely) {
    return std::ranges::count_if(findings, [&](const Finding& one) { return !one.known && one.is_likely() == likely; });
  };
  add(news(true), "likely finding", "new");
  if (!require_all) return reasons;
  add(news(false), "possible finding", "new");
  add(inconclusive_cards(), "card", "inconclusive");
  add(std::ssize(skipped), "unit", "skipped");
  return reasons;
}

std::int64_t Scan::inconclusive_cards() const {
  std::int64_t count = 0;
  for (const Subject& one : subjects)
    count += std::ranges::count(one.report.cards, Verdict::Inconclusive, &Card::verdict);
  return count;
}

bool Scan::is_all_proved() const {
  return !subjects.empty() && skipped.empty() &&
         std::ranges::all_of(subjects, [](const Subject& one) { return standing_of(one) == "proved"; });
}

std::vector<const Scan::Finding*> Scan::new_findings_first() const {
  std::vector<const Finding*> all;
  for (const bool known : {false, true}) {
    for (const Finding& one : findings) {
      if (one.known == known) all.push_back(&one);
    }
  }
  return all;
}

const Scan::Subject* Scan::subject(std::string_view name) const {
  const auto found = std::ranges::find(subjects, name, &Subject::name);
  return found == subjects.end() ? nullptr : &*found;
}

std::string_view standing_of(const Scan::Subject& subject) {
  const auto any = [&](Verdict verdict) {
    return std::ranges::count(subject.report.cards, verdict, &Card::verdict) != 0;
  };
  return any(Verdict::Violated) ? "faulty" : any(Verdict::Inconclusive) ? "not covered" : "proved";
}

}  // namespace riffle::verdicts
