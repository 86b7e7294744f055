// SIGINT, SIGTERM and SIGHUP end the process as they do by default, but only once it has tidied up.
#pragma once

#include <atomic>
#include <functional>
#include <list>

namespace riffle {

/// Call it first, before any library has replaced the handlers that the process was started with.
void handle_interrupts();

/// While it lives, an interrupt calls `undo` on another thread. The latest is called first.
class OnInterrupt {
 public:
  /// No interrupt is acted on between the start of `act` and the end of this constructor.
  OnInterrupt(const std::function<void()>& act, std::function<void()> undo);
  ~OnInterrupt();
  OnInterrupt(const OnInterrupt&) = delete;
  OnInterrupt& operator=(const OnInterrupt&) = delete;

 private:
  std::list<std::function<void()>>::iterator place_;
};

/// While it lives, an interrupt only sets a flag, and takes effect in the destructor. A second one does not wait.
class DeferredInterrupt {
 public:
  DeferredInterrupt();
  ~DeferredInterrupt();
  DeferredInterrupt(const DeferredInterrupt&) = delete;
  DeferredInterrupt& operator=(const DeferredInterrupt&) = delete;

  static const std::atomic<bool>& arrived();
};

}  // namespace riffle
