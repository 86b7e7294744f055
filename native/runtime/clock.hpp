// The child's clocks stand all but still, so that a wait times out only where the trace says so, and at once.
#pragma once

#include <time.h>

namespace riffle::native {

void pass_time(const timespec& duration);
void pass_time_until(clockid_t clock, const timespec& deadline);

}  // namespace riffle::native
