#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/InstIterator.h>

#include "extractor/lower/emitter.hpp"

namespace riffle::extractor {
namespace {

const model::Assumed kPrecondition{
    "Preconditions", "This is taken as a precondition: runs are left out in which, for values from outside, {what}."};
const model::Assumed kUnreachable{
    "Preconditions",
    "Runs that get here are left out: the code is marked unreachable, or a library's function does not return."};
const model::Wider kComputedInLibrary{
    "Calls", "The condition depends on what a library computes, which riffle takes to be any value."};

}  // namespace

void Emitter::find_preconditions() {
  for (const llvm::Instruction& instruction : llvm::instructions(source_)) {
    if (!(is(instruction, Intrinsic::Assertion) || is(instruction, Intrinsic::Misuse)) ||
        !analysis_.flow.runs(instruction))
      continue;
    Check check{analysis_.slice.precondition(instruction)};
    if (!check.precondition.excusing.empty()) {
      check.excused = temporary();
      check.site = lowering_.site(instruction, loops_.in_loop(*instruction.getParent()));
    }
    checks_[&instruction] = std::move(check);
  }
}

void Emitter::mark_preconditions(const Edge& edge) {
  for (const auto& [assertion, check] : checks_) {
    if (check.precondition.excusing.empty()) continue;
    if (check.precondition.passing.contains(edge)) {
      move(check.excused, {number(0)});
      out_.code.push_back({.opcode = Opcode::Pass, .site = check.site});
    } else if (check.precondition.excusing.contains(edge)) {
      move(check.excused, {number(1)});
    }
  }
}

model::Instruction& Emitter::add_abandon(model::Gap assumption, bool has_pass) {
  return add(Opcode::Abandon, {}, payload::Abandon{lowering_.gap(std::move(assumption)), has_pass});
}

void Emitter::emit_failure(const llvm::CallBase& call, const Primitive& primitive, const std::string& message) {
  const Check check = primitive.kind == Intrinsic::Terminate ? Check{} : checks_.lookup(&call);
  if (check.precondition.whole) {
    action_ = {};
    add_abandon(kPrecondition.gap(message));
    return;
  }
  if (!check.precondition.excusing.empty()) {
    const auto next = static_cast<std::uint32_t>(out_.code.size() + 1);
    forks_.push_back(out_.code.size());
    out_.code.push_back({.opcode = Opcode::Switch,
                         .site = check.site,
                         .operands = {check.excused, number(0)},
                         .targets = {next, next + 1}});
    add_abandon(kPrecondition.gap(message), /*has_pass=*/true).site = check.site;
  }
  if (check.precondition.guessed) add_gap(kComputedInLibrary.gap());
  add(Opcode::Fail, {},
      payload::Fail{static_cast<std::uint32_t>(lowering_.model().messages.size()),
                    primitive.memory_error && analysis_.program.checks_memory()});
  lowering_.model().messages.push_back(message);
}

// The models and the generated code use `unreachable` only for what cannot be, such as a negative length.
void Emitter::emit_dead_end(const llvm::Instruction& terminator) {
  const llvm::DILocation* place = terminator.getDebugLoc().get();
  if (!place || place->getFilename().contains("riffle/models/"))
    return static_cast<void>(add(Opcode::Abandon, {}, payload::Abandon{}));
  add_abandon(kUnreachable.gap());
}

}  // namespace riffle::extractor
