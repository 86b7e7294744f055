#include "extractor/pipeline.hpp"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Verifier.h>
#include <llvm/Support/BuryPointer.h>

#include <algorithm>

#include "extractor/analysis/callees.hpp"
#include "extractor/analysis/initialization_order.hpp"
#include "extractor/analysis/outside_calls.hpp"
#include "extractor/analysis/setup_threads.hpp"
#include "extractor/analysis/summaries.hpp"
#include "extractor/analysis/synchronization.hpp"
#include "extractor/bind/types.hpp"
#include "extractor/link/broken_units.hpp"
#include "extractor/link/linker.hpp"
#include "extractor/link/rivals.hpp"
#include "extractor/lower/caveats.hpp"
#include "extractor/lower/destructors.hpp"
#include "extractor/lower/listing.hpp"
#include "extractor/lower/safeguards.hpp"
#include "extractor/lower/user_lines.hpp"
#include "extractor/prepare/contexts.hpp"
#include "extractor/prepare/preparer.hpp"
#include "interleave/model/outline.hpp"

namespace riffle::extractor {
namespace {

using CellKind = spec::Cell::Kind;

// Following every function that fits can draw in a whole build. There is a cheaper way out, so it gets less time.
constexpr std::uint64_t kBudgetWithManyTargets = 200'000'000;
// A scan has many subjects to get through.
constexpr std::uint64_t kBudgetInScan = 400'000'000;

const model::Narrower kUnseenInvalidation{
    "Lifetimes", model::Reason::Unsupported,
    "This container runs as its library's own code, so riffle sees only the invalidations that free memory. Keep to "
    "the members that riffle has models of, and the standard allocator."};

class Pipeline {
 public:
  Pipeline(const Project& project, const Guesses& guesses, bool slices, model::Scope scope)
      : project_(project),
        locks_are_taken_(guesses.locks_are_taken),
        module_(link(project.units(), project.selection(), context_)),
        program_{
            .module = *module_,
            .catalog = project.catalog(),
            .spec = project.spec().declarations,
            .bindings = project.bindings(),
            .library_code = {*module_, project.catalog(), guesses.demanded},
            .representations = {*module_, project.catalog(), guesses.representations.followed(), guesses.library_code},
            .scope = scope},
        writers_(program_.spec, program_.catalog, program_.bindings),
        synthesizer_(program_),
        objects_(program_, synthesizer_, writers_),
        targets_(program_, guesses.targets),
        stubs_(program_, synthesizer_, objects_, targets_),
        preparer_(program_, synthesizer_, stubs_),
        points_to_({[this](llvm::Function& function) { prepare(function); },
                    [this](const llvm::GlobalVariable& global) { objects_.touch(global); },
                    [this](llvm::Function& callback) { return stubs_.prober(callback); },
                    std::bind_front(&Objects::is_needless_visit, &objects_)}) {
    if (program_.spec.scan_rules) points_to_.set_budget(kBudgetInScan);
    // One key stands for any, and does not say that the keys of two calls are equal.
    if (program_.checks_outcomes()) program_.bindings.keys = std::max(program_.bindings.keys, 2);
    for (std::size_t index = 0; index < program_.spec.handlers.size(); ++index) {
      if (program_.checks_outcomes() && program_.spec.handlers[index].is_destructor())
        program_.bindings.handlers[index].clear();
      entries_.push_back(program_.bindings.handlers[index].empty() ? nullptr : stubs_.entry(index));
      if (entries_.back()) points_to_.reach(*entries_.back());
    }
    const CompiledSpec& spec = project.spec();
    const bool evaluates = scope == model::Scope::Declared || program_.spec.has_constraint();
    for (const std::string& symbol : evaluates ? spec.callables : std::vector<std::string>())
      points_to_.reach(*callables_.emplace_back(stubs_.callable(symbol, spec.symbol)));
    while (grow()) points_to_.solve();
    if (followed_too_many_targets()) return;
    points_to_.reach(*objects_.setup());
    points_to_.solve();
    find_roots(objects_.setup());
    if (slices) summarize_calls(program_, points_to_, objects_, synthesizer_, roots_, callables_);
    if (points_to_.exhausted()) give_up(program_, points_to_, roots_);
    flow_ = std::make_unique<Flow>(points_to_);
    running_ = flow_->closure(roots_);
    find_runners_of_contexts(program_, points_to_, running_);
    writers_.add_callees(sources_of(running_));
  }

  /// If so, the analysis was given up, and no other member may be used.
  bool followed_too_many_targets() const { return points_to_.exhausted() && targets_.any_followed(); }

  /// The symbols of the functions that have been prepared, and of the variables that those use.
  std::set<std::string> analysed() const {
    std::set<std::string> symbols;
    for (const llvm::Function& function : *module_) {
      if (preparer_.is_prepared(function)) symbols.emplace(whole_coroutine(function.getName()));
    }
    for (AbstractObjectId object = 0; object < points_to_.objects(); ++object) {
      if (const auto* variable = llvm::dyn_cast_or_null<llvm::GlobalVariable>(points_to_.origin(object)))
        symbols.emplace(variable->getName());
    }
    return symbols;
  }

  std::string listing() const { return list_sliced_ir(program_, running_, *slice_); }

  bool valid() const { return !llvm::verifyModule(*module_, &llvm::errs(), std::array{false}.data()); }

  /// Finds what can matter to a card.
  void slice() {
    memory_.emplace(program_, points_to_, objects_, synthesizer_);
    slice_.emplace(points_to_, *flow_, *memory_, running_, program_.temporal());
    for (const llvm::Function* callable : callables_) slice_->require_result(*callable);
    require_for_setup_threads(points_to_, *flow_, starters_, *slice_);
    if (program_.checks_memory())
      hazards_.emplace(program_, points_to_, *flow_, *memory_, roots_, running_, locks_are_taken_).add_to(*slice_);
    if (program_.checks_outcomes()) outcomes_.emplace(program_, points_to_, *flow_, *memory_, running_, *slice_);
    if (!program_.spec.sequential) require_synchronization(*flow_, *memory_, running_, *slice_);
    slice_->keep_sleeps();
    gaps_ = find_call_gaps(program_, points_to_, *flow_, *memory_, running_, *slice_);
  }

  /// True if the slice has changed the choice, so that the pipeline must be built anew.
  bool revise(RepresentationChoice& choice) const { return choice.revise(program_, points_to_, *slice_, running_); }

  /// Adds the functions that were left out for now, and whose stubs decide something. False if there are none.
  bool demand(std::set<std::string>& demanded) const {
    const std::size_t before = demanded.size();
    for (const llvm::Function* function : points_to_.functions()) {
      for (const llvm::Instruction& instruction : llvm::instructions(*function)) {
        if (instruction.hasMetadata(kLeftOutMetadata) && (slice_->of(instruction) & ~model::kKept) != 0)
          demanded.emplace(text_of(instruction, kLeftOutMetadata));
      }
    }
    return demanded.size() != before;
  }

  model::Model lower(bool slices) {
    const Memory& memory = *memory_;
    Slice& slice = *slice_;
    std::ranges::copy(gaps_of_summaries(program_, points_to_, slice), std::back_inserter(program_.gaps));
    if (!slices) slice.keep_everything();
    slice.keep_approximations();

    model::Model model{.spec = program_.spec,
                       .sites = {{}},
                       .unknowns = program_.unknowns,
                       .standing_gaps = program_.bindings.gaps,
                       .keys = program_.bindings.keys,
                       .scope = program_.scope,
                       .raised = project_.raised()};
    const Analysis analysis{program_,
                            objects_,
                            points_to_,
                            *flow_,
                            memory,
                            slice,
                            gaps_,
                            hazards_ ? &*hazards_ : nullptr,
                            outcomes_ ? &*outcomes_ : nullptr};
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
    if (model.scope != model::Scope::Declared) drop_declared_cards(model.spec);
    if (hazards_) describe_hazards(lowering, model);
    if (outcomes_) describe_outcomes(lowering, model);
    lowering.finish();
    model.safeguards = find_safeguards(lowering, running_);
    const auto lines = [&](const llvm::Instruction& one) { return user_lines(lowering, one); };
    add_caveats_of_initializers({project_, points_to_, *flow_, memory, slice, running_, lines}, program_);
    std::ranges::copy(program_.gaps, std::back_inserter(model.standing_gaps));
    if (model.scope == model::Scope::Declared) add_unwritten_rows(analysis, entries_, model);
    add_gaps_of_cells(analysis, writers_, model);
    std::ranges::copy(gaps_of_shared_threads(program_, points_to_, *flow_, running_, slice),
                      std::back_inserter(model.standing_gaps));
    list_assumptions(lowering, running_, model);
    order_destructors(program_, objects_, model);
    if (!starters_.empty()) add_constructors(model);
    model::number_operations(model);
    return model;
  }

 private:
  static void drop_declared_cards(spec::Declarations& spec) {
    std::erase_if(spec.properties,
                  [](const spec::Property& one) { return one.kind != spec::Property::Kind::Constraint; });
    for (spec::Handler& handler : spec.handlers) handler.rows.clear();
  }

  void describe_outcomes(Lowering& lowering, model::Model& model) {
    for (std::size_t index = 0; index < entries_.size(); ++index) {
      const bool writes = entries_[index] && outcomes_->may_write(*entries_[index], gaps_);
      const llvm::GlobalVariable* results = stubs_.results_of(index);
      if (!writes) model.handlers[index].reset();
      model.results.push_back(results ? std::optional(lowering.object(*results)) : std::nullopt);
      model.splits.push_back(writes && outcomes_->may_split(*entries_[index], gaps_));
    }
    const auto runs = [&](const llvm::User* user) {
      const auto* instruction = llvm::dyn_cast<llvm::Instruction>(user);
      return !instruction || running_.contains(instruction->getFunction());
    };
    for (const auto& [key, type] : program_.catalog.types) {
      for (const llvm::GlobalVariable* slot :
           type.user ? objects_.slots_of(key) : std::vector<const llvm::GlobalVariable*>()) {
        if (llvm::none_of(slot->users(), runs)) model.idle_pointers.push_back(lowering.object(*slot));
      }
    }
  }

  void describe_hazards(Lowering& lowering, model::Model& model) {
    model.loan = lowering.object(*synthesizer_.variable("loan", synthesizer_.pointer()));
    add_keepers(lowering, objects_);
    for (const llvm::Instruction* call : hazards_->unseen_invalidations()) {
      for (const Location& at : user_lines(lowering, *call))
        model.standing_gaps.push_back(kUnseenInvalidation.gap_at(at, model::kLifetimes));
    }
    const auto of_own = [](const auto& call) {
      return std::ranges::any_of(
          call.second, [](const model::Gap& gap) { return (gap.criteria & (model::kLifetimes | model::kRaces)) != 0; });
    };
    if (std::ranges::none_of(gaps_, of_own)) model.seen_by_declared = hazards_->seen_by_declared();
  }

  void prepare(llvm::Function& function) {
    preparer_.prepare(function);
    if (targets_.any_followed()) points_to_.set_budget(kBudgetWithManyTargets);
  }

  void find_roots(llvm::ArrayRef<llvm::Function*> setup) {
    starters_ = starters_of_threads(setup, points_to_);
    roots_.clear();
    std::ranges::copy_if(entries_, std::back_inserter(roots_),
                         [](const llvm::Function* entry) { return entry != nullptr; });
    roots_.insert(roots_.end(), starters_.begin(), starters_.end());
  }

  /// The user's functions that these are, or have had inlined.
  std::set<DeclKey> sources_of(const Slice::Functions& functions) {
    std::set<DeclKey> sources;
    for (const llvm::Function* function : functions)
      sources.insert(preparer_.sources_of(*function).begin(), preparer_.sources_of(*function).end());
    return sources;
  }

  // The havocs come last, when the calls that lead to the user's code without naming it have been found.
  bool release_havocs() {
    const llvm::GlobalVariable* gate = objects_.take_gate_of_havocs();
    if (!gate) return false;
    find_roots(steps_);
    writers_.add_callees(sources_of(callees_of(roots_, points_to_)));
    points_to_.touch(points_to_.object(*gate));
    return true;
  }

  // Touching an object brings in its constructor, which may touch more. False once nothing is new.
  bool grow() {
    points_to_.solve();
    if (followed_too_many_targets()) return false;
    const std::vector<llvm::Function*> steps = objects_.take_new_steps();
    for (llvm::Function* step : steps) points_to_.reach(*step);
    steps_.insert(steps_.end(), steps.begin(), steps.end());
    if (!steps.empty() || prepare_outside_calls(program_, points_to_, synthesizer_, targets_) || release_havocs())
      return true;
    const Memory memory(program_, points_to_, objects_, synthesizer_);
    bool grown = connect_counters(memory);
    for (AbstractObjectId object = 0; object < points_to_.objects(); ++object) {
      if (memory.cells(object).empty() || !with_cells_.insert(object).second) continue;
      points_to_.touch(object);
      grown = true;
    }
    // A cell of a class that no handler is given still has its starting value.
    for (int cell = 0; !grown && !program_.checks_memory() && cell < std::ssize(program_.spec.cells); ++cell) {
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
              grown = points_to_.add(instruction, *synthesizer_.counter(site.cell)) || grown;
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
                     .influence = influence_of(index, points_to_, analysis.memory, analysis.slice)};
    if (kind == CellKind::Calls) cell.type = {.size = 4};
    if (kind == CellKind::Store) {
      cell.absent_as_word = program_.spec.cells[index].optional;
      cell.type.size = 8;
      if (!is_scalar(type))
        cell.type.kind =
            program_.spec.cells[index].floating ? model::ValueType::Kind::Real : model::ValueType::Kind::Signed;
    }
    if (kind == CellKind::Calls && !bound.homes.empty()) cell.counter = lowering.object(*synthesizer_.counter(index));
    return cell;
  }

  const Project& project_;
  bool locks_are_taken_;
  llvm::LLVMContext context_;
  std::unique_ptr<llvm::Module> module_;
  Program program_;
  Writers writers_;
  Synthesizer synthesizer_;
  Objects objects_;
  UnknownTargets targets_;
  Stubs stubs_;
  Preparer preparer_;
  PointsTo points_to_;
  std::vector<llvm::Function*> entries_;
  std::vector<llvm::Function*> callables_;
  std::vector<llvm::Function*> steps_;           // of set-up
  std::vector<const llvm::Function*> starters_;  // of threads, in set-up
  std::vector<const llvm::Function*> roots_;     // the entries, and those
  std::set<AbstractObjectId> with_cells_;
  std::set<TypeKey> required_;
  std::unique_ptr<Flow> flow_;
  Slice::Functions running_;
  std::optional<Memory> memory_;
  std::optional<Slice> slice_;
  std::optional<Hazards> hazards_;
  std::optional<Outcomes> outcomes_;
  CallGaps gaps_;
};

model::Model finish(std::unique_ptr<Pipeline> pipeline, const Project& project, const Sources& sources,
                    std::string* ir) {
  if (sources.verifies && !pipeline->valid()) throw std::logic_error("the extractor has made invalid IR");
  const std::set<std::string> analysed = pipeline->analysed();
  model::Model model = pipeline->lower(sources.slices);
  std::ranges::copy(choices_among_rivals(project, analysed), std::back_inserter(model.assumptions));
  account_for_broken_units(project.units(), project.catalog(), analysed, model);
  if (ir) *ir = pipeline->listing();
  if (sources.exits_soon) llvm::BuryPointer(std::move(pipeline));
  return model;
}

}  // namespace

// The analysis runs again if a guess was wrong: which containers are better run as the library's own code, which
// of a third party's functions matter, or whether all the targets of unknown calls can be followed. Most programs need
// one round.
Modelled build_model(Project& project, const Sources& sources) {
  Guesses guesses{.library_code = starts_with_library_code(project.spec().declarations)};
  std::unique_ptr<Pipeline> pipeline;
  std::vector<std::size_t> units;
  for (bool settled = false; !settled;) {
    pipeline.reset();
    pipeline = std::make_unique<Pipeline>(project, guesses, sources.slices, model::Scope::Declared);
    if (pipeline->followed_too_many_targets()) {
      guesses.targets = UnknownTargets::Policy::Gap;
      continue;
    }
    units = project.units_of(pipeline->analysed());
    if (guesses.library_code && project.add_library_code(units)) continue;
    pipeline->slice();
    if (pipeline->demand(guesses.demanded)) continue;
    settled = !pipeline->revise(guesses.representations);
    if (!settled && !std::exchange(guesses.library_code, true)) project.add_library_code(units);
  }
  Modelled modelled{.units = std::move(units), .guesses = std::move(guesses)};
  modelled.model = finish(std::move(pipeline), project, sources, sources.lists_ir ? &modelled.ir : nullptr);
  return modelled;
}

model::Model build_other_model(const Project& project, const Sources& sources, Guesses guesses, model::Scope scope) {
  guesses.representations.prefer_models_of_sequences();
  guesses.locks_are_taken = scope != model::Scope::Unguarded;
  if (!guesses.locks_are_taken) scope = model::Scope::Memory;
  auto pipeline = std::make_unique<Pipeline>(project, guesses, sources.slices, scope);
  pipeline->slice();
  return finish(std::move(pipeline), project, sources, nullptr);
}

}  // namespace riffle::extractor
