#include "extractor/prepare/alternatives.hpp"

#include <llvm/IR/InstIterator.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include "extractor/prepare/lifetimes.hpp"
#include "extractor/prepare/rewriting.hpp"
#include "extractor/prepare/synthesizer.hpp"

namespace riffle::extractor {
namespace {

using llvm::CallBase;
using llvm::Value;

/// The pointer, the tag's address, the way of lending and the tag's value.
constexpr unsigned kOperandsWithTag = 4;

struct Tag {
  std::int64_t offset = 0;
  bool is_function = false;
};

/// A call of the standard library whose first parameter is a holder.
struct Accessor {
  llvm::StringRef name;
  llvm::StringRef kind;  // of holder
  Value* holder = nullptr;
  Tag tag;
  bool may_be_null = false;  // the holder, and so the result
  bool gives_address = false;
};

// The payload's own type may have a tag too, but lies in a union.
std::optional<Tag> find_tag(const Catalog& catalog, const Type& type) {
  if (type.is_union) return std::nullopt;
  for (const Field& field : type.fields) {
    if (llvm::is_contained({"_M_engaged", "__engaged_", "_M_has_value", "__has_val_", "_M_index", "__index"},
                           field.name))
      return Tag{field.offset};
    if (llvm::is_contained({"_M_manager", "__h_"}, field.name)) return Tag{field.offset, true};
    if (const std::optional<Tag> inner = find_tag(catalog, catalog.type(field.type)))
      return Tag{field.offset + inner->offset, inner->is_function};
  }
  return std::nullopt;
}

llvm::StringRef last_part(llvm::StringRef name) { return name.rsplit("::").second; }

// libc++ visits a base class of its variant.
std::optional<Accessor> as_accessor(const Program& program, const CallBase& call) {
  const llvm::Function* callee = direct_callee(call);
  const Function* described = callee ? program.described(*callee) : nullptr;
  if (!described || !described->standard || !described->has_signature || described->parameters.empty() ||
      !call.getType()->isPointerTy())
    return std::nullopt;
  const Catalog& catalog = program.catalog;
  const Type& pointer = catalog.type(described->parameters[0].type);
  if (pointer.kind != Type::Kind::Pointer) return std::nullopt;
  const Type& type = catalog.type(pointer.element);
  const llvm::StringRef pattern = llvm::StringRef(type.name).split('<').first;
  const llvm::StringRef kind = pattern.ends_with("__variant_detail::__base") ? "variant" : last_part(pattern);
  if (type.user || !llvm::is_contained({"optional", "expected", "variant", "any"}, kind)) return std::nullopt;
  const std::optional<Tag> tag = find_tag(catalog, type);
  if (!tag) return std::nullopt;
  const llvm::StringRef name = last_part(described->name);
  const bool may_be_null = described->role == Function::Role::Free && !pointer.reference;
  return Accessor{name, kind,        call.getArgOperand(described->parameters[0].first),
                  *tag, may_be_null, may_be_null || name == "operator->" || catalog.type(described->result).reference};
}

Value* load_tag(Builder& builder, const Accessor& accessor) {
  llvm::Type* type = accessor.tag.is_function ? builder.getPtrTy() : static_cast<llvm::Type*>(builder.getInt8Ty());
  llvm::LoadInst* load = builder.CreateLoad(type, builder.at(accessor.holder, accessor.tag.offset));
  set_text(*load, kBookkeepingMetadata, "yes");
  return load;
}

void when(Builder& builder, Value* condition, bool ends_run) {
  const llvm::DebugLoc place = builder.getCurrentDebugLocation();
  builder.SetInsertPoint(llvm::SplitBlockAndInsertIfThen(condition, builder.GetInsertPoint(), ends_run));
  builder.SetCurrentDebugLocation(place);
}

void refuse_empty(Program& program, CallBase& call, const Accessor& accessor) {
  Builder builder(program, &call);
  when(builder, builder.CreateIsNull(load_tag(builder, accessor)), /*ends_run=*/true);
  emit(builder, "misuse_of_memory", nullptr,
       {builder.CreateGlobalString(accessor.kind == "optional" ? "an empty optional is dereferenced"
                                                               : "an expected that holds an error is dereferenced")});
}

void lend_result(Program& program, CallBase& call, const Accessor& accessor) {
  auto* invoke = llvm::dyn_cast<llvm::InvokeInst>(&call);
  llvm::Instruction* rest =
      invoke ? llvm::SplitEdge(invoke->getParent(), invoke->getNormalDest())->getFirstNonPHI() : call.getNextNode();
  const llvm::SmallVector<llvm::Use*> uses(llvm::make_pointer_range(call.uses()));
  Builder builder(program, rest);
  builder.SetCurrentDebugLocation(call.getDebugLoc());
  llvm::BasicBlock* start = builder.GetInsertBlock();
  if (accessor.may_be_null) when(builder, builder.CreateIsNotNull(&call), /*ends_run=*/false);
  llvm::Instruction* lent =
      emit(builder, "lend", builder.getPtrTy(),
           {&call, builder.at(accessor.holder, accessor.tag.offset),
            builder.getInt32(static_cast<int>(model::Lending::InPlace)), load_tag(builder, accessor)});
  if (accessor.may_be_null) {
    llvm::PHINode* either = llvm::PHINode::Create(call.getType(), 2, "", rest->getIterator());
    either->addIncoming(&call, start);
    either->addIncoming(lent, lent->getParent());
    lent = either;
  }
  for (llvm::Use* use : uses) use->set(lent);
}

void for_each_accessor(const Program& program, llvm::Function& function,
                       llvm::function_ref<void(CallBase&, const Accessor&)> visit) {
  for (llvm::Instruction* instruction : instructions_of(function)) {
    auto* call = llvm::dyn_cast<CallBase>(instruction);
    if (const std::optional<Accessor> accessor = call ? as_accessor(program, *call) : std::nullopt)
      visit(*call, *accessor);
  }
}

}  // namespace

void check_alternatives(Program& program, llvm::Function& function) {
  for_each_accessor(program, function, [&](CallBase& call, const Accessor& accessor) {
    const bool unchecked = accessor.name == "operator*" || accessor.name == "operator->";
    if (unchecked) refuse_empty(program, call, accessor);
    const bool lends =
        unchecked || llvm::is_contained({"value", "error", "get", "get_if", "any_cast", "emplace"}, accessor.name);
    if (lends && accessor.gives_address && !call.use_empty()) lend_result(program, call, accessor);
  });
}

// Both libraries also visit for their own ends, and then change the tag while they still use the value.
void check_visited_alternatives(Program& program, llvm::Function& function) {
  const llvm::StringRef symbol = function.getName();
  const bool of_libstdcxx =
      symbol.contains("__visit_invoke") && !symbol.contains("__variant_cookie") && !symbol.contains("_idx_cookie");
  if (!of_libstdcxx && !(symbol.contains("__dispatch") && symbol.contains("__value_visitor"))) return;
  for_each_accessor(program, function, [&](CallBase& call, const Accessor& accessor) {
    if (accessor.name == "__element_by_index_or_cookie" || accessor.name == "__get_alt")
      lend_result(program, call, accessor);
  });
}

void reset_after_destructor(const Program& program, llvm::Function& function) {
  const Function* described = program.described(function);
  if (!described || !described->name.starts_with("std::_Optional_payload_base<") ||
      !described->name.ends_with("::_M_destroy") || function.size() != 1)
    return;
  for (llvm::Instruction* instruction : instructions_of(function)) {
    if (llvm::isa<llvm::StoreInst>(instruction) && llvm::isa<llvm::ConstantInt>(instruction->getOperand(0)))
      instruction->moveBefore(function.getEntryBlock().getTerminator());
  }
}

bool lends_by_tag(const Value& value) {
  return is(value, Intrinsic::Lend) && llvm::cast<CallBase>(value).arg_size() == kOperandsWithTag;
}

}  // namespace riffle::extractor
