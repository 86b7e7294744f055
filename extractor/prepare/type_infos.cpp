#include "extractor/prepare/type_infos.hpp"

#include <fmt/core.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringMap.h>
#include <llvm/Demangle/Demangle.h>

#include <algorithm>

namespace riffle::extractor {

using llvm::StringRef;
using llvm::Value;
using Step = Subobject::Step;

namespace {

constexpr llvm::StringLiteral kPrefix = "_ZTI";
constexpr const char* kDeclaredBase = "riffle.base";
// In a virtual table, from the address that objects hold.
constexpr std::int64_t kTypeInTable = -8;
constexpr std::int64_t kTopInTable = -16;

StringRef mangled_name(const TypeInfo& type) { return type.getName().drop_front(kPrefix.size()); }

bool is_standard(const TypeInfo& type) {
  const StringRef name = mangled_name(type);
  return name.starts_with("S") || name.starts_with("NS") || name.starts_with("N10__cxxabiv1");
}

// The standard exceptions have their type information in the library's binary.
StringRef standard_base(const TypeInfo& type) {
  static const llvm::StringMap<StringRef> kBases{
      {"out_of_range", "St11logic_error"},      {"invalid_argument", "St11logic_error"},
      {"domain_error", "St11logic_error"},      {"length_error", "St11logic_error"},
      {"future_error", "St11logic_error"},      {"range_error", "St13runtime_error"},
      {"overflow_error", "St13runtime_error"},  {"underflow_error", "St13runtime_error"},
      {"system_error", "St13runtime_error"},    {"regex_error", "St13runtime_error"},
      {"format_error", "St13runtime_error"},    {"failure", "St12system_error"},
      {"filesystem_error", "St12system_error"}, {"bad_any_cast", "St8bad_cast"},
      {"bad_array_new_length", "St9bad_alloc"}};
  const std::string spelled = llvm::demangle(type.getName());
  const StringRef name = StringRef(spelled).split('[').first.rsplit("::").second;
  if (const StringRef base = kBases.lookup(name); !base.empty()) return base;
  return name.starts_with("bad_") || name.ends_with("_error") ? "St9exception" : "";
}

StringRef abi_class(const TypeInfo& type) {
  return type.hasInitializer() ? type.getInitializer()->getOperand(0)->stripInBoundsConstantOffsets()->getName() : "";
}

std::vector<Step> direct_bases(TypeInfo& type) {
  if (!type.hasInitializer()) {
    const StringRef base =
        is_standard(type) ? standard_base(type) : type.getAttribute(kDeclaredBase).getValueAsString();
    return base.empty() ? std::vector<Step>() : std::vector<Step>{{type_info(*type.getParent(), base)}};
  }
  llvm::Constant& fields = *type.getInitializer();
  if (abi_class(type).contains("__si_class")) return {{llvm::cast<TypeInfo>(fields.getOperand(2))}};
  std::vector<Step> bases;
  for (unsigned field = 4; abi_class(type).contains("__vmi_class") && field < fields.getNumOperands(); field += 2) {
    const std::int64_t packed = llvm::cast<llvm::ConstantInt>(fields.getOperand(field + 1))->getSExtValue();
    bases.push_back(
        {llvm::cast<TypeInfo>(fields.getOperand(field)), packed >> 8, (packed & 1) != 0, (packed & 2) != 0});
  }
  return bases;
}

std::vector<Subobject> subobjects(TypeInfo& type) {
  std::vector<Subobject> all{{&type}};
  for (std::size_t index = 0; index < all.size(); ++index) {
    for (const Step& step : direct_bases(*all[index].type)) {
      Subobject base{step.base, all[index].path};
      base.path.push_back(step);
      all.push_back(std::move(base));
    }
  }
  return all;
}

// Several lines of inheritance lead to one virtual base.
bool same_part(const Subobject& one, const Subobject& other) {
  const auto place = [](const Subobject& part) {
    std::pair<TypeInfo*, std::int64_t> from_virtual_base;
    for (const Step& step : part.path) {
      from_virtual_base.second += step.offset;
      if (step.is_virtual) from_virtual_base = {step.base, 0};
    }
    return from_virtual_base;
  };
  return one.type == other.type && place(one) == place(other);
}

bool is_public(llvm::ArrayRef<Step> path) { return std::ranges::all_of(path, &Step::is_public); }

std::optional<Subobject> unambiguous_public_base(TypeInfo& derived, const TypeInfo& base) {
  std::vector<Subobject> lines = subobjects(derived);
  std::erase_if(lines, [&](const Subobject& line) { return line.type != &base; });
  const auto open = std::ranges::find_if(lines, [](const Subobject& line) { return is_public(line.path); });
  if (open == lines.end() || !std::ranges::all_of(lines, [&](const Subobject& line) { return same_part(line, *open); }))
    return std::nullopt;
  return *open;
}

// [expr.dynamic.cast]: first down to the one `to` that has the source as a public base, else across the whole object.
std::optional<Subobject> cast_target(TypeInfo& whole, const Subobject& source, TypeInfo& to) {
  std::vector<Subobject> holders;
  bool reaches_top = false;
  bool reaches_holder = false;
  for (const Subobject& line : subobjects(whole)) {
    if (!same_part(line, source)) continue;
    reaches_top = reaches_top || is_public(line.path);
    for (std::size_t depth = 0; depth < line.path.size(); ++depth) {
      if ((depth == 0 ? &whole : line.path[depth - 1].base) != &to) continue;
      holders.push_back({&to, llvm::ArrayRef(line.path).take_front(depth)});
      reaches_holder = reaches_holder || is_public(llvm::ArrayRef(line.path).drop_front(depth));
    }
  }
  if (reaches_holder && std::ranges::all_of(holders, [&](const Subobject& one) { return same_part(one, holders[0]); }))
    return holders[0];
  return reaches_top ? unambiguous_public_base(whole, to) : std::nullopt;
}

/// Takes one `P` and its qualifiers off a mangled name; empty if it is not a pointer's.
std::optional<StringRef> take_pointer(StringRef& name) {
  if (!name.consume_front("P")) return std::nullopt;
  const StringRef qualifiers = name.take_while([](char letter) { return letter == 'V' || letter == 'K'; });
  name = name.drop_front(qualifiers.size());
  return qualifiers;
}

// [conv.qual]: qualifiers may be added at any level below levels that are all const.
bool converts_by_qualifiers(StringRef from, StringRef to) {
  for (bool may_add = true; from != to;) {
    const std::optional<StringRef> had = take_pointer(from);
    const std::optional<StringRef> wanted = take_pointer(to);
    if (!had || !wanted || !wanted->contains(*had) || (*had != *wanted && !may_add)) return false;
    may_add = may_add && wanted->contains('K');
  }
  return true;
}

std::optional<Subobject> caught_pointee(TypeInfo& thrown, TypeInfo& clause) {
  StringRef from = mangled_name(thrown);
  StringRef to = mangled_name(clause);
  if (from == "Dn" || converts_by_qualifiers(from, to)) return Subobject{&clause};
  const bool drops_noexcept = from.starts_with("PDo") && from.drop_front(3) == to.drop_front();
  if (drops_noexcept) return Subobject{&clause};
  const std::optional<StringRef> had = take_pointer(from);
  if (!had || !take_pointer(to)->contains(*had)) return std::nullopt;
  if (to == "v" && !from.starts_with("F") && !from.starts_with("DoF")) return Subobject{&clause};
  if (!thrown.hasInitializer() || !clause.hasInitializer()) return std::nullopt;
  const auto pointee = [](TypeInfo& type) { return llvm::cast<TypeInfo>(type.getInitializer()->getOperand(3)); };
  return unambiguous_public_base(*pointee(thrown), *pointee(clause));
}

void write_cast(Builder& builder, TypeInfo& from, TypeInfo& to) {
  Value* object = builder.argument(0);
  const auto either_way = [&] {
    const std::optional<Subobject> source = unambiguous_public_base(to, from);
    Value* fits = builder.unknown(builder.getInt1Ty(), "whether the dynamic_cast succeeds");
    // With no more known of its type, the only way to the result is the one that the classes' own layout gives.
    if (!source || !source->offset()) {
      builder.when(builder.CreateAnd(fits, builder.is_object(object)), [&] {
        builder.unsupported(builder.null(), "a dynamic_cast across an object whose class is not known");
      });
    }
    const std::int64_t distance = source ? source->offset().value_or(0) : 0;
    builder.CreateRet(builder.CreateSelect(fits, builder.at(object, -distance), builder.null()));
  };
  Value* table = builder.scratch(8);
  Value* known = builder.scratch(8);
  builder.CreateStore(builder.null(), table);
  builder.CreateStore(builder.null(), known);
  builder.when(builder.is_object(object), [&] { builder.CreateStore(builder.load_pointer(object), table); });
  table = builder.load_pointer(table);
  builder.when(builder.is_object(table),
               [&] { builder.CreateStore(builder.load_pointer(builder.at(table, kTypeInTable)), known); });
  Value* type = builder.load_pointer(known);

  Value* unsure = builder.CreateNot(builder.is_object(type));
  for (TypeInfo* whole : type_infos(*from.getParent())) {
    std::vector<Subobject> sources = subobjects(*whole);
    std::erase_if(sources, [&](const Subobject& part) { return part.type != &from; });
    if (!has_known_bases(*whole)) unsure = builder.CreateOr(unsure, builder.CreateICmpEQ(type, whole));
    for (const Subobject& source : sources) {
      const std::optional<Subobject> target = cast_target(*whole, source, to);
      if (!target) continue;
      builder.when(builder.CreateICmpEQ(type, whole), [&] {
        const auto to_top = [&] { return builder.CreateLoad(builder.getInt64Ty(), builder.at(table, kTopInTable)); };
        Value* top = sources.size() == 1 && source.offset() ? builder.at(object, -*source.offset())
                                                            : builder.CreatePtrAdd(object, to_top());
        builder.when(
            sources.size() == 1 ? builder.getTrue() : builder.CreateICmpEQ(source.address_in(builder, top), object),
            [&] { builder.CreateRet(target->address_in(builder, top)); });
      });
    }
  }
  builder.when(unsure, either_way);
  builder.CreateRet(builder.null());
}

}  // namespace

std::optional<std::int64_t> Subobject::offset() const {
  std::int64_t sum = 0;
  for (const Step& step : path) {
    if (step.is_virtual) return std::nullopt;
    sum += step.offset;
  }
  return sum;
}

Value* Subobject::address_in(Builder& builder, Value* object) const {
  for (const Step& step : path) {
    if (step.is_virtual) {
      Value* entry = builder.at(builder.load_pointer(object), step.offset);
      object = builder.CreatePtrAdd(object, builder.CreateLoad(builder.getInt64Ty(), entry));
    } else {
      object = builder.at(object, step.offset);
    }
  }
  return object;
}

std::vector<TypeInfo*> type_infos(llvm::Module& module) {
  std::vector<TypeInfo*> all;
  for (TypeInfo& global : module.globals()) {
    if (global.getName().starts_with(kPrefix)) all.push_back(&global);
  }
  return all;
}

TypeInfo* type_info(llvm::Module& module, StringRef mangled) {
  if (StringRef name = mangled; name.consume_front("St")) {
    if (TypeInfo* inlined = module.getNamedGlobal((kPrefix + "NSt3__1" + name + "E").str())) return inlined;
  }
  return llvm::cast<TypeInfo>(
      module.getOrInsertGlobal((kPrefix + mangled).str(), llvm::PointerType::getUnqual(module.getContext())));
}

StringRef declare_bases(llvm::Module& module, StringRef line) {
  const auto [derived, bases] = line.split(' ');
  if (!bases.empty()) type_info(module, derived)->addAttribute(kDeclaredBase, declare_bases(module, bases));
  return derived;
}

bool is_pointer(const TypeInfo& type) { return mangled_name(type).starts_with("P"); }

bool has_known_bases(TypeInfo& type) {
  return std::ranges::all_of(subobjects(type), [](const Subobject& part) {
    const char first = mangled_name(*part.type).front();
    const bool is_class = llvm::isDigit(first) || first == 'N' || first == 'Z';
    return part.type->hasInitializer() || part.type->hasAttribute(kDeclaredBase) || is_standard(*part.type) ||
           !is_class;
  });
}

std::optional<Subobject> caught_part(TypeInfo& thrown, TypeInfo& clause) {
  return is_pointer(clause) ? caught_pointee(thrown, clause) : unambiguous_public_base(thrown, clause);
}

std::vector<TypeInfo*> catchers_of(TypeInfo& thrown) {
  std::vector<TypeInfo*> candidates;
  if (is_pointer(thrown) || mangled_name(thrown) == "Dn") candidates = type_infos(*thrown.getParent());
  for (const Subobject& part : subobjects(thrown)) candidates.push_back(part.type);
  std::erase_if(candidates, [&](TypeInfo* clause) { return clause == &thrown || !caught_part(thrown, *clause); });
  return candidates;
}

llvm::Function* dynamic_cast_between(Program& program, TypeInfo& from, TypeInfo& to) {
  Synthesizer synthesizer(program);
  llvm::Function* cast = synthesizer.function(
      fmt::format("cast.{}.{}", mangled_name(from).str(), mangled_name(to).str()), synthesizer.pointer(),
      {synthesizer.pointer()}, [&](Builder& builder) { write_cast(builder, from, to); });
  synthesizer.complete(*cast);
  return cast;
}

}  // namespace riffle::extractor
