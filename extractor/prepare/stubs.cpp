#include "extractor/prepare/stubs.hpp"

#include "extractor/variable_names.hpp"

#include <fmt/core.h>
#include <llvm/ADT/StringSet.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Support/SaveAndRestore.h>

#include <algorithm>

#include "extractor/bind/types.hpp"
#include "extractor/library/candidates.hpp"
#include "extractor/prepare/c_resources.hpp"
#include "extractor/prepare/clocks.hpp"
#include "extractor/prepare/contexts.hpp"
#include "extractor/prepare/coroutines.hpp"
#include "extractor/prepare/frames.hpp"
#include "extractor/prepare/lifetimes.hpp"
#include "extractor/prepare/lock_effects.hpp"
#include "extractor/prepare/marks.hpp"
#include "extractor/prepare/stand_ins.hpp"
#include "support/error.hpp"

namespace riffle::extractor {

using llvm::Value;
using Kind = Type::Kind;
using Role = Function::Role;

namespace {

// Fewer targets of a callback are always followed.
constexpr std::size_t kManyTargets = 8;

// Allocation succeeds, so of the standard library only what checks its arguments may throw. caveats.cpp lists that.
bool library_may_throw(llvm::StringRef name, const Catalog& catalog) {
  static const llvm::StringSet<> kChecking{
      "at",    "substr",      "stoi",   "stol",          "stoll",   "stoul",      "stoull",      "stof",      "stod",
      "stold", "basic_regex", "locale", "random_device", "vformat", "vformat_to", "locate_zone", "exceptions"};
  // Once a program sets a stream's exception mask, any operation on a stream may throw.
  const auto sets_mask = [](const auto& entry) {
    return entry.second.standard && entry.second.name.ends_with(">::exceptions");
  };
  const bool on_stream = name.contains("stream<") || name.contains("basic_ios<") || name.ends_with("::getline") ||
                         name.ends_with("::operator>>") || name.ends_with("::operator<<");
  if (on_stream && std::ranges::any_of(catalog.functions, sets_mask)) return true;
  return kChecking.contains(name.substr(name.rfind(':') + 1)) || name.contains("filesystem::") ||
         name.contains("asio::") || name == "__riffle::awaited";
}

const model::Assumed kReplaced{"Calls", "{function} does nothing{but what it returns}, as the spec says."};
const model::Wider kComposedText{"Strings", "This depends on the letters that {function} wrote, which are not known."};
const model::Assumed kDistinctArguments{"Objects", "The parameters of {handler} refer to different objects."};

const model::Assumed kLocksBySpec{"The spec", "{function} works a mutex and does nothing else, as the spec says."};
const model::Assumed kLocksByName{"Scans",
                                  "{function} has no body here, and works a recursive mutex as its name says."};
const model::Wider kLockingResult{"Libraries",
                                  "It rests on what a function gives besides taking or releasing its lock."};

const model::Wider kReturnsAtOnce{"Calls", "{function} has no body here, and may wait where riffle lets it return."};

const model::Assumed kStaysValid{"Lifetimes",
                                 "What {function} hands out is still valid when it is used, and its uses do not race."};

/// Whether it gives a way into an object of a standard class that has no model, as `wstring::c_str` does.
bool hands_out_contents(const Function& function, const Catalog& catalog) {
  static const llvm::StringSet<> kAccessors{"c_str",  "data",  "native", "view", "begin",     "cbegin",
                                            "rbegin", "front", "back",   "at",   "operator[]"};
  return function.standard && function.role == Role::Method && function.has_signature &&
         !is_scalar(catalog.type(function.result)) &&
         kAccessors.contains(llvm::StringRef(function.name).rsplit("::").second);
}

/// Whether two parameters could refer to one object that the function may write, where riffle makes two.
bool may_alias(const Function& function, const Catalog& catalog, Population& population) {
  std::map<TypeKey, bool> writable;
  for (const Parameter& parameter : function.parameters) {
    const Type& type = catalog.type(parameter.type);
    if ((type.kind != Kind::Pointer && type.family != Family::SharedPointer) || population.shared(type.element))
      continue;
    const auto [other, first] = writable.try_emplace(type.element, !type.to_const);
    if (!first && (other->second || !type.to_const)) return true;
  }
  return false;
}

/// Whether its result follows from its arguments, as a hash does and a clock, a stream or a random engine does not.
bool computes(const llvm::Function& function, const Function& described, const Catalog& catalog) {
  const auto has_state = [&](const Parameter& parameter) {
    const Type& type = catalog.type(parameter.type);
    return type.kind == Kind::Pointer && !type.to_const && catalog.type(type.element).kind == Kind::Record;
  };
  if (described.user || described.parameters.empty() || llvm::StringRef(described.name).starts_with("__riffle::") ||
      llvm::StringRef(described.name).contains("asio::") || llvm::StringRef(described.name).contains("filesystem::"))
    return false;
  return function.onlyReadsMemory() || (described.standard && std::ranges::none_of(described.parameters, has_state));
}

/// Whether it writes letters that follow from its arguments, as snprintf does and fgets does not.
bool composes_text(const Function& function) {
  static const llvm::StringSet<> kComposing{"sprintf", "snprintf", "vsprintf", "vsnprintf", "strftime", "strcpy",
                                            "stpcpy",  "strncpy",  "strlcpy",  "strcat",    "strncat",  "strlcat"};
  return !function.user && kComposing.contains(function.name);
}

/// Whether it is one of the C library's that give any number of 31 bits.
bool draws_31_bits(const Function& function) {
  static const llvm::StringSet<> kDrawing{"rand", "rand_r", "random", "lrand48", "nrand48"};
  return !function.user && kDrawing.contains(function.name);
}

void mark_unknowns(llvm::Function& stub, const char* mark) {
  for (llvm::Instruction& instruction : llvm::instructions(stub)) {
    if (is(instruction, Intrinsic::Unknown) || instruction.getMetadata(kUnseenMetadata))
      set_text(instruction, mark, "yes");
  }
}

std::string tell_broken(const Function& function) {
  return fmt::format("this use of {}{}, which it cannot compile for these types", function.name, function.signature);
}

}  // namespace

bool is_callback(const Function& function) {
  return function.name == "__riffle::callback" || function.name == "__riffle::counted_callback";
}

std::string shown_name(const Function& function) {
  static const llvm::StringMap<const char*> kModels{
      {"__riffle::unknown", "a value from the library"}, {"__riffle::derived", "a value from the library"},
      {"__riffle::steady_now", "the steady clock"},      {"__riffle::wall_now", "the wall clock"},
      {"__riffle::awaited", "the awaited operation"},    {"__riffle::runs_at_once", "whether the task runs at once"}};
  const char* known = is_callback(function) ? "the callback" : kModels.lookup(function.name);
  return known ? known : function.name + "()";
}

bool Stubs::counted(const llvm::Function& function) const {
  return std::ranges::any_of(program_.bindings.cells,
                             [&](const BoundCell& cell) { return cell.functions.contains(function.getName().str()); });
}

void Stubs::may_throw(Builder& builder, const std::string& name, bool always) {
  const llvm::SaveAndRestore<const model::Wider*> free_choice(builder.doubt, nullptr);
  Value* throws = builder.unknown(
      builder.getInt1Ty(), {name, {.enumerators = {{0, "returns"}, {1, "throws"}}}, model::Domain::between(0, 1)});
  emit(builder, "may_throw", nullptr, {builder.getInt32(always ? 1 : 0), throws});
}

void Stubs::write_result(Builder& builder, llvm::Function& function, const Function& described,
                         const spec::Directive* replaced, Value* answers) {
  llvm::Type* returned = function.getReturnType();
  const std::string name = shown_name(described);
  if (!described.has_signature) {
    if (function.hasStructRetAttr()) builder.forget(function.getArg(0), 0);
    if (!returned->isVoidTy()) builder.CreateRet(builder.unknown(returned, name));
    return;
  }
  const Type& type = catalog_.type(described.result);
  Value* memory = described.result_in_memory ? function.getArg(0) : builder.scratch(type.size);
  if (replaced && replaced->kind == spec::Directive::Kind::Returns) {
    unknowns_.fill_with_one_of(builder, memory, described.result, name, replaced->values, replaced->at);
  } else if (draws_31_bits(described)) {
    const spec::Constant any = spec::Range{0, std::numeric_limits<std::int32_t>::max()};
    unknowns_.fill_with_one_of(builder, memory, described.result, name, std::span(&any, 1), {});
  } else {
    // An accessor gives the same object each time, and a lookup may not.
    const bool accessor = described.user && described.parameters.size() == (described.role == Role::Free ? 0 : 1);
    const std::int64_t path = type.closure ? -1 : accessor ? model::text_token(described.name) : 0;
    const bool derived = described.name == "__riffle::derived";
    const auto make = [&] {
      unknowns_.fill(builder, memory, described.result, name,
                     {.element = !described.user, .path = path, .derived = derived});
    };
    answers ? unknowns_.hidden_state().answer(builder, function, described, answers, memory, make) : make();
    if (derived) mark_derived(function);
  }
  if (returned->isIntegerTy(1)) {
    builder.CreateRet(builder.CreateTrunc(builder.CreateLoad(builder.getInt8Ty(), memory), returned));
  } else if (!returned->isVoidTy()) {
    builder.CreateRet(builder.CreateLoad(returned, memory));
  }
}

void Stubs::write_fitting(Builder& builder, const Function& described) {
  // The library's wrappers, such as std::bind's and std::ref's, hold a pointer to what they call.
  const auto leads_to_users_code = [&](const TypeKey&, const Type& part) {
    const Type& target = catalog_.type(part.element);
    return part.user || part.kind == Kind::Other ||
           (part.kind == Kind::Pointer && (target.kind == Kind::Function || (target.user && target.callable)));
  };
  std::vector<llvm::Function*> candidates;
  std::vector<std::string> names;
  for (const auto& [symbol, other] : catalog_.functions) {
    if (!is_candidate(other) || other.result != described.result) continue;
    const Type& callable = catalog_.type(other.type);
    llvm::Function* function = program_.linked(symbol);
    if (!function || !contains(catalog_, other.type, leads_to_users_code)) continue;
    candidates.push_back(function);
    names.push_back(callable.closure ? "the lambda at " + callable.key : callable.name);
  }
  if (candidates.size() >= kManyTargets && !targets_.follow(builder, candidates.size())) candidates.clear();
  builder.CreateRet(candidates.empty() ? builder.null()
                                       : builder.pick_pointer("the callback", names, [&](std::size_t index) {
                                           return builder.CreateCall(candidates[index]);
                                         }));
}

void Stubs::write_outside(Builder& builder, llvm::Function& function, const Function& described) {
  const bool harmless =
      counted(function) || (described.name.starts_with("__riffle::") && described.name != "__riffle::callback");
  const bool user = described.user || is_callback(described);
  Value* call = nullptr;
  if (!harmless) {
    program_.outside.push_back({is_callback(described) ? "a callback" : described.name, user});
    call = builder.getInt64(program_.outside.size() - 1);
    if (user) emit(builder, "outside", nullptr, {call});
  }
  if (program_.checks_outcomes() && described.name == "__riffle::callback") {
    llvm::GlobalVariable* calls = synthesizer_.variable("calls." + function.getName().str(), builder.getInt64Ty());
    calls->setMetadata(kVariableMetadata, variable_metadata(calls->getContext(), model::kCallsOfCallbacks));
    emit(builder, "count", nullptr, {calls});
  }
  const bool sees_lives = program_.checks_memory() && !described.user;
  if (sees_lives && write_release(builder, described)) return;
  if (sees_lives && hands_out_contents(described, catalog_))
    program_.assumptions.insert(kStaysValid.sentence(described.name));
  if (call && unknown_locks_.synchronizes(described)) {
    hand_synchronizer(builder, call);
  } else if (call) {
    unknown_locks_.watch_for_overlap(builder, function, described);
    if (unknown_locks_.waits(described)) builder.approximate(kReturnsAtOnce, described.name);
  }
  unknowns_.hidden_state().write_cases(builder, function, described, [&](const model::Wider* doubt, Value* answers) {
    builder.doubt = doubt;
    write_effects(builder, function, described, call, answers);
    builder.doubt = nullptr;
  });
}

void Stubs::write_locking(Builder& builder, llvm::Function& function, const Function& described) {
  program_.outside.push_back({described.name, false});
  Value* call = builder.getInt64(program_.outside.size() - 1);
  if (described.locks_by_spec) program_.assumptions.insert(kLocksBySpec.sentence(described.name));
  if (program_.bindings.locks_by_name.contains(function.getName().str()))
    program_.assumptions.insert(kLocksByName.sentence(described.name));
  builder.doubt = &kLockingResult;
  for (std::size_t index = 0; described.has_signature && index < described.parameters.size(); ++index) {
    const bool made = index == 0 && described.role == Role::Constructor;
    if (made || !leads_to_its_lock(described, index)) hand_parameter(builder, function, described, index, call);
  }
  // A guard that is returned is made before it is given its lock.
  if (described.result_in_memory) write_result(builder, function, described, nullptr);
  Value* succeeded = write_lock_effects(program_, synthesizer_, builder, function, described);
  auto* returned = llvm::dyn_cast<llvm::IntegerType>(function.getReturnType());
  if (succeeded && returned) {
    const std::int64_t success =
        std::ranges::find(described.locking, LockEffect::Kind::Try, &LockEffect::kind)->success;
    builder.CreateRet(builder.CreateSelect(succeeded, llvm::ConstantInt::get(returned, success),
                                           llvm::ConstantInt::get(returned, success == 0 ? 1 : 0)));
  } else if (!described.result_in_memory) {
    write_result(builder, function, described, nullptr);
  }
}

void Stubs::write_effects(Builder& builder, llvm::Function& function, const Function& described, Value* call,
                          Value* answers) {
  const bool user = described.user || is_callback(described);
  const bool sees_lives = program_.checks_memory() && !described.user;
  const std::size_t first_unknown = program_.unknowns.size();
  if (program_.checks_memory()) mark_birth_in_stub(program_, builder, described);
  for (std::size_t index = 0; described.has_signature && index < described.parameters.size(); ++index) {
    hand_parameter(builder, function, described, index, call);
  }
  if (composes_text(described)) {
    for (model::Unknown& written : llvm::drop_begin(program_.unknowns, first_unknown))
      written.doubt = kComposedText.sentence(described.name);
  }
  // This variant of a destructor also frees its object.
  if (program_.checks_memory() && described.role == Role::Destructor && function.getName().contains("D0Ev"))
    builder.change_life(model::LifeEvent::Free, function.getArg(0), 0);
  if (function.doesNotReturn()) {
    if (described.may_throw && (user || !described.standard)) emit(builder, "rethrow", nullptr, {builder.null()});
    if (!described.may_throw && user) emit(builder, "exit", nullptr, {});
    builder.CreateUnreachable();
    return;
  }
  if (described.may_throw && (user || !described.standard || library_may_throw(described.name, catalog_))) {
    may_throw(builder, shown_name(described), false);
  }
  if (sees_lives) use_static_state(synthesizer_, builder, described);
  if (write_clock_function(synthesizer_, builder, function, described)) return;
  if (!sees_lives || !write_allocation(builder, described))
    write_result(builder, function, described, nullptr, answers);
  if (sees_lives) lend_static_state(synthesizer_, builder, described);
  if (sees_lives) point_into_text(builder, described);
}

void Stubs::define(llvm::Function& function) {
  if (synthesizer_.complete(function)) return;
  const std::string symbol = function.getName().str();
  const Function anonymous{.name = symbol, .standard = true};
  const Function& described = catalog_.function(symbol) ? *catalog_.function(symbol) : anonymous;
  const auto replaced = program_.bindings.replaced.find(symbol);
  const bool stands_in = program_.bindings.stores.contains(symbol) || program_.bindings.spawns.contains(symbol);
  const bool foreign_coroutine = function.isPresplitCoroutine() && !start_of_coroutine(program_, function);
  const LibraryCode::Choice choice = program_.library_code.choose(function);
  if (replaced != program_.bindings.replaced.end() || stands_in || foreign_coroutine || described.locks_by_spec ||
      choice != LibraryCode::Choice::Follow) {
    function.deleteBody();
    function.setSplittedCoroutine();
  }
  const bool followed = !function.isDeclaration();
  if (!followed) {
    synthesizer_.write(function, [&](Builder& builder) {
      if (replaced != program_.bindings.replaced.end()) {
        program_.assumptions.insert(kReplaced.sentence(
            replaced->second->name, replaced->second->values.empty() ? "" : " but return the given values"));
        write_result(builder, function, described, replaced->second);
      } else if (stands_in) {
        if (described.may_throw && program_.bindings.stores.contains(symbol))
          may_throw(builder, shown_name(described), false);
        write_stand_in(program_, synthesizer_, builder, function);
      } else if (!described.locking.empty()) {
        write_locking(builder, function, described);
      } else if (foreign_coroutine || described.broken) {
        builder.unsupported(builder.null(), foreign_coroutine
                                                ? "a generator, or a coroutine whose result is more than a handle"
                                                : tell_broken(described));
        builder.CreateUnreachable();
      } else if (described.name == "__riffle::blank") {
        if (described.result_in_memory)
          builder.CreateMemSet(function.getArg(0), builder.getInt8(0),
                               std::min<std::int64_t>(catalog_.type(described.result).size, 8), {});
        if (!function.getReturnType()->isVoidTy())
          builder.CreateRet(llvm::Constant::getNullValue(function.getReturnType()));
      } else if (described.name == "__riffle::fitting") {
        write_fitting(builder, described);
      } else {
        write_outside(builder, function, described);
      }
    });
    if (described.user || is_callback(described) || replaced != program_.bindings.replaced.end())
      mark_unknowns(function, kAnswerMetadata);
    else if (computes(function, described, catalog_))
      mark_unknowns(function, kComputedMetadata);
    for (llvm::Instruction& instruction : llvm::instructions(function)) {
      if (choice == LibraryCode::Choice::LeaveForNow &&
          (primitive_of(instruction) || llvm::isa<llvm::CallBase>(instruction)))
        set_text(instruction, kLeftOutMetadata, symbol);
    }
  }
  Builder builder(program_, &*function.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
  builder.at_start_of(function);
  if (followed) unknowns_.hidden_state().change_parameters(builder, function, described);
  for (std::size_t cell = 0; cell < program_.bindings.cells.size(); ++cell) {
    if (program_.bindings.cells[cell].functions.contains(symbol))
      emit(builder, "count", nullptr, {synthesizer_.counter(cell)});
  }
  if (program_.bindings.may_throw.contains(symbol)) may_throw(builder, shown_name(described), true);
}

llvm::GlobalVariable* Stubs::results_of(std::size_t handler) const {
  return synthesizer_.find_variable(fmt::format("results.{}", handler));
}

void Stubs::keep_result(Builder& builder, llvm::CallInst& call, const Function& described, std::size_t handler) {
  if (catalog_.type(described.result).awaitable) return;
  const auto keep = [&](Value* value, Value* address) {
    if (value->getType()->isIntegerTy(1)) value = builder.CreateZExt(value, builder.getInt8Ty());
    set_text(*builder.CreateStore(value, address), kResultMetadata, "yes");
  };
  // A call that throws leaves null, so one with no result differs from that too.
  Value* result = described.result.empty()     ? builder.getInt64(1)
                  : described.result_in_memory ? call.getArgOperand(0)
                                               : builder.allocate();
  if (auto* parts = llvm::dyn_cast<llvm::StructType>(call.getType())) {
    for (unsigned part = 0; part < parts->getNumElements(); ++part)
      keep(builder.CreateExtractValue(&call, part), builder.at(result, std::int64_t{8} * part));
  } else if (!call.getType()->isVoidTy()) {
    keep(&call, result);
  }
  llvm::GlobalVariable* all = synthesizer_.variable(fmt::format("results.{}", handler),
                                                    llvm::ArrayType::get(builder.getPtrTy(), spec::kMaxThreads));
  keep(result, builder.CreateGEP(builder.getPtrTy(), all, builder.argument(0)));
}

llvm::Function* Stubs::entry(std::size_t index) {
  llvm::Type* number = llvm::Type::getInt64Ty(program_.module.getContext());
  llvm::Function* function = synthesizer_.function(
      fmt::format("handler.{}", index), synthesizer_.nothing(), {number}, [this, index](Builder& builder) {
        const spec::Handler& handler = program_.spec.handlers[index];
        const std::vector<std::string>& symbols = program_.bindings.handlers[index];
        std::vector<std::string> names;
        for (const std::string& symbol : symbols) names.push_back(catalog_.function(symbol)->name);
        builder.pick("the function", names, [&](std::size_t chosen) {
          const Function& described = *catalog_.function(symbols[chosen]);
          if (may_alias(described, catalog_, objects_.population()))
            program_.assumptions.insert(kDistinctArguments.sentence(described.name));
          const std::size_t skipped = described.role == Role::Free ? 0 : 1;
          const TypeKey& dying = handler.is_destructor() ? receiver_of(catalog_, symbols[chosen]) : TypeKey();
          Value* object = dying.empty() ? nullptr : objects_.take_last(builder, dying, builder.argument(0));
          const auto given = [&](std::size_t position, Value* memory) {
            if (object) return builder.CreateStore(object, memory) != nullptr;
            if (!handler.arguments || position < skipped) return false;
            const spec::Argument& argument = (*handler.arguments)[position - skipped];
            const Parameter& parameter = described.parameters[position];
            if (const std::size_t first = program_.unknowns.size();
                unknowns_.give_constants(builder, handler, described, position, memory)) {
              if (first < program_.unknowns.size()) program_.unknowns.back().argument_of = static_cast<int>(index);
            } else if (argument.kind == spec::Argument::Kind::InstanceIndex) {
              const Type& declared = catalog_.type(parameter.type);
              const Type& type = declared.reference ? catalog_.type(declared.element) : declared;
              if (!is_scalar(type) || type.kind == Kind::Real)
                throw InputError("{}: '{}' is a {}, so it cannot be instance_index", handler.at.str(), parameter.name,
                                 type.name);
              if (declared.reference) memory = builder.CreateStore(builder.allocate(), memory)->getValueOperand();
              builder.CreateStore(builder.argument(0), memory);
            }
            return argument.kind != spec::Argument::Kind::Any;
          };
          if (!handler.strand.empty())
            builder.CreateCall(synthesizer_.runtime("enter"), {synthesizer_.strand(handler.strand)});
          llvm::CallInst* call =
              unknowns_.call(builder, *program_.module.getFunction(symbols[chosen]), {.given = true}, given);
          if (call && program_.checks_outcomes()) keep_result(builder, *call, described, index);
          if (call) await_handler(program_, builder, *call, described.result);
          if (object && program_.checks_memory())
            builder.change_life(model::LifeEvent::End, object, catalog_.type(dying).size);
          if (symbols[chosen] == "main") emit(builder, "exit", nullptr, {});
        });
      });
  function->addFnAttr(kHandlerEntry);
  return function;
}

llvm::Function* Stubs::callable(const std::string& symbol, const std::string& spec_symbol) {
  llvm::Function* evaluate = program_.module.getFunction(symbol);
  llvm::GlobalVariable* spec = program_.module.getNamedGlobal(spec_symbol);
  return synthesizer_.function("callable." + symbol, evaluate->getReturnType(), {},
                               [=](Builder& builder) { builder.CreateRet(builder.CreateCall(evaluate, {spec})); });
}

llvm::Function* Stubs::prober(llvm::Function& callback) {
  return synthesizer_.function(
      "probe." + callback.getName().str(), synthesizer_.nothing(), {synthesizer_.pointer()},
      [this, &callback](Builder& builder) {
        const Function* described = program_.described(callback);
        if (!described || !described->has_signature) return;
        const bool has_closure = described->role != Role::Free || described->standard;
        unknowns_.call(builder, callback, {.path = -1}, [&](std::size_t parameter, Value* memory) {
          return has_closure && parameter == 0 && builder.CreateStore(builder.argument(0), memory);
        });
      });
}

}  // namespace riffle::extractor
