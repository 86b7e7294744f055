// A library's object is many places in memory, which a trace calls by the object's one name. Their values mean nothing
// in the user's code, and must not pass for the object's.
#pragma once

#include "verdicts/report.hpp"

namespace riffle::verdicts {

/// The names that each stand for one number or pointer, in any object of the model.
std::set<std::string> scalar_names(const model::Model& model);

/// Fills in each card's `inside`, and marks those accesses as minor for which another step of their statement can
/// stand.
void mark_internals(Report& report, const std::set<std::string>& scalars);

/// A step of the card's trace as it is shown: one inside a library's object says so, and has no values.
Step told_step(const Card& card, std::size_t index);

}  // namespace riffle::verdicts
