#include "extractor/link/broken_units.hpp"

#include <clang/Basic/CharInfo.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringSet.h>

#include "interleave/model/approximation.hpp"
#include "support/files.hpp"

namespace riffle::extractor {
namespace {

const model::Narrower kNeededUnit{"Build", model::Reason::UnknownCall,
                                  "{unit} names '{name}', and riffle cannot compile it: {error}. Mend that, or take it "
                                  "out of the compilation database."};
const model::Assumed kUnneededUnit{
    "Build", "{unit} plays no part. It names nothing that is checked, and riffle cannot compile it: {error}."};

/// A name matters to a text that has all of its words.
using Names = std::map<std::string, std::vector<std::string>>;

Names names_that_matter(const spec::Declarations& spec, const Catalog& catalog, const std::set<std::string>& analysed) {
  Names names;
  const auto add_function = [&](std::string_view name, bool is_member) {
    const auto [scope, identifier] = scope_and_identifier(name);
    std::vector<std::string>& words = names[std::string(name)] = {llvm::StringRef(identifier).ltrim('~').str()};
    if (is_member) words.push_back(scope);
    std::erase_if(words, [](llvm::StringRef word) { return word.starts_with("operator"); });
  };
  const auto add_word = [&](const std::string& word) { names[word] = {word}; };
  // A scan takes each handler as it is defined, with no overrides and no derived classes.
  for (const spec::Handler& handler : spec.handlers) {
    if (!spec.scan_rules) add_function(declared_name(handler.function), false);
  }
  for (const spec::Cell& cell : spec.cells) {
    const auto [scope, identifier] = scope_and_identifier(declared_name(cell.name));
    add_word(identifier);
    if (!scope.empty()) add_word(scope);
    for (const spec::StoreFunction& function : cell.functions) add_function(declared_name(function.name), false);
  }
  for (const std::string& symbol : analysed) {
    const Function* function = catalog.function(symbol);
    if (!function || !function->user) continue;
    const bool is_member = function->role != Function::Role::Free;
    if (function->linkage == Linkage::Undefined) add_function(function->name, is_member);
    // The unit may derive a class from this one.
    if (is_member && !spec.scan_rules && !function->parameters.empty() &&
        catalog.type(catalog.type(function->parameters[0].type).element).dynamic)
      add_word(scope_and_identifier(function->name).first);
  }
  return names;
}

llvm::StringSet<> words_of(llvm::StringRef text) {
  const auto is_letter = [](unsigned char letter) { return clang::isAsciiIdentifierContinue(letter) || letter > 127; };
  llvm::StringSet<> words;
  while (!(text = text.drop_until(is_letter)).empty()) {
    const llvm::StringRef word = text.take_while(is_letter);
    words.insert(word);
    text = text.substr(word.size());
  }
  return words;
}

/// The line of a compiler's output that has its first error, or else the first line.
llvm::StringRef first_error(llvm::StringRef messages) {
  for (const llvm::StringRef line : llvm::split(messages, '\n')) {
    if (line.contains("error: ")) return line.rtrim(".?");
  }
  return messages.split('\n').first;
}

}  // namespace

void account_for_broken_units(const Units& units, const Catalog& catalog, const std::set<std::string>& analysed,
                              model::Model& model) {
  std::optional<Names> names;
  for (std::size_t unit = 0; unit < units.size(); ++unit) {
    if (units[unit].header.error.empty()) continue;
    if (!names) names = names_that_matter(model.spec, catalog, analysed);
    const Command& command = units.command(unit);
    const std::string error = first_error(units[unit].header.error).str();
    const llvm::StringSet<> words = words_of(read_file(command.file).value_or(""));
    const auto spelled = std::ranges::find_if(*names, [&](const auto& name) {
      return std::ranges::all_of(name.second, [&](const std::string& word) { return words.contains(word); });
    });
    if (spelled == names->end()) {
      model.assumptions.push_back(kUnneededUnit.sentence(command.shown(), error));
      continue;
    }
    // A handler or a cell that seems to be missing may well be in this unit.
    std::erase_if(model.standing_gaps, [](const model::Gap& gap) {
      return gap.reason == model::Reason::UnimplementedOperation || gap.reason == model::Reason::UnknownCell;
    });
    model.standing_gaps.push_back(kNeededUnit.gap(command.shown(), spelled->first, error));
  }
}

}  // namespace riffle::extractor
