#include "properties.hpp"

std::atomic<int> mails;
void send_welcome_mail(int) { ++mails; }

extern "C" void scenario() {
  native::handler(2, [] { on_login(1); });
  native::at_end([] { return mails == 1; });
}
