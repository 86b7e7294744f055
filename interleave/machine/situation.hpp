// How a calculation tells what its result depends on, so that it can be memoized piece by piece.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

namespace riffle::machine {

/// All that a calculation remembers at some point. From two equal situations it goes on alike, but for the inputs that
/// it looks at later. It looks at an input again each time that it needs it.
using Situation = std::vector<std::uint32_t>;
/// Describing one takes time, and is only possible until the calculation goes on.
using LazySituation = std::function<Situation()>;
/// Told of each point at which a calculation looks at inputs, by their index.
using InputObserver = std::function<void(const LazySituation& situation, std::span<const std::uint32_t> inputs)>;

}  // namespace riffle::machine
