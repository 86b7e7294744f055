// C++ in, a Model out.
//
//   commands/  says how each file is compiled
//   units/     has each one compiled once, by frontend/, to IR and a catalog. policy/ says what is followed there and
//              what has a model in library/.
//   bind/      resolves the spec's names
//   link/      links what they can concern
//   writers/   knows who writes what, in all of the code
//   prepare/   writes entries, set-up code and stand-ins, and simplifies each function
//   analysis/  finds what pointers point to and what is relevant
//   lower/     turns the relevant part into the Model
//   cache/     keeps models, units and what preamble/ saves between runs
//
// survey/ is apart: it gathers what a scan needs to write specs of its own.
#pragma once

#include <map>
#include <string>

#include "extractor/footprint.hpp"
#include "extractor/sources.hpp"
#include "interleave/model/model.hpp"

namespace riffle::extractor {

struct Extraction {
  model::Model model;
  std::map<std::string, std::string> inputs;  // the non-system files of the units in use, each with its SHA-256
  std::vector<std::string> units;             // the main files of those units, as their commands have them
  Footprint footprint;
  std::string ir;  // if the sources ask for it
  /// Makes the model of another scope, from the units that are compiled already.
  std::function<model::Model(model::Scope, const model::Raised&)> other_model;
  /// Extracts again with more objects or keys. One call of either at a time.
  std::function<Extraction(const model::Raised&)> with_counts;
};

/// Throws InputError.
Extraction extract(const Sources& sources, const Observer& observer = {});

}  // namespace riffle::extractor
