#include "suite/junit.hpp"

#include <fmt/format.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/JSON.h>

#include <algorithm>

#include "verdicts/terminal.hpp"

namespace riffle::suite {
namespace {

std::string escaped(std::string_view text) {
  const std::string visible = verdicts::printable(text, true);
  std::string out;
  llvm::raw_string_ostream stream(out);
  llvm::printHTMLEscaped(llvm::json::isUTF8(visible) ? visible : llvm::json::fixUTF8(visible), stream);
  return out;
}

std::string totals(std::span<const Result> results) {
  const auto errors = std::ranges::count_if(results, [](const Result& one) { return !one.report; });
  const auto failures =
      std::ranges::count_if(results, [](const Result& one) { return one.report && !one.faults.empty(); });
  double seconds = 0;
  for (const Result& one : results) seconds += one.seconds;
  return fmt::format(R"(tests="{}" failures="{}" errors="{}" time="{:.3f}")", results.size(), failures, errors,
                     seconds);
}

std::string test_case(const Result& result) {
  const std::string head = fmt::format(R"(    <testcase classname="{}" name="{}" time="{:.3f}")",
                                       escaped(result.of->spec), escaped(result.of->name), result.seconds);
  if (result.faults.empty()) return head + "/>\n";
  return fmt::format("{0}>\n      <{1} message=\"{2}\">{3}</{1}>\n    </testcase>\n", head,
                     result.report ? "failure" : "error",
                     escaped(result.faults[0].substr(0, result.faults[0].find('\n'))),
                     escaped(fmt::format("{}", fmt::join(result.faults, "\n"))));
}

}  // namespace

std::string render_junit(std::span<const Result> results) {
  std::string out =
      fmt::format("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"riffle\" {}>\n", totals(results));
  while (!results.empty()) {
    const std::string& spec = results[0].of->spec;
    const std::span<const Result> group(
        results.begin(), std::ranges::find_if(results, [&](const Result& one) { return one.of->spec != spec; }));
    out += fmt::format("  <testsuite name=\"{}\" {}>\n", escaped(spec), totals(group));
    for (const Result& result : group) out += test_case(result);
    out += "  </testsuite>\n";
    results = results.subspan(group.size());
  }
  return out + "</testsuites>\n";
}

}  // namespace riffle::suite
