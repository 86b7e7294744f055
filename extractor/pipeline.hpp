// From a project with its spec bound to a Model: link, prepare, analyse, slice and lower.
#pragma once

#include "extractor/analysis/representation_choice.hpp"
#include "extractor/link/project.hpp"
#include "extractor/prepare/unknown_targets.hpp"

namespace riffle::extractor {

/// What the pipeline must know at its start, and only it can find out.
struct Guesses {
  std::set<std::string> demanded;  // see prepare/library_code.hpp
  RepresentationChoice representations;
  bool library_code = false;
  UnknownTargets::Policy targets = UnknownTargets::Policy::Follow;
  bool locks_are_taken = true;  // not so in a mutant
};

struct Modelled {
  model::Model model;
  std::vector<std::size_t> units;  // that the user named, or whose code was analysed
  std::string ir;                  // if the sources ask for it
  Guesses guesses;
};

Modelled build_model(Project& project, const Sources& sources);
/// The model of another scope. `guesses` are those that `build_model` has settled on.
model::Model build_other_model(const Project& project, const Sources& sources, Guesses guesses, model::Scope scope);

}  // namespace riffle::extractor
