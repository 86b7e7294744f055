#include "native/run/sanitizer_report.hpp"

#include <fmt/core.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Regex.h>

#include <algorithm>

#include "extractor/catalog.hpp"

namespace riffle::native {
namespace {

using llvm::StringRef;

/// "heap-use-after-free on address ...", "attempting double-free on ..." or "data race (pid=1)".
std::string kind_in(StringRef title) {
  title.consume_front("attempting ");
  return title.split(" on ").first.split(" (").first.str();
}

void add_frame(const Program& program, StringRef line, SanitizerReport::Stack& stack) {
  static const llvm::Regex kFrame("^#[0-9]+ (.*) @ (.*):([0-9]+):([0-9]+)$");
  llvm::SmallVector<StringRef> groups;
  if (stack.at.known() || !kFrame.match(line, &groups)) return;
  stack.frees = stack.frees || groups[1] == "free" || groups[1].starts_with("operator delete");
  const Location at{extractor::display_path(groups[2].str()), std::stoi(groups[3].str()), std::stoi(groups[4].str())};
  if (!at.known() || std::ranges::count(program.sites, at.file, &Location::file) == 0) return;
  stack.at = at;
  stack.function = groups[1];
}

}  // namespace

std::string SanitizerReport::excerpt() const {
  constexpr std::size_t kMaxStacks = 3;
  std::string text;
  for (const Stack& stack : llvm::ArrayRef(stacks).take_front(kMaxStacks)) {
    if (stack.at.known() && !stack.heading.starts_with("Mutex"))
      text += fmt::format("{}\n  {} at {}\n", stack.heading, stack.function, stack.at.str());
  }
  return text;
}

std::vector<std::string> sanitizer_settings(const Program& program, const std::filesystem::path& log) {
  const std::string common =
      fmt::format(R"(log_path="{}" external_symbolizer_path="{}" stack_trace_format="#%n %f @ %s:%l:%c" color=never )"
                  "hard_rss_limit_mb=4096",
                  log.string(), program.symbolizer);
  // An earlier race on the same memory must not hide the trace's. The symbolizer is to ask no server.
  return {"ASAN_OPTIONS=detect_leaks=0 detect_stack_use_after_return=1 " + common,
          "TSAN_OPTIONS=detect_deadlocks=0 suppress_equal_addresses=0 " + common,
          "LSAN_OPTIONS=", "UBSAN_OPTIONS=", "DEBUGINFOD_URLS="};
}

std::vector<SanitizerReport> read_reports(const Program& program, std::string_view log) {
  const std::string title = fmt::format("{}: {}: ", program.sanitizer == Sanitizer::Address ? "ERROR" : "WARNING",
                                        name_of(program.sanitizer));
  std::vector<SanitizerReport> reports;
  StringRef heading;
  for (StringRef line : llvm::split(StringRef(log), '\n')) {
    line = line.trim();
    if (line.contains(title)) reports.push_back({kind_in(line.split(title).second)});
    if (reports.empty()) continue;
    std::vector<SanitizerReport::Stack>& stacks = reports.back().stacks;
    if (line.starts_with("#0 ") || line.starts_with("[failed to restore")) stacks.push_back({heading.str()});
    if (line.starts_with("#") && !stacks.empty()) add_frame(program, line, stacks.back());
    // Without the id of the process, which stands between pairs of equal signs.
    heading = line.starts_with("==") ? line.drop_front(2).split("==").second : line;
  }
  return reports;
}

}  // namespace riffle::native
