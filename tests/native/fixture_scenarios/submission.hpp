#include "properties.hpp"

using agora::Status;

extern "C" void scenario() {
  native::handler(2, [] { agora::start_processing(); });
  native::handler(1, [] { agora::mark_brief_ready(); });
  native::handler(1, [] { agora::begin_judging(); });
  native::step(agora::submission_state, [](Status from, Status to) { return from == to || can_transition(from, to); });
}
