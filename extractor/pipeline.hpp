// From a project with its spec bound to a Model: link, prepare, analyse, slice and lower.
#pragma once

#include "extractor/link/project.hpp"

namespace riffle::extractor {

struct Modelled {
  model::Model model;
  std::vector<std::size_t> units;  // that the user named, or whose code was analysed
  std::string ir;                  // if the sources ask for it
};

Modelled build_model(Project& project, const Sources& sources);

}  // namespace riffle::extractor
