#include "memory.hpp"

#include <dlfcn.h>
#include <link.h>

#include <algorithm>
#include <cstring>
#include <span>

#include "accesses.hpp"
#include "fiber.hpp"
#include "history.hpp"

extern "C" {
void* __libc_malloc(std::size_t size);
void __libc_free(void* block);
}

namespace native {
namespace {

constexpr std::size_t kHeapBytes = 256 << 10;
constexpr std::size_t kAlignment = alignof(std::max_align_t);

// A heap for each fiber makes addresses independent of the schedule. The last one is for set-up.
struct Arena {
  alignas(4096) std::byte stacks[kMaxFibers][kStackBytes];
  std::byte heaps[kMaxFibers + 1][kHeapBytes];
} arena;

std::array<std::uint32_t, kMaxFibers + 1> heap_used;
std::span<std::byte> globals;
bool setting_up;

std::size_t distance(const volatile void* address, const void* base) {
  return reinterpret_cast<std::uintptr_t>(address) - reinterpret_cast<std::uintptr_t>(base);
}

// It lies just before the block.
std::size_t& size_of(void* block) { return static_cast<std::size_t*>(block)[-1]; }

// No block is used twice, so a dangling pointer never leads to a live object.
void* allocate(int heap, std::size_t size) {
  const std::size_t taken = (size + 2 * kAlignment) / kAlignment * kAlignment;
  if (size >= kHeapBytes || taken > kHeapBytes - heap_used[heap]) fail("too-large");
  std::byte* block = static_cast<std::byte*>(std::memset(arena.heaps[heap] + heap_used[heap], 0, taken)) + kAlignment;
  heap_used[heap] += taken;
  size_of(block) = size;
  return block;
}

int find_globals(dl_phdr_info* object, std::size_t, void* library) {
  if (object->dlpi_addr != static_cast<link_map*>(library)->l_addr) return 0;
  // The library is linked with -z norelro, so it has one writable segment.
  for (const auto& segment : std::span(object->dlpi_phdr, object->dlpi_phnum)) {
    if (segment.p_type != PT_LOAD || (segment.p_flags & PF_W) == 0) continue;
    if (!globals.empty()) __builtin_trap();
    globals = {reinterpret_cast<std::byte*>(object->dlpi_addr + segment.p_vaddr), segment.p_memsz};
  }
  return 1;
}

// Each part's size is read after the part that holds it was visited, so one order serves to save and to restore.
template <class Visit>
void visit_parts(Visit visit) {
  visit(globals.data(), globals.size());
  visit(heap_used.data(), sizeof heap_used);
  visit(arena.heaps[kMaxFibers], heap_used[kMaxFibers]);
  visit(&fibers.count, sizeof fibers.count);
  for (int number = 0; number < fibers.count; ++number) {
    Fiber& fiber = fibers.all[number];
    visit(&fiber, sizeof fiber);
    visit(fiber.stack_low, stack_top(number) - fiber.stack_low);
    visit(arena.heaps[number], heap_used[number]);
  }
  if (!history.is_kept) return;
  visit(history.released.data(), sizeof history.released);
  for (int number = 0; number < fibers.count; ++number) {
    Timeline& timeline = history.timelines[number];
    visit(&timeline, offsetof(Timeline, events));
    visit(timeline.events.data(), timeline.known[number] * sizeof(Event));
  }
}

}  // namespace

void* load_library(const char* path) {
  void* library = dlopen(path, RTLD_NOW);
  link_map* map = nullptr;
  if (library == nullptr || dlinfo(library, RTLD_DI_LINKMAP, &map) != 0) return nullptr;
  dl_iterate_phdr(find_globals, map);
  return library;
}

void end_set_up() { setting_up = false; }

std::byte* stack_top(int fiber) { return std::end(arena.stacks[fiber]); }

std::size_t offset_of(const volatile void* address) {
  if (const std::size_t offset = distance(address, &arena); offset < sizeof arena) return offset;
  if (const std::size_t offset = distance(address, globals.data()); offset < globals.size()) {
    return sizeof arena + offset;
  }
  return kNowhere;
}

std::size_t memory_bytes() { return sizeof arena + globals.size(); }

void save_state(std::string& bytes) {
  bytes.clear();
  visit_parts([&](const void* part, std::size_t size) { bytes.append(static_cast<const char*>(part), size); });
}

void restore_state(const std::string& bytes) {
  const char* next = bytes.data();
  visit_parts([&](void* part, std::size_t size) {
    std::memcpy(part, next, size);
    next += size;
  });
}

}  // namespace native

extern "C" {

// Instrumented code calls this before its first constructor.
void __tsan_init() { native::setting_up = true; }

void* malloc(std::size_t size) noexcept {
  using namespace native;
  if (running != nullptr) return allocate(number_of(*running), size);
  return setting_up ? allocate(kMaxFibers, size) : __libc_malloc(size);
}

void free(void* block) noexcept {
  using namespace native;
  if (offset_of(block) == kNowhere) {
    __libc_free(block);
  } else if (history.is_kept) {
    before_access(block, size_of(block), Access::Free);
  }
}

// No run reaches exit, and the C library's list of destructors is not part of the state.
int __cxa_atexit(void (*)(void*), void*, void*) noexcept { return 0; }
}
