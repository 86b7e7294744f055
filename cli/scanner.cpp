#include "cli/scanner.hpp"

#include <llvm/Support/GlobPattern.h>

#include "cli/searches.hpp"
#include "interleave/model/approximation.hpp"
#include "scan/findings.hpp"
#include "scan/spec_writer.hpp"
#include "scan/subjects.hpp"
#include "spec/names.hpp"
#include "support/error.hpp"
#include "support/forks.hpp"
#include "verdicts/artifact.hpp"
#include "verdicts/artifact_reader.hpp"

namespace riffle::cli {
namespace {

using verdicts::Scan;

const model::Assumed kWithoutCode{
    "Scans",
    "These are no entries, since the sources do not define them or no made-up template arguments fit: {functions}."};

constexpr std::uint64_t kBytesForSubject = std::uint64_t{1536} << 20;
/// A subject that has not stopped itself this long after its time is up is killed.
constexpr std::chrono::duration<double> kGrace = std::chrono::seconds(5);

std::string bar(std::string_view doing, std::size_t done, std::size_t all) {
  constexpr std::size_t kWidth = 20;
  const std::size_t filled = kWidth * done / std::max<std::size_t>(all, 1);
  return fmt::format("[{:<{}}] {} of {} {}", std::string(filled, '#'), kWidth, done, all, doing);
}

std::string text_of(const Scan& scan) { return verdicts::dump(verdicts::artifact(scan)); }

/// All that `findings_of` takes from the survey.
std::string traits_of(const scan::Subject& subject) {
  std::string all = fmt::format("{} {} {} {} {}", subject.name, subject.at.str(), subject.asks_callbacks,
                                fmt::join(subject.without_code, " "), fmt::join(subject.idle_counters, " "));
  for (const scan::Entry& one : subject.entries)
    all += fmt::format(" {:d}{:d}{:d}{:d}{:d}{:d}", one.synchronizes, one.is_callback, one.is_route,
                       one.controls_thread, one.has_one_thread, one.callers_lock);
  return all;
}

}  // namespace

Scanner::Scanner(const extractor::Sources& sources, const ScanOptions& options)
    : sources_(sources), options_(options), codebase_(sources, {.on_unit = [this](std::size_t done, std::size_t all) {
                                                        status_.show([&] { return bar("units compiled", done, all); });
                                                      }}) {}

std::vector<scan::Subject> Scanner::subjects() {
  llvm::Expected<llvm::GlobPattern> only =
      llvm::GlobPattern::create(options_.only.empty() ? "*" : llvm::StringRef(options_.only));
  if (!only) throw InputError("--only {}: {}", options_.only, llvm::toString(only.takeError()));
  const std::vector<extractor::Codebase::Unit> units = codebase_.units();
  if (std::ranges::none_of(units, [](const auto& unit) { return unit.error.empty(); }))
    throw InputError("{}", units.at(0).error);
  std::vector<std::string> paths;
  for (const extractor::Codebase::Unit& unit : units) paths.push_back(unit.path);
  const extractor::Survey survey = codebase_.survey();
  facts_ = codebase_.facts();
  functions_ = scan::functions_in(survey);
  std::vector<scan::Subject> found =
      scan::find_subjects(survey, {paths, sources_.files, sources_.build_directory}, options_.everywhere);
  std::erase_if(found, [&](const scan::Subject& one) {
    return !only->match(one.name) && !only->match(one.at.file) &&
           std::ranges::none_of(one.files, [&](const std::string& file) { return only->match(file); });
  });
  if (found.empty() && !options_.only.empty())
    throw InputError("--only {}: matches no subject's name or file", options_.only);
  return found;
}

spec::Declarations Scanner::spec_for(const scan::Subject& subject) const {
  spec::Declarations spec = scan::declare(subject, facts_);
  for (std::vector<spec::Handler>* functions : {&spec.handlers, &spec.constructors}) {
    std::erase_if(*functions, [&](const spec::Handler& one) {
      const auto replaces = [&](const spec::Directive& fact) {
        using enum spec::Directive::Kind;
        return (fact.kind == Ignore || fact.kind == Returns) &&
               extractor::named(fact.name, {.name = std::string(spec::split_parameters(one.function).name)});
      };
      return std::ranges::any_of(spec.directives, replaces) || !codebase_.defines(spec, one);
    });
  }
  return spec;
}

std::string Scanner::settings() const {
  return fmt::format("{} {} {}", options_.limits.max_states.value_or(-1), options_.limits.timeout_seconds,
                     sources_.spec);
}

Scan Scanner::result_of(const scan::Subject& subject, const spec::Declarations& spec, verdicts::Report report) const {
  Scan::Subject checked{subject.name, subject.at, {}, scan::spec_text(spec, sources_.spec)};
  for (const spec::Handler& handler : spec.handlers) {
    if (!handler.is_destructor()) checked.entries.push_back(handler.name());
  }
  if (!subject.without_code.empty())
    report.assumptions.push_back(kWithoutCode.sentence(fmt::to_string(fmt::join(subject.without_code, ", "))));
  Scan scan{.findings = scan::findings_of(subject, report, functions_)};
  checked.report = std::move(report);
  scan.subjects.push_back(std::move(checked));
  return scan;
}

std::string Scanner::check(const scan::Subject& subject) const {
  search::Budget budget = budget_of({.timeout_seconds = options_.limits.timeout_seconds});
  budget.max_bytes = search::resident_bytes() + kBytesForSubject;
  budget.max_states = options_.limits.max_states.value_or(budget.max_states);
  const spec::Declarations spec = spec_for(subject);
  const bool lost_its_entries =
      !subject.entries.empty() && std::ranges::all_of(spec.handlers, &spec::Handler::is_destructor);
  if (spec.handlers.empty() || lost_its_entries) return text_of({});
  StatusLine unseen;
  Supervisor supervisor(budget, unseen);
  try {
    const std::string key =
        fmt::format("{} {} {} {}", codebase_.adopt(spec), scan::spec_text(spec, {}), traits_of(subject), settings());
    if (std::optional<std::string> known = codebase_.recall_of_subject(key)) return *std::move(known);
    extractor::Extraction extraction = supervisor.run([codebase = codebase_] { return codebase.extract(); });
    const SearchOptions options{
        .budget = budget, .patient = options_.limits.max_states.has_value(), .exits_soon = true};
    std::string text = text_of(result_of(subject, spec, search_and_judge(extraction, {supervisor, unseen, options})));
    codebase_.remember_of_subject(key, text);
    return text;
  } catch (const search::OutOfBudget& stop) {
    const std::string why = stop.bound == Bound::Time ? "Its analysis ran out of time. Raise --timeout."
                                                      : "Its analysis ran out of memory.";
    return text_of(
        result_of(subject, spec, judge_unchecked(spec, {model::Reason::Budget, Location{}, why}, stop.bound)));
  } catch (const std::exception& error) {
    return text_of(result_of(
        subject, spec, judge_unchecked(spec, {model::Reason::Unsupported, Location{}, error.what()}, Bound::None)));
  }
}

Scan Scanner::run(const Scan::Shard& shard) {
  const std::string key =
      fmt::format("{} {} {} {} {}", settings(), shard.index, shard.count, options_.everywhere, options_.only);
  if (const std::optional<std::string> known = codebase_.recall(key)) return verdicts::parse_scan(*known);

  std::vector<scan::Subject> share;
  for (std::size_t index = 0; scan::Subject & subject : subjects()) {
    if (index++ % shard.count == shard.index - 1) share.push_back(std::move(subject));
  }
  extractor::Footprint footprint = codebase_.footprint();
  Scan scan{.inputs = codebase_.inputs(),
            .build_inputs = std::move(footprint.build_inputs),
            .absent = std::move(footprint.absent)};
  for (const extractor::Codebase::Unit& unit : codebase_.units()) {
    if (!unit.error.empty()) scan.skipped.push_back({unit.path, unit.error});
  }
  std::size_t done = 0;
  bool is_repeatable = true;
  const auto on_end = [&](std::size_t job, const std::optional<std::string>& result, bool timed_out) {
    ++done;
    is_repeatable = is_repeatable && (result || timed_out);
    if (result) return scan.add(verdicts::parse_scan(*result));
    const spec::Declarations spec = spec_for(share[job]);
    const model::Gap why{
        model::Reason::Budget, Location{},
        timed_out ? "Its analysis ran out of time. Raise --timeout." : "riffle crashed on it, or ran out of memory."};
    scan.add(result_of(share[job], spec, judge_unchecked(spec, why, Bound::None)));
  };
  Forks{.count = share.size(),
        .at_once = sources_.jobs,
        .time_limit = std::chrono::duration<double>(options_.limits.timeout_seconds) + kGrace,
        .work = [&](std::size_t job) { return check(share[job]); },
        .on_end = on_end,
        .tick = [&] { status_.show([&] { return bar("subjects checked", done, share.size()); }); }}
      .run();
  status_.erase();
  scan.settle();
  // A crash may come from what else the machine does. The timeout is a part of the key.
  if (is_repeatable) codebase_.remember(key, text_of(scan));
  return scan;
}

}  // namespace riffle::cli
