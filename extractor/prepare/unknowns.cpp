#include "extractor/prepare/unknowns.hpp"

#include <fmt/core.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/IR/InstIterator.h>

#include <algorithm>

#include "extractor/bind/overrides.hpp"
#include "extractor/bind/types.hpp"
#include "extractor/library/layouts.hpp"
#include "extractor/prepare/c_resources.hpp"
#include "extractor/prepare/enum_fields.hpp"
#include "extractor/prepare/marks.hpp"
#include "extractor/prepare/objects.hpp"
#include "extractor/writers/conversions.hpp"
#include "interleave/model/library_words.hpp"
#include "interleave/model/outside.hpp"
#include "support/error.hpp"

namespace riffle::extractor {

using llvm::Value;
using model::Domain;
using model::ValueType;
using Kind = Type::Kind;
using Extent = FillOptions::Extent;

namespace {

constexpr std::int64_t kMaxUnrolled = 16;

const model::Wider kLongArray{"Unknown values",
                              "The elements of an unknown array of more than {limit} may be any bits.", 256};
const model::Assumed kUnsetElements{
    "Objects", "In {array}, which has more than {limit} elements, what no constructor sets starts as zero.",
    kMaxUnrolled};
const model::Assumed kUnseenEntries{
    "Containers", "Counting or iterating over a map with unknown contents sees only the modelled keys and new ones."};
const model::Assumed kUnseenElements{
    "Containers", "A pointer or callable that is stored in an element of unknown contents is not found there again."};
const model::Wider kManyFlags{"Unknown values",
                              "An enum with more than {limit} combinations of flags may be any value.", 4096};

/// Every combination of the enumerators, none included; empty if there are too many.
Domain combinations_of(const Type& type) {
  std::set<std::int64_t> all{0};
  for (const auto& [flag, name] : type.enumerators) {
    for (const std::int64_t value : std::vector(all.begin(), all.end())) all.insert(value | flag);
    if (std::ssize(all) > kManyFlags.limit) return {};
  }
  return Domain::of_values({all.begin(), all.end()});
}

/// The ends, by their starts, of the bytes that must not be forgotten: a lock's, and a live object's vtable pointers.
void find_kept(const Catalog& catalog, const Type& type, std::int64_t base, bool alive,
               std::map<std::int64_t, std::int64_t>& kept) {
  if (type.family == Family::Sync) kept[base] = base + type.size;
  if (type.dynamic && alive) kept[base] = base + 8;
  for (const Field& field : type.is_union ? std::vector<Field>() : type.fields)
    find_kept(catalog, catalog.type(field.type), base + field.offset, alive, kept);
}

bool is_owning(const Type& shared_pointer) { return shared_pointer.name.find("weak_ptr<") == std::string::npos; }

/// The value and the flag of a std::optional, or of its payload.
struct OptionalParts {
  TypeKey value;
  std::optional<std::int64_t> engaged;
};

void find_optional_parts(const Catalog& catalog, const Type& type, std::int64_t base, OptionalParts& parts) {
  for (const Field& field : type.fields) {
    if (field.name == "_M_engaged" || field.name == "__engaged_") {
      parts.engaged = base + field.offset;
    } else if (field.name == "_M_value" || field.name == "__val_") {
      parts.value = field.type;
    } else {
      find_optional_parts(catalog, catalog.type(field.type), base + field.offset, parts);
    }
  }
}

/// Whether a model's function, or one that it calls, asks for an unknown.
bool chooses(const Program& program, const llvm::Function& model) {
  llvm::SetVector<const llvm::Function*> reached;
  reached.insert(&model);
  for (std::size_t index = 0; index < reached.size(); ++index) {
    const Function* described = program.described(*reached[index]);
    if (described && described->name == "__riffle::unknown") return true;
    for (const llvm::Instruction& instruction : llvm::instructions(*reached[index])) {
      if (is(instruction, Intrinsic::Unknown)) return true;
      const auto* call = llvm::dyn_cast<llvm::CallBase>(&instruction);
      if (const llvm::Function* callee = call ? direct_callee(*call) : nullptr) reached.insert(callee);
    }
  }
  return false;
}

/// What a model's `havoc` chooses is free, which will not do in a stub whose values are guesses.
void havoc_by_model(const Program& program, Builder& builder, llvm::Function& havoc, Value* address, const Type& type) {
  if (builder.doubt && chooses(program, havoc)) return builder.forget(address, type.size);
  builder.CreateCall(&havoc, {address});
}

// An unknown object of a library's class may be of one that the user derives from it. Its virtual calls are not
// followed, so what the user's overrides touch is a gap.
void probe_overrides(Program& program, Synthesizer& synthesizer, Builder& builder, const TypeKey& key) {
  builder.CreateCall(
      synthesizer.function("overrides." + key, synthesizer.nothing(), {}, [&program, key](Builder& inner) {
        const std::vector<std::string> methods = overrides_of_library_class(program.catalog, key);
        if (methods.empty()) return;
        const std::string& name = program.catalog.type(key).name;
        program.outside.push_back({"The code that makes this " + name, false});
        Value* callee = inner.getInt64(program.outside.size() - 1);
        Value* object = inner.unknown(inner.getPtrTy(), name);
        for (const std::string& method : methods)
          emit(inner, "probe", nullptr, {callee, program.linked(method), object});
      }));
}

}  // namespace

Unknowns::Unknowns(Program& program, Synthesizer& synthesizer, Population& population, Objects& objects)
    : program_(program),
      catalog_(program.catalog),
      synthesizer_(synthesizer),
      population_(population),
      objects_(objects),
      hidden_state_(program, synthesizer) {
  for (llvm::Function& function : program.module) {
    const Function* described = program.catalog.function(function.getName().str());
    if (described && described->user && described->address_taken && !described->type.empty())
      address_taken_[described->type].push_back(&function);
    if (described) keep_to_enumerators(program, synthesizer, function, *described);
  }
}

Value* Unknowns::foreign(Builder& builder, bool nullable, const std::string& name) {
  const Domain all = Domain::of_width(64);
  return builder.unknown(builder.getPtrTy(),
                         {name, {ValueType::Kind::Pointer}, nullable ? all : all.without(Domain::only(0))});
}

Value* Unknowns::function_pointer(Builder& builder, const TypeKey& type, const std::string& name) {
  const auto fitting = address_taken_.find(type);
  std::vector<std::string> names;
  for (const llvm::Function* function : fitting->second) names.push_back(program_.described(*function)->name);
  if (has_conversion(catalog_, converted_to_key(catalog_.type(type).name))) names.emplace_back("a converted pointer");
  return builder.pick_pointer(name, names, [&](std::size_t index) -> Value* {
    return index < fitting->second.size() ? fitting->second[index] : foreign(builder, false, name);
  });
}

Value* Unknowns::fresh_object(Builder& builder, const TypeKey& pointee, const std::string& name, FillOptions options) {
  Value* object = builder.allocate();
  set_text(*llvm::cast<llvm::Instruction>(object), kFreshMetadata, options.extent == Extent::Blank ? "blank" : pointee);
  const Function* stub = program_.described(*builder.GetInsertBlock()->getParent());
  if (stub && (stub->name == "__riffle::unknown" || stub->name == "__riffle::derived") && options.depth == 0 &&
      catalog_.type(stub->result).reference)
    set_text(*llvm::cast<llvm::Instruction>(object), kElementMetadata, "yes");
  if (catalog_.type(pointee).kind != Kind::Record) builder.forget(object, 0);
  options.extent = Extent::All;
  options.constructed = false;
  options.alive = false;
  ++options.depth;
  fill(builder, object, pointee, name, options);
  return object;
}

Value* Unknowns::pointer_to(Builder& builder, const TypeKey& pointee, bool nullable, const std::string& name,
                            FillOptions options) {
  const Type& type = catalog_.type(pointee);
  const auto is_shared = [&](const TypeKey& key) {
    if (options.given && !options.setup && !population_.shared_by_calls(key)) return false;
    return options.element ? population_.essential(key) : population_.shared(key);
  };
  const auto or_null = [&](const std::function<Value*(const std::string&)>& target) {
    if (!nullable || options.extent == Extent::Blank) return target(name);
    return builder.pick_pointer(name, {"set", "null"}, [&](std::size_t index) -> Value* {
      return index == 0 ? target(options.setup ? name : "*" + name)
                        : emit(builder, "chosen_null", builder.getPtrTy(), {});
    });
  };
  if (type.kind == Kind::Function && !address_taken_.contains(pointee)) return foreign(builder, true, name);
  if (type.kind == Kind::Function)
    return or_null([&](const std::string&) { return function_pointer(builder, pointee, name); });
  if (is_shared(pointee)) return objects_.any(builder, pointee, name, options);
  if (type.dynamic && !type.user && !program_.spec.scan_rules)
    probe_overrides(program_, synthesizer_, builder, pointee);
  // The item of a map of shared objects: its second half must be that object.
  if (type.name.starts_with("std::pair<") && !type.fields.empty() && is_shared(type.fields.back().type)) {
    return builder.at(objects_.any(builder, type.fields.back().type, name, options), -type.fields.back().offset);
  }
  // A lock that comes from outside could be any lock, unless it is a part of a pre-existing object.
  const bool synchronizes =
      type.family == Family::Sync || (type.library && is_lock(type)) || type.family == Family::Atomic;
  const bool bytes = type.kind == Kind::Integer && type.size == 1;
  if (type.size == 0 || type.kind == Kind::Other || type.family == Family::Opaque || (bytes && nullable) ||
      (synchronizes && !options.setup) || options.depth >= model::kOutsideMemory.limit) {
    return foreign(builder, nullable, name);
  }
  return or_null([&](const std::string& called) {
    Value* object = fresh_object(builder, pointee, called, options);
    // It may be the first of an array, or the start of a derived object.
    if (nullable && type.kind == Kind::Record && options.extent != Extent::Blank)
      builder.forget(builder.at(object, type.size), 0);
    return object;
  });
}

void Unknowns::fill_map(Builder& builder, Value* address, const Type& type, const std::string& name,
                        FillOptions of_map) {
  Value* table = emit(builder, "shadow", builder.getPtrTy(), {address});
  const Type& value = catalog_.type(type.element);
  program_.assumptions.insert(kUnseenEntries.sentence());
  builder.unseen_store(builder.unknown(builder.getInt8Ty(), {name, {}, Domain::only(1)}),
                       builder.at(table, layout::kOpen));
  for (std::int64_t key = 0; key < std::min(program_.bindings.keys, model::kMapCapacity); ++key)
    builder.unseen_store(builder.unknown(builder.getInt64Ty(), "the key of " + name),
                         builder.at(table, layout::kAliases + 8 * key));
  for (std::int64_t index = 0; index < model::kMapCapacity; ++index) {
    builder.unseen_store(
        builder.unknown(builder.getInt8Ty(),
                        {"whether " + name + " has the key", {ValueType::Kind::Bool, 1}, Domain::between(0, 1)}),
        builder.at(table, layout::kPresent + index));
    if (type.item_size == 0) {
      builder.unseen_store(builder.null(), builder.at(table, layout::kItems + 8 * index));
      continue;
    }
    Value* item = builder.at(table, layout::kItems + index * type.item_size);
    builder.forget(item, std::min<std::int64_t>(type.item_size, 8));
    // The objects that the values point to may not have been made yet, and only set-up can make them.
    const FillOptions options{.setup = of_map.setup && catalog_.type(value.element).user,
                              .element = true,
                              .path = -1,
                              .given = of_map.setup || of_map.given};
    if (value.size != 0) fill(builder, builder.at(item, type.value_offset), type.element, name + "[key]", options);
  }
}

// A pointer to an object of its own is that object's only owner, if set-up makes it or a scan's caller gives it.
void Unknowns::fill_shared_pointer(Builder& builder, Value* address, const Type& type, const std::string& name,
                                   FillOptions options) {
  Value* object = pointer_to(builder, type.element, true, name, options);
  builder.unseen_store(object, address);
  Value* owner = builder.null();
  const bool is_sole =
      options.setup ? !population_.shared(type.element)
                    : gives_up_ownership(options) && !options.element && !population_.shared_by_calls(type.element);
  if (program_.checks_memory() && is_sole && options.extent == Extent::All && is_owning(type)) {
    llvm::Function* dispose =
        synthesizer_.function("free", synthesizer_.nothing(), {synthesizer_.pointer()}, [](Builder& inner) {
          inner.change_life(model::LifeEvent::Free, inner.load_pointer(inner.at(inner.argument(0), layout::kOwned)), 0);
        });
    Value* made = builder.allocate();
    builder.CreateStore(builder.getInt64(1), made);
    builder.CreateStore(dispose, builder.at(made, layout::kDispose));
    builder.CreateStore(object, builder.at(made, layout::kOwned));
    owner = builder.CreateSelect(builder.is_object(object), made, owner);
  }
  builder.unseen_store(owner, builder.at(address, layout::kOwner));
}

// The caller lets go of the pointer that it has passed. That of a constructor does so only if the constructor has kept
// it.
void Unknowns::let_go(Builder& builder, Value* address, const TypeKey& key, bool to_constructor) {
  const Type& type = catalog_.type(key);
  if (type.reference) return let_go(builder, builder.load_pointer(address), type.element, to_constructor);
  Value* owner = builder.load_pointer(builder.at(address, layout::kOwner));
  if (!to_constructor) return static_cast<void>(builder.CreateCall(synthesizer_.runtime("release_owner"), {owner}));
  builder.when(builder.is_object(owner), [&] {
    Value* uses = builder.CreateLoad(builder.getInt64Ty(), owner);
    Value* kept = builder.CreateZExt(builder.CreateICmpSGT(uses, builder.getInt64(1)), builder.getInt64Ty());
    builder.CreateStore(builder.CreateSub(uses, kept), owner);
  });
}

void Unknowns::fill_library(Builder& builder, Value* address, const Type& type, const std::string& name,
                            FillOptions options) {
  const bool blank = options.extent == Extent::Blank;
  const bool whole = options.extent != Extent::Contents;
  llvm::Type* word = builder.getInt64Ty();
  const auto leads_on = [](const TypeKey&, const Type& part) {
    return part.kind == Kind::Pointer || part.family == Family::SharedPointer || part.family == Family::Callable;
  };
  if (!blank && (type.family == Family::Sequence || type.family == Family::Map) &&
      contains(catalog_, type.element, leads_on))
    program_.assumptions.insert(kUnseenElements.sentence());
  switch (type.family) {
    case Family::Text: {
      Value* token =
          builder.unknown(word, {name, {ValueType::Kind::Text}, Domain::of_width(64), -1, {}, options.provenance()});
      if (blank) set_text(*llvm::cast<llvm::Instruction>(token), kBlankMetadata, "yes");
      return builder.unseen_store(token, address);
    }
    case Family::Sequence:
      if (blank) return;
      builder.unseen_store(
          builder.unknown(
              word,
              {"the length of " + name, {}, Domain::between(0, layout::kMaxLength), -1, {}, options.provenance()}),
          address);
      // An unknown with one value, and not a constant, so that the slice sees an input behind what is computed from it.
      return builder.unseen_store(builder.unknown(word, {name, {}, Domain::only(layout::kHidden)}),
                                  builder.at(address, layout::kStorage));
    case Family::Map: return blank ? void() : fill_map(builder, address, type, name, options);
    case Family::Callable:
      if (llvm::Function* havoc = whole ? program_.linked(type.havoc) : nullptr) builder.CreateCall(havoc, {address});
      return;
    case Family::SharedPointer:
      if (!whole) return;
      return fill_shared_pointer(builder, address, type, name, options);
    case Family::Thread:
      if (options.extent != Extent::All) return;
      return builder.unseen_store(
          builder.unknown(word, {name,
                                 {.enumerators = {{model::kOutsideThread, "running"}, {0, "no thread"}}},
                                 Domain::between(model::kOutsideThread, 0)}),
          address);
    case Family::Iterator:
    case Family::Handle:
      return options.extent == Extent::All ? builder.unseen_store(builder.unknown(word, name), address) : void();
    case Family::Executor:
      if (options.extent == Extent::Contents || type.size < 8) return;
      // A strand that comes from outside could be any strand, unless it is a part of a pre-existing object.
      if (type.name.find("::strand") == std::string::npos) return builder.unseen_store(builder.null(), address);
      return builder.unseen_store(options.setup ? builder.allocate() : foreign(builder, false, name), address);
    case Family::Sync:
      // Code that has run before the handlers may have initialized a pthread lock as any kind; see models/posix.hpp.
      if (options.extent == Extent::All && options.setup && (type.name == "pthread_mutex_t" || type.name == "mtx_t"))
        builder.forget(builder.at(address, 16), 4);
      if (options.extent == Extent::All && options.setup && type.name == "pthread_rwlock_t")
        builder.forget(builder.at(address, 48), 4);
      if (options.extent == Extent::All &&
          (type.name.starts_with("std::counting_semaphore<") || type.name == "sem_t" || type.name == "std::latch"))
        builder.forget(address, 4);
      if (llvm::Function* havoc = options.extent == Extent::All ? program_.linked(type.havoc) : nullptr)
        builder.CreateCall(havoc, {address});
      return;
    default:
      if (llvm::Function* havoc = program_.linked(type.havoc))
        return havoc_by_model(program_, builder, *havoc, address, type);
      return builder.forget(address, type.size);
  }
}

void Unknowns::forget_foreign(Builder& builder, Value* address, const Type& type, const std::string& name,
                              FillOptions options) {
  if (type.library && type.size == 8 && type.fields.empty() && !type.dynamic)
    return builder.unseen_store(builder.unknown(builder.getInt64Ty(), name), address);
  std::map<std::int64_t, std::int64_t> kept{{type.size, type.size}};
  find_kept(catalog_, type, 0, options.alive && !type.is_union, kept);
  for (std::int64_t from = 0; const auto& [start, end] : kept) {
    if (start > from) builder.forget(builder.at(address, from), start - from);
    from = std::max(from, end);
  }
}

void Unknowns::fill_object(Builder& builder, Value* address, const TypeKey& key, const std::string& name,
                           FillOptions options) {
  const Type& type = catalog_.type(key);
  if (type.family == Family::Map) return fill_library(builder, address, type, name, options);
  fill_record(builder, address, type, name, options);
  if (program_.spec.scan_rules && type.user && type.dynamic && options.extent == Extent::All && !options.alive)
    builder.unseen_store(foreign(builder, false, "the class of " + name), address);
  if (llvm::Function* finish = program_.linked(type.havoc)) havoc_by_model(program_, builder, *finish, address, type);
  if (!hidden_state_.is_asked(key)) return;
  if (options.alive) {
    hidden_state_.change(builder, address, type, /*hidden=*/builder.doubt != nullptr);
  } else if (!builder.doubt && !options.setup && (options.given || type.library)) {
    hidden_state_.start_answers(builder, address, type);
  }
}

void Unknowns::fill_record(Builder& builder, Value* address, const Type& type, const std::string& name,
                           FillOptions options) {
  const auto occupies = [&](const Field& field) {
    return catalog_.type(field.type).size > 1 || is_scalar(catalog_.type(field.type));
  };
  const bool overlaps = type.is_union && std::ranges::count_if(type.fields, occupies) > 1;
  if (type.foreign || (overlaps && (type.user || type.fields.size() > 2))) {
    forget_foreign(builder, address, type, name, options);
    if (overlaps) return;
  }
  for (const Field& field : type.fields) {
    Value* member = builder.at(address, field.offset);
    const bool own_name = (type.user || type.foreign) && !field.name.empty();
    // The model of such a base stands for the whole object, which is being filled anyway.
    if (field.base && catalog_.type(field.type).family == Family::Opaque && !catalog_.type(field.type).havoc.empty())
      continue;
    if (field.bit_width != 0) {
      if (options.extent != Extent::Blank) builder.forget(member, (field.bit_offset + field.bit_width + 7) / 8);
    } else if (field.captures_local && !population_.shared(catalog_.type(field.type).element)) {
      builder.unseen_store(objects_.captured(builder, field, options.setup), member);
    } else {
      fill(builder, member, field.type,
           !own_name      ? name
           : type.closure ? field.name
                          : member_name(type, field),
           options);
    }
  }
}

void Unknowns::fill_array(Builder& builder, Value* address, const Type& type, const std::string& name,
                          FillOptions options) {
  const Type& element = catalog_.type(type.element);
  const bool any_bits = !contains(catalog_, type.element, [](const TypeKey&, const Type& part) {
    return part.kind != Kind::Integer && part.kind != Kind::Real && part.kind != Kind::Array && part.kind != Kind::Bool;
  });
  if (type.count <= kMaxUnrolled) {
    for (std::int64_t index = 0; index < type.count; ++index)
      fill(builder, builder.at(address, index * element.size), type.element, fmt::format("{}[{}]", name, index),
           options);
  } else if (options.extent == Extent::Blank && element.kind == Kind::Record) {
    program_.assumptions.insert(kUnsetElements.sentence(name));
  } else if (any_bits || options.extent == Extent::Blank) {
    builder.forget(address, type.size);
  } else if (type.count <= kLongArray.limit) {
    builder.for_each_element(address, type.count, element.size,
                             [&](Value* one) { fill(builder, one, type.element, name + "[]", options); });
  } else {
    builder.approximate(kLongArray);
    builder.forget(address, type.size);
  }
}

void Unknowns::fill(Builder& builder, Value* address, const TypeKey& key, const std::string& name,
                    FillOptions options) {
  const Type& type = catalog_.type(key);
  if (type.size == 0) return;
  // Only the model of shared_ptr knows of objects that existed before the run.
  if (!options.constructed || type.group == kPointerGroup) program_.representations.require_model(type);
  if (options.constructed && !type.group.empty() && !program_.representations.modelled(type.group)) return;
  const bool points = type.kind == Kind::Pointer || type.family == Family::SharedPointer;
  if (is_scalar(type)) {
    const int width = model::bits_in(type.size);
    model::Unknown values{name, value_type(type), values_of(type, width)};
    if (!type.enumerators.empty() && catalog_.flag_enums.contains(type.name)) values.domain = combinations_of(type);
    if (values.domain.empty()) values = {name, value_type(type), Domain::of_width(width), -1, kManyFlags.sentence()};
    values.provenance = options.provenance();
    values.why_any = options.why_any;
    Value* any = builder.unknown(builder.getIntNTy(width), std::move(values));
    if (options.extent == Extent::Blank) set_text(*llvm::cast<llvm::Instruction>(any), kBlankMetadata, "yes");
    if (width == 64 && type.kind == Kind::Integer && has_conversion(catalog_, kConvertedInteger))
      set_text(*llvm::cast<llvm::Instruction>(any), kAddressMetadata, "yes");
    builder.unseen_store(any, address);
  } else if (points && options.extent == Extent::Blank && options.constructed && population_.shared(type.element)) {
    // The constructor may allocate the pointee, which then serves as the pre-existing object. So none is made yet.
    if (type.kind == Kind::Pointer) builder.unseen_store(Objects::unset_pointer(builder), address);
  } else if (type.kind == Kind::Pointer && options.extent == Extent::Blank && options.constructed &&
             program_.spec.scan_rules) {
    // A scan runs the constructor, and what that leaves unset leads to no object.
    builder.unseen_store(foreign(builder, true, name), address);
  } else if (type.kind == Kind::Pointer) {
    if (options.extent != Extent::Contents)
      builder.unseen_store(pointer_to(builder, type.element, !type.reference, name, options), address);
  } else if (type.kind == Kind::Array) {
    fill_array(builder, address, type, name, options);
  } else if (type.awaitable && type.size >= 8) {
    builder.unseen_store(builder.getInt64(layout::kOutsideAwaitable), address);
  } else if (type.kind != Kind::Record || is_c_stream(type)) {
    builder.forget(address, type.size);
  } else if (type.family != Family::None && type.family != Family::Atomic && type.family != Family::UniquePointer &&
             type.family != Family::Map) {
    fill_library(builder, address, type, name, options);
  } else if (!type.user && !type.foreign && type.family != Family::Map) {
    fill_record(builder, address, type, name, options);
  } else {
    const bool by_name = type.family == Family::Map || (type.library && type.fields.empty());
    const std::string symbol = fmt::format(
        "fill.{}.{}.{}.{}.{}.{}.{}.{}.{}.{}.{}.{}.{}.{}", key, by_name ? name : "", static_cast<int>(options.extent),
        options.setup, options.element, options.path, options.depth, options.alive, options.constructed, options.older,
        options.derived, options.given, builder.doubt ? model::text_token(builder.doubt->sentence()) : 0,
        model::text_token(options.why_any));
    const auto write = [this, key, name, options, doubt = builder.doubt](Builder& inner) {
      inner.doubt = doubt;
      fill_object(inner, inner.argument(0), key, name, options);
      if (options.derived) mark_derived(*inner.GetInsertBlock()->getParent());
    };
    builder.CreateCall(synthesizer_.function(symbol, synthesizer_.nothing(), {synthesizer_.pointer()}, write),
                       {address});
  }
}

void Unknowns::fill_with_one_of(Builder& builder, Value* address, const TypeKey& key, const std::string& name,
                                std::span<const spec::Constant> values, const Location& at) {
  const Type& type = catalog_.type(key);
  if (type.reference) {
    Value* object = builder.allocate();
    builder.CreateStore(object, address);
    return fill_with_one_of(builder, object, type.element, name, values, at);
  }
  OptionalParts optional;
  if (type.name.starts_with("std::optional<")) find_optional_parts(catalog_, type, 0, optional);
  if (optional.engaged) {
    return builder.pick(name, std::vector<std::string>(values.size(), "a given value"), [&](std::size_t index) {
      const bool engaged = !std::holds_alternative<std::monostate>(values[index]);
      builder.CreateStore(builder.getInt8(engaged ? 1 : 0), builder.at(address, *optional.engaged));
      if (engaged) fill_with_one_of(builder, address, optional.value, name, values.subspan(index, 1), at);
    });
  }
  const bool view = type.name.starts_with("std::basic_string_view<");
  const bool text =
      type.family == Family::Text || view || (type.kind == Kind::Pointer && catalog_.type(type.element).size == 1);
  const int width = is_scalar(type) ? model::bits_in(type.size) : 64;
  model::Unknown choice{.name = name, .type = value_type(type), .provenance = model::Provenance::Input};
  std::vector<std::int64_t> words;
  for (const spec::Constant& value : values) {
    const auto* integer = std::get_if<std::int64_t>(&value);
    const auto* real = std::get_if<double>(&value);
    if (const auto* range = std::get_if<spec::Range>(&value)) {
      const Domain all = is_scalar(type) ? choice.type.values_in(*range, width) : Domain();
      if (all.empty())
        throw InputError("{}: {} is a {}, which cannot hold {}", at.str(), name, type.name, range->str());
      choice.domain = choice.domain.unite(all);
    } else if (const auto* letters = std::get_if<std::string>(&value); letters && text) {
      words.push_back(model::text_token(*letters));
      choice.type.enumerators[words.back()] = '"' + *letters + '"';
    } else if (type.kind == Kind::Real && (integer || real)) {
      words.push_back(model::real_bits(real ? *real : static_cast<double>(*integer), width));
    } else if (integer && (is_scalar(type) ||
                           (*integer == 0 && (type.kind == Kind::Pointer || type.family == Family::SharedPointer)))) {
      words.push_back(type.kind == Kind::Bool ? *integer != 0 : model::wrap(*integer, width));
    } else {
      throw InputError("{}: {} is a {}, which cannot be given that constant", at.str(), name, type.name);
    }
  }
  choice.domain = choice.domain.unite(Domain::of_values(std::move(words)));
  Value* chosen = builder.unknown(builder.getIntNTy(width), std::move(choice));
  if (!view) return static_cast<void>(builder.CreateStore(chosen, address));
  Value* size = emit(builder, "combine", builder.getInt64Ty(),
                     {chosen, builder.getInt64(0), builder.getInt32(static_cast<int>(model::Combination::Size))});
  for (const Field& field : type.fields)
    builder.CreateStore(catalog_.type(field.type).kind == Kind::Pointer ? chosen : size,
                        builder.at(address, field.offset));
}

bool Unknowns::give_constants(Builder& builder, const spec::Handler& item, const Function& callee,
                              std::size_t parameter, Value* address) {
  const std::size_t skipped = callee.role == Function::Role::Free ? 0 : 1;
  if (!item.arguments || parameter < skipped) return false;
  const spec::Argument& argument = (*item.arguments)[parameter - skipped];
  if (argument.kind != spec::Argument::Kind::OneOf) return false;
  const Parameter& given = callee.parameters[parameter];
  fill_with_one_of(builder, address, given.type, given.name, argument.choices, item.at);
  return true;
}

llvm::CallInst* Unknowns::call(Builder& builder, llvm::Function& callee, FillOptions options, const Given& given) {
  const Function* described = program_.described(callee);
  std::vector<Value*> arguments;
  if (!described || !described->has_signature) {
    builder.unsupported(builder.null(), "calling a function with this signature");
    return nullptr;
  }
  if (described->result_in_memory) arguments.push_back(builder.allocate());
  std::vector<Value*> memories;
  for (std::size_t index = 0; const Parameter& parameter : described->parameters) {
    const Type& type = catalog_.type(parameter.type);
    Value* memory = memories.emplace_back(builder.scratch(type.size));
    const std::string name = parameter.name.empty() ? fmt::format("parameter {}", index) : parameter.name;
    const bool self = index == 0 && described->role != Function::Role::Free;
    if (!given(index, memory)) {
      // All requests concern one object, so a `this` that one handler stores is no second object to another.
      FillOptions own = options;
      if (self && options.path == 0 && population_.shared(type.element)) own.path = model::text_token("this");
      self ? static_cast<void>(builder.CreateStore(pointer_to(builder, type.element, false, name, own), memory))
           : fill(builder, memory, parameter.type, name, options);
    }
    for (unsigned part = 0; part < parameter.count; ++part) {
      llvm::Type* passed = callee.getArg(parameter.first + part)->getType();
      if (parameter.indirect) {
        arguments.push_back(memory);
      } else if (passed->isIntegerTy(1)) {
        arguments.push_back(builder.CreateTrunc(builder.CreateLoad(builder.getInt8Ty(), memory), passed));
      } else {
        arguments.push_back(builder.CreateLoad(passed, builder.at(memory, std::int64_t{8} * part)));
      }
    }
    ++index;
  }
  llvm::CallInst* call = builder.CreateCall(&callee, arguments);
  const bool lets_go = program_.checks_memory() && (options.older || gives_up_ownership(options));
  for (std::size_t index = options.older ? 1 : 0; lets_go && index < memories.size(); ++index) {
    const TypeKey& key = described->parameters[index].type;
    const Type& passed = catalog_.type(catalog_.type(key).reference ? catalog_.type(key).element : key);
    if (passed.family == Family::SharedPointer && is_owning(passed))
      let_go(builder, memories[index], key, options.older);
  }
  return call;
}

}  // namespace riffle::extractor
