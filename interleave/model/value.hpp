#pragma once

#include <compare>
#include <cstdint>
#include <optional>

namespace riffle::model {

using ObjectId = std::uint32_t;
using FunctionId = std::uint32_t;
using SiteId = std::uint32_t;
using DomainId = std::uint32_t;
using TermId = std::uint32_t;     // see solver/terms.hpp
using UnknownId = std::uint32_t;  // in Model::unknowns
/// Numbers the chain of fields or parameters that led to a pointer. 0 is none.
using PathId = std::uint16_t;

enum class LockMode : std::uint8_t { Exclusive, Recursive, Shared, Strand };

/// An unknown value in shared memory. All threads that read it agree on it.
struct Anchor {
  TermId term = 0;      // under which the state keeps what the run has found out about it
  DomainId domain = 0;  // its possible values when it was shared
  std::optional<UnknownId> name;
  bool doubtful = false;      // it was computed from a guess
  bool from_pointer = false;  // it was computed from an address

  bool operator==(const Anchor&) const = default;
};

/// The state of a locked mutex that only one thread can reach.
struct HeldLock {
  LockMode mode = LockMode::Exclusive;
  SiteId locked_at = 0;
  std::int64_t depth = 0;
};

/// What a register or a piece of memory holds. States are full of these, so each kind's payload is packed into the same
/// 16 bytes: use the factory and the accessors of the kind.
class Value {
 public:
  enum class Kind : std::uint8_t {
    Bits,     // the number `bits`, sign-extended; a truth value is 0 or 1
    Shared,   // a pointer to byte `bits` of shared object `id`
    Private,  // a pointer to byte `bits` of the thread's own object `id`
    Code,     // function `id`
    Symbol,   // the thread's own unknown `id`
    Anchor,   // see as_anchor()
    Unknown,  // in memory only: an unknown on which no two readers are known to agree
    Held,     // in private memory only; see as_held_lock()
  };

  /// Exception types with higher ids do not fit.
  static constexpr ObjectId kMaxThrownTypes = 0xffff;

  constexpr Value() = default;
  constexpr Value(Kind of_kind, std::uint32_t with_id, std::int64_t with_bits = 0)
      : kind(of_kind), id(with_id), bits(with_bits) {}

  static constexpr Value of(std::int64_t bits) { return {Kind::Bits, 0, bits}; }
  static constexpr Value shared(ObjectId object, std::int64_t offset = 0) { return {Kind::Shared, object, offset}; }
  static constexpr Value own_object(std::uint32_t object) { return {Kind::Private, object}; }
  static constexpr Value code(FunctionId function) { return {Kind::Code, function}; }
  static constexpr Value symbol(std::uint32_t symbol) { return {Kind::Symbol, symbol}; }
  static constexpr Value unknown() { return {Kind::Unknown, 0}; }

  bool is(Kind wanted) const { return kind == wanted; }
  bool known() const { return kind == Kind::Bits; }
  bool pointer() const { return kind == Kind::Shared || kind == Kind::Private; }
  bool symbolic() const { return kind == Kind::Symbol || kind == Kind::Anchor || kind == Kind::Unknown; }
  /// Equal as the program sees it, however each was reached.
  bool same(const Value& other) const { return kind == other.kind && id == other.id && bits == other.bits; }

  // Bits.
  /// A null pointer that was a free choice. Code that uses it unchecked has the precondition that it is not null.
  static constexpr Value chosen_null() { return Value().marked(kChosenNull); }
  /// True of such a null pointer and of the addresses of its fields.
  bool from_chosen_null() const { return has(kChosenNull); }
  Value as_from_chosen_null() const { return marked(kChosenNull); }

  // Bits and pointers.
  /// Whether it is an index that riffle picked for an unknown one, or was computed from such an index.
  bool picked() const { return has(kPicked); }
  Value as_picked(bool is_picked = true) const { return marked(kPicked, is_picked); }

  // Pointers.
  bool offset_unknown() const { return has(kOffsetUnknown); }
  Value with_offset_unknown() const { return marked(kOffsetUnknown); }
  /// One object may stand for several of its class. Two different paths to it tell that they might be distinct.
  PathId path() const { return pointer() && !has(kThrown) ? extra_ : 0; }
  Value with_path(PathId path) const { return marked(kThrown, false).with_extra(path); }
  /// For an exception: the object that stands for its type.
  std::optional<ObjectId> thrown_type() const { return has(kThrown) ? std::optional<ObjectId>(extra_) : std::nullopt; }
  Value thrown_as(ObjectId type) const { return marked(kThrown).with_extra(static_cast<std::uint16_t>(type)); }

  // Unknown.
  /// What a write at an unknown index may or may not have changed.
  static constexpr Value weakly_updated() { return unknown().marked(kDoubtful); }
  bool is_weakly_updated() const { return kind == Kind::Unknown && has(kDoubtful); }

  // Anchor. A name that does not fit is dropped, which only costs a trace its label.
  static Value of(const Anchor& anchor) {
    return Value(Kind::Anchor, anchor.term, anchor.domain)
        .marked(kDoubtful, anchor.doubtful)
        .marked(kFromPointer, anchor.from_pointer)
        .with_extra(static_cast<std::uint16_t>(anchor.name && *anchor.name < 0xffff ? *anchor.name + 1 : 0));
  }
  Anchor as_anchor() const {
    return {id, static_cast<DomainId>(bits), extra_ != 0 ? std::optional<UnknownId>(extra_ - 1) : std::nullopt,
            has(kDoubtful), has(kFromPointer)};
  }

  // Held.
  static Value of(const HeldLock& lock) {
    return Value(Kind::Held, lock.locked_at, lock.depth).with_extra(static_cast<std::uint16_t>(lock.mode));
  }
  HeldLock as_held_lock() const { return {static_cast<LockMode>(extra_), id, bits}; }

  /// All but `id` and `bits` as one number, for hashing and saving.
  std::uint32_t header() const { return static_cast<std::uint32_t>(kind) | marks_ << 4U | extra_ << 12U; }
  static Value from_header(std::uint32_t header, std::uint32_t id, std::int64_t bits) {
    return Value(static_cast<Kind>(header & 0xf), id, bits)
        .marked(static_cast<std::uint8_t>(header >> 4))
        .with_extra(static_cast<std::uint16_t>(header >> 12));
  }

  auto operator<=>(const Value&) const = default;

  Kind kind = Kind::Bits;

 private:
  enum Mark : std::uint8_t {
    kPicked = 1,
    kOffsetUnknown = 2,
    kDoubtful = 4,
    kChosenNull = 8,
    kFromPointer = 16,
    kThrown = 32,
  };

  bool has(Mark mark) const { return (marks_ & mark) != 0; }
  constexpr Value marked(std::uint8_t marks, bool on = true) const {
    Value copy = *this;
    copy.marks_ = static_cast<std::uint8_t>(on ? marks_ | marks : marks_ & ~marks);
    return copy;
  }
  constexpr Value with_extra(std::uint16_t extra) const {
    Value copy = *this;
    copy.extra_ = extra;
    return copy;
  }

  std::uint8_t marks_ = 0;
  std::uint16_t extra_ = 0;

 public:
  std::uint32_t id = 0;
  std::int64_t bits = 0;
};

static_assert(sizeof(Value) == 16);

}  // namespace riffle::model
