// Set-up runs alone, and is no part of the search, until it starts a thread or waits for one. From there it is a thread
// like any other, up to the end of that constructor. Properties are judged once all of it has ended.
#include <algorithm>

#include "interleave/semantics/executor.hpp"
#include "interleave/semantics/monitors/monitors.hpp"

namespace riffle::semantics {

using model::Reason;

namespace {

const model::Narrower kInitialStates{"Starting states", Reason::Budget,
                                     "There are more than {limit} starting states. Give fewer values in .initially.",
                                     100'000};
const model::Narrower kUnknownStart{
    "Starting states", Reason::UnknownCell,
    "The starting value of '{cell}' is not known. Give it with .initially(...), or add the source that sets it.",
    model::SpecLine{".initially(riffle::any)"}};
const model::Narrower kAnyStart{"Starting states", Reason::UnknownValue,
                                "'{cell}' starts from more values than can be tried one by one. Give fewer."};
const model::Narrower kLockedBySetup{
    "Constructors and initializers", Reason::Unsupported,
    "A constructor or an initializer leaves {mutex} locked. Construct the object in a handler in the spec file."};

}  // namespace

bool Executor::has_given_start(int instance) {
  return model_.constructors && action_.get(slots_.of(SlotKind::Started, instance)).bits != 0;
}

// Each cell gets its `.initially` before any thread can see it, and set-up then leaves it alone.
void Executor::give_starting_values() {
  Cells& cells = action_.cells;
  std::int64_t starts = 1;
  for (int index = 0; index < std::ssize(cells.instances()); ++index) {
    const Instance& instance = action_.instance(index);
    const spec::Cell& declared = model_.spec.cells[instance.cell];
    if (declared.initially.empty() || !cells.exists(instance, action_.state) || has_given_start(index)) continue;
    const std::vector<Reading> values = cells.starts_of(index);
    const bool too_many = starts * std::ssize(values) > kInitialStates.limit;
    if (too_many) world_.observed().gaps.insert(kInitialStates.gap_at(declared.at, model::kEverything));
    const std::size_t options = too_many ? 1 : values.size();
    starts *= static_cast<std::int64_t>(options);
    cells.write(instance, action_.state, values[choices_.pick(options)]);
    if (model_.constructors) action_.set(slots_.of(SlotKind::Started, index), Value::of(1));
  }
}

void Executor::end_setup() {
  for (const SlotId lock : self_.locks) {
    world_.observed().gaps.insert(
        kLockedBySetup.gap_at(model_.spec.at, model::kEverything, world_.name_of(slots_[lock].address())));
  }
  give_starting_values();
  Cells& cells = action_.cells;
  if (model_.constructors) action_.set(slots_.of(SlotKind::Finished, *model_.constructors), Value::of(1));
  for (const Instance& instance : cells.instances()) {
    const spec::Cell& declared = model_.spec.cells[instance.cell];
    const Reading start = cells.read(instance, action_.state);
    const bool given = !declared.initially.empty();
    if (cells.exists(instance, action_.state) && !(given ? start.usable() : start.word.known())) {
      cells.distrust(instance.cell);
      model::Gap unknown =
          (given ? kAnyStart : kUnknownStart).gap_at(declared.at, model_.cells[instance.cell].influence, declared.name);
      unknown.only_values = true;
      world_.observed().gaps.insert(std::move(unknown));
    }
    cells.note_starting_value(instance, action_.state);
    move_.subjects |= instance.subjects;
  }
  action_.decide_predicates();
  monitors::constrain_start(action_);
  if (self_.has_company) narrator_.did(Primitive::End);
  self_ = {};
}

// What follows a constructor is a havoc, which stands for other code. That takes the locks that it needs, and notifies.
Executor::Result Executor::execute(const op::Alone&) {
  if (self_.alone) return Answer{};
  for (ThreadId other = 0; other < world_.room_for_threads(); ++other) {
    if (other == action_.thread || status_of(other).phase == ThreadStatus::Phase::Free) continue;
    const Record& record = world_.record(other, action_.state);
    if (!world_.held(record).empty()) return cut();
    const auto* sleep =
        record.phase == Record::Phase::Running ? world_.machine().pending(record.local).as_if<op::Sleep>() : nullptr;
    if (!sleep || !sleep->may_wake_spuriously) continue;
    const SlotId waiters = action_.slot_at(SlotKind::Waiters, sleep->queue);
    action_.set_threads(waiters, action_.threads_in(waiters) & ~ThreadSet::of(other));
  }
  self_.alone = true;
  return Answer{};
}

}  // namespace riffle::semantics
