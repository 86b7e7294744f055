#pragma once

#include "extractor/survey/survey.hpp"

namespace riffle::extractor {

/// How much a starter spec attempts, and what earlier tries have shown of cells and classes, by name.
struct Scope {
  std::size_t cells = 4;   // each multiplies the states, so the rest are left for the user to switch on
  bool innermost = false;  // the handlers are the functions that write them, not those that are called from outside
  std::set<std::string> without_start;
  std::set<std::string> not_known;  // handlers write values that riffle cannot derive
  std::set<std::string> several;    // classes of which one object is not enough
};

/// The text of a spec file. Empty if it would have no handler.
std::string starter_spec(const Survey& survey, const Scope& scope);

}  // namespace riffle::extractor
