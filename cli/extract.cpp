#include "extractor/extract.hpp"

#include "cli/commands.hpp"
#include "cli/output_file.hpp"
#include "cli/supervisor.hpp"
#include "verdicts/model_view.hpp"
#include "verdicts/terminal.hpp"

namespace riffle::cli {

int extract(const extractor::Sources& sources, const verdicts::Limits& limits, ModelFormat format) {
  StatusLine status;
  Supervisor supervisor(budget_of(limits), status);
  extractor::Extraction extraction;
  try {
    extraction = supervisor.extract(sources);
  } catch (const search::OutOfBudget& stop) {
    throw InputError("{}", supervisor.excuse(stop.bound));
  }
  status.erase();
  if (sources.lists_ir) {
    print(verdicts::printable(extraction.ir, true));
    return kPassed;
  }
  const verdicts::Json model = verdicts::describe_model(extraction.model);
  print(format == ModelFormat::Json  ? verdicts::dump(model)
        : format == ModelFormat::Dot ? verdicts::render_model_dot(model)
                                     : verdicts::render_model_text(model));
  return kPassed;
}

}  // namespace riffle::cli
