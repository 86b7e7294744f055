#include "extractor/prepare/representations.hpp"

#include "extractor/bind/types.hpp"
#include "extractor/prepare/synthesizer.hpp"
#include "interleave/model/library_words.hpp"

namespace riffle::extractor {

using llvm::Value;
using Kind = Type::Kind;

namespace {

const model::Wider kNoModel{"Containers",
                            "riffle has no model of {function} for this object, so it may give anything."};
const model::Assumed kOpaqueContainer{
    "Containers",
    "What is put into a multimap, multiset or forward_list whose contents are not known comes out as any value of its "
    "type, and is never destroyed."};

Value* combine(Builder& builder, Value* left, Value* right) {
  if (!left) return right;
  return emit(builder, "combine", builder.getInt64Ty(),
              {left, right, builder.getInt32(static_cast<int>(model::Combination::Tuple))});
}

/// One word for all the fields of a key. A class of the library's that has a model is its first word.
Value* fingerprint(Builder& builder, const Catalog& catalog, Value* address, const Type& type, Value* so_far) {
  if (type.kind == Kind::Array) {
    const Type& element = catalog.type(type.element);
    for (std::int64_t index = 0; index < type.count; ++index)
      so_far = fingerprint(builder, catalog, builder.at(address, index * element.size), element, so_far);
    return so_far;
  }
  if (type.kind == Kind::Record && !type.is_union && (!type.fields.empty() || type.size == 1)) {
    for (const Field& field : type.fields)
      so_far = fingerprint(builder, catalog, builder.at(address, field.offset), catalog.type(field.type), so_far);
    return so_far;
  }
  const std::int64_t size = type.family == Family::None ? type.size : std::min<std::int64_t>(type.size, 8);
  for (std::int64_t at = 0; at < size; at += 8) {
    Value* word = builder.CreateLoad(builder.getIntNTy(model::bits_in(size - at)), builder.at(address, at));
    so_far = combine(builder, so_far, builder.CreateSExt(word, builder.getInt64Ty()));
  }
  return so_far;
}

bool is_map(const Function& function) { return function.alternative->family == Family::Map; }

/// Whether the library's own code of this member can make an iterator or a reference invalid and free no memory.
bool invalidates_in_place(const Catalog& catalog, const Function& member) {
  const llvm::StringRef group = member.alternative->group;
  const llvm::StringRef name = llvm::StringRef(member.name).rsplit("::").second;
  const auto among = [&](std::initializer_list<llvm::StringRef> starts) {
    return std::ranges::any_of(starts, [&](llvm::StringRef start) { return name.starts_with(start); });
  };
  const bool adds = among({"insert", "emplace", "push_", "resize", "reserve", "rehash", "try_emplace"});
  if (member.alternative->hashes) return adds || name == "operator[]";
  const Type& container = catalog.type(catalog.type(member.parameters[0].type).element);
  return container.family == Family::Sequence && !group.starts_with("list") &&
         (adds || among({"erase", "pop_", "clear", "assign", "operator="}));
}

}  // namespace

Representations::Representations(llvm::Module& module, const Catalog& catalog, const Groups& followed,
                                 bool has_library_code)
    : catalog_(catalog), own_code_(has_library_code) {
  // Iterators that belong to no container are the insides of one that is followed.
  for (const auto& [key, type] : catalog.types) {
    if (!type.group.empty() && !followed.contains(type.group)) modelled_.insert(type.group);
  }
  for (const auto& [symbol, function] : catalog.functions) {
    if (!function.alternative || !modelled(function.alternative->group)) continue;
    llvm::Function* own = module.getFunction(symbol);
    llvm::Function* model = module.getFunction(function.alternative->model);
    if (own && model && own != model) own->replaceAllUsesWith(model);
  }
}

void Representations::require_model(const Type& type) {
  if (!type.group.empty() && type.group != stubbing_) required.insert(type.group);
}

void Representations::before_definition(Program& program, llvm::Function& function) {
  const Function* described = program.described(function);
  if (!described) return;
  broken = broken || (described->broken && described->standard);
  if (described->name == "__riffle::fingerprint") {
    Builder builder(program, llvm::BasicBlock::Create(function.getContext(), "", &function));
    const Type& key = catalog_.type(catalog_.type(described->parameters[0].type).element);
    Value* word = fingerprint(builder, catalog_, function.getArg(0), key, nullptr);
    builder.CreateRet(word ? word : builder.getInt64(0));
  }
  const std::optional<Alternative>& alternative = described->alternative;
  if (!alternative || !modelled(alternative->group) || !alternative->model.empty()) return;
  function.deleteBody();
  stubbing_ = alternative->group;
}

void Representations::after_definition(Program& program, llvm::Function& function) {
  const Function* described = program.described(function);
  if (!described || !described->alternative) return;
  const Alternative& alternative = *described->alternative;
  Builder builder(program, &*function.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
  builder.at_start_of(function);
  Value* self =
      alternative.member && described->has_signature ? function.getArg(described->parameters[0].first) : nullptr;
  if (!modelled(alternative.group)) {
    if (llvm::Function* guard = self ? program.module.getFunction(alternative.guard) : nullptr)
      builder.CreateCall(guard, {self});
    if (self && program.checks_memory() && invalidates_in_place(catalog_, *described))
      set_text(*emit(builder, "view", nullptr, {self}), kOwnCodeMetadata, "yes");
    return;
  }
  called.insert(alternative.group);
  if (alternative.inexact) inexact.insert(alternative.group);
  if (self) mark_arguments(builder, function, *described);
  if (std::exchange(stubbing_, {}).empty()) return;

  if (alternative.family == Family::Opaque) {
    missing.insert(alternative.group);
    if (described->role != Function::Role::Destructor && !described->signature.ends_with("const"))
      builder.approximate(kOpaqueContainer);
  } else if (described->signature.ends_with("const") && is_scalar(catalog_.type(described->result))) {
    inexact.insert(alternative.group);
    builder.approximate(kNoModel, described->name);
  } else {
    missing.insert(alternative.group);
    builder.unsupported(self && alternative.family != Family::Iterator ? self : builder.null(),
                        described->name + " where contents may be unknown, are a declared cell or are used for ever");
  }
}

// The marks let the analysis tell whether a map matters, and whether a key or a length may be unknown.
void Representations::mark_arguments(Builder& builder, llvm::Function& function, const Function& described) {
  const std::string& group = described.alternative->group;
  const auto mark = [&](Value* value, const char* kind) {
    set_text(*emit(builder, "view", nullptr, {value}), kind, group);
  };
  if (is_map(described)) mark(function.getArg(described.parameters[0].first), kMapMetadata);
  for (const Parameter& parameter : llvm::drop_begin(described.parameters)) {
    const Type& type = catalog_.type(parameter.type);
    const Type& key = catalog_.type(type.element);
    if (described.alternative->family == Family::Sequence && type.kind == Kind::Integer)
      mark(function.getArg(parameter.first), kKeyMetadata);
    if (!is_map(described) || !type.reference || key.family == Family::Map || key.kind == Kind::Array) continue;
    const Type& first =
        key.name.starts_with("std::pair<") && !key.fields.empty() ? catalog_.type(key.fields[0].type) : key;
    if (Value* word = fingerprint(builder, catalog_, function.getArg(parameter.first), first, nullptr))
      mark(word, kKeyMetadata);
    if (described.alternative->hashes &&
        (first.kind == Kind::Pointer || first.family == Family::SharedPointer || first.family == Family::UniquePointer))
      unhashable.insert(group);
    break;
  }
}

}  // namespace riffle::extractor
