#include "properties.hpp"

std::atomic<int> releases;
std::string read_barcode(int) { return ""; }
void release_device(int) { ++releases; }
Scanner scanner(5, nullptr);

extern "C" void scenario() {
  native::handler(1, [] { scanner.scan(); });
  native::handler(2, [] { scanner.cancel(); });
  native::invariant([] { return releases <= 1; });
}
