#include "history.hpp"

#include <algorithm>

#include "harness.hpp"
#include "memory.hpp"

namespace native {

History history;

namespace {

constexpr std::uintptr_t kNullPageBytes = 4096;

// Outside the state, so that an object has the same clock in every schedule.
std::array<const volatile void*, std::tuple_size_v<decltype(History::released)>> synchronizers;

bool is_checked() { return history.is_kept && running != nullptr; }

Timeline& own_timeline() { return history.timelines[number_of(*running)]; }

const Clock& publish() {
  Timeline& timeline = own_timeline();
  timeline.published = timeline.known[number_of(*running)];
  return timeline.known;
}

Clock& clock_of(const volatile void* object) {
  const auto slot = std::ranges::find_if(synchronizers, [object](auto* known) { return known == object || !known; });
  if (slot == synchronizers.end()) fail("too-large");
  *slot = object;
  return history.released[slot - synchronizers.begin()];
}

void merge(Clock& into, const Clock& from) {
  std::ranges::transform(into, from, into.begin(), [](auto left, auto right) { return std::max(left, right); });
}

bool acquires(int order) { return order != __ATOMIC_RELAXED && order != __ATOMIC_RELEASE; }
bool releases(int order) { return order >= __ATOMIC_RELEASE; }

bool conflict(Access earlier, Access later) { return earlier >= Access::Write || later >= Access::Write; }

bool forbids(Access earlier, Access later) {
  return earlier == Access::Free || (earlier == Access::Vacate && later != Access::Free);
}

/// Calls `visit` with each earlier access to these bytes, and with whether it happens before the running fiber's.
template <class Visit>
void visit_earlier(std::size_t offset, std::size_t size, Visit visit) {
  const Clock& known = own_timeline().known;
  for (int number = 0; number < fibers.count; ++number) {
    const Timeline& timeline = history.timelines[number];
    for (int index = 0; index < timeline.known[number]; ++index) {
      const Event& event = timeline.events[index];
      if (event.offset < offset + size && offset < event.offset + event.size) {
        visit(event.access, index < known[number]);
      }
    }
  }
}

}  // namespace

void check_memory() { history.is_kept = true; }

// A step of its own, so that other threads can still see what this one did just before.
void fail_memory(bool races_with_death) {
  yield();
  fail(races_with_death ? "racing-memory-error" : "memory-error");
}

void check_alive(const void* address) {
  if (!is_checked()) return;
  visit_earlier(offset_of(address), 1, [](Access earlier, bool) {
    if (forbids(earlier, Access::Read)) fail_memory();
  });
}

bool check_access(const volatile void* address, std::size_t size, Access access, bool is_step) {
  if (!is_checked() || size == 0) return false;
  if (reinterpret_cast<std::uintptr_t>(address) < kNullPageBytes) fail_memory();
  const std::size_t offset = offset_of(address);
  if (offset == kNowhere) return false;
  bool is_dead = false;
  bool races = false;
  visit_earlier(offset, size, [&](Access earlier, bool is_ordered) {
    is_dead |= forbids(earlier, access);
    races |= !is_ordered && conflict(earlier, access);
  });
  if (is_dead) fail_memory(races);
  if (!is_step && access < Access::Vacate) return races;
  Timeline& timeline = own_timeline();
  std::uint8_t& count = timeline.known[number_of(*running)];
  const Event event{static_cast<std::uint32_t>(offset), static_cast<std::uint16_t>(size), access};
  // Or a loop that spins would never come back to a state.
  if (count > timeline.published && timeline.events[count - 1] == event) return races;
  if (count == timeline.events.size() || size > UINT16_MAX) fail("too-large");
  timeline.events[count++] = event;
  return races;
}

void order_spawn(int child) {
  history.timelines[child] = {};
  if (is_checked()) history.timelines[child].known = publish();
}

void order_join(int child) {
  if (is_checked()) merge(own_timeline().known, history.timelines[child].known);
}

void acquire_from(const volatile void* object) { order_load(object, __ATOMIC_ACQUIRE); }

void release_to(const volatile void* object) { order_store(object, __ATOMIC_RELEASE, true); }

void order_load(const volatile void* atomic, int order) {
  if (!is_checked()) return;
  Timeline& timeline = own_timeline();
  merge(acquires(order) ? timeline.known : timeline.for_acquire_fence, clock_of(atomic));
}

void order_store(const volatile void* atomic, int order, bool is_update) {
  if (!is_checked()) return;
  Clock& released = clock_of(atomic);
  if (!is_update) released = {};
  merge(released, releases(order) ? publish() : own_timeline().at_release_fence);
}

void order_fence(int order) {
  if (!is_checked()) return;
  Timeline& timeline = own_timeline();
  if (acquires(order)) merge(timeline.known, timeline.for_acquire_fence);
  if (releases(order)) timeline.at_release_fence = publish();
}

}  // namespace native
