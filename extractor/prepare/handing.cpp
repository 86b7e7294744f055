// The part of Stubs that says what a function with no body may do with its arguments.
#include <fmt/core.h>
#include <llvm/ADT/StringSet.h>
#include <llvm/Analysis/ValueTracking.h>

#include <algorithm>

#include "extractor/bind/types.hpp"
#include "extractor/mutable_members.hpp"
#include "extractor/prepare/c_resources.hpp"
#include "extractor/prepare/contexts.hpp"
#include "extractor/prepare/frames.hpp"
#include "extractor/prepare/stubs.hpp"
#include "extractor/writers/conversions.hpp"
#include "extractor/writers/variadics.hpp"
#include "interleave/model/outside.hpp"

namespace riffle::extractor {

using llvm::Value;
using Kind = Type::Kind;
using Role = Function::Role;

namespace {

/// What lies deeper is handed over by functions of their own, which are written only if the code has such objects.
constexpr int kInlineDepth = 2;

const model::Wider kMayHaveLocked{"Calls", "A function with no body was handed a lock, and may have taken it."};
const model::Assumed kLeavesLocks{
    "Calls", "{function} neither keeps, releases nor waits for the locks inside the objects that it is handed."};

const model::Assumed kKeepsNoPointer{
    "Calls",
    "{function} neither keeps nor returns a pointer that it is handed. Unless a count follows one, it leads to "
    "one object of its declared type, or to an array that is named at the call."};
const model::Assumed kNoElementKept{"Calls", "No reference into a container is kept while {function} changes it."};
const model::Assumed kNoCallsBack{
    "Scans", "Outside code calls back only the entries, and the callables that are its own arguments."};
const model::Assumed kNoCountStored{"Calls", "The format that a library gives to {function} here has no %n."};

/// Whether a copy of the value gives access to something that passes the test.
bool leads_to(const Catalog& catalog, const TypeKey& key, bool (*test)(const Type&), std::set<TypeKey>& seen) {
  if (key.empty() || !seen.insert(key).second) return false;
  const Type& type = catalog.type(key);
  return test(type) || leads_to(catalog, type.element, test, seen) ||
         std::ranges::any_of(type.fields,
                             [&](const Field& field) { return leads_to(catalog, field.type, test, seen); });
}

bool leads_to(const Catalog& catalog, const TypeKey& key, bool (*test)(const Type&)) {
  std::set<TypeKey> seen;
  return leads_to(catalog, key, test, seen);
}

bool writable(const Type& type) {
  return (type.kind == Kind::Pointer || type.family == Family::SharedPointer) && !type.to_const;
}

bool runnable(const Type& type) {
  return type.family == Family::Callable || type.kind == Kind::Function || (type.user && type.callable);
}

bool holds_lock(const Catalog& catalog, const TypeKey& key) {
  return contains(catalog, key, [](const TypeKey&, const Type& part) { return is_lock(part); });
}

/// What can be written in a const object, at any depth. Locks are handed over by their own rule.
void find_mutable(const Catalog& catalog, const TypeKey& key, std::int64_t base, std::vector<Field>& found) {
  const Type& type = catalog.type(key);
  if (const auto own = catalog.types.find(mutable_members_of(key)); own != catalog.types.end()) {
    for (const Field& field : own->second.fields) {
      if (!holds_lock(catalog, field.type)) found.push_back({.type = field.type, .offset = base + field.offset});
    }
  }
  for (const Field& field : type.fields) find_mutable(catalog, field.type, base + field.offset, found);
  for (std::int64_t index = 0; type.kind == Kind::Array && index < type.count; ++index) {
    const std::size_t before = found.size();
    find_mutable(catalog, type.element, base + index * catalog.type(type.element).size, found);
    if (found.size() == before) break;
  }
}

/// The format of a printf, if it is a constant.
std::optional<llvm::StringRef> format_of(const llvm::CallBase& call, const llvm::Function& callee) {
  llvm::StringRef format;
  const Value* last = call.getArgOperand(callee.arg_size() - 1);
  if (!last->getType()->isPointerTy() || !llvm::getConstantStringInfo(last, format)) return std::nullopt;
  return format;
}

/// The conversion that each argument of a printf is for, with `*` for a width. Empty if the format numbers them.
std::string conversions_in(llvm::StringRef format) {
  std::string conversions;
  for (bool inside = false; const char letter : format) {
    if (inside && letter == '$') return "";
    const bool ends = inside && !llvm::StringRef("0123456789.-+ #'*hlLqjzt").contains(letter);
    if ((ends && letter != '%' && letter != 'm') || (inside && letter == '*')) conversions += letter;
    inside = inside ? !ends : letter == '%';
  }
  return conversions;
}

/// Whether a function of the system does to a struct just what the pointer's type allows. Many only read one that is
/// not const.
bool uses_as_declared(const Type& pointer, const Type& record) {
  return pointer.to_const ||
         llvm::is_contained({"tm", "timespec", "timeval", "stat", "rusage", "utsname"}, record.name);
}

void hand(Builder& builder, Value* call, Handed what, Value* address, std::int64_t size) {
  emit(builder, "hand", nullptr, {call, builder.getInt32(static_cast<int>(what)), address, builder.getInt64(size)});
}

}  // namespace

// What an object leads to is handed over with it: through a callable, a smart pointer, a span or a plain struct.
void Stubs::hand_contents(Builder& builder, Value* address, const TypeKey& key, const Handing& handing) {
  const Type& type = catalog_.type(key);
  if (is_c_stream(type)) return;
  if (handing.call && !handing.calls_back && (type.dynamic || runnable(type)))
    program_.assumptions.insert(kNoCallsBack.sentence());
  const auto probe = [&](Value* function, Value* closure) {
    if (handing.call && handing.calls_back) emit(builder, "probe", nullptr, {handing.call, function, closure});
  };
  const auto is_code = [&](const Type& one) {
    return one.kind == Kind::Pointer && catalog_.type(one.element).kind == Kind::Function;
  };
  // An opaque class, such as a stream's buffer, can be the base of one of the user's.
  if (type.dynamic && (type.family == Family::None || type.family == Family::Opaque) && handing.call &&
      handing.calls_back) {
    Value* slot = builder.unknown(builder.getInt64Ty(), "a virtual function");
    probe(builder.load_pointer(builder.CreateGEP(builder.getPtrTy(), builder.load_pointer(address), slot)), address);
  }
  if (handing.call) {
    hand_coroutine(builder, address, type);
    hand_context(builder, address, type);
  }
  if (type.family == Family::Callable) {
    program_.representations.require_model(type);
    Value* target = builder.load_pointer(address);
    probe(builder.load_pointer(target), target);
  } else if (is_code(type)) {
    Value* target = builder.load_pointer(address);
    probe(target, builder.null());
    if (!handing.call || !has_conversion(catalog_, converted_from_key(catalog_.type(type.element).name))) return;
    builder.when(builder.CreateIsNull(emit(builder, "is_known", builder.getInt32Ty(), {target})), [&] {
      for (llvm::Function& function : program_.module) {
        const Function* described = catalog_.function(function.getName().str());
        if (described && described->type == type.element && address_is_converted(catalog_, *described))
          probe(&function, builder.null());
      }
    });
  } else if (type.user && type.callable) {
    bool found = false;
    for (const auto& [symbol, method] : catalog_.functions) {
      if (!method.user || !method.name.ends_with("operator()") || method.parameters.empty() ||
          catalog_.type(method.parameters[0].type).element != key)
        continue;
      if (llvm::Function* function = program_.linked(symbol)) probe(function, address);
      found = true;
    }
    if (!found && handing.call && handing.calls_back)
      builder.unsupported(builder.null(), "a generic lambda that is handed to a function with no body");
  } else if (type.kind == Kind::Pointer || type.family == Family::SharedPointer) {
    Handing inner = handing;
    ++inner.depth;
    inner.self = inner.counted = false;
    inner.calls_back = handing.calls_back && !program_.spec.scan_rules;
    Value* target = builder.load_pointer(address);
    handing.depth < kInlineDepth ? hand_pointer(builder, target, type, inner)
                                 : hand_deeper(builder, target, key, inner);
  } else if (type.kind == Kind::Array) {
    const auto leads_on = [](const TypeKey&, const Type& part) {
      return part.kind == Kind::Pointer || part.family == Family::SharedPointer || part.callable;
    };
    if (!contains(catalog_, type.element, leads_on)) return;
    builder.for_each_element(address, type.count, catalog_.type(type.element).size,
                             [&](Value* element) { hand_contents(builder, element, type.element, handing); });
  } else if (type.family == Family::Sequence || type.family == Family::Map || type.family == Family::Iterator) {
    hand_elements(builder, address, type, handing);
  } else if (!objects_.population().essential(key)) {
    // Which member of a union is in use is not known, so a pointer to data in one says nothing of its target's type.
    const bool mixed = type.is_union && std::ranges::count_if(type.fields, [&](const Field& field) {
                                          return catalog_.type(field.type).size >= 8;
                                        }) > 1;
    if (mixed && handing.call) hand(builder, handing.call, Handed::Untyped, address, type.size);
    for (const Field& field : type.fields) {
      if (!mixed || is_code(catalog_.type(field.type)))
        hand_contents(builder, builder.at(address, field.offset), field.type, handing);
    }
  }
}

// Where a container keeps its elements depends on its representation, so what they lead to is a gap, not a write.
void Stubs::hand_elements(Builder& builder, Value* address, const Type& type, const Handing& handing) {
  if (!handing.call || !handing.may_lock) return;
  const llvm::StringRef name = type.name;
  const bool reads =
      name.contains("const_iterator") || name.contains("_iterator<const ") || name.contains("iter<const ");
  if (leads_to(catalog_, type.element, runnable) && program_.spec.scan_rules) {
    program_.assumptions.insert(kNoCallsBack.sentence());
  } else if (leads_to(catalog_, type.element, runnable)) {
    builder.unsupported(builder.null(), "a container of callables that is handed to a function with no body");
  } else if (type.family == Family::Iterator ? !reads : leads_to(catalog_, type.element, writable)) {
    hand(builder, handing.call, Handed::Elements, address, type.size);
  }
}

void Stubs::hand_deeper(Builder& builder, Value* address, const TypeKey& pointer, const Handing& handing) {
  const std::int64_t call = handing.call ? llvm::cast<llvm::ConstantInt>(handing.call)->getSExtValue() : -1;
  llvm::Function* function =
      synthesizer_.function(fmt::format("hand.{}.{}", call, pointer), synthesizer_.nothing(), {synthesizer_.pointer()},
                            [this, pointer, handing, doubt = builder.doubt](Builder& inner) {
                              inner.doubt = doubt;
                              hand_pointer(inner, inner.argument(0), catalog_.type(pointer), handing);
                            });
  builder.when(builder.is_object(address),
               [&] { set_text(*builder.CreateCall(function, {address}), kDeferredMetadata, "yes"); });
}

void Stubs::hand_synchronizer(Builder& builder, Value* call) {
  builder.when(builder.CreateIsNull(emit(builder, "in_setup", builder.getInt32Ty(), {})), [&] {
    hand(builder, call, Handed::Synchronizer, builder.null(), 1);
    builder.approximate(kMayHaveLocked);
  });
}

// Followed code may have left callbacks and pointers in a library's object, for its methods with no body to use.
void Stubs::hand_members(Builder& builder, Value* address, const TypeKey& key, const Handing& handing) {
  for (const Field& field : catalog_.type(key).fields) {
    Value* member = builder.at(address, field.offset);
    field.base ? hand_members(builder, member, field.type, handing)
               : hand_contents(builder, member, field.type, handing);
  }
}

void Stubs::hand_locks(Builder& builder, Value* address, const TypeKey& key, const Handing& handing) {
  if (!handing.call || !handing.may_lock || !holds_lock(catalog_, key)) return;
  // A lock with a number beside it is a wrapper to its own methods, and guarded data to any other function.
  if (catalog_.type(key).lock_wrapper < (handing.self ? LockWrapper::WithNumber : LockWrapper::Pure)) {
    const std::string& callee = program_.outside[llvm::cast<llvm::ConstantInt>(handing.call)->getZExtValue()].name;
    program_.assumptions.insert(kLeavesLocks.sentence(callee));
    return;
  }
  builder.when(builder.CreateIsNull(emit(builder, "in_setup", builder.getInt32Ty(), {})), [&] {
    hand(builder, handing.call, Handed::Lock, address, 1);
    builder.approximate(kMayHaveLocked);
  });
}

// The C library reads and writes plain values as their types say, and the standard library its own objects. Any other
// function may have a lock of its own, and one of the user's may not look at all.
void Stubs::touch(Builder& builder, Value* address, const Type& pointer, std::int64_t size, const Handing& handing) {
  const Function& callee = *handing.callee;
  const Type& pointee = catalog_.type(pointer.element);
  const bool synchronizes = is_lock(pointee) || pointee.family == Family::Atomic ||
                            pointee.family == Family::Executor || llvm::StringRef(callee.name).contains("asio::");
  if (!program_.checks_memory() || !handing.call || synchronizes || (pointee.kind == Kind::Record && pointee.size == 0))
    return;
  static const llvm::StringSet<> kObservers{"begin", "end",  "rbegin",      "rend",        "front",       "back",
                                            "data",  "find", "lower_bound", "upper_bound", "equal_range", "at"};
  const bool observes = callee.standard && kObservers.contains(llvm::StringRef(callee.name).rsplit("::").second);
  const bool users = callee.user || is_callback(callee);
  // A void* with no count is mostly a callback's argument, which is only kept.
  const bool is_cookie = pointer.element.empty() && !pointer.to_const && !handing.counted;
  const bool is_plain =
      pointee.kind != Kind::Record || callee.standard || (!callee.library && uses_as_declared(pointer, pointee));
  const bool sure = !users && handing.depth == 0 && is_plain && !is_cookie;
  const int flags = (pointer.to_const || observes ? 0 : model::kWrites) | (sure ? 0 : model::kMayNotRace) |
                    (users || handing.depth != 0 ? model::kMayNotUse : 0);
  builder.touch(address, std::max<std::int64_t>(pointee.size, 1), flags);
  if (size <= 0) builder.touch(address, -1, flags | model::kMayNotRace | model::kMayNotUse);
}

void Stubs::hand_pointer(Builder& builder, Value* address, const Type& pointer, const Handing& handing) {
  const Type& pointee = catalog_.type(pointer.element);
  if (program_.checks_memory() && is_c_stream(pointee))
    return use_c_stream(builder, address, *handing.callee, /*surely=*/handing.call && handing.depth == 0);
  const bool buffer = !pointer.reference && pointee.kind != Kind::Record;
  const bool array = handing.counted && !pointer.reference &&
                     !contains(catalog_, pointer.element, [&](const TypeKey& key, const Type& part) {
                       return part.family != Family::None || part.dynamic || objects_.population().essential(key) ||
                              (part.foreign && part.fields.empty());
                     });
  const std::int64_t size = array ? 0 : !buffer ? pointee.size : pointee.size > 1 ? -pointee.size : 0;
  const bool callable = pointee.family == Family::Callable || pointee.closure;
  const bool writes =
      !pointer.to_const && !callable && pointee.family != Family::Executor && (pointee.size != 0 || buffer);
  if (handing.call && writes)
    hand(builder, handing.call,
         pointee.user              ? Handed::Object
         : pointer.element.empty() ? Handed::Untyped
                                   : Handed::Value,
         address, size);
  touch(builder, address, pointer, size, handing);
  std::vector<Field> mutables;
  if (pointer.to_const && !callable && handing.may_lock) find_mutable(catalog_, pointer.element, 0, mutables);
  for (const Field& field : handing.call ? mutables : std::vector<Field>())
    hand(builder, handing.call, Handed::Object, builder.at(address, field.offset), catalog_.type(field.type).size);
  hand_locks(builder, address, pointer.element, handing);
  if (handing.call && writes && pointee.has_code && pointee.foreign)
    hand(builder, handing.call, Handed::Elements, address, pointee.size);
  if (handing.call && array && pointee.size != 0 && leads_to(catalog_, pointer.element, writable))
    hand(builder, handing.call, Handed::Untyped, builder.at(address, pointee.size), 0);
  builder.when(builder.is_object(address), [&] {
    const bool plain = pointee.user && !pointee.dynamic && !pointee.callable;
    const bool leads_on = (!handing.self || plain) && (!buffer || pointee.kind == Kind::Pointer);
    const bool deep = handing.depth > kInlineDepth;
    // A deep object is havocked first, and its old pointers are followed from a copy. A cycle then ends, since the
    // second visit finds only unknown pointers.
    const bool copied = leads_on && writes && deep && !pointee.dynamic && !pointee.callable;
    Value* before = copied ? builder.scratch(pointee.size) : address;
    if (copied) builder.CreateMemCpy(before, {}, address, {}, pointee.size);
    if (leads_on && !copied) hand_contents(builder, address, pointer.element, handing);
    if (handing.self && pointee.has_code) hand_members(builder, address, pointer.element, handing);
    if (writes) {
      if (buffer || array) builder.forget(address, size);
      const bool keeps_shape = pointee.user && (handing.self || objects_.population().essential(pointer.element));
      unknowns_.fill(builder, address, pointer.element, handing.name,
                     {.extent = keeps_shape ? FillOptions::Extent::Contents : FillOptions::Extent::All,
                      .element = deep,
                      .depth = deep ? static_cast<int>(model::kOutsideMemory.limit) : 0,
                      .alive = true});
    }
    for (const Field& field : mutables) {
      unknowns_.fill(builder, builder.at(address, field.offset), field.type, handing.name,
                     {.extent = FillOptions::Extent::Contents, .alive = true});
    }
    if (copied) hand_contents(builder, before, pointer.element, handing);
  });
}

void Stubs::hand_parameter(Builder& builder, llvm::Function& function, const Function& described, std::size_t index,
                           Value* call) {
  const Parameter& parameter = described.parameters[index];
  const Type& type = catalog_.type(parameter.type);
  const auto is_count = [&](std::size_t other) {
    return other < described.parameters.size() && catalog_.type(described.parameters[other].type).kind == Kind::Integer;
  };
  const bool self = index == 0 && described.role != Role::Free;
  const Handing handing{
      call, fmt::format("{} after {}", parameter.name.empty() ? "an argument" : parameter.name, shown_name(described)),
      0, self, !described.standard || is_callback(described), !self && is_count(index + 1), &described,
      // In a real project nearly every object leads to some callback.
      !program_.spec.scan_rules || runnable(type) || (!self && runnable(catalog_.type(type.element)))};
  if (call && described.user && !self && writable(type)) {
    const Family family = catalog_.type(type.element).family;
    if (family == Family::Sequence || family == Family::Map)
      program_.assumptions.insert(kNoElementKept.sentence(described.name));
    else if (!type.reference || catalog_.type(described.result).kind == Kind::Pointer)
      program_.assumptions.insert(kKeepsNoPointer.sentence(described.name));
  }
  if (handing.self && described.role == Role::Constructor) {
    const Type& made = catalog_.type(type.element);
    unknowns_.fill(builder, function.getArg(0), type.element, handing.name, {});
    if (llvm::GlobalVariable* table = made.user ? program_.linked<llvm::GlobalVariable>(made.vtable) : nullptr) {
      builder.CreateStore(builder.at(table, made.vtable_offset), function.getArg(0));
    }
  } else if (type.kind == Kind::Pointer && catalog_.type(type.element).kind != Kind::Function) {
    // A callback's arguments are passed on by reference, whether or not it could change them.
    Type pointer = type;
    pointer.to_const = type.to_const || (is_callback(described) && type.name.ends_with("&&"));
    if (!handing.self || described.role != Role::Destructor)
      hand_pointer(builder, function.getArg(parameter.first), pointer, handing);
  } else if (!is_scalar(type)) {
    Value* memory = parameter.indirect ? function.getArg(parameter.first) : builder.scratch(type.size);
    for (unsigned part = 0; part < parameter.count && !parameter.indirect; ++part) {
      builder.CreateStore(function.getArg(parameter.first + part), builder.at(memory, std::int64_t{8} * part));
    }
    hand_contents(builder, memory, parameter.type, handing);
  }
}

// printf reads the strings that it is given, and scanf writes. `%p` shows an address and reads nothing.
void Stubs::touch_variadic_arguments(llvm::CallBase& call, const Function& described) {
  const llvm::Function& callee = *direct_callee(call);
  const std::optional<llvm::StringRef> format = described.prints ? format_of(call, callee) : std::nullopt;
  const bool scans = !described.user && llvm::StringRef(described.name).ends_with("scanf");
  const std::string conversions = format ? conversions_in(*format) : "";
  Builder builder(program_, &call);
  for (std::size_t index = 0; Value * argument : llvm::drop_begin(call.args(), callee.arg_size())) {
    const char conversion = index < conversions.size() ? conversions[index++] : '?';
    if (!argument->getType()->isPointerTy() || conversion == 'p' || (format && !format->contains('s'))) continue;
    const bool sure = scans || conversion == 's';
    const int flags = (described.prints ? 0 : model::kWrites) | (sure ? 0 : model::kMayNotRace | model::kMayNotUse);
    builder.touch(argument, 1, flags);
    builder.touch(argument, -1, flags | model::kMayNotRace | model::kMayNotUse);
  }
}

void Stubs::hand_variadic_arguments(llvm::CallBase& call) {
  const llvm::Function* callee = direct_callee(call);
  const Function* described = program_.described(*callee);
  if (!described || program_.bindings.replaced.contains(callee->getName().str())) return;
  if (program_.checks_memory()) touch_variadic_arguments(call, *described);
  const std::optional<llvm::StringRef> format = described->prints ? format_of(call, *callee) : std::nullopt;
  if (format && !stores_count(*format)) return;
  const Function* caller = program_.described(*call.getFunction());
  const auto usage = caller ? catalog_.usage.find(caller->key) : catalog_.usage.end();
  Builder builder(program_, &call);
  Value* outside = nullptr;
  int pointers = 0;
  for (Value* argument : llvm::drop_begin(call.args(), callee->arg_size())) {
    if (!argument->getType()->isPointerTy()) continue;
    const DeclKey key = variadic_key(described->name, pointers++);
    const bool constant = usage != catalog_.usage.end() && !usage->second.writes.contains(key);
    if (constant || llvm::isa<llvm::ConstantPointerNull>(argument)) continue;
    // In a library's code, nothing tells a string from a count.
    if (described->prints && !format && usage == catalog_.usage.end())
      return builder.approximate(kNoCountStored, described->name);
    if (!outside) {
      outside = builder.getInt64(program_.outside.size());
      program_.outside.push_back({described->name, false});
    }
    hand(builder, outside, Handed::Untyped, argument, 0);
    builder.forget(argument, 0);
  }
}

}  // namespace riffle::extractor
