#include "properties.hpp"

std::atomic<int> row;
task<int> PointsTable::get(int) { co_return row.load(); }
task<int> PointsTable::set(int, int points) { co_return row = points; }
task<bool> PointsTable::set_if(int, int expected, int points) {
  co_return row.compare_exchange_strong(expected, points);
}
PointsTable table;

extern "C" void scenario() {
  // The handlers share only the row, so threads switch just where the strand would.
  native::handler(2, [] { award(table, 12, 5).handle_.resume(); });
  native::at_end([] { return row == 10; });
}
