// One function a subcommand. Each returns the exit code, and throws InputError if nothing could be done.
#pragma once

#include <optional>
#include <string>

#include "extractor/sources.hpp"
#include "interleave/search/budget.hpp"
#include "verdicts/gate.hpp"

namespace riffle::cli {

inline constexpr int kPassed = 0;
inline constexpr int kGateFailed = 1;
inline constexpr int kNotChecked = 2;

struct CheckOptions {
  std::optional<std::string> output;
  std::optional<std::string> sarif;
  std::string format = "text";
  verdicts::Gate gate;
  verdicts::Limits limits{.timeout_seconds = 600};
  std::string backend = "graph";
  bool no_reduction = false;
  bool stats = false;
  bool mutate = false;
  std::map<std::string, std::string> response_files;  // by absolute path, each with its SHA-256
};

int check(const extractor::Sources& sources, const CheckOptions& options);

/// The time and memory of a whole command that starts now. Throws InputError if the memory is used up already.
search::Budget budget_of(const verdicts::Limits& limits);

struct ScanOptions {
  std::optional<std::string> output;
  std::optional<std::string> sarif;
  std::string format = "text";
  std::string only;
  bool everywhere = false;
  std::optional<std::string> baseline;
  std::optional<std::string> specs;
  std::optional<std::string> shard;
  bool require_all = false;
  verdicts::Limits limits{.timeout_seconds = 60};
  std::map<std::string, std::string> response_files;  // as for a check
};

/// `sources.spec` has the facts, if there are any.
int run_scan(extractor::Sources sources, const ScanOptions& options);
/// Of `options`, only the outputs and the format count.
int merge(const std::vector<std::string>& shards, const ScanOptions& options);
int init(const extractor::Sources& sources, const std::string& only, const verdicts::Limits& limits);

/// `name` is a card's or, in a scan, as `choose_findings` takes it.
int explain(const std::string& artifact, const std::optional<std::string>& name);
/// Of `given`, the files and the build directory replace the artifact's, and the flags follow its own.
int replay(const std::string& artifact, const std::optional<std::string>& name, const extractor::Sources& given);
/// The same, but it compiles and runs the real code. The flags may include the linker's.
int replay_natively(const std::string& artifact, const std::optional<std::string>& name,
                    const extractor::Sources& given);
int verify(const std::string& artifact, const verdicts::Gate& gate);

struct SuiteOptions {
  std::string file;
  std::string shard = "1/1";
  std::optional<std::string> junit;
  std::optional<std::string> artifacts;
};

/// Of `sources`, only the jobs and the cache count.
int run_suite(const SuiteOptions& options, const extractor::Sources& sources);

enum class ModelFormat : std::uint8_t { Text, Json, Dot };

int extract(const extractor::Sources& sources, const verdicts::Limits& limits, ModelFormat format);

}  // namespace riffle::cli
