#pragma once

#include <compare>
#include <cstdint>

namespace riffle::model {

using ObjectId = std::uint32_t;
using FunctionId = std::uint32_t;
using SiteId = std::uint32_t;
using DomainId = std::uint32_t;

/// What a register or a piece of memory holds.
struct Value {
  enum class Kind : std::uint8_t {
    Bits,     // `bits`, sign-extended; a truth value is 0 or 1
    Shared,   // a pointer: shared object `id`, offset `bits`
    Private,  // a pointer: object `id` of one thread, offset `bits`
    Code,     // function `id`
    Symbol,   // unknown `id` of one thread
    Anchor,   // unknown `id` on which all threads agree, first known to be in domain `bits`
    Unknown,  // in memory only: no two readers are known to agree on it
    Held,     // in private memory only: a mutex that its thread has locked `bits` times, first at site `id`
  };
  enum Flag : std::uint8_t {
    kPicked = 1,    // an index that was guessed, or a pointer computed from one
    kAnywhere = 2,  // a pointer whose offset is not known
    kDoubtful = 4,  // an anchor that came from a guess
  };

  Kind kind = Kind::Bits;
  std::uint8_t flags = 0;
  /// For a pointer to an assumed object, the path that led to it; for an exception, its type; for Held, the mode.
  std::uint16_t tag = 0;
  std::uint32_t id = 0;
  std::int64_t bits = 0;

  static constexpr Value of(std::int64_t bits) { return {.bits = bits}; }
  static constexpr Value shared(ObjectId object, std::int64_t offset = 0) {
    return {.kind = Kind::Shared, .id = object, .bits = offset};
  }
  static constexpr Value code(FunctionId function) { return {.kind = Kind::Code, .id = function}; }
  /// A null pointer that was a free choice. Code that uses it unchecked has the precondition that it is not null.
  static constexpr Value chosen_null() { return {.tag = 1}; }
  static constexpr Value unknown() { return {.kind = Kind::Unknown}; }

  bool is(Kind wanted) const { return kind == wanted; }
  bool known() const { return kind == Kind::Bits; }
  bool pointer() const { return kind == Kind::Shared || kind == Kind::Private; }
  bool unsettled() const { return kind == Kind::Symbol || kind == Kind::Anchor || kind == Kind::Unknown; }
  /// Equal as the program sees it, however each was reached.
  bool same(const Value& other) const { return kind == other.kind && id == other.id && bits == other.bits; }

  auto operator<=>(const Value&) const = default;
};

}  // namespace riffle::model
