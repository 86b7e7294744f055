#include "cli/saved.hpp"

#include <llvm/ADT/StringRef.h>

#include <algorithm>
#include <filesystem>

#include "spec/names.hpp"
#include "support/error.hpp"

namespace riffle::cli {
namespace {

namespace fs = std::filesystem;

std::string movable(const std::string& path) {
  const fs::path relative = fs::path(path).lexically_relative(fs::current_path());
  return relative.empty() || *relative.begin() == ".." ? path : relative.string();
}

bool harmless(llvm::StringRef value) {
  constexpr std::size_t kMaxDigits = 6;
  value.consume_front("-");
  return value == "true" || value == "false" ||
         (value.size() <= kMaxDigits && value.find_first_not_of("0123456789") == llvm::StringRef::npos);
}

}  // namespace

std::vector<const verdicts::Card*> cards_to_tell(const verdicts::Report& report,
                                                 const std::optional<std::string>& name) {
  if (name) {
    const verdicts::Card* card = report.card(*name);
    if (!card)
      throw InputError("spec '{}' has no card '{}'.{}", report.spec, *name,
                       spec::suggestion(*name, report.card_names()));
    const verdicts::Card* stale = report.card("stale-read:" + *name);
    return {stale && !card->trace ? stale : card};
  }
  std::vector<const verdicts::Card*> cards;
  for (const verdicts::Card& card : report.cards) {
    if (card.verdict == verdicts::Verdict::Violated && card.trace) cards.push_back(&card);
  }
  if (std::ranges::any_of(cards, &verdicts::Card::gates))
    std::erase_if(cards, [](const verdicts::Card* card) { return !card->gates; });
  return cards;
}

verdicts::Command recorded(const extractor::Sources& sources) {
  verdicts::Command command{.spec = movable(sources.spec),
                            .build_directory = movable(sources.build_directory.value_or(""))};
  std::ranges::transform(sources.files, std::back_inserter(command.sources), movable);
  for (auto flag = sources.flags.begin(); flag != sources.flags.end(); ++flag) {
    const std::string word =
        (*flag == "-D" || *flag == "--define-macro") && flag + 1 != sources.flags.end() ? "-D" + *++flag : *flag;
    const std::size_t macro = word.starts_with("-D")                ? 2
                              : word.starts_with("-Wp,-D")          ? 6
                              : word.starts_with("--define-macro=") ? 15
                                                                    : 0;
    const auto [name, value] = llvm::StringRef(word).substr(macro).split('=');
    if (macro != 0 && !harmless(value)) {
      command.withheld.push_back(name.str());
    } else {
      command.flags.push_back(word.starts_with("-I/") ? "-I" + movable(word.substr(2)) : movable(word));
    }
  }
  return command;
}

}  // namespace riffle::cli
