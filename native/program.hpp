// What riffle must know of the compiled program to make sense of its events, which index these tables.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "interleave/model/model.hpp"

namespace riffle::native {

enum class Sanitizer : std::uint8_t { None, Address, Thread };

/// "AddressSanitizer", as its reports have it.
std::string_view name_of(Sanitizer sanitizer);

/// A variable and the fields that lead into it. Each has its qualified name, and an inherited field a second one.
using Path = std::vector<std::vector<std::string>>;

/// Whether the name of a cell, in a spec or a trace, means what lies at that path or something around it.
bool designates(std::string_view name, const Path& path);

/// A part of an object that a trace may name.
struct Member {
  enum class Kind : std::uint8_t { Scalar, Mutex, Condition, Sequence, Callable, Opaque };

  Kind kind = Kind::Opaque;
  Path path;
  std::int64_t offset = 0;
  std::int64_t size = 0;
  model::ValueType type;
  int bit_offset = 0;
  int bit_width = 0;
  bool in_library = false;  // so the model may keep it in another form
  /// Routines: one gives a sequence's length or whether a callable is set, and one sets an empty callable.
  std::optional<int> probe;
  std::optional<int> installer;
};

struct Layout {
  std::vector<Member> members;
  std::vector<std::pair<std::string, std::int64_t>> objects;  // of the user's classes, and their offsets
  bool made_on_first_use = false;
};

/// A value that the harness asks for.
struct Unknown {
  enum class Source : std::uint8_t { Argument, InstanceIndex, Result };

  std::string name;  // as `choose` steps have it
  Source source = Source::Argument;
  model::ValueType type;
  std::int64_t fallback = 0;
};

/// A function that the spec or a trace speaks of.
struct Callee {
  std::string name;
  std::vector<std::string> counters;  // cells
  bool replaced = false;              // by `returns` or `ignore`
  std::string symbol;
  std::optional<int> result;  // the routine that makes one
  std::string no_result;      // or why none can be made
};

struct Entry {
  std::string function;
  int routine = 0;
};

struct Program {
  std::string executable;
  Sanitizer sanitizer = Sanitizer::None;
  std::string symbolizer;  // gives the lines in its reports
  std::vector<Location> sites{Location{}};
  std::vector<Layout> layouts;
  std::vector<std::string> classes;
  std::map<int, std::string> no_object;  // classes that cannot be constructed, and why
  std::vector<Unknown> unknowns;
  std::vector<Callee> callees;
  std::vector<std::string> missing;  // symbols
  /// The harness's functions go by number.
  int routines = 0;
  /// By the size of what they construct, so that an owner comes before its members.
  std::multimap<std::int64_t, int, std::greater<>> setup;
  /// By handler. A virtual method has one for each override.
  std::map<std::string, std::vector<Entry>> entries;
  std::map<std::string, std::string> no_entry;  // and why
  bool uses_asio = false;
  bool uses_fences = false;

  /// The kinds of all that goes by that name.
  std::set<Member::Kind> kinds_of(std::string_view name) const;
};

/// What the traces need of a program.
struct Demand {
  const spec::Declarations& spec;
  std::map<std::string, int> objects;  // by class
  Sanitizer sanitizer = Sanitizer::None;
  std::set<std::string> handlers;
  std::set<std::string> cells;
  std::set<std::string> choices;
  std::set<std::string> user_files;  // as traces name them
  bool checks_containers = false;
};

template <class Number>
Number number_in(const spec::Constant& constant) {
  if (const auto* real = std::get_if<double>(&constant)) return static_cast<Number>(*real);
  if (const auto* range = std::get_if<spec::Range>(&constant)) return static_cast<Number>(range->low);
  const auto* integer = std::get_if<std::int64_t>(&constant);
  return integer ? static_cast<Number>(*integer) : 0;
}

template <class T>
int append(std::vector<T>& table, T row) {
  table.push_back(std::move(row));
  return static_cast<int>(table.size()) - 1;
}

}  // namespace riffle::native
