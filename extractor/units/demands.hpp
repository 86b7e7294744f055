// A unit is compiled with code for all of the user's functions, so one compilation serves every spec. Five things cost
// too much to compile just in case, and a spec can demand them:
//
//   - a member of a template that the unit itself never uses
//   - a system header's code, where the spec names something in it
//   - the stand-in for a function that the spec names in `store` or `spawns`
//   - the standard library's own code for containers, beside their models (see prepare/representations.hpp)
//   - for a scan, the survey, and all the members of the templates that may be its subjects (see survey/fitting.hpp)
//
// A unit says what it has left out. It is compiled again only for a spec whose demands touch that.
#pragma once

#include <set>
#include <string>

#include "spec/declarations.hpp"

namespace riffle::extractor {

/// What a unit would compile differently if a spec named it.
struct Latent {
  std::set<std::string> templates;        // the qualified names of members that have no instance
  std::set<std::string> scopes;           // the bare names of third parties' classes and namespaces
  std::set<std::string> dynamic_classes;  // of those, the ones with virtual functions
  std::set<std::string> functions;        // the qualified names of those that could have a stand-in
};

/// Names are as the spec writes them.
struct Demands {
  std::set<std::string> followed;  // handlers and cells
  std::set<std::string> called;    // functions that the spec says anything else of
  std::set<std::string> stores;    // of those
  std::set<std::string> spawns;
  bool subjects = false;

  static Demands of(const spec::Declarations& spec);
  /// Those that make a difference to such a unit.
  Demands within(const Latent& latent) const;

  bool operator==(const Demands&) const = default;
};

/// A closed program has few unknowns, so it is likely to want the library's code, and gets it from the start.
bool starts_with_library_code(const spec::Declarations& spec);

/// "ns::Shop::stock" for "ns::Shop::stock.count", and "Shop::buy" for "Shop::buy(int)".
std::string_view declared_name(std::string_view written);

/// "Shop" and "buy" for "ns::Shop<int>::buy". The first is empty for a bare name.
std::pair<std::string, std::string> scope_and_identifier(std::string_view name);

}  // namespace riffle::extractor
