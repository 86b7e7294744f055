#include "properties.hpp"

struct JammedPort : Port {
  bool transmit(const std::vector<std::uint8_t>&) override { return false; }
  int sensor_bits() override { return 1; }
};
std::atomic<int> alerts;
LabelPrinter printer(std::make_unique<JammedPort>(), [](const std::string&) { ++alerts; });

extern "C" void scenario() {
  native::handler(2, [] { printer.print("label"); });
  native::handler(1, [] { printer.check_sensors(); });
  native::invariant([] { return alerts <= 1; });
}
