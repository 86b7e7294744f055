// A spec has up to three models, each with a search of its own: one for `memory-safe` and `data-race-free`, one for
// `serializable`, and one for all other cards. That one comes first, so the two others cannot use up its budget.
#pragma once

#include "cli/supervisor.hpp"
#include "interleave/explore.hpp"
#include "verdicts/gate.hpp"

namespace riffle::cli {

struct Searches {
  Supervisor& supervisor;
  StatusLine& status;
  SearchOptions options;
  verdicts::Gate gate;
  bool prints_text = false;  // so violations that are found early go to standard output
};

/// Adds to the extraction's inputs. The report has the automata of `stats`, but no times.
verdicts::Report search_and_judge(extractor::Extraction& extraction, const Searches& searches);

/// For a spec that has no model: every card is open, for that reason.
verdicts::Report judge_unchecked(const spec::Declarations& spec, const model::Gap& why, Bound stopped_by);

}  // namespace riffle::cli
