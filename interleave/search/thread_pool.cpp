#include "interleave/search/thread_pool.hpp"

#include <algorithm>
#include <chrono>
#include <utility>

namespace riffle::search {
namespace {

constexpr std::size_t kMaxWorkers = 64;
constexpr auto kSpin = std::chrono::microseconds(200);

template <class T, class Test>
void await(const std::atomic<T>& value, Test ready) {
  const auto patience = std::chrono::steady_clock::now() + kSpin;
  for (T seen = value; !ready(seen); seen = value) {
    if (std::chrono::steady_clock::now() > patience) value.wait(seen);
  }
}

}  // namespace

ThreadPool::ThreadPool(std::size_t workers) : shares_(std::clamp<std::size_t>(workers, 1, kMaxWorkers)) {}

ThreadPool::~ThreadPool() {
  dismissed_ = true;
  ++job_;
  job_.notify_all();
  for (std::thread& thread : threads_) thread.join();
}

void ThreadPool::run(std::size_t tasks, const Work& work) {
  if (!splits(tasks)) {
    for (std::size_t task = 0; task < tasks; ++task) work(task, 0);
    return;
  }
  while (threads_.size() + 1 < size()) threads_.emplace_back(&ThreadPool::serve, this, threads_.size() + 1);
  for (std::size_t worker = 0; worker < size(); ++worker) {
    shares_[worker].next = tasks * worker / size();
    shares_[worker].end = tasks * (worker + 1) / size();
  }
  work_ = &work;
  open_ = true;
  ++job_;
  job_.notify_all();
  help(0);
  // A worker that has not turned up by now is not waited for.
  open_ = false;
  await(helping_, [](int helpers) { return helpers == 0; });
  if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
}

void ThreadPool::serve(std::size_t worker) {
  for (unsigned last = 0; !dismissed_;) {
    ++helping_;
    if (open_) help(worker);
    --helping_;
    helping_.notify_one();
    await(job_, [&](unsigned job) { return std::exchange(last, job) != job; });
  }
}

void ThreadPool::help(std::size_t worker) {
  try {
    for (std::size_t offset = 0; offset < size(); ++offset) {
      Share& share = shares_[(worker + offset) % size()];
      for (std::size_t task = share.next++; task < share.end; task = share.next++) (*work_)(task, worker);
    }
  } catch (...) {
    const std::lock_guard lock(failure_mutex_);
    failure_ = std::current_exception();
  }
}

}  // namespace riffle::search
