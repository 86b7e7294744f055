#include "extractor/lower/safeguards.hpp"

#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/PatternMatch.h>

#include <algorithm>

#include "extractor/prepare/unknown_locks.hpp"

namespace riffle::extractor {
namespace {

using llvm::DILocation;
using llvm::Instruction;
using model::Opcode;
using model::Safeguard;
using Kind = Safeguard::Kind;

/// The library's functions on the way from an instruction to the user's line, innermost first.
using Frames = std::vector<const llvm::DISubprogram*>;

bool has_opcode(const Instruction& instruction, Opcode opcode) {
  return primitive_of(instruction) && primitive_of(instruction)->opcode == opcode;
}

std::optional<Kind> kind_of(const Instruction& instruction) {
  if (llvm::isa<llvm::AtomicRMWInst, llvm::AtomicCmpXchgInst>(instruction)) return Kind::Atomicity;
  if (has_opcode(instruction, Opcode::Lock) || has_opcode(instruction, Opcode::TryLock)) return Kind::Lock;
  if (has_opcode(instruction, Opcode::Notify)) return Kind::Notify;
  if (has_opcode(instruction, Opcode::Join)) return Kind::Join;
  // Only a condition variable may wake spuriously.
  const auto* spurious =
      has_opcode(instruction, Opcode::Sleep) ? llvm::dyn_cast<llvm::ConstantInt>(instruction.getOperand(2)) : nullptr;
  return spurious && !spurious->isZero() ? std::optional(Kind::WaitLoop) : std::nullopt;
}

/// For a member of the library's that has a model: the name of that. See frontend/instantiator.cpp.
std::optional<std::string> model_behind(const llvm::DISubprogram* function) {
  llvm::StringRef name = function->getName();
  if (!name.consume_front("bridge<")) return std::nullopt;
  std::string words = name.split(", ").first.str();
  std::ranges::replace_if(words, std::not_fn(llvm::isAlnum), '_');
  return words;
}

bool says(const llvm::DISubprogram* function, std::initializer_list<llvm::StringRef> words) {
  return has_word(model_behind(function).value_or(function->getName().ltrim('~').str()), words);
}

bool is_named_for_locking(const llvm::DISubprogram* function) {
  if (model_behind(function) && says(function, {"take", "enter", "when"})) return true;
  return says(function, {"lock", "locker", "trylock", "timedlock", "clocklock", "rwlock", "guard", "acquire"}) &&
         !says(function, {"cxa"});
}

bool is_asked_for(Kind kind, const Frames& frames) {
  if (frames.empty()) return true;
  const llvm::DISubprogram* called = frames.back();
  switch (kind) {
    case Kind::Lock: return is_named_for_locking(called);
    case Kind::Notify: return says(called, {"notify", "signal", "broadcast"});
    case Kind::WaitLoop: return says(called, {"wait"});
    case Kind::Join:
      return says(called, {"join", "timedjoin", "clockjoin"}) ||
             std::ranges::any_of(frames, [](const llvm::DISubprogram* one) { return says(one, {"jthread"}); });
    case Kind::Atomicity: break;
  }
  const llvm::StringRef header = called->getFilename().rsplit('/').second;
  return (header.contains("atomic") || says(called, {"atomic"})) && !header.contains("shared_ptr") &&
         !model_behind(called);
}

/// Whether its own place, or that of a call which it was inlined into, passes the test.
bool comes_through(const Instruction& instruction, llvm::function_ref<bool(const DILocation&)> test) {
  const DILocation* place = instruction.getDebugLoc().get();
  while (place && !test(*place)) place = place->getInlinedAt();
  return place != nullptr;
}

/// Whether the instruction belongs to the call of a function that the place is in.
bool is_in_same_call(const Instruction& instruction, const DILocation& place) {
  return comes_through(instruction, [&](const DILocation& other) {
    return other.getScope()->getSubprogram() == place.getScope()->getSubprogram() &&
           other.getInlinedAt() == place.getInlinedAt();
  });
}

/// Whether it unlocks a mutex, or clears the flag of a spinlock.
bool releases(const Instruction& instruction) {
  const auto* store = llvm::dyn_cast<llvm::StoreInst>(&instruction);
  return has_opcode(instruction, Opcode::Unlock) ||
         (store && store->isAtomic() &&
          llvm::PatternMatch::match(store->getValueOperand(), llvm::PatternMatch::m_Zero()));
}

/// Whether the place is in a guard or the like of the user's own, which returns with the lock held. The critical
/// section is then its caller's.
bool only_takes_the_lock(const DILocation& place, const llvm::Function& function) {
  return is_named_for_locking(place.getScope()->getSubprogram()) &&
         llvm::none_of(llvm::instructions(function),
                       [&](const Instruction& one) { return releases(one) && is_in_same_call(one, place); });
}

/// A test-and-set, or a compare-exchange to a constant that is not zero.
bool sets_a_flag(const Instruction& instruction) {
  const auto* update = llvm::dyn_cast<llvm::AtomicRMWInst>(&instruction);
  const auto* exchange = llvm::dyn_cast<llvm::AtomicCmpXchgInst>(&instruction);
  const bool sets = update && (update->getOperation() == llvm::AtomicRMWInst::Xchg ||
                               update->getOperation() == llvm::AtomicRMWInst::Or);
  const auto* value = llvm::dyn_cast_or_null<llvm::ConstantInt>(sets       ? update->getValOperand()
                                                                : exchange ? exchange->getNewValOperand()
                                                                           : nullptr);
  return value && !value->isZero();
}

/// Whether the user's function at that place is the `lock` or `try_lock` of a spinlock, which the instruction takes.
bool takes_a_spinlock(const Instruction& instruction, const DILocation& place) {
  const llvm::DISubprogram* scope = place.getScope()->getSubprogram();
  if (!sets_a_flag(instruction) || !is_named_for_locking(scope)) return false;
  if (says(scope, {"try", "trylock"})) return true;
  const llvm::DominatorTree tree(const_cast<llvm::Function&>(*instruction.getFunction()));
  const llvm::LoopInfo loops(tree);
  const llvm::Loop* loop = loops.getLoopFor(instruction.getParent());
  return loop && is_in_same_call(*loop->getHeader()->getTerminator(), place);
}

class Finder {
 public:
  Finder(Lowering& lowering, const Slice::Functions& running)
      : lowering_(lowering), flow_(lowering.analysis().flow), running_(running) {}

  std::vector<Safeguard> run() && {
    for (const llvm::Function* function : running_) {
      for (const Instruction& instruction : llvm::instructions(*function)) {
        const std::optional<Kind> kind = flow_.runs(instruction) ? kind_of(instruction) : std::nullopt;
        if (!kind) continue;
        add(*kind, instruction);
        const DILocation* own = own_place_of(instruction);
        if (own && takes_a_spinlock(instruction, *own)) add(Kind::Lock, instruction, own);
      }
    }
    std::ranges::sort(found_, {}, [](const Safeguard& one) { return std::tie(one.at, one.kind); });
    return std::move(found_);
  }

 private:
  /// The innermost that is in the user's code, or null.
  const DILocation* own_place_of(const Instruction& instruction) const {
    const DILocation* place = instruction.getDebugLoc().get();
    while (place && !lowering_.line_of(*place)) place = place->getInlinedAt();
    return place;
  }

  /// `start` leaves out the library's functions within it, where their names say nothing about the safeguard.
  void add(Kind kind, const Instruction& instruction, const DILocation* start = nullptr) {
    Safeguard safeguard{.kind = kind, .site = lowering_.site_of(instruction)};
    const Instruction* written = kind == Kind::WaitLoop ? describe_loop(instruction, safeguard.loop) : &instruction;
    const std::size_t known = found_.size();
    if (written) climb(*written, start ? start : written->getDebugLoc().get(), std::move(safeguard), {});
    if (found_.size() == known) return;
    const std::string subject = lowering_.names_of(lowering_.analysis().points_to.places(*instruction.getOperand(0)));
    for (Safeguard& one : llvm::drop_begin(found_, known)) {
      if (kind != Kind::Join && subject.find(" or ") == std::string::npos) one.subject = subject;
    }
  }

  /// Gives the loop's test. Null if the wait has no loop of its own, in which each round waits.
  const Instruction* describe_loop(const Instruction& wait, Safeguard::Loop& described) const {
    const llvm::DominatorTree tree(const_cast<llvm::Function&>(*wait.getFunction()));
    const llvm::LoopInfo loops(tree);
    const llvm::Loop* loop = loops.getLoopFor(wait.getParent());
    llvm::SmallVector<llvm::BasicBlock*> latches;
    if (loop) loop->getLoopLatches(latches);
    const auto is_in_each_round = [&](const llvm::BasicBlock* block) {
      return llvm::all_of(latches, [&](const llvm::BasicBlock* latch) { return tree.dominates(block, latch); });
    };
    // The library's function may have a way that does not wait, as for a mutex that is not held.
    const DILocation* call = own_place_of(wait);
    const auto waits = [&](const llvm::BasicBlock* block) {
      return is_in_each_round(block) && llvm::any_of(*block, [&](const Instruction& one) {
               return &one == &wait || comes_through(one, [&](const DILocation& place) { return &place == call; });
             });
    };
    if (!loop || llvm::none_of(loop->blocks(), waits)) return nullptr;
    const auto is_way_out = [&](const llvm::BasicBlock* to) {
      return !loop->contains(to) && !to->isLandingPad() && flow_.of(*to) && !flow_.of(*to)->dead_end;
    };
    // The test is the loop's own condition, and failing that the last way out of a round.
    const auto is_condition = [&](const Instruction* test) { return test->getDebugLoc() == loop->getStartLoc(); };
    const Instruction* test = nullptr;
    for (const llvm::BasicBlock* block : loop->blocks()) {
      for (const Instruction& instruction : *block) {
        if (const model::SiteId site = lowering_.site_of(instruction)) described.body.push_back(site);
      }
      const Instruction* exit = block->getTerminator();
      if (llvm::any_of(llvm::successors(block), is_way_out) && is_in_each_round(block) &&
          (!test || is_condition(exit) || (!is_condition(test) && tree.dominates(test->getParent(), block))))
        test = exit;
    }
    if (!test) return nullptr;
    const auto successors = llvm::successors(test);
    described.test = lowering_.site_of(*test);
    described.way_out = std::distance(successors.begin(), llvm::find_if(successors, is_way_out));
    return test;
  }

  /// Goes outwards through inlined calls and then through callers, up to the lines that the safeguard is written at.
  void climb(const Instruction& from, const DILocation* place, Safeguard safeguard, Frames frames) {
    bool in_own_guard = false;
    for (; place; place = place->getInlinedAt()) {
      const std::optional<Location> line = lowering_.line_of(*place);
      if (line && !is_asked_for(safeguard.kind, frames)) return;
      if (line) safeguard.at = *line;
      in_own_guard = line && safeguard.kind == Kind::Lock && only_takes_the_lock(*place, *from.getFunction());
      if (line && !in_own_guard) return found_.push_back(std::move(safeguard));
      frames.push_back(place->getScope()->getSubprogram());
    }
    bool is_called = false;
    if (!open_.insert(from.getFunction()).second) return;
    for (const llvm::CallBase* call : flow_.callers(*from.getFunction())) {
      if (direct_callee(*call) != from.getFunction() || !running_.contains(call->getFunction())) continue;
      is_called = is_called || call->getDebugLoc();
      Safeguard outer = safeguard;
      outer.calls.insert(outer.calls.begin(), lowering_.site_of(*call));
      climb(*call, call->getDebugLoc().get(), std::move(outer), frames);
    }
    open_.erase(from.getFunction());
    if (in_own_guard && !is_called) found_.push_back(std::move(safeguard));
  }

  Lowering& lowering_;
  const Flow& flow_;
  const Slice::Functions& running_;
  std::set<const llvm::Function*> open_;  // those that `climb` is in
  std::vector<Safeguard> found_;
};

}  // namespace

std::vector<Safeguard> find_safeguards(Lowering& lowering, const Slice::Functions& running) {
  return Finder(lowering, running).run();
}

}  // namespace riffle::extractor
