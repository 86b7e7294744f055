// Which parts of one object are dead, and which pointers into it are no longer valid.
//
// A library model that hands out a pointer, a reference or an iterator *lends* it. The loan remembers an address in the
// container, its *lender*, and that address's *generation*. When the standard says that what was handed out becomes
// invalid, the model invalidates the lender, and later loans get a new generation. So no memory has to move, and a
// slot that is erased and filled again does not revive the old pointers to it.
#pragma once

#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "interleave/model/value.hpp"

namespace riffle::model {

/// What Opcode::Life does to a range. extractor/library/models/lifetimes.hpp repeats these, and the next.
enum class LifeEvent : std::uint8_t {
  Begin,          // an object is made there
  Vacate,         // it is destroyed, and a write may make another in its place
  End,            // it is destroyed
  Free,           // the whole allocation is released
  Invalidate,     // the loans of the lenders there, for what lies `from` bytes in or later
  MayInvalidate,  // the same, where the code may not do so
  Rehash,         // the same, unless this thread has such a loan itself
  Bound,          // the elements behind the lender there now end `from` bytes in
  Dying,          // its destructor starts
};

/// What a loan points to.
enum class Lending : std::uint8_t {
  InPlace,  // memory of the lender's own object
  Apart,    // something that stands for the lender's contents, so to use it is to access the lender
  Hidden,   // the same for one of several elements, and it is not known which
};

/// The flags of Opcode::Touch.
inline constexpr int kWrites = 1;
inline constexpr int kMayNotRace = 2;  // a function with no body may synchronize what it does
inline constexpr int kMayNotUse = 4;   // or leave the memory alone
inline constexpr int kUpdates = 8;     // beside kWrites, of an atomic: it is a read-modify-write

/// A size that reaches the end of any object, but not its shadow.
inline constexpr std::int64_t kWholeObject = std::int64_t{1} << 38;
/// Where an object keeps the number of its Life.
inline constexpr std::int64_t kLifeOffset = std::int64_t{1} << 59;

/// The offset that a byte of shadow memory belongs to; any other as it is.
std::int64_t owning_offset(std::int64_t offset);

struct Model;
/// The field there, as the user knows it: what a model keeps in a container's shadow goes by the container's name.
std::string name_in_source(const Model& model, ObjectId object, std::int64_t offset);

/// Why a use is a memory error.
struct Fault {
  enum class Kind : std::uint8_t { Freed, Destroyed, Invalidated, PastTheEnd };

  Kind kind = Kind::Freed;
  SiteId since = 0;
  bool doubtful = false;
  std::int64_t size = 0;  // of what has died
};

class Life {
 public:
  /// Checks an access to a range. A write revives what was only vacated.
  std::optional<Fault> use(std::int64_t offset, std::int64_t size, bool writes);
  /// Gives the fault if the event is itself one, as a second free is.
  std::optional<Fault> change(LifeEvent event, std::int64_t offset, std::int64_t size, std::int64_t from, SiteId at);

  /// The generation of a loan that is made now. After `generations` of them the oldest number is used again, which
  /// sets `wrapped`.
  int lend(std::int64_t lender, int generations, bool& wrapped);
  /// The generation that the lender's valid loans have, if it has any.
  std::optional<int> current(std::int64_t lender) const;
  /// Checks a loan that points to `position`. An access needs an element there; a mere position does not.
  std::optional<Fault> redeem(std::int64_t lender, int generation, std::int64_t position, bool accesses) const;

  std::uint64_t hash() const;
  auto operator<=>(const Life&) const = default;

 private:
  static constexpr std::int64_t kAll = std::numeric_limits<std::int64_t>::max();

  struct Death {
    std::int64_t begin = 0;
    std::int64_t end = 0;
    LifeEvent by = LifeEvent::Free;
    SiteId at = 0;

    auto operator<=>(const Death&) const = default;
  };
  /// The positions from which its loans may be invalid, and from which they are.
  struct Generation {
    std::int64_t doubtful_from = kAll;
    std::int64_t invalid_from = kAll;

    auto operator<=>(const Generation&) const = default;
  };
  struct Lender {
    std::int64_t offset = 0;
    std::int64_t end = kAll;  // of its elements
    int current = 0;
    std::vector<Generation> generations;
    SiteId invalidated_at = 0;

    auto operator<=>(const Lender&) const = default;
  };

  Lender& lender_at(std::int64_t offset);
  void invalidate(std::int64_t offset, std::int64_t size, std::int64_t from, bool surely, SiteId at);

  std::vector<Death> deaths_;    // ordered
  std::vector<Lender> lenders_;  // ordered
};

}  // namespace riffle::model
