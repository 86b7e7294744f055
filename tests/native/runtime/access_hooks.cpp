// What -fsanitize=thread calls at each memory access. Every atomic operation is a step, and sequentially consistent.
#include <cstdint>
#include <cstring>

#include "fiber.hpp"
#include "observers.hpp"
#include "sharing.hpp"

namespace {

using native::running;

void plain(const volatile void* address, std::size_t size, bool writes) {
  if (running == nullptr || !native::record_access(address, size, writes)) return;
  native::yield();
  if (writes) native::note_write(address);
}

template <class T>
T load(const volatile T* address) {
  if (running != nullptr) {
    native::record_access(address, sizeof(T), false);
    native::yield();
  }
  return *address;
}

// Completes the step that `load` began.
template <class T>
void write_back(volatile T* address, T value) {
  if (running != nullptr) {
    native::record_access(address, sizeof(T), true);
    native::note_write(address);
  }
  *address = value;
}

void* copy(void* target, const void* source, std::size_t size) {
  plain(source, size, false);
  plain(target, size, true);
  return std::memmove(target, source, size);
}

}  // namespace

#define PLAIN_HOOKS(size)                                                          \
  void __tsan_read##size(void* address) { plain(address, size, false); }           \
  void __tsan_write##size(void* address) { plain(address, size, true); }           \
  void __tsan_unaligned_read##size(void* address) { plain(address, size, false); } \
  void __tsan_unaligned_write##size(void* address) { plain(address, size, true); }

#define UPDATE_HOOK(T, name, result)            \
  T name(volatile T* address, T operand, int) { \
    const T old = load(address);                \
    write_back<T>(address, result);             \
    return old;                                 \
  }

#define ATOMIC_HOOKS(bits, T)                                                                          \
  UPDATE_HOOK(T, __tsan_atomic##bits##_store, operand)                                                 \
  UPDATE_HOOK(T, __tsan_atomic##bits##_exchange, operand)                                              \
  UPDATE_HOOK(T, __tsan_atomic##bits##_fetch_add, old + operand)                                       \
  UPDATE_HOOK(T, __tsan_atomic##bits##_fetch_sub, old - operand)                                       \
  UPDATE_HOOK(T, __tsan_atomic##bits##_fetch_and, (old & operand))                                     \
  UPDATE_HOOK(T, __tsan_atomic##bits##_fetch_or, old | operand)                                        \
  UPDATE_HOOK(T, __tsan_atomic##bits##_fetch_xor, old ^ operand)                                       \
  T __tsan_atomic##bits##_load(const volatile T* address, int) { return load(address); }               \
  T __tsan_atomic##bits##_compare_exchange_val(volatile T* address, T expected, T desired, int, int) { \
    const T old = load(address);                                                                       \
    if (old == expected) write_back(address, desired);                                                 \
    return old;                                                                                        \
  }

extern "C" {

PLAIN_HOOKS(1)
PLAIN_HOOKS(2)
PLAIN_HOOKS(4)
PLAIN_HOOKS(8)
PLAIN_HOOKS(16)
ATOMIC_HOOKS(8, std::uint8_t)
ATOMIC_HOOKS(16, std::uint16_t)
ATOMIC_HOOKS(32, std::uint32_t)
ATOMIC_HOOKS(64, std::uint64_t)

void __tsan_vptr_read(void** slot) { plain(slot, sizeof *slot, false); }
void __tsan_vptr_update(void** slot, void*) { plain(slot, sizeof *slot, true); }
void* __tsan_memcpy(void* target, const void* source, std::size_t size) { return copy(target, source, size); }
void* __tsan_memmove(void* target, const void* source, std::size_t size) { return copy(target, source, size); }

void* __tsan_memset(void* target, int value, std::size_t size) {
  plain(target, size, true);
  return std::memset(target, value, size);
}

void __tsan_atomic_thread_fence(int) {}
void __tsan_atomic_signal_fence(int) {}
void __tsan_func_entry(void*) {}
void __tsan_func_exit() {}
}
