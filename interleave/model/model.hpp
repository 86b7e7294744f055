// A Model is all that the search knows of a program: sliced code, memory, and the spec bound to both.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "interleave/model/bytes.hpp"
#include "interleave/model/code.hpp"
#include "interleave/model/domain.hpp"
#include "interleave/model/library_words.hpp"
#include "interleave/model/life.hpp"
#include "interleave/model/safeguard.hpp"
#include "spec/declarations.hpp"

namespace riffle::model {

/// A set of slicing criteria: what a piece of code or state can decide. That is who runs, an assertion, a memory error,
/// a data race, or what is written to each cell. Cells may share a bit, which only makes a gap spoil more cards.
using Criteria = std::uint64_t;
inline constexpr Criteria kScheduling = 1;
inline constexpr Criteria kAssertions = 2;
/// Decides no card, and is in the model for another reason.
inline constexpr Criteria kKept = 4;
inline constexpr Criteria kLifetimes = 8;
inline constexpr Criteria kRaces = 16;
/// No model is for both.
inline constexpr Criteria kOutcomes = kRaces;
inline constexpr Criteria kEverything = ~Criteria{0};
constexpr Criteria cell_criterion(std::size_t cell) { return Criteria{32} << (cell % 59); }

/// Shadow memory lies past the end of any object, `kShadowScale` bytes for each byte of it.
inline constexpr std::int64_t kShadowBase = std::int64_t{1} << 40;
inline constexpr std::int64_t kShadowScale = 512;
constexpr std::int64_t shadow_of(std::int64_t offset) { return kShadowBase + offset * kShadowScale; }

/// How many keys the model of a map can tell apart.
inline constexpr int kMapCapacity = 16;

inline constexpr std::int64_t kAbsentWord = -0x7fffffffffffffff;

/// The handle of a thread that set-up code started.
inline constexpr std::int64_t kOutsideThread = -1;

/// The name of the counters of how often callbacks with unknown targets were called.
inline constexpr const char* kCallsOfCallbacks = "the number of calls of a callback";

/// The number that stands for a string's contents: 0 if it is empty, and otherwise never a valid address.
std::int64_t text_token(std::string_view text);

/// Why a card is inconclusive, most fundamental first.
enum class Reason : std::uint8_t {
  UnimplementedOperation,
  UnknownCell,
  UnmodeledWrite,
  CellEscapes,
  UnknownCall,
  SeveralObjects,
  UnknownValue,
  Unsupported,
  UnresolvedCitation,
  Truncated,
  Budget,
  DataRace,
  WeakMemory,
  Vacuous,
};
std::string_view code_of(Reason reason);

/// Whether it only says that the search may have missed runs. Those that it found are real all the same.
constexpr bool only_hides_runs(Reason reason) {
  using enum Reason;
  return reason == Truncated || reason == Budget || reason == DataRace || reason == WeakMemory || reason == Vacuous;
}

/// What a gap is about, for tools that act on it.
struct GapSubject {
  enum class Kind : std::uint8_t { None, Function, Cell, Class };

  Kind kind = Kind::None;
  std::string name;  // of a cell, as the spec writes it

  static GapSubject function(std::string name) { return {Kind::Function, std::move(name)}; }
  static GapSubject cell(std::string name) { return {Kind::Cell, std::move(name)}; }
  static GapSubject of_class(std::string name) { return {Kind::Class, std::move(name)}; }
  auto operator<=>(const GapSubject&) const = default;
};
/// "function", "cell" or "class"; empty for None.
std::string_view word_for(GapSubject::Kind kind);
GapSubject::Kind subject_kind_called(std::string_view word);

/// riffle raises a count to this at most.
inline constexpr int kMaxRaised = 3;

/// The counts that riffle has raised by itself, where the spec gives none.
struct Raised {
  std::map<std::string, int> objects;  // by class
  int keys = 1;

  bool any() const { return !objects.empty() || keys > 1; }
  bool operator==(const Raised&) const = default;
};

/// The count that would close a `several-objects` gap. Both are 0 if there is none.
struct Shortage {
  int objects = 0;  // of the class that is the gap's subject
  int keys = 0;

  auto operator<=>(const Shortage&) const = default;
};

/// Something that riffle could not follow exactly. approximation.hpp makes these.
struct Gap {
  enum class Effect : std::uint8_t {
    Spoils,   // the cards that depend on `criteria`
    Doubts,   // a counterexample that passes here
    Assumes,  // it is listed
  };

  Reason reason = Reason::Unsupported;
  Location at;
  std::string message;  // the cause, then the way out
  Criteria criteria = kEverything;
  bool stops = false;  // the handler cannot be followed past it
  int handler = -1;    // the one at fault, if that leaves the others' bindings standing
  Effect effect = Effect::Spoils;
  GapSubject subject;
  bool only_values = false;  // it leaves a cell's value unknown, and hides no access
  Shortage shortage;
  std::string spec_line;  // that settles it, if one can

  Gap needing(Shortage counts) && {
    shortage = counts;
    return std::move(*this);
  }
  Gap about(GapSubject what) && {
    subject = std::move(what);
    return std::move(*this);
  }
  auto operator<=>(const Gap&) const = default;
};

/// What the search must check of an access, since the extractor could not rule it out.
struct Checks {
  bool race = false;
  bool life = false;  // what it uses may be dead, or a loan
  bool null = false;  // its pointer is from shared state, and may be null; that of a free may be from outside

  bool any() const { return race || life || null; }
};

struct Site {
  Location at;
  bool user = false;  // in the user's own code, not in a library
  bool in_loop = false;
  bool in_c = false;  // and not in C++
  bool writes_cell = false;
  int op = 0;  // for an operation, its number in program order
  Criteria criteria = 0;
  // For showing the model: what an operation does to what, and where a call or a spawn may go.
  std::string action;
  std::vector<std::string> subjects;
  std::vector<FunctionId> callees;
  Checks checks;
  std::string missing_guard;     // of an access that may race: the lock that most of its rivals hold
  std::string pointer;           // of one whose pointer may be null: the variables that it is read from
  bool changes_outcome = false;  // a write that `serializable` counts
  std::string verb;              // what the program does, where that is not what the model's access does
};

/// How to show a value.
struct ValueType {
  enum class Kind : std::uint8_t { Signed, Unsigned, Bool, Real, Pointer, Text };

  Kind kind = Kind::Signed;
  int size = 8;
  std::map<std::int64_t, std::string> enumerators;

  bool operator==(const ValueType&) const = default;
  bool is_integer() const { return kind == Kind::Signed || kind == Kind::Unsigned; }
  std::string show(std::int64_t bits) const;
  std::string show(const Domain& domain) const;
  /// The reverse of `show`, for the kinds that are numbers.
  std::optional<std::int64_t> parse(std::string_view text) const;
  bool is_number() const { return kind != Kind::Pointer && kind != Kind::Text; }
  /// Whether its values name cases, and are no amounts to compute with.
  bool is_label() const { return !is_integer() || !enumerators.empty(); }
  /// Those of the type's values that are in the range; empty unless it has all of them.
  Domain values_in(const spec::Range& range, int width) const;
};

/// Where an unknown value comes from.
enum class Provenance : std::uint8_t {
  Outside,  // a function with no body, which need not give every value of its type
  Input,    // a parameter, a clock, a hash or the state before the run, which may be anything
  Start,    // a cell's `.initially`
};

struct Unknown {
  std::string name;
  ValueType type;
  Domain domain;
  int argument_of = -1;  // the handler whose `args` lists its values
  std::string doubt;     // if it has values that the code may not produce: why
  Provenance provenance = Provenance::Outside;
  std::optional<Clock> clock;  // that it is a reading of
  std::string why_any;         // of state that the sources give a starting value, or seem to
};

/// Offsets `offset + k * stride` below `end`, or `offset` alone if `stride` is 0.
struct Offsets {
  std::int64_t offset = 0;
  std::int64_t stride = 0;
  std::int64_t end = 0;

  auto operator<=>(const Offsets&) const = default;
};

/// A name for tracked state, for traces.
struct Field {
  /// What it is of the variable with that name. All but the first lie in shadow memory.
  enum class Part : std::uint8_t { Whole, Presence, Key, Value, Upkeep };

  Offsets where;
  std::string name;
  ValueType type;
  Criteria criteria = 0;
  std::int64_t size = 0;
  Part part = Part::Whole;
  Offsets slots;  // of a map's presence flags, keys or values: where each slot has its own

  std::string name_at(std::int64_t offset) const;
};

/// Where one instance of a declared cell lies in an object.
struct CellSite {
  int cell = 0;
  std::int64_t offset = 0;
  std::int64_t host = 0;                 // the offset of the object that it is a field of
  std::optional<std::int64_t> presence;  // of an optional's flag
  std::optional<std::int64_t> holder;    // of the map or callable that the cell speaks of
};

/// A variable or a field that the spec names, where it lies in an object.
struct NamedRange {
  static constexpr int kBenign = -1;

  std::int64_t offset = 0;
  std::int64_t size = 0;
  int cell = kBenign;

  bool holds(std::int64_t at) const { return offset <= owning_offset(at) && owning_offset(at) < offset + size; }
};

/// A handler whose caller keeps the object at that offset alive.
struct Keeper {
  int handler = 0;
  std::int64_t offset = 0;
};

/// A global, or a place in the code that makes objects.
struct Object {
  enum class Kind : std::uint8_t {
    Global,
    Constant,
    Made,
    Assumed,  // made in set-up: the `peers` objects that stand for all of their class
    Counted,  // made in set-up: the objects of a class whose number the spec gives
  };

  Kind kind = Kind::Global;
  std::string name;
  Bytes initial;
  std::vector<Field> fields;
  std::vector<CellSite> cells;
  std::vector<ObjectId> bases;  // for an object that stands for a type: all that it derives from
  Location born_at;             // if the user's code makes it
  std::int64_t stride = 0;      // if it is several pre-existing objects: the size of each
  std::vector<NamedRange> ranges;
  std::vector<Keeper> keepers;
  int peers = 1;  // of an Assumed one: more than 1 once its class's count has been raised

  /// Whether it is one object that exists from the start, and not a place that makes them.
  bool is_static() const { return kind == Kind::Global || kind == Kind::Constant; }
};

/// Beside `spec::Cell`, what the sources say of it.
struct Cell {
  ValueType type;
  int bit_offset = 0;
  int bit_width = 0;            // 0 unless a bit-field
  std::string owner;            // the class of a field
  bool absent_as_word = false;  // for a store: kAbsentWord means that there is no value
  bool has_value = true;        // false for a set, or a map of objects
  /// For `calls` of a callable member: the shared counter that calls through it add to.
  std::optional<ObjectId> counter;
  Criteria influence = 0;
};

/// Whether the letters behind a pointer from outside, such as a `char*` parameter, can change while handlers run.
enum class OutsideText : std::uint8_t {
  Constant,         // nothing that runs could write them
  AssumedConstant,  // nothing is seen to write them, but a function with no body could
  Changing,         // some code writes letters through such a pointer, or hands it on to be written
};

/// Which cards a model is for. Each kind has its own slice, so that neither slows or changes the other.
enum class Scope : std::uint8_t {
  Declared,  // the spec's properties, deadlocks and assertions
  Memory,    // `memory-safe` and `data-race-free`
  Outcomes,  // `serializable`
  /// Only to ask for a model: one of Memory that also checks the accesses which locks keep apart.
  Unguarded,
};

struct Model {
  spec::Declarations spec;
  std::vector<Function> functions;
  std::vector<Object> objects;
  std::vector<Site> sites;
  std::vector<Unknown> unknowns;
  std::vector<std::string> messages;
  std::vector<Gap> gaps;           // count once a handler reaches them
  std::vector<Gap> standing_gaps;  // count in any case
  std::vector<std::string> assumptions;
  std::map<std::string, int> populations;  // how many objects of each class there are
  std::vector<Safeguard> safeguards;

  std::vector<Cell> cells;                          // as in `spec.cells`
  std::vector<std::optional<FunctionId>> handlers;  // as in `spec.handlers`; each takes the instance's number
  std::vector<FunctionId> callables;                // predicates and rows
  std::optional<FunctionId> setup;                  // initializers and constructors
  std::optional<ObjectId> base_exception;           // the type std::exception
  int keys = 1;                                     // how many keys of a map are modelled
  OutsideText outside_text = OutsideText::Constant;
  /// If set-up starts threads: an added handler that stands for set-up itself, and that all others start after.
  std::optional<int> constructors;

  Scope scope = Scope::Declared;
  std::optional<ObjectId> loan;  // the origin of loans
  /// Set if all that is left to check is races on declared cells, and who unlocks. The search for the declared cards
  /// sees both, so it decides them if it has no gap that meets these criteria.
  std::optional<Criteria> seen_by_declared;
  Raised raised;

  // For `serializable`, by handler. One that writes nothing is left out of `handlers`.
  std::vector<std::optional<ObjectId>> results;  // where each instance leaves a pointer to its result
  std::vector<bool> splits;                      // whether it may not be one atomic step
  /// Pointers that riffle keeps to objects, and no handler uses. They would keep a part from being replaced by an
  /// equal.
  std::vector<ObjectId> idle_pointers;

  bool checks_memory() const { return scope == Scope::Memory; }
  bool checks_outcomes() const { return scope == Scope::Outcomes; }
  /// The field that holds an offset, with the element's index if it is one of several.
  std::pair<const Field*, std::string> field_at(ObjectId object, std::int64_t offset) const;
};

}  // namespace riffle::model
