#include "properties.hpp"

MemberAdmission member;
GuestAdmission guest;

extern "C" void scenario() {
  native::handler(2, [] { handle_join(*native::one_of<Admission*>({&member, &guest})); });
  native::invariant([] { return seats_taken <= 1; });
  native::at_end([] { return seats_taken >= 1; });
}
