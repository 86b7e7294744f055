#include "properties.hpp"

void rebuild_index() {
  if (native::choose(2) == 1) throw std::exception();
}
Indexer indexer;

extern "C" void scenario() {
  native::handler(3, [] { indexer.reindex(); });
  native::invariant([] { return indexer.running_ <= 1; });
  native::at_end([] { return !indexer.busy_ && indexer.running_ == 0; });
}
