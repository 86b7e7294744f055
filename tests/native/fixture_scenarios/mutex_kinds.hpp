#include "properties.hpp"

Settings settings;

extern "C" void scenario() {
  native::handler(1, [] { settings.version(); });
  native::handler(2, [] { settings.publish(); });
  native::at_end([] { return settings.version_ == settings.audited_; });
}
