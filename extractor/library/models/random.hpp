// A random integer is any one within its distribution's bounds.
#pragma once
#pragma clang system_header

#include "base.hpp"

namespace __riffle {

namespace uniform_integers {
struct call {
  RIFFLE_MODEL(class S, class Engine, class Bounds)(Result<R>, S*, Engine& engine, const Bounds& bounds) {
    // How often the engine is called is up to the library, which only an engine of the user's can tell.
    static_cast<void>(engine());
    if constexpr (!is_called<Engine>("std::")) skip([&] { static_cast<void>(engine()); });
    const R low = bounds.a();
    const R high = bounds.b();
    const R number = unknown<R>();
    if (low <= high && (number < low || number > high)) __builtin_unreachable();
    return number;
  }
  RIFFLE_MODEL(class S, class Engine)(Result<R> result, S* self, Engine& engine) {
    return run(result, self, engine, self->param());
  }
};
}  // namespace uniform_integers

}  // namespace __riffle
