// All that belongs to one thread: its frames, its private objects and its unknowns.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "interleave/model/bytes.hpp"
#include "interleave/model/value.hpp"

namespace riffle::machine {

struct Frame {
  model::FunctionId function = 0;
  std::uint32_t pc = 0;  // in a caller, that of the call
  std::vector<model::Value> registers;
};

struct PrivateObject {
  model::ObjectId origin = 0;
  model::Bytes bytes;
};

/// An unknown. One that is computed from others remembers how, so that computing it again agrees.
struct Symbol {
  enum class Source : std::uint8_t {
    Free,
    Load,     // what lies at `left` + `right`; free, and forgets `left` once that is dead
    Choice,   // likewise, a free choice about `left`: which key it is, whether a clause catches it
    Joined,   // likewise, the text that is made of `left` and `right`
    Compute,  // the rest are guesses
    Compare,
    CompareReals,
    Convert,
    Pack,     // `parts` side by side
    Blurred,  // depends on `left` and `right` in a way that is no longer kept
  };

  struct Recipe {
    Source source = Source::Free;
    std::uint8_t variant = 0;
    std::uint8_t width = 0;
    model::Value left;
    model::Value right;
    model::Bytes parts;

    bool operator==(const Recipe&) const = default;
  };

  Recipe recipe;
  model::DomainId domain = 0;
  std::int32_t name = -1;        // in Model::unknowns
  std::int32_t anchor = -1;      // once shared
  std::uint32_t decided_at = 0;  // the last site that narrowed it or guessed about it, from 1
  std::uint8_t depth = 0;
  bool guessed = false;   // a guess was made about something computed from it
  bool doubtful = false;  // other copies of it are not known to agree
  bool unshareable = false;
  bool bounds_loop = false;  // a loop that counts up to it is still going round

  bool guess() const { return recipe.source >= Source::Compute; }
};

struct Local {
  /// Set-up code and predicates belong to no handler.
  static constexpr int kSetup = -1;
  static constexpr int kCallable = -2;

  int handler = kSetup;
  std::vector<Frame> frames;
  std::vector<PrivateObject> objects;
  std::vector<Symbol> symbols;
  std::vector<std::int64_t> inputs;                            // of a predicate, last first
  std::vector<std::pair<model::ObjectId, model::Value>> keys;  // the unknown key used with each kind of map
  std::vector<std::pair<model::ObjectId, model::Value>> thread_locals;
  model::Value strand;
  model::SiteId born_at = 0;  // stands for its operations that have no line of the user's
  model::Value result;
  bool gap_noted = false;  // for the instruction at hand

  template <class Visit>
  void for_each_root(Visit visit) {
    for (Frame& frame : frames) {
      for (model::Value& value : frame.registers) visit(value);
    }
    for (auto& [map, key] : keys) visit(key);
    for (auto& [global, copy] : thread_locals) visit(copy);
    visit(strand);
    visit(result);
  }

  /// Drops what no root reaches, and numbers the rest in the order in which it is reached.
  void collect();
  /// Equal for equal collected Locals.
  std::string key() const;
};

/// The private objects and the unknowns that some values lead to, in the order in which they are met.
class Reach {
 public:
  explicit Reach(const Local& local);

  void add(const model::Value& value);
  bool has(const model::Value& value) const;
  /// Gives an object or an unknown its place in the order.
  void renumber(model::Value& value) const;

  const std::vector<std::uint32_t>& objects() const { return objects_; }
  const std::vector<std::uint32_t>& symbols() const { return symbols_; }

 private:
  const Local& local_;
  std::vector<std::uint32_t> objects_;
  std::vector<std::uint32_t> symbols_;
  std::vector<std::int32_t> object_places_;
  std::vector<std::int32_t> symbol_places_;
};

}  // namespace riffle::machine
