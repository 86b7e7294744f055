#include "properties.hpp"

std::atomic<long> last{500};
std::future<long> SequenceClient::fetch(const std::string&) {
  return std::async(std::launch::deferred, [] { return last.load(); });
}
std::future<void> SequenceClient::put(const std::string&, long value) {
  return std::async(std::launch::deferred, [value] { last = value; });
}
SequenceClient client;

extern "C" void scenario() {
  native::handler(2, [] { next_invoice_number(client, "A"); });
  native::at_end([] { return last == 502; });
}
