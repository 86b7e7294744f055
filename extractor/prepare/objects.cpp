#include "extractor/prepare/objects.hpp"

#include <fmt/core.h>
#include <llvm/Transforms/Utils/Local.h>

#include <algorithm>

#include "extractor/bind/types.hpp"
#include "extractor/library/layouts.hpp"
#include "extractor/prepare/postponed_havocs.hpp"
#include "extractor/variable_names.hpp"
#include "extractor/writers/indirect_writes.hpp"

namespace riffle::extractor {

using llvm::Value;
using Kind = Type::Kind;

namespace {

enum Stage : std::uint8_t { kOutsideGlobals, kInitializers, kGlobals, kDeclared, kObjects };

constexpr std::int64_t kMaxUnrolled = 64;
const model::Assumed kOwnInitializers{"Objects", "The members of {class} start as their own initializers say."};
const model::Assumed kKeptElements{
    "Other code", "The elements that set-up puts in {container} are not changed by code that no handler reaches."};
const model::Assumed kHavockedBuffer{
    "Other code", "Code that no handler reaches writes no more than {limit} bytes behind {pointer}.", 4096};
const model::Assumed kOtherOwner{"Lifetimes",
                                 "The {class} that set-up made has another owner, since code is also handed one."};
const model::Assumed kLibraryGlobal{"Libraries", "The library's functions do not change its global {global}."};
const model::Assumed kIncompleteGlobal{
    "Objects", "{global} is all zeros, since its class is incomplete and the source that defines it is missing."};
constexpr FillOptions kInSetup{.setup = true};
constexpr FillOptions kDefinedElsewhere{.setup = true, .why_any = "no source defines it"};
constexpr FillOptions kForConstructor{
    .setup = true, .older = true, .why_any = "riffle makes up the constructor's arguments"};

std::string slot_name(const TypeKey& key, int index) { return fmt::format("object.{}.{}", key, index); }

/// Of the class's enable_shared_from_this, if it has one.
std::optional<std::int64_t> offset_of_own_pointer(const Catalog& catalog, const Type& type) {
  if (type.family == Family::Handle && type.group == kPointerGroup) return 0;
  for (const Field& field : type.fields) {
    if (const auto within = field.base ? offset_of_own_pointer(catalog, catalog.type(field.type)) : std::nullopt)
      return field.offset + *within;
  }
  return std::nullopt;
}

std::vector<std::string> numbered(int count) {
  std::vector<std::string> names;
  names.reserve(count);
  for (int index = 0; index < count; ++index) names.push_back(fmt::format("object {}", index));
  return names;
}

// A constructor that throws has made no object for the handlers to run on, so that run is left out. The code after the
// call then does not depend on whether it throws.
llvm::CallBase* call_unless_it_throws(Builder& builder, llvm::Function& callee, llvm::ArrayRef<Value*> arguments) {
  llvm::Function* function = builder.GetInsertBlock()->getParent();
  function->setPersonalityFn(llvm::cast<llvm::Constant>(
      callee.getParent()->getOrInsertFunction("__gxx_personality_v0", builder.getInt32Ty()).getCallee()));
  llvm::IRBuilder<> landing(llvm::BasicBlock::Create(builder.getContext(), "", function));
  landing.CreateLandingPad(llvm::StructType::get(builder.getPtrTy(), builder.getInt32Ty()), 0)->setCleanup(true);
  landing.CreateUnreachable();
  llvm::BasicBlock* next = llvm::BasicBlock::Create(builder.getContext(), "", function);
  llvm::CallBase* call = builder.CreateInvoke(&callee, next, landing.GetInsertBlock(), arguments);
  builder.SetInsertPoint(next);
  return call;
}

}  // namespace

Objects::Objects(Program& program, Synthesizer& synthesizer, const Writers& writers)
    : program_(program),
      catalog_(program.catalog),
      synthesizer_(synthesizer),
      writers_(writers),
      population_(program.catalog, program.bindings, writers, program.spec.scan_rules),
      unknowns_(program, synthesizer, population_, *this) {
  for (const BoundConstructor* once : declared(BoundConstructor::Kind::RunsOnce, {})) {
    add_step(kDeclared, 0,
             synthesizer.function("once." + once->symbol, synthesizer.nothing(), {},
                                  [this, once](Builder& builder) { run_constructor(builder, *once, nullptr); }));
  }
  const llvm::GlobalVariable* list = program.module.getNamedGlobal("llvm.global_ctors");
  if (!list || !list->hasInitializer()) return;
  for (const Value* entry : list->getInitializer()->operand_values()) {
    const auto* fields = llvm::cast<llvm::Constant>(entry);
    if (auto* function = llvm::dyn_cast<llvm::Function>(fields->getAggregateElement(1)))
      add_step(kInitializers, 0, function);
  }
}

void Objects::add_step(int stage, std::size_t size, llvm::Function* function) {
  if (std::ranges::count(steps_, function, &Step::function) == 0) steps_.push_back({stage, size, function});
}

std::vector<llvm::Function*> Objects::take_new_steps() {
  std::vector<llvm::Function*> functions;
  for (; steps_taken_ < steps_.size(); ++steps_taken_) functions.push_back(steps_[steps_taken_].function);
  return functions;
}

llvm::Function* Objects::setup() {
  return program_.setup = synthesizer_.function("setup", synthesizer_.nothing(), {}, [this](Builder& builder) {
    // Owners come before what they own, which can then be the very object that they have made.
    std::vector<std::tuple<int, std::int64_t, std::size_t>> order;
    for (const Step& step : steps_) order.emplace_back(step.stage, -static_cast<std::int64_t>(step.size), order.size());
    std::ranges::sort(order);
    builder.GetInsertBlock()->getParent()->addFnAttr(kRunsOnce);
    for (const auto& [stage, size, index] : order) {
      emit(builder, "alone", nullptr, {});
      call_unless_it_throws(builder, *steps_[index].function, {})->setIsNoInline();
    }
  });
}

llvm::GlobalVariable* Objects::slot(const TypeKey& key, int index) {
  llvm::GlobalVariable* global = synthesizer_.variable(slot_name(key, index), synthesizer_.pointer());
  set_flag(*global, kObjectSlotMetadata);
  return global;
}

const Objects::Made* Objects::made_by(const Value& allocation) const {
  const auto* instruction = llvm::dyn_cast<llvm::Instruction>(&allocation);
  const auto found = made_.find(instruction ? text_of(*instruction, kPreexistingMetadata).str() : "");
  return found == made_.end() ? nullptr : &found->second;
}

Value* Objects::make(Builder& builder, Made made) {
  auto* object = llvm::cast<llvm::Instruction>(builder.allocate());
  const std::string id = std::to_string(made_.size());
  set_text(*object, kPreexistingMetadata, id);
  made_.emplace(id, std::move(made));
  return object;
}

std::vector<const BoundConstructor*> Objects::declared(BoundConstructor::Kind kind, const TypeKey& key) const {
  std::vector<const BoundConstructor*> found;
  for (const BoundConstructor& one : program_.bindings.constructors) {
    if (one.kind == kind && one.type == key) found.push_back(&one);
  }
  return found;
}

llvm::CallInst* Objects::run_constructor(Builder& builder, const BoundConstructor& constructor, Value* object) {
  const auto given = [&](std::size_t parameter, Value* memory) {
    if (object && parameter == 0) return builder.CreateStore(object, memory) != nullptr;
    return constructor.declared && unknowns_.give_constants(builder, *constructor.declared,
                                                            *catalog_.function(constructor.symbol), parameter, memory);
  };
  llvm::CallInst* call = unknowns_.call(builder, *program_.linked(constructor.symbol), kForConstructor, given);
  // It may run beside a thread that it starts, and the generated code around it does not.
  if (call) call->setIsNoInline();
  return call;
}

void Objects::make_by_factory(Builder& builder, const TypeKey& key) {
  const std::vector<const BoundConstructor*> factories = declared(BoundConstructor::Kind::Returns, key);
  for (int index = 0; index < population_.residence(key).count; ++index) {
    Value* object = builder.pick_pointer("the constructor of " + catalog_.type(key).name,
                                         numbered(static_cast<int>(factories.size())), [&](std::size_t chosen) {
                                           Value* made = run_constructor(builder, *factories[chosen], nullptr);
                                           return made ? made : builder.null();
                                         });
    emit(builder, "alone", nullptr, {});
    builder.when(builder.CreateNot(builder.is_object(object)), [&] { builder.CreateUnreachable(); });
    builder.CreateStore(object, slot(key, index));
  }
}

void Objects::construct(Builder& builder, const TypeKey& key, Value* object) {
  const Type& type = catalog_.type(key);
  std::vector<BoundConstructor> constructors;
  for (const BoundConstructor* one : declared(BoundConstructor::Kind::Constructs, key)) constructors.push_back(*one);
  for (const std::string& symbol : constructors.empty() ? type.constructors : std::set<std::string>()) {
    const llvm::Function* constructor = program_.linked(symbol);
    if (constructor && !constructor->isDeclaration()) constructors.push_back({.symbol = symbol});
  }
  // Where a scan has no constructor to run, that may have put anything into the containers.
  const bool is_unknown = program_.spec.scan_rules && constructors.empty() && !type.closure &&
                          declared(BoundConstructor::Kind::SetsUp, key).empty();
  unknowns_.fill(builder, object, key, type.name,
                 {.extent = is_unknown ? FillOptions::Extent::All : FillOptions::Extent::Blank,
                  .setup = true,
                  .constructed = !constructors.empty(),
                  .why_any = "no constructor in the sources sets it"});
  const auto run = [&](std::size_t index) { run_constructor(builder, constructors[index], object); };
  // Whoever makes an aggregate may give its members other values.
  if (!type.closure && std::ranges::any_of(type.fields, [](const Field& field) { return field.initial.has_value(); }))
    program_.assumptions.insert(kOwnInitializers.sentence(type.name));
  if (!constructors.empty()) {
    builder.pick("the constructor of " + type.name, numbered(static_cast<int>(constructors.size())), run);
  } else if (llvm::GlobalVariable* table =
                 type.dynamic ? program_.linked<llvm::GlobalVariable>(type.vtable) : nullptr) {
    builder.CreateStore(builder.at(table, type.vtable_offset), object);
  } else if (!type.closure) {
    // An aggregate with a reference member has no constructor to run its members' initializers.
    for (const Field& field : type.fields) {
      if (!field.initial) continue;
      builder.CreateStore(builder.getIntN(model::bits_in(catalog_.type(field.type).size), *field.initial),
                          builder.at(object, field.offset));
    }
  }
  for (const BoundConstructor* one : declared(BoundConstructor::Kind::SetsUp, key))
    run_constructor(builder, *one, object);
  emit(builder, "alone", nullptr, {});
  if (llvm::GlobalVariable* owner = outside_owner(key))
    builder.CreateStore(owner, builder.at(object, *offset_of_own_pointer(catalog_, type) + layout::kOwner));
  builder.CreateCall(havoc_function(key, false), {object});
}

llvm::GlobalVariable* Objects::outside_owner(const TypeKey& key) {
  bool destroyed = false;
  for (std::size_t index = 0; const std::vector<std::string>& symbols : program_.bindings.handlers) {
    const auto destroys = [&](const std::string& symbol) { return receiver_of(catalog_, symbol) == key; };
    destroyed |= program_.spec.handlers[index++].is_destructor() && std::ranges::any_of(symbols, destroys);
  }
  if (!destroyed || !offset_of_own_pointer(catalog_, catalog_.type(key)) || population_.residence(key).count != 1 ||
      !program_.representations.modelled(kPointerGroup))
    return nullptr;
  llvm::Function* nothing =
      synthesizer_.function("dispose", synthesizer_.nothing(), {synthesizer_.pointer()}, [](Builder&) {});
  llvm::Constant* one = llvm::ConstantInt::get(llvm::Type::getInt64Ty(nothing->getContext()), 1);
  llvm::Constant* fields = llvm::ConstantStruct::getAnon({one, nothing});
  llvm::GlobalVariable* owner = synthesizer_.variable("owner." + key, fields->getType());
  owner->setInitializer(fields);
  owner->setMetadata(kVariableMetadata,
                     variable_metadata(owner->getContext(), "the owners of " + catalog_.type(key).name));
  return owner;
}

Value* Objects::take_last(Builder& builder, const TypeKey& key, Value* number) {
  require(key);
  if (llvm::GlobalVariable* owner = outside_owner(key)) {
    llvm::Function* wait = synthesizer_.function("outlive." + key, synthesizer_.nothing(), {}, [owner](Builder& inner) {
      inner.CreateAtomicRMW(llvm::AtomicRMWInst::Sub, owner, inner.getInt64(1), {},
                            llvm::AtomicOrdering::SequentiallyConsistent);
      emit(inner, "await", nullptr, {owner, inner.getInt32(static_cast<int>(model::Awaited::Zero))});
    });
    // An object that owns itself is never destroyed, and that is no deadlock.
    program_.bindings.may_idle.insert(wait->getName().str());
    builder.CreateCall(wait);
  }
  Value* object = builder.load_pointer(slot(key, 0));
  for (int index = 1; index < population_.residence(key).count; ++index) {
    object = builder.CreateSelect(builder.CreateICmpEQ(number, builder.getInt64(index)),
                                  builder.load_pointer(slot(key, index)), object);
  }
  return object;
}

std::vector<const llvm::GlobalVariable*> Objects::slots_of(const TypeKey& key) const {
  std::vector<const llvm::GlobalVariable*> slots;
  while (const llvm::GlobalVariable* next = synthesizer_.find_variable(slot_name(key, static_cast<int>(slots.size()))))
    slots.push_back(next);
  return slots;
}

llvm::GlobalVariable* Objects::handed_out(const TypeKey& key) {
  llvm::GlobalVariable* flag =
      synthesizer_.variable("handed." + key, llvm::Type::getInt8Ty(program_.module.getContext()));
  flag->setConstant(true);
  return flag;
}

// A pointer that riffle makes up has no owner, so it cannot keep its object alive. An extra use does that for it.
void Objects::pin_if_handed_out(Builder& builder, Value* address, const Type& pointer) {
  if (!population_.shared(pointer.element) || !program_.representations.modelled(pointer.group)) return;
  Value* owner = builder.load_pointer(builder.at(address, layout::kOwner));
  Value* flag = emit(builder, "opaque", builder.getInt8Ty(),
                     {builder.CreateLoad(builder.getInt8Ty(), handed_out(pointer.element), /*isVolatile=*/true)});
  builder.when(builder.CreateAnd(builder.is_object(owner), builder.CreateIsNotNull(flag)), [&] {
    if (program_.checks_memory()) builder.approximate(kOtherOwner, catalog_.type(pointer.element).name);
    builder.CreateStore(builder.CreateAdd(builder.CreateLoad(builder.getInt64Ty(), owner), builder.getInt64(1)), owner);
  });
}

void Objects::construct_later(Builder& builder, const TypeKey& key, Value* object) {
  llvm::Function* function =
      synthesizer_.function("construct." + key, synthesizer_.nothing(), {synthesizer_.pointer()},
                            [this, key](Builder& inner) { construct(inner, key, inner.argument(0)); });
  set_text(*call_unless_it_throws(builder, *function, {object}), kDeferredMetadata, "yes");
}

llvm::Function* Objects::ensure(const TypeKey& key) {
  llvm::Function* function =
      synthesizer_.function("ensure." + key, synthesizer_.nothing(), {}, [this, key](Builder& builder) {
        const Type& type = catalog_.type(key);
        const Residence& residence = population_.residence(key);
        const bool counted = std::ranges::any_of(program_.bindings.populations, [&](const auto& given) {
          return !program_.bindings.raised.contains(given.first) && base_offset(catalog_, key, given.first);
        });
        const bool raised = std::ranges::any_of(program_.bindings.raised, [&](const TypeKey& other) {
          return base_offset(catalog_, key, other).has_value();
        });
        const auto own = [&](int count) {
          const auto kind = counted ? model::Object::Kind::Counted : model::Object::Kind::Assumed;
          return make(builder, {type.name, key, count, kind, /*constructed=*/true, raised ? residence.count : 1});
        };
        builder.when(builder.is_object(builder.load_pointer(slot(key, 0))), [&] { builder.CreateRetVoid(); });
        if (!declared(BoundConstructor::Kind::Returns, key).empty()) return make_by_factory(builder, key);
        if (residence.spots.empty()) {
          Value* all = own(residence.count);
          for (int index = 0; index < residence.count; ++index)
            builder.CreateStore(builder.at(all, index * type.size), slot(key, index));
          for (int index = 0; index < residence.count; ++index)
            construct_later(builder, key, builder.at(all, index * type.size));
        }
        for (int index = 0; index < std::ssize(residence.spots); ++index) {
          const std::vector<Residence::Spot>& spots = residence.spots[index];
          builder.pick("the class of " + type.name, numbered(static_cast<int>(spots.size())), [&](std::size_t chosen) {
            const Residence::Spot& spot = spots[chosen];
            Value* host = spot.host == key ? own(1) : program_.linked<llvm::GlobalVariable>(spot.global);
            if (!spot.host.empty() && spot.host != key) {
              builder.CreateCall(ensure(spot.host));
              host = builder.load_pointer(slot(spot.host, spot.host_index));
            }
            if (host) builder.CreateStore(builder.at(host, spot.offset), slot(key, index));
            if (spot.host == key) construct_later(builder, key, host);
          });
        }
      });
  function->addFnAttr(kNeverInlined);
  function->addFnAttr(kRunsOnce);
  return function;
}

void Objects::require(const TypeKey& key) {
  ensure(key)->addFnAttr(kCalledBySetup);
  add_step(kObjects, population_.reach(key), ensure(key));
}

// A constructor's arguments existed before its object did, so a decorator must not be handed itself. An object that has
// no vtable pointer yet is still unconstructed. It is then replaced by an object of a class that wraps no other, or, if
// there is no such class, by one from outside.
Value* Objects::older(Builder& builder, const TypeKey& key, Value* object) {
  const auto wraps = [&](const Residence::Spot& spot) {
    return std::ranges::any_of(catalog_.type(spot.host).constructors, [&](const std::string& symbol) {
      const Function* constructor = catalog_.function(symbol);
      return constructor && !constructor->parameters.empty() &&
             std::any_of(constructor->parameters.begin() + 1, constructor->parameters.end(),
                         [&](const Parameter& one) { return population_.leads_to(one.type, key); });
    });
  };
  std::vector<Residence::Spot> spots;
  for (const std::vector<Residence::Spot>& some : population_.residence(key).spots)
    spots.insert(spots.end(), some.begin(), some.end());
  std::erase_if(
      spots, [&](const Residence::Spot& spot) { return spot.host == key || !base_offset(catalog_, spot.host, key); });
  if (!catalog_.type(key).dynamic || std::ranges::none_of(spots, wraps)) return object;
  const auto plain = std::ranges::find_if_not(spots, wraps);
  Value* result = builder.scratch(8);
  builder.CreateStore(builder.null(), result);
  builder.when(builder.is_object(object), [&] {
    builder.when(builder.is_object(builder.load_pointer(object)), [&] { builder.CreateStore(object, result); });
  });
  builder.when(builder.CreateNot(builder.is_object(builder.load_pointer(result))), [&] {
    if (plain == spots.end()) {
      const model::Domain set = model::Domain::of_width(64).without(model::Domain::only(0));
      builder.CreateStore(
          builder.unknown(builder.getPtrTy(), {"a " + catalog_.type(key).name, {model::ValueType::Kind::Pointer}, set}),
          result);
      return;
    }
    builder.CreateCall(ensure(plain->host));
    builder.CreateStore(builder.at(builder.load_pointer(slot(plain->host, plain->host_index)), plain->offset), result);
  });
  return builder.load_pointer(result);
}

Value* Objects::any(Builder& builder, const TypeKey& key, const std::string& name, FillOptions options) {
  options.setup ? static_cast<void>(builder.CreateCall(ensure(key))) : require(key);
  if (!options.setup || options.older || options.element) handed_out(key)->setInitializer(builder.getInt8(1));
  const Residence& residence = population_.residence(key);
  std::vector<std::string> names = numbered(residence.count);
  for (std::size_t index = 0; index < residence.spots.size(); ++index) {
    const Residence::Spot& spot = residence.spots[index][0];
    if (residence.spots[index].size() == 1 && !spot.host.empty() && catalog_.type(key).abstract)
      names[index] = "a " + catalog_.type(spot.host).name;
  }
  Value* object = builder.pick_pointer(
      name, names, [&](std::size_t index) { return builder.load_pointer(slot(key, static_cast<int>(index))); });
  // Set-up code that calls a function with no body may get here before the object is made.
  if (!options.setup) object = builder.CreateSelect(builder.is_object(object), object, unset_pointer(builder));
  if (options.older) object = older(builder, key, object);
  return options.path < 0 ? object : emit(builder, "via", builder.getPtrTy(), {object, builder.getInt64(options.path)});
}

void Objects::initialize_captured(Builder& builder, Value* address, const Field& capture) {
  const TypeKey& key = catalog_.type(capture.type).element;
  const Type& value = unwrapped(catalog_, catalog_.type(key));
  const bool unchanged = !writers_.earlier(capture.key);
  if (unchanged && capture.initial && is_scalar(value)) {
    builder.CreateStore(builder.getIntN(model::bits_in(value.size), *capture.initial), address);
  } else {
    unknowns_.fill(builder, address, key, capture.name,
                   {.extent = unchanged ? FillOptions::Extent::Blank : FillOptions::Extent::All, .setup = true});
  }
}

Value* Objects::captured(Builder& builder, const Field& capture, bool setup) {
  llvm::GlobalVariable* variable = slot(capture.key, 0);
  llvm::Function* function = synthesizer_.function(
      "capture." + capture.key, synthesizer_.nothing(), {}, [this, &capture, variable](Builder& inner) {
        const TypeKey& key = catalog_.type(capture.type).element;
        inner.when(inner.is_object(inner.load_pointer(variable)), [&] { inner.CreateRetVoid(); });
        Value* object = make(inner, {capture.name, key, 1, model::Object::Kind::Counted});
        inner.CreateStore(object, variable);
        once_writers_are_known(inner, object, capture.key, [this, &capture](Builder& later, Value* address) {
          initialize_captured(later, address, capture);
        });
      });
  function->addFnAttr(kNeverInlined);
  setup ? static_cast<void>(builder.CreateCall(function)) : add_step(kObjects, 0, function);
  return builder.load_pointer(variable);
}

void Objects::touch(const llvm::GlobalVariable& touched) {
  const auto found = catalog_.globals.find(touched.getName().str());
  if (found == catalog_.globals.end() || touched.isConstant() || touched.isThreadLocal()) return;
  const Global& global = found->second;
  const Type& type = catalog_.type(global.type);
  if (touched.isDeclaration() && !global.user && is_scalar(type))
    program_.assumptions.insert(kLibraryGlobal.sentence(global.name));
  if (touched.isDeclaration() && global.user && type.kind == Kind::Record && type.size == 0)
    program_.assumptions.insert(kIncompleteGlobal.sentence(global.name));
  if (!global.user && (touched.isDeclaration() || !writers_.earlier(global.key))) return;
  auto* variable = const_cast<llvm::GlobalVariable*>(&touched);
  const bool outside = touched.isDeclaration();
  add_step(outside ? kOutsideGlobals : kGlobals, 0,
           synthesizer_.function("havoc." + found->first, synthesizer_.nothing(), {},
                                 [this, &global, variable, outside](Builder& builder) {
                                   const bool object = catalog_.type(global.type).user;
                                   if (outside && object) return construct(builder, global.type, variable);
                                   if (outside)
                                     return unknowns_.fill(builder, variable, global.type, global.name,
                                                           kDefinedElsewhere);
                                   llvm::Function* accessor = object ? program_.linked(global.accessor) : nullptr;
                                   if (accessor && accessor->arg_empty()) builder.CreateCall(accessor);
                                   havoc_global(builder, variable, global);
                                 }));
}

void Objects::once_writers_are_known(Builder& builder, Value* address, llvm::ArrayRef<DeclKey> keys, Havoc body) {
  if (std::ranges::none_of(keys, std::bind_front(&Writers::earlier, &writers_))) return body(builder, address);
  const std::string number = std::to_string(postponed_havocs_++);
  if (!gate_) gate_ = synthesizer_.variable("gate." + number, builder.getInt8Ty());
  llvm::Function* function =
      synthesizer_.function("havoc." + number, synthesizer_.nothing(), {synthesizer_.pointer(), synthesizer_.pointer()},
                            [body = std::move(body)](Builder& later) { body(later, later.argument(1)); });
  function->addFnAttr(kPostponedHavoc);
  set_text(*builder.CreateCall(function, {gate_, address}), kDeferredMetadata, "yes");
}

void Objects::havoc_global(Builder& builder, Value* variable, const Global& global) {
  once_writers_are_known(builder, variable, {global.key, pointee_key(global.key)},
                         [this, &global](Builder& later, Value* address) {
                           havoc(later, address, global.type, {global.key, global.name});
                         });
}

void Objects::havoc_field(Builder& builder, Value* member, const Type& type, const Field& field, bool overwritten) {
  if (field.bit_width == 0) {
    havoc(builder, member, field.type,
          {field.key, member_name(type, field), overwritten || writers_.earlier(type.key)});
  } else if (writers_.earlier(field.key) &&
             std::ranges::count(program_.bindings.cells, field.key, &BoundCell::key) == 0) {
    builder.forget(member, (field.bit_offset + field.bit_width + 7) / 8);
  }
}

llvm::Function* Objects::havoc_function(const TypeKey& key, bool overwritten) {
  return synthesizer_.function(fmt::format("havoc.{}.{}", key, overwritten), synthesizer_.nothing(),
                               {synthesizer_.pointer()}, [=, this](Builder& builder) {
                                 const Type& type = catalog_.type(key);
                                 for (const Field& field : type.fields) {
                                   once_writers_are_known(
                                       builder, builder.at(builder.argument(0), field.offset),
                                       {type.key, field.key, pointee_key(field.key)},
                                       [this, &type, &field, overwritten](Builder& later, Value* member) {
                                         havoc_field(later, member, type, field, overwritten);
                                       });
                                 }
                               });
}

// A declared cell is not havocked, since a write to it by other code is a gap instead. A callable whose calls are
// counted starts with a target. False if this is no cell.
bool Objects::havoc_cell(Builder& builder, Value* address, const Type& type, const Context& context) {
  const std::vector<BoundCell>& cells = program_.bindings.cells;
  const auto cell = std::ranges::find_if(
      cells, [&](const BoundCell& one) { return one.found && one.key == context.key && !one.key.empty(); });
  if (cell == cells.end()) return false;
  const std::size_t index = cell - cells.begin();
  const spec::Cell& declared = program_.spec.cells[index];
  if (declared.kind == spec::Cell::Kind::Size && !declared.initially.empty())
    builder.CreateStore(builder.getInt64(layout::kHidden), builder.at(address, layout::kStorage));
  if (declared.kind != spec::Cell::Kind::Calls) return true;
  if (type.family == Family::Callable) {
    unknowns_.fill(builder, address, cell->type, context.name, kInSetup);
  } else {
    llvm::GlobalVariable* counter = synthesizer_.counter(index);
    builder.CreateStore(synthesizer_.function(fmt::format("counted.{}", index), builder.getInt64Ty(), {},
                                              [counter, name = context.name](Builder& inner) {
                                                emit(inner, "count", nullptr, {counter});
                                                inner.CreateRet(inner.unknown(inner.getInt64Ty(), name + "()"));
                                              }),
                        address);
  }
  return true;
}

// Whether it, or anything that it leads to, holds what earlier code may have written or what the spec counts.
bool Objects::needs_havoc(const TypeKey& key, std::set<TypeKey>& seen) const {
  if (key.empty() || !seen.insert(key).second) return false;
  const Type& type = catalog_.type(key);
  return (type.user && writers_.earlier(type.key)) || needs_havoc(type.element, seen) ||
         std::ranges::any_of(type.fields, [&](const Field& field) {
           const bool declared =
               !field.key.empty() && std::ranges::count(program_.bindings.cells, field.key, &BoundCell::key) != 0;
           return declared || writers_.earlier(field.key) || writers_.earlier(pointee_key(field.key)) ||
                  needs_havoc(field.type, seen);
         });
}

FillOptions Objects::as_written_earlier(const DeclKey& written) {
  const Writers::Write* write = writers_.earlier_write(written);
  if (!write) return {.setup = true, .why_any = "code that may have run before the handlers writes its whole object"};
  const std::string why = fmt::format("{} may have run before the handlers, and writes it at {}:{}", write->entry,
                                      write->at.file, write->at.line);
  return {.setup = true, .why_any = *reasons_.insert(why).first};
}

// Writes are recorded by the user's fields. A pointee of another type has none, so writes through the pointer count.
void Objects::havoc_pointee(Builder& builder, Value* address, const TypeKey& pointee, const Context& context) {
  const Type& type = catalog_.type(pointee);
  if (is_lock(type) || !writers_.earlier(pointee_key(context.key))) return;
  Value* object = builder.load_pointer(address);
  if (type.kind != Kind::Record) program_.assumptions.insert(kHavockedBuffer.sentence(context.name));
  builder.when(builder.is_object(object), [&] {
    if (type.kind != Kind::Record) builder.forget(object, kHavockedBuffer.limit);
    unknowns_.fill(builder, object, pointee, "*" + context.name, as_written_earlier(pointee_key(context.key)));
  });
}

// Havocs the object that a pointer leads to. If its class has no pre-existing object yet, this one serves.
llvm::Function* Objects::visitor(const TypeKey& key, bool owning) {
  llvm::Function* function = synthesizer_.function(
      fmt::format("visit.{}.{}", key, owning), synthesizer_.nothing(), {synthesizer_.pointer()},
      [=, this](Builder& builder) {
        Value* object = builder.argument(0);
        const bool adopts = population_.shared(key) && population_.residence(key).count == 1;
        Value* known = builder.load_pointer(slot(key, 0));
        Value* first = adopts ? builder.CreateNot(builder.is_object(known)) : builder.getFalse();
        builder.when(first, [&] { builder.CreateStore(object, slot(key, 0)); });
        Value* other = builder.CreateICmpNE(object, known);
        const auto visit = [&] { builder.CreateCall(havoc_function(key, false), {object}); };
        if (std::set<TypeKey> seen; owning || !needs_havoc(key, seen))
          return builder.when(owning ? other : first, visit);
        // Pointers that do not own may form a cycle, so a path goes through each class once.
        llvm::GlobalVariable* busy = synthesizer_.variable("visiting." + key, builder.getInt8Ty());
        Value* idle = builder.CreateIsNull(builder.CreateLoad(builder.getInt8Ty(), busy));
        builder.when(builder.CreateAnd(other, idle), [&] {
          builder.CreateStore(builder.getInt8(1), busy);
          visit();
          builder.CreateStore(builder.getInt8(0), busy);
        });
      });
  visited_classes_[function] = key;
  return function;
}

bool Objects::is_needless_visit(const llvm::Function& function, const Value& origin) const {
  const auto visited = visited_classes_.find(&function);
  if (visited == visited_classes_.end()) return false;
  // A pointer to an object only seems to lead to a function or to a virtual table.
  const auto* global = llvm::dyn_cast<llvm::GlobalVariable>(&origin);
  if (global) return global->isConstant() && !catalog_.globals.contains(global->getName().str());
  const Made* made = made_by(origin);
  if (!made) return llvm::isa<llvm::Function>(origin);
  // A pre-existing object has had its havoc, and has its slot. Only a member of one may still be adopted.
  const bool is_one = made->constructed && base_offset(catalog_, made->type, visited->second);
  return offsets_of(catalog_, made->type, visited->second).size() == (is_one ? 1 : 0);
}

void Objects::havoc_pointer(Builder& builder, Value* address, const TypeKey& pointee, const Context& context) {
  if (!catalog_.type(pointee).user) return havoc_pointee(builder, address, pointee, context);
  Value* object = builder.load_pointer(address);
  const auto visit = [&] {
    set_text(*builder.CreateCall(visitor(pointee, context.owning), {object}), kDeferredMetadata, "yes");
  };
  builder.when(builder.is_object(object), visit, [&] {
    if (!population_.shared(pointee)) return;
    const bool set_elsewhere =
        population_.essential(pointee) && !writers_.by_handlers(context.key) && !writers_.closed();
    builder.when(set_elsewhere ? builder.getTrue() : builder.CreateICmpEQ(object, unset_pointer(builder)),
                 [&] { builder.CreateStore(any(builder, pointee, context.name, kInSetup), address); });
  });
}

void Objects::havoc(Builder& builder, Value* address, const TypeKey& key, Context context) {
  const Type& type = catalog_.type(key);
  if (type.user) return static_cast<void>(builder.CreateCall(havoc_function(key, context.overwritten), {address}));
  if (type.kind == Kind::Array && type.count <= kMaxUnrolled) {
    for (std::int64_t index = 0; index < type.count; ++index)
      havoc(builder, builder.at(address, index * catalog_.type(type.element).size), type.element, context);
    return;
  }
  if (std::set<TypeKey> seen; type.kind == Kind::Array &&
                              contains(catalog_, key, [](const TypeKey&, const Type& part) { return part.user; }) &&
                              (context.overwritten || needs_havoc(key, seen))) {
    return builder.for_each_element(address, type.count, catalog_.type(type.element).size,
                                    [&](Value* element) { havoc(builder, element, type.element, context); });
  }
  if (havoc_cell(builder, address, type, context)) return;
  const bool points = type.kind == Kind::Pointer || type.family == Family::SharedPointer;
  const bool transparent = type.kind == Kind::Record && !type.foreign && !type.is_union && !type.fields.empty();
  const bool written = (context.overwritten || writers_.earlier(context.key)) && !type.reference;
  if (transparent && (!written || &unwrapped(catalog_, type) != &type || type.family == Family::UniquePointer)) {
    context.owning = context.owning || type.family == Family::UniquePointer;
    for (const Field& field : type.fields) havoc(builder, builder.at(address, field.offset), field.type, context);
  } else if (written) {
    unknowns_.fill(builder, address, key, context.name, as_written_earlier(context.key));
    // Handlers that set a pointer themselves must be ready to find it unset.
    if (points && writers_.by_handlers(context.key)) {
      builder.pick(context.name, {"set", "null"}, [&](std::size_t index) {
        if (index == 1) builder.CreateStore(emit(builder, "chosen_null", builder.getPtrTy(), {}), address);
      });
    }
  } else if (points) {
    if (type.family == Family::SharedPointer) pin_if_handed_out(builder, address, type);
    havoc_pointer(builder, address, type.element, context);
  } else if (type.family == Family::Sequence || type.family == Family::Map) {
    const auto changed = [&](const Field& field) { return writers_.earlier(field.key); };
    if (std::ranges::any_of(catalog_.type(type.element).fields, changed))
      program_.assumptions.insert(kKeptElements.sentence(context.name));
  }
}

}  // namespace riffle::extractor
