// The verdicts of one run, ready for any rendering.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "interleave/findings.hpp"

namespace riffle::verdicts {

enum class Verdict : std::uint8_t { Holds, Violated, Inconclusive };

/// What a card says if an interrupt left it open.
inline constexpr const char* kInterrupted = "The search was interrupted.";

struct Hint {
  std::string message;
  bool checked = false;
  std::vector<std::pair<Location, Location>> stretches;
};

/// How to extract the model again.
struct Command {
  std::string spec;
  std::vector<std::string> sources;
  std::string build_directory;
  std::vector<std::string> flags;
  std::vector<std::string> withheld;  // macros whose values are not kept
};

/// One of the things that keep a card from being decided.
struct Blocker {
  std::string code;
  std::string message;
  Location at;
  std::string spec_line;  // that settles it, if one can

  auto operator<=>(const Blocker&) const = default;
};

struct Card {
  std::string name;
  Verdict verdict = Verdict::Holds;
  bool gates = true;
  bool declared = false;  // a property of the spec's own
  Location declared_at;
  std::optional<std::string> claim;  // its formula, if it is one
  std::string code;
  std::string message;
  Location at;                // the line to blame
  model::GapSubject subject;  // of an inconclusive card
  std::optional<std::vector<Step>> trace;
  std::optional<StaleRead> stale_read;
  std::set<std::size_t> inside;  // the steps that are accesses within a library's object; see internals.hpp
  std::string seal;              // the digest of its trace, if it was read from an artifact
  std::optional<Hint> hint;
  std::vector<std::string> assumed;  // the gaps in spite of which a counterexample stands
  model::Raised raised;              // in the model that its trace is a run of
  std::vector<Blocker> blockers;     // of an inconclusive card: the gaps that it depends on

  bool is_about_memory() const { return name == spec::kMemorySafe || name == spec::kDataRaceFree; }
  /// Whether its being inconclusive counts for the outcome and for --require-all.
  bool must_be_decided() const { return gates && !is_about_memory(); }
};

/// Under `scan_rules`: one of the ways in which a card is violated, as a card of its own.
struct Violation {
  Card card;
  bool excusable = false;             // see Witness
  std::vector<std::string> subjects;  // likewise
  bool doubtful = false;              // likewise
  std::string unseen_order;           // a gap that could hide a lock or a wait, if there is one
};

struct Coverage {
  struct NeverRun {
    std::string handler;  // if it is a whole handler
    std::string cell;     // if it is a write
    Location at;
  };
  struct Operation {
    int op = 0;
    std::string action;
    Location at;
    Counts counts;
  };
  struct Handler {
    std::string name;
    Counts counts;
    std::vector<Operation> operations;
  };
  struct Property {
    std::string name;
    std::uint64_t writes = 0;  // of its cells
  };
  struct Transition {
    std::string from;
    std::string to;
    bool legal = true;
  };
  /// Of an enum type.
  struct Cell {
    std::string name;
    std::vector<std::string> values;
    std::vector<std::string> initial;
    std::vector<std::string> never_reached;
    std::vector<Transition> transitions;
  };
  struct Warning {
    std::string kind;
    std::string message;
    Location at;
  };

  bool lower_bounds = false;
  std::vector<NeverRun> never_run;
  std::vector<std::string> vacuous;
  std::vector<Handler> handlers;
  std::vector<Property> properties;
  std::vector<Cell> cells;
  std::vector<Warning> warnings;
};

/// The model with one safeguard taken away.
struct Mutant {
  std::string change;
  Location at;
  std::vector<std::string> by;  // the gating cards that it makes violated
  bool undecided = false;       // there are none, but not all hold either

  bool caught() const { return !by.empty(); }
};

struct Limits {
  std::optional<std::int64_t> max_ops;
  std::optional<std::uint64_t> max_states;
  std::optional<std::uint64_t> max_memory;
  double timeout_seconds = 0;
};

struct Stats {
  struct Automaton {
    std::string property;
    std::uint64_t states = 0;
    std::uint64_t product_states = 0;
  };

  double extract_seconds = 0;
  double search_seconds = 0;
  std::vector<Automaton> automata;
};

struct Report {
  std::string spec;
  std::vector<std::string> handlers;  // as steps number them
  std::vector<std::pair<std::string, int>> instances;
  std::optional<int> requests;
  std::optional<int> workers;
  std::map<std::string, int> objects;
  model::Raised raised;
  std::set<std::string> constraints;  // those that held a state back
  std::vector<std::string> assumptions;

  std::vector<Card> cards;
  std::vector<Violation> violations;  // not in the artifact, nor are the races
  std::set<Race> races;
  std::string binding;
  Exploration exploration;
  Coverage coverage;
  std::optional<std::vector<Mutant>> mutants;

  std::string backend;
  Limits limits;
  std::map<std::string, std::string> inputs;
  std::map<std::string, std::string> build_inputs;  // files that decide what is compiled, and how
  std::set<std::string> absent;                     // files that were looked for in vain
  std::optional<Command> command;
  std::optional<std::vector<std::string>> gate_failures;  // artifacts of 0.2 do not say
  std::optional<Stats> stats;

  /// Null if there is none.
  const Card* card(std::string_view name) const;
  std::vector<std::string> card_names() const;
  std::string_view outcome() const;
  /// "handler[instance]", with the thread if it is one that the instance started.
  std::string label(const Step& step) const;
};

std::string_view word(Verdict verdict);
std::string_view word(Bound bound);
std::string_view word(Primitive primitive);

}  // namespace riffle::verdicts
