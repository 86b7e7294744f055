#include "properties.hpp"

Account accounts[2];

extern "C" void scenario() {
  accounts[0].balance = accounts[1].balance = 10;
  native::handler(2, [] {
    const int from = native::choose(2);
    transfer(accounts[from], accounts[1 - from], native::one_of({4, 10}));
  });
  native::at_end([] { return accounts[0].balance >= 0 && accounts[1].balance >= 0; });
  native::at_end([] { return accounts[0].balance + accounts[1].balance == 20; });
}
