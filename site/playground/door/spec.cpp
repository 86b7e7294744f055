#include <riffle/spec.hpp>

#include "door.hpp"

using lobby::Door;

constexpr auto state = riffle::cell<Door>("lobby::front_door");

constexpr riffle::Spec door{
    riffle::handler("lobby::unlock_door").instances(1),
    riffle::handler("lobby::open_door").instances(1),
    riffle::handler("lobby::force_open").instances(1),
    riffle::step("only-legal-moves", state, [](Door from, Door to) { return can_move(from, to); }),
};
