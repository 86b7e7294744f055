// The verdicts of one run, ready for any rendering.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "interleave/findings.hpp"

namespace riffle::verdicts {

enum class Verdict : std::uint8_t { Holds, Violated, Inconclusive };

struct Card {
  std::string name;
  Verdict verdict = Verdict::Holds;
  bool gates = true;
  bool declared = false;  // a property of the spec's own
  Location declared_at;
  std::string code;
  std::string message;
  Location at;  // the line to blame
  std::optional<std::vector<Step>> trace;
  std::vector<std::string> assumed;  // the gaps in spite of which a counterexample stands
};

struct NeverRun {
  std::string handler;  // if it is a whole handler
  std::string cell;     // if it is a write
  Location at;
};

struct Limits {
  std::optional<std::int64_t> max_ops;
  std::optional<std::uint64_t> max_states;
  std::optional<std::uint64_t> max_memory;
  double timeout_seconds = 0;
};

struct Timing {
  double extract_seconds = 0;
  double search_seconds = 0;
};

struct Report {
  spec::Declarations spec;
  std::vector<Card> cards;
  std::string_view binding;
  Exploration exploration;
  std::vector<std::string> assumptions;
  std::map<std::string, int> objects;
  std::vector<NeverRun> never_run;
  std::vector<std::string> vacuous;

  std::string backend;
  Limits limits;
  std::map<std::string, std::string> inputs;
  std::optional<Timing> timing;

  std::string_view outcome() const;
  /// "handler[instance]", with the thread if it is one that the instance started.
  std::string label(const Step& step) const;
};

std::string_view word(Verdict verdict);
std::string_view word(Bound bound);
std::string_view word(Primitive primitive);

}  // namespace riffle::verdicts
