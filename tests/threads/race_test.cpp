// Built with ThreadSanitizer, as is all that the search's workers run.
#include "extractor/extract.hpp"
#include "interleave/explore.hpp"
#include "tests/support.hpp"

namespace riffle::testing {
namespace {

TEST(ThreadSanitizer, FindsNoRaceAmongTheWorkers) {
  for (const auto& [name, size, rounds] :
       {std::tuple{"racy_mix", 3, 2}, {"bank", 5, 2}, {"filter", 4, 1}, {"queue", 3, 2}}) {
    const fs::path folder = fs::path(RIFFLE_SOURCE_DIR) / "fixtures/bench" / name;
    const model::Model model =
        extractor::extract({.spec = folder / "spec.cpp",
                            .files = {folder / "handlers.cpp"},
                            .flags = {"-DSIZE=" + std::to_string(size), "-DROUNDS=" + std::to_string(rounds)}})
            .model;
    const Exploration shared = explore(model, {.graph = {.jobs = 3}}).capture;
    const Exploration alone = explore(model, {}).capture;
    EXPECT_GT(shared.states, 1000) << name;
    EXPECT_EQ(std::pair(shared.states, shared.transitions), std::pair(alone.states, alone.transitions)) << name;
  }
}

}  // namespace
}  // namespace riffle::testing
