// What -fsanitize=thread calls at each memory access. Every atomic operation is a step, and sequentially consistent.
#include <cstdint>
#include <cstring>

#include "accesses.hpp"
#include "fiber.hpp"
#include "harness.hpp"
#include "observers.hpp"
#include "sharing.hpp"

namespace native {

void before_access(const volatile void* address, std::size_t size, Access access, bool on_structure) {
  if (running == nullptr) return;
  const bool is_step = record_access(address, size, access != Access::Read);
  if (is_step) yield_unless_in_call();
  if (is_step && access == Access::Write) note_write(address);
  if (check_access(address, size, access, is_step)) note_race(on_structure);
}

void vacate(const void* address, std::size_t size) { before_access(address, size, Access::Vacate); }

void begin_call(const void* structure, bool writes) {
  if (running == nullptr) return;
  yield_unless_in_call();
  ++running->open_calls;
  if (structure != nullptr) before_access(structure, 1, writes ? Access::Write : Access::Read, true);
}

void end_call() {
  if (running != nullptr) --running->open_calls;
}

}  // namespace native

namespace {

using namespace native;

void plain(const volatile void* address, std::size_t size, bool writes) {
  before_access(address, size, writes ? Access::Write : Access::Read);
}

template <class T>
T begin_atomic(const volatile T* address) {
  if (running != nullptr) {
    const bool is_shared = record_access(address, sizeof(T), false);
    yield_unless_in_call();
    if (check_access(address, sizeof(T), Access::Atomic, is_shared)) note_race(false);
  }
  return *address;
}

template <class T>
T load(const volatile T* address, int order) {
  const T value = begin_atomic(address);
  order_load(address, order);
  return value;
}

// Completes the step that `begin_atomic` began.
template <class T>
void write_back(volatile T* address, T value, int order, bool is_update) {
  if (running != nullptr) {
    record_access(address, sizeof(T), true);
    note_write(address);
    order_store(address, order, is_update);
  }
  *address = value;
}

template <class T>
void store(volatile T* address, T value, int order) {
  begin_atomic(address);
  write_back(address, value, order, false);
}

template <class T>
T compare_exchange(volatile T* address, T expected, T desired, int success, int failure) {
  const T old = begin_atomic(address);
  order_load(address, old == expected ? success : failure);
  if (old == expected) write_back(address, desired, success, true);
  return old;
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

#define UPDATE_HOOK(T, name, result)                  \
  T name(volatile T* address, T operand, int order) { \
    const T old = load(address, order);               \
    write_back<T>(address, result, order, true);      \
    return old;                                       \
  }

#define ATOMIC_HOOKS(bits, T)                                                                                          \
  UPDATE_HOOK(T, __tsan_atomic##bits##_exchange, operand)                                                              \
  UPDATE_HOOK(T, __tsan_atomic##bits##_fetch_add, old + operand)                                                       \
  UPDATE_HOOK(T, __tsan_atomic##bits##_fetch_sub, old - operand)                                                       \
  UPDATE_HOOK(T, __tsan_atomic##bits##_fetch_and, (old & operand))                                                     \
  UPDATE_HOOK(T, __tsan_atomic##bits##_fetch_or, old | operand)                                                        \
  UPDATE_HOOK(T, __tsan_atomic##bits##_fetch_xor, old ^ operand)                                                       \
  T __tsan_atomic##bits##_load(const volatile T* address, int order) { return load(address, order); }                  \
  void __tsan_atomic##bits##_store(volatile T* address, T value, int order) { store(address, value, order); }          \
  T __tsan_atomic##bits##_compare_exchange_val(volatile T* address, T expected, T desired, int success, int failure) { \
    return compare_exchange(address, expected, desired, success, failure);                                             \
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

void __tsan_atomic_thread_fence(int order) { order_fence(order); }
void __tsan_atomic_signal_fence(int) {}
void __tsan_func_entry(void*) {}
void __tsan_func_exit() {}
}
