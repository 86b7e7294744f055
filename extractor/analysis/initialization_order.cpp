#include "extractor/analysis/initialization_order.hpp"

#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/InstIterator.h>

#include "extractor/bind/types.hpp"
#include "extractor/link/project.hpp"

namespace riffle::extractor {
namespace {

using llvm::Instruction;

const model::Narrower kLinkOrder{
    "Constructors and initializers", model::Reason::Unsupported,
    "{variable} is set by an initializer of one source and used by one of another, and the linker decides which runs "
    "first. Make it constinit, or set it in one source."};
const model::Assumed kListedOrder{
    "Build", "The initializers of several sources change {what} in the order in which those are listed."};
const model::Assumed kLinkedIn{
    "Build",
    "{unit} is linked into the program, so this runs before the handlers. If it is not, take it out of the "
    "compilation database."};

/// An access by the initializers of one unit.
struct Use {
  std::size_t unit;
  const Instruction* instruction;
  Access access;
};

bool meet(const Use& a, const Use& b) {
  return overlap(a.access.place.offsets, a.access.size, b.access.place.offsets, b.access.size);
}

/// Whether it is the read or the write of a `+=` or a `-=` on an integer, whose value goes nowhere else.
bool only_adds(const Instruction& access) {
  if (const auto* atomic = llvm::dyn_cast<llvm::AtomicRMWInst>(&access))
    return atomic->use_empty() && (atomic->getOperation() == atomic->Add || atomic->getOperation() == atomic->Sub);
  const llvm::Value* middle = llvm::isa<llvm::StoreInst>(access) ? access.getOperand(0)
                              : access.hasOneUse()               ? access.user_back()
                                                                 : nullptr;
  const auto* sum = llvm::dyn_cast_or_null<llvm::BinaryOperator>(middle);
  if (!sum || !sum->hasOneUse() || (sum->getOpcode() != Instruction::Add && sum->getOpcode() != Instruction::Sub))
    return false;
  const auto* load = llvm::dyn_cast<llvm::LoadInst>(sum->getOperand(0));
  const auto* store = llvm::dyn_cast<llvm::StoreInst>(sum->user_back());
  return load && store && load->hasOneUse() && load->getPointerOperand() == store->getPointerOperand() &&
         (&access == load || &access == store);
}

/// Whether the outcome is the same in both orders.
bool commute(const Instruction& a, const Instruction& b) {
  if (llvm::isa<llvm::StoreInst>(a) && llvm::isa<llvm::StoreInst>(b) && llvm::isa<llvm::Constant>(a.getOperand(0)))
    return a.getOperand(0) == b.getOperand(0);
  return only_adds(a) && only_adds(b);
}

/// Also for two inlined copies of it.
bool same_code(const Instruction& a, const Instruction& b) {
  const llvm::DILocation* one = a.getDebugLoc().get();
  const llvm::DILocation* other = b.getDebugLoc().get();
  return &a == &b || (one && other && one->getLine() == other->getLine() && one->getColumn() == other->getColumn());
}

/// Whether a container of the standard library lies at the offset, or in the shadow memory that it is in.
bool in_container(const Catalog& catalog, const TypeKey& key, std::int64_t offset) {
  const auto is_container = [](const TypeKey&, const Type& part) {
    return part.family == Family::Sequence || part.family == Family::Map;
  };
  const Type& type = catalog.type(key);
  if (is_container(key, type) || type.kind == Type::Kind::Array || offset >= type.size)
    return contains(catalog, key, is_container);
  return std::ranges::any_of(type.fields, [&](const Field& field) {
    const std::int64_t within = offset - field.offset;
    return within >= 0 && within < catalog.type(field.type).size && in_container(catalog, field.type, within);
  });
}

class Initializers {
 public:
  Initializers(const InitializerAnalysis& analysis, Program& program)
      : in_(analysis), program_(program), catalog_(program.catalog) {}

  void run() {
    // Those of one priority are in no order from unit to unit. An inline variable's comes before its uses.
    std::map<std::uint32_t, Functions> by_priority;
    for (const Initializer& initializer : in_.project.selection().initializers) {
      const llvm::Function* function = program_.module.getFunction(initializer.function);
      const std::size_t unit = in_.project.index().find(initializer.function)->definitions.front().unit;
      if (initializer.shared_variable.empty()) by_priority[initializer.priority][unit].push_back(function);
      if (may_be_unlinked(unit)) list_effects(initializer, *function, unit);
    }
    for (const auto& [priority, functions] : by_priority) {
      if (functions.size() < 2) continue;
      const Uses all = uses_by(functions);
      for (const auto& [object, uses] : all) check_order(object, uses, all);
    }
  }

 private:
  using Functions = std::map<std::size_t, std::vector<const llvm::Function*>>;  // by unit
  using Uses = std::map<AbstractObjectId, std::vector<Use>>;

  /// Of the user's globals, and of the heap.
  Uses uses_by(const Functions& initializers) const {
    Uses uses;
    for (const auto& [unit, functions] : initializers) {
      for (const llvm::Function* function : in_.flow.closure(functions)) {
        for (const Instruction& instruction : llvm::instructions(*function)) {
          if (!in_.flow.runs(instruction)) continue;
          for (const Access& access : in_.memory.accesses(instruction)) {
            const AbstractObjectId object = access.place.object;
            const bool heap = llvm::isa_and_nonnull<llvm::CallBase>(in_.points_to.origin(object));
            if ((access.reads || access.writes) && (heap ? in_.memory.shared(object) : global_of(object) != nullptr))
              uses[object].push_back({unit, &instruction, access});
          }
        }
      }
    }
    return uses;
  }

  const Global* global_of(AbstractObjectId object) const {
    const auto* variable = llvm::dyn_cast_or_null<llvm::GlobalVariable>(in_.points_to.origin(object));
    if (!variable || variable->isConstant()) return nullptr;
    const auto found = catalog_.globals.find(variable->getName().str());
    return found != catalog_.globals.end() && found->second.user ? &found->second : nullptr;
  }

  model::Criteria criteria_of(const Use& use) const {
    return use.access.writes ? in_.slice.readers_of(use.access.place, use.access.size) & ~model::kKept : 0;
  }

  Location line_of(const Use& use) const {
    const std::set<Location> lines = in_.lines(*use.instruction);
    return lines.empty() ? Location() : *lines.begin();
  }

  void assume(const model::Assumed& assumed, const Location& at, const std::string& word) {
    program_.assumptions.insert(model::listed(assumed.gap_at(at, 0, word)));
  }

  /// The unit without which the symbol would be missing, if there is one.
  std::optional<std::size_t> home_of(const llvm::Value& value) const {
    const Index::Symbol* symbol = in_.project.index().find(value.getName());
    if (!symbol || symbol->linkage < Linkage::Local) return std::nullopt;
    return symbol->definitions.front().unit;
  }

  bool may_be_unlinked(std::size_t unit) const {
    return in_.project.units().command(unit).role == Command::Role::InBuild &&
           std::ranges::none_of(in_.running, [&](const llvm::Function* one) { return home_of(*one) == unit; });
  }

  // The handlers can see a unit's own variables, and the objects that it makes, only if it is linked.
  void list_effects(const Initializer& initializer, const llvm::Function& function, std::size_t unit) {
    const auto code = in_.flow.closure({&function});
    for (const auto& [object, uses] : uses_by({{unit, {&function}}})) {
      const llvm::Value& origin = *in_.points_to.origin(object);
      const auto* made = llvm::dyn_cast<Instruction>(&origin);
      if (made ? code.contains(made->getFunction())
               : home_of(origin) == unit || origin.getName() == initializer.shared_variable)
        continue;
      const auto write = std::ranges::find_if(uses, [&](const Use& use) { return criteria_of(use) != 0; });
      if (write == uses.end()) continue;
      assume(kLinkedIn, line_of(*write), in_.project.units().command(unit).shown());
      return;
    }
  }

  /// One abstract object stands for all that an allocation makes, but two units can share one only through a global.
  bool share_a_global(std::size_t one, std::size_t other, const Uses& all) const {
    return std::ranges::any_of(all, [&](const Uses::value_type& entry) {
      return std::ranges::count(entry.second, one, &Use::unit) != 0 &&
             std::ranges::count(entry.second, other, &Use::unit) != 0 && global_of(entry.first);
    });
  }

  // Units that each add an entry to a registry conflict too. Those take the order of the build, as an assumption, and
  // so do accesses that only may meet. Any other conflict is a gap.
  bool is_gap(const Global& global, const std::vector<Use>& uses, const Use& write, const Use& other) const {
    const auto in_unit = [&](std::size_t unit, const auto& test) {
      return std::ranges::any_of(uses, [&](const Use& use) { return use.unit == unit && test(use); });
    };
    const auto also_in = [&](std::size_t unit, const Use& one) {
      return in_unit(unit, [&](const Use& use) { return same_code(*use.instruction, *one.instruction); });
    };
    // A static inside a function is constructed by whoever comes first, so both units seem to do it.
    if (in_.points_to.origin(write.access.place.object)->getName().starts_with("_ZZ") &&
        (also_in(other.unit, write) || also_in(write.unit, other)))
      return false;
    const bool sets = !in_unit(write.unit, [&](const Use& use) { return use.access.reads && meet(use, write); });
    return (sets && other.access.reads) ||
           (write.access.place.offsets.stride == 0 && other.access.place.offsets.stride == 0 &&
            !in_container(catalog_, global.type, write.access.place.offsets.offset));
  }

  void check_order(AbstractObjectId object, const std::vector<Use>& uses, const Uses& all) {
    if (uses.front().unit == uses.back().unit) return;
    const Global* global = global_of(object);
    std::map<std::pair<std::size_t, std::size_t>, bool> sharing;
    model::Criteria spoiled = 0;
    const Use* assumed = nullptr;
    for (const Use& write : uses) {
      const model::Criteria criteria = criteria_of(write);
      for (const Use& other : uses) {
        if ((criteria & ~spoiled) == 0 || (assumed && !global)) break;
        if (other.unit == write.unit || !meet(write, other) || commute(*write.instruction, *other.instruction))
          continue;
        const auto [shares, is_new] = sharing.try_emplace({write.unit, other.unit});
        if (is_new) shares->second = global || share_a_global(write.unit, other.unit, all);
        if (global && is_gap(*global, uses, write, other)) spoiled |= criteria;
        if (shares->second && !assumed) assumed = &write;
      }
    }
    if (spoiled != 0) program_.gaps.push_back(kLinkOrder.gap_at(global->at, spoiled, global->name));
    if (assumed) assume(kListedOrder, global ? global->at : line_of(*assumed), global ? global->name : "this");
  }

  const InitializerAnalysis& in_;
  Program& program_;
  const Catalog& catalog_;
};

}  // namespace

void add_caveats_of_initializers(const InitializerAnalysis& analysis, Program& program) {
  Initializers(analysis, program).run();
}

}  // namespace riffle::extractor
