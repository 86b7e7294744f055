// C++ in, a Model out.
//
//   frontend/  parses, swaps in library/'s models and generates IR
//   bind/      resolves the spec's names
//   prepare/   writes entries, set-up code and stand-ins, and simplifies each function
//   analysis/  finds what pointers point to and what is relevant
//   lower/     turns the relevant part into the Model
//   cache/     keeps models and preambles between runs
//
// survey/ is apart: it proposes a spec for sources that have none.
#pragma once

#include <map>
#include <string>

#include "extractor/footprint.hpp"
#include "extractor/sources.hpp"
#include "interleave/model/model.hpp"

namespace riffle::extractor {

struct Extraction {
  model::Model model;
  std::map<std::string, std::string> inputs;  // every non-system file that was read, and its SHA-256
  Footprint footprint;
};

/// Throws InputError.
Extraction extract(const Sources& sources);

}  // namespace riffle::extractor
