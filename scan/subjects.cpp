#include "scan/subjects.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "scan/call_graph.hpp"
#include "spec/names.hpp"

namespace riffle::scan {
namespace {

using extractor::Survey;
using Key = extractor::DeclKey;
using Routine = Survey::Routine;

// Each costs a subject of its own.
constexpr int kMaxBorrowers = 2;
// Each call that may come first multiplies the runs, so only so small a subject gets those that merely set something.
constexpr std::size_t kMaxEntriesForSetters = 8;
// The pairs grow with the square of the entries, and a client may have hundreds that each make one request.
constexpr std::size_t kMaxEntriesWithForwarders = 16;

bool meet(const std::set<Key>& some, const std::set<Key>& others) {
  return std::ranges::any_of(some, [&](const Key& key) { return others.contains(key); });
}

std::string plain_name(const Survey::Callee& callee) {
  return spec::without_template_arguments(spec::split_parameters(callee.name).name);
}

/// The code and the locks that belong to one subject.
struct Scope {
  std::set<Key> classes;
  std::set<std::string> files;  // whose free functions count
  std::set<Key> synchronizers;
};

class Builder {
 public:
  Builder(const Survey& survey, const CallGraph& graph, Scope scope, std::string name, Location at)
      : survey_(survey),
        graph_(graph),
        scope_(std::move(scope)),
        subject_{.name = std::move(name), .at = std::move(at)} {}

  std::vector<const Routine*> closure(const Key& key) const {
    return graph_.closure(key, [&](const Routine& one) {
      return scope_.classes.contains(one.owner) ||
             (one.kind == Routine::Kind::Free && scope_.files.contains(one.at.file));
    });
  }

  bool does(const Key& key, int traits) const {
    return std::ranges::any_of(closure(key), [&](const Routine* one) { return (one->traits & traits) != 0; });
  }

  bool synchronizes(const Key& key) const {
    return std::ranges::any_of(closure(key), [&](const Routine* one) {
      return meet(one->synchronizers, scope_.synchronizers) || meet(one->globals, scope_.synchronizers) ||
             (one->traits & Survey::kAccessesAtomically) != 0;
    });
  }

  /// Unless it is only a part of another.
  void offer(const Survey::Callee& named) {
    const Routine* routine = graph_.find(named.key);
    if (!routine || (routine->traits & (Survey::kNeedsLock | Survey::kUnbalanced)) != 0 || graph_.is_thread(*routine) ||
        needs_lock_of_helper(*routine))
      return;
    if (does(named.key, Survey::kDestroys) && !does_under_lock(named.key)) return;
    if (does(named.key, Survey::kInitializes) && !does_under_lock(named.key)) return add_constructor(named);
    const bool callers_lock = graph_.callers_hold(
        named.key, [&](const Key& lock) { return scope_.synchronizers.contains(lock) || synchronizes(lock); });
    if (callers_lock && routine->kind != Routine::Kind::ConstMethod) return;
    const std::vector<const Routine*> callers = graph_.callers_of(*routine);
    Entry& entry = add(named);
    entry.callers_lock = callers_lock;
    entry.has_one_thread = callers.size() == 1 && graph_.is_thread(*callers[0]);
  }

  Entry& add(const Survey::Callee& named) {
    const std::vector<const Routine*> all = closure(named.key);
    reached_.insert(all.begin(), all.end());
    if (!all.empty()) subject_.files.insert(all[0]->at.file);
    Entry entry{.handler = handler_for(named),
                .synchronizes = synchronizes(named.key),
                .controls_thread = does(named.key, Survey::kStarts | Survey::kJoins | Survey::kLoops)};
    keys_.try_emplace(entry.handler.name(), named.key);
    entry.handler.may_be_first = does(named.key, Survey::kStarts | Survey::kFills) && !does(named.key, Survey::kLoops);
    const auto known =
        std::ranges::find(subject_.entries, entry.handler.name(), [](const Entry& one) { return one.handler.name(); });
    return known != subject_.entries.end() ? *known : subject_.entries.emplace_back(std::move(entry));
  }

  void add_constructor(const Survey::Callee& named) {
    spec::Handler& constructor = subject_.constructors.emplace_back(handler_for(named));
    const auto given = survey_.constants.find(named.key);
    if (given == survey_.constants.end() ||
        std::ranges::none_of(given->second, &std::optional<std::int64_t>::has_value))
      return;
    for (constructor.arguments.emplace(); const std::optional<std::int64_t>& value : given->second)
      constructor.arguments->push_back(value ? spec::Argument{spec::Argument::Kind::OneOf, {*value}}
                                             : spec::Argument());
  }

  /// Those that the sources use, or else all.
  void add_life_of(const Survey::Class& type) {
    const auto is_used = [&](const Survey::Callee& one) { return survey_.constants.contains(one.key); };
    const bool any_used = std::ranges::any_of(type.constructors, is_used);
    for (const Survey::Callee& constructor : type.constructors) {
      const std::vector<const Routine*> all = closure(constructor.key);
      reached_.insert(all.begin(), all.end());
      if (!any_used || is_used(constructor)) add_constructor(constructor);
    }
    if (type.destructor && !type.abstract && (!type.dies_quietly || starts_anything()))
      subject_.destructors.emplace_back(handler_for(*type.destructor)).instances = 1;
  }

  void add_members_of(const Survey::Class& type) {
    subject_.without_code.insert(type.unfit.begin(), type.unfit.end());
    for (const Survey::Class::Member& member : type.members) {
      const Routine* routine = graph_.find(member.named.key);
      const auto is_own = [&](const Routine* caller) { return scope_.classes.contains(caller->owner); };
      if (!routine && member.is_public) subject_.without_code.insert(plain_name(member.named));
      if (routine && (member.is_public || std::ranges::none_of(graph_.callers_of(*routine), is_own)))
        offer(member.named);
    }
  }

  /// Code that is followed calls the callbacks that it is given by itself.
  void add_callbacks() {
    for (const Routine* routine : std::set(reached_)) {
      for (const Survey::Registration& one : routine->registers) {
        if (!one.is_route && !graph_.find(one.receiver) && graph_.find(one.callback.key))
          add(one.callback).is_callback = true;
      }
    }
  }

  bool starts_anything() const {
    return std::ranges::any_of(
        reached_, [](const Routine* one) { return (one->traits & (Survey::kStarts | Survey::kPosts)) != 0; });
  }

  Subject finish() && {
    std::set<std::string> tested;
    for (std::vector open(reached_.begin(), reached_.end()); !open.empty();) {
      const Routine& routine = *open.back();
      open.pop_back();
      subject_.asks_callbacks |= (routine.traits & Survey::kAsksCallback) != 0;
      subject_.idle_counters.insert(routine.counts.begin(), routine.counts.end());
      tested.insert(routine.tests.begin(), routine.tests.end());
      for (const Key& key : routine.tested_calls) {
        for (const Routine* callee : closure(key)) tested.insert(callee->returns.begin(), callee->returns.end());
      }
      for (const Key& key : routine.starts)
        std::ranges::copy_if(closure(key), std::back_inserter(open),
                             [&](const Routine* one) { return reached_.insert(one).second; });
    }
    std::erase_if(subject_.idle_counters, [&](const std::string& counter) { return tested.contains(counter); });
    if (subject_.entries.size() > kMaxEntriesWithForwarders)
      std::erase_if(subject_.entries, [&](const Entry& entry) { return only_forwards(entry); });
    if (subject_.entries.size() <= kMaxEntriesForSetters && !starts_anything()) let_setters_come_first(tested);
    std::ranges::sort(subject_.entries, {}, [](const Entry& one) { return one.handler.name(); });
    return std::move(subject_);
  }

 private:
  /// Whether all that it does to the subject is one call of another entry.
  bool only_forwards(const Entry& entry) const {
    const Routine* routine = graph_.find(keys_.at(entry.handler.name()));
    if (!routine || routine->kind == Routine::Kind::Free || routine->names_state || entry.is_callback ||
        entry.is_route || !routine->locked_calls.empty() ||
        (routine->traits & (Survey::kRepeatsCall | Survey::kStarts | Survey::kPosts)) != 0)
      return false;
    std::vector<Key> steps;
    std::ranges::copy_if(routine->calls, std::back_inserter(steps), [&](const Key& callee) {
      return std::ranges::any_of(closure(callee), &Routine::names_state);
    });
    return steps.size() == 1 && steps[0] != routine->named.key &&
           std::ranges::count(keys_ | std::views::values, steps[0]) != 0;
  }

  // A check-then-act bug shows only once its check can pass, as after a deposit.
  void let_setters_come_first(const std::set<std::string>& tested) {
    for (Entry& entry : subject_.entries) {
      const auto sets = [&](const Routine* one) { return meet(one->changes, tested); };
      if (entry.synchronizes && !entry.controls_thread && !entry.handler.instances &&
          std::ranges::any_of(closure(keys_.at(entry.handler.name())), sets))
        entry.handler.may_be_first = true;
    }
  }

  spec::Handler handler_for(const Survey::Callee& named) const {
    return {.function = named.name, .lambda = named.lambda, .at = subject_.at, .file = named.file};
  }

  bool needs_lock_of_helper(const Routine& routine) const {
    const auto has = [&](const Key& callee, int trait) {
      const Routine* helper = graph_.find(callee);
      return helper && helper->owner == routine.owner &&
             (helper->traits & (Survey::kNeedsLock | Survey::kUnbalanced)) == trait;
    };
    return routine.synchronizers.empty() && routine.locked_calls.empty() &&
           std::ranges::any_of(routine.calls, [&](const Key& one) { return has(one, Survey::kNeedsLock); }) &&
           std::ranges::none_of(routine.calls, [&](const Key& one) { return has(one, Survey::kUnbalanced); });
  }

  // A lock that is made or destroyed under another belongs to some part, and not to the subject.
  bool does_under_lock(const Key& key) const {
    const Routine& routine = *graph_.find(key);
    return (routine.traits & (Survey::kDestroys | Survey::kInitializes)) == 0 &&
           std::ranges::none_of(routine.calls, [&](const Key& callee) {
             return does(callee, Survey::kDestroys | Survey::kInitializes);
           });
  }

  const Survey& survey_;
  const CallGraph& graph_;
  Scope scope_;
  Subject subject_;
  std::set<const Routine*> reached_;
  std::map<std::string, Key> keys_;  // of the entries, by name
};

class Finder {
 public:
  Finder(const Survey& survey, const OwnCode& own, bool everywhere)
      : survey_(survey), own_(own), everywhere_(everywhere), graph_(survey, own) {
    for (const auto& [key, routine] : survey.routines) {
      if (!routine.owner.empty()) by_owner_[routine.owner].push_back(&routine);
      if (routine.exported && routine.kind != Routine::Kind::Special) exported_[routine.at.file].push_back(&routine);
      if (routine.exported && routine.kind == Routine::Kind::Free && !routine.makes.empty())
        makers_[routine.makes].push_back(&routine);
    }
  }

  std::vector<Subject> run() && {
    const std::set<Key> classes = classes_that_are_subjects();
    for (const Key& key : classes) {
      add_classes({key});
      const std::vector<const Routine*> borrowers = borrowers_of(key);
      for (const Routine* borrower : borrowers | std::views::take(kMaxBorrowers)) add_classes({key}, borrower);
    }
    for (const std::vector<Key>& pair : pairs_that_lock_each_other(classes)) add_classes(pair);
    for (const auto& [key, type] : survey_.classes) {
      if (!classes.contains(key) && combines_guarded_parts(key, type)) add_composite(key);
    }
    add_globals(classes);
    add_routes();
    if (subjects_.empty()) add_unguarded_classes();
    std::ranges::sort(subjects_, {}, [](const Subject& one) { return std::tie(one.name, one.at); });
    std::map<std::string, int> uses;
    for (const Subject& subject : subjects_) ++uses[subject.name];
    for (Subject& subject : subjects_) {
      if (uses[subject.name] > 1) subject.name += " in " + subject.at.file;
    }
    const auto repeated = std::ranges::unique(subjects_, {}, &Subject::name);
    subjects_.erase(repeated.begin(), repeated.end());
    return std::move(subjects_);
  }

 private:
  bool counts(const Location& at) const { return everywhere_ || own_.has(at.file); }

  void keep(Builder&& builder) {
    const bool runs_by_itself = builder.starts_anything();
    if (Subject subject = std::move(builder).finish();
        !subject.entries.empty() || (runs_by_itself && !subject.destructors.empty()))
      subjects_.push_back(std::move(subject));
  }

  bool uses_inherited(const Key& key, const Survey::Class& type) {
    return std::ranges::any_of(by_owner_[key], [&](const Routine* one) {
      return one->kind != Routine::Kind::Special && meet(one->synchronizers, type.inherited);
    });
  }

  /// False if the sources have only a header's part of it, and the user did not ask for that header.
  bool is_defined(const Key& key, const Survey::Class& type) {
    const auto is_missing = [&](const Survey::Class::Member& one) { return one.is_own && !graph_.find(one.named.key); };
    return type.name != type.instance || own_.is_named(type.at.file) ||
           std::ranges::none_of(type.members, is_missing) || !std::ranges::all_of(by_owner_[key], &Routine::is_inline);
  }

  std::set<Key> classes_that_are_subjects() {
    std::set<Key> keys;
    for (const auto& [key, type] : survey_.classes) {
      if ((type.holds || type.inherits || uses_inherited(key, type)) && counts(type.at) && is_defined(key, type))
        keys.insert(key);
    }
    for (const Key& key : std::set(keys)) {
      const Survey::Class& type = survey_.classes.at(key);
      const auto is_covered = [&](const Key& other) {
        return (type.hidden.contains(other) && !survey_.classes.at(other).plain) ||
               (!type.abstract && type.bases.contains(other) && survey_.classes.at(other).abstract);
      };
      std::erase_if(keys, is_covered);
    }
    return keys;
  }

  Scope scope_of(const std::vector<Key>& keys) {
    Scope scope;
    for (const Key& key : keys) {
      const Survey::Class& type = survey_.classes.at(key);
      scope.classes.insert(key);
      for (const std::set<Key>* more : {&type.bases, &type.parts}) scope.classes.insert(more->begin(), more->end());
      scope.synchronizers.insert(type.synchronizers.begin(), type.synchronizers.end());
      for (const Routine* routine : by_owner_[key]) scope.files.insert(routine->at.file);
    }
    return scope;
  }

  /// Functions of other classes that get a pointer into it from under its lock, and may use that afterwards.
  std::vector<const Routine*> borrowers_of(const Key& key) {
    const Scope scope = scope_of({key});
    std::vector<const Routine*> borrowers;
    for (const Routine* lender : by_owner_[key]) {
      if ((lender->traits & Survey::kLends) == 0 || lender->returns.empty() ||
          !meet(lender->synchronizers, scope.synchronizers))
        continue;
      std::ranges::copy_if(graph_.callers_of(*lender), std::back_inserter(borrowers), [&](const Routine* caller) {
        return (caller->kind != Routine::Kind::Free || (caller->exported && caller->named.name != "main")) &&
               !scope.classes.contains(caller->owner) && counts(caller->at) &&
               caller->calls.contains(lender->named.key) && std::ranges::count(borrowers, caller) == 0;
      });
    }
    std::ranges::sort(borrowers, {},
                      [](const Routine* one) { return std::pair(one->kind == Routine::Kind::Free, one->at); });
    return borrowers;
  }

  void add_classes(const std::vector<Key>& keys, const Routine* borrower = nullptr) {
    const auto names = keys | std::views::transform([&](const Key& key) { return survey_.classes.at(key).name; });
    Builder builder(survey_, graph_, scope_of(keys),
                    fmt::format("{}{}", fmt::join(std::set(names.begin(), names.end()), " + "),
                                borrower ? " + " + plain_name(borrower->named) : ""),
                    survey_.classes.at(keys[0]).at);
    if (borrower) builder.add(borrower->named).synchronizes = true;
    for (const Key& key : keys) {
      const Survey::Class& type = survey_.classes.at(key);
      if (type.plain) {
        add_functions_of_struct(key, builder);
      } else {
        builder.add_members_of(type);
        builder.add_life_of(type);
      }
    }
    builder.add_callbacks();
    keep(std::move(builder));
  }

  /// Whether all that it changes are parts that guard themselves, and one function makes several steps on those.
  bool combines_guarded_parts(const Key& key, const Survey::Class& type) {
    if (!type.composite || type.holds || type.abstract || !counts(type.at) || !is_defined(key, type)) return false;
    bool combines = false;
    for (const Routine* routine : by_owner_[key]) {
      if (routine->kind == Routine::Kind::Special) continue;
      if ((routine->traits & Survey::kChangesUnguarded) != 0) return false;
      combines = combines || (routine->traits & Survey::kCombinesSteps) != 0;
    }
    return combines;
  }

  // The locks are its parts', so they do not show that it is meant to be shared itself.
  void add_composite(const Key& key) {
    const Survey::Class& type = survey_.classes.at(key);
    Scope scope = scope_of({key});
    scope.synchronizers.clear();
    Builder builder(survey_, graph_, std::move(scope), type.name, type.at);
    builder.add_members_of(type);
    builder.add_life_of(type);
    keep(std::move(builder));
  }

  void add_functions_of_struct(const Key& key, Builder& builder) {
    for (const Routine* maker : makers_[key]) {
      if (maker->owner != key && builder.does(maker->named.key, Survey::kInitializes))
        builder.add_constructor(maker->named);
    }
    for (const Routine* routine : by_owner_[key]) {
      if (routine->exported && routine->kind == Routine::Kind::Free) builder.offer(routine->named);
    }
  }

  /// The other classes whose locks one of its functions takes while it holds a lock.
  std::set<Key> locked_from(const Key& key, const std::set<Key>& classes) {
    std::set<Key> others;
    for (const Routine* routine : by_owner_[key]) {
      for (const auto& [name, lock] : routine->locked_calls) {
        for (const Routine* callee :
             graph_.closure(name, [&](const Routine& one) { return classes.contains(one.owner); })) {
          if (callee->owner != key && classes.contains(callee->owner) && !callee->synchronizers.empty())
            others.insert(callee->owner);
        }
      }
    }
    return others;
  }

  /// The other classes that hand out a lock, under which one of its functions calls them.
  std::set<Key> lenders_of_locks(const Key& key, const std::set<Key>& classes) {
    std::set<Key> lenders;
    for (const Routine* routine : by_owner_[key]) {
      for (const auto& [name, lock] : routine->locked_calls) {
        const Routine* callee = graph_.find(name);
        const Routine* giver = graph_.find(lock);
        if (callee && giver && giver->owner == callee->owner && !callee->synchronizers.empty() &&
            classes.contains(giver->owner) && giver->owner != key &&
            !survey_.classes.at(key).bases.contains(giver->owner))
          lenders.insert(giver->owner);
      }
    }
    return lenders;
  }

  std::vector<std::vector<Key>> pairs_that_lock_each_other(const std::set<Key>& classes) {
    std::map<Key, std::set<Key>> locked;
    std::vector<std::vector<Key>> pairs;
    for (const Key& key : classes) {
      for (const Key& lender : lenders_of_locks(key, classes))
        pairs.push_back({std::min(key, lender), std::max(key, lender)});
      for (const Key& other : locked[key] = locked_from(key, classes)) {
        const Survey::Class& one = survey_.classes.at(key);
        const Survey::Class& two = survey_.classes.at(other);
        if (other < key && locked[other].contains(key) && !one.bases.contains(other) && !two.bases.contains(key))
          pairs.push_back({other, key});
      }
    }
    return pairs;
  }

  /// The methods of `classes` are scanned with those.
  void add_globals(const std::set<Key>& classes) {
    std::map<std::string, std::set<Key>> by_file;
    for (const auto& [key, global] : survey_.globals) by_file[global.at.file].insert(key);
    for (const auto& [file, globals] : by_file) {
      Scope scope{.files = {file}};
      std::ranges::copy_if(globals, std::inserter(scope.synchronizers, scope.synchronizers.end()),
                           [&](const Key& key) { return survey_.globals.at(key).synchronizes; });
      if (scope.synchronizers.empty()) continue;
      std::vector<const Routine*> functions = exported_[file];
      std::erase_if(functions, [&](const Routine* one) {
        return one->kind != Routine::Kind::Free && classes.contains(one->owner);
      });
      for (const Routine* function : functions) {
        if (function->kind != Routine::Kind::Free) scope.classes.insert(function->owner);
      }
      if (const Location at = survey_.globals.at(*scope.synchronizers.begin()).at; counts(at))
        add_file(Builder(survey_, graph_, std::move(scope), file, at), functions, globals);
    }
  }

  // A program that starts its own threads says itself what runs at once.
  void add_file(Builder builder, const std::vector<const Routine*>& functions, const std::set<Key>& globals) {
    const auto main = std::ranges::find(functions, "main", [](const Routine* one) { return one->named.name; });
    if (main != functions.end() && builder.does((*main)->named.key, Survey::kStarts)) {
      spec::Handler& handler = builder.add((*main)->named).handler;
      handler.may_be_first = false;
      handler.instances = 1;
      subjects_.emplace_back(std::move(builder).finish()).is_program = true;
      return;
    }
    for (const Routine* function : functions) {
      const auto touches = [&](const Routine* one) { return meet(one->globals, globals); };
      if (function->named.name != "main" && std::ranges::any_of(builder.closure(function->named.key), touches))
        builder.offer(function->named);
    }
    keep(std::move(builder));
  }

  // Whoever names sources in which nothing synchronizes asks what happens if their classes are shared.
  void add_unguarded_classes() {
    const auto is_named = [&](const Routine* one) { return own_.is_named(one->at.file); };
    for (const auto& [key, type] : survey_.classes) {
      if (!type.plain && !type.abstract && type.synchronizers.empty() && std::ranges::any_of(by_owner_[key], is_named))
        add_classes({key});
    }
  }

  void add_routes() {
    for (const auto& [key, routine] : survey_.routines) {
      if (std::ranges::none_of(routine.registers, &Survey::Registration::is_route) || !counts(routine.at)) continue;
      Builder builder(survey_, graph_, {.classes = {routine.owner}, .files = {routine.at.file}},
                      plain_name(routine.named), routine.at);
      for (const Survey::Registration& one : routine.registers) {
        if (!one.is_route) continue;
        Entry& entry = builder.add(one.callback);
        entry.is_route = entry.handler.may_be_first = true;
      }
      keep(std::move(builder));
    }
  }

  const Survey& survey_;
  const OwnCode& own_;
  bool everywhere_;
  CallGraph graph_;
  std::map<Key, std::vector<const Routine*>> by_owner_;
  std::map<Key, std::vector<const Routine*>> makers_;
  std::map<std::string, std::vector<const Routine*>> exported_;  // by file
  std::vector<Subject> subjects_;
};

}  // namespace

std::vector<Subject> find_subjects(const Survey& survey, const OwnCode& own, bool everywhere) {
  return Finder(survey, own, everywhere).run();
}

Functions functions_in(const Survey& survey) {
  Functions functions;
  for (const auto& [key, routine] : survey.routines) functions.add(routine.at, plain_name(routine.named));
  return functions;
}

}  // namespace riffle::scan
