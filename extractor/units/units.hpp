// All the translation units of a check. Each is compiled once, side by side with the others, and kept in the cache.
#pragma once

#include <future>
#include <vector>

#include "extractor/commands/commands.hpp"
#include "extractor/units/compiled_unit.hpp"

namespace riffle::extractor {

/// The spec's unit is the first, if there is one, and the others follow in the order in which their definitions count.
/// Members throw InputError if the spec or a source that the user named does not compile.
class Units {
 public:
  Units(const Sources& sources, const Commands& commands, const Cache& cache, const Observer& observer);

  /// Compiles those of these units again that lack the standard library's own code. False if none does.
  bool add_library_code(std::vector<std::size_t> places);

  std::size_t size() const { return units_.size(); }
  const Command& command(std::size_t place) const { return commands_[place]; }
  const CompiledUnit& operator[](std::size_t place) const { return units_[place]; }
  const std::optional<CompiledSpec>& spec() const { return units_.front().header.spec; }
  /// Of all that has been compiled.
  const Evidence& evidence() const { return evidence_; }

 private:
  void announce(spec::Declarations declarations);
  void obtain_all(const std::vector<std::size_t>& places, bool library_code);
  CompiledUnit obtain(const Command& command, bool library_code);
  CompiledUnit obtain_spec(const Command& command, bool library_code);
  CompiledUnit obtain_source(const Command& command, bool library_code);

  const Sources& sources_;
  const Cache& cache_;
  const Observer& observer_;
  std::vector<Command> commands_;
  std::vector<CompiledUnit> units_;
  Evidence evidence_;
  std::promise<spec::Declarations> spec_read_;
  std::shared_future<spec::Declarations> declarations_ = spec_read_.get_future();
  bool spec_announced_ = false;
};

}  // namespace riffle::extractor
