// Clang cannot be asked to stop. So extraction runs on a thread of its own, while the caller minds the time, the memory
// and Ctrl-C. Once a budget is used up, that thread is left running, and the command must end soon.
#pragma once

#include <future>
#include <memory>
#include <mutex>

#include "cli/progress.hpp"
#include "extractor/extract.hpp"
#include "interleave/search/budget.hpp"
#include "support/deep_thread.hpp"

namespace riffle::cli {

class Supervisor {
 public:
  Supervisor(search::Budget budget, StatusLine& status);

  /// Throws search::OutOfBudget, or what `work` throws. `work` must own all that it uses.
  template <class Work>
  auto run(Work work) {
    std::packaged_task<decltype(work())()> task(std::move(work));
    auto result = task.get_future();
    deep_thread(std::move(task)).detach();
    busy_ = true;
    while (result.wait_for(kBetweenChecks) != std::future_status::ready) check();
    busy_ = false;
    return result.get();
  }

  /// The same. Cards take their names from the spec, so this waits a little past the deadline for that to be read.
  extractor::Extraction extract(const extractor::Sources& sources);

  /// Whether no budget is used up, and no thread has been left running.
  bool can_go_on();

  /// Of the latest extraction, if it got that far.
  std::optional<spec::Declarations> spec() const;
  /// What has run out and how far extraction had come, then the way out.
  std::string excuse(Bound bound) const;

 private:
  static constexpr auto kBetweenChecks = std::chrono::milliseconds(10);

  struct Shared {
    std::mutex mutex;
    std::optional<spec::Declarations> spec;
    bool awaits_spec = false;
    std::size_t units_done = 0;
    std::size_t units = 0;
  };

  void check();
  std::string stage() const;

  search::Budget budget_;
  StatusLine& status_;
  bool busy_ = false;
  std::shared_ptr<Shared> shared_ = std::make_shared<Shared>();
};

}  // namespace riffle::cli
