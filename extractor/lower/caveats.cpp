#include "extractor/lower/caveats.hpp"

#include <fmt/core.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InstIterator.h>

#include <algorithm>

#include "extractor/lower/outside_aliases.hpp"
#include "extractor/lower/user_lines.hpp"
#include "interleave/model/outside.hpp"

namespace riffle::extractor {

using model::Reason;
using CellKind = spec::Cell::Kind;

namespace {

const model::Narrower kUnmodeledWrite{"Other code", Reason::UnmodeledWrite,
                                      "{cell} is written here by way of '{function}', which is not a handler. Declare "
                                      "it as one, or name it in riffle::ignore if it never runs beside the handlers.",
                                      model::SpecLine{R"(riffle::handler("{function}"),)"}};
const model::Narrower kThreadLocalCell{
    "Cells", Reason::Unsupported,
    "{cell} is thread_local, and only shared state can be a cell. Check it with an assert instead."};
const model::Assumed kCountedLoops{"Loops",
                                   "A loop that counts to a bound gets there, and recursion over untracked data ends."};
const model::Assumed kLoopEnds{"Loops", "The loop at {line} ends."};
const model::Assumed kSetupThreads{
    "Other code",
    "A coroutine that a constructor or an initializer starts does not go on after it suspends, and neither does a "
    "thread whose function is a declared handler. To check one, construct the object in a handler in the spec file."};
const model::Assumed kBenign{"The spec", "The data races on {field} are harmless, as the spec says."};
const model::Assumed kOneObject{"Objects", "All requests concern one {class}."};
const model::Assumed kFewObjects{"Objects",
                                 "All requests concern {so many} objects of {class}, a count that riffle raised."};
const model::Assumed kKeys{"Objects", "All requests concern {so many keys} of each map and store."};
const model::Assumed kOutsideExceptions{
    "Exceptions", "What a function with no body throws is a std::exception, or what a later catch clause expects."};
const model::Assumed kLibraryThrows{
    "Exceptions",
    "The standard library throws only where it checks an index, a number, a pattern, a format, a locale or a file."};
const model::Assumed kFreshThreads{
    "Threads",
    "Each request, or each worker's first, finds its thread_local variables as a new thread would, and they outlive "
    "it."};
const model::Assumed kSequential{"The spec", "Memory is sequentially consistent, as the spec says."};
const model::Assumed kNoTimeouts{"The spec", "Timed waits never time out, as the spec says."};
const model::Assumed kClosedWorld{"The spec", "No code runs but the handlers and constructors, as the spec says."};

bool writes(const Slice::Functions& functions, const Analysis& analysis,
            const std::function<bool(const Access&)>& test) {
  return std::ranges::any_of(functions, [&](const llvm::Function* function) {
    return std::ranges::any_of(llvm::instructions(*function), [&](const llvm::Instruction& instruction) {
      return analysis.flow.runs(instruction) && !instruction.getMetadata(kUnseenMetadata) &&
             std::ranges::any_of(analysis.memory.accesses(instruction),
                                 [&](const Access& access) { return access.writes && test(access); });
    });
  });
}

/// Whether set-up may start something that the search does not run.
bool starts_threads(const Analysis& analysis) {
  return std::ranges::any_of(analysis.flow.closure({analysis.program.setup}), [&](const llvm::Function* function) {
    return std::ranges::any_of(llvm::instructions(*function), [&](const llvm::Instruction& instruction) {
      const Primitive* primitive = analysis.slice.of(instruction) != 0 ? primitive_of(instruction) : nullptr;
      const bool splits = primitive_of(instruction) && primitive_of(instruction)->opcode == model::Opcode::Split;
      return (splits && analysis.flow.runs(instruction)) || (primitive && primitive->opcode == model::Opcode::Retire);
    });
  });
}

// The search lists an assumption where it meets one. One that the slice has dropped is listed wherever it could be met:
// at its own line, or else at the user's calls that lead to it.
void list_dropped_assumptions(Lowering& lowering, std::set<std::string>& assumptions) {
  const Analysis& analysis = lowering.analysis();
  for (const llvm::Function* function : analysis.points_to.functions()) {
    for (const llvm::Instruction& instruction : llvm::instructions(*function)) {
      llvm::StringRef sentence;
      if (!is(instruction, Intrinsic::Assume) || !analysis.flow.runs(instruction) ||
          analysis.slice.of(instruction) != 0 || !llvm::getConstantStringInfo(instruction.getOperand(0), sentence))
        continue;
      std::set<Location> lines = user_lines(lowering, instruction);
      if (lines.empty()) lines.emplace();
      for (const Location& at : lines) assumptions.insert(model::listed({.at = at, .message = sentence.str()}));
    }
  }
}

void list_dropped_writes(Lowering& lowering, const Slice::Functions& running, std::set<std::string>& assumptions) {
  const Analysis& analysis = lowering.analysis();
  for (const llvm::Function* function : running) {
    for (const llvm::Instruction& instruction : llvm::instructions(*function)) {
      const llvm::DebugLoc& place = instruction.getDebugLoc();
      const llvm::Value* target = place && analysis.flow.runs(instruction) ? written_through(instruction) : nullptr;
      if (!target || analysis.slice.of(instruction) != 0) continue;
      const std::vector<Place> places = analysis.points_to.places(*target);
      if (places.size() != 1 || places[0].object != PointsTo::kForeign) continue;
      // Only the user's own writes are listed; a library may write to its own memory.
      if (const auto [at, user] = lowering.locate(instruction); user && std::cmp_equal(at.line, place.getLine()))
        assumptions.insert(model::listed(model::kOutsideMemory.gap_at(at, 0)));
    }
  }
}

bool has_try(const Slice::Functions& functions) {
  return std::ranges::any_of(functions, [](const llvm::Function* function) {
    return std::ranges::any_of(*function, [](const llvm::BasicBlock& block) {
      const auto* call = llvm::dyn_cast<llvm::CallBase>(block.getTerminator());
      return call && guard_of(*call) == model::Guard::Try;
    });
  });
}

}  // namespace

void add_unwritten_rows(const Analysis& analysis, llvm::ArrayRef<llvm::Function*> entries, model::Model& model) {
  const Program& program = analysis.program;
  const spec::Declarations& spec = program.spec;
  for (int index = 0; index < std::ssize(spec.handlers); ++index) {
    for (const spec::Row& row : entries[index] ? spec.handlers[index].rows : std::vector<spec::Row>()) {
      const auto of_cell = [&](const Access& access) {
        return std::ranges::count(analysis.memory.cells_in(access.place, access.size), row.cell) != 0;
      };
      if (!program.bindings.cells[row.cell].found || writes(analysis.flow.closure({entries[index]}), analysis, of_cell))
        continue;
      model.standing_gaps.push_back(
          {.reason = Reason::UnimplementedOperation,
           .at = program.catalog.function(program.bindings.handlers[index][0])->at,
           .message =
               fmt::format("'{}' has a row for {}, and no code that writes it. Write that code, or drop the row.",
                           spec.handlers[index].name(), spec.cells[row.cell].name),
           .handler = index,
           .subject = model::GapSubject::function(spec.handlers[index].function)});
    }
  }
}

void add_gaps_of_cells(const Analysis& analysis, const Writers& writers, model::Model& model) {
  const Program& program = analysis.program;
  for (int index = 0; const spec::Cell& cell : program.spec.cells) {
    const BoundCell& bound = program.bindings.cells[index];
    const auto add = [&](Reason reason, const Location& at, std::string message) {
      model.standing_gaps.push_back({.reason = reason,
                                     .at = at,
                                     .message = std::move(message),
                                     .criteria = model.cells[index].influence,
                                     .subject = model::GapSubject::cell(cell.name)});
    };
    const std::size_t instances = analysis.memory.instances(index);
    // What is started and not run writes too, even where no other code does.
    const bool others_run = starts_threads(analysis) || (!writers.closed() && analysis.memory.let_out(index));
    if (cell.kind != CellKind::Calls && bound.found && others_run) {
      for (const auto& [entry, at] : writers.unmodeled(bound))
        model.standing_gaps.push_back(kUnmodeledWrite.gap_at(at, model.cells[index].influence, cell.name, entry));
    }
    const auto per_thread = [&](const Home& home) {
      const llvm::GlobalVariable* global = program.module.getNamedGlobal(home.global);
      return global && global->isThreadLocal();
    };
    if (std::ranges::any_of(bound.homes, per_thread))
      model.standing_gaps.push_back(kThreadLocalCell.gap_at(cell.at, model.cells[index].influence, cell.name));
    // A class may have any number of objects, each with that many.
    const bool in_objects = !bound.homes.empty() && !bound.homes[0].owner.empty();
    const bool miscounted =
        cell.count != 0 && (in_objects ? instances % cell.count != 0 : std::cmp_not_equal(instances, cell.count));
    if (bound.found && !program.checks_memory() && (instances == 0 || miscounted)) {
      add(Reason::UnknownCell, cell.at,
          fmt::format("The spec speaks of {} of '{}', and the sources have {}. Correct the count in .objects<N>().",
                      std::max(cell.count, 1), cell.name, instances));
    }
    if (cell.kind == CellKind::Calls && program.catalog.type(bound.type).kind == Type::Kind::Pointer &&
        writers.by_handlers(bound.key)) {
      add(Reason::Unsupported, cell.at,
          fmt::format("Handlers assign to the function pointer '{}'. Count the functions that it may point to instead.",
                      cell.name));
    }
    ++index;
  }
}

void list_assumptions(Lowering& lowering, const Slice::Functions& running, model::Model& model) {
  const Analysis& analysis = lowering.analysis();
  std::set<std::string> assumptions = analysis.program.assumptions;
  list_dropped_assumptions(lowering, assumptions);
  list_dropped_writes(lowering, running, assumptions);
  list_outside_aliases(lowering, running, assumptions);
  if (analysis.program.temporal()) assumptions.insert(kCountedLoops.sentence());
  for (const llvm::BasicBlock* exit : analysis.slice.taken_to_end()) {
    const auto [at, user] = lowering.locate(*exit->getTerminator());
    // To safety it matters only where the user's own loop could hang a handler.
    const bool own = user && std::cmp_equal(at.line, exit->getTerminator()->getDebugLoc().getLine());
    if (user && (own || analysis.program.temporal()) && !analysis.slice.decides(*exit))
      assumptions.insert(kLoopEnds.sentence(fmt::format("{}:{}", at.file, at.line)));
  }
  if (starts_threads(analysis)) assumptions.insert(kSetupThreads.sentence());
  for (const model::Object& object : model.objects) {
    if (object.kind == model::Object::Kind::Assumed && (!object.cells.empty() || !object.fields.empty()))
      assumptions.insert(object.peers == 1 ? kOneObject.sentence(object.name)
                                           : kFewObjects.sentence(object.peers, object.name));
  }
  const auto standard = [](const OutsideCall& call) { return call.name.starts_with("std::"); };
  if (std::ranges::any_of(analysis.program.outside, standard) && has_try(running))
    assumptions.insert(kLibraryThrows.sentence());
  const auto has = [&](model::Opcode opcode) {
    return std::ranges::any_of(model.functions, [&](const model::Function& function) {
      return std::ranges::count(function.code, opcode, &model::Instruction::opcode) != 0;
    });
  };
  if (has(model::Opcode::Key))
    assumptions.insert(kKeys.sentence(model.keys == 1 ? "one key" : fmt::format("{} keys", model.keys)));
  if (model.base_exception && has(model::Opcode::MayThrow)) assumptions.insert(kOutsideExceptions.sentence());
  const auto is_users_thread_local = [&](const model::Function& function, const model::Instruction& instruction) {
    return instruction.opcode == model::Opcode::ThreadLocal &&
           model.objects[function.constants[~instruction.operands[0]].id].name.find("riffle") == std::string::npos;
  };
  if (std::ranges::any_of(model.functions, [&](const model::Function& function) {
        return std::ranges::any_of(function.code,
                                   [&](const auto& one) { return is_users_thread_local(function, one); });
      }))
    assumptions.insert(kFreshThreads.sentence());
  for (const spec::Directive& directive : model.spec.directives) {
    if (directive.kind == spec::Directive::Kind::Benign)
      assumptions.insert(model::listed(kBenign.gap_at(directive.at, 0, directive.name)));
  }
  if (model.spec.sequential) assumptions.insert(kSequential.sentence());
  if (model.spec.no_timeouts) assumptions.insert(kNoTimeouts.sentence());
  if (model.spec.closed_world) assumptions.insert(kClosedWorld.sentence());
  model.assumptions.assign(assumptions.begin(), assumptions.end());
}

}  // namespace riffle::extractor
