// A spec as plain data: what <riffle/spec.hpp> declares, with names not yet resolved.
#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "spec/formula.hpp"

namespace riffle {

struct Location {
  std::string file;
  int line = 0;
  int column = 0;

  bool known() const { return line != 0; }
  std::string str() const;
  auto operator<=>(const Location&) const = default;
};

}  // namespace riffle

namespace riffle::spec {

/// The number of a thread fits in a byte, and one more is for set-up.
inline constexpr int kMaxThreads = 255;
/// Every property has one bit in a machine word, as has every case and atom of a temporal one.
inline constexpr int kMaxProperties = 64;

inline constexpr const char* kMemorySafe = "memory-safe";
inline constexpr const char* kDataRaceFree = "data-race-free";
inline constexpr const char* kSerializable = "serializable";

/// From `between`, or from `any`.
struct Range {
  std::int64_t low = 0;
  std::int64_t high = 0;
  bool is_unsigned = false;  // how to read those two
  bool is_any = false;

  std::string str() const;
  bool operator==(const Range&) const = default;
};

/// `monostate` is an absent optional.
using Constant = std::variant<std::monostate, std::int64_t, double, std::string, Range>;

/// A function that reads or writes a store.
struct StoreFunction {
  enum class Kind : std::uint8_t { Read, Write, CompareExchange };

  Kind kind = Kind::Read;
  std::string name;
  std::vector<int> positions;  // of the value, or of the expected and the desired one

  bool operator==(const StoreFunction&) const = default;
};

/// The integers that a type can hold.
struct IntegerRange {
  int digits = 64;  // binary, without the sign
  bool is_signed = true;

  /// `word` is read as unsigned or as signed, as `of_signed_type` says.
  bool holds(std::int64_t word, bool of_signed_type) const {
    if (word < 0 && of_signed_type) return is_signed && (digits >= 63 || ~word >> digits == 0);
    return digits >= 64 || static_cast<std::uint64_t>(word) >> digits == 0;
  }
  bool holds(const Range& range) const {
    return range.is_any || (holds(range.low, !range.is_unsigned) && holds(range.high, !range.is_unsigned));
  }
};

struct Cell {
  enum class Kind : std::uint8_t { Variable, Calls, Size, Entry, Store };

  Kind kind = Kind::Variable;
  std::string name;
  Location at;
  int size = 0;  // of the type that predicates see, in bytes
  bool floating = false;
  IntegerRange range;  // what every type that the spec gives it can hold
  bool optional = false;
  int count = 0;  // from objects<N>(), else 0
  std::vector<Constant> initially;
  std::vector<StoreFunction> functions;
  std::vector<std::pair<int, std::string>> keys;  // only calls with these literals at these positions
};

struct Argument {
  enum class Kind : std::uint8_t { Any, InstanceIndex, OneOf };

  Kind kind = Kind::Any;
  std::vector<Constant> choices;
};

struct Row {
  int cell = 0;
  int code = 0;
};

struct Handler {
  std::string function;
  std::string lambda;  // the text that picks a lambda in `function`, if any
  Location at;
  std::optional<int> instances;
  std::optional<std::vector<Argument>> arguments;
  std::vector<int> after;
  bool repeats = false;
  bool unfair = false;
  std::string strand;
  std::vector<Row> rows;
  bool may_be_first = false;
  std::string file;  // that defines it, if the spec says

  std::string name() const { return lambda.empty() ? function : function + " " + lambda; }
  bool is_main() const { return name() == "main" || name() == "::main"; }
  bool is_destructor() const { return lambda.empty() && function.find('~') != std::string::npos; }
};

/// One value of `.over` or `.for_each`.
struct Member {
  std::int64_t word = 0;
  std::string text;  // a number, `true`, `false` or an enumerator's qualified name
};

/// What a name in a temporal formula stands for: a predicate, and its last argument if it is a family.
struct Atom {
  int predicate = 0;
  std::optional<std::int64_t> argument;

  bool operator==(const Atom&) const = default;
};

struct Property {
  enum class Kind : std::uint8_t {
    Step,
    Invariant,
    AtEnd,
    Reachable,
    Terminal,
    Predicate,
    Constraint,
    LeadsTo,
    Ltl,
    Claim,
  };

  Kind kind = Kind::Invariant;
  std::string name;
  Location at;
  std::vector<int> cells;  // of a temporal one, those of its predicates
  int code = -1;
  std::vector<std::string> formulas;  // for leads_to, the trigger and the response
  bool requires_trigger = false;
  std::string variable;         // of `.for_each`
  std::vector<Member> members;  // of that, or of `.over`
  std::vector<Atom> atoms;      // of a temporal one, over all of its cases

  /// A temporal property must hold in each case: for each value of its variable, if it has one.
  int cases() const { return members.empty() ? 1 : static_cast<int>(members.size()); }
  /// " for i = 2", or nothing if it has no variable.
  std::string naming(int one_case) const {
    return variable.empty() ? "" : " for " + variable + " = " + members[one_case].text;
  }
  bool temporal() const { return kind == Kind::LeadsTo || kind == Kind::Ltl; }
  /// Whether a finite run can decide it, by ending in a violation or, for `reachable`, in a witness.
  bool has_finite_witness() const { return is_safety() || kind == Kind::Reachable; }
  /// These are also judged under atomic steps.
  bool is_safety() const { return kind == Kind::Step || kind == Kind::Invariant || kind == Kind::AtEnd; }
  bool has_card() const { return kind != Kind::Terminal && kind != Kind::Predicate && kind != Kind::Constraint; }
};

/// What the spec says of a function, a class or a field, other than a handler or a cell.
struct Directive {
  enum class Kind : std::uint8_t { Objects, Returns, Ignore, MayThrow, MayIdle, Spawns, Benign, Mutex };

  Kind kind = Kind::Ignore;
  std::string name;
  Location at;
  /// For Spawns, the strand if there is one. For Mutex, each operation and then the function that does it.
  std::vector<Constant> values;
  bool repeats = false;  // of Spawns; a Mutex that does is recursive
};

struct Declarations {
  std::string name;
  Location at;
  std::vector<Cell> cells;
  std::vector<Handler> handlers;
  std::vector<Property> properties;
  std::vector<Directive> directives;
  int pool = 0;  // requests(k) or workers(k)
  bool pool_repeats = false;
  bool no_timeouts = false;
  bool sequential = false;
  bool closed_world = false;
  int callables = 0;
  std::vector<Handler> constructors;
  std::optional<Location> serializable;
  bool scan_rules = false;

  bool pooled(const Handler& handler) const { return pool > 0 && !handler.instances; }
  /// Whether one more call may come before the requests.
  bool has_first_call() const;
  /// How many threads run only this handler.
  int instances(const Handler& handler) const;
  /// Its place among the properties.
  std::optional<int> predicate(std::string_view called) const;
  /// A trigger or a response: a predicate's name as it stands, or else a propositional formula.
  Formula condition(const std::string& text) const;
  /// Of a temporal property.
  Formula formula_of(const Property& property) const;
  /// The place among its atoms of what a name in its formula means in that case.
  int atom(const Property& property, const std::string& written, int one_case) const;
  bool has_constraint() const;
  /// Whether a constraint speaks of the cell.
  bool constrains(int cell) const;
  /// Whether an entry or a store says how many keys there are.
  bool counts_keys() const;
};

/// One word of a spec, as the compiler evaluated it.
struct Fact {
  std::string key;
  Constant value;
  std::string type;  // for a cell's type: "real", "integer", "unsigned" or "bool"
  Location at;
  std::string spelling;  // of a Member
};

/// Throws InputError for an invalid spec. One with no handler is valid, as the facts of a scan are.
Declarations declare(std::string name, Location at, std::span<const Fact> facts);

}  // namespace riffle::spec
