#include "extractor/analysis/hazards.hpp"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

#include <algorithm>

#include "extractor/analysis/late_uses.hpp"
#include "extractor/library/embedded.hpp"
#include "extractor/prepare/alternatives.hpp"
#include "extractor/prepare/lifetimes.hpp"

namespace riffle::extractor {

using llvm::CallBase;
using llvm::Instruction;
using model::LifeEvent;

namespace {

LifeEvent event_of(const Instruction& life) {
  const auto* event = llvm::dyn_cast<llvm::ConstantInt>(life.getOperand(2));
  return event ? static_cast<LifeEvent>(event->getZExtValue()) : LifeEvent::Invalidate;
}

bool is_death(LifeEvent event) {
  return event == LifeEvent::Vacate || event == LifeEvent::End || event == LifeEvent::Free;
}

bool synchronizes(const Instruction& instruction) {
  const bool acts =
      is(instruction, Intrinsic::Sync) || is(instruction, Intrinsic::Await) || is(instruction, Intrinsic::Park);
  return acts && primitive_of(instruction)->opcode != model::Opcode::SetStrand &&
         !llvm::cast<CallBase>(instruction).arg_empty() && instruction.getOperand(0)->getType()->isPointerTy();
}

/// One of no bytes, which says that the pointer must not be null.
bool is_bare_touch(const Instruction& touch) {
  const auto* size = llvm::dyn_cast<llvm::ConstantInt>(touch.getOperand(1));
  return size && size->isZero();
}

/// The pointers through which the program's own instruction uses memory.
llvm::SmallVector<const llvm::Value*, 2> pointers_of(const Instruction& instruction) {
  if (instruction.hasMetadata(kBookkeepingMetadata)) return {};
  if (const auto* copy = llvm::dyn_cast<llvm::MemTransferInst>(&instruction))
    return {copy->getRawDest(), copy->getRawSource()};
  if (const llvm::Value* written = written_through(instruction)) return {written};
  const bool uses =
      llvm::isa<llvm::LoadInst>(instruction) || synchronizes(instruction) || is(instruction, Intrinsic::Touch);
  if (uses) return {instruction.getOperand(0)};
  return {};
}

/// Leaves out the uses that a function with no body may not make, and adds a free.
llvm::SmallVector<const llvm::Value*, 2> sure_pointers_of(const Instruction& instruction) {
  if (is_free(instruction)) return {instruction.getOperand(0)};
  if (is(instruction, Intrinsic::Touch) &&
      (is_bare_touch(instruction) ||
       (constant_argument(llvm::cast<CallBase>(instruction), 2) & model::kMayNotUse) != 0))
    return {};
  return pointers_of(instruction);
}

}  // namespace

bool is_in_models(const Instruction& instruction) {
  const llvm::DILocation* place = instruction.getDebugLoc().get();
  return place && place->getFilename().starts_with(kEmbeddedFolder);
}

bool Hazards::Use::overlaps(const Use& other) const {
  const auto covers_shadow = [](const Use& death, const Use& use) {
    return death.kind == Kind::Death && std::max(use.place.offsets.offset, use.place.offsets.end) >= model::kShadowBase;
  };
  return covers_shadow(*this, other) || covers_shadow(other, *this) ||
         overlap(place.offsets, size, other.place.offsets, other.size);
}

Hazards::Hazards(Program& program, const PointsTo& points_to, const Flow& flow, const Memory& memory,
                 llvm::ArrayRef<const llvm::Function*> roots, const Slice::Functions& running, bool locks_are_taken)
    : program_(program),
      points_to_(points_to),
      flow_(flow),
      memory_(memory),
      running_(running),
      crosses_threads_(points_to.shared_objects(PointsTo::ThreadLocals::Private)),
      locksets_(points_to, flow, roots),
      null_pointers_(points_to, flow, memory) {
  for (const llvm::Function* function : running) {
    for (const Instruction& instruction : llvm::instructions(*function)) {
      if (flow.runs(instruction)) add_uses(instruction);
    }
  }
  find_bounds();
  find_loans();
  find_deaths();
  for (const Instruction* late : find_late_uses(program, points_to, flow, memory, running, sure_pointers_of))
    checks_[late].life = true;
  if (!checks_.empty()) seen_by_declared_.reset();
  if (!program.spec.sequential) find_races(locks_are_taken);
}

// A library's own globals, such as std::cout, are its own to guard.
bool Hazards::is_tracked(AbstractObjectId object) const {
  const auto* global = llvm::dyn_cast_or_null<llvm::GlobalVariable>(points_to_.origin(object));
  if (global && global->isThreadLocal() && !crosses_threads_[object]) return false;
  if (!global || !memory_.shared(object))
    return memory_.shared(object) && llvm::isa<Instruction>(points_to_.origin(object));
  const auto described = program_.catalog.globals.find(global->getName().str());
  const bool user = described != program_.catalog.globals.end() && described->second.user;
  return !global->isConstant() && (user || !global->isDeclaration());
}

void Hazards::add_use(const Instruction& instruction, const llvm::Value& pointer, Use use) {
  const std::int64_t size = use.size;
  for (const Place& place : points_to_.places(pointer)) {
    const llvm::Value* origin = points_to_.origin(place.object);
    if (!origin) continue;
    if (is(*origin, Intrinsic::Lend)) {
      const auto& lend = llvm::cast<CallBase>(*origin);
      if (use.kind == Use::Kind::Death || use.kind == Use::Kind::Invalidation ||
          !borrowers_[&lend].insert(&instruction))
        continue;
      // What stands for a container's contents is accessed as the container is.
      if (static_cast<model::Lending>(constant_argument(lend, 2)) != model::Lending::InPlace)
        add_use(instruction, *lend.getArgOperand(1), {.kind = Use::Kind::Plain, .writes = use.writes});
      if (lends_by_tag(lend)) add_use(instruction, *lend.getArgOperand(1), {.kind = Use::Kind::Plain});
      continue;
    }
    use.place = use.kind == Use::Kind::Death && size == 0 ? Place::anywhere_in(place.object) : place;
    use.size = size > 0 ? size : use.place.open_size();
    use.guards = is_tracked(place.object) ? locksets_.guards(instruction, pointer, use.place) : std::vector<Guard>();
    if (is_tracked(place.object) || use.kind == Use::Kind::Invalidation)
      uses_[place.object][use].push_back(&instruction);
  }
}

void Hazards::add_uses(const Instruction& instruction) {
  using enum Use::Kind;
  const Primitive* primitive = primitive_of(instruction);
  if (is(instruction, Intrinsic::Life)) {
    const LifeEvent event = event_of(instruction);
    if (event == LifeEvent::Begin || event == LifeEvent::Dying) return;
    return add_use(instruction, *instruction.getOperand(0),
                   {.size = event == LifeEvent::Free ? 0 : constant_size(*instruction.getOperand(1)),
                    .kind = is_death(event) ? Death : Invalidation,
                    .writes = event != LifeEvent::Bound});
  }
  if (primitive && (primitive->opcode == model::Opcode::Text || primitive->kind == Intrinsic::Redeem))
    return add_use(instruction, *instruction.getOperand(0), {});
  if (is(instruction, Intrinsic::Touch)) {
    const bool writes = (constant_argument(llvm::cast<CallBase>(instruction), 2) & model::kWrites) != 0;
    if (is_bare_touch(instruction)) return;
    return add_use(instruction, *instruction.getOperand(0),
                   {.size = constant_size(*instruction.getOperand(1)), .kind = Plain, .writes = writes});
  }
  if (is(instruction, Intrinsic::View) && instruction.hasMetadata(kOwnCodeMetadata) &&
      std::ranges::any_of(points_to_.places(*instruction.getOperand(0)),
                          [&](const Place& place) { return memory_.shared(place.object); }))
    unseen_invalidations_.push_back(&instruction);
  for (int index = 0; const llvm::Value* pointer : pointers_of(instruction)) {
    add_use(instruction, *pointer,
            {.size = primitive ? 1 : size_of_access(instruction),
             .kind = primitive                ? NoAccess
                     : instruction.isAtomic() ? Atomic
                                              : Plain,
             .writes = index++ == 0 && written_through(instruction)});
  }
}

bool Hazards::any_use(const Use& near, llvm::function_ref<bool(const Use&)> test) const {
  const auto all = uses_.find(near.place.object);
  return all != uses_.end() &&
         std::ranges::any_of(all->second, [&](const auto& one) { return test(one.first) && one.first.overlaps(near); });
}

bool Hazards::is_mortal(const Use& use) const {
  return any_use(use, [](const Use& other) { return other.kind == Use::Kind::Death; });
}

// A loan can go past the end of a vector that only set-up has filled.
void Hazards::find_bounds() {
  for (const llvm::Function* function : points_to_.functions()) {
    for (const Instruction& instruction : llvm::instructions(*function)) {
      if (!is(instruction, Intrinsic::Life) || event_of(instruction) != LifeEvent::Bound) continue;
      for (const Place& place : points_to_.places(*instruction.getOperand(0))) bounded_.insert(place.object);
    }
  }
}

// A loan from a private container matters too if the loan itself goes to another thread.
void Hazards::find_loans() {
  for (const auto& [lend, borrowers] : borrowers_) {
    const bool by_tag = lends_by_tag(*lend);
    const bool minds_writes =
        by_tag || static_cast<model::Lending>(constant_argument(*lend, 2)) != model::Lending::InPlace;
    const bool travels = std::ranges::any_of(points_to_.places(*lend), [&](const Place& place) {
      return points_to_.origin(place.object) == lend && memory_.shared(place.object);
    });
    const auto spoils = [&](const Use& use) {
      return use.kind == Use::Kind::Invalidation || use.kind == Use::Kind::Death || (minds_writes && use.writes);
    };
    for (const Place& lender : points_to_.places(*lend->getArgOperand(1))) {
      if (!(travels || memory_.shared(lender.object))) continue;
      if ((by_tag || !bounded_.contains(lender.object)) && !any_use({lender}, spoils)) continue;
      if (!by_tag) watched_lenders_.insert(lender.object);
      checks_[lend].life = true;
      for (const Instruction* borrower : borrowers) checks_[borrower].life = true;
    }
  }
}

void Hazards::find_deaths() {
  for (const auto& [object, users] : uses_) {
    for (const auto& [use, instructions] : users) {
      if (!is_mortal(use)) continue;
      for (const Instruction* instruction : instructions) checks_[instruction].life = true;
    }
  }
}

void Hazards::find_races(bool locks_are_taken) {
  const auto conflict = [](const Use& a, const Use& b) {
    const auto accesses = [](const Use& use) {
      return use.kind != Use::Kind::NoAccess && (use.kind != Use::Kind::Invalidation || use.writes);
    };
    return a.writes && accesses(a) && accesses(b) && (a.kind != Use::Kind::Atomic || b.kind != Use::Kind::Atomic) &&
           a.overlaps(b);
  };
  for (const auto& [object, users] : uses_) {
    if (!is_tracked(object)) continue;
    for (const auto& [use, instructions] : users) {
      const std::optional<int> named = memory_.range_around(use.place, use.size);
      if (named == model::NamedRange::kBenign) continue;
      bool races = false;
      std::map<Place, std::size_t> guards;
      for (const auto& [other, rivals] : users) {
        if (!conflict(use, other) && !conflict(other, use)) continue;
        races = races || !locks_are_taken || !exclude(use.guards, other.guards);
        for (const Guard& guard : other.guards) {
          if (std::ranges::count(use.guards, Guard{guard.place, false}) == 0) guards[guard.place] += rivals.size();
        }
      }
      for (const Instruction* instruction : races ? instructions : std::vector<const Instruction*>()) {
        checks_[instruction].race = true;
        rival_guards_[instruction].insert(guards.begin(), guards.end());
        const bool seen =
            named && !primitive_of(*instruction) && program_.spec.cells[*named].kind == spec::Cell::Kind::Variable;
        seen_by_declared_ = seen && seen_by_declared_
                                ? std::optional(*seen_by_declared_ | model::cell_criterion(*named))
                                : std::nullopt;
      }
    }
  }
}

std::optional<Place> Hazards::missing_guard(const Instruction& instruction) const {
  const std::map<Place, std::size_t> guards = rival_guards_.lookup(&instruction);
  const auto usual = std::ranges::max_element(guards, {}, [](const auto& guard) { return guard.second; });
  return usual != guards.end() ? std::optional(usual->first) : std::nullopt;
}

// Set-up's events count too: it may leave a vector with a length, or an object dead.
void Hazards::keep_events(Slice& slice) {
  for (const llvm::Function* function : points_to_.functions()) {
    for (const Instruction& instruction : llvm::instructions(*function)) {
      const bool unsupported = is(instruction, Intrinsic::Unsupported) && running_.contains(function);
      if (!flow_.runs(instruction) || !(unsupported || is(instruction, Intrinsic::Life))) continue;
      const auto matters = [&](const Place& place) {
        if (unsupported) return memory_.shared(place.object);
        const LifeEvent event = event_of(instruction);
        const bool mortal = is_mortal({Place::anywhere_in(place.object)});
        if (event == LifeEvent::Dying) return mortal;
        return watched_lenders_.contains(place.object) || (mortal && (event == LifeEvent::Begin || is_death(event)));
      };
      if (std::ranges::none_of(points_to_.places(*instruction.getOperand(0)), matters)) continue;
      slice.require(instruction, model::kLifetimes | model::kRaces);
      seen_by_declared_.reset();
    }
  }
}

std::vector<Place> Hazards::sources_of_pointers(const Instruction& instruction) const {
  std::vector<Place> places;
  for (const llvm::Value* pointer : pointers_of(instruction))
    llvm::append_range(places, null_pointers_.sources(*pointer).value_or(std::vector<Place>()));
  return places;
}

// The models use only pointers that they know to be set. What the program hands them is checked at the call.
void Hazards::check_pointers(Slice& slice) {
  const auto decided_by_shared = [&](const llvm::BasicBlock& block) { return slice.decided_by_shared(block); };
  for (const llvm::Function* function : running_) {
    for (const Instruction& instruction : llvm::instructions(*function)) {
      const bool checked = is(instruction, Intrinsic::Touch) ? is_bare_touch(instruction)
                                                             : !is_in_models(instruction) || synchronizes(instruction);
      if (!flow_.runs(instruction) || !checked) continue;
      for (const llvm::Value* pointer : pointers_of(instruction)) {
        const llvm::Value* base = llvm::getUnderlyingObject(pointer, 0);
        if (llvm::isa<llvm::AllocaInst, llvm::Constant>(base) ||
            !(slice.comes_from_shared(*base) || null_pointers_.may_be_shared_null(*base, decided_by_shared)))
          continue;
        checks_[&instruction].null = true;
        seen_by_declared_.reset();
      }
    }
  }
}

// Memory that the model does not hold has no life to end. If other threads may know it, the machine makes that a gap.
void Hazards::check_outside_frees() {
  for (const llvm::Function* function : running_) {
    for (const Instruction& instruction : llvm::instructions(*function)) {
      if (!flow_.runs(instruction) || !is_free(instruction)) continue;
      const llvm::Value& pointer = *instruction.getOperand(0);
      const std::vector<Place> places = points_to_.places(pointer);
      if (std::ranges::count(places, PointsTo::kForeign, &Place::object) == 0) continue;
      if (const auto sources = null_pointers_.sources(pointer); sources && sources->empty()) continue;
      checks_[&instruction].null = true;
      seen_by_declared_.reset();
    }
  }
}

void Hazards::add_to(Slice& slice) {
  check_pointers(slice);
  check_outside_frees();
  keep_events(slice);
  for (const auto& [instruction, checks] : checks_) {
    // A race inside a library can break any of its invariants.
    const bool inside = is_in_models(*instruction) || !program_.is_users(*instruction);
    const model::Criteria criteria =
        (checks.race ? model::kRaces : 0) | (checks.life || checks.null || inside ? model::kLifetimes : 0);
    if (!is(*instruction, Intrinsic::Lend)) slice.require_access(*instruction, criteria);
  }
  if (slice.may_fail_on_memory() || !unseen_invalidations_.empty()) seen_by_declared_.reset();
}

}  // namespace riffle::extractor
