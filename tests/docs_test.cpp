// Runs the `console` blocks of each page, in a copy of fixtures/. A line of `...` stands for any lines.
#include <fmt/core.h>
#include <llvm/ADT/StringExtras.h>

#include <span>

#include "tests/support.hpp"

namespace riffle::testing {
namespace {

using Lines = llvm::SmallVector<llvm::StringRef>;

Lines console_lines(llvm::StringRef page) {
  Lines lines;
  bool inside = false;
  for (const llvm::StringRef line : llvm::split(page, '\n')) {
    if (line.starts_with("```")) {
      inside = line == "```console";
    } else if (inside) {
      lines.push_back(line);
    }
  }
  return lines;
}

bool matches(std::span<const llvm::StringRef> shown, std::span<const llvm::StringRef> printed) {
  if (shown.empty()) return printed.empty();
  if (shown[0] != "...")
    return !printed.empty() && shown[0] == printed[0] && matches(shown.subspan(1), printed.subspan(1));
  return matches(shown.subspan(1), printed) ||
         (!printed.empty() && !printed[0].starts_with("$ ") && matches(shown, printed.subspan(1)));
}

std::vector<std::string> pages_with_commands() {
  std::vector<std::string> pages{"README.md"};
  for (const fs::directory_entry& entry : fs::directory_iterator(source_root() / "docs")) {
    if (!console_lines(read_file(entry.path())).empty()) pages.push_back("docs" / entry.path().filename());
  }
  return pages;
}

class Page : public ::testing::TestWithParam<std::string> {};

TEST_P(Page, ShowsWhatItsCommandsPrint) {
  const std::string page = read_file(source_root() / GetParam());
  const Lines shown = console_lines(page);
  std::string script = "exec 2>&1\n";
  for (const llvm::StringRef line : shown) {
    if (line.starts_with("$ "))
      script += fmt::format("status=$?; echo {}; (exit $status)\n{}\n", shell_word(line), line.substr(2).str());
  }
  const Scratch scratch;
  fs::copy(source_root() / "fixtures", scratch.path() / "fixtures", fs::copy_options::recursive);
  const std::string printed = scratch.run(script).out;
  EXPECT_TRUE(matches(shown, Lines(llvm::split(llvm::StringRef(printed).rtrim(), '\n')))) << printed;
}

INSTANTIATE_TEST_SUITE_P(All, Page, ::testing::ValuesIn(pages_with_commands()),
                         [](const auto& info) { return test_name(info.param); });

TEST(Workflows, EachCanUploadFromAPrivateRepositoryAndHasABaseline) {
  const std::string page = read_file(source_root() / "docs/ci.md");
  const Lines blocks(llvm::drop_begin(llvm::split(page, "```yaml\n")));
  ASSERT_FALSE(blocks.empty());
  for (const llvm::StringRef block : blocks) {
    for (const char* part : {"  pull_request:\n  push:\n", "  actions: read\n", "  contents: read\n",
                             "  security-events: write\n", "upload-sarif@v4\n"})
      EXPECT_THAT(block.split("```").first.str(), ::testing::HasSubstr(part));
  }
}

TEST(Limits, PageIsWhatTheCodeDeclares) {
  EXPECT_EQ(read_file(source_root() / "docs/limits.md"), Scratch().run("riffle limits").out)
      << "Run: build/riffle limits > docs/limits.md";
}

}  // namespace
}  // namespace riffle::testing
