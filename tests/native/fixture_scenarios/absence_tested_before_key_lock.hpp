#include "properties.hpp"

std::atomic<int> row{-1};
std::optional<int> Records::owner_of(std::string_view) const {
  const int owner = row;
  return owner < 0 ? std::nullopt : std::optional(owner);
}
void Records::set_owner(std::string_view, int owner) { row = owner; }
Registry registry;

extern "C" void scenario() {
  for (const int caller : {0, 1}) {
    native::spawn([caller] { RegisterVerb().apply(registry, caller, {"register", "ann"}); });
  }
  native::step(row, [](int from, int) { return from < 0; });
}
