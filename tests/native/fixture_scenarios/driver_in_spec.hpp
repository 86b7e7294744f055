#include "properties.hpp"

extern "C" void scenario() {
  native::spawn([] {
    IdGenerator ids(100);
    int theirs = 0;
    std::thread other([&] { theirs = ids.next(); });
    const int mine = ids.next();
    other.join();
    assert(mine + theirs == 201);
  });
}
