#include "cli/saved_scan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>

#include "spec/names.hpp"
#include "support/error.hpp"

namespace riffle::cli {
namespace {

namespace fs = std::filesystem;
using verdicts::Scan;

std::vector<Chosen> findings_that(const Scan& scan, const std::function<bool(const Scan::Finding&)>& test) {
  std::vector<Chosen> all;
  for (const Scan::Finding& finding : scan.findings) {
    if (!test(finding)) continue;
    const Scan::Subject* subject = scan.subject(finding.subject);
    const auto known = std::ranges::find(all, subject, &Chosen::subject);
    (known != all.end() ? *known : all.emplace_back(Chosen{subject})).findings.push_back(&finding);
  }
  return all;
}

void require_one(const std::string& name, std::vector<std::string> fitting) {
  constexpr std::size_t kMaxListed = 5;
  const std::size_t count = fitting.size();
  if (count < 2) return;
  fitting.resize(std::min(count, kMaxListed));
  throw InputError("'{}' is ambiguous. It fits {}{}.", name, fmt::join(fitting, ", "),
                   count > kMaxListed ? fmt::format(" and {} more", count - kMaxListed) : "");
}

/// Null if there is none.
const Scan::Subject* subject_called(const Scan& scan, const std::string& name) {
  if (const Scan::Subject* exact = scan.subject(name)) return exact;
  std::vector<std::string> fitting;
  for (const Scan::Subject& subject : scan.subjects) {
    if (spec::names(name, subject.name)) fitting.push_back(subject.name);
  }
  require_one(name, fitting);
  return fitting.empty() ? nullptr : scan.subject(fitting[0]);
}

std::vector<Chosen> findings_called(const Scan& scan, const std::string& name) {
  if (const Scan::Subject* subject = subject_called(scan, name)) {
    std::vector<Chosen> its = findings_that(scan, [&](const auto& one) { return one.subject == subject->name; });
    return its.empty() ? std::vector{Chosen{subject}} : its;
  }
  if (std::ranges::any_of(scan.subjects, [&](const Scan::Subject& one) { return one.report.card(name) != nullptr; }))
    return findings_that(scan, [&](const auto& one) { return one.card.name == name; });

  std::vector<std::string> ids;
  for (const Scan::Finding& finding : scan.findings) {
    if (finding.id.starts_with(name)) ids.push_back(finding.id);
  }
  require_one(name, ids);
  if (!ids.empty()) return findings_that(scan, [&](const auto& one) { return one.id == ids[0]; });
  std::vector<std::string> subjects;
  for (const Scan::Subject& subject : scan.subjects) subjects.push_back(subject.name);
  throw InputError("the scan has no finding, subject or card '{}'.{}", name, spec::suggestion(name, subjects));
}

/// With its steps' handlers numbered as the report's are.
verdicts::Card card_for(verdicts::Report& report, const Scan::Finding& finding) {
  verdicts::Card card = finding.card;
  for (Step& step : *card.trace) {
    const std::string& handler = finding.handlers[step.handler];
    step.handler = static_cast<int>(std::ranges::find(report.handlers, handler) - report.handlers.begin());
    if (step.handler == std::ssize(report.handlers)) report.handlers.push_back(handler);
  }
  return card;
}

}  // namespace

std::vector<Chosen> choose_findings(const Scan& scan, const std::optional<std::string>& name) {
  if (name) return findings_called(scan, *name);
  const bool any_likely = std::ranges::any_of(scan.findings, &Scan::Finding::is_likely);
  return findings_that(scan, [&](const Scan::Finding& one) { return one.is_likely() == any_likely; });
}

verdicts::Report report_of(const Scan& scan, const Chosen& chosen) {
  verdicts::Report report = chosen.subject->report;
  report.inputs = scan.inputs;
  report.command = scan.command;
  // A check refuses a named source that does not compile.
  std::erase_if(report.command->sources, [&](const fs::path& source) {
    return std::ranges::any_of(scan.skipped, [&](const Scan::Skipped& unit) {
      return fs::absolute(unit.path).lexically_normal() == fs::absolute(source).lexically_normal();
    });
  });
  if (!chosen.findings.empty()) report.cards.clear();
  for (const Scan::Finding* finding : chosen.findings) report.cards.push_back(card_for(report, *finding));
  return report;
}

std::string spec_in(const fs::path& folder, const Scan& scan, const Scan::Subject& subject) {
  const auto inclusion = [](const std::string& path) { return fmt::format("#include \"{}\"", path); };
  const std::string& facts = scan.command.spec;
  std::string text = subject.spec;
  if (const std::size_t place = text.find(inclusion(facts)); place != std::string::npos)
    text.replace(place, inclusion(facts).size(), inclusion(fs::proximate(fs::absolute(facts), fs::absolute(folder))));
  return text;
}

}  // namespace riffle::cli
