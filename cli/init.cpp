#include "cli/commands.hpp"
#include "cli/output_file.hpp"
#include "extractor/survey/starter.hpp"

namespace riffle::cli {

int init(const extractor::Sources& sources) {
  write_output("-", extractor::starter_spec(extractor::survey(sources)));
  return kPassed;
}

}  // namespace riffle::cli
