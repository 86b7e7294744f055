#include <fmt/core.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/GetElementPtrTypeIterator.h>

#include <algorithm>
#include <array>
#include <limits>

#include "extractor/lower/emitter.hpp"

namespace riffle::extractor {

using llvm::Instruction;
using model::Arithmetic;
using model::Conversion;
using model::Operand;
using model::Order;

namespace {

const model::Narrower kUnwatchedCell{
    "Objects", model::Reason::Unsupported,
    "This writes {cell} in an object that riffle does not watch: one that it lost the pointer to, or an element past "
    "the first of a long or growing array. Make the object in a handler in the spec file, as a variable or in an array "
    "of fixed length."};

Order order_of(llvm::AtomicOrdering ordering) {
  switch (ordering) {
    case llvm::AtomicOrdering::NotAtomic: return Order::Plain;
    case llvm::AtomicOrdering::Acquire: return Order::Acquire;
    case llvm::AtomicOrdering::Release: return Order::Release;
    case llvm::AtomicOrdering::AcquireRelease: return Order::AcquireRelease;
    case llvm::AtomicOrdering::SequentiallyConsistent: return Order::Sequential;
    default: return Order::Relaxed;
  }
}

const std::map<unsigned, Arithmetic> kBinary{{Instruction::Add, Arithmetic::Add},
                                             {Instruction::Sub, Arithmetic::Subtract},
                                             {Instruction::Mul, Arithmetic::Multiply},
                                             {Instruction::SDiv, Arithmetic::Divide},
                                             {Instruction::UDiv, Arithmetic::DivideUnsigned},
                                             {Instruction::SRem, Arithmetic::Remainder},
                                             {Instruction::URem, Arithmetic::RemainderUnsigned},
                                             {Instruction::Shl, Arithmetic::ShiftLeft},
                                             {Instruction::AShr, Arithmetic::ShiftRight},
                                             {Instruction::LShr, Arithmetic::ShiftRightUnsigned},
                                             {Instruction::And, Arithmetic::And},
                                             {Instruction::Or, Arithmetic::Or},
                                             {Instruction::Xor, Arithmetic::Xor},
                                             {Instruction::FAdd, Arithmetic::AddReal},
                                             {Instruction::FSub, Arithmetic::SubtractReal},
                                             {Instruction::FMul, Arithmetic::MultiplyReal},
                                             {Instruction::FDiv, Arithmetic::DivideReal},
                                             {Instruction::FRem, Arithmetic::RemainderReal}};

using Rmw = llvm::AtomicRMWInst;
const std::map<unsigned, Arithmetic> kUpdates{
    {Rmw::Xchg, Arithmetic::Exchange},     {Rmw::Add, Arithmetic::Add},          {Rmw::Sub, Arithmetic::Subtract},
    {Rmw::And, Arithmetic::And},           {Rmw::Nand, Arithmetic::Nand},        {Rmw::Or, Arithmetic::Or},
    {Rmw::Xor, Arithmetic::Xor},           {Rmw::Max, Arithmetic::Max},          {Rmw::Min, Arithmetic::Min},
    {Rmw::UMax, Arithmetic::MaxUnsigned},  {Rmw::UMin, Arithmetic::MinUnsigned}, {Rmw::FAdd, Arithmetic::AddReal},
    {Rmw::FSub, Arithmetic::SubtractReal}, {Rmw::FMax, Arithmetic::MaxReal},     {Rmw::FMin, Arithmetic::MinReal}};

const std::map<unsigned, Conversion> kCasts{
    {Instruction::Trunc, Conversion::Truncate},        {Instruction::ZExt, Conversion::ZeroExtend},
    {Instruction::SExt, Conversion::SignExtend},       {Instruction::FPTrunc, Conversion::RealToReal},
    {Instruction::FPExt, Conversion::RealToReal},      {Instruction::FPToSI, Conversion::RealToSigned},
    {Instruction::FPToUI, Conversion::RealToUnsigned}, {Instruction::SIToFP, Conversion::SignedToReal},
    {Instruction::UIToFP, Conversion::UnsignedToReal}};

const std::map<unsigned, Conversion> kUnaryIntrinsics{
    {llvm::Intrinsic::ctpop, Conversion::CountOnes},    {llvm::Intrinsic::ctlz, Conversion::LeadingZeros},
    {llvm::Intrinsic::cttz, Conversion::TrailingZeros}, {llvm::Intrinsic::bswap, Conversion::SwapBytes},
    {llvm::Intrinsic::floor, Conversion::Floor},        {llvm::Intrinsic::ceil, Conversion::Ceiling},
    {llvm::Intrinsic::round, Conversion::Round}};

const std::map<unsigned, Arithmetic> kBinaryIntrinsics{
    {llvm::Intrinsic::smin, Arithmetic::Min},         {llvm::Intrinsic::smax, Arithmetic::Max},
    {llvm::Intrinsic::umin, Arithmetic::MinUnsigned}, {llvm::Intrinsic::umax, Arithmetic::MaxUnsigned},
    {llvm::Intrinsic::minnum, Arithmetic::MinReal},   {llvm::Intrinsic::maxnum, Arithmetic::MaxReal}};

bool too_wide(llvm::Type* type, const llvm::DataLayout& layout) {
  return type->isSized() && std::ranges::any_of(scalars_of(type, layout), [&](const auto& part) {
           return layout.getTypeSizeInBits(part.first) > 64;
         });
}

}  // namespace

int Emitter::width_of(const llvm::Type* type) const {
  return static_cast<int>(layout_.getTypeSizeInBits(const_cast<llvm::Type*>(type)));
}

Operand Emitter::compute(Arithmetic operation, Operand to, Operand left, Operand right, int width) {
  add_result(Opcode::Compute, to, {left, right}, payload::Compute{operation}).width = width;
  return to;
}

Operand Emitter::convert(Conversion conversion, Operand to, Operand value, int from_width, int to_width) {
  add_result(Opcode::Convert, to, {value}, payload::Convert{conversion, from_width}).width = to_width;
  return to;
}

Operand Emitter::offset(Operand pointer, std::int64_t distance) {
  return distance == 0 ? pointer : compute(Arithmetic::Add, temporary(), pointer, number(distance));
}

void Emitter::emit_address(const llvm::GetElementPtrInst& address) {
  Operand pointer = operand(*address.getPointerOperand());
  std::int64_t distance = 0;
  llvm::Type* outer = nullptr;
  for (auto index = llvm::gep_type_begin(address); index != llvm::gep_type_end(address);
       outer = index.getIndexedType(), ++index) {
    const auto* fixed = llvm::dyn_cast<llvm::ConstantInt>(index.getOperand());
    if (llvm::StructType* record = index.getStructTypeOrNull()) {
      distance += static_cast<std::int64_t>(layout_.getStructLayout(record)->getElementOffset(fixed->getZExtValue()));
      continue;
    }
    const auto step = static_cast<std::int64_t>(index.getSequentialElementStride(layout_));
    if (fixed) {
      distance += step * fixed->getSExtValue();
      continue;
    }
    Operand position = operand(*index.getOperand());
    if (outer && outer->isArrayTy() && outer->getArrayNumElements() != 0) {
      const auto length = static_cast<std::int64_t>(outer->getArrayNumElements());
      position = add_result(Opcode::Index, temporary(), {position}, payload::Index{length}).result;
    }
    if (step != 1) position = compute(Arithmetic::Multiply, temporary(), position, number(step));
    pointer = offset(pointer, std::exchange(distance, 0));
    pointer = compute(Arithmetic::Add, temporary(), pointer, position);
  }
  if (distance == 0) return move(registers_of(address), {pointer});
  compute(Arithmetic::Add, registers_of(address), pointer, number(distance));
}

std::optional<model::GapId> Emitter::gap_if_unwatched(const llvm::Value& pointer) {
  const std::optional<int> cell =
      current_->getMetadata(kUnseenMetadata) ? std::nullopt : analysis_.memory.cell_named_by(pointer);
  if (!cell) return std::nullopt;
  return lowering_.gap(kUnwatchedCell.gap(analysis_.program.spec.cells[*cell].name));
}

// Appends to the last write the offsets between which it stays, for the machine to use if its index is not known.
void Emitter::add_write_bounds(const llvm::Value& pointer, std::int64_t size) {
  if (current_->getMetadata(kUnseenMetadata)) return;
  std::int64_t low = std::numeric_limits<std::int64_t>::max();
  std::int64_t high = 0;
  for (const Place& place : analysis_.points_to.places(pointer)) {
    if (place.object == PointsTo::kForeign || place.offsets.stride == 0) continue;
    low = std::clamp<std::int64_t>(place.offsets.offset, 0, low);
    high = std::max(high, place.offsets.end - 1 + (size != 0 ? size : place.open_size()));
  }
  if (high == 0) return;
  const std::array window{number(low), number(high)};
  out_.code.back().operands.insert(out_.code.back().operands.end(), window.begin(), window.end());
}

void Emitter::emit_memory(const Instruction& instruction) {
  const auto* store = llvm::dyn_cast<llvm::StoreInst>(&instruction);
  action_ = store ? "write" : "read";
  const llvm::Value& value = store ? *store->getValueOperand() : instruction;
  const std::vector<Operand> stored = store ? parts(value) : std::vector<Operand>();
  const Operand pointer = operand(*llvm::getLoadStorePointerOperand(&instruction));
  for (int index = 0; const auto& [type, within] : scalars_of(value.getType(), layout_)) {
    const Operand address = offset(pointer, within);
    if (store) {
      const llvm::Value& target = *store->getPointerOperand();
      const payload::Write write{.order = order_of(store->getOrdering()),
                                 .by_unseen_code = instruction.getMetadata(kUnseenMetadata) != nullptr,
                                 .if_unwatched = gap_if_unwatched(target)};
      add(Opcode::Store, {address, stored[index]}, write).width = width_of(type);
      add_write_bounds(target, static_cast<std::int64_t>(layout_.getTypeStoreSize(value.getType())));
    } else {
      const payload::Load load{order_of(llvm::cast<llvm::LoadInst>(instruction).getOrdering())};
      add_result(Opcode::Load, registers_of(value) + index, {address}, load).width = width_of(type);
    }
    ++index;
  }
}

// Only the access matters, and not its value.
void Emitter::emit_touch(const Instruction& instruction) {
  const auto* block = llvm::dyn_cast<llvm::MemIntrinsic>(&instruction);
  const llvm::Value* written = written_through(instruction);
  action_ = written ? "write" : "read";
  const Operand size = block ? operand(*block->getLength()) : number(size_of_access(instruction));
  // Whether a compare-exchange succeeds is not known here, so it orders nothing.
  payload::Load order{instruction.isAtomic() ? Order::Relaxed : Order::Plain};
  if (const auto* load = llvm::dyn_cast<llvm::LoadInst>(&instruction)) order = {order_of(load->getOrdering())};
  if (const auto* store = llvm::dyn_cast<llvm::StoreInst>(&instruction)) order = {order_of(store->getOrdering())};
  if (const auto* update = llvm::dyn_cast<llvm::AtomicRMWInst>(&instruction)) order = {order_of(update->getOrdering())};
  const int updates = llvm::isa<llvm::AtomicRMWInst, llvm::AtomicCmpXchgInst>(instruction) ? model::kUpdates : 0;
  if (!written || llvm::isa<llvm::MemTransferInst>(instruction))
    add(Opcode::Touch, {operand(*instruction.getOperand(written ? 1 : 0)), size, number(0)}, order);
  if (written) add(Opcode::Touch, {operand(*written), size, number(model::kWrites | updates)}, order);
}

void Emitter::emit_atomic(const Instruction& instruction) {
  const auto* exchange = llvm::dyn_cast<llvm::AtomicCmpXchgInst>(&instruction);
  const auto* update = llvm::dyn_cast<llvm::AtomicRMWInst>(&instruction);
  if (update && !kUpdates.contains(update->getOperation())) return unsupported("this atomic operation");
  action_ = exchange ? "compare-exchange" : "read-modify-write";
  std::vector<Operand> operands;
  for (const llvm::Value* input : instruction.operand_values()) operands.push_back(operand(*input));
  model::Instruction& access =
      add_result(exchange ? Opcode::CompareExchange : Opcode::Update, registers_of(instruction), std::move(operands));
  access.width = width_of(instruction.getOperand(1)->getType());
  const std::optional<model::GapId> unwatched = gap_if_unwatched(*instruction.getOperand(0));
  if (exchange) {
    access.results = 2;
    access.payload = payload::CompareExchange{order_of(exchange->getSuccessOrdering()),
                                              order_of(exchange->getFailureOrdering()), exchange->isWeak(), unwatched};
  } else {
    access.payload = payload::Update{kUpdates.at(update->getOperation()), order_of(update->getOrdering()), unwatched};
  }
}

void Emitter::emit_comparison(const llvm::ICmpInst& comparison) {
  using Predicate = llvm::CmpInst::Predicate;
  const Predicate predicate = comparison.getSignedPredicate();
  const bool swapped = predicate == Predicate::ICMP_SGT || predicate == Predicate::ICMP_SLE;
  const llvm::PHINode* counter = loops_.counter_of(comparison);
  const payload::Compare test{.relation = comparison.isEquality() ? model::Relation::Equal
                                          : comparison.isSigned() ? model::Relation::Less
                                                                  : model::Relation::LessUnsigned,
                              .negated = predicate == Predicate::ICMP_NE || predicate == Predicate::ICMP_SGE ||
                                         predicate == Predicate::ICMP_SLE,
                              .counter = counter ? std::optional(registers_of(*counter)) : std::nullopt};
  model::Instruction& lowered = add_result(
      Opcode::Compare, registers_of(comparison),
      {operand(*comparison.getOperand(swapped ? 1 : 0)), operand(*comparison.getOperand(swapped ? 0 : 1))}, test);
  lowered.width = width_of(comparison.getOperand(0)->getType());
  for (const Loops::Tally& tally : loops_.tallies_of(comparison)) {
    // A narrow one has few enough values to be followed exactly.
    if (width_of(tally.phi->getType()) < 32) continue;
    lowered.operands.insert(lowered.operands.end(),
                            {operand(*tally.phi), number(width_of(tally.phi->getType())),
                             number(static_cast<std::int64_t>(tally.most.value_or(0))), number(tally.may_overflow)});
  }
}

void Emitter::emit_cast(const llvm::CastInst& cast) {
  const int from = width_of(cast.getSrcTy());
  const int to = width_of(cast.getDestTy());
  const auto known = kCasts.find(cast.getOpcode());
  if (known == kCasts.end() && from == to) return move(registers_of(cast), parts(*cast.getOperand(0)));
  const Conversion conversion = known != kCasts.end() ? known->second
                                : from > to           ? Conversion::Truncate
                                                      : Conversion::ZeroExtend;
  convert(conversion, registers_of(cast), operand(*cast.getOperand(0)), from, to);
}

void Emitter::emit_aggregate(const Instruction& instruction) {
  const auto* insert = llvm::dyn_cast<llvm::InsertValueInst>(&instruction);
  std::vector<Operand> whole = parts(*instruction.getOperand(0));
  llvm::Type* type = instruction.getOperand(0)->getType();
  auto first = whole.begin();
  for (const unsigned index :
       insert ? insert->getIndices() : llvm::cast<llvm::ExtractValueInst>(instruction).getIndices()) {
    for (unsigned earlier = 0; earlier < index; ++earlier)
      first += std::ssize(scalars_of(llvm::GetElementPtrInst::getTypeAtIndex(type, earlier), layout_));
    type = llvm::GetElementPtrInst::getTypeAtIndex(type, index);
  }
  if (insert) std::ranges::copy(parts(*insert->getInsertedValueOperand()), first);
  move(registers_of(instruction), insert ? whole : std::vector(first, first + std::ssize(scalars_of(type, layout_))));
}

// Two floats are passed as a vector, which is kept as one word.
void Emitter::emit_lane(const Instruction& instruction) {
  const bool inserts = llvm::isa<llvm::InsertElementInst>(instruction);
  const llvm::Value& vector = *instruction.getOperand(0);
  const auto* lane = llvm::dyn_cast<llvm::ConstantInt>(instruction.getOperand(inserts ? 2 : 1));
  const int width = width_of(vector.getType()->getScalarType());
  if (!lane || width % 8 != 0 || width == 64 || width_of(vector.getType()) != 64)
    return unsupported("this use of a vector");
  const std::int64_t shift = width * lane->getSExtValue();
  if (!inserts) {
    const Operand low = compute(Arithmetic::ShiftRightUnsigned, temporary(), operand(vector), number(shift));
    convert(Conversion::Truncate, registers_of(instruction), low, 64, width);
    return;
  }
  const auto mask = static_cast<std::int64_t>(~(model::as_unsigned(-1, width) << shift));
  const Operand others = compute(Arithmetic::And, temporary(), operand(vector), number(mask));
  const Operand wide = convert(Conversion::ZeroExtend, temporary(), operand(*instruction.getOperand(1)), width, 64);
  compute(Arithmetic::Or, registers_of(instruction), others,
          compute(Arithmetic::ShiftLeft, temporary(), wide, number(shift)));
}

void Emitter::emit_intrinsic(const llvm::IntrinsicInst& call) {
  const auto argument = [&](unsigned index) { return operand(*call.getArgOperand(index)); };
  const llvm::Intrinsic::ID id = call.getIntrinsicID();
  if (llvm::isa<llvm::MemSetInst>(call)) {
    action_ = "write";
    add(Opcode::Fill, {argument(0), argument(1), argument(2)},
        payload::Write{.if_unwatched = gap_if_unwatched(*call.getArgOperand(0))});
    add_write_bounds(*call.getArgOperand(0), constant_size(*call.getArgOperand(2)));
  } else if (llvm::isa<llvm::MemTransferInst>(call)) {
    // Through a private buffer, since the read and the write are two operations.
    action_ = "copy";
    const Operand buffer =
        add_result(Opcode::Allocate, temporary(), {}, payload::Allocate{lowering_.object(call)}).result;
    add(Opcode::Copy, {buffer, argument(1), argument(2)}, payload::Write{});
    add(Opcode::Copy, {argument(0), buffer, argument(2)},
        payload::Write{.if_unwatched = gap_if_unwatched(*call.getArgOperand(0))});
    add_write_bounds(*call.getArgOperand(0), constant_size(*call.getArgOperand(2)));
  } else if (id == llvm::Intrinsic::threadlocal_address) {
    add_result(Opcode::ThreadLocal, registers_of(call), {argument(0)});
  } else if (id == llvm::Intrinsic::eh_typeid_for) {
    move(registers_of(call), {argument(0)});
  } else if (const auto unary = kUnaryIntrinsics.find(id); unary != kUnaryIntrinsics.end()) {
    convert(unary->second, registers_of(call), argument(0), width_of(call.getType()), width_of(call.getType()));
  } else if (const auto binary = kBinaryIntrinsics.find(id); binary != kBinaryIntrinsics.end()) {
    compute(binary->second, registers_of(call), argument(0), argument(1), width_of(call.getType()));
  } else {
    unsupported(id == llvm::Intrinsic::vastart ? "variadic arguments"
                                               : "the compiler's " + call.getCalledFunction()->getName().str());
  }
}

/// Whether the function that has the instruction was inlined into code of the user's.
bool Emitter::is_called_by_user(const Instruction& instruction) const {
  const llvm::DILocation* place = instruction.getDebugLoc().get();
  while (place && (place = place->getInlinedAt())) {
    if (!analysis_.program.catalog.system_files.contains(path_of(*place))) return true;
  }
  return false;
}

void Emitter::emit_primitive(const llvm::CallBase& call, const Primitive& primitive) {
  action_ = primitive.action;
  llvm::StringRef text;
  if (!call.arg_empty()) llvm::getConstantStringInfo(call.getArgOperand(call.arg_size() - 1), text);
  switch (primitive.kind) {
    case Intrinsic::Outside:
    case Intrinsic::Hand:
    case Intrinsic::Probe: return;
    case Intrinsic::Unsupported:
      return unsupported(text.str(), llvm::isa<llvm::ConstantPointerNull>(call.getArgOperand(0)));
    case Intrinsic::Wider:
      return add_gap(
          {.reason = model::Reason::UnknownValue, .message = text.str(), .effect = model::Gap::Effect::Doubts});
    case Intrinsic::Assume: return add_gap({.message = text.str(), .effect = model::Gap::Effect::Assumes});
    case Intrinsic::Guess:
      add_result(Opcode::Unknown, registers_of(call), {},
                 payload::Unknown{static_cast<model::UnknownId>(lowering_.model().unknowns.size())});
      lowering_.model().unknowns.push_back({.name = "a guess",
                                            .domain = model::Domain::of_width(64),
                                            .doubt = text.empty() ? "It is a guess." : text.str()});
      return;
    case Intrinsic::ChosenNull: return move(registers_of(call), {constant(model::Value::chosen_null())});
    case Intrinsic::Lend:
      if (analysis_.hazards->checks(call).life) break;
      return move(registers_of(call), {operand(*call.getArgOperand(0))});
    case Intrinsic::OnDemand:
      // A handler that the user's own code has called is no thread's function.
      if (primitive.opcode == Opcode::Retire && is_called_by_user(call)) return;
      break;
    case Intrinsic::Assertion:
    case Intrinsic::Misuse:
    case Intrinsic::Terminate: return emit_failure(call, primitive, text.str());
    default: break;
  }
  std::vector<Operand> operands;
  for (const llvm::Value* argument : call.args()) operands.push_back(operand(*argument));
  model::Payload details;
  if (primitive.opcode == Opcode::Forget) {
    operands[1] = number(constant_size(*call.getArgOperand(1)));
    details = payload::Write{.by_unseen_code = true};
  } else if (primitive.opcode == Opcode::Touch) {
    details = payload::Load{};
  } else if (primitive.opcode == Opcode::Allocate) {
    details = payload::Allocate{lowering_.object(call)};
  } else if (primitive.opcode == Opcode::Unknown) {
    details = payload::Unknown{static_cast<model::UnknownId>(constant_argument(call, 0))};
  }
  call.getType()->isVoidTy() ? add(primitive.opcode, std::move(operands), details)
                             : add_result(primitive.opcode, registers_of(call), std::move(operands), details);
  if (primitive.opcode == Opcode::Throw || primitive.opcode == Opcode::MayThrow) add_call_targets(call);
}

void Emitter::emit_call(const llvm::CallBase& call) {
  if (const auto gaps = analysis_.gaps.find(&call); gaps != analysis_.gaps.end()) {
    for (const model::Gap& gap : gaps->second) {
      add_gap(gap);
      if (!direct_callee(call)) out_.code.back().operands = {operand(*call.getCalledOperand())};
    }
  }
  if (const Primitive* primitive = primitive_of(call)) return emit_primitive(call, *primitive);
  if (const auto* intrinsic = llvm::dyn_cast<llvm::IntrinsicInst>(&call)) return emit_intrinsic(*intrinsic);
  std::vector<Operand> operands{operand(*call.getCalledOperand())};
  for (const llvm::Value* argument : call.args()) {
    const bool representable = !too_wide(argument->getType(), layout_);
    std::ranges::copy(representable ? parts(*argument) : std::vector{number(0)}, std::back_inserter(operands));
  }
  const auto results =
      analysis_.slice.needed(call) ? scalars_of(call.getType(), layout_) : decltype(scalars_of(nullptr, layout_))();
  const Operand result = results.empty() ? 0 : registers_of(call);
  model::Instruction& lowered = add(Opcode::Call, std::move(operands));
  lowered.result = result;
  lowered.results = static_cast<std::uint16_t>(results.size());
  if (!results.empty()) lowered.width = std::min(width_of(results[0].first), 64);
  add_call_targets(call);
}

void Emitter::emit(const Instruction& instruction) {
  const auto input = [&](unsigned index) { return operand(*instruction.getOperand(index)); };
  const auto* call = llvm::dyn_cast<llvm::CallBase>(&instruction);
  if (call && !llvm::isa<llvm::IntrinsicInst>(call) &&
      !(analysis_.slice.needed(*call) && too_wide(call->getType(), layout_)))
    return emit_call(*call);
  const auto wide = [&](const llvm::Value* value) { return too_wide(value->getType(), layout_); };
  const bool vector =
      instruction.getType()->isVectorTy() &&
      !llvm::isa<llvm::LoadInst, llvm::BitCastInst, llvm::ExtractValueInst, llvm::InsertElementInst>(instruction);
  if (wide(&instruction) || vector || std::ranges::any_of(instruction.operand_values(), wide))
    return unsupported("a vector, or a value wider than 64 bits");
  if (call) return emit_call(*call);
  if (const auto* cast = llvm::dyn_cast<llvm::CastInst>(&instruction)) return emit_cast(*cast);
  if (const auto binary = kBinary.find(instruction.getOpcode());
      binary != kBinary.end() || instruction.getOpcode() == Instruction::FNeg) {
    const int width = width_of(instruction.getType());
    const bool negates = binary == kBinary.end();
    compute(negates ? Arithmetic::MultiplyReal : binary->second, registers_of(instruction), input(0),
            negates ? number(model::real_bits(-1, width)) : input(1), width);
    std::get<payload::Compute>(out_.code.back().payload).is_signed =
        llvm::isa<llvm::OverflowingBinaryOperator>(instruction) && instruction.hasNoSignedWrap() &&
        instruction.getOpcode() != Instruction::Shl;
    return;
  }
  switch (instruction.getOpcode()) {
    case Instruction::Alloca: {
      const model::ObjectId object = lowering_.object(instruction);
      add_result(Opcode::Allocate, registers_of(instruction), {}, payload::Allocate{object});
      return;
    }
    case Instruction::GetElementPtr: return emit_address(llvm::cast<llvm::GetElementPtrInst>(instruction));
    case Instruction::Load:
    case Instruction::Store: return emit_memory(instruction);
    case Instruction::AtomicRMW:
    case Instruction::AtomicCmpXchg: return emit_atomic(instruction);
    case Instruction::Fence:
      action_ = "fence";
      if (llvm::cast<llvm::FenceInst>(instruction).getSyncScopeID() == llvm::SyncScope::System) {
        add(Opcode::Fence, {}, payload::Fence{order_of(llvm::cast<llvm::FenceInst>(instruction).getOrdering())});
      }
      return;
    case Instruction::ICmp: return emit_comparison(llvm::cast<llvm::ICmpInst>(instruction));
    case Instruction::FCmp: {
      const auto outcomes = static_cast<model::RealOutcomes>(llvm::cast<llvm::FCmpInst>(instruction).getPredicate());
      add_result(Opcode::CompareReals, registers_of(instruction), {input(0), input(1)}, payload::CompareReals{outcomes})
          .width = width_of(instruction.getOperand(0)->getType());
      return;
    }
    case Instruction::Select: {
      const std::vector<Operand> first = parts(*instruction.getOperand(1));
      const std::vector<Operand> second = parts(*instruction.getOperand(2));
      for (int index = 0; index < std::ssize(first); ++index)
        add_result(Opcode::Select, registers_of(instruction) + index, {input(0), first[index], second[index]});
      return;
    }
    case Instruction::Freeze: return move(registers_of(instruction), parts(*instruction.getOperand(0)));
    case Instruction::ExtractValue:
    case Instruction::InsertValue: return emit_aggregate(instruction);
    case Instruction::ExtractElement:
    case Instruction::InsertElement: return emit_lane(instruction);
    case Instruction::LandingPad: {
      std::vector<Operand> types;
      for (const llvm::Value* clause : instruction.operand_values()) {
        if (clause->getType()->isPointerTy() && !is_marker(*clause)) types.push_back(operand(*clause));
      }
      const payload::Unwind unwind{.catches_all = catches_all(llvm::cast<llvm::LandingPadInst>(instruction))};
      add_result(Opcode::Land, registers_of(instruction), std::move(types), unwind).results = 2;
      return;
    }
    default: return unsupported(fmt::format("the compiler's `{}` instruction", instruction.getOpcodeName()));
  }
}

}  // namespace riffle::extractor
