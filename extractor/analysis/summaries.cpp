#include "extractor/analysis/summaries.hpp"

#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Support/Path.h>

#include <algorithm>
#include <filesystem>

#include "extractor/analysis/gaps.hpp"
#include "extractor/analysis/idle_locks.hpp"
#include "extractor/analysis/outside_calls.hpp"
#include "extractor/prepare/exceptions.hpp"
#include "extractor/prepare/marks.hpp"

namespace riffle::extractor {

using llvm::BasicBlock;
using llvm::CallBase;
using llvm::Instruction;

namespace {

const model::Narrower kNotRun{
    "Calls", model::Reason::Unsupported,
    "{function} decides no cell, lock or wait, and a call of it leads to {limit} loops or more, so it is not run. Its "
    "assertions, and those on its results, are not checked. If that is all right, name it in riffle::ignore.",
    model::kIgnoreFunction, 20};
const model::Wider kMayThrow{"Calls",
                             "Whether this fails depends on a function that decides nothing tracked, and is not run."};
const model::Wider kEffectsMissing{"Calls", "This depends on the results of {function}, which is not run."};
const model::Assumed kEnds{"Calls",
                           "{function} decides nothing that is tracked and is not run: it ends, and can return."};
const model::Narrower kTooManyPointers{
    "Pointers", model::Reason::Unsupported,
    "The pointers of this program may lead to too many places to follow. Name the libraries that decide nothing in "
    "riffle::ignore."};

/// On a call that is summarized for its own size, and not because it depends on another one.
constexpr const char* kLargeMetadata = "riffle.large";

/// Finds lines in the user's files.
class Lines {
 public:
  explicit Lines(const Catalog& catalog) : catalog_(catalog) {}

  /// The innermost one, through inlined calls. It has no file if there is none.
  Location of(const Instruction& instruction) {
    for (const llvm::DILocation* place = instruction.getDebugLoc().get(); place; place = place->getInlinedAt()) {
      const auto [file, added] = files_.try_emplace(place->getFile());
      if (added) {
        const std::string path =
            (std::filesystem::path(place->getDirectory().str()) / place->getFilename().str()).lexically_normal();
        if (!catalog_.system_files.contains(path)) file->second = display_path(path);
      }
      if (!file->second.empty() && place->getLine() != 0)
        return {file->second, static_cast<int>(place->getLine()), static_cast<int>(place->getColumn())};
    }
    return {};
  }

 private:
  const Catalog& catalog_;
  llvm::DenseMap<const llvm::DIFile*, std::string> files_;
};

/// Whether they have many loops. Each line of the user's counts once, however often it was instantiated or inlined.
template <class Functions>
bool is_large(const Functions& functions, Lines& lines) {
  std::set<Location> loops;
  for (const llvm::Function* function : functions) {
    for (const BasicBlock& block : *function) {
      const Instruction& end = *block.getTerminator();
      const Location at = end.hasMetadata(llvm::LLVMContext::MD_loop) ? lines.of(end) : Location{};
      if (!at.file.empty() && std::cmp_equal(at.line, end.getDebugLoc().getLine())) loops.insert(at);
      if (std::ssize(loops) >= kNotRun.limit) return true;
    }
  }
  return false;
}

std::string name_of(const Program& program, const PointsTo& points_to, const CallBase& call) {
  const llvm::ArrayRef<llvm::Function*> callees = points_to.callees(call);
  const Function* described = callees.empty() ? nullptr : program.described(*callees.front());
  return described ? described->name : "The code here";
}

void mark_summarized(const CallBase& call) {
  const_cast<CallBase&>(call).addFnAttr(llvm::Attribute::get(call.getContext(), kSummarized));
}

bool is_large_call(const CallBase& call) { return call.hasMetadata(kLargeMetadata); }

class Summarizer {
 public:
  Summarizer(Program& program, PointsTo& points_to, const Objects& objects, Synthesizer& synthesizer,
             llvm::ArrayRef<const llvm::Function*> entries, llvm::ArrayRef<llvm::Function*> callables)
      : program_(program),
        points_to_(points_to),
        synthesizer_(synthesizer),
        lines_(program.catalog),
        flow_(points_to, Flow::Exceptions::DecideNothing),
        running_(flow_.closure(entries)),
        memory_(program, points_to, objects, synthesizer),
        handler_files_(files_of_handlers(program)),
        idle_locks_(points_to, flow_),
        first_slice_(points_to, flow_, memory_, running_, program.temporal(),
                     [this](const Instruction& failure) { return handler_files_.contains(lines_.of(failure).file); }) {
    for (const llvm::Function* callable : callables) first_slice_.require_result(*callable);
    find_call_gaps(program, points_to, flow_, memory_, running_, first_slice_);
    idle_locks_.settle(first_slice_, running_);
    for (const llvm::Function* function : points_to.functions()) {
      if (flow_.callers(*function).empty()) roots_.push_back(function);
    }
  }

  void run() {
    mark_large_calls();
    if (calls_.empty()) return idle_locks_.unmark_all();
    mark_rest_of_libraries();
    mark_functions_not_run();
    std::vector<const BasicBlock*> blocks;
    for (const llvm::Function* function : points_to_.functions()) {
      for (const BasicBlock& block : *function) {
        if (!is_summarized(*function) && flow_.of(block)) blocks.push_back(&block);
      }
    }
    const Slice::Dependents dependents = first_slice_.dependents_of_summaries(blocks);
    for (const BasicBlock* block : dependents.reached) summarize_block(*block);
    mark_functions_not_run();
    for (const BasicBlock* block : dependents.deciding) choose_freely(*const_cast<BasicBlock*>(block)->getTerminator());
    std::vector<const CallBase*> throwing;
    std::ranges::copy_if(calls_, std::back_inserter(throwing), [&](const CallBase* call) { return can_throw(*call); });
    for (const CallBase* call : throwing) throw_before(const_cast<CallBase&>(*call));
    points_to_.solve();
  }

 private:
  // An assertion in the file of a handler or of the spec is what the user wants checked, whatever that costs.
  static std::set<std::string> files_of_handlers(const Program& program) {
    std::set<std::string> files;
    for (const spec::Handler& handler : program.spec.handlers) files.insert(handler.at.file);
    for (const std::vector<std::string>& symbols : program.bindings.handlers) {
      for (const std::string& symbol : symbols) files.insert(program.catalog.function(symbol)->at.file);
    }
    return files;
  }

  bool can_throw(const CallBase& call) const {
    const BlockFlow& flow = *flow_.of(*call.getParent());
    const auto* invoke = llvm::dyn_cast<llvm::InvokeInst>(&call);
    return invoke ? llvm::is_contained(flow.successors, invoke->getUnwindDest()) : flow.decider == &call;
  }

  /// Visits the calls in all that can run. `enters` says whether to go on into a call's callees.
  Slice::Functions visit_calls(llvm::function_ref<bool(const CallBase&)> enters) const {
    Slice::Functions reached(roots_.begin(), roots_.end());
    for (std::size_t index = 0; index < reached.size(); ++index) {
      for (const CallBase* call : flow_.calls(*reached[index])) {
        if (enters(*call)) reached.insert(points_to_.callees(*call).begin(), points_to_.callees(*call).end());
      }
    }
    return reached;
  }

  void mark_large_calls() {
    std::map<std::vector<const llvm::Function*>, bool> large;
    visit_calls([&](const CallBase& call) {
      // Generated code, which has no lines, is what calls the handlers, the constructors and the spec's predicates.
      if (primitive_of(call) || !call.getDebugLoc() || first_slice_.of(call) != 0) return true;
      const llvm::ArrayRef<llvm::Function*> callees = points_to_.callees(call);
      const auto [known, added] = large.try_emplace({callees.begin(), callees.end()});
      if (added) known->second = is_large(flow_.closure(known->first), lines_);
      if (!known->second) return false;
      mark_summarized(call);
      set_text(const_cast<CallBase&>(call), kLargeMetadata, "yes");
      calls_.push_back(&call);
      if (running_.contains(call.getFunction()))
        program_.assumptions.insert(kEnds.sentence(name_of(program_, points_to_, call)));
      return false;
    });
  }

  /// The folder of a header, unless a handler lies there too. Empty for any other file.
  std::string library_of(const std::string& file) const {
    const auto folder = [](const std::string& path) { return llvm::sys::path::parent_path(path); };
    const bool has_handler =
        llvm::any_of(handler_files_, [&](const std::string& one) { return folder(one) == folder(file); });
    return has_handler || llvm::sys::path::extension(file).starts_with(".c") ? "" : folder(file).str();
  }

  // A library of headers is partly inlined into its callers, and sets itself up in small calls. Once its large part is
  // not run, checking the assertions of the rest could prove nothing, and would need all of its state.
  void mark_rest_of_libraries() {
    std::vector<const llvm::Function*> callees;
    for (const CallBase* call : calls_) llvm::append_range(callees, points_to_.callees(*call));
    std::set<std::string> files;
    for (const llvm::Function* function : flow_.closure(callees)) {
      for (const BasicBlock& block : *function) files.insert(lines_.of(*block.getTerminator()).file);
    }
    std::set<std::string> libraries;
    for (const std::string& file : files) libraries.insert(library_of(file));
    libraries.erase("");
    const auto can_go = [&](const Instruction& one) {
      return first_slice_.of(one) == 0 && libraries.contains(library_of(lines_.of(one).file));
    };
    const Slice::Functions run = visit_calls([&](const CallBase& call) {
      if (!primitive_of(call) && !is_summarized(call) && can_go(call)) {
        mark_summarized(call);
        calls_.push_back(&call);
      }
      return !is_summarized(call);
    });
    for (const llvm::Function* function : run) {
      for (const Instruction& instruction : llvm::instructions(*function)) {
        const Primitive* primitive = primitive_of(instruction);
        if (primitive && primitive->opcode == model::Opcode::Fail && can_go(instruction))
          mark_summarized(llvm::cast<CallBase>(instruction));
      }
    }
    const auto guards_nothing = [&](const Instruction* one) { return lines_.of(*one).file.empty() || can_go(*one); };
    for (const Instruction* end : idle_locks_.around(guards_nothing)) mark_summarized(*llvm::cast<CallBase>(end));
  }

  void mark_functions_not_run() {
    const Slice::Functions run = visit_calls([](const CallBase& call) { return !is_summarized(call); });
    for (llvm::Function* function : points_to_.functions()) {
      if (!run.contains(function)) function->addFnAttr(kSummarized);
    }
  }

  // Whether the block runs will be a free choice, so nothing in it may pass for a failure that the code really has.
  void summarize_block(const BasicBlock& block) {
    for (const Instruction& instruction : block) {
      const auto* call = llvm::dyn_cast<CallBase>(&instruction);
      if (!call || is_summarized(*call)) continue;
      const Primitive* primitive = primitive_of(*call);
      if (!primitive && !points_to_.callees(*call).empty()) {
        mark_summarized(*call);
        calls_.push_back(call);
      } else if (primitive && (primitive->opcode == model::Opcode::Fail || primitive->opcode == model::Opcode::Throw)) {
        if (primitive->opcode == model::Opcode::Fail) mark_summarized(*call);
        Builder(program_, const_cast<CallBase*>(call)).approximate(kMayThrow);
      }
    }
  }

  llvm::Value* free_choice(Builder& builder, llvm::Type* type, model::Unknown description) {
    auto* choice = llvm::cast<Instruction>(builder.unknown(type, std::move(description)));
    set_text(*choice, kDerivedMetadata, "yes");
    return choice;
  }

  void choose_freely(Instruction& branch) {
    if (!llvm::isa<llvm::BranchInst, llvm::SwitchInst>(branch) || branch.getNumSuccessors() < 2) return;
    Builder builder(program_, &branch);
    llvm::Type* type = branch.getOperand(0)->getType();
    const int width = std::min(64, static_cast<int>(type->getIntegerBitWidth()));
    // A free choice can stay in a loop for ever, which a temporal property must not take for a run of the code.
    const std::string doubt = program_.temporal() ? kEffectsMissing.sentence("a function that decides nothing") : "";
    branch.setOperand(0,
                      free_choice(builder, type,
                                  {.name = "a result of code that is not run",
                                   .domain = width == 1 ? model::Domain::between(0, 1) : model::Domain::of_width(width),
                                   .doubt = doubt}));
  }

  // Puts a call that may throw before the summarized one, with the same landing pad.
  void throw_before(CallBase& call) {
    llvm::Function* may_throw = synthesizer_.function("summary", synthesizer_.nothing(), {}, [this](Builder& builder) {
      const model::Unknown outcome{
          "a call that is not run", {.enumerators = {{0, "returns"}, {1, "throws"}}}, model::Domain::between(0, 1)};
      builder.when(free_choice(builder, builder.getInt1Ty(), outcome), [&] {
        builder.approximate(kMayThrow);
        // It has no type, so any clause may catch it, or none.
        llvm::Value* exception = builder.allocate();
        builder.forget(builder.at(exception, kThrownObject), 0);
        emit(builder, "throw", nullptr, {exception});
        builder.CreateUnreachable();
      });
    });
    call_before(call, *may_throw, {}, points_to_);
  }

  Program& program_;
  PointsTo& points_to_;
  Synthesizer& synthesizer_;
  Lines lines_;
  const Flow flow_;
  const Slice::Functions running_;
  const Memory memory_;
  const std::set<std::string> handler_files_;
  IdleLocks idle_locks_;
  Slice first_slice_;
  std::vector<const llvm::Function*> roots_;
  std::vector<const CallBase*> calls_;
};

}  // namespace

// With points-to sets that are too small, the model would not be the program's. So nothing runs, and no card holds.
void give_up(Program& program, PointsTo& points_to, llvm::ArrayRef<const llvm::Function*> entries) {
  program.gaps.push_back(kTooManyPointers.gap());
  std::vector<const llvm::Function*> roots(entries.begin(), entries.end());
  roots.push_back(program.setup);
  for (const llvm::Function* root : roots) {
    auto& function = const_cast<llvm::Function&>(*root);
    llvm::IRBuilder<>(BasicBlock::Create(function.getContext(), "", &function, &function.getEntryBlock()))
        .CreateUnreachable();
  }
  points_to.forget_solution();
}

void summarize_calls(Program& program, PointsTo& points_to, const Objects& objects, Synthesizer& synthesizer,
                     llvm::ArrayRef<const llvm::Function*> entries, llvm::ArrayRef<llvm::Function*> callables) {
  if (Lines lines(program.catalog); !points_to.exhausted() && is_large(points_to.functions(), lines))
    Summarizer(program, points_to, objects, synthesizer, entries, callables).run();
}

std::vector<model::Gap> gaps_of_summaries(const Program& program, const PointsTo& points_to, const Slice& slice) {
  std::vector<model::Gap> gaps;
  Lines lines(program.catalog);
  model::Criteria covered = 0;
  // One gap is enough for each card. A large call says more to the user than what follows from it does.
  for (const bool large : {true, false}) {
    for (const auto& [call, criteria] : slice.needed_summaries()) {
      if ((criteria & ~covered) == 0 || (large && !is_large_call(*call))) continue;
      covered |= criteria;
      const std::string name = name_of(program, points_to, *call);
      gaps.push_back(kNotRun.gap_at(lines.of(*call), criteria, name));
      if (criteria != model::kAssertions) gaps.push_back(kEffectsMissing.gap_at(lines.of(*call), criteria, name));
    }
  }
  return gaps;
}

}  // namespace riffle::extractor
