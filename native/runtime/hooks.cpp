// What the instrumented code and the harness call.
#include <stdlib.h>

#include <exception>

#include "client.hpp"

using namespace riffle::native;

namespace {

struct Placed {
  const void* address;
  int64_t layout;
};

constexpr size_t kRemembered = 1021;
constexpr int64_t kUnreported = -1;

/// Spares riffle a report at every use of a field.
Placed reported[kRemembered];
const void* main_stack;

/// The objects that the harness has made with `new`.
struct Made {
  const void* object;
  const Made* next;
};
const Made* made;

}  // namespace

extern "C" {

/// Ends with a null address.
extern const Placed __riffle_globals[];

int __riffle_site() { return self ? self->site : 0; }

void __riffle_at(int site) {
  if (self) self->site = site;
}

void __riffle_reach(int64_t flags) {
  if (self && newest_thread->number != 0) report(Kind::Reach, __builtin_frame_address(0), flags);
}

int64_t __riffle_report(Kind kind, int64_t value) { return self ? report(kind, nullptr, value) : int64_t{kProceed}; }

int64_t __riffle_before(Kind kind, const void* address, int64_t size, int64_t flags) {
  return self && is_watched(address, size) ? report(kind, address, flags, size) : kUnreported;
}

void __riffle_after(int64_t answer, Kind kind, const void* address, int64_t result) {
  if (answer != kUnreported) report(kind, address, result);
}

void __riffle_object(const void* address, int64_t layout) {
  // The locals of set-up code are gone before any handler starts.
  const bool fleeting = (address > __builtin_frame_address(0) && address < main_stack) || is_on_fake_stack(address);
  if (!self || (self->number == 0 && fleeting)) return;
  Placed& last = reported[(reinterpret_cast<size_t>(address) + layout) % kRemembered];
  if (last.address == address && last.layout == layout) return;
  last = {address, layout};
  report(Kind::Object, address, layout);
}

void* __riffle_find(int64_t type, int64_t number) {
  return reinterpret_cast<void*>(report(Kind::Find, reinterpret_cast<void*>(number), type));
}

void __riffle_own(const void* object) { made = new Made{object, made}; }

int64_t __riffle_owns(const void* object) {
  const Made* one = made;
  while (one && one->object != object) one = one->next;
  return one ? 1 : 0;
}

int64_t __riffle_integer(int64_t unknown) { return __riffle_report(Kind::Ask, unknown); }

double __riffle_real(int64_t unknown) { return __builtin_bit_cast(double, __riffle_integer(unknown)); }

void* __riffle_blank(int64_t size) { return calloc(1, size); }

void __riffle_throw() { throw std::exception(); }

__attribute__((constructor(102))) static void report_globals(int /*count*/, char** arguments) {
  main_stack = static_cast<const void*>(arguments);
  for (const Placed* global = __riffle_globals; global->address; ++global)
    __riffle_object(global->address, global->layout);
}
}
