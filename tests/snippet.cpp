#include "tests/snippet.hpp"

#include <fmt/core.h>

#include "extractor/extract.hpp"
#include "verdicts/artifact.hpp"
#include "verdicts/judge.hpp"

namespace riffle::testing {

model::Model model_of(std::string_view code, std::string_view items, std::string_view file) {
  const Scratch scratch;
  const std::string spec = fmt::format(R"(#include <riffle/spec.hpp>
using namespace riffle;
constexpr auto once = [](const char* name) {{ return handler(name).instances(1); }};
constexpr auto never_hit = invariant("p", cell<int>("hit"), [](int hit) {{ return hit == 0; }});
constexpr Spec snippet{{{}}};
)",
                                       items);
  return extractor::extract(
             {.spec = scratch.write("spec.cpp", spec), .files = {scratch.write(file, code)}, .verifies = true})
      .model;
}

Json artifact_of(const model::Model& model, SearchOptions options) {
  options.budget.max_states = std::min<std::uint64_t>(options.budget.max_states, 5'000'000);
  return Json::parse(verdicts::dump(verdicts::artifact(verdicts::judge(model, explore(model, options)))));
}

}  // namespace riffle::testing
