// A work-stealing pool for jobs that last microseconds: its threads spin between jobs, and sleep only after a pause.
#pragma once

#include <atomic>
#include <cstddef>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace riffle::search {

class ThreadPool {
 public:
  using Work = std::function<void(std::size_t task, std::size_t worker)>;

  /// The caller's thread is one of them. The others start when there is first work for them.
  explicit ThreadPool(std::size_t workers);
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;
  ~ThreadPool();

  std::size_t size() const { return shares_.size(); }
  bool splits(std::size_t tasks) const { return size() > 1 && tasks >= kFewTasks; }
  /// Returns when all tasks are done. Each worker begins with its own run of neighbouring tasks.
  void run(std::size_t tasks, const Work& work);

 private:
  static constexpr std::size_t kFewTasks = 4;

  struct alignas(64) Share {
    std::atomic<std::size_t> next = 0;
    std::size_t end = 0;
  };

  void serve(std::size_t worker);
  void help(std::size_t worker);

  std::vector<Share> shares_;
  std::vector<std::thread> threads_;
  const Work* work_ = nullptr;
  std::atomic<unsigned> job_ = 0;
  std::atomic<bool> open_ = false;
  std::atomic<bool> dismissed_ = false;
  std::atomic<int> helping_ = 0;
  std::mutex failure_mutex_;
  std::exception_ptr failure_;
};

}  // namespace riffle::search
