#include "properties.hpp"

std::atomic<int> row{38};
int SeatRepository::seats_taken(const std::string&) const { return row; }
void SeatRepository::save(const std::string&, int taken) { row = taken; }
bool SeatRepository::save_if(const std::string&, int expected, int taken) {
  return row.compare_exchange_strong(expected, taken);
}
SeatRepository seats;
BoxOffice office(seats);

extern "C" void scenario() {
  native::handler(3, [] { office.book("noon"); });
  native::step(row, [](int from, int to) { return to == from + 1; });
  native::at_end([] { return row == 40; });
}
