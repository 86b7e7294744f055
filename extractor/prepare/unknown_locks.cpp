#include "extractor/prepare/unknown_locks.hpp"

#include <llvm/ADT/StringExtras.h>

#include "extractor/bind/types.hpp"
#include "spec/names.hpp"

namespace riffle::extractor {

using llvm::Value;
using Role = Function::Role;

namespace {

const model::Assumed kNoLock{"Libraries",
                             "{class} is no lock, so the calls on it do not wait. If it is one, say so with "
                             "riffle::mutex_class."};

const TypeKey* library_object(const Catalog& catalog, const Parameter& parameter) {
  const Type& type = catalog.type(parameter.type);
  const Type& object = catalog.type(type.element);
  return type.kind == Type::Kind::Pointer && object.library && object.family == Family::None ? &type.element : nullptr;
}

/// Whether it gets an item from a queue between threads, which orders it after whoever put that in.
bool takes_from_a_channel(const Catalog& catalog, const Function& function) {
  const TypeKey* key = function.parameters.empty() ? nullptr : library_object(catalog, function.parameters[0]);
  const std::string& name = key ? catalog.type(*key).name : function.name;
  return key && has_word(function.name, {"pop", "take", "dequeue"}) && has_word(name, {"queue"}) &&
         has_word(name, {"async", "blocking", "bounded", "concurrent", "notification"});
}

}  // namespace

bool has_word(const std::string& name, std::initializer_list<llvm::StringRef> words) {
  const std::string plain = spec::without_template_arguments(name);
  const std::string snake = llvm::convertToSnakeFromCamelCase(llvm::StringRef(plain).substr(plain.rfind(':') + 1));
  return llvm::any_of(llvm::split(snake, '_'), [&](llvm::StringRef word) { return llvm::is_contained(words, word); });
}

UnknownLocks::UnknownLocks(Program& program, Synthesizer& synthesizer)
    : program_(program), catalog_(program.catalog), synthesizer_(synthesizer) {
  for (const llvm::Function& code : program.module) {
    const Function* function = code.isDeclaration() ? program.described(code) : nullptr;
    if (!function || !function->library || !function->has_signature) continue;
    if (function->role == Role::Destructor) ended_.insert(catalog_.type(function->parameters[0].type).element);
    if (const TypeKey* key = function->role == Role::Constructor ? nullptr : bracketed_by(*function))
      ends_[*key].insert(function->name);
  }
}

bool UnknownLocks::synchronizes(const Function& function) const {
  const Type& result = catalog_.type(function.result);
  const bool special = function.role == Role::Constructor || function.role == Role::Destructor;
  if (function.library && function.has_signature && takes_from_a_channel(catalog_, function)) return true;
  if (!function.library || !function.has_signature || (result.size != 0 && !is_scalar(result)) ||
      has_word(function.name, {"init", "destroy", "free", "delete", "assert"}))
    return false;
  bool has_object = false;
  for (const Parameter& parameter : llvm::drop_begin(function.parameters, special ? 1 : 0)) {
    const TypeKey* key = library_object(catalog_, parameter);
    has_object = has_object || key;
    if (key && has_word(catalog_.type(*key).name, {"mutex", "mtx", "lock", "rwlock", "spinlock", "semaphore", "sem",
                                                   "cond", "condvar", "condition", "latch", "barrier", "critical"}))
      return true;
  }
  return !special && (has_word(function.name, {"lock", "unlock", "trylock", "rdlock", "wrlock"}) ||
                      (has_object && has_word(function.name, {"wait", "timedwait", "await"})));
}

bool UnknownLocks::waits(const Function& function) const {
  return function.user && function.role == Role::Method && function.has_signature &&
         has_word(function.name, {"wait", "timedwait", "await"}) &&
         contains(catalog_, catalog_.type(function.parameters[0].type).element,
                  [](const TypeKey&, const Type& part) { return part.family == Family::Sync; });
}

const TypeKey* UnknownLocks::bracketed_by(const Function& function) const {
  const std::size_t position = function.role == Role::Constructor ? 1 : 0;
  if (function.role == Role::Destructor || function.parameters.size() != position + 1 ||
      catalog_.type(function.result).size != 0 || catalog_.type(function.parameters[position].type).to_const ||
      has_word(function.name, {"inc", "dec", "increment", "decrement", "start", "stop", "flush", "clear", "reset",
                               "init", "destroy", "free", "ref", "unref", "timer", "span", "trace"}))
    return nullptr;
  const TypeKey* key = library_object(catalog_, function.parameters[position]);
  return key && (position == 0 || *key != catalog_.type(function.parameters[0].type).element) ? key : nullptr;
}

void UnknownLocks::watch_for_overlap(Builder& builder, llvm::Function& stub, const Function& described) const {
  if (!described.library || !described.has_signature || described.following != Function::Following::Always) return;
  const auto own_word = [&] { return emit(builder, "shadow", builder.getPtrTy(), {stub.getArg(0)}); };
  const auto pass = [&](Value* word) { builder.CreateCall(synthesizer_.runtime("riffle_pass_door"), {word}); };
  const auto door = [&](const TypeKey& key, Value* object) {
    program_.assumptions.insert(kNoLock.sentence(catalog_.type(key).name));
    // All objects of a class that lie in the library's own memory count as one.
    return builder.CreateCall(synthesizer_.runtime("riffle_door_of"),
                              {object, synthesizer_.variable("door." + key, builder.getInt64Ty())});
  };
  const auto guards = [&](const Function& constructor) {
    return constructor.role == Role::Constructor && constructor.has_signature && bracketed_by(constructor) &&
           ended_.contains(catalog_.type(constructor.parameters[0].type).element);
  };
  const TypeKey* key = bracketed_by(described);
  if (guards(described)) {
    Value* word = door(*key, stub.getArg(described.parameters[1].first));
    builder.CreateStore(word, own_word());
    pass(word);
  } else if (described.role == Role::Destructor) {
    const auto makes_it = [&](const auto& entry) {
      return entry.second.library && guards(entry.second) &&
             entry.second.parameters[0].type == described.parameters[0].type;
    };
    if (std::ranges::any_of(catalog_.functions, makes_it)) pass(builder.load_pointer(own_word()));
  } else if (const auto ends = key ? ends_.find(*key) : ends_.end();
             described.role != Role::Constructor && ends != ends_.end() && ends->second.size() > 1) {
    pass(door(*key, stub.getArg(described.parameters[0].first)));
  }
}

}  // namespace riffle::extractor
