#include "extractor/extract.hpp"

#include "cli/commands.hpp"
#include "cli/output_file.hpp"
#include "verdicts/model_view.hpp"

namespace riffle::cli {

int extract(const extractor::Sources& sources, ModelFormat format) {
  const verdicts::Json model = verdicts::describe_model(extractor::extract(sources).model);
  print(format == ModelFormat::Json  ? verdicts::dump(model)
        : format == ModelFormat::Dot ? verdicts::render_model_dot(model)
                                     : verdicts::render_model_text(model));
  return kPassed;
}

}  // namespace riffle::cli
