#include "extractor/library/primitives.hpp"

#include <llvm/ADT/StringMap.h>
#include <llvm/IR/Module.h>

namespace riffle::extractor {
namespace {

using model::Opcode;

constexpr llvm::StringLiteral kPrefix = "__riffle_";

llvm::StringMap<Primitive> make_table() {
  llvm::StringMap<Primitive> table;
  for (const Primitive& primitive :
       std::initializer_list<Primitive>{{"input", Intrinsic::Plain, Opcode::Input},
                                        {"opaque", Intrinsic::Plain, Opcode::Move},
                                        {"runs_context", Intrinsic::Plain, Opcode::Move},
                                        {"who_runs", Intrinsic::Plain, Opcode::Move},
                                        {"is_object", Intrinsic::Plain, Opcode::IsObject},
                                        {"is_known", Intrinsic::Plain, Opcode::IsKnown},
                                        {"in_setup", Intrinsic::Plain, Opcode::InSetup},
                                        {"nesting", Intrinsic::Plain, Opcode::Nesting},
                                        {"text", Intrinsic::Plain, Opcode::Text},
                                        {"combine", Intrinsic::Plain, Opcode::Joined},
                                        {"key", Intrinsic::Plain, Opcode::Key},
                                        {"holds", Intrinsic::Plain, Opcode::Holds},
                                        {"self", Intrinsic::Plain, Opcode::Self},
                                        {"lock", Intrinsic::Sync, Opcode::Lock, "lock"},
                                        {"try_lock", Intrinsic::Sync, Opcode::TryLock, "try-lock"},
                                        {"unlock", Intrinsic::Sync, Opcode::Unlock, "unlock"},
                                        {"enqueue", Intrinsic::Sync, Opcode::Enqueue, "wait"},
                                        {"sleep", Intrinsic::Sync, Opcode::Sleep, "wake"},
                                        {"notify", Intrinsic::Sync, Opcode::Notify, "notify"},
                                        {"join", Intrinsic::Sync, Opcode::Join, "join"},
                                        {"has_ended", Intrinsic::Sync, Opcode::Join, "join"},
                                        {"detach", Intrinsic::Sync, Opcode::Detach, "detach"},
                                        {"exit", Intrinsic::Sync, Opcode::Exit, "exit"},
                                        {"allocate", Intrinsic::Allocate, Opcode::Allocate},
                                        {"shadow", Intrinsic::Shadow, Opcode::Shadow},
                                        {"via", Intrinsic::Via, Opcode::Via},
                                        {"counter", Intrinsic::Counter, Opcode::Counter},
                                        {"count", Intrinsic::Count, Opcode::Count, "call"},
                                        {"await", Intrinsic::Await, Opcode::Await, "await"},
                                        {"claim", Intrinsic::Claim, Opcode::Await, "await"},
                                        {"park", Intrinsic::Park, Opcode::Park, "wait"},
                                        {"spawn", Intrinsic::Spawn, Opcode::Spawn, "spawn"},
                                        {"post", Intrinsic::Spawn, Opcode::Post, "spawn"},
                                        {"split", Intrinsic::Sync, Opcode::Split},
                                        {"join_tasks", Intrinsic::Sync, Opcode::JoinTasks, "join"},
                                        {"line_up", Intrinsic::Sync, Opcode::LineUp},
                                        {"set_strand", Intrinsic::Sync, Opcode::SetStrand},
                                        {"strand", Intrinsic::Strand, Opcode::Strand},
                                        {"unknown", Intrinsic::Unknown, Opcode::Unknown},
                                        {"chosen_null", Intrinsic::ChosenNull},
                                        {"view", Intrinsic::View},
                                        {"forget", Intrinsic::Forget, Opcode::Forget, "write"},
                                        {"outside", Intrinsic::Outside, Opcode::Gap},
                                        {"hand", Intrinsic::Hand, Opcode::Gap},
                                        {"probe", Intrinsic::Probe, Opcode::Gap},
                                        {"may_throw", Intrinsic::MayThrow, Opcode::MayThrow},
                                        {"throw", Intrinsic::Throw, Opcode::Throw},
                                        {"rethrow", Intrinsic::Rethrow, Opcode::Throw},
                                        {"held", Intrinsic::Held, Opcode::Move},
                                        {"not_held", Intrinsic::NotHeld, Opcode::Move},
                                        {"assertion", Intrinsic::Assertion, Opcode::Fail, "assert"},
                                        {"misuse", Intrinsic::Misuse, Opcode::Fail, "assert"},
                                        {"misuse_unless_caught", Intrinsic::Misuse, Opcode::Fail, "assert", true},
                                        {"terminate", Intrinsic::Terminate, Opcode::Fail, "terminate"},
                                        {"unsupported", Intrinsic::Unsupported, Opcode::Gap},
                                        {"wider", Intrinsic::Wider, Opcode::Gap},
                                        {"assume", Intrinsic::Assume, Opcode::Gap},
                                        {"guess", Intrinsic::Guess, Opcode::Unknown},
                                        {"misuse_of_memory", Intrinsic::Misuse, Opcode::Fail, "assert", false, true},
                                        {"touch", Intrinsic::Touch, Opcode::Touch},
                                        {"life", Intrinsic::Life, Opcode::Life},
                                        {"lend", Intrinsic::Lend, Opcode::Lend},
                                        {"relend", Intrinsic::Relend, Opcode::Relend},
                                        {"redeem", Intrinsic::Redeem, Opcode::Redeem},
                                        {"untested", Intrinsic::Plain, Opcode::Untested},
                                        {"alone", Intrinsic::OnDemand, Opcode::Alone},
                                        {"retire", Intrinsic::OnDemand, Opcode::Retire},
                                        {"set_quietly", Intrinsic::SetQuietly},
                                        {"checks_memory", Intrinsic::ChecksMemory},
                                        {"checks_outcomes", Intrinsic::ChecksOutcomes},
                                        {"time", Intrinsic::Plain, Opcode::Time},
                                        {"elapse", Intrinsic::Elapse, Opcode::Elapse},
                                        {"timeouts", Intrinsic::Timeouts},
                                        {"keys", Intrinsic::Keys}}) {
    table[primitive.name] = primitive;
  }
  return table;
}

}  // namespace

const llvm::Function* direct_callee(const llvm::CallBase& call) {
  return llvm::dyn_cast<llvm::Function>(call.getCalledOperand()->stripPointerCastsAndAliases());
}

const Primitive* primitive_of(const llvm::Value& value) {
  static const llvm::StringMap<Primitive> table = make_table();
  const auto* call = llvm::dyn_cast<llvm::CallBase>(&value);
  const llvm::Function* callee = call ? direct_callee(*call) : nullptr;
  llvm::StringRef name = callee && callee->isDeclaration() ? callee->getName() : "";
  const auto found = name.consume_front(kPrefix) ? table.find(name) : table.end();
  return found == table.end() ? nullptr : &found->second;
}

bool is(const llvm::Value& value, Intrinsic kind) {
  const Primitive* primitive = primitive_of(value);
  return primitive && primitive->kind == kind;
}

llvm::CallInst* emit(llvm::IRBuilderBase& builder, std::string_view name, llvm::Type* result,
                     llvm::ArrayRef<llvm::Value*> arguments) {
  llvm::SmallVector<llvm::Type*> types;
  for (const llvm::Value* argument : arguments) types.push_back(argument->getType());
  auto* type = llvm::FunctionType::get(result ? result : builder.getVoidTy(), types, false);
  llvm::CallInst* call = builder.CreateCall(
      builder.GetInsertBlock()->getModule()->getOrInsertFunction((kPrefix + name).str(), type), arguments);
  if (!name.ends_with("throw")) call->setDoesNotThrow();
  return call;
}

std::int64_t constant_argument(const llvm::CallBase& call, unsigned index) {
  return llvm::cast<llvm::ConstantInt>(call.getArgOperand(index))->getSExtValue();
}

bool is_marker(const llvm::Value& clause) {
  return llvm::is_contained({kTryMarker, kNoThrowMarker, kCatchAllMarker}, clause.getName());
}

void set_flag(llvm::GlobalObject& global, const char* kind) {
  global.setMetadata(kind, llvm::MDNode::get(global.getContext(), {}));
}

void set_text(llvm::Instruction& instruction, const char* kind, llvm::StringRef text) {
  llvm::LLVMContext& context = instruction.getContext();
  instruction.setMetadata(kind, llvm::MDNode::get(context, llvm::MDString::get(context, text)));
}

llvm::StringRef text_of(const llvm::Instruction& instruction, const char* kind) {
  const llvm::MDNode* node = instruction.getMetadata(kind);
  return node ? llvm::cast<llvm::MDString>(node->getOperand(0))->getString() : "";
}

model::Guard guard_of(const llvm::CallBase& call) {
  const auto* invoke = llvm::dyn_cast<llvm::InvokeInst>(&call);
  if (!invoke) return model::Guard::None;
  for (const llvm::Value* clause : invoke->getLandingPadInst()->operand_values()) {
    if (clause->getName() == kTryMarker) return model::Guard::Try;
    if (clause->getName() == kNoThrowMarker) return model::Guard::NoThrow;
  }
  return model::Guard::None;
}

bool catches_all(const llvm::LandingPadInst& pad) {
  return llvm::any_of(pad.operand_values(), [](const auto* clause) { return clause->getName() == kCatchAllMarker; });
}

}  // namespace riffle::extractor
