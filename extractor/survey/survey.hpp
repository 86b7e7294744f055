// What sources hold that a spec might speak of, by their syntax alone.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "extractor/catalog.hpp"
#include "extractor/sources.hpp"

namespace riffle::extractor {

struct Survey {
  struct State {
    enum class Kind : std::uint8_t { Flag, Enum, Number, Container, Callback };

    Kind kind = Kind::Number;
    std::string name;
    std::string declaration;  // in a spec
    Location at;
    std::optional<int> source;  // as for a Routine
    bool atomic = false;
    DeclKey owner;               // empty for a global
    bool beside_a_lock = false;  // its class has a mutex or an atomic
    TypeKey type;                // of an enum
  };

  /// Beside a function's Usage.
  struct Routine {
    std::string name;      // with its parameters where it is overloaded
    std::string selector;  // for a lambda that is registered somewhere: the text that picks it in the function `name`
    std::vector<bool> numbers;  // for each parameter, whether it is one
    std::set<DeclKey> reads;
    std::set<DeclKey> fills;  // the numbers that it writes with what comes from outside
    std::set<DeclKey> adds;   // and with what comes from its parameters
    DeclKey owner;
    std::optional<int> source;  // which of the given files defines it, unless a header does
    bool is_public = true;
    bool locks = false;
    bool waits = false;  // for a condition
  };

  /// A function that takes two values of an enum and gives a bool.
  struct Relation {
    std::string name;
    std::string type;
    std::string preamble;  // what a spec needs to call it
  };

  std::map<DeclKey, Usage> usage;
  std::map<DeclKey, State> states;
  std::map<DeclKey, Routine> routines;
  std::map<TypeKey, Relation> relations;
};

/// `sources.spec` is empty. Throws InputError.
Survey survey(const Sources& sources);

}  // namespace riffle::extractor
