#include "extractor/link/rivals.hpp"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Demangle/Demangle.h>

#include "interleave/model/approximation.hpp"

namespace riffle::extractor {
namespace {

const model::Assumed kFirstDefinition{
    "Build", "{name} is taken from {unit}, not from {others}. To choose, name the source that counts."};
const model::Assumed kFirstLayout{"Build", "{class} is laid out as at {place}, though {unit} has it otherwise."};

const model::Assumed kNamedCallbacks{
    "Build",
    "A callback that riffle did not see being set is outside code, or is defined in a source that you named. To count "
    "those of the whole build, name no source."};

const model::Assumed kBeyondHorizon{
    "Scans", "These lie in other files and lead to much code, so they count as having no body: {functions}."};

constexpr std::size_t kMaxRivalsNamed = 3;

std::string list_of_losers(const Units& units, const Index::Symbol& symbol) {
  std::vector<std::string> files;
  for (const Index::Definition& loser : llvm::drop_begin(symbol.definitions))
    files.push_back(units.command(loser.unit).shown());
  const std::string named = llvm::join(llvm::ArrayRef(files).take_front(kMaxRivalsNamed), " or ");
  return files.size() <= kMaxRivalsNamed ? named : fmt::format("{} or {} more", named, files.size() - kMaxRivalsNamed);
}

}  // namespace

std::set<std::string> choices_among_rivals(const Project& project, const std::set<std::string>& analysed) {
  const Units& units = project.units();
  std::map<std::pair<std::string, std::string>, std::vector<std::string>> names;  // by the winner and the losers
  for (const std::string& name : analysed) {
    const Index::Symbol* symbol = project.index().find(name);
    if (!symbol || symbol->linkage != Linkage::Strong || symbol->definitions.size() == 1) continue;
    // A definition in the spec or in a named source wins by the user's own word.
    if (const Command& winner = units.command(symbol->definitions.front().unit); winner.role == Command::Role::InBuild)
      names[{winner.shown(), list_of_losers(units, *symbol)}].push_back(llvm::demangle(name));
  }
  std::set<std::string> choices;
  std::set<std::string> unfollowed;
  for (const std::string& symbol : project.selection().beyond_horizon) {
    if (analysed.contains(symbol)) unfollowed.insert(project.catalog().function(symbol)->name);
  }
  if (!unfollowed.empty()) choices.insert(kBeyondHorizon.sentence(llvm::join(unfollowed, ", ")));
  if (project.narrows_callbacks()) choices.insert(kNamedCallbacks.sentence());
  for (const auto& [files, symbols] : names)
    choices.insert(kFirstDefinition.sentence(llvm::join(symbols, ", "), files.first, files.second));
  for (const std::size_t unit : project.units_of(analysed)) {
    for (const TypeKey& key : project.index().rival_types(unit)) {
      const Type& type = project.catalog().type(key);
      if (project.selection().types.contains(key))
        choices.insert(kFirstLayout.sentence(type.name, type.key, units.command(unit).shown()));
    }
  }
  return choices;
}

}  // namespace riffle::extractor
