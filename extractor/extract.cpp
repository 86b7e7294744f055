#include "extractor/extract.hpp"

#include <fmt/core.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Verifier.h>
#include <llvm/Support/BuryPointer.h>

#include <algorithm>

#include "extractor/bind/types.hpp"
#include "extractor/cache/cache.hpp"
#include "extractor/cache/model_codec.hpp"
#include "extractor/frontend/frontend.hpp"
#include "extractor/lower/lowering.hpp"
#include "extractor/prepare/preparer.hpp"
#include "interleave/model/outline.hpp"

namespace riffle::extractor {
namespace {

using model::Reason;
using CellKind = spec::Cell::Kind;

class Pipeline {
 public:
  Pipeline(const Output& output, std::unique_ptr<llvm::Module> module, const std::set<DeclKey>& reached)
      : module_(std::move(module)),
        program_{*module_, output.catalog, output.spec,
                 bind(output.spec, output.catalog,
                      [&](const std::string& symbol) {
                        const llvm::Function* function = module_->getFunction(symbol);
                        return function && !function->isDeclaration();
                      })},
        writers_(output.spec, output.catalog, program_.bindings, reached),
        workshop_(program_),
        objects_(program_, workshop_, writers_),
        stubs_(program_, workshop_, objects_),
        preparer_(program_, stubs_),
        points_to_({[this](llvm::Function& function) { preparer_.prepare(function); },
                    [this](const llvm::GlobalVariable& global) { objects_.touch(global); },
                    [this](llvm::Function& callback) { return stubs_.prober(callback); }}) {
    for (std::size_t index = 0; index < output.spec.handlers.size(); ++index) {
      entries_.push_back(program_.bindings.handlers[index].empty() ? nullptr : stubs_.entry(index));
      if (entries_.back()) points_to_.reach(*entries_.back());
    }
    for (const std::string& symbol : output.callables)
      points_to_.reach(*callables_.emplace_back(stubs_.callable(symbol, output.spec_symbol)));
    while (grow()) points_to_.solve();
    points_to_.reach(*objects_.setup());
    points_to_.solve();
    std::vector<const llvm::Function*> roots;
    std::ranges::copy_if(entries_, std::back_inserter(roots),
                         [](const llvm::Function* entry) { return entry != nullptr; });
    flow_ = std::make_unique<Flow>(points_to_);
    running_ = flow_->closure(roots);
    for (const llvm::Function* function : running_)
      reached_.insert(preparer_.sources_of(*function).begin(), preparer_.sources_of(*function).end());
  }

  /// The user's functions that handlers turn out to call.
  const std::set<DeclKey>& reached() const { return reached_; }
  /// Whether set-up took some of them for code that ran before the handlers.
  bool misjudged_the_start() const { return writers_.outdated_by(reached_); }

  /// The user's functions that are reached and have no body.
  std::vector<std::string> undefined() const {
    std::vector<std::string> names;
    for (const OutsideCall& call : program_.outside) {
      if (call.user) names.push_back(call.name);
    }
    return names;
  }

  bool valid() const { return !llvm::verifyModule(*module_, &llvm::errs(), std::array{false}.data()); }

  model::Model lower() {
    const Flow& flow = *flow_;
    const Memory memory(program_, points_to_, objects_, workshop_);
    Relevance relevance(points_to_, flow, memory, running_, program_.temporal());
    for (const llvm::Function* callable : callables_) relevance.require_result(*callable);
    const CallGaps gaps = find_call_gaps(program_, points_to_, flow, memory, running_, relevance);

    model::Model model{.spec = program_.spec,
                       .sites = {{}},
                       .unknowns = program_.unknowns,
                       .standing_gaps = program_.bindings.gaps,
                       .keys = program_.bindings.keys};
    const Analysis analysis{program_, objects_, points_to_, flow, memory, relevance, gaps};
    Lowering lowering(analysis, model);
    for (const llvm::Function* entry : entries_)
      model.handlers.push_back(entry ? std::optional(lowering.function(*entry)) : std::nullopt);
    for (const llvm::Function* callable : callables_) model.callables.push_back(lowering.function(*callable));
    model.setup = lowering.function(*objects_.setup());
    for (AbstractObjectId object = 0; object < points_to_.objects(); ++object) {
      if (!memory.cells(object).empty()) lowering.object(*points_to_.origin(object));
    }
    for (int cell = 0; cell < std::ssize(program_.spec.cells); ++cell)
      model.cells.push_back(describe_cell(cell, analysis, lowering));
    lowering.finish();
    add_standing_gaps(model, analysis);
    if (program_.temporal()) assume_that_loops_end(relevance, lowering);
    add_assumptions(model);
    model::number_operations(model);
    return model;
  }

 private:
  // Touching an object brings in its constructor, which may touch more. False once nothing is new.
  bool grow() {
    points_to_.solve();
    const std::vector<llvm::Function*> steps = objects_.take_new_steps();
    for (llvm::Function* step : steps) points_to_.reach(*step);
    if (!steps.empty()) return true;
    const Memory memory(program_, points_to_, objects_, workshop_);
    bool grown = connect_counters(memory);
    for (AbstractObjectId object = 0; object < points_to_.objects(); ++object) {
      if (memory.cells(object).empty() || !with_cells_.insert(object).second) continue;
      points_to_.touch(object);
      grown = true;
    }
    // A cell of a class that no handler is given still has its starting value.
    for (int cell = 0; !grown && cell < std::ssize(program_.spec.cells); ++cell) {
      const std::vector<Home>& homes = program_.bindings.cells[cell].homes;
      if (memory.instances(cell) != 0 || homes.empty() || homes[0].owner.empty() ||
          !required_.insert(homes[0].owner).second)
        continue;
      objects_.require(homes[0].owner);
      grown = true;
    }
    return grown;
  }

  bool connect_counters(const Memory& memory) {
    bool grown = false;
    for (const llvm::Function* function : points_to_.functions()) {
      for (const llvm::Instruction& instruction : llvm::instructions(*function)) {
        for (const Place& place : is(instruction, Intrinsic::Counter) ? points_to_.places(*instruction.getOperand(0))
                                                                      : std::vector<Place>()) {
          for (const model::CellSite& site : memory.cells(place.object)) {
            if (site.offset < 0 && overlap(place.offsets, 1, {*site.holder}, 1))
              grown = points_to_.add(instruction, *workshop_.counter(site.cell)) || grown;
          }
        }
      }
    }
    return grown;
  }

  model::Cell describe_cell(int index, const Analysis& analysis, Lowering& lowering) {
    const BoundCell& bound = program_.bindings.cells[index];
    const CellKind kind = program_.spec.cells[index].kind;
    const Type& type = unwrapped(program_.catalog, program_.catalog.type(bound.type));
    model::Cell cell{.type = value_type(kind == CellKind::Entry ? program_.catalog.type(type.element) : type),
                     .bit_offset = bound.bit_offset,
                     .bit_width = bound.bit_width,
                     .owner = bound.homes.empty() || kind == CellKind::Calls ? "" : bound.homes[0].owner,
                     .has_value = analysis.memory.size_of(index) != 0,
                     .influence = influence_of(index, points_to_, analysis.memory, analysis.relevance)};
    if (kind == CellKind::Calls) cell.type = {.size = 4};
    if (kind == CellKind::Store) {
      cell.absent_as_word = program_.spec.cells[index].optional;
      cell.type.size = 8;
      if (!is_scalar(type))
        cell.type.kind =
            program_.spec.cells[index].floating ? model::ValueType::Kind::Real : model::ValueType::Kind::Signed;
    }
    if (kind == CellKind::Calls && !bound.homes.empty()) cell.counter = lowering.object(*workshop_.counter(index));
    return cell;
  }

  static bool writes(const Relevance::Functions& functions, const Analysis& analysis,
                     const std::function<bool(const Access&)>& test) {
    return std::ranges::any_of(functions, [&](const llvm::Function* function) {
      return std::ranges::any_of(llvm::instructions(*function), [&](const llvm::Instruction& instruction) {
        return analysis.flow.runs(instruction) && !instruction.getMetadata(kUnseenMetadata) &&
               std::ranges::any_of(analysis.memory.accesses(instruction),
                                   [&](const Access& access) { return access.writes && test(access); });
      });
    });
  }

  void add_standing_gaps(model::Model& model, const Analysis& analysis) {
    const spec::Declarations& spec = program_.spec;
    for (int index = 0; index < std::ssize(spec.handlers); ++index) {
      for (const spec::Row& row : entries_[index] ? spec.handlers[index].rows : std::vector<spec::Row>()) {
        const auto of_cell = [&](const Access& access) {
          return std::ranges::count(analysis.memory.cells_in(access.place, access.size), row.cell) != 0;
        };
        if (!program_.bindings.cells[row.cell].found ||
            writes(analysis.flow.closure({entries_[index]}), analysis, of_cell))
          continue;
        model.standing_gaps.push_back(
            {.reason = Reason::UnimplementedOperation,
             .at = program_.catalog.function(program_.bindings.handlers[index][0])->at,
             .message =
                 fmt::format("'{}' has a row for {}, and no code that writes it. Write that code, or drop the row.",
                             spec.handlers[index].name(), spec.cells[row.cell].name),
             .handler = index});
      }
    }
    for (int index = 0; const spec::Cell& cell : spec.cells) {
      const BoundCell& bound = program_.bindings.cells[index];
      const auto add = [&](Reason reason, const Location& at, std::string message) {
        model.standing_gaps.push_back({reason, at, std::move(message), model.cells[index].influence});
      };
      const std::size_t instances = analysis.memory.instances(index);
      if (const auto write =
              cell.kind != CellKind::Calls && bound.found ? writers_.unmodeled(bound, reached_) : std::nullopt) {
        add(Reason::UnmodeledWrite, write->at,
            fmt::format("{} is written here by way of '{}', which is not a handler. Declare it as one, or name it in "
                        "riffle::ignore if it never runs "
                        "beside the handlers.",
                        cell.name, write->entry));
      }
      if (bound.found && (instances == 0 || (cell.count != 0 && (instances % cell.count != 0 ||
                                                                 (bound.homes.empty() || bound.homes[0].owner.empty()
                                                                      ? std::cmp_not_equal(instances, cell.count)
                                                                      : false))))) {
        add(Reason::UnknownCell, cell.at,
            fmt::format("The spec speaks of {} of '{}', and the sources have {}. Correct the count in .objects<N>().",
                        std::max(cell.count, 1), cell.name, instances));
      }
      if (cell.kind == CellKind::Calls && program_.catalog.type(bound.type).kind == Type::Kind::Pointer &&
          writers_.by_handlers(bound.key)) {
        add(Reason::Unsupported, cell.at,
            fmt::format(
                "Handlers assign to the function pointer '{}'. Count the functions that it may point to instead.",
                cell.name));
      }
      ++index;
    }
  }

  void assume_that_loops_end(const Relevance& relevance, Lowering& lowering) {
    program_.assumptions.insert("A loop that counts to a bound gets there, and recursion over untracked data ends.");
    for (const llvm::BasicBlock* exit : relevance.taken_to_end()) {
      const auto [at, user] = lowering.locate(*exit->getTerminator());
      if (user && !relevance.decides(*exit))
        program_.assumptions.insert(fmt::format("The loop at {}:{} ends.", at.file, at.line));
    }
  }

  void add_assumptions(model::Model& model) {
    std::set<std::string>& assumptions = program_.assumptions;
    for (const model::Object& object : model.objects) {
      if (object.kind == model::Object::Kind::Assumed && (!object.cells.empty() || !object.fields.empty()))
        assumptions.insert(fmt::format("All requests concern one {}.", object.name));
    }
    const auto has = [&](model::Opcode opcode) {
      return std::ranges::any_of(model.functions, [&](const model::Function& function) {
        return std::ranges::count(function.code, opcode, &model::Instruction::opcode) != 0;
      });
    };
    if (has(model::Opcode::Key))
      assumptions.insert(fmt::format("All requests concern {} of each map and store.",
                                     model.keys == 1 ? "one key" : fmt::format("{} keys", model.keys)));
    if (model.base_exception && has(model::Opcode::MayThrow))
      assumptions.insert("What a function with no body throws is a std::exception.");
    if (has(model::Opcode::ThreadLocal))
      assumptions.insert("Each request finds its thread_local variables as a new thread would.");
    if (model.spec.sequential) assumptions.insert("Memory is sequentially consistent, as the spec says.");
    if (model.spec.no_timeouts) assumptions.insert("Timed waits never time out, as the spec says.");
    model.assumptions.assign(assumptions.begin(), assumptions.end());
  }

  std::unique_ptr<llvm::Module> module_;
  Program program_;
  Writers writers_;
  Workshop workshop_;
  Objects objects_;
  Stubs stubs_;
  Preparer preparer_;
  PointsTo points_to_;
  std::vector<llvm::Function*> entries_;
  std::vector<llvm::Function*> callables_;
  std::set<AbstractObjectId> with_cells_;
  std::set<TypeKey> required_;
  std::unique_ptr<Flow> flow_;
  Relevance::Functions running_;
  std::set<DeclKey> reached_;
};

}  // namespace

Extraction extract(const Sources& sources) {
  Commands commands(sources);
  const Cache cache(sources.cache_folder);
  const nlohmann::json key{"model", commands.identity(), sources.spec_name ? "=" + *sources.spec_name : ""};
  if (const auto entry = cache.load(key)) return {decode(entry->data.at("model")), entry->data.at("inputs")};

  auto frontend = std::make_unique<Frontend>(sources, std::move(commands), cache);
  std::unique_ptr<Pipeline> pipeline;
  const auto build = [&](const std::set<DeclKey>& reached) {
    do {
      pipeline.reset();
      pipeline = std::make_unique<Pipeline>(frontend->output(), frontend->link(), reached);
    } while (frontend->add_definitions(pipeline->undefined()));
  };
  build({});
  if (pipeline->misjudged_the_start()) build(std::set(pipeline->reached()));
  if (sources.verifies && !pipeline->valid()) throw std::logic_error("the extractor has made invalid IR");
  Extraction extraction{pipeline->lower(), frontend->output().catalog.inputs};
  if (cache.enabled())
    cache.save(key, frontend->output().evidence, {{"model", encode(extraction.model)}, {"inputs", extraction.inputs}});
  if (sources.exits_soon) {
    llvm::BuryPointer(std::move(pipeline));
    llvm::BuryPointer(std::move(frontend));
  }
  return extraction;
}

}  // namespace riffle::extractor
