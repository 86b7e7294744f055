// One translation unit, in the three stages that the Frontend schedules. Members throw InputError.
#pragma once

#include <memory>
#include <optional>

#include "extractor/frontend/commands.hpp"
#include "extractor/frontend/frontend.hpp"

namespace riffle::extractor {

class Unit {
 public:
  Unit(const Command& command, const Cache& cache);
  Unit(const Unit&) = delete;
  Unit& operator=(const Unit&) = delete;
  ~Unit();

  void parse();
  /// Only for the spec's unit.
  spec::Declarations read_spec(const std::optional<std::string>& name);
  void instantiate(const spec::Declarations& spec, bool library_code);
  /// One unit at a time.
  std::unique_ptr<llvm::Module> generate(llvm::LLVMContext& context, std::size_t index, Output& output);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace riffle::extractor
