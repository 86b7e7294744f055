// One translation unit after the front end: its IR, and enough about it to decide what to link without reading the IR.
#pragma once

#include <llvm/ADT/StringRef.h>

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "extractor/cache/cache.hpp"
#include "extractor/catalog.hpp"
#include "extractor/units/demands.hpp"

namespace riffle::extractor {

/// A function or a variable of the unit's module.
struct UnitSymbol {
  std::string name;  // unique in the program, even if it is local
  Linkage linkage = Linkage::Undefined;
  bool is_state = false;            // a variable that threads share and that can change
  std::vector<std::uint32_t> uses;  // the symbols that its definition refers to, by their place in the unit
};

/// Of an initializer that is given none.
inline constexpr std::uint32_t kDefaultPriority = 65535;

/// A function that runs before `main`.
struct Initializer {
  std::string function;
  std::string shared_variable;  // an inline variable or a template's static, which many units may initialize
  std::uint32_t priority = 0;   // the lowest runs first
};

/// What the index takes from a unit.
struct UnitSummary {
  Catalog catalog;
  std::vector<UnitSymbol> symbols;
  std::vector<Initializer> initializers;  // in their order
};

struct CompiledSpec {
  spec::Declarations declarations;
  std::string symbol;
  std::vector<std::string> callables;  // symbols; each takes the spec's address
};

class CompiledUnit {
 public:
  /// The small facts. The summary and the IR stay bytes until they are needed, since a build has hundreds of units.
  struct Header {
    std::string error;                          // why it does not compile; it then has no summary and no IR
    std::map<std::string, std::string> inputs;  // the user's files that it read, each with its SHA-256
    std::optional<CompiledSpec> spec;
    Latent latent;
    Demands demands;                // that it meets, within `latent`
    bool uses_containers = false;   // or other classes with two representations
    bool has_library_code = false;  // for those, beside their models
    std::string survey;             // as bytes, if that was demanded
  };

  CompiledUnit() = default;
  CompiledUnit(Header header, const UnitSummary& summary, std::string bitcode, Evidence evidence);

  static std::optional<CompiledUnit> load(const Cache& cache, const Cache::Key& key);
  void save(const Cache& cache, const Cache::Key& key) const;

  UnitSummary summary() const;
  llvm::StringRef bitcode() const { return bitcode_; }

  Header header;
  Evidence evidence;

 private:
  llvm::StringRef summary_;
  llvm::StringRef bitcode_;
  std::shared_ptr<const void> storage_;  // of those two
};

}  // namespace riffle::extractor
