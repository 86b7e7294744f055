#include "properties.hpp"

std::atomic<int> rebuilds;
void ThreadPool::submit(std::function<void()> task) { native::spawn(std::move(task)); }
void IndexWriter::rebuild() { ++rebuilds; }
ThreadPool pool;
IndexWriter writer;
SearchService search(pool, writer);

extern "C" void scenario() {
  native::handler(2, [] { search.warm_up(); });
  native::at_end([] { return rebuilds == 1; });
}
