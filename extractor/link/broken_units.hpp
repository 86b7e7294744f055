// A build often has units that riffle cannot compile, such as those that wait for a generated header. Nothing is known
// of one but its text. It is a gap if that spells a name which matters, and a listed assumption if not.
#pragma once

#include "extractor/units/units.hpp"
#include "interleave/model/model.hpp"

namespace riffle::extractor {

/// `analysed` are symbols.
void account_for_broken_units(const Units& units, const Catalog& catalog, const std::set<std::string>& analysed,
                              model::Model& model);

}  // namespace riffle::extractor
