// All that belongs to one thread: its frames, its private objects and its unknowns.
#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "interleave/model/arithmetic.hpp"
#include "interleave/model/bytes.hpp"
#include "interleave/model/library_words.hpp"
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
  /// Under weak memory orders: the thread may have released something since it last wrote here.
  bool dated = false;
};

/// Stands for the address in the expression of a widened or shared symbol, which keeps it known to come from a pointer.
inline constexpr model::Value kSomePointer = model::Value::shared(0);

/// An unknown value, and the set of values that it can still have on this path. One that is computed from others keeps
/// its expression, so that computing it again gives the same symbol (hash-consing).
struct Symbol {
  /// A deeper expression is widened or gives way to its term, so that a loop has finitely many states.
  static constexpr int kMaxDepth = 4;

  enum class Source : std::uint8_t {
    // A free choice: any value of its domain is possible, whatever other symbols are.
    Free,
    Load,     // what lies in outside memory at `left` + `right`
    Letters,  // the token of the text in outside memory at `left`
    Choice,   // a choice about `left`: which key it is, or whether the clause for type `right` catches it
    Joined,   // a Combination of `left` and `right`
    // A function of other symbols. To test it is a guess, unless it has a term.
    Compute,
    Compare,
    CompareReals,
    Convert,  // from the width `right`
    Pack,     // `parts` side by side
    Widened,  // depends on `left` and `right` in a way that is no longer kept
  };

  struct Expression {
    /// The one that goes with `source`.
    using Operator = std::variant<std::monostate, model::Arithmetic, model::Relation, model::RealOutcomes,
                                  model::Conversion, model::Combination>;

    Source source = Source::Free;
    Operator op;
    std::uint8_t width = 0;
    model::Value left;
    model::Value right;
    model::Bytes parts;

    bool applies(Operator wanted) const { return op == wanted; }
    bool operator==(const Expression&) const = default;
  };

  Expression expression;
  model::DomainId domain = 0;
  std::optional<model::UnknownId> name;
  std::optional<model::TermId> anchor;  // once the state knows of it
  std::uint32_t decided_at = 0;         // 1 + the last site that narrowed it or guessed about it; 0 for none
  std::uint8_t depth = 0;               // of its expression
  bool guessed = false;                 // a guess was made about something computed from it
  bool doubtful = false;                // other copies of it are not known to agree
  bool unshareable = false;             // it was refused an anchor
  bool bounds_loop = false;             // a loop that counts up to it is still going round

  bool guess() const {
    using enum Source;
    const Source source = expression.source;
    return source != Free && source != Load && source != Letters && source != Choice && source != Joined;
  }
};

struct Local {
  /// Set-up code and predicates belong to no handler.
  static constexpr int kSetup = -1;
  static constexpr int kCallable = -2;

  int handler = kSetup;
  std::vector<Frame> frames;
  std::vector<PrivateObject> objects;
  std::vector<Symbol> symbols;
  std::vector<model::Value> inputs;  // of a predicate, last first
  /// The unknown keys used with each kind of map, and the paths compared that lead to each class. See
  /// distinct_uses.hpp.
  std::vector<std::pair<model::ObjectId, model::Value>> keys;
  std::vector<std::pair<model::ObjectId, model::Value>> thread_locals;
  std::vector<model::Value> pretended;  // the mutexes that it only pretends to hold
  model::Value strand;
  model::SiteId born_at = 0;  // where it was spawned: traces show that line for operations inside libraries
  model::Value result;
  // For the instruction at hand.
  bool gap_noted = false;
  std::uint8_t checks_done = 0;

  template <class Visit>
  void for_each_root(Visit visit) {
    for (Frame& frame : frames) {
      for (model::Value& value : frame.registers) visit(value);
    }
    for (auto& [map, key] : keys) visit(key);
    for (auto& [global, copy] : thread_locals) visit(copy);
    for (model::Value& mutex : pretended) visit(mutex);
    visit(strand);
    visit(result);
  }

  /// Garbage collection that also canonicalizes the heap: drops what no root reaches, and numbers the rest in the order
  /// in which it is reached. Threads that differ only in garbage or in the order of allocation then compare equal.
  void collect();
  /// All of it in a few bytes, which are equal for equal collected Locals.
  std::string packed() const;
  static Local unpack(std::string_view packed);
};

/// The private objects and the unknowns that some values lead to, in the order in which they are met.
class Reachable {
 public:
  explicit Reachable(const Local& local);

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
