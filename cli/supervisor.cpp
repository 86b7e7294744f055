#include "cli/supervisor.hpp"

#include <fmt/core.h>

namespace riffle::cli {
namespace {

constexpr auto kGraceForSpec = std::chrono::seconds(10);

}  // namespace

Supervisor::Supervisor(search::Budget budget, StatusLine& status) : budget_(std::move(budget)), status_(status) {}

extractor::Extraction Supervisor::extract(const extractor::Sources& sources) {
  shared_ = std::make_shared<Shared>();
  shared_->awaits_spec = true;
  extractor::Observer observer;
  observer.on_spec = [shared = shared_](const spec::Declarations& spec) {
    const std::lock_guard lock(shared->mutex);
    shared->spec = spec;
    shared->awaits_spec = false;
  };
  observer.on_unit = [shared = shared_](std::size_t done, std::size_t all) {
    const std::lock_guard lock(shared->mutex);
    shared->units_done = done;
    shared->units = all;
  };
  return run([sources, observer] { return extractor::extract(sources, observer); });
}

void Supervisor::check() {
  status_.show([&] { return stage(); });
  search::Budget budget = budget_;
  if (const std::lock_guard lock(shared_->mutex); shared_->awaits_spec) budget.deadline += kGraceForSpec;
  budget.check();
}

bool Supervisor::can_go_on() {
  try {
    status_.show([] { return "searching"; });
    search::Budget(budget_).check();
    return !busy_;
  } catch (const search::OutOfBudget&) {
    return false;
  }
}

std::optional<spec::Declarations> Supervisor::spec() const {
  const std::lock_guard lock(shared_->mutex);
  return shared_->spec;
}

std::string Supervisor::stage() const {
  const std::lock_guard lock(shared_->mutex);
  if (shared_->units == 0) return "compiling";
  return shared_->units_done == shared_->units
             ? "analysing the compiled code"
             : fmt::format("compiling, with {} of {} units done", shared_->units_done, shared_->units);
}

std::string Supervisor::excuse(Bound bound) const {
  const char* way_out = bound == Bound::Time     ? " Raise --timeout, or run again with the cache on."
                        : bound == Bound::Memory ? " Raise --max-memory, or lower --jobs."
                                                 : "";
  const char* event = bound == Bound::Time     ? "ran out of time"
                      : bound == Bound::Memory ? "ran out of memory"
                                               : "was interrupted";
  return fmt::format("Extraction {} while {}.{}", event, stage(), way_out);
}

}  // namespace riffle::cli
