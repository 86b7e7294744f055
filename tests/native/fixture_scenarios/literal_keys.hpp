#include "properties.hpp"

std::atomic<int> views{10};
std::atomic<int> shares{0};
int cache::get(const std::string& key) { return key == "views" ? views : shares; }
void cache::set(const std::string& key, int value) { (key == "views" ? views : shares) = value; }

extern "C" void scenario() {
  native::handler(2, [] { record_view(); });
  native::handler(2, [] { record_share(); });
  native::at_end([] { return views == 12 && shares == 2; });
}
