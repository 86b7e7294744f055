#include "extractor/prepare/stubs.hpp"

#include <fmt/core.h>
#include <llvm/ADT/StringSet.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/InstIterator.h>

#include <algorithm>

#include "extractor/bind/types.hpp"
#include "extractor/prepare/contexts.hpp"
#include "extractor/prepare/coroutines.hpp"
#include "extractor/prepare/frames.hpp"
#include "extractor/prepare/stand_ins.hpp"
#include "support/error.hpp"

namespace riffle::extractor {

using llvm::Value;
using Kind = Type::Kind;
using Role = Function::Role;

namespace {

constexpr int kMaxHandedDepth = 2;

// Allocation succeeds, so of the standard library only what checks its arguments may throw.
bool library_may_throw(llvm::StringRef name) {
  static const llvm::StringSet<> kChecking{"at",    "substr", "stoi", "stol", "stoll",
                                           "stoul", "stoull", "stof", "stod", "basic_regex"};
  return kChecking.contains(name.substr(name.rfind(':') + 1)) || name.contains("filesystem::") ||
         name.contains("asio::") || name == "__riffle::awaited";
}

bool is_callback(const Function& function) {
  return function.name == "__riffle::callback" || function.name == "__riffle::counted_callback";
}

void mark_answers(llvm::Function& stub) {
  for (llvm::Instruction& instruction : llvm::instructions(stub)) {
    if (is(instruction, Intrinsic::Unknown) || is(instruction, Intrinsic::Forget))
      set_text(instruction, kAnswerMetadata, "yes");
  }
}

std::string shown_name(const Function& function) {
  static const llvm::StringMap<const char*> kModels{{"__riffle::unknown", "a value from the library"},
                                                    {"__riffle::awaited", "the awaited operation"},
                                                    {"__riffle::runs_at_once", "whether the task runs at once"}};
  const char* known = is_callback(function) ? "the callback" : kModels.lookup(function.name);
  return known ? known : function.name + "()";
}

}  // namespace

bool Stubs::counted(const llvm::Function& function) const {
  return std::ranges::any_of(program_.bindings.cells,
                             [&](const BoundCell& cell) { return cell.functions.contains(function.getName().str()); });
}

void Stubs::may_throw(Builder& builder, const std::string& name, bool always) {
  Value* throws = builder.unknown(
      builder.getInt1Ty(), {name, {.enumerators = {{0, "returns"}, {1, "throws"}}}, model::Domain::between(0, 1)});
  emit(builder, "may_throw", nullptr, {builder.getInt32(always ? 1 : 0), throws});
}

// What an object leads to is handed over with it: through a callable, a smart pointer, a span or a plain struct.
void Stubs::hand_contents(Builder& builder, Value* address, const TypeKey& key, const Handing& handing) {
  const Type& type = catalog_.type(key);
  const auto probe = [&](Value* function, Value* closure) {
    if (handing.call) emit(builder, "probe", nullptr, {handing.call, function, closure});
  };
  if (handing.call) {
    hand_coroutine(builder, address, type);
    hand_context(builder, address, type);
  }
  if (type.family == Family::Callable) {
    program_.representations.require_model(type);
    Value* target = builder.load_pointer(address);
    probe(builder.load_pointer(target), target);
  } else if (type.kind == Kind::Pointer && catalog_.type(type.element).kind == Kind::Function) {
    probe(builder.load_pointer(address), builder.null());
  } else if (type.user && type.callable) {
    bool found = false;
    for (const auto& [symbol, method] : catalog_.functions) {
      if (!method.user || !method.name.ends_with("operator()") || method.parameters.empty() ||
          catalog_.type(method.parameters[0].type).element != key)
        continue;
      if (llvm::Function* function = program_.module.getFunction(symbol)) probe(function, address);
      found = true;
    }
    if (!found && handing.call)
      builder.unsupported(builder.null(), "a generic lambda that is handed to a function with no body");
  } else if (type.kind == Kind::Pointer || type.family == Family::SharedPointer) {
    if (handing.depth < kMaxHandedDepth)
      hand_pointer(builder, builder.load_pointer(address), type, {handing.call, handing.name, handing.depth + 1});
  } else if (!type.is_union && !objects_.population().essential(key)) {
    for (const Field& field : type.fields)
      hand_contents(builder, builder.at(address, field.offset), field.type, handing);
  }
}

void Stubs::hand_pointer(Builder& builder, Value* address, const Type& pointer, const Handing& handing) {
  const Type& pointee = catalog_.type(pointer.element);
  const bool buffer = !pointer.reference && pointee.kind != Kind::Record;
  const std::int64_t size = !buffer ? pointee.size : pointee.size > 1 ? -pointee.size : 0;
  const bool callable = pointee.family == Family::Callable || pointee.closure;
  const bool writes = !pointer.to_const && !callable && pointee.family != Family::Executor && (size != 0 || buffer);
  if (handing.call && writes)
    emit(builder, "hand", nullptr,
         {handing.call, builder.getInt32(pointee.user ? 1 : 0), address, builder.getInt64(size)});
  builder.when(builder.is_object(address), [&] {
    if (!handing.self && !buffer) hand_contents(builder, address, pointer.element, handing);
    if (!writes) return;
    if (buffer) builder.forget(address, size);
    const bool keeps_shape = pointee.user && (handing.self || objects_.population().essential(pointer.element));
    unknowns_.fill(builder, address, pointer.element, handing.name,
                   {.extent = keeps_shape ? Style::Extent::Contents : Style::Extent::All});
  });
}

void Stubs::hand_parameter(Builder& builder, llvm::Function& function, const Function& described, std::size_t index,
                           Value* call) {
  const Parameter& parameter = described.parameters[index];
  const Type& type = catalog_.type(parameter.type);
  const Handing handing{
      call, fmt::format("{} after {}", parameter.name.empty() ? "an argument" : parameter.name, shown_name(described)),
      0, index == 0 && described.role != Role::Free};
  if (handing.self && described.role == Role::Constructor) {
    const Type& made = catalog_.type(type.element);
    unknowns_.fill(builder, function.getArg(0), type.element, handing.name, {});
    if (llvm::GlobalVariable* table = made.user ? program_.module.getNamedGlobal(made.vtable) : nullptr) {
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

void Stubs::write_result(Builder& builder, llvm::Function& function, const Function& described,
                         const spec::Directive* replaced) {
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
  } else {
    // An accessor gives the same object each time, and a lookup may not.
    const bool accessor = described.user && described.parameters.size() == (described.role == Role::Free ? 0 : 1);
    const std::int64_t path = type.closure ? -1 : accessor ? model::text_token(described.name) : 0;
    unknowns_.fill(builder, memory, described.result, name, {.element = !described.user, .path = path});
  }
  if (returned->isIntegerTy(1)) {
    builder.CreateRet(builder.CreateTrunc(builder.CreateLoad(builder.getInt8Ty(), memory), returned));
  } else if (!returned->isVoidTy()) {
    builder.CreateRet(builder.CreateLoad(returned, memory));
  }
}

void Stubs::write_fitting(Builder& builder, const Function& described) {
  std::vector<llvm::Function*> candidates;
  std::vector<std::string> names;
  for (const auto& [symbol, other] : catalog_.functions) {
    if (other.name != "__riffle::candidate" || other.result != described.result) continue;
    const Type& callable = catalog_.type(other.type);
    llvm::Function* function = program_.module.getFunction(symbol);
    if (!function ||
        !(callable.kind == Kind::Pointer || contains(catalog_, other.type, [](const TypeKey&, const Type& part) {
            return part.user || part.kind == Kind::Other;
          })))
      continue;
    candidates.push_back(function);
    names.push_back(callable.closure ? "the lambda at " + callable.key : callable.name);
  }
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
  for (std::size_t index = 0; described.has_signature && index < described.parameters.size(); ++index) {
    hand_parameter(builder, function, described, index, call);
  }
  if (function.doesNotReturn()) {
    if (described.may_throw && (user || !described.standard)) emit(builder, "rethrow", nullptr, {builder.null()});
    if (!described.may_throw && user) emit(builder, "exit", nullptr, {});
    builder.CreateUnreachable();
    return;
  }
  if (described.may_throw && (user || !described.standard || library_may_throw(described.name))) {
    may_throw(builder, shown_name(described), false);
  }
  write_result(builder, function, described, nullptr);
}

void Stubs::define(llvm::Function& function) {
  if (workshop_.complete(function)) return;
  const std::string symbol = function.getName().str();
  const Function anonymous{.name = symbol, .standard = true};
  const Function& described = catalog_.function(symbol) ? *catalog_.function(symbol) : anonymous;
  const auto replaced = program_.bindings.replaced.find(symbol);
  const bool stands_in = program_.bindings.stores.contains(symbol) || program_.bindings.spawns.contains(symbol);
  const bool foreign_coroutine = function.isPresplitCoroutine() && !start_of_coroutine(program_, function);
  if (replaced != program_.bindings.replaced.end() || stands_in || foreign_coroutine) {
    function.deleteBody();
    function.setSplittedCoroutine();
  }
  if (function.isDeclaration()) {
    workshop_.write(function, [&](Builder& builder) {
      if (replaced != program_.bindings.replaced.end()) {
        program_.assumptions.insert(
            fmt::format("{} does nothing{}, as the spec says.", replaced->second->name,
                        replaced->second->values.empty() ? "" : " but return the given values"));
        write_result(builder, function, described, replaced->second);
      } else if (stands_in) {
        if (described.may_throw && program_.bindings.stores.contains(symbol))
          may_throw(builder, shown_name(described), false);
        write_stand_in(program_, workshop_, builder, function);
      } else if (foreign_coroutine || described.broken) {
        builder.unsupported(builder.null(), foreign_coroutine
                                                ? "a generator, or a coroutine whose result is more than a handle"
                                                : "this use of the library");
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
      mark_answers(function);
  }
  Builder builder(program_, &*function.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
  llvm::DISubprogram* source = function.getSubprogram();
  builder.SetCurrentDebugLocation(source ? llvm::DILocation::get(function.getContext(), source->getLine(), 1, source)
                                         : nullptr);
  for (std::size_t cell = 0; cell < program_.bindings.cells.size(); ++cell) {
    if (program_.bindings.cells[cell].functions.contains(symbol))
      emit(builder, "count", nullptr, {workshop_.counter(cell)});
  }
  if (program_.bindings.may_throw.contains(symbol)) may_throw(builder, shown_name(described), true);
}

void Stubs::hand_variadic_arguments(llvm::CallBase& call) {
  const llvm::Function* callee = direct_callee(call);
  const Function* described = program_.described(*callee);
  const llvm::StringRef name = callee->getName();
  const bool prints = name.contains_insensitive("print") || name.contains_insensitive("log");
  if (!described || prints || program_.bindings.replaced.contains(name.str())) return;
  Builder builder(program_, &call);
  program_.outside.push_back({described->name, false});
  for (Value* argument : llvm::drop_begin(call.args(), callee->arg_size())) {
    if (!argument->getType()->isPointerTy() || llvm::isa<llvm::ConstantPointerNull>(argument)) continue;
    emit(builder, "hand", nullptr,
         {builder.getInt64(program_.outside.size() - 1), builder.getInt32(0), argument, builder.getInt64(0)});
    builder.forget(argument, 0);
  }
}

llvm::Function* Stubs::entry(std::size_t index) {
  llvm::Type* number = llvm::Type::getInt64Ty(program_.module.getContext());
  return workshop_.function(
      fmt::format("handler.{}", index), workshop_.nothing(), {number}, [this, index](Builder& builder) {
        const spec::Handler& handler = program_.spec.handlers[index];
        const std::vector<std::string>& symbols = program_.bindings.handlers[index];
        std::vector<std::string> names;
        for (const std::string& symbol : symbols) names.push_back(catalog_.function(symbol)->name);
        builder.pick("the function", names, [&](std::size_t chosen) {
          const Function& described = *catalog_.function(symbols[chosen]);
          const std::size_t skipped = described.role == Role::Free ? 0 : 1;
          const auto given = [&](std::size_t position, Value* memory) {
            if (!handler.arguments || position < skipped) return false;
            const spec::Argument& argument = (*handler.arguments)[position - skipped];
            const Parameter& parameter = described.parameters[position];
            if (argument.kind == spec::Argument::Kind::OneOf) {
              const std::size_t first = program_.unknowns.size();
              unknowns_.fill_with_one_of(builder, memory, parameter.type, parameter.name, argument.choices, handler.at);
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
            builder.CreateCall(workshop_.runtime("enter"), {workshop_.strand(handler.strand)});
          llvm::CallInst* call = unknowns_.call(builder, *program_.module.getFunction(symbols[chosen]), {}, given);
          if (call) await_handler(program_, builder, *call, described.result);
          if (symbols[chosen] == "main") emit(builder, "exit", nullptr, {});
        });
      });
}

llvm::Function* Stubs::callable(const std::string& symbol, const std::string& spec_symbol) {
  llvm::Function* evaluate = program_.module.getFunction(symbol);
  llvm::GlobalVariable* spec = program_.module.getNamedGlobal(spec_symbol);
  return workshop_.function("callable." + symbol, evaluate->getReturnType(), {},
                            [=](Builder& builder) { builder.CreateRet(builder.CreateCall(evaluate, {spec})); });
}

llvm::Function* Stubs::prober(llvm::Function& callback) {
  return workshop_.function(
      "probe." + callback.getName().str(), workshop_.nothing(), {workshop_.pointer()},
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
