// The memory orders of the source, as a hint names and changes them.
#pragma once

#include <string>

#include "interleave/model/code.hpp"
#include "spec/declarations.hpp"

namespace riffle {

/// One place at which the source gives a memory order.
struct Ordering {
  enum class Kind : std::uint8_t { Load, Store, Update, FailedExchange, Fence };

  Location at;
  Kind kind = Kind::Load;

  auto operator<=>(const Ordering&) const = default;
};

struct StrongerOrder {
  Ordering where;
  std::string cell;
  model::Order order = model::Order::Sequential;
};

/// The weakest order that does what both do.
constexpr model::Order at_least(model::Order one, model::Order other) {
  using enum model::Order;
  if (one == Sequential || other == Sequential) return Sequential;
  const bool acquires = model::acquires(one) || model::acquires(other);
  const bool releases = model::releases(one) || model::releases(other);
  return acquires && releases ? AcquireRelease : acquires ? Acquire : releases ? Release : Relaxed;
}

}  // namespace riffle
