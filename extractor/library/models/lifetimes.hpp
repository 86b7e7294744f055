// How a model says what the standard does to lives, references and iterators; see interleave/model/life.hpp. All of it
// is left out of the model for the declared properties.
#pragma once
#pragma clang system_header

#include "base.hpp"

extern "C" {
// An event, a way of lending and flags must be constants in the call.
int __riffle_checks_memory() noexcept;
int __riffle_checks_outcomes() noexcept;
void __riffle_life(const volatile void*, long size, int event, long from) noexcept;
void __riffle_touch(const volatile void*, long size, int flags) noexcept;
void* __riffle_lend(const volatile void*, const volatile void* lender, int lending) noexcept;
void* __riffle_relend(const volatile void*, const volatile void* loan) noexcept;
void* __riffle_redeem(const volatile void* loan) noexcept;
int __riffle_untested(long) noexcept;
void __riffle_set_quietly(long*, long) noexcept;
// A read, which a trace calls by that literal if the object is dead.
int __riffle_read_to_be(const int*, const char* verb) noexcept;
void __riffle_end_thread_locals() noexcept;
[[noreturn]] void __riffle_misuse_of_memory(const char* what) noexcept;
}

namespace __riffle {

enum LifeEvent { kBegin, kVacate, kEnd, kFree, kInvalidate, kMayInvalidate, kRehash, kBound, kDying };
enum Lending { kInPlace, kApart, kHidden };
enum UseFlags { kWrites = 1, kMayNotRace = 2, kMayNotUse = 4 };
constexpr long kWholeObject = 1L << 38;

template <LifeEvent Event>
void happens(const volatile void* address, long size = 1, long from = 0) {
  __riffle_life(address, size, Event, from);
}

template <Lending How = kInPlace, class T>
T* lend(T* pointer, const volatile void* lender) {
  return static_cast<T*>(__riffle_lend(pointer, lender, How));
}

/// The pointer, valid for as long as the loan is.
template <class T>
T* relend(T* pointer, const volatile void* loan) {
  return static_cast<T*>(__riffle_relend(pointer, loan));
}

/// Checks that the loan is valid now, and gives a pointer that outlasts it.
template <class T>
T* redeem(T* loan) {
  return static_cast<T*>(__riffle_redeem(loan));
}
template <class T>
T& redeemed(T& loan) {
  return *__riffle::redeem(__builtin_addressof(loan));
}

/// Lenders are told apart by address. One that is not at an object's start differs from the lender of that object.
inline const volatile char* byte_of(const volatile void* object, long offset) {
  return static_cast<const volatile char*>(object) + offset;
}

// The structure of a container or a string is one location, which lies in its first byte.
inline void reads(const volatile void* structure) { __riffle_touch(structure, 1, 0); }
inline void writes(const volatile void* structure) { __riffle_touch(structure, 1, kWrites); }

template <class T>
void vacate(T* object) {
  happens<kVacate>(object, sizeof(T));
}

/// Ends what `make` has made.
template <class T>
void dispose(T* object) {
  __riffle::unmake(object);
  happens<kFree>(object);
}

/// For a class whose model keeps nothing in the object.
struct begin_life {
  RIFFLE_MODEL(class S, class... A)(Result<R>, S* self, A&&...) { happens<kBegin>(self, sizeof(S)); }
};
struct end_life {
  RIFFLE_MODEL(class S)(Result<R>, S* self) { __riffle::vacate(self); }
};

inline void refuse_end(bool is_end) {
  if (__riffle_checks_memory() && is_end) __riffle_misuse_of_memory("the end of a container is used as an element");
}
[[noreturn]] inline void refuse_position() { __riffle_misuse_of_memory("an iterator is moved outside its container"); }
inline void refuse_step_past_end(bool is_end) {
  if (__riffle_checks_memory() && is_end) __riffle_misuse_of_memory("the end of a container is incremented");
}

}  // namespace __riffle
