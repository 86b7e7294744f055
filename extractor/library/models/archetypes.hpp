// Types for a scan to give to a template that the sources never instantiate. See survey/fitting.cpp.
#pragma once
#pragma clang system_header

#include "callables.hpp"

namespace __riffle {

/// A callback from outside that takes any arguments.
template <class R>
struct AnyCallback {
  template <class... A>
  R operator()(A&&... arguments) const {
    return callback<R, A...>(RIFFLE_PASS(arguments)...);
  }
};

namespace archetypes {
using Action = AnyCallback<void>;
using Function = AnyCallback<int>;
}  // namespace archetypes

}  // namespace __riffle
