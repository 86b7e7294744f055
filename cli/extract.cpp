#include "extractor/extract.hpp"

#include "cli/commands.hpp"
#include "cli/output_file.hpp"
#include "cli/supervisor.hpp"
#include "verdicts/model_view.hpp"

namespace riffle::cli {

int extract(const extractor::Sources& sources, const verdicts::Limits& limits, ModelFormat format) {
  StatusLine status;
  Supervisor supervisor(budget_of(limits), status);
  verdicts::Json model;
  try {
    model = verdicts::describe_model(supervisor.extract(sources).model);
  } catch (const search::OutOfBudget& stop) {
    throw InputError("{}", supervisor.excuse(stop.bound));
  }
  status.erase();
  print(format == ModelFormat::Json  ? verdicts::dump(model)
        : format == ModelFormat::Dot ? verdicts::render_model_dot(model)
                                     : verdicts::render_model_text(model));
  return kPassed;
}

}  // namespace riffle::cli
