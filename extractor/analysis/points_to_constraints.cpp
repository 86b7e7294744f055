// What each kind of instruction adds to the points-to analysis.
#include <llvm/IR/GetElementPtrTypeIterator.h>
#include <llvm/IR/IntrinsicInst.h>

#include <algorithm>

#include "extractor/analysis/points_to.hpp"
#include "extractor/library/primitives.hpp"
#include "extractor/prepare/marks.hpp"

namespace riffle::extractor {

using llvm::CallBase;
using llvm::Value;

namespace {

// Widening. Fields do not nest this deep, so a place that took more address computations has gone round a cycle in
// the constraints, as `p = &p->next` does. From then on each step gives a strided place, which is a fixed point.
constexpr int kMaxDerivations = 10;

// Whether the address looks like a cursor: it is one step from a pointer, and is kept for later. It would yield a new
// offset in each round, so it gets all multiples of its step at once.
bool walks(const llvm::GEPOperator& address) {
  return llvm::isa<llvm::Instruction>(address) &&
         (llvm::isa<llvm::PHINode>(address.getPointerOperand()) || !address.getSourceElementType()->isIntegerTy(8)) &&
         std::ranges::any_of(address.users(), [&](const llvm::User* user) {
           const auto* store = llvm::dyn_cast<llvm::StoreInst>(user);
           return llvm::isa<llvm::PHINode, llvm::InsertValueInst, llvm::ReturnInst>(user) ||
                  (store && store->getValueOperand() == &address);
         });
}

/// Whether it is the difference of two pointers, which is no address.
bool is_distance(const Value& value) {
  const auto* difference = llvm::dyn_cast<llvm::SubOperator>(&value);
  return difference && llvm::isa<llvm::PtrToIntOperator>(difference->getOperand(0)) &&
         llvm::isa<llvm::PtrToIntOperator>(difference->getOperand(1));
}

unsigned opcode_of(const llvm::AtomicRMWInst& update) {
  switch (update.getOperation()) {
    case llvm::AtomicRMWInst::And: return llvm::Instruction::And;
    case llvm::AtomicRMWInst::Or: return llvm::Instruction::Or;
    case llvm::AtomicRMWInst::Xor: return llvm::Instruction::Xor;
    default: return llvm::Instruction::Add;
  }
}

/// For a call of the form `object->function(object)`: where in the object the function pointer lies.
std::optional<std::int64_t> offset_of_callee_in_first_argument(const CallBase& call) {
  const auto* callee = llvm::dyn_cast<llvm::LoadInst>(call.getCalledOperand());
  if (!callee || call.arg_empty()) return std::nullopt;
  llvm::APInt offset(64, 0);
  const Value* object =
      callee->getPointerOperand()->stripAndAccumulateInBoundsConstantOffsets(call.getDataLayout(), offset);
  return object == call.getArgOperand(0) ? std::optional(offset.getSExtValue()) : std::nullopt;
}

/// Whether the callee takes what a virtual call passes. A function that only a table mentions may be declared with
/// none.
bool fits(const llvm::Function& callee, const CallBase& call) {
  return callee.arg_size() <= call.arg_size() && std::ranges::all_of(callee.args(), [&](const llvm::Argument& one) {
           return one.getType() == call.getArgOperand(one.getArgNo())->getType();
         });
}

}  // namespace

void PointsTo::add_address(const llvm::GEPOperator& address, NodeId result) {
  struct Move {
    std::int64_t step;
    std::int64_t count;  // of an array; 0 for arithmetic on the pointer; -1 for a fixed distance
    bool within_array;
  };
  std::vector<Move> moves;
  llvm::Type* outer = nullptr;
  for (auto index = llvm::gep_type_begin(address); index != llvm::gep_type_end(address);
       outer = index.getIndexedType(), ++index) {
    const auto* constant = llvm::dyn_cast<llvm::ConstantInt>(index.getOperand());
    if (llvm::StructType* record = index.getStructTypeOrNull()) {
      moves.push_back(
          {static_cast<std::int64_t>(layout_->getStructLayout(record)->getElementOffset(constant->getZExtValue())), -1,
           false});
      continue;
    }
    const auto step = static_cast<std::int64_t>(index.getSequentialElementStride(*layout_));
    const bool decays = outer && constant && constant->isZero() && llvm::isa<llvm::Instruction>(address);
    if (outer && (!constant || decays)) {
      moves.push_back({step, outer->isArrayTy() ? static_cast<std::int64_t>(outer->getArrayNumElements()) : 0, false});
    } else if (!constant || (!outer && !constant->isZero() && walks(address))) {
      moves.push_back({step, 0, false});
    } else {
      moves.push_back({step * constant->getSExtValue(), -1, !outer && step > 1});
    }
  }
  watch(*address.getPointerOperand(), [this, result, moves = std::move(moves)](Place place) {
    const int derivations = derivations_[intern(place)] + 1;
    for (const Move& move : moves) {
      const bool steps = derivations > kMaxDerivations || move.count == 0 ||
                         (move.within_array && place.offsets.stride != 0 && move.step % place.offsets.stride == 0);
      place = steps            ? place.stepped(move.step)
              : move.count < 0 ? place.moved(move.step)
                               : place.indexed(move.step, move.count);
    }
    insert(result, place, derivations);
  });
}

void PointsTo::add_load(const Value& pointer, const Value& result, std::int64_t size) {
  if (!carries_pointers(result.getType())) return touch_targets(pointer);
  watch(pointer, [this, size, into = node(result)](const Place& place) { copy(loaded(place, size), into); });
}

void PointsTo::add_store(const Value& pointer, const Value& value) {
  const bool matters = carries_pointers(value.getType()) && !llvm::isa<llvm::ConstantData>(value);
  const auto size = static_cast<std::int64_t>(layout_->getTypeStoreSize(value.getType()));
  watch(pointer, [this, size, from = matters ? std::optional(node(value)) : std::nullopt](const Place& place) {
    touch(place.object);
    if (from) store(*from, place, size);
  });
}

// A memcpy copies the pointers in a range, and keeps their offsets where it can tell them. They pass through an
// object of their own, so that the cost is the number of sources plus the number of targets, and not their product.
void PointsTo::add_block_copy(const Value& to, const Value& from, const Value& length) {
  const std::int64_t size = constant_size(length);
  const auto transit = static_cast<AbstractObjectId>(objects_.size());
  objects_.emplace_back();
  watch(from, [=, this](const Place& source) {
    read(source, size != 0 ? size : source.open_size(), [=, this](const Content& stored) {
      const std::int64_t distance = stored.offsets.offset - source.offsets.offset;
      const std::int64_t period = source.offsets.stride;
      const bool exact = size != 0 && stored.offsets.stride == period && (period == 0 || size <= period) &&
                         stored.size <= size && source.object != kForeign;
      const std::int64_t within = period == 0 ? distance : (distance % period + period) % period;
      // Moving some of an array's elements keeps their fields apart.
      const bool elements = size == 0 && period > 1 && stored.offsets.stride % period == 0 && source.object != kForeign;
      copy(stored.node, exact      ? content({transit, {within}}, stored.size)
                        : elements ? content({transit, {within, period, kMaxOffset}}, stored.size)
                                   : content({transit, {0}}, size != 0 ? size : kMaxOffset));
    });
  });
  watch(to, [=, this](const Place& target) {
    touch(target.object);
    if (target.object == kForeign || objects_[target.object].read_only) return;
    read({transit, {0}}, kMaxOffset, [=, this](const Content& carried) {
      const bool aligned =
          size != 0 || (carried.offsets.stride != 0 && carried.offsets.stride == target.offsets.stride);
      copy(carried.node,
           aligned ? content(target.moved(carried.offsets.offset), carried.size) : content(target, target.open_size()));
    });
  });
}

void PointsTo::expose(const Value& pointer) {
  watch(pointer, [this](const Place& place) {
    objects_[place.object].exposed = true;
    for (const auto& action : std::exchange(objects_[place.object].on_exposure, {})) action();
  });
}

// Integer arithmetic on what may be an address, as with tagged pointers. That needs a cast to an integer, which
// *exposes* the object. A number can also seem to hold a pointer just because the two were stored at places that the
// analysis does not keep apart. Such an object is not exposed, and is not passed on.
void PointsTo::add_arithmetic(unsigned opcode, const Value& number, const Value& other,
                              std::function<void(const Place&)> result) {
  using llvm::Instruction;
  const auto* constant = llvm::dyn_cast<llvm::ConstantInt>(&other);
  const std::int64_t bits = constant ? constant->getSExtValue() : 0;
  const bool keeps_low_bits = opcode == Instruction::URem || opcode == Instruction::SRem ||
                              (opcode == Instruction::And && constant && bits >= 0 && bits < kMaxOffset);
  if (keeps_low_bits || llvm::isa<llvm::ConstantData>(number)) return;
  const bool tags = constant && (opcode == Instruction::And                                ? bits < 0 && bits >= -8
                                 : opcode == Instruction::Or || opcode == Instruction::Xor ? bits >= 0 && bits < 8
                                                                                           : false);
  watch(number, [=, this](const Place& place) {
    if (place.object == kForeign) return;
    const std::int64_t offset = place.offsets.offset;
    const std::int64_t tagged = opcode == Instruction::And  ? offset & bits
                                : opcode == Instruction::Or ? offset | bits
                                                            : offset ^ bits;
    const Place after = tags && place.offsets.stride % 8 == 0 ? place.moved(tagged - offset) : place.stepped(1);
    Object& target = objects_[place.object];
    target.exposed ? result(after) : target.on_exposure.push_back([=] { result(after); });
  });
}

void PointsTo::bind(CallBase& call, llvm::Function& callee, llvm::ArrayRef<const Value*> arguments) {
  if (!callees_[&call].insert(&callee)) return;
  reach(callee);
  for (std::size_t index = 0; index < std::min(arguments.size(), callee.arg_size()); ++index) {
    if (carries_pointers(arguments[index]->getType())) copy(node(*arguments[index]), node(*callee.getArg(index)));
  }
  if (!primitive_of(call) && carries_pointers(call.getType())) copy(result_of(callee), node(call));
}

PointsTo::NodeId PointsTo::result_of(const llvm::Function& function) {
  const auto [result, added] = results_.try_emplace(&function);
  if (added) result->second = fresh_node();
  return result->second;
}

void PointsTo::on_functions(const Value& pointer, const std::function<void(llvm::Function&)>& action) {
  watch(pointer, [this, action](const Place& place) {
    if (const auto* function = llvm::dyn_cast_or_null<llvm::Function>(origin(place.object)))
      action(const_cast<llvm::Function&>(*function));
  });
}

void PointsTo::add_primitive(CallBase& call) {
  const auto argument = [&](unsigned index) -> const Value& { return *call.getArgOperand(index); };
  const Primitive& primitive = *primitive_of(call);
  switch (primitive.kind) {
    case Intrinsic::Allocate: insert(node(call), {object(call), {}}); break;
    case Intrinsic::Shadow:
      watch(argument(0), [this, into = node(call)](const Place& place) { insert(into, place.shadow()); });
      break;
    case Intrinsic::Via: copy(node(argument(0)), node(call)); break;
    // A loan is an abstract object of its own, which goes wherever its pointer does.
    case Intrinsic::Lend: {
      copy(node(argument(0)), node(call));
      const AbstractObjectId loan = object(call);
      objects_[loan].loan = objects_[loan].read_only = true;
      insert(node(call), Place::anywhere_in(loan));
      node(argument(1));
      break;
    }
    case Intrinsic::Relend:
    case Intrinsic::Redeem: {
      const bool relends = primitive.kind == Intrinsic::Relend;
      if (relends) copy(node(argument(0)), node(call));
      watch(argument(relends ? 1 : 0), [this, relends, into = node(call)](const Place& place) {
        if (is_loan(place.object) == relends) insert(into, place);
      });
      break;
    }
    case Intrinsic::Held:
    case Intrinsic::NotHeld:
      watch(argument(0), [this, into = node(call), held = primitive.kind == Intrinsic::Held](const Place& place) {
        if ((place.object != kForeign) == held) insert(into, place);
      });
      break;
    case Intrinsic::Unknown:
      if (call.getType()->isPointerTy() || call.getMetadata(kAddressMetadata)) copy(foreign_, node(call));
      break;
    case Intrinsic::MayThrow: copy(foreign_, thrown_); break;
    case Intrinsic::Throw:
    case Intrinsic::Rethrow: copy(node(argument(0)), thrown_); break;
    case Intrinsic::Forget:
      watch(argument(0), [this, size = constant_size(argument(1))](const Place& place) {
        touch(place.object);
        if (place.object != kForeign && (size == 0 || size >= 8))
          store(foreign_, place, size != 0 ? size : place.open_size());
      });
      break;
    case Intrinsic::Spawn:
      spawn_arguments_.push_back(&argument(1));
      on_functions(argument(0), [this, &call](llvm::Function& entry) { bind(call, entry, {call.getArgOperand(1)}); });
      break;
    case Intrinsic::Probe:
      on_functions(argument(1), [this, &call](llvm::Function& callback) {
        bind(call, *hooks_.prober(callback), {call.getArgOperand(2)});
      });
      break;
    case Intrinsic::Strand: copy(strands_, node(call)); break;
    case Intrinsic::Hand: node(argument(2)); break;
    default:
      if (primitive.opcode == model::Opcode::SetStrand) copy(node(argument(0)), strands_);
      if (!call.arg_empty() && argument(0).getType()->isPointerTy()) touch_targets(argument(0));
  }
}

// A virtual call is resolved for each receiver on its own, so that an override gets only objects of its class as
// `this`. False if the call no longer has the shape that Clang gave it.
bool PointsTo::add_dispatch(CallBase& call, llvm::ArrayRef<const Value*> arguments) {
  const auto* entry = llvm::dyn_cast<llvm::LoadInst>(call.getCalledOperand());
  if (!entry || !call.hasFnAttr(kVirtualCall)) return false;
  llvm::APInt slot(64, 0);
  const auto* table = llvm::dyn_cast<llvm::LoadInst>(
      entry->getPointerOperand()->stripAndAccumulateInBoundsConstantOffsets(*layout_, slot));
  const unsigned self = call.hasStructRetAttr() ? 1 : 0;
  if (!table || table->getPointerOperand() != arguments[self]) return false;
  std::vector<const Value*> others(arguments.begin(), arguments.end());
  others[self] = llvm::Constant::getNullValue(others[self]->getType());
  const auto call_on = [this, &call, self, others](const Place& receiver, const Place& target) {
    const auto* callee = llvm::dyn_cast_or_null<llvm::Function>(origin(target.object));
    if (!callee || !fits(*callee, call)) return;
    bind(call, const_cast<llvm::Function&>(*callee), others);
    if (self < callee->arg_size()) insert(node(*callee->getArg(self)), receiver);
  };
  watch(*arguments[self], [this, call_on, offset = slot.getSExtValue()](const Place& receiver) {
    watch(loaded(receiver, 8), [=, this](const Place& functions) {
      if (llvm::isa_and_nonnull<llvm::GlobalVariable>(origin(functions.object)))
        watch(loaded(functions.moved(offset), 8), [=](const Place& target) { call_on(receiver, target); });
    });
  });
  return true;
}

void PointsTo::add_call(CallBase& call) {
  if (primitive_of(call)) return add_primitive(call);
  if (const auto* transfer = llvm::dyn_cast<llvm::MemTransferInst>(&call))
    return add_block_copy(*transfer->getRawDest(), *transfer->getRawSource(), *transfer->getLength());
  if (llvm::isa<llvm::IntrinsicInst>(call)) {
    for (const Value* argument : call.args()) {
      if (!argument->getType()->isPointerTy()) continue;
      touch_targets(*argument);
      if (call.getType()->isPointerTy()) copy(node(*argument), node(call));
    }
    return;
  }
  std::vector<const Value*> arguments(call.arg_begin(), call.arg_end());
  if (direct_callee(call) && direct_callee(call)->hasFnAttribute(kStartsTask))
    spawn_arguments_.push_back(arguments.back());
  for (const Value* argument : arguments) {
    if (argument->getType()->isPointerTy()) node(*argument);
  }
  if (call.getMetadata(kDeferredMetadata)) {
    return watch(*arguments[0], [this, &call, arguments](const Place& place) {
      const Value* made = origin(place.object);
      if (!made || !callees(call).empty() || (hooks_.skips && hooks_.skips(*direct_callee(call), *made))) return;
      const auto follow = [this, &call, arguments] {
        bind(call, const_cast<llvm::Function&>(*direct_callee(call)), arguments);
      };
      objects_[place.object].touched ? follow() : objects_[place.object].on_touch.push_back(follow);
    });
  }
  // In `object->function(object)`, each function gets only the objects that hold it. Otherwise the code of every
  // coroutine would be taken to work on the frame of every other.
  if (const std::optional<std::int64_t> offset = offset_of_callee_in_first_argument(call)) {
    watch(*arguments[0], [this, offset](const Place& place) {
      watch(loaded(place.moved(*offset), 8), [this, place](const Place& target) {
        const auto* function = llvm::dyn_cast_or_null<llvm::Function>(origin(target.object));
        if (function && !function->arg_empty()) insert(node(*function->getArg(0)), place);
      });
    });
    arguments[0] = llvm::Constant::getNullValue(arguments[0]->getType());
  }
  if (direct_callee(call)) return bind(call, const_cast<llvm::Function&>(*direct_callee(call)), arguments);
  if (!add_dispatch(call, arguments)) {
    on_functions(*call.getCalledOperand(), [this, &call, arguments](llvm::Function& callee) {
      if (callee.arg_size() <= arguments.size()) bind(call, callee, arguments);
    });
  }
  if (!call.getType()->isPointerTy()) return;
  watch(*call.getCalledOperand(), [this, &call](const Place& place) {
    if (place.object == kForeign) copy(foreign_, node(call));
  });
}

void PointsTo::add_instruction(llvm::Instruction& instruction) {
  const auto size_of = [&](llvm::Type* type) { return static_cast<std::int64_t>(layout_->getTypeStoreSize(type)); };
  const auto operand = [&](unsigned index) -> const Value& { return *instruction.getOperand(index); };
  if (auto* call = llvm::dyn_cast<CallBase>(&instruction)) return add_call(*call);
  if (const auto* address = llvm::dyn_cast<llvm::GEPOperator>(&instruction))
    return add_address(*address, node(instruction));
  switch (instruction.getOpcode()) {
    case llvm::Instruction::Load: return add_load(operand(0), instruction, size_of(instruction.getType()));
    case llvm::Instruction::Store: return add_store(operand(1), operand(0));
    case llvm::Instruction::AtomicRMW:
    case llvm::Instruction::AtomicCmpXchg: {
      const Value& stored = operand(instruction.getNumOperands() - 1);
      add_load(operand(0), instruction, size_of(stored.getType()));
      if (const auto* update = llvm::dyn_cast<llvm::AtomicRMWInst>(&instruction);
          update && update->getOperation() != llvm::AtomicRMWInst::Xchg && stored.getType()->isIntegerTy(64)) {
        const NodeId after = fresh_node();
        add_arithmetic(opcode_of(*update), instruction, stored,
                       [this, after](const Place& place) { insert(after, place); });
        watch(operand(0), [this, after, update](const Place& place) {
          // An atomic pointer is a number from the start.
          if (place.offsets.stride != 1) expose(*update);
          if (place.object != kForeign) store(after, place, 8);
        });
      }
      return add_store(operand(0), stored);
    }
    case llvm::Instruction::LandingPad: return copy(thrown_, node(instruction));
    case llvm::Instruction::Ret:
      if (instruction.getNumOperands() != 0 && carries_pointers(operand(0).getType()))
        copy(node(operand(0)), result_of(*instruction.getFunction()));
      return;
    case llvm::Instruction::IntToPtr:
      if (!llvm::isa<llvm::LoadInst, llvm::AtomicRMWInst, llvm::ExtractValueInst>(operand(0)))
        copy(foreign_, node(instruction));
      break;
    case llvm::Instruction::PtrToInt:
      if (!std::ranges::all_of(instruction.users(), [](const llvm::User* user) { return is_distance(*user); }))
        expose(operand(0));
      break;
    default:
      if (!instruction.isBinaryOp() || instruction.getType()->isIntegerTy(128)) break;
      if (!instruction.getType()->isIntegerTy(64) || is_distance(instruction)) return;
      for (unsigned side = 0; side < (instruction.isCommutative() ? 2U : 1U); ++side) {
        add_arithmetic(instruction.getOpcode(), operand(side), operand(1 - side),
                       [this, into = node(instruction)](const Place& place) { insert(into, place); });
      }
      return;
  }
  if (!carries_pointers(instruction.getType())) return;
  const NodeId result = node(instruction);
  for (const Value* input : instruction.operand_values()) {
    if (carries_pointers(input->getType()) && !llvm::isa<llvm::ConstantData>(input)) copy(node(*input), result);
  }
}

}  // namespace riffle::extractor
