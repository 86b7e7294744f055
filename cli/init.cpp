#include <llvm/ADT/ArrayRef.h>

#include <algorithm>

#include "cli/output_file.hpp"
#include "cli/scanner.hpp"
#include "cli/supervisor.hpp"
#include "scan/spec_writer.hpp"

namespace riffle::cli {
namespace {

/// The best comes last: one that the earliest source defines, and of those the one with the most entries.
const scan::Subject& best_of(const std::vector<scan::Subject>& subjects, const std::vector<std::string>& sources) {
  return *std::ranges::max_element(subjects, {}, [&](const scan::Subject& one) {
    const auto source = std::ranges::find_if(sources, [&](const std::string& file) {
      return one.files.contains(extractor::display_path(std::filesystem::absolute(file)));
    });
    return std::pair(sources.end() - source, one.entries.size());
  });
}

std::string write_spec(const extractor::Sources& sources, const ScanOptions& options) {
  Scanner scanner(sources, options);
  const std::vector<scan::Subject> subjects = scanner.subjects();
  for (const extractor::Codebase::Unit& unit :
       llvm::ArrayRef(scanner.codebase().units()).take_front(sources.files.size()).vec()) {
    if (!unit.error.empty()) throw InputError("{}", unit.error);
  }
  if (subjects.empty())
    throw InputError(
        "these sources have no class or globals with a lock, an atomic or a thread, and no routes. Add those that do.");
  return scan::spec_text(scanner.spec_for(best_of(subjects, sources.files)), {});
}

}  // namespace

int init(const extractor::Sources& sources, const std::string& only, const verdicts::Limits& limits) {
  StatusLine status;
  Supervisor supervisor(budget_of(limits), status);
  try {
    print(supervisor.run([sources, only] { return write_spec(sources, {.only = only}); }));
  } catch (const search::OutOfBudget& stop) {
    throw InputError("{}", supervisor.excuse(stop.bound));
  }
  return kPassed;
}

}  // namespace riffle::cli
