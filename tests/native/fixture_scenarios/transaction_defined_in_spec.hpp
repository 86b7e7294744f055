#include "properties.hpp"

std::mutex serializable;
Transaction::Transaction(Connection&) { serializable.lock(); }
Transaction::~Transaction() { serializable.unlock(); }
void Transaction::commit() {}
std::atomic<int> row{100};
std::atomic<int> payouts;
int Connection::select_balance(int) { return row; }
void Connection::update_balance(int, int balance) { row = balance; }
void CashDrawer::dispense(int) { ++payouts; }
Connection connection;
CashDrawer drawer;

extern "C" void scenario() {
  native::handler(2, [] { withdraw(connection, drawer, 7, 60); });
  native::at_end([] { return row + 60 * payouts == 100; });
}
