// What the runtime tells a sanitizer, and what it hides from one. All of it does nothing where none is linked.
#pragma once

// NOLINTBEGIN(readability-identifier-naming): the sanitizers' own names
extern "C" {
[[gnu::weak]] void __asan_load1(const void* address);
[[gnu::weak]] void* __asan_get_current_fake_stack();
[[gnu::weak]] void* __asan_addr_is_in_fake_stack(void* stack, const void* address, void** begin, void** end);
[[gnu::weak]] void __tsan_read1(const void* address);
[[gnu::weak]] void __tsan_acquire(void* address);
[[gnu::weak]] void __tsan_release(void* address);
[[gnu::weak]] void AnnotateIgnoreWritesBegin(const char* file, int line);
[[gnu::weak]] void AnnotateIgnoreWritesEnd(const char* file, int line);
[[gnu::weak]] void AnnotateIgnoreSyncBegin(const char* file, int line);
[[gnu::weak]] void AnnotateIgnoreSyncEnd(const char* file, int line);
}
// NOLINTEND(readability-identifier-naming)

namespace riffle::native {

inline bool under_asan() { return &__asan_load1 != nullptr; }
inline bool under_tsan() { return &__tsan_read1 != nullptr; }
inline bool is_sanitized() { return under_asan() || under_tsan(); }

/// To lock, wait or notify is to use the object, which a sanitizer does not see where the runtime does it.
inline void check_use(const void* object) {
  if (under_asan()) __asan_load1(object);
  if (under_tsan()) __tsan_read1(object);
}

/// AddressSanitizer keeps locals apart from the thread's real stack.
inline bool is_on_fake_stack(const void* address) {
  return under_asan() && __asan_addr_is_in_fake_stack(__asan_get_current_fake_stack(), address, nullptr, nullptr);
}

/// For riffle's own work on a thread of the user's. ThreadSanitizer sees neither accesses nor ordering in it.
struct Unobserved {
  Unobserved() {
    if (!under_tsan()) return;
    AnnotateIgnoreWritesBegin(__FILE__, __LINE__);
    AnnotateIgnoreSyncBegin(__FILE__, __LINE__);
  }
  Unobserved(const Unobserved&) = delete;
  Unobserved& operator=(const Unobserved&) = delete;
  ~Unobserved() {
    if (!under_tsan()) return;
    AnnotateIgnoreSyncEnd(__FILE__, __LINE__);
    AnnotateIgnoreWritesEnd(__FILE__, __LINE__);
  }
};

}  // namespace riffle::native
