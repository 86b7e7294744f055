#include "observers.hpp"

#include <vector>

#include "harness.hpp"

namespace native {
namespace {

struct WriteObserver {
  const void* cell;
  long (*read)();
  void (*observer)(long, long);
};

// What set-up allocates is restored with each state, so what changes between steps is kept apart from it.
struct Step {
  std::vector<long> before;
  unsigned written;
  bool raced;
  bool raced_on_structure;
} step;

std::vector<void (*)()> state_observers;
std::vector<void (*)()> end_observers;
std::vector<WriteObserver> write_observers;
std::set<std::string> lines;

}  // namespace

void on_state(void (*observer)()) { state_observers.push_back(observer); }

void on_end(void (*observer)()) { end_observers.push_back(observer); }

void on_write(const void* cell, long (*read)(), void (*observer)(long, long)) {
  watch(cell);
  write_observers.push_back({cell, read, observer});
}

void observe_state() {
  for (const auto observer : state_observers) observer();
}

void observe_end() {
  for (const auto observer : end_observers) observer();
}

void observe_before_step() {
  step.before.clear();
  step.written = 0;
  step.raced = step.raced_on_structure = false;
  for (const WriteObserver& each : write_observers) step.before.push_back(each.read());
}

void note_write(const volatile void* address) {
  for (std::size_t index = 0; index < write_observers.size(); ++index) {
    if (write_observers[index].cell == address) step.written |= 1U << index;
  }
}

void note_race(bool on_structure) {
  step.raced = true;
  step.raced_on_structure |= on_structure;
}

void observe_after_step() {
  if (step.raced) report("race");
  if (step.raced_on_structure) report("structure-race");
  for (std::size_t index = 0; index < write_observers.size(); ++index) {
    const WriteObserver& each = write_observers[index];
    if ((step.written >> index & 1) != 0) each.observer(step.before[index], each.read());
  }
}

void report(const char* label, std::initializer_list<long> values) {
  std::string line = label;
  for (const long value : values) line += ' ' + std::to_string(value);
  lines.insert(std::move(line));
}

const std::set<std::string>& reports() { return lines; }

}  // namespace native
