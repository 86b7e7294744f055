// What the compiler knows of a program and its IR does not say: types, names, signatures, and who writes
// what. Plain data, keyed so that units merge.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "spec/declarations.hpp"

namespace riffle::extractor {

/// Unique in the program. Empty for void.
using TypeKey = std::string;
/// Of a variable, a field or a function: the same in every unit, and in every instantiation of a template.
using DeclKey = std::string;

/// On an instruction that addresses a field: the key of the field's class.
inline constexpr const char* kViewMetadata = "riffle.view";

/// How a class of the standard library is represented.
enum class Family : std::uint8_t {
  None,  // by its own fields
  Opaque,
  Sync,
  Atomic,
  Text,
  Sequence,
  Map,
  Callable,
  SharedPointer,
  UniquePointer,
  Iterator,
  Thread,
  Executor,  // of Asio, or something that has one
  Handle,    // a future, an exception pointer: null unless a handler made it
};

/// How close a class is to being just a lock, in rising order. See policy/lock_wrappers.hpp.
enum class LockWrapper : std::uint8_t {
  No,
  OfAtomic,    // a few fields, of which one is or leads to an atomic
  Small,       // a few fields, of which one is or leads to a lock
  WithNumber,  // locks and one number, such as an owner or a count
  Pure,        // nothing but locks
};

/// The group of shared_ptr, weak_ptr and enable_shared_from_this.
inline constexpr const char* kPointerGroup = "pointers";

struct Field {
  std::string name;
  DeclKey key;  // for a capture by reference, the variable's
  TypeKey type;
  std::int64_t offset = 0;
  int bit_offset = 0;
  int bit_width = 0;
  bool base = false;
  bool captures_local = false;
  std::optional<std::int64_t> initial;  // of that local, or of an aggregate's member, if constant
};

struct Type {
  enum class Kind : std::uint8_t { Other, Bool, Integer, Enum, Real, Pointer, Array, Record, Function };

  Kind kind = Kind::Other;
  Family family = Family::None;
  LockWrapper lock_wrapper = LockWrapper::No;
  std::string name;
  DeclKey key;
  std::string group;      // if it has two representations; see prepare/representations.hpp
  std::int64_t size = 0;  // 0 if incomplete
  bool is_signed = false;
  bool user = false;
  bool foreign = false;   // a third party's class or the system's, of which not all fields are listed
  bool library = false;   // a third party's class, which may be incomplete; see prepare/hidden_state.hpp
  bool has_code = false;  // of such a class: some of its methods are followed, so its private fields are listed
  bool reference = false;
  bool to_const = false;  // of a pointer
  bool dynamic = false;
  bool abstract = false;
  bool closure = false;
  bool callable = false;  // it has an operator()
  bool is_union = false;
  bool awaitable = false;
  bool eager = false;      // its coroutines start when they are called
  bool overrides = false;  // a virtual function that has a body in a base
  /// What a pointer, an array, a sequence or a smart pointer holds; a map's mapped type.
  TypeKey element;
  std::int64_t count = 0;
  std::map<std::int64_t, std::string> enumerators;
  std::vector<Field> fields;
  std::set<std::string> constructors;  // symbols, copy and move aside
  std::string vtable;                  // its symbol, and where objects point into it
  std::int64_t vtable_offset = 0;
  std::string havoc;  // the symbol of the model that gives it any value, if it has one
  /// For a map whose items lie in its table: their size, and where in one the mapped value is.
  std::int64_t item_size = 0;
  std::int64_t value_offset = 0;
};

struct Parameter {
  std::string name;
  TypeKey type;
  /// The IR arguments that carry it; if `indirect`, one pointer to it.
  unsigned first = 0;
  unsigned count = 0;
  bool indirect = false;
};

/// Of a function that works on a class with two representations, and of its model.
struct Alternative {
  std::string group;
  Family family = Family::None;  // of that class
  bool member = false;
  bool hashes = false;
  bool inexact = false;  // the model is wider, or assumes something
  std::string model;     // its symbol, if it has one
  std::string guard;     // the symbol of a check that comes before the library's code
};

/// From the weakest to the strongest claim to a symbol.
enum class Linkage : std::uint8_t {
  Undefined,
  Weak,    // any other definition replaces it
  Inline,  // all units that have it have the same
  Local,   // no other unit can name it
  Strong,
};

/// A spec picks a lambda by some of the text before it, as in `server.Post("/buy", [&] { ... })`.
struct Lambda {
  std::string lead;        // from the start of its statement, or of the lambda before it there
  unsigned statement = 0;  // equal for the lambdas of one statement
  Location at;
  std::vector<std::string> symbols;  // several if it is generic

  enum class Match : std::uint8_t { None, Text, WholeLiteral };
  Match match(const std::string& text) const;
};

/// Of a function's lambdas, the first of each statement that follows the text.
template <class Lambdas>
auto lambdas_after(const std::string& text, const Lambdas& lambdas) {
  std::vector<const typename Lambdas::value_type*> picked;
  for (const auto& lambda : lambdas) {
    if (lambda.match(text) != Lambda::Match::None && (picked.empty() || picked.back()->statement != lambda.statement))
      picked.push_back(&lambda);
  }
  return picked;
}

/// What a function does to one lock, as Clang's capability attributes or the spec's `mutex_class` say.
struct LockEffect {
  enum class Kind : std::uint8_t {
    Acquire,
    Try,
    Release,
    Keep,  // it leaves the lock as it is, and a guard's constructor remembers it
  };
  /// As in library/models/base.hpp.
  enum class Mode : std::uint8_t { Exclusive, Recursive, Shared };
  enum class Root : std::uint8_t { Unknown, Parameter, Global, Guard };

  Kind kind = Kind::Acquire;
  Mode mode = Mode::Exclusive;
  Root root = Root::Unknown;
  unsigned parameter = 0;
  std::string global;
  /// Offsets from the root to the lock; between each two, a pointer is loaded.
  std::vector<std::int64_t> path;
  std::int64_t success = 1;  // what a Try gives then
};

struct Function {
  enum class Role : std::uint8_t { Free, Method, Constructor, Destructor };
  /// Whether the code that the sources have for it is followed.
  enum class Following : std::uint8_t {
    Always,
    OnDemand,  // see prepare/library_code.hpp
    Never,     // it is not even compiled
  };

  std::string name;
  std::string signature;  // "(int, bool) const"
  DeclKey key;
  TypeKey type;
  Location at;
  Role role = Role::Free;
  Linkage linkage = Linkage::Undefined;
  bool user = false;
  bool standard = false;  // of the standard library, or of riffle's models
  bool library = false;   // a third party's: not the user's, the standard library's or the system's
  Following following = Following::Always;
  bool instantiated = false;
  bool may_throw = false;
  bool prints = false;  // it takes a printf format, so it only reads its variadic arguments
  bool broken = false;  // its body, or its model's, could not be instantiated
  bool has_signature = false;
  bool address_taken = false;
  std::vector<Parameter> parameters;  // `this` first, unless Free
  TypeKey result;
  bool result_in_memory = false;
  std::string stand_in;                 // for a function in `store` or `spawns`: the symbol of its model
  std::vector<std::string> overridden;  // names
  std::optional<Alternative> alternative;
  std::vector<Lambda> lambdas;
  std::vector<LockEffect> locking;  // stands for its body, if it has none or `locks_by_spec`
  bool locks_by_spec = false;
  bool of_guard = false;  // a member of a class that holds its locks for a scope
};

struct Global {
  std::string name;
  DeclKey key;
  TypeKey type;
  Location at;
  Linkage linkage = Linkage::Undefined;
  bool user = false;
  bool external = false;
  std::string accessor;  // for a function's static: the function, if all that it is for is to return it
};

/// What one function of the user's, or one initializer, does by name.
struct Usage {
  std::string name;
  Location at;
  bool entry = false;     // counts as code that may run, even if nothing calls it
  bool variable = false;  // it is an initializer. What it registers can be called by anyone, so that stays an entry.
  DeclKey special_member_of;           // the class, if it is a constructor or a destructor
  std::map<DeclKey, Location> writes;  // variables, fields, and classes as a whole
  std::set<DeclKey> mentions;
  std::set<DeclKey> hands_on;  // lambdas, and functions whose address it takes
  std::set<DeclKey> overriders;
};

struct Catalog {
  std::map<TypeKey, Type> types;
  std::map<std::string, Function> functions;  // by symbol
  std::map<std::string, Global> globals;      // by symbol
  std::map<DeclKey, Usage> usage;
  std::set<std::string> function_names;  // of all that the user's code declares
  std::set<std::string> flag_enums;      // the names of those that meet bit operators
  std::set<std::string> system_files;    // absolute

  /// Adds a later unit's. Of two descriptions of a symbol, that of the definition which a linker would take stays.
  /// Gives the classes of the user's that the later unit lays out differently.
  std::vector<TypeKey> merge(Catalog&& later);

  const Type& type(const TypeKey& key) const {
    static const Type none;
    const auto found = types.find(key);
    return found == types.end() ? none : found->second;
  }
  const Function* function(const std::string& symbol) const {
    const auto found = functions.find(symbol);
    return found == functions.end() ? nullptr : &found->second;
  }
};

/// Whether the class is a lock and nothing else.
inline bool is_lock(const Type& type) { return type.family == Family::Sync || type.lock_wrapper == LockWrapper::Pure; }

/// Whether a name in the spec means this function: by its own name, or that of one that it overrides.
bool named(const std::string& written, const Function& function);

/// An absolute path as the artifact shows it: relative to the working directory.
std::string display_path(const std::string& absolute);

}  // namespace riffle::extractor
