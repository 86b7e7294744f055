// What a report takes from searches of the same spec with other numbers of objects and keys.
#pragma once

#include "verdicts/report.hpp"

namespace riffle::verdicts {

/// Lets a trace in `other` decide a card that `report` has none for. Only a `larger` search overrules a verdict.
void adopt_traces(Report& report, const Report& other, bool larger);

/// Tells the cards that wanted more objects or keys why the search with these did not end.
void note_unfinished(Report& report, const model::Raised& tried, Bound stopped_by);

}  // namespace riffle::verdicts
