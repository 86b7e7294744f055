// The explorer's side of the observers that a scenario registers.
#pragma once

#include <set>
#include <string>

namespace native {

void observe_state();
void observe_end();

/// These two go around each step, and the notes between them.
void observe_before_step();
void observe_after_step();
void note_write(const volatile void* address);
void note_race(bool on_structure);

const std::set<std::string>& reports();

}  // namespace native
