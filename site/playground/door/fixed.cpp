#include <atomic>

#include "door.hpp"

namespace lobby {

std::atomic<Door> front_door{Door::Locked};

// The exchange fails if the door has moved since the load.
static void move_to(Door to) {
  Door from = front_door.load();
  if (can_move(from, to)) {
    front_door.compare_exchange_strong(from, to);
  }
}

void unlock_door() { move_to(Door::Closed); }

void open_door() { move_to(Door::Open); }

void force_open() { move_to(Door::Open); }

}  // namespace lobby
