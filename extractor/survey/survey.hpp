// What the sources say, by their syntax alone, of which code is meant to run at once. It decides what a scan checks and
// how it ranks what it finds. No verdict rests on it, so it may go by names.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "extractor/catalog.hpp"

namespace riffle::extractor {

struct Survey {
  /// A function as a spec names it.
  struct Callee {
    DeclKey key;
    std::string name;    // with its parameters where it is overloaded
    std::string lambda;  // the text that picks it in the function `name`, if it is one
    std::string file;    // unless all units can name it

    auto operator<=>(const Callee&) const = default;
  };

  /// A function that is handed to another, to be called later.
  struct Registration {
    Callee callback;
    DeclKey receiver;  // empty if that is a library's
    bool is_route = false;

    auto operator<=>(const Registration&) const = default;
  };

  enum Trait : std::uint16_t {
    kNeedsLock = 1 << 0,   // it says so, or unlocks or waits before it has locked
    kUnbalanced = 1 << 1,  // it returns with a lock newly held or released
    kStarts = 1 << 2,      // a thread
    kPosts = 1 << 3,       // a task
    kJoins = 1 << 4,
    kLoops = 1 << 5,        // until a flag says to stop
    kFills = 1 << 6,        // a container, or a stored pointer or callback
    kInitializes = 1 << 7,  // a lock
    kDestroys = 1 << 8,     // a lock, or its own object
    kHandsItself = 1 << 9,  // its object, to a thread or a task
    kAsksCallback = 1 << 10,
    kLends = 1 << 11,               // it returns a pointer, a reference, an iterator or a view
    kChangesUnguarded = 1 << 12,    // a field of its own object that does not guard itself
    kAccessesAtomically = 1 << 13,  // a field or a global, as `std::atomic_load` does a shared_ptr
    kCombinesSteps = 1 << 14,       // it makes several calls on fields that guard themselves
    kRepeatsCall = 1 << 15,         // it may call one method of its own object twice
  };

  /// What one function's own body does.
  struct Routine {
    enum class Kind : std::uint8_t { Free, Method, ConstMethod, Special };

    Callee named;
    Location at;
    Kind kind = Kind::Free;
    bool exported = false;  // other files can call it
    bool is_inline = false;
    bool names_state = false;  // a field of its own object, or a global that can change
    DeclKey owner;             // its class, or for a free function the plain struct that it works on
    DeclKey makes;             // the plain struct that it returns a pointer to
    std::uint16_t traits = 0;
    std::set<DeclKey> overridden;
    std::set<DeclKey> calls;                  // with no lock held
    std::map<DeclKey, DeclKey> locked_calls;  // each with that lock, or with the function that gives it
    std::set<DeclKey> starts;                 // as threads or tasks
    std::set<Registration> registers;
    std::set<DeclKey> synchronizers;  // the locks and atomics that it names
    std::set<DeclKey> globals;
    // Fields and globals, by their identifiers.
    std::set<std::string> counts;
    std::set<std::string> changes;
    std::set<std::string> tests;
    std::set<std::string> returns;
    std::set<DeclKey> tested_calls;
  };

  struct Class {
    /// A public function or an override, which may be inherited.
    struct Member {
      Callee named;
      bool is_public = true;
      bool is_own = true;  // not inherited

      auto operator<=>(const Member&) const = default;
    };

    std::string name;  // without template arguments
    Location at;
    bool holds = false;      // a lock, an atomic or a thread, and is more than a wrapper around it
    bool inherits = false;   // a lock or a thread, and overrides something
    bool composite = false;  // only its parts hold locks or atomics
    bool plain = false;      // it has no methods
    bool abstract = false;
    bool dies_quietly = false;  // its destructor does nothing
    /// Of a template's instances, a scan takes the least: 0 for one in use, and more for one in a test or made to fit.
    int rank = 0;
    std::string instance;
    std::set<DeclKey> bases;
    std::set<DeclKey> parts;          // the classes that it holds, and those that they hold
    std::set<DeclKey> hidden;         // of those, the ones that are only its implementation
    std::set<DeclKey> synchronizers;  // its own, its bases' and its parts'
    std::set<DeclKey> inherited;      // of those
    std::set<Member> members;
    std::set<std::string> unfit;  // the public member templates that have no instance
    std::set<Callee> constructors;
    std::optional<Callee> destructor;
  };

  struct Global {
    Location at;
    bool synchronizes = false;
  };

  /// For each parameter, the integer that all calls give it.
  using Constants = std::vector<std::optional<std::int64_t>>;

  std::map<DeclKey, Routine> routines;
  std::map<DeclKey, Class> classes;
  std::map<DeclKey, Global> globals;       // those that can change
  std::map<DeclKey, Constants> constants;  // of constructors, and of functions that may make an object

  void add_call(const DeclKey& callee, const Constants& given);
  /// Adds another unit's.
  void merge(Survey&& other);

  std::string bytes() const;
  static Survey of_bytes(std::string_view bytes);
};

}  // namespace riffle::extractor
