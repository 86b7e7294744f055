#include "properties.hpp"

Usernames usernames;
int first_owner;

extern "C" void scenario() {
  for (const int user : {7, 8}) {
    native::spawn([user] {
      usernames.claim("ann", user);
      // The map cannot be read in the middle of an insertion, so each handler looks at it afterwards.
      const std::lock_guard lock(usernames.mutex_);
      const int owner = usernames.owners_.at("ann");
      if (first_owner == 0) first_owner = owner;
      assert(owner == first_owner);
    });
  }
}
