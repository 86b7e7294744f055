#include "extractor/survey/starter.hpp"

#include <fmt/format.h>
#include <llvm/ADT/StringExtras.h>

#include <algorithm>
#include <ranges>

#include "extractor/writers/entries.hpp"
#include "spec/names.hpp"

namespace riffle::extractor {
namespace {

using Kind = Survey::State::Kind;

constexpr std::size_t kMaxCellsListed = 12;
constexpr std::size_t kMaxCallbacksListed = 4;

/// All that a function does, with what it calls.
struct Entry {
  const Survey::Routine* routine = nullptr;
  std::set<DeclKey> reads;
  std::set<DeclKey> writes;
  std::set<DeclKey> adds;
  std::set<DeclKey> fills;
  std::set<std::string> waits_in;
  bool locks = false;
};

struct Candidate {
  DeclKey key;
  const Survey::State* state = nullptr;
  int risk = 0;
  std::string why;
  bool usable = true;
};

std::string literal(std::string_view text) {
  std::string out;
  llvm::raw_string_ostream(out).write_escaped(text);
  return '"' + out + '"';
}

/// A backslash would carry a comment on into the next line.
std::string comment(std::string text) {
  std::ranges::replace_if(text, [](unsigned char letter) { return letter < ' ' || letter == '\\'; }, '?');
  return "// " + text + "\n";
}

std::string last_word(std::string_view name) {
  const llvm::StringRef qualified = spec::split_parameters(name).name;
  return qualified.substr(qualified.rfind(':') + 1).lower();
}

/// By its name, it runs once and before the rest.
bool starts_up(const Survey::Routine& routine) {
  const std::string word = last_word(routine.name);
  return routine.selector.empty() && (word == "start" || word == "init" || word.starts_with("initialize"));
}

class Starter {
 public:
  Starter(const Survey& survey, const Scope& scope) : survey_(survey), scope_(scope) {
    for (const auto& [key, routine] : survey.routines) {
      if (!routine.source || routine.owner.empty()) continue;
      int& home = homes_.try_emplace(routine.owner, *routine.source).first->second;
      home = std::min(home, *routine.source);
    }
  }

  std::string run() && {
    collect_entries();
    for (const auto& [key, state] : survey_.states) rank(key, state);
    std::ranges::sort(candidates_, {},
                      [](const Candidate& one) { return std::tuple(!one.usable, -one.risk, one.state->at); });
    std::string cells;
    for (std::size_t listed = 0, callbacks = 0; const Candidate& candidate : candidates_) {
      if (candidate.state->kind == Kind::Callback ? ++callbacks <= kMaxCallbacksListed : ++listed <= kMaxCellsListed)
        cells += describe(candidate);
    }
    const std::string outer = scope_.innermost ? narrow_to_writers() : "";
    const std::string handlers = list_handlers();
    if (handlers.empty()) return {};
    return fmt::format(
        R"(// A starter spec. Save it in the folder where `riffle init` ran, and check it with the same sources and flags.
#include <riffle/spec.hpp>
{}
// The shared state, riskiest first. A cell gets a race-free card once it stands in the Spec.
{}
constexpr riffle::Spec starter{{
    // Two requests at once, each to any of these. Drop those that never run at the same time as others.
    riffle::requests(2),
{}
{}
    // Now say what must be true, as in:
    // riffle::invariant("never-negative", riffle::cell<int>("stock"), [](int stock) {{ return stock >= 0; }}),
}};
)",
        fmt::join(preambles_, ""), cells, handlers + outer, items_);
  }

 private:
  bool registered(const DeclKey& key) const {
    const auto found = survey_.routines.find(key);
    return found != survey_.routines.end() && !found->second.selector.empty();
  }

  Entry closure(const DeclKey& start) const {
    Entry entry{&survey_.routines.at(start)};
    std::set<DeclKey> seen;
    for (std::vector<DeclKey> open{start}; !open.empty();) {
      const DeclKey key = std::move(open.back());
      open.pop_back();
      const auto usage = survey_.usage.find(key);
      if (usage == survey_.usage.end() || !usage->second.special_member_of.empty() ||
          (key != start && registered(key)) || !seen.insert(key).second)
        continue;
      open.insert(open.end(), usage->second.mentions.begin(), usage->second.mentions.end());
      open.insert(open.end(), usage->second.overriders.begin(), usage->second.overriders.end());
      for (const auto& [written, at] : usage->second.writes) entry.writes.insert(written);
      const auto routine = survey_.routines.find(key);
      if (routine == survey_.routines.end()) continue;
      entry.reads.insert(routine->second.reads.begin(), routine->second.reads.end());
      entry.adds.insert(routine->second.adds.begin(), routine->second.adds.end());
      entry.fills.insert(routine->second.fills.begin(), routine->second.fills.end());
      entry.locks = entry.locks || routine->second.locks;
      if (routine->second.waits && !routine->second.name.empty()) entry.waits_in.insert(routine->second.name);
    }
    return entry;
  }

  std::optional<int> home_of(const Survey::State& state) const {
    const auto home = homes_.find(state.owner);
    return home == homes_.end() ? state.source : home->second;
  }

  // A function that the sources call is usually no entry point. A public method stays one if the caller is its class's
  // constructor or destructor, or is another of its methods while it takes a lock itself. It also does if it is defined
  // in a source and the caller, outside its class, only in a header. Such calls do not suggest that it is a helper.
  bool leaves_it_an_entry(const DeclKey& from, const DeclKey& to) const {
    const auto caller = survey_.routines.find(from);
    const auto callee = survey_.routines.find(to);
    if (caller == survey_.routines.end() || callee == survey_.routines.end() || !callee->second.is_public) return false;
    return caller->second.owner == callee->second.owner
               ? callee->second.locks || !survey_.usage.at(from).special_member_of.empty()
               : callee->second.source && !caller->second.source;
  }

  // What nothing in the sources calls is called from outside, and so is what a constructor hands to a thread.
  void collect_entries() {
    std::set<DeclKey> started;
    for (const auto& [key, usage] : survey_.usage) {
      if (!usage.special_member_of.empty()) started.insert(usage.hands_on.begin(), usage.hands_on.end());
    }
    const auto is_call = [&](const DeclKey& caller, const DeclKey& callee) {
      const Usage& usage = survey_.usage.at(caller);
      const auto routine = survey_.routines.find(caller);
      const bool is_threads_lambda =
          started.contains(caller) && routine != survey_.routines.end() && routine->second.name.empty();
      return !is_threads_lambda && (usage.special_member_of.empty() || !usage.hands_on.contains(callee)) &&
             !leaves_it_an_entry(caller, callee);
    };
    const std::vector<DeclKey> found = find_entries(survey_.usage, {}, is_call);
    const std::set<DeclKey> uncalled(found.begin(), found.end());
    for (const auto& [key, routine] : survey_.routines) {
      const auto usage = survey_.usage.find(key);
      if (usage == survey_.usage.end() || routine.name.empty() || !usage->second.entry ||
          !usage->second.special_member_of.empty())
        continue;
      if (uncalled.contains(key) || registered(key)) entries_.push_back(closure(key));
    }
  }

  void rank(const DeclKey& key, const Survey::State& state) {
    const auto count = [&](auto test) { return static_cast<int>(std::ranges::count_if(entries_, test)); };
    const int writers = count([&](const Entry& one) { return one.writes.contains(key); });
    const bool written_here =
        count([&](const Entry& one) { return one.routine->source && one.writes.contains(key); }) != 0;
    const int users = count([&](const Entry& one) { return one.reads.contains(key); });
    const int unlocked = count([&](const Entry& one) { return one.reads.contains(key) && !one.locks; });
    if ((state.kind == Kind::Callback ? users : writers) == 0) return;
    Candidate candidate{key, &state, std::min(writers, 3) + std::min(users - writers, 1)};
    std::vector<std::string> reasons{
        fmt::format("handlers that write it: {}, that only read it: {}", writers, std::max(users - writers, 0))};
    const auto weigh = [&](bool applies, int risk, const char* reason) {
      candidate.risk += applies ? risk : 0;
      if (applies && reason) reasons.emplace_back(reason);
    };
    weigh(state.kind == Kind::Enum, 4, "a state machine");
    weigh(state.kind == Kind::Flag, 1, nullptr);
    weigh(state.atomic, 3, "atomic");
    weigh(state.owner.empty() || state.beside_a_lock, 6, nullptr);
    // Headers bring in much that the sources are not about.
    weigh(written_here, 10, nullptr);
    weigh(written_here && home_of(state), 10, nullptr);
    weigh(home_of(state) == 0, 6, nullptr);
    weigh(!state.atomic && unlocked != 0, 2, "used with no lock");
    if (state.kind == Kind::Callback) {
      reasons = {"a callback: count its calls in a property"};
      candidate.usable = false;
    } else if (scope_.not_known.contains(state.name) ||
               (state.kind == Kind::Number && count([&](const Entry& one) { return one.fills.contains(key); }) != 0)) {
      reasons.emplace_back("its value comes from outside, so it needs riffle::returns");
      candidate.usable = false;
    }
    candidate.why = fmt::format("{}", fmt::join(reasons, "; "));
    candidates_.push_back(std::move(candidate));
  }

  std::string variable_for(const std::string& name) {
    std::string base = llvm::StringRef(name).substr(name.rfind(':') + 1).trim('_').str() + "_cell";
    if (llvm::isDigit(base[0])) base.insert(0, "the_");
    const int uses = ++variables_[base];
    return uses == 1 ? base : base + std::to_string(uses);
  }

  std::string describe(const Candidate& candidate) {
    const Survey::State& state = *candidate.state;
    const std::string variable = variable_for(state.name);
    // The objects of a class with no lock are often mere values, which one pre-existing object would misrepresent.
    const Candidate& first = *std::ranges::max_element(candidates_, {}, &Candidate::risk);
    const bool fits = state.owner == first.state->owner ||
                      (home_of(state) == home_of(*first.state) &&
                       (state.owner.empty() || state.beside_a_lock || first.state->owner.empty()));
    if (candidate.usable && fits && used_.size() < scope_.cells) {
      used_.insert(candidate.key);
      items_ += fmt::format("    {},\n{}", variable, step_for(state, variable));
    }
    return comment(fmt::format("{}: {}.", state.at.str(), candidate.why)) +
           fmt::format("constexpr auto {} = {}{}\n", variable, state.declaration,
                       scope_.without_start.contains(state.name) ? ".initially(0);  // The sources do not say" : ";");
  }

  std::string step_for(const Survey::State& state, const std::string& variable) {
    const auto found = survey_.relations.find(state.type);
    if (found == survey_.relations.end()) return {};
    const auto& [name, type, preamble] = found->second;
    if (preamble.empty())
      return "    " +
             comment(fmt::format("Declare {} in a header, and a riffle::step can hold every write against it.", name));
    preambles_.insert("\n" + preamble + "\n");
    return fmt::format(
        "    riffle::step(\"only-legal-steps{3}\", {0}, [](int from, int to) {{\n"
        "      return from == to || {1}(static_cast<{2}>(from), static_cast<{2}>(to));\n    }}),\n",
        variable, name, type, ++steps_ == 1 ? "" : fmt::format("-{}", steps_));
  }

  /// Gives the handlers that it replaces, as comments.
  std::string narrow_to_writers() {
    std::string outer =
        "    // Those only write the riskiest cell. The real entry points are these, which take more sources or time\n"
        "    // to follow. A lock that one of them holds is not seen.\n";
    for (const std::string all = list_handlers();
         const llvm::StringRef line : llvm::split(llvm::StringRef(all).rtrim(), '\n'))
      outer += "    " + comment(line.ltrim().str());
    entries_.clear();
    for (const auto& [key, routine] : survey_.routines) {
      const auto usage = survey_.usage.find(key);
      if (usage == survey_.usage.end() || routine.name.empty() || !usage->second.special_member_of.empty()) continue;
      if (std::ranges::any_of(used_, [&](const DeclKey& cell) { return usage->second.writes.contains(cell); }))
        entries_.push_back(closure(key));
    }
    return outer;
  }

  bool in_use(const std::set<DeclKey>& states) const {
    return std::ranges::any_of(states, [&](const DeclKey& key) { return used_.contains(key); });
  }

  bool matters(const Entry& entry) const {
    const Survey::Routine& routine = *entry.routine;
    const auto beside = [&](const DeclKey& key) { return survey_.states.at(key).owner == routine.owner; };
    const bool near = routine.owner.empty() ? routine.source.has_value()
                      : used_.empty()       ? routine.source || homes_.empty()
                                            : std::ranges::any_of(used_, beside);
    return (entry.locks && near) || in_use(entry.reads) || in_use(entry.writes);
  }

  std::string arguments_of(const Entry& entry) const {
    std::vector<const char*> arguments;
    for (const bool number : entry.routine->numbers) arguments.push_back(number ? "1" : "riffle::any");
    const bool counts = in_use(entry.adds) || starts_up(*entry.routine);
    return counts && std::ranges::count(entry.routine->numbers, true) != 0
               ? fmt::format(".args({})", fmt::join(arguments, ", "))
               : "";
  }

  std::string list_handlers() const {
    std::string after;
    for (const Entry& entry : entries_) {
      if (matters(entry) && starts_up(*entry.routine)) after += fmt::format(".after({})", literal(entry.routine->name));
    }
    std::set<std::string> lines;
    std::set<std::string> world;
    const auto direct = [&](const char* directive, const std::string& name, const char* why) {
      world.insert(fmt::format("    riffle::{}({}),  // {}\n", directive, literal(name), why));
    };
    for (const Entry& entry : entries_ | std::views::filter([&](const Entry& one) { return matters(one); })) {
      const Survey::Routine& routine = *entry.routine;
      if (last_word(routine.name) == "operator=" && !scope_.innermost) {
        direct("ignore", routine.name, "Nobody assigns to an object that is in use");
        continue;
      }
      for (const std::string& name : entry.waits_in)
        direct("may_idle", name, "The request that it waits for may not come");
      const bool once = starts_up(routine) || (routine.name == "main" && routine.selector.empty());
      const std::string arguments = arguments_of(entry);
      lines.insert(fmt::format(
          "    riffle::handler({}{}){}{},{}\n", literal(routine.name),
          routine.selector.empty() ? "" : ", " + literal(routine.selector), once ? ".instances(1)" : after, arguments,
          starts_up(routine)  ? "  // Once, and first. If callers may overlap it, drop this and each .after"
          : arguments.empty() ? ""
                              : "  // Try other numbers with riffle::one_of"));
    }
    for (const std::string& name : scope_.several)
      world.insert(fmt::format("    riffle::objects({}, 2),  // A request may concern more than one\n", literal(name)));
    return lines.empty() ? "" : fmt::format("{}{}", fmt::join(lines, ""), fmt::join(world, ""));
  }

  const Survey& survey_;
  const Scope& scope_;
  std::map<DeclKey, int> homes_;  // the first source that defines methods of each class
  int steps_ = 0;
  std::vector<Entry> entries_;
  std::vector<Candidate> candidates_;
  std::set<DeclKey> used_;
  std::map<std::string, int> variables_;
  std::set<std::string> preambles_;
  std::string items_;
};

}  // namespace

std::string starter_spec(const Survey& survey, const Scope& scope) { return Starter(survey, scope).run(); }

}  // namespace riffle::extractor
