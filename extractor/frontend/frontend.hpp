// C++ in; one module of unoptimized IR and its Catalog out. This is all that the rest knows of Clang.
//
// Units parse side by side. Once the spec is known, each one forces out what the spec names, swaps library
// functions for their models, and generates code, in order, into one LLVM context.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "extractor/catalog.hpp"
#include "extractor/frontend/commands.hpp"
#include "extractor/sources.hpp"

namespace llvm {
class LLVMContext;
class Module;
}  // namespace llvm

namespace riffle::extractor {

/// What the units have produced so far.
struct Output {
  Catalog catalog;
  spec::Declarations spec;
  std::string spec_symbol;
  std::vector<std::string> callables;  // symbols; each takes the spec's address
  Evidence evidence;
  std::set<std::string> assumptions;  // about how the build was read
};

class Cache;

/// Members throw InputError.
class Frontend {
 public:
  /// Compiles the spec and the sources. Given a build and no sources, it picks the units that mention the spec's names.
  Frontend(const Sources& sources, Commands commands, const Cache& cache, bool library_code = false);
  Frontend(const Frontend&) = delete;
  Frontend& operator=(const Frontend&) = delete;
  ~Frontend();

  /// Where units are picked from a build: adds those that define these functions. False if there are none.
  bool add_definitions(const std::vector<std::string>& names);
  /// A new copy each time.
  std::unique_ptr<llvm::Module> link();
  const Output& output() const { return output_; }

 private:
  void compile(const std::vector<Command>& commands);

  const Sources& sources_;
  Commands commands_;
  const Cache& cache_;
  std::unique_ptr<llvm::LLVMContext> context_;
  std::vector<std::unique_ptr<llvm::Module>> modules_;  // the spec's first
  Output output_;
};

}  // namespace riffle::extractor
