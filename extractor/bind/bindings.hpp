// The spec's names, resolved to symbols, types and offsets.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "extractor/catalog.hpp"
#include "interleave/model/model.hpp"

namespace riffle::extractor {

/// Where a cell lies: in one global, or in every object of one class.
struct Home {
  std::string global;
  TypeKey owner;
  std::vector<std::int64_t> offsets;
};

struct BoundCell {
  bool found = false;
  std::vector<Home> homes;
  TypeKey type;  // of the variable, container or callable itself
  int bit_offset = 0;
  int bit_width = 0;
  DeclKey key;
  std::set<DeclKey> classes;        // that it is part of
  bool external = false;            // a global that any function can name
  std::set<std::string> functions;  // for `calls` of a function
  std::set<DeclKey> writers;        // for a store
};

struct StoreUse {
  int cell = 0;
  const spec::StoreFunction* function = nullptr;
};

/// A function that the spec names in `constructor`.
struct BoundConstructor {
  enum class Kind : std::uint8_t {
    Constructs,
    Returns,  // a new object
    SetsUp,   // the object that it is handed first
    RunsOnce,
  };

  Kind kind = Kind::RunsOnce;
  std::string symbol;
  TypeKey type;  // of that object
  const spec::Handler* declared = nullptr;
};

struct Bindings {
  std::vector<BoundCell> cells;
  std::vector<std::vector<std::string>> handlers;  // the symbols of each, with its overrides; none if it is missing
  std::map<std::string, const spec::Directive*> replaced;  // by `returns` and `ignore`
  std::map<std::string, std::vector<StoreUse>> stores;
  std::map<std::string, const spec::Directive*> spawns;
  std::vector<BoundCell> benign;
  std::vector<BoundConstructor> constructors;
  /// Under `scan_rules`: the classes of the objects that the calls share. All other arguments are a call's own.
  std::set<TypeKey> subjects;
  std::set<std::string> locks_by_name;  // see guess_mutexes
  std::set<std::string> may_throw;
  std::set<std::string> may_idle;
  std::map<TypeKey, int> populations;
  std::set<TypeKey> raised;      // those of them that riffle has counted, and not the spec
  std::vector<model::Gap> gaps;  // for names that match nothing
  int keys = 1;
};

/// Throws InputError for a name that is ambiguous or of the wrong kind.
Bindings bind(const spec::Declarations& spec, const Catalog& catalog, const model::Raised& raised);
/// Whether the name, with the rest of the handler, picks a function that is defined.
bool binds(const spec::Declarations& spec, const spec::Handler& handler, const Catalog& catalog);

}  // namespace riffle::extractor
