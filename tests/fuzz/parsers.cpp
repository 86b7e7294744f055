// libFuzzer's entry for the parser that RIFFLE_FUZZ names. Bad input may only ever end in an InputError.
#include <cstdlib>
#include <map>

#include "interleave/temporal/evaluator.hpp"
#include "interleave/temporal/terms.hpp"
#include "spec/names.hpp"
#include "suite/suite.hpp"
#include "support/error.hpp"
#include "support/files.hpp"
#include "verdicts/artifact_reader.hpp"
#include "verdicts/claims.hpp"
#include "verdicts/explanation.hpp"
#include "verdicts/gate.hpp"
#include "verdicts/markdown.hpp"
#include "verdicts/sarif.hpp"
#include "verdicts/scan_text.hpp"

namespace riffle::testing {
namespace {

void require(bool condition) {
  if (!condition) std::abort();
}

std::string saved(std::string_view text) {
  static const TemporaryFolder folder;
  write_file(folder.path() / "input", {text});
  return folder.path() / "input";
}

void formula(std::string_view text) {
  const spec::Formula parsed = spec::parse_formula(text, spec::Logic::Temporal);
  const temporal::Alphabet alphabet = [](const std::string& name) { return static_cast<int>(name.size() % 2); };
  const std::array<temporal::Letter, 3> word{1, 2, 0};
  const bool is_true = temporal::is_true_of(parsed, alphabet, word, 1);
  const temporal::TermId term = temporal::Terms().translate(parsed, alphabet).first;
  require(term != (is_true ? temporal::Terms::kFalse : temporal::Terms::kTrue));
  spec::parse_formula(text, spec::Logic::Propositional);
}

/// A name as a spec writes it, and on the next line one as the compiler does.
void names(std::string_view text) {
  const std::string_view written = text.substr(0, text.find('\n'));
  const std::string declared(text.substr(std::min(text.size(), written.size() + 1)));
  const spec::FunctionName parts = spec::split_parameters(written);
  require(parts.name.size() + parts.parameters.size() <= written.size());
  spec::names(parts.name, declared);
  spec::same_parameters(parts.parameters, spec::split_parameters(declared).parameters);
  spec::suggestion(written, std::array{declared});
  require(spec::without_template_arguments(declared).size() <= declared.size());
}

void render(verdicts::Report& report) {
  const std::vector<std::string> failures =
      verdicts::Gate{.require_all = true, .strict_coverage = true}.failures(report);
  for (const verdicts::Card& card : report.cards) verdicts::explain(report, card);
  verdicts::render_markdown(report, failures);
  verdicts::dump(verdicts::sarif(report));
  verdicts::dump(verdicts::artifact(report));
  const std::array reports{&report};
  verdicts::resolve_claims(reports, reports);
}

void render(const verdicts::Scan& scan) {
  for (const verdicts::Scan::Finding& finding : scan.findings) verdicts::explain(finding);
  for (const verdicts::Scan::Subject& subject : scan.subjects) verdicts::explain(subject);
  verdicts::render_scan(scan, false);
  verdicts::render_markdown(scan);
  verdicts::dump(verdicts::sarif(scan));
  verdicts::dump(verdicts::artifact(scan));
}

void artifact(std::string_view text) {
  std::variant<verdicts::Report, verdicts::Scan> read = verdicts::read_any_artifact(saved(text));
  std::visit([](auto& one) { render(one); }, read);
}

void suite(std::string_view text) { require(!suite::read_suite(saved(text)).empty()); }

const std::map<std::string, void (*)(std::string_view)> kParsers{
    {"formula", formula}, {"names", names}, {"artifact", artifact}, {"suite", suite}};

}  // namespace
}  // namespace riffle::testing

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  static const char* const chosen = std::getenv("RIFFLE_FUZZ");
  static const auto parse = riffle::testing::kParsers.at(chosen ? chosen : "");
  try {
    parse({data, size});
  } catch (const riffle::InputError& refusal) {
    riffle::testing::require(*refusal.what() != 0);
  }
  return 0;
}
