#include "extractor/units/units.hpp"

#include <atomic>
#include <mutex>
#include <numeric>

#include "extractor/frontend/unit.hpp"
#include "support/crash.hpp"
#include "support/deep_thread.hpp"
#include "support/error.hpp"

namespace riffle::extractor {
namespace {

Cache::Key key_of(const Command& command, bool library_code, bool subjects, const std::string& spec_name = {}) {
  return {"unit", command.identity(), library_code ? "library code" : "models", subjects ? "scan" : "check", spec_name};
}

CompiledUnit failed(std::string error, Evidence evidence = {}) {
  return {{.error = std::move(error)}, {}, {}, std::move(evidence)};
}

}  // namespace

Units::Units(const Sources& sources, const Commands& commands, const Cache& cache, const Observer& observer)
    : sources_(sources), cache_(cache), observer_(observer), commands_(commands.all()), units_(commands_.size()) {
  if (sources.spec.empty()) announce({});
  std::vector<std::size_t> places(commands_.size());
  std::iota(places.begin(), places.end(), 0);
  obtain_all(places, false);
}

void Units::announce(spec::Declarations declarations) {
  if (std::exchange(spec_announced_, true)) return;
  if (observer_.on_spec) observer_.on_spec(declarations);
  declarations.scan_rules |= sources_.scans;
  spec_read_.set_value(std::move(declarations));
}

bool Units::add_library_code(std::vector<std::size_t> places) {
  std::erase_if(places, [&](std::size_t place) {
    return !units_[place].header.uses_containers || units_[place].header.has_library_code;
  });
  obtain_all(places, true);
  return !places.empty();
}

void Units::obtain_all(const std::vector<std::size_t>& places, bool library_code) {
  std::vector<std::exception_ptr> errors(places.size());
  std::atomic<std::size_t> next = 0;
  std::size_t done = 0;
  std::mutex results;
  const auto work = [&] {
    for (std::size_t index = next++; index < places.size(); index = next++) {
      try {
        CompiledUnit unit = obtain(commands_[places[index]], library_code);
        unit.header.latent = {};
        const std::lock_guard lock(results);
        evidence_.merge(std::exchange(unit.evidence, {}));
        units_[places[index]] = std::move(unit);
        if (observer_.on_unit) observer_.on_unit(++done, places.size());
      } catch (...) {
        errors[index] = std::current_exception();
        next = places.size();
      }
    }
  };
  std::vector<llvm::thread> workers;
  while (workers.size() < std::min<std::size_t>(sources_.jobs, places.size())) workers.push_back(deep_thread(work));
  for (llvm::thread& worker : workers) worker.join();
  // Units start in order, so the first error is the same for any number of jobs.
  for (const std::exception_ptr& error : errors) {
    if (error) std::rethrow_exception(error);
  }
}

CompiledUnit Units::obtain(const Command& command, bool library_code) {
  const CrashNote note("Clang crashed on " + command.file);
  if (command.role == Command::Role::Spec) {
    try {
      return obtain_spec(command, library_code);
    } catch (...) {
      if (!std::exchange(spec_announced_, true)) spec_read_.set_exception(std::current_exception());
      throw;
    }
  }
  CompiledUnit unit = command.fault.empty() ? obtain_source(command, library_code) : failed(command.fault);
  if (!unit.header.error.empty() && command.role != Command::Role::InBuild) throw InputError("{}", unit.header.error);
  return unit;
}

CompiledUnit Units::obtain_spec(const Command& command, bool library_code) {
  const Cache::Key key =
      key_of(command, library_code, sources_.scans, sources_.spec_name ? "=" + *sources_.spec_name : "");
  if (std::optional<CompiledUnit> cached = CompiledUnit::load(cache_, key)) {
    announce(cached->header.spec.value().declarations);
    return std::move(*cached);
  }
  Unit unit(command, cache_, {.saves_preamble = true, .leaks = sources_.exits_soon});
  unit.parse();
  announce(unit.read_spec(sources_.spec_name));
  const spec::Declarations& declarations = declarations_.get();
  CompiledUnit compiled =
      unit.compile(Demands::of(declarations), library_code || starts_with_library_code(declarations));
  compiled.save(cache_, key);
  return compiled;
}

// The parse does not need the spec, so it goes on while that is read.
CompiledUnit Units::obtain_source(const Command& command, bool library_code) {
  const bool named = command.role == Command::Role::Named;
  const auto with_library_code = [&] {
    return library_code || (named && starts_with_library_code(declarations_.get()));
  };
  const auto key = [&] { return key_of(command, with_library_code(), declarations_.get().scan_rules); };
  const bool seen_before = cache_.has(key_of(command, false, true)) ||
                           cache_.has(key_of(command, true, sources_.scans)) ||
                           (!sources_.scans && cache_.has(key_of(command, false, false)));
  if (std::optional<CompiledUnit> cached = seen_before ? CompiledUnit::load(cache_, key()) : std::nullopt;
      cached && cached->header.demands == Demands::of(declarations_.get()).within(cached->header.latent))
    return std::move(*cached);

  // A preamble is ten times the size of a unit, so a build's unit gets one only once it has been edited. Taking an AST
  // apart is slow, and nothing waits for the memory of a few.
  auto unit = std::make_unique<Unit>(
      command, cache_,
      Unit::Options{.saves_preamble = named || (seen_before && !library_code),
                    .leaks = sources_.exits_soon && commands_.size() <= sources_.jobs + std::size_t{2}});
  CompiledUnit compiled;
  const auto compile = [&] {
    try {
      unit->parse();
      compiled = unit->compile(Demands::of(declarations_.get()), with_library_code());
    } catch (const CompileError& error) {
      compiled = failed(error.what(), unit->evidence());
    }
  };
  if (command.role != Command::Role::InBuild) {
    compile();
  } else if (!survives_crash(compile)) {
    compiled = failed("Clang crashed on " + display_path(command.file), unit.release()->evidence());
  }
  declarations_.get();  // An error in the spec is not this unit's, and must not be cached as such.
  compiled.save(cache_, key());
  return compiled;
}

}  // namespace riffle::extractor
