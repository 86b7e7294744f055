#include "properties.hpp"

RateLimiter limiter;

extern "C" void scenario() {
  native::spawn([] {
    limiter.impl_->tokens = native::one_of({1, 2});
    native::handler(2, [] { limiter.try_acquire(); });
  });
  native::invariant([] { return limiter.impl_->tokens >= 0; });
  native::at_end([] { return limiter.impl_->tokens <= 0; });
}
