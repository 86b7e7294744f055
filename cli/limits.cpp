#include "cli/limits.hpp"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Regex.h>

#include <set>

#include "extractor/library/embedded.hpp"
#include "interleave/model/approximation.hpp"

namespace riffle::cli {
namespace {

using Effect = model::Gap::Effect;
using Rows = std::map<Effect, std::set<std::string>>;

constexpr std::string_view kOpening = R"(# Limits

Where riffle is not exact, it is in one of three ways, and says so in the words below. This page is the output of
`riffle limits`.
)";

std::string row(std::string_view subject, llvm::StringRef sentence) {
  std::string text;
  for (const char letter : sentence) {
    if (llvm::StringRef("|<*").contains(letter)) text += '\\';
    text += letter == '{' || letter == '}' ? '*' : letter;
  }
  return fmt::format("| {} | {} |\n", subject, text);
}

// A model is compiled with the user's code, not into riffle, so its declarations are read from its text.
void add_rows_of_model(std::string_view subject, llvm::StringRef text, Rows& rows) {
  static const llvm::Regex kCall(
      R"((__riffle_wider|guess<[^(]*>|__riffle_assume|__riffle_unsupported)\(([^";]*,)?(([[:space:]]*"[^"]*")+))");
  for (llvm::SmallVector<llvm::StringRef> match; kCall.match(text, &match);) {
    std::string sentence;
    for (bool quoted = false; const llvm::StringRef part : llvm::split(match[3], '"')) {
      if (std::exchange(quoted, !quoted)) sentence += part;
    }
    if (match[1] == "__riffle_unsupported") {
      rows[Effect::Spoils].insert(row(subject, "`unsupported`: riffle cannot follow " + sentence + "."));
    } else {
      rows[match[1] == "__riffle_assume" ? Effect::Assumes : Effect::Doubts].insert(row(subject, sentence));
    }
    text = text.substr(match[0].end() - text.begin());
  }
}

}  // namespace

std::string limits_page() {
  Rows rows;
  for (const model::Approximation* one : model::Approximation::all()) {
    const std::string code = one->effect == Effect::Spoils ? fmt::format("`{}`: ", model::code_of(one->reason)) : "";
    rows[one->effect].insert(row(one->topic, code + one->sentence()));
  }
  for (const auto& [path, text] : extractor::kEmbedded) {
    if (llvm::StringRef name = path; name.consume_front("riffle/models/") && name.consume_back(".hpp"))
      add_rows_of_model("Library: " + name.str(), text, rows);
  }
  std::string page(kOpening);
  const auto section = [&](Effect effect, std::string_view title, std::string_view meaning) {
    page += fmt::format("\n## {}\n\n{}\n\n| Subject | What riffle says |\n|---|---|\n", title, meaning);
    for (const std::string& one : rows[effect]) page += one;
  };
  section(Effect::Spoils, "Gaps",
          "riffle may miss what the code can do, so each card that depends on it is [inconclusive](inconclusive.md).");
  section(Effect::Assumes, "Assumptions",
          "These are part of the bound, or your own word. Cards may hold, and the output lists each one that applies.");
  section(Effect::Doubts, "Guesses",
          "riffle may allow what the code cannot do. `holds` stands, and a counterexample that needs the guess is\n"
          "inconclusive, with its trace.");
  return page;
}

}  // namespace riffle::cli
