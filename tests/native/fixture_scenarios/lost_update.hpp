#include "properties.hpp"

extern "C" void scenario() {
  native::handler(2, [] { metrics::record_view(); });
  native::at_end([] { return metrics::page_views == 2; });
}
