#include "properties.hpp"

std::atomic<int> reports;
Download download([](int) { ++reports; });

extern "C" void scenario() {
  native::handler(1, [] { download.finish(); });
  native::handler(1, [] { download.abort(); });
  native::at_end([] { return reports == 1; });
}
