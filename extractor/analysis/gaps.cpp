#include "extractor/analysis/gaps.hpp"
#include "extractor/prepare/member_pointers.hpp"

#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/InstIterator.h>

#include <algorithm>

#include "extractor/analysis/outside_calls.hpp"
#include "extractor/library/layouts.hpp"
#include "extractor/prepare/lifetimes.hpp"
#include "extractor/prepare/marks.hpp"
#include "extractor/prepare/stubs.hpp"
#include "extractor/prepare/thread_calls.hpp"

namespace riffle::extractor {

using model::Criteria;
using model::Reason;

namespace {

#define RIFFLE_WAY_OUT                                                                                               \
  "Add the source that defines it, or say what it does with riffle::ignore, riffle::returns or a definition in the " \
  "spec file."

const model::Narrower kWritesGlobal{"Calls", Reason::UnknownCall,
                                    "{function} has no body here, and could write the global {cell}. " RIFFLE_WAY_OUT
                                    " Making the global static also settles it.",
                                    model::kIgnoreFunction};
const model::Narrower kHandedCell{
    "Calls", Reason::CellEscapes,
    "{function} has no body here, and is handed {cell}, so it could write it. " RIFFLE_WAY_OUT, model::kIgnoreFunction};
const model::Narrower kHandedObject{
    "Calls", Reason::UnknownCall,
    "{function} has no body here, and is handed the object that holds {cell}, so it could write it. " RIFFLE_WAY_OUT,
    model::kIgnoreFunction};
const model::Narrower kHandedCallable{
    "Calls", Reason::UnknownCall,
    "{function} has no body here, and is handed a callable that touches tracked state. " RIFFLE_WAY_OUT,
    model::kIgnoreFunction};
const model::Narrower kHandedLock{
    "Calls", Reason::UnknownCall,
    "{function} has no body here, and is handed a lock, so it could take or release it. " RIFFLE_WAY_OUT,
    model::kIgnoreFunction};
const model::Narrower kSynchronizes{
    "Libraries", Reason::UnknownCall,
    "{function} has no body here, and its name says that it locks or waits. Say what it does with riffle::mutex_class, "
    "riffle::ignore or a definition in the spec file.",
    model::kIgnoreFunction};
const model::Narrower kHandedUntyped{
    "Calls", Reason::UnknownCall,
    "{function} has no body here, and is handed untyped memory with pointers to tracked state in it. " RIFFLE_WAY_OUT,
    model::kIgnoreFunction};
const model::Narrower kHandedElements{"Calls", Reason::UnknownCall,
                                      "{function} has no body here, and is handed a container or an iterator that "
                                      "leads to tracked state. " RIFFLE_WAY_OUT,
                                      model::kIgnoreFunction};

const model::Narrower kHandedShared{"Calls", Reason::UnknownCall,
                                    "The function called through this pointer has no body here, and is handed tracked "
                                    "state, so it could write it. Set the pointer in a handler in the spec file."};

const model::Narrower kUnknownMethod{"Calls", Reason::UnknownCall,
                                     "This calls through a pointer to a member function that riffle did not see being "
                                     "set. Set it in a handler in the spec file."};

const model::Narrower kHandedInSetup{
    "Constructors and initializers", Reason::UnmodeledWrite,
    "{function} has no body here. Before the handlers start, it is handed a callable that writes tracked state and is "
    "not a handler. Declare the callable as one, or name the function in riffle::ignore if it never calls it.",
    model::kIgnoreFunction};

#undef RIFFLE_WAY_OUT

const model::Assumed kBodiless{"Calls",
                               "{function} has no body here: it returns, touches no tracked state that it is not "
                               "handed, and throws only inside a try."};
const model::Assumed kLeavesHanded{"Scans",
                                   "{function} has no body here, and leaves alone the shared state that it can reach "
                                   "only by pointers of unknown type."};
const model::Assumed kLibraryReturns{"Exceptions", "A library's function with no body throws only inside a try."};
const model::Wider kNotCalledBack{"Calls", "{function} would call your code here, and riffle goes on without that."};
const model::Narrower kUnwatchedElements{
    "Objects", Reason::Unsupported,
    "What is made here may become shared with {cell} in it, at places that riffle does not watch, such as the nodes of "
    "a list. Keep such objects behind pointers, or make them in a handler in the spec file."};
const model::Narrower kPossibleAlias{
    "Objects", Reason::UnmodeledWrite,
    "Handlers write through a pointer or reference that riffle did not see being set, and other objects keep such "
    "pointers to {cell}. Construct the objects in a handler in the spec file."};

bool is_inlined_from(const llvm::Instruction& instruction, const llvm::DenseSet<const llvm::DISubprogram*>& functions) {
  for (const llvm::DILocation* place = instruction.getDebugLoc().get(); place; place = place->getInlinedAt()) {
    if (functions.contains(place->getScope()->getSubprogram())) return true;
  }
  return false;
}

class GapFinder {
 public:
  GapFinder(Program& program, const PointsTo& points_to, const Flow& flow, const Memory& memory, const Slice& slice)
      : program_(program), points_to_(points_to), flow_(flow), memory_(memory), slice_(slice) {
    for (int cell = 0; cell < std::ssize(program.spec.cells); ++cell)
      influences_.push_back(influence_of(cell, points_to, memory, slice));
    for (AbstractObjectId object = 0; object < points_to.objects(); ++object) {
      const llvm::Value* origin = points_to.origin(object);
      const auto global = origin && llvm::isa<llvm::GlobalVariable>(origin)
                              ? program.catalog.globals.find(origin->getName().str())
                              : program.catalog.globals.end();
      if (global == program.catalog.globals.end() || !global->second.external) continue;
      for (const model::CellSite& site : memory.cells(object)) {
        if (site.offset >= 0) external_.insert(site.cell);
      }
    }
  }

  std::vector<model::Gap> at(const llvm::CallBase& call) {
    gaps_.clear();
    const Primitive* primitive = primitive_of(call);
    if (!primitive) {
      for (const llvm::Value* argument : points_to_.calls_outside(call) ? llvm::SmallVector<llvm::Value*>(call.args())
                                                                        : llvm::SmallVector<llvm::Value*>()) {
        hand("the function called through this pointer", *argument, 1, false);
      }
      if (points_to_.calls_outside(call)) {
        hand_shared(call);
        if (calls_member_pointer(call)) gaps_.push_back(kUnknownMethod.gap_at({}, model::kScheduling));
      }
      // A library's virtual functions are found through its objects; any other pointer may be the user's.
      if (points_to_.calls_outside(call) && !call.hasFnAttr(kVirtualCall))
        globals("the function called through this pointer");
    } else if (primitive->kind == Intrinsic::Outside) {
      globals(name_of(call));
      program_.assumptions.insert(kBodiless.sentence(name_of(call)));
    } else if (primitive->kind == Intrinsic::Hand) {
      const auto what = static_cast<Handed>(constant_argument(call, 1));
      const llvm::Value& pointer = *call.getArgOperand(2);
      const std::int64_t size = constant_size(*call.getArgOperand(3));
      if (what == Handed::Synchronizer) {
        gaps_.push_back(kSynchronizes.gap_at({}, model::kScheduling, name_of(call)));
      } else if (what == Handed::Lock) {
        hand_lock(name_of(call), pointer);
      } else if (what != Handed::Elements) {
        hand(name_of(call), pointer, size, what != Handed::Object);
      }
      if (what == Handed::Untyped || what == Handed::Elements)
        hand_untyped(name_of(call), pointer, size, what == Handed::Elements);
    } else if (primitive->kind == Intrinsic::Probe) {
      probe(call);
    } else if (primitive->kind == Intrinsic::MayThrow && is_library_call_outside_try(call)) {
      program_.assumptions.insert(kLibraryReturns.sentence());
    }
    return gaps_;
  }

  /// A callback that set-up hands over may run at once, or in any later call of the library. Neither is followed, so
  /// what it writes is a gap. The handlers that it calls run by themselves, and nothing destroys the objects.
  std::vector<model::Gap> in_setup(const llvm::CallBase& call) const {
    Slice::Functions called;
    Criteria criteria = 0;
    for (const llvm::Instruction* instruction : outside_handlers(call, called))
      criteria |= criteria_of_accesses(*instruction, called, 0);
    if ((criteria & ~model::kKept) == 0) return {};
    return {kHandedInSetup.gap_at({}, criteria, name_of(call))};
  }

  /// What the callbacks of a probe run, but for handlers and destructors. `called` gets the functions on the way.
  std::vector<const llvm::Instruction*> outside_handlers(const llvm::CallBase& call, Slice::Functions& called) const {
    llvm::DenseSet<const llvm::DISubprogram*> exempt;
    for (const std::vector<std::string>& symbols : program_.bindings.handlers) {
      for (const std::string& symbol : symbols) exempt.insert(program_.module.getFunction(symbol)->getSubprogram());
    }
    for (const Place& place : points_to_.places(*call.getArgOperand(1))) {
      const auto* callback = llvm::dyn_cast_or_null<llvm::Function>(points_to_.origin(place.object));
      const Function* described = callback ? program_.described(*callback) : nullptr;
      if (described && described->role == Function::Role::Destructor) exempt.insert(callback->getSubprogram());
    }
    exempt.erase(nullptr);
    const llvm::ArrayRef<llvm::Function*> callbacks = points_to_.callees(call);
    called.insert(callbacks.begin(), callbacks.end());
    std::vector<const llvm::Instruction*> instructions;
    for (std::size_t index = 0; index < called.size(); ++index) {
      if (exempt.contains(called[index]->getSubprogram())) continue;
      for (const llvm::Instruction& instruction : llvm::instructions(*called[index])) {
        if (!flow_.runs(instruction) || is_inlined_from(instruction, exempt)) continue;
        // What makes up the callback's arguments has no line.
        if (instruction.getDebugLoc()) instructions.push_back(&instruction);
        if (const auto* inner = llvm::dyn_cast<llvm::CallBase>(&instruction))
          called.insert(points_to_.callees(*inner).begin(), points_to_.callees(*inner).end());
      }
    }
    return instructions;
  }

  /// An unknown pointer is taken to lead to a fresh object. That is too narrow if handlers write through it, and the
  /// program keeps pointers of its type to a cell: it could be one of those.
  void add_possible_aliases(const Slice::Functions& running, CallGaps& found) const {
    std::set<int> kept;
    for (AbstractObjectId object = 1; object < points_to_.objects(); ++object) {
      if (!memory_.shared(object)) continue;
      const Place whole = Place::anywhere_in(object);
      for (const Place& place : points_to_.stored_in(whole, whole.open_size())) {
        for (const model::CellSite& site : memory_.cells(place.object)) {
          if (place.offsets == model::Offsets{site.offset}) kept.insert(site.cell);
        }
      }
    }
    std::set<AbstractObjectId> written;
    for (const llvm::Function* function :
         kept.empty() ? llvm::ArrayRef<const llvm::Function*>() : running.getArrayRef()) {
      for (const llvm::Instruction& instruction : llvm::instructions(*function)) {
        const llvm::Value* target = flow_.runs(instruction) ? written_through(instruction) : nullptr;
        for (const Place& place : target ? points_to_.places(*target) : std::vector<Place>())
          written.insert(place.object);
      }
    }
    for (const AbstractObjectId object : written) {
      const auto* made = llvm::dyn_cast_or_null<llvm::Instruction>(points_to_.origin(object));
      if (!made || !flow_.runs(*made) || running.contains(made->getFunction())) continue;
      for (const int cell : kept) {
        if (text_of(*made, kFreshMetadata) == program_.bindings.cells[cell].type && made->getMetadata(kFreshMetadata))
          found[made].push_back(
              kPossibleAlias.gap_at(program_.spec.cells[cell].at, influences_[cell], program_.spec.cells[cell].name));
      }
    }
  }

  /// The machine sees a write that misses a cell only once the object is shared, and it may be filled before that.
  void add_unwatched_objects(const Slice::Functions& running, CallGaps& found) const {
    std::set<std::pair<AbstractObjectId, int>> written;
    for (const llvm::Function* function : running) {
      for (const llvm::Instruction& instruction : llvm::instructions(*function)) {
        const llvm::Value* target = flow_.runs(instruction) ? written_through(instruction) : nullptr;
        const std::optional<int> cell = target ? memory_.cell_named_by(*target) : std::nullopt;
        for (const Place& place : cell ? points_to_.places(*target) : std::vector<Place>())
          written.emplace(place.object, *cell);
      }
    }
    for (const auto& [object, cell] : written) {
      const auto* made = llvm::dyn_cast_or_null<llvm::CallBase>(points_to_.origin(object));
      const auto holds_cell = [&](const Memory::View& view) {
        return std::ranges::count(program_.bindings.cells[cell].homes, view.type, &Home::owner) != 0;
      };
      if (made && running.contains(made->getFunction()) && flow_.runs(*made) && memory_.shared(object) &&
          memory_.cells(object).empty() && std::ranges::any_of(memory_.views(object), holds_cell))
        found[made].push_back(kUnwatchedElements.gap_at({}, influences_[cell], program_.spec.cells[cell].name));
    }
  }

 private:
  const std::string& name_of(const llvm::CallBase& call) const {
    return program_.outside[constant_argument(call, 0)].name;
  }

  /// The user's own functions are listed one by one.
  bool is_library_call_outside_try(const llvm::CallBase& may_throw) const {
    const auto* choice = llvm::dyn_cast<llvm::CallBase>(may_throw.getArgOperand(1));
    if (constant_argument(may_throw, 0) != 0 || guard_of(may_throw) == model::Guard::Try || !choice ||
        !is(*choice, Intrinsic::Unknown))
      return false;
    return !choice->hasMetadata(kAnswerMetadata);
  }

  // Nearly every class of a real project makes such a call, so a scan would decide next to nothing.
  void add_unless_assumed(model::Gap gap, const std::string& callee) {
    if (!program_.spec.scan_rules) return gaps_.push_back(std::move(gap));
    program_.assumptions.insert(kLeavesHanded.sentence(callee));
  }

  void globals(const std::string& callee) {
    for (const int cell : external_)
      gaps_.push_back(kWritesGlobal.gap_at({}, influences_[cell], callee, program_.spec.cells[cell].name));
  }

  void hand(const std::string& callee, const llvm::Value& pointer, std::int64_t size, bool alone) {
    std::set<int> handed;
    for (const Place& place : points_to_.places(pointer)) {
      for (const int cell : memory_.cells_in(place, size != 0 ? size : place.open_size())) handed.insert(cell);
    }
    for (const int cell : handed) {
      gaps_.push_back(
          (alone ? kHandedCell : kHandedObject).gap_at({}, influences_[cell], callee, program_.spec.cells[cell].name));
    }
  }

  // Such a call havocs only what one thread has to itself. A declared cell has a gap of its own.
  void hand_shared(const llvm::CallBase& call) {
    Criteria criteria = 0;
    for (const llvm::Value* argument : handed_outside(call)) {
      for (const Place& place : points_to_.places(*argument)) {
        const auto* global = llvm::dyn_cast_or_null<llvm::GlobalVariable>(points_to_.origin(place.object));
        if (place.object != PointsTo::kForeign && memory_.shared(place.object) && !(global && global->isConstant()) &&
            memory_.cells_in(place, 1).empty())
          criteria |= slice_.readers_of(place, 1);
      }
    }
    if ((criteria & ~model::kKept) != 0)
      add_unless_assumed(kHandedShared.gap_at({}, criteria), "A function that is called through a pointer");
  }

  void hand_lock(const std::string& callee, const llvm::Value& pointer) {
    const auto held = [](const Place& place) { return place.object != PointsTo::kForeign; };
    if (std::ranges::any_of(points_to_.places(pointer), held))
      gaps_.push_back(kHandedLock.gap_at({}, model::kScheduling, callee));
  }

  // The stub has no type for this memory, so it cannot havoc what the pointers in it lead to. If any of that is
  // tracked, it is a gap.
  void hand_untyped(const std::string& callee, const llvm::Value& pointer, std::int64_t size, bool container) {
    Criteria criteria = 0;
    std::set<Place> seen;
    std::vector<std::pair<Place, std::int64_t>> open;
    for (const Place& place : points_to_.places(pointer)) {
      if (container || !memory_.shared(place.object)) open.emplace_back(place, size != 0 ? size : place.open_size());
      if (container) open.emplace_back(place.shadow(), layout::kTableSize);
    }
    while (!open.empty()) {
      const auto [holder, extent] = open.back();
      open.pop_back();
      for (const Place& place : points_to_.stored_in(holder, extent)) {
        const auto* global = llvm::dyn_cast_or_null<llvm::GlobalObject>(points_to_.origin(place.object));
        const auto* variable = llvm::dyn_cast_or_null<llvm::GlobalVariable>(global);
        const bool fixed = global && (!variable || variable->isConstant());
        if (place.object == PointsTo::kForeign || fixed || !seen.insert(place).second) continue;
        criteria |= slice_.readers_of(place, place.open_size());
        for (const int cell : memory_.cells_in(place, place.open_size())) criteria |= influences_[cell];
        if (container || !memory_.shared(place.object)) open.emplace_back(place, place.open_size());
      }
    }
    if ((criteria & ~model::kKept) != 0)
      add_unless_assumed((container ? kHandedElements : kHandedUntyped).gap_at({}, criteria, callee), callee);
  }

  /// For an instruction in one of the functions that a callback leads to. A read of a cell counts as `of_reads`.
  Criteria criteria_of_accesses(const llvm::Instruction& instruction, const Slice::Functions& called,
                                Criteria of_reads) const {
    Criteria criteria = 0;
    for (const Access& access : memory_.accesses(instruction)) {
      const auto* made = llvm::dyn_cast_or_null<llvm::Instruction>(points_to_.origin(access.place.object));
      if (made && called.contains(made->getFunction()) && !memory_.shared(access.place.object)) continue;
      if (access.writes) criteria |= slice_.readers_of(access.place, access.size);
      // When the callback runs, and on which thread, is not known.
      const bool conflicts = memory_.shared(access.place.object) && !instruction.hasMetadata(kBookkeepingMetadata) &&
                             !instruction.isAtomic() &&
                             (access.writes || (access.reads && slice_.changes(access.place, access.size)));
      if (program_.checks_memory() && conflicts && of_reads != 0) criteria |= model::kRaces | model::kLifetimes;
      for (const int cell : memory_.cells_in(access.place, access.size))
        criteria |= access.writes ? influences_[cell] : of_reads;
    }
    return criteria;
  }

  // Under `scan_rules`, a callback that is a handler runs as that, and not here.
  void probe(const llvm::CallBase& call) {
    Slice::Functions called;
    std::vector<const llvm::Instruction*> instructions;
    if (program_.spec.scan_rules) {
      instructions = outside_handlers(call, called);
    } else {
      const llvm::ArrayRef<llvm::Function*> callbacks = points_to_.callees(call);
      called = flow_.closure(std::vector<const llvm::Function*>(callbacks.begin(), callbacks.end()));
      for (const llvm::Function* function : called)
        llvm::append_range(instructions, llvm::make_pointer_range(llvm::instructions(*function)));
    }
    Criteria criteria = 0;
    for (const llvm::Instruction* one : instructions) {
      if (!flow_.runs(*one)) continue;
      if (is(*one, Intrinsic::Sync) || is(*one, Intrinsic::Spawn) || is(*one, Intrinsic::Await))
        criteria |= model::kScheduling;
      criteria |= criteria_of_accesses(*one, called, model::kAssertions);
    }
    if ((criteria & ~model::kKept) == 0) return;
    gaps_.push_back(kHandedCallable.gap_at({}, criteria, name_of(call)));
    // Any other function is free not to call what it is handed.
    if (const llvm::StringRef name = name_of(call); name.starts_with("std::") || name == kSkippedLibraryCode)
      gaps_.push_back(kNotCalledBack.gap_at({}, criteria, name_of(call)));
  }

  Program& program_;
  const PointsTo& points_to_;
  const Flow& flow_;
  const Memory& memory_;
  const Slice& slice_;
  std::vector<Criteria> influences_;
  std::set<int> external_;
  std::vector<model::Gap> gaps_;
};

}  // namespace

Criteria influence_of(int cell, const PointsTo& points_to, const Memory& memory, const Slice& slice) {
  Criteria criteria = model::cell_criterion(cell);
  for (AbstractObjectId object = 0; object < points_to.objects(); ++object) {
    for (const model::NamedRange& range : memory.ranges(object)) {
      if (range.cell == cell && memory.checks_memory())
        criteria |= slice.readers_of({object, {range.offset}}, range.size);
    }
    for (const model::CellSite& site : memory.cells(object)) {
      if (site.cell != cell || site.offset < 0) continue;
      criteria |= slice.readers_of({object, {site.offset}}, memory.size_of(cell));
      if (site.presence) criteria |= slice.readers_of({object, {*site.presence}}, 1);
    }
  }
  return criteria;
}

CallGaps find_call_gaps(Program& program, const PointsTo& points_to, const Flow& flow, const Memory& memory,
                        const Slice::Functions& running, Slice& slice) {
  std::vector<const llvm::CallBase*> probes_of_setup;
  for (const llvm::Function* function : flow.closure({program.setup})) {
    if (running.contains(function)) continue;
    std::ranges::copy_if(flow.calls(*function), std::back_inserter(probes_of_setup),
                         [](const llvm::CallBase* call) { return is(*call, Intrinsic::Probe); });
  }
  // Keeping a call can make more state tracked, which more calls may then touch.
  for (CallGaps known;;) {
    GapFinder finder(program, points_to, flow, memory, slice);
    CallGaps found;
    for (const llvm::Function* function : running) {
      for (const llvm::Instruction& instruction : llvm::instructions(*function)) {
        const auto* call = llvm::dyn_cast<llvm::CallBase>(&instruction);
        if (std::vector<model::Gap> gaps = call && flow.runs(*call) ? finder.at(*call) : std::vector<model::Gap>();
            !gaps.empty())
          found[call] = std::move(gaps);
      }
    }
    for (const llvm::CallBase* call : probes_of_setup) {
      if (std::vector<model::Gap> gaps = finder.in_setup(*call); !gaps.empty()) found[call] = std::move(gaps);
    }
    finder.add_possible_aliases(running, found);
    finder.add_unwatched_objects(running, found);
    if (found == known) return found;
    for (const auto& [call, gaps] : found) {
      for (const model::Gap& gap : gaps) slice.require(*call, gap.criteria);
    }
    known = std::move(found);
  }
}

}  // namespace riffle::extractor
