#include "extractor/prepare/alternatives.hpp"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include "extractor/prepare/lifetimes.hpp"
#include "extractor/prepare/synthesizer.hpp"

namespace riffle::extractor {
namespace {

using llvm::Value;

struct Tag {
  std::int64_t offset = 0;
  std::int64_t size = 0;
};

// The payload's own type may have a tag too, but lies in a union.
std::optional<Tag> find_tag(const Catalog& catalog, const Type& type) {
  if (type.is_union) return std::nullopt;
  for (const Field& field : type.fields) {
    if (llvm::is_contained({"_M_engaged", "__engaged_", "_M_index", "__index"}, field.name))
      return Tag{field.offset, catalog.type(field.type).size};
    if (const std::optional<Tag> inner = find_tag(catalog, catalog.type(field.type)))
      return Tag{field.offset + inner->offset, inner->size};
  }
  return std::nullopt;
}

bool is_instance_of(const Type& type, llvm::StringRef name) {
  const llvm::StringRef pattern = llvm::StringRef(type.name).split('<').first;
  return !type.user && pattern.rsplit("::").second == name;
}

Value* load_tag(Builder& builder, Value* holder, const Tag& tag) {
  llvm::LoadInst* load = builder.CreateLoad(builder.getIntNTy(8 * tag.size), builder.at(holder, tag.offset));
  set_text(*load, kBookkeepingMetadata, "yes");
  return load;
}

void when(Builder& builder, Value* condition, bool ends_run) {
  const llvm::DebugLoc place = builder.getCurrentDebugLocation();
  builder.SetInsertPoint(llvm::SplitBlockAndInsertIfThen(condition, builder.GetInsertPoint(), ends_run));
  builder.SetCurrentDebugLocation(place);
}

// A loan from the container around the holder goes first, since a pointer can be only one loan.
void lend_result(Builder& builder, llvm::CallBase& call, Value* holder, const Tag& tag) {
  llvm::CallInst* lent =
      emit(builder, "lend", builder.getPtrTy(),
           {&call, builder.at(holder, tag.offset), builder.getInt32(static_cast<int>(model::Lending::InPlace))});
  call.replaceUsesWithIf(emit(builder, "relend", builder.getPtrTy(), {lent, holder}),
                         [&](const llvm::Use& use) { return use.getUser() != lent; });
}

}  // namespace

void check_alternatives(Program& program, llvm::CallBase& call, llvm::function_ref<llvm::Instruction*()> next) {
  const llvm::Function* callee = direct_callee(call);
  const Function* described = callee ? program.described(*callee) : nullptr;
  if (!described || !described->standard || !described->has_signature) return;
  const llvm::StringRef name = llvm::StringRef(described->name).rsplit("::").second;
  const bool unchecked = name == "operator*" || name == "operator->";
  const bool lends = unchecked || llvm::is_contained({"value", "get", "get_if", "emplace"}, name);
  const bool changes = llvm::is_contained({"operator=", "emplace", "reset", "swap", "exchange"}, name);
  if (!lends && !changes) return;
  const Catalog& catalog = program.catalog;
  for (const Parameter& parameter : llvm::ArrayRef(described->parameters).take_front(name == "swap" ? 2 : 1)) {
    const Type& pointer = catalog.type(parameter.type);
    if (pointer.kind != Type::Kind::Pointer) continue;
    const Type& type = catalog.type(pointer.element);
    const bool has_tag = is_instance_of(type, "optional") || is_instance_of(type, "variant");
    const std::optional<Tag> tag = has_tag ? find_tag(catalog, type) : std::nullopt;
    if (!tag) continue;
    Value* holder = call.getArgOperand(parameter.first);
    Builder builder(program, &call);
    if (unchecked) {
      when(builder, builder.CreateIsNull(load_tag(builder, holder, *tag)), /*ends_run=*/true);
      emit(builder, "misuse_of_memory", nullptr, {builder.CreateGlobalString("an empty optional is dereferenced")});
    }
    // A loan would keep every such local in memory.
    if (llvm::isa<llvm::AllocaInst>(llvm::getUnderlyingObject(holder))) continue;
    Value* before = changes ? load_tag(builder, holder, *tag) : nullptr;
    llvm::Instruction* rest = next();
    const auto go_on = [&] {
      builder.SetInsertPoint(rest);
      builder.SetCurrentDebugLocation(call.getDebugLoc());
    };
    if (changes) {
      go_on();
      when(builder, builder.CreateICmpNE(before, load_tag(builder, holder, *tag)), /*ends_run=*/false);
      builder.change_life(model::LifeEvent::Invalidate, builder.at(holder, tag->offset), 1);
    }
    go_on();
    if (lends && call.getType()->isPointerTy()) lend_result(builder, call, holder, *tag);
  }
}

}  // namespace riffle::extractor
