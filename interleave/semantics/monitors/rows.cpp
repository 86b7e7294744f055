// A handler's `.transition` rows, for its `binding:` card. At each write the row is applied to the value that the
// handler last saw, and the result is compared with what the code wrote. Where that is not known, the row's value goes
// into the cell instead; with no row it is a gap.
#include <fmt/core.h>

#include <algorithm>

#include "interleave/semantics/monitors/monitors.hpp"

namespace riffle::semantics::monitors {
namespace {

const model::Narrower kUnknownWritten{
    "Unknown values", model::Reason::UnknownValue,
    "The value written to {cell} here is not known. Settle it with .args, riffle::returns or a .transition row, or add "
    "the source that computes it."};

const std::vector<spec::Row>& rows_of(const Action& action) {
  return action.model.spec.handlers[action.self.handler].rows;
}

const spec::Row* row_for(const Action& action, int instance) {
  const auto row = std::ranges::find(rows_of(action), action.instance(instance).cell, &spec::Row::cell);
  return row == rows_of(action).end() ? nullptr : &*row;
}

/// Remembering values costs states, so it is done only where a row will be applied to them.
bool captures(Action& action) {
  return action.world.rules().atomic_steps || action.world.refinements().supplied.contains(action.self.handler);
}

Record::Capture* capture_of(Action& action, int instance, bool create) {
  std::vector<Record::Capture>& all = action.self.captures;
  const auto at = std::ranges::lower_bound(all, instance, {}, &Record::Capture::instance);
  if (at != all.end() && at->instance == instance) return &*at;
  return create ? &*all.insert(at, {.instance = instance}) : nullptr;
}

std::optional<Case> differ(Action& action, const Reading& one, const Reading& other) {
  if (!one.usable() || !other.usable()) return std::nullopt;
  if (one.present != other.present) return Case();
  return action.paths.case_of(action.world.machine().terms().compare(model::Relation::Equal, one.word, other.word),
                              false, action.state);
}

void check_write(Action& action, int index, const DataWrite& write) {
  Cells& cells = action.cells;
  const Instance& instance = action.instance(index);
  const spec::Row* row = row_for(action, index);
  Reading written = cells.read(instance, action.state);
  // A row speaks for the handler's unknown inputs.
  if (row && !action.world.machine().terms().follows_from_start(written.word)) written = {};
  if (!written.usable() && row && action.world.refinements().supplied.insert(action.self.handler).second)
    throw Restart{};
  const bool applies = row && captures(action);
  const Record::Capture* capture = write.kind == DataWrite::Kind::Store ? capture_of(action, index, false) : nullptr;
  const Reading from = !applies                             ? Reading{}
                       : capture && capture->value.usable() ? capture->value
                                                            : cells.read(instance, write.before);
  const bool needs_row = from.usable() && (!written.usable() || action.world.rules().atomic_steps);
  const Reading expected = needs_row ? cells.apply_row(*row, from.word, action.state) : Reading{};
  if (!written.usable() && expected.usable()) {
    cells.write(instance, action.state, expected);
    action.world.observed().supplied.emplace(action.self.handler, action.place());
  } else if (!written.usable() && (!instance.presence || action.get(*instance.presence) != model::Value{})) {
    model::Gap unknown = kUnknownWritten.gap(instance.name).about(cells.subject_of(instance));
    unknown.only_values = true;
    action.note(std::move(unknown), action.model.cells[instance.cell].influence);
  } else if (const std::optional<Case> drift = differ(action, written, expected)) {
    action.report({Concern::Kind::Binding, action.self.handler},
                  fmt::format("From {}, the code writes {} to {}, and the row says {}.", cells.show(instance, from),
                              cells.show(instance, written), instance.name, cells.show(instance, expected)),
                  *drift);
  }
  if (applies) *capture_of(action, index, true) = {index, cells.read(instance, action.state), true};
}

/// A handler that ends without a write, and without a free choice to excuse that, must have a row that stays put.
void check_unwritten(Action& action) {
  if (!action.world.rules().atomic_steps || action.self.chose || action.world.identity(action.thread).parent >= 0)
    return;
  Cells& cells = action.cells;
  for (const spec::Row& row : rows_of(action)) {
    std::vector<int> all;
    std::vector<const Record::Capture*> touched;
    for (int index = 0; index < std::ssize(cells.instances()); ++index) {
      if (action.instance(index).cell != row.cell) continue;
      all.push_back(index);
      if (const Record::Capture* capture = capture_of(action, index, false)) touched.push_back(capture);
    }
    if (std::ranges::any_of(touched, &Record::Capture::written) || (touched.empty() && all.size() != 1)) continue;
    const Instance& instance = action.instance(touched.empty() ? all[0] : touched[0]->instance);
    const Reading from = touched.empty() ? cells.read(instance, action.state) : touched[0]->value;
    const Reading expected = from.usable() ? cells.apply_row(row, from.word, action.state) : Reading{};
    const std::optional<Case> drift = differ(action, from, expected);
    if (!drift) continue;
    action.report({Concern::Kind::Binding, action.self.handler},
                  fmt::format("From {}, the code leaves {} as it is, and the row says {}.", cells.show(instance, from),
                              instance.name, cells.show(instance, expected)),
                  *drift);
  }
}

class Rows final : public Monitor {
 public:
  void after_read(Action& action, const DataAccess& read) override {
    for (const int index : read.instances) {
      if (row_for(action, index) && captures(action))
        capture_of(action, index, true)->value = action.cells.read(action.instance(index), action.state);
    }
  }

  void after_write(Action& action, const DataWrite& write) override {
    for (const int index : write.instances) check_write(action, index, write);
  }

  void after_choice(Action& action, std::optional<model::UnknownId>, model::DomainId) override { excuse(action); }
  void after_spurious_failure(Action& action) override { excuse(action); }
  void before_end(Action& action) override { check_unwritten(action); }
  void before_exit(Action& action) override { check_unwritten(action); }

 private:
  static void excuse(Action& action) {
    if (action.world.rules().atomic_steps && !rows_of(action).empty()) action.self.chose = true;
  }
};

}  // namespace

std::unique_ptr<Monitor> rows() { return std::make_unique<Rows>(); }

}  // namespace riffle::semantics::monitors
