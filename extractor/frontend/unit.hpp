// C++ in; unoptimized IR and its catalog out. This is all that the rest knows of Clang.
//
// A unit is parsed, with most of the standard library's bodies skipped. Then the Instantiator instantiates the
// templates that riffle follows, and a model for each library function that has one. Last, Clang generates code for all
// that and for every function of the user's, and the Describer fills the catalog.
#pragma once

#include <memory>
#include <optional>

#include "extractor/commands/commands.hpp"
#include "extractor/units/compiled_unit.hpp"
#include "support/error.hpp"

namespace riffle::extractor {

/// The fault lies with this unit's code or flags.
class CompileError : public InputError {
  using InputError::InputError;
};

/// Members throw CompileError.
class Unit {
 public:
  struct Options {
    bool saves_preamble = false;
    bool leaks = false;  // its memory is left to the end of the process
  };

  Unit(const Command& command, const Cache& cache, Options options);
  Unit(const Unit&) = delete;
  Unit& operator=(const Unit&) = delete;
  ~Unit();

  void parse();
  /// Only for the spec's unit. Throws InputError.
  spec::Declarations read_spec(const std::optional<std::string>& name);
  /// `library_code`: containers get the standard library's own code as well as their models.
  CompiledUnit compile(const Demands& demands, bool library_code);
  /// So far.
  const Evidence& evidence() const;

 private:
  struct State;
  Options options_;
  std::unique_ptr<State> state_;
};

}  // namespace riffle::extractor
