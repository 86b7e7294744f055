#include "extractor/analysis/outcomes.hpp"

#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/InstIterator.h>

#include <algorithm>

#include "extractor/library/embedded.hpp"
#include "extractor/library/primitives.hpp"

namespace riffle::extractor {

using llvm::Instruction;
using model::Opcode;

namespace {

constexpr int kMaxLocks = 3;

bool counts_references(const Instruction& instruction) {
  const llvm::DILocation* place = instruction.getDebugLoc().get();
  return instruction.isAtomic() && place && place->getFilename().starts_with(kEmbeddedFolder) &&
         place->getFilename().ends_with("pointers.hpp");
}

}  // namespace

struct Outcomes::Stage {
  enum Phase : std::uint8_t {
    Before,     // it has touched no shared state
    Inside,     // it has, under locks that it still holds
    Committed,  // others may have changed that since
    Split,      // and it has touched shared state again
  };

  Phase phase = Before;
  int locks = 0;

  Stages bit() const { return 1U << (phase * (kMaxLocks + 1) + locks); }

  static std::vector<Stage> all_in(Stages stages) {
    std::vector<Stage> all;
    for (const Phase phase : {Before, Inside, Committed, Split}) {
      for (int locks = 0; locks <= kMaxLocks; ++locks) {
        if ((stages & Stage{phase, locks}.bit()) != 0) all.push_back({phase, locks});
      }
    }
    return all;
  }
};

Outcomes::Outcomes(const Program& program, const PointsTo& points_to, const Flow& flow, const Memory& memory,
                   const Slice::Functions& running, Slice& slice)
    : program_(program), points_to_(points_to), flow_(flow), memory_(memory), slice_(slice) {
  const auto writes_shared = [&](const Access& access) {
    const auto* global = llvm::dyn_cast_or_null<llvm::GlobalVariable>(points_to.origin(access.place.object));
    return access.writes && access.place.object != PointsTo::kForeign && memory.shared(access.place.object) &&
           !(global && global->isThreadLocal());
  };
  for (const llvm::Function* function : running) {
    for (const Instruction& instruction : llvm::instructions(*function)) {
      const bool writes =
          written_through(instruction) || is(instruction, Intrinsic::Count) || is(instruction, Intrinsic::Await);
      if (!writes || !flow.runs(instruction) || counts_references(instruction) ||
          std::ranges::none_of(memory.accesses(instruction), writes_shared))
        continue;
      slice.require(instruction, model::kOutcomes);
      if (!instruction.hasMetadata(kResultMetadata)) writes_.insert(&instruction);
    }
  }
  // The comparison also reads what set-up has written and no handler reads, such as the pointers to the objects.
  for (const llvm::Function* function : points_to.functions()) {
    for (const Instruction& instruction : llvm::instructions(*function)) {
      if (!running.contains(function) && flow.runs(instruction) && written_through(instruction) &&
          std::ranges::any_of(memory.accesses(instruction), writes_shared))
        slice.require(instruction, model::kOutcomes);
    }
  }
}

bool Outcomes::has_gap(const llvm::Function& entry, const CallGaps& gaps) const {
  return std::ranges::any_of(flow_.closure({&entry}), [&](const llvm::Function* function) {
    return std::ranges::any_of(llvm::instructions(*function), [&](const Instruction& one) {
      return gaps.contains(&one) || (is(one, Intrinsic::Unsupported) && slice_.of(one) != 0);
    });
  });
}

bool Outcomes::may_write(const llvm::Function& entry, const CallGaps& gaps) const {
  return has_gap(entry, gaps) || std::ranges::any_of(flow_.closure({&entry}), [&](const llvm::Function* function) {
           return std::ranges::any_of(llvm::instructions(*function), [&](const Instruction& one) {
             return counts(one) || (is(one, Intrinsic::Spawn) && flow_.runs(one));
           });
         });
}

bool Outcomes::may_split(const llvm::Function& entry, const CallGaps& gaps) {
  return has_gap(entry, gaps) ||
         std::ranges::count(Stage::all_in(at_exit(entry, {})), Stage::Split, &Stage::phase) != 0;
}

bool Outcomes::is_shared_access(const Instruction& instruction) const {
  if (slice_.of(instruction) == 0 || counts_references(instruction) || instruction.hasMetadata(kResultMetadata))
    return false;
  return counts(instruction) || std::ranges::any_of(memory_.accesses(instruction), [&](const Access& access) {
           return access.reads && slice_.changes(access.place, access.size);
         });
}

Outcomes::Stages Outcomes::after(const Instruction& instruction, Stage stage) {
  const auto [phase, locks] = stage;
  if (phase == Stage::Split) return Stage{phase}.bit();
  const Primitive* primitive = primitive_of(instruction);
  switch (primitive ? primitive->opcode : Opcode::Move) {
    case Opcode::Lock:
    case Opcode::TryLock: {
      const Stage holding = locks == kMaxLocks ? Stage{Stage::Split} : Stage{phase, locks + 1};
      return holding.bit() | (primitive->opcode == Opcode::TryLock ? stage.bit() : 0);
    }
    case Opcode::Unlock: return Stage{phase == Stage::Inside ? Stage::Committed : phase, std::max(locks - 1, 0)}.bit();
    case Opcode::Sleep:
    case Opcode::Join:
    case Opcode::JoinTasks: return Stage{Stage::Before, locks}.bit();
    case Opcode::Await: return Stage{counts(instruction) ? Stage::Committed : Stage::Before, locks}.bit();
    default: break;
  }
  const bool spawns = is(instruction, Intrinsic::Spawn);
  if (const auto* call = llvm::dyn_cast<llvm::CallBase>(&instruction);
      call && !primitive && !points_to_.callees(*call).empty()) {
    Stages all = points_to_.calls_outside(*call) ? stage.bit() : 0;
    for (const llvm::Function* callee : points_to_.callees(*call)) all |= at_exit(*callee, stage);
    return all;
  }
  if (!spawns && !is_shared_access(instruction)) return stage.bit();
  const bool is_plain = !spawns && !instruction.isAtomic() && !is(instruction, Intrinsic::Count);
  // With no lock, that is either still private or a data race, and a scan reports those by themselves.
  if (is_plain && locks == 0 && program_.spec.scan_rules) return stage.bit();
  if (phase == Stage::Committed) return Stage{Stage::Split}.bit();
  // Outside a scan it is the search that must find accesses whose locks differ.
  if (!program_.spec.scan_rules && is_plain) return Stage{Stage::Split}.bit();
  return Stage{is_plain ? Stage::Inside : Stage::Committed, locks}.bit();
}

Outcomes::Stages Outcomes::at_exit(const llvm::Function& function, Stage at_entry) {
  if (function.isDeclaration()) return at_entry.bit();
  const auto touches = [&](const llvm::Function* called) {
    return std::ranges::any_of(llvm::instructions(*called), [&](const Instruction& one) { return counts(one); });
  };
  // What a call of itself finds here.
  const auto [summary, is_new] = summaries_.try_emplace({&function, at_entry.bit()}, Stages{0});
  if (!is_new && summary->second == 0)
    summary->second =
        at_entry.bit() | (std::ranges::any_of(flow_.closure({&function}), touches) ? Stage{Stage::Split}.bit() : 0);
  if (!is_new) return summary->second;
  Stages leaving = 0;
  llvm::DenseMap<const llvm::BasicBlock*, Stages> seen;
  for (std::vector<std::pair<const llvm::BasicBlock*, Stages>> open{{&function.getEntryBlock(), at_entry.bit()}};
       !open.empty();) {
    auto [block, stages] = open.back();
    open.pop_back();
    stages &= ~seen[block];
    seen[block] |= stages;
    if (stages == 0 || !flow_.of(*block)) continue;
    for (const Instruction& instruction : *block) {
      for (const Stage stage : Stage::all_in(std::exchange(stages, 0))) stages |= after(instruction, stage);
    }
    if (flow_.of(*block)->leaves) leaving |= stages;
    for (const llvm::BasicBlock* next : flow_.of(*block)->successors) open.emplace_back(next, stages);
  }
  return summary->second |= leaving == 0 ? at_entry.bit() : leaving;
}

}  // namespace riffle::extractor
