#include "extractor/frontend/frontend.hpp"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/BuryPointer.h>
#include <llvm/Support/thread.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include <algorithm>
#include <atomic>
#include <filesystem>
#include <future>

#include "extractor/frontend/linking.hpp"
#include "extractor/frontend/unit.hpp"
#include "interleave/model/approximation.hpp"
#include "spec/names.hpp"
#include "support/crash.hpp"
#include "support/error.hpp"
#include "support/heap.hpp"

namespace riffle::extractor {
namespace {

constexpr unsigned kStackBytes = 256 << 20;

const model::Assumed kFirstDefinition{"Build",
                                      "{name} is taken from {unit}, not from {another}. To choose, list the sources."};

std::vector<std::string> last_identifiers(const spec::Declarations& spec) {
  std::vector<std::string> names;
  const auto add = [&](const std::string& written) {
    const llvm::StringRef name = spec::split_parameters(written).name;
    names.push_back(name.substr(name.find_last_of(":.") + 1).str());
  };
  for (const spec::Handler& handler : spec.handlers) add(handler.function);
  for (const spec::Cell& cell : spec.cells) add(cell.name);
  return names;
}

bool mentions_spec(std::string_view text, const spec::Declarations& spec) {
  const std::vector<std::string> names = last_identifiers(spec);
  for (std::size_t index = 0; index < names.size(); ++index) {
    const bool handler = index < spec.handlers.size();
    if (names[index] == "main" && handler && !defines(text, "main")) continue;
    if (mentions(text, names[index])) return true;
  }
  return false;
}

bool is_main(const spec::Handler& handler) { return spec::names(handler.function, "main"); }

}  // namespace

Frontend::Frontend(const Sources& sources, Commands all, const Cache& cache, bool library_code)
    : sources_(sources), commands_(std::move(all)), cache_(cache), context_(std::make_unique<llvm::LLVMContext>()) {
  output_.catalog.has_library_code = library_code;
  std::vector<Command> commands = commands_.given();
  commands.insert(commands.begin(), commands_.spec());
  compile(commands);
  if (commands_.picks())
    compile(commands_.pick([&](std::string_view text) { return mentions_spec(text, output_.spec); }, output_.evidence));
}

Frontend::~Frontend() = default;

bool Frontend::add_definitions(const std::vector<std::string>& names) {
  if (!commands_.picks()) return false;
  const std::vector<Command> more = commands_.pick(
      [&](std::string_view text) {
        return std::ranges::any_of(names, [&](const std::string& name) { return defines(text, name); });
      },
      output_.evidence);
  compile(more);
  return !more.empty();
}

void Frontend::compile(const std::vector<Command>& commands) {
  const std::size_t first = modules_.size();
  modules_.resize(first + commands.size());
  for (const Command& command : commands)
    output_.assumptions.insert(command.assumptions.begin(), command.assumptions.end());
  std::promise<void> spec_read;
  const std::shared_future<void> spec_known = spec_read.get_future().share();
  if (first != 0) spec_read.set_value();
  std::vector<std::promise<void>> generated(commands.size());
  std::vector<std::shared_future<void>> turns;
  turns.reserve(commands.size());
  for (std::promise<void>& done : generated) turns.push_back(done.get_future().share());

  // A failure is passed down the line, so that the first file's error is the one reported.
  const auto run = [&](std::size_t index) {
    const CrashNote note("Clang crashed on " + commands[index].file);
    bool announced = !commands[index].is_spec;
    auto unit = std::make_unique<Unit>(commands[index], cache_);
    try {
      if (index > 0 && turns[index - 1].wait_for(std::chrono::seconds(0)) == std::future_status::ready)
        turns[index - 1].get();
      unit->parse();
      if (!announced) {
        output_.spec = unit->read_spec(sources_.spec_name);
        // A closed program has few unknowns, so it is likely to want that code, and would be compiled again for it.
        output_.catalog.has_library_code |=
            output_.spec.closed_world || std::ranges::any_of(output_.spec.handlers, is_main);
        announced = true;
        spec_read.set_value();
      }
      spec_known.get();
      unit->instantiate(output_.spec, output_.catalog.has_library_code);
      if (index > 0) turns[index - 1].get();
      modules_[first + index] = unit->generate(*context_, first + index, output_);
      generated[index].set_value();
    } catch (...) {
      std::exception_ptr error = std::current_exception();
      if (!announced) spec_read.set_exception(error);
      try {
        if (index > 0) turns[index - 1].get();
      } catch (...) {
        error = std::current_exception();
      }
      generated[index].set_exception(error);
    }
    // Taking an AST apart is slow, and nothing waits for the memory of the last ones.
    if (index + sources_.jobs >= commands.size() && sources_.exits_soon) llvm::BuryPointer(std::move(unit));
  };
  std::atomic<std::size_t> next = 0;
  std::vector<llvm::thread> workers;
  for (std::size_t worker = 0; worker < std::min<std::size_t>(sources_.jobs, commands.size()); ++worker) {
    workers.emplace_back(std::optional(kStackBytes), [&] {
      warm_heap();
      for (std::size_t index = next++; index < commands.size(); index = next++) run(index);
    });
  }
  for (llvm::thread& worker : workers) worker.join();
  if (!turns.empty()) turns.back().get();
}

std::unique_ptr<llvm::Module> Frontend::link() {
  std::unique_ptr<llvm::Module> program;
  std::map<std::string, std::string> definers;  // by symbol, the first unit that defines it
  // The spec comes last, since a definition in it replaces the sources' own.
  for (std::size_t step = 1; step <= modules_.size(); ++step) {
    const std::size_t index = step % modules_.size();
    std::unique_ptr<llvm::Module> module = llvm::CloneModule(*modules_[index]);
    if (llvm::NamedMDNode* flags = module->getModuleFlagsMetadata()) module->eraseNamedMetadata(flags);
    const std::string file = display_path(std::filesystem::absolute(module->getSourceFileName()));
    std::map<std::string, std::vector<std::string>> overruled;  // by the unit whose definitions count
    for (llvm::GlobalObject& object : module->global_objects()) {
      if (!object.isStrongDefinitionForLinker() || object.hasLocalLinkage() || object.hasAppendingLinkage()) continue;
      const auto [earlier, first] = definers.try_emplace(object.getName().str(), file);
      if (first) continue;
      if (index == 0) {
        program->getNamedValue(object.getName())->setLinkage(llvm::GlobalValue::WeakAnyLinkage);
        continue;
      }
      const std::string name = llvm::demangle(object.getName());
      // A build has many programs, and each may have its own `main` or test double.
      if (!commands_.picks()) throw InputError("{}: '{}' is also defined in {}", file, name, earlier->second);
      object.setLinkage(llvm::GlobalValue::WeakAnyLinkage);
      overruled[earlier->second].push_back(name);
    }
    for (const auto& [winner, names] : overruled)
      output_.assumptions.insert(kFirstDefinition.sentence(llvm::join(names, ", "), winner, file));
    if (!program) {
      program = std::move(module);
      continue;
    }
    if (const auto complaints = link_into(*program, std::move(module))) throw InputError("{}: {}", file, *complaints);
  }
  return program;
}

}  // namespace riffle::extractor
